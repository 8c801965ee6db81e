/* A runtime is a group of ranks, their threads, and the last message. Other handles belong to
 * it. */
#ifndef EKMAN_RUNTIME_H
#define EKMAN_RUNTIME_H

#include <mpi.h>

#include "status.h"

typedef struct ekman_runtime ekman_runtime;

/* Collective over `comm`, of which the runtime keeps a private duplicate. Two models on separate
 * ranks share one runtime that spans both. Only the calling thread makes MPI calls, so
 * MPI_THREAD_FUNNELED is enough. */
EKMAN_API ekman_status ekman_runtime_create(MPI_Comm comm, ekman_runtime **runtime);

/* Local. Creates a runtime of one rank that makes no MPI call, so MPI need not be initialised. */
EKMAN_API ekman_status ekman_runtime_create_serial(ekman_runtime **runtime);

/* Collective. Call it before MPI_Finalize. It frees the runtime's remaining handles too. */
EKMAN_API void ekman_runtime_destroy(ekman_runtime **runtime);

/* Local. Sets the number of OpenMP threads on this rank, from 1 to 1024. The default is OpenMP's
 * own, or the node's cores divided by its ranks if that is smaller. */
EKMAN_API ekman_status ekman_runtime_set_threads(ekman_runtime *runtime, int threads);

/* Local. Returns the one-line message of the last failed call, valid until the next failure. */
EKMAN_API const char *ekman_runtime_message(const ekman_runtime *runtime);

/* Local. Records the caller's own failure as that of a local call, so that the next collective call
 * fails on every rank with `message`. Returns `status`. */
EKMAN_API ekman_status ekman_runtime_fail(ekman_runtime *runtime, ekman_status status,
                                          const char *message);

#endif
