/* The world: all the models and I/O servers of one job, and the XML that each model reads. */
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

/* Local. Why the last call that took the world failed: one line, valid until the next failure. */
EKMAN_API const char *ekman_world_message(const ekman_world *world);

/* The setters are local, and come before the first context starts. */

/* The bytes that this rank may use for records on their way to or from files and other models. */
EKMAN_API ekman_status ekman_world_set_memory(ekman_world *world, int64_t bytes);

/* How long this rank waits for another before it fails, saying for whom and for what. */
EKMAN_API ekman_status ekman_world_set_time_limit(ekman_world *world, double seconds);

/* Warnings and the closing report go to `listener`, on each context's first rank. They start by
 * going to the standard error stream. Null silences them. */
EKMAN_API ekman_status ekman_world_set_listener(ekman_world *world, ekman_listener *listener,
                                                void *context);

/* Collective over all models whose XML has couplings; in any other it returns at once. A rank calls
 * it once, when its coupled contexts have started and before they send or step. It makes the
 * weights and plans between them. docs/coupling.md is the guide. */
EKMAN_API ekman_status ekman_world_connect(ekman_world *world);

/* What a server does between creating the world and destroying it. Returns when every model has
 * finished, and fails if a file could not be written. */
EKMAN_API ekman_status ekman_world_serve(ekman_world *world);

/* Local, and safe in a signal handler. Makes ekman_world_serve close its files as they are, and
 * fail with EKMAN_ERROR_TIMEOUT. */
EKMAN_API ekman_status ekman_world_interrupt(ekman_world *world);

/* Collective over a model's ranks, after their contexts have finished. Lets the servers go. It
 * fails if a context that was started has not finished. It waits until the contexts that are
 * coupled to this model's have finished too, and fails if they did so at another date. */
EKMAN_API ekman_status ekman_world_finish(ekman_world *world);

/* Call it before MPI_Finalize. Frees the world's remaining contexts too. */
EKMAN_API void ekman_world_destroy(ekman_world **world);

/* Local. Ends the whole job with a status that is not 0. It is for a caller that cannot go on, as
 * after a time-out; the library never calls it. `world` may be null. */
EKMAN_API void ekman_abort(ekman_world *world, int status);

#endif
