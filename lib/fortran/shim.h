/* These functions do for the Fortran module what Fortran cannot. Only the module calls them. */
#ifndef FORTRAN_SHIM_H
#define FORTRAN_SHIM_H

#include <ISO_Fortran_binding.h>

#include "ekman/ekman.h"

/* These are the public calls that take a communicator, here as Fortran's integer handle. */
ekman_status shim_runtime_create(MPI_Fint comm, ekman_runtime **runtime);
ekman_status shim_world_create(MPI_Fint comm, const char *model, const char *path,
                               ekman_world **world, MPI_Fint *model_comm);
ekman_status shim_context_create(ekman_world *world, const char *id, MPI_Fint comm,
                                 ekman_context **context);

/* Returns whether this is the first rank of `comm`, or there is no such communicator. */
bool shim_is_first_rank(MPI_Fint comm);

/* Ends the whole job with a status that is not 0. Returns if MPI is not running. */
void shim_abort_if_parallel(void);

/* Sleeps, to give the first rank time to end the job. */
void shim_wait_for_abort(void);

/* Returns whether the array is contiguous. Unlike is_contiguous in gfortran 12, it sees the
 * gaps in a pointer to a component of an array. */
bool shim_is_dense(const CFI_cdesc_t *array);

/* These copy the elements, in their order, to `packed` and back. */
void shim_pack(const CFI_cdesc_t *array, void *packed);
void shim_unpack(CFI_cdesc_t *array, void *packed);

#endif
