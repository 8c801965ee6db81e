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
    bool is_valid; /* it was created without a failure */
    bool has_finished;

    /* The rest is set only on a model's ranks. */
    ekman_runtime *model;
    struct config *config;
    coupling_list *couplings;
    ekman_runtime *coupled; /* spans the models that connect; null in any other */
    bool has_called_connect;
    struct coupler *coupler; /* null until they have connected */
    ekman_context *contexts; /* linked by `next` */
};

/* This is ekman_world_create for a model that `adds_couplings` later. All its ranks pass the same.
 * It must then call ekman_world_connect, even if its XML has no couplings and it adds none. */
ekman_status world_create(MPI_Comm comm, const char *model, const char *path, bool adds_couplings,
                          ekman_world **world, MPI_Comm *model_comm);

/* Local. Adds a copy of a coupling, after those of the XML and before this rank starts either of
 * its contexts. All ranks that connect add the same couplings in the same order. */
ekman_status world_add_coupling(ekman_world *world, const struct coupling *coupling);

/* Makes the failure of a runtime, if `status` is one, the world's. Returns `status`. */
ekman_status world_copy_fault(ekman_world *world, const ekman_runtime *runtime,
                              ekman_status status);

/* Replaces the world's failure by a usage error. */
#define WORLD_FAIL(world, ...)                                                                     \
    (fault_clear(&(world)->fault), FAIL(&(world)->fault, EKMAN_ERROR_ARGUMENT, __VA_ARGS__))

/* Rejects a world that is null, failed to be created, or has finished. */
static inline ekman_status world_check(ekman_world *world)
{
    if (world == NULL || !world->is_valid) {
        return EKMAN_ERROR_ARGUMENT;
    }
    return world->has_finished ? WORLD_FAIL(world, "the world has finished") : EKMAN_OK;
}

#endif
