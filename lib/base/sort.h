/* Sorts records by an integer key. */
#ifndef BASE_SORT_H
#define BASE_SORT_H

#include <stdint.h>

#include "base/arena.h"

/* The simplest record: a key and the value that goes with it. */
struct keyed {
    uint64_t key;
    int64_t value;
};

/* Sorts records of `size` bytes by their first member, a 64-bit integer that is not negative.
 * The sort is stable, linear in time, and thread-safe. */
ekman_status sort_by_key(struct arena *scratch, void *records, size_t count, size_t size);

#define SORT(scratch, records, count)                                                              \
    sort_by_key(scratch, records, (size_t)(count), sizeof *(records))

/* Returns a key whose order as an unsigned integer is the order of the number. */
uint64_t sort_key_of(double number);

#endif
