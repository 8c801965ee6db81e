/* Calls of MPI that SimGrid would take hours over on thousands of ranks, done in cheaper ways. */
#ifndef SCALE_SHORTCUTS_H
#define SCALE_SHORTCUTS_H

#include <mpi.h>

int shortcut_allreduce(const void *mine, void *result, int count, MPI_Datatype type,
                       MPI_Op operation, MPI_Comm comm);
int shortcut_scan(const void *mine, void *result, int count, MPI_Datatype type, MPI_Op operation,
                  MPI_Comm comm);

int shortcut_ibarrier(MPI_Comm comm, MPI_Request *request);

#endif
