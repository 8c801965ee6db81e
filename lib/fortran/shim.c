/* Handles Fortran's communicators and array descriptors in C. */
#include "fortran/shim.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SECONDS_TO_ABORT = 5 /* Open MPI takes up to two to end the other ranks */
};

static bool mpi_is_running(void)
{
    int initialised = 0;
    int finalised = 0;
    MPI_Initialized(&initialised);
    MPI_Finalized(&finalised);
    return initialised && !finalised;
}

/* MPI would abort if a handle were converted before MPI_Init, but Ekman returns a status. */
static MPI_Comm from_fortran(MPI_Fint comm)
{
    return mpi_is_running() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL;
}

ekman_status shim_runtime_create(MPI_Fint comm, ekman_runtime **runtime)
{
    return ekman_runtime_create(from_fortran(comm), runtime);
}

ekman_status shim_world_create(MPI_Fint comm, const char *model, const char *path,
                               ekman_world **world, MPI_Fint *model_comm)
{
    MPI_Comm made = MPI_COMM_NULL;
    const ekman_status status = ekman_world_create(from_fortran(comm), model, path, world, &made);
    if (mpi_is_running()) {
        *model_comm = MPI_Comm_c2f(made);
    }
    return status;
}

ekman_status shim_context_create(ekman_world *world, const char *id, MPI_Fint comm,
                                 ekman_context **context)
{
    return ekman_context_create(world, id, from_fortran(comm), context);
}

bool shim_is_first_rank(MPI_Fint comm)
{
    int rank = 0;
    if (from_fortran(comm) != MPI_COMM_NULL) {
        MPI_Comm_rank(from_fortran(comm), &rank);
    }
    return rank == 0;
}

void shim_abort_if_parallel(void)
{
    if (mpi_is_running()) {
        ekman_abort(NULL, EXIT_FAILURE);
    }
}

void shim_wait_for_abort(void)
{
    /* The launcher's first signal may cut a sleep short. */
    for (int second = 0; second < SECONDS_TO_ABORT; second++) {
        sleep(1);
    }
}

bool shim_is_dense(const CFI_cdesc_t *array)
{
    if (array->base_addr == NULL) {
        return true;
    }
    CFI_index_t bytes = (CFI_index_t)array->elem_len;
    bool dense = true;
    for (int dimension = 0; dimension < array->rank; dimension++) {
        const CFI_dim_t *along = &array->dim[dimension];
        if (along->extent <= 0) {
            return true;
        }
        dense = dense && (along->extent == 1 || along->sm == bytes);
        bytes *= along->extent;
    }
    return dense;
}

/* Copies the `part` of the array that spans the first `rank` dimensions, in either direction.
 * Returns the end of its packed form. */
/* NOLINTNEXTLINE(misc-no-recursion): once for each of at most 15 dimensions */
static char *copy_part(const CFI_cdesc_t *array, int rank, char *part, char *packed, bool packing)
{
    const bool is_row = rank == 1 && array->dim[0].sm == (CFI_index_t)array->elem_len;
    if (rank == 0 || is_row) {
        const size_t bytes = array->elem_len * (is_row ? (size_t)array->dim[0].extent : 1);
        memcpy(packing ? packed : part, packing ? part : packed, bytes);
        return packed + bytes;
    }
    const CFI_dim_t *slowest = &array->dim[rank - 1];
    for (CFI_index_t i = 0; i < slowest->extent; i++) {
        packed = copy_part(array, rank - 1, part + i * slowest->sm, packed, packing);
    }
    return packed;
}

void shim_pack(const CFI_cdesc_t *array, void *packed)
{
    copy_part(array, array->rank, array->base_addr, packed, true);
}

void shim_unpack(CFI_cdesc_t *array, void *packed)
{
    copy_part(array, array->rank, array->base_addr, packed, false);
}
