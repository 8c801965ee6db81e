/* The world is all the models and I/O servers of one job, and the XML that each model reads. */
#ifndef EKMAN_WORLD_H
#define EKMAN_WORLD_H

#include <mpi.h>
#include <stdint.h>

#include "listener.h"
#include "status.h"

typedef struct ekman_world ekman_world;

/* Collective over `comm`, which spans every model and server. Ranks that pass the same `model` name
 * are one model: they read the configuration at `path`, and get their own communicator in
 * `model_comm`, which lasts as long as the world. A rank whose `model` is null is a server, and
 * needs neither.
 *
 * Unlike other handles, `*world` is set after a failure too, if memory allows, so that its message
 * can be read. Destroy it all the same. */
EKMAN_API ekman_status ekman_world_create(MPI_Comm comm, const char *model, const char *path,
                                          ekman_world **world, MPI_Comm *model_comm);

/* Local. Returns the one-line message of the last failed call that was given the world. It is valid
 * until the next failure. */
EKMAN_API const char *ekman_world_message(const ekman_world *world);

/* The setters are local, and come before the first context starts. */

/* Sets the bytes that this rank may use to buffer fields for files and for other models. */
EKMAN_API ekman_status ekman_world_set_memory(ekman_world *world, int64_t bytes);

/* Sets the time limit (timeout): how long this rank waits for another before it fails. */
EKMAN_API ekman_status ekman_world_set_time_limit(ekman_world *world, double seconds);

/* Sends warnings and the closing report to `listener`, on each context's first rank. By default
 * they go to standard error. A null listener discards them. */
EKMAN_API ekman_status ekman_world_set_listener(ekman_world *world, ekman_listener *listener,
                                                void *context);

/* Collective over all models whose XML has couplings; in any other model it returns at once. A rank
 * calls it once, after its coupled contexts have started and before they send or step. It computes
 * the weights and plans between them. docs/coupling.md is the guide. */
EKMAN_API ekman_status ekman_world_connect(ekman_world *world);

/* Every server rank calls this between creating the world and destroying it. It returns when every
 * model has finished, and fails if a file could not be written. */
EKMAN_API ekman_status ekman_world_serve(ekman_world *world);

/* Local, and safe in a signal handler. Makes ekman_world_serve close its files as they are, and
 * fail with EKMAN_ERROR_TIMEOUT. */
EKMAN_API ekman_status ekman_world_interrupt(ekman_world *world);

/* Collective over a model's ranks, after their contexts have finished. Tells the servers that the
 * model is done, and fails if a context that was started has not finished. It waits until the
 * contexts coupled to this model's have finished too, and fails if they did so at another date. */
EKMAN_API ekman_status ekman_world_finish(ekman_world *world);

/* Call it on every rank before MPI_Finalize. It frees the world's remaining contexts too. */
EKMAN_API void ekman_world_destroy(ekman_world **world);

/* Local. Ends the whole job with an exit status that is not 0. It is for a caller that cannot
 * continue, as after a timeout; the library never calls it. `world` may be null. */
EKMAN_API void ekman_abort(ekman_world *world, int status);

#endif
