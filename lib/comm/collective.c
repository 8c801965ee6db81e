/* Reductions and gathers of a few values, each of which begins with an agreement. */
#include "comm/collective.h"

#include <inttypes.h>
#include <limits.h>

static ekman_status reduce(ekman_runtime *runtime, void *values, int count, MPI_Datatype type,
                           MPI_Op operation)
{
    TRY(runtime_agree(runtime));
    if (runtime->size == 1) {
        return EKMAN_OK;
    }
    return runtime_check_mpi(
        runtime, MPI_Allreduce(MPI_IN_PLACE, values, count, type, operation, runtime->comm));
}

ekman_status collective_add(ekman_runtime *runtime, int64_t *values, int count)
{
    return reduce(runtime, values, count, MPI_INT64_T, MPI_SUM);
}

ekman_status collective_max(ekman_runtime *runtime, int64_t *values, int count)
{
    return count <= RUNTIME_MAX_VALUES ? runtime_agree_max(runtime, values, count)
                                       : reduce(runtime, values, count, MPI_INT64_T, MPI_MAX);
}

ekman_status collective_max_real(ekman_runtime *runtime, double *values, int count)
{
    return reduce(runtime, values, count, MPI_DOUBLE, MPI_MAX);
}

ekman_status collective_sum(ekman_runtime *runtime, struct exact_sum *sums, int count)
{
    for (int i = 0; i < count; i++) {
        exact_sum_carry(&sums[i]);
    }
    const int members = sizeof *sums / sizeof(int64_t);
    return reduce(runtime, sums, count * members, MPI_INT64_T, MPI_SUM);
}

ekman_status collective_add_below(ekman_runtime *runtime, int64_t *value)
{
    TRY(runtime_agree(runtime));
    int64_t through_mine = *value;
    if (runtime->size > 1) {
        TRY_MPI(runtime, MPI_Scan(value, &through_mine, 1, MPI_INT64_T, MPI_SUM, runtime->comm));
    }
    *value = through_mine - *value;
    return EKMAN_OK;
}

ekman_status collective_check_same(ekman_runtime *runtime, int64_t value, const char *what)
{
    int64_t extremes[] = {value, ~value};
    TRY(collective_max(runtime, extremes, 2));
    if (extremes[0] != ~extremes[1]) {
        return FAIL(&runtime->fault, EKMAN_ERROR_ARGUMENT, "the ranks disagree about %s", what);
    }
    return EKMAN_OK;
}

ekman_status collective_broadcast(ekman_runtime *runtime, void *bytes, size_t size)
{
    TRY(runtime_agree(runtime));
    if (runtime->size == 1) {
        return EKMAN_OK;
    }
    return runtime_check_mpi(runtime, MPI_Bcast(bytes, (int)size, MPI_BYTE, 0, runtime->comm));
}

static void free_type(void *type)
{
    if (runtime_mpi_is_running()) {
        MPI_Type_free(type);
    }
}

ekman_status collective_item_type(ekman_runtime *runtime, struct arena *arena, size_t size,
                                  MPI_Datatype *type)
{
    MPI_Datatype *kept = arena_allocate(arena, 1, sizeof(MPI_Datatype));
    TRY(ARENA_STATUS(kept));
    TRY_MPI(runtime, MPI_Type_contiguous((int)size, MPI_BYTE, kept));
    TRY(arena_defer(arena, free_type, kept));
    TRY_MPI(runtime, MPI_Type_commit(kept));
    *type = *kept;
    return EKMAN_OK;
}

ekman_status collective_gather(ekman_runtime *runtime, struct arena *arena, const void *items,
                               size_t count, size_t size, struct gathered *all)
{
    int *counts;
    TRY(ALLOCATE(arena, counts, runtime->size));
    TRY(ALLOCATE(arena, all->starts, runtime->size + 1));
    int64_t total = (int64_t)count;
    TRY(collective_add(runtime, &total, 1));
    if (total > INT_MAX) {
        return FAIL(&runtime->fault, EKMAN_ERROR_LIMIT,
                    "%" PRId64 " items are too many to give to every rank", total);
    }
    all->starts[0] = 0;
    if (runtime->size == 1) {
        all->starts[1] = (int)count;
        all->items = arena_duplicate(arena, items, count, size);
        return ARENA_STATUS(all->items);
    }

    MPI_Datatype type;
    TRY(collective_item_type(runtime, arena, size, &type));
    all->items = arena_allocate(arena, (size_t)total, size);
    TRY(runtime_agree(runtime));

    const int mine = (int)count;
    TRY_MPI(runtime, MPI_Allgather(&mine, 1, MPI_INT, counts, 1, MPI_INT, runtime->comm));
    for (int rank = 0; rank < runtime->size; rank++) {
        all->starts[rank + 1] = all->starts[rank] + counts[rank];
    }
    TRY_MPI(runtime, MPI_Allgatherv(items, mine, type, all->items, counts, all->starts, type,
                                    runtime->comm));
    arena_free(counts);
    return EKMAN_OK;
}
