/* Dividing the sorted keys of all ranks into one equal part for each rank. */
#ifndef COMM_SAMPLE_SORT_H
#define COMM_SAMPLE_SORT_H

#include <stdint.h>

#include "comm/runtime.h"

/* The first key of each rank's part, ascending. */
struct splitters {
    uint64_t *keys;
    int count; /* 0 if there were no samples */
};

/* Collective. `samples` are some of this rank's keys, each below 2^63. */
ekman_status sample_sort_create(ekman_runtime *runtime, struct arena *arena,
                                const uint64_t *samples, size_t sample_count,
                                struct splitters *split);

/* Returns the rank whose part holds `key`. */
static inline int sample_sort_rank(const struct splitters *split, uint64_t key)
{
    int rank = 0;
    for (int count = split->count; count > 1; count -= count / 2) {
        rank += split->keys[rank + count / 2] <= key ? count / 2 : 0;
    }
    return rank;
}

#endif
