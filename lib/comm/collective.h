/* Reductions and gathers of a few values. Each is collective, and fails if any rank has failed. */
#ifndef COMM_COLLECTIVE_H
#define COMM_COLLECTIVE_H

#include <stdint.h>

#include "base/exact_sum.h"
#include "comm/runtime.h"

/* Each replaces the values by their reduction over all ranks. */
ekman_status collective_add(ekman_runtime *runtime, int64_t *values, int count);
ekman_status collective_max(ekman_runtime *runtime, int64_t *values, int count);
ekman_status collective_max_real(ekman_runtime *runtime, double *values, int count);
ekman_status collective_sum(ekman_runtime *runtime, struct exact_sum *sums, int count);

/* Replaces `*value` by the sum over the lower ranks. */
ekman_status collective_add_below(ekman_runtime *runtime, int64_t *value);

/* Fails, naming `what`, unless all ranks pass the same value. */
ekman_status collective_check_same(ekman_runtime *runtime, int64_t value, const char *what);

/* Gives every rank the first rank's bytes. */
ekman_status collective_broadcast(ekman_runtime *runtime, void *bytes, size_t size);

struct gathered {
    void *items; /* in rank order */
    int *starts; /* where each rank's items begin, and after those, their total */
};

/* Gives every rank the items of all ranks. */
ekman_status collective_gather(ekman_runtime *runtime, struct arena *arena, const void *items,
                               size_t count, size_t size, struct gathered *all);

/* Local. Makes a datatype of `size` bytes, so that counts are of items. The arena frees it. */
ekman_status collective_item_type(ekman_runtime *runtime, struct arena *arena, size_t size,
                                  MPI_Datatype *type);

#endif
