/* The one sort. */
#ifndef BASE_SORT_H
#define BASE_SORT_H

#include <stdint.h>

#include "base/arena.h"

/* The plainest record: something to sort by, and what it stands for. */
struct keyed {
    uint64_t key;
    int64_t value;
};

/* Sorts records of `size` bytes by their first member, a 64-bit integer that is not negative.
 * Stable, linear in time, and safe on any thread. */
ekman_status sort_by_key(struct arena *scratch, void *records, size_t count, size_t size);

#define SORT(scratch, records, count)                                                              \
    sort_by_key(scratch, records, (size_t)(count), sizeof *(records))

/* A key that orders as the number does. */
uint64_t sort_key_of(double number);

#endif
