/* Creating, connecting and finishing the couplings of a job. */
#ifndef COUPLE_COUPLER_H
#define COUPLE_COUPLER_H

#include "couple/connection.h"

/* Collective over the site, servers included. `*coupler` is null on ranks without couplings. The
 * list is borrowed, and the failure is the site's. */
ekman_status coupler_create(struct cluster *cluster, ekman_runtime *model,
                            const coupling_list *couplings, struct coupler **coupler);

/* Collective over the coupler's runtime, which has the failure. Takes the ports of the `count`
 * contexts that are running on this rank. */
ekman_status coupler_connect(struct coupler *coupler, struct endpoints *const *contexts,
                             size_t count);

/* Collective over a context's runtime, before anything else that ends its step. Helps the ranks
 * that are still receiving, in any context on that runtime. `coupler` may be null. */
ekman_status coupler_meet(const struct coupler *coupler, ekman_runtime *runtime);

/* Collective over the model, which has the failure. Waits until the other sides have ended, and
 * refuses dates that differ. */
ekman_status coupler_finish(struct coupler *coupler);

#endif
