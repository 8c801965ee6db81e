/* Connecting and finishing the couplings of a job. */
#ifndef COUPLE_COUPLER_H
#define COUPLE_COUPLER_H

#include "couple/endpoints.h"
#include "couple/restart.h"

/* Collective over the cluster, whose runtime has the failure. Gives the ranks that will connect a
 * runtime, and the others null. This cannot wait until they connect: servers and uncoupled models
 * never do, and only such a runtime notices a model that ends without connecting. */
ekman_status coupler_reserve_ranks(struct cluster *cluster, const ekman_runtime *model,
                                   bool will_connect, ekman_runtime **runtime);

/* Collective over that runtime, which has the failure. Compares the models' couplings, which are
 * borrowed, and connects the `count` contexts that run on this rank. Once `*coupler` is set, it
 * must be finished, even after a failure. */
ekman_status coupler_connect(struct cluster *cluster, ekman_runtime *runtime,
                             const coupling_list *couplings, struct endpoints *const *contexts,
                             size_t count, struct coupler **coupler);

/* Collective over a context's runtime, before anything else that ends its step. Takes part in the
 * collective receives of other ranks, in any context on that runtime. `coupler` may be null. */
ekman_status coupler_meet(const struct coupler *coupler, ekman_runtime *runtime);

/* Collective over the model, which has the failure. Waits until the contexts that are coupled to
 * this model's have ended, and fails if they did so at other dates. */
ekman_status coupler_finish(struct coupler *coupler, ekman_runtime *model);

#endif
