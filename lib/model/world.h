/* The world, and the contexts that it holds. */
#ifndef MODEL_WORLD_H
#define MODEL_WORLD_H

#include "cluster/cluster.h"
#include "config/tree.h"
#include "couple/coupler.h"
#include "ekman/context.h"

struct ekman_world {
    struct fault fault; /* of the last call on the world that failed */
    struct cluster *cluster;
    bool is_sound; /* it was created without a failure */
    bool has_finished;

    /* On a model's ranks: */
    ekman_runtime *model;
    struct config *config;
    coupling_list *couplings;
    struct coupler *coupler; /* null if there are none */
    ekman_context *contexts; /* linked by `next` */
};

/* Makes the failure of a runtime, if `status` is one, the world's. Returns `status`. */
ekman_status world_note(ekman_world *world, const ekman_runtime *runtime, ekman_status status);

/* Fails for a reason of its own. */
#define WORLD_FAIL(world, ...)                                                                     \
    (fault_clear(&(world)->fault), FAIL(&(world)->fault, EKMAN_ERROR_ARGUMENT, __VA_ARGS__))

/* Refuses a world that failed to be created or has finished, or that is null. */
ekman_status world_check(ekman_world *world);

#endif
