/* A pool of reference-counted arrays. They are reused because fresh memory is slow to touch. */
#ifndef BASE_ARRAY_POOL_H
#define BASE_ARRAY_POOL_H

#include <stdint.h>

#include "base/arena.h"

struct pooled_array {
    double *values;
    int64_t size;
    int references;
};

struct array_pool {
    struct arena *memory;
    LIST(struct pooled_array *) arrays;
};

/* Gets an array of `size` values with one reference. Its values are undefined. */
ekman_status array_pool_take(struct array_pool *pool, int64_t size, struct pooled_array **pooled);

/* These add and drop a reference. Both accept a null array. */
struct pooled_array *array_pool_retain(struct pooled_array *pooled);
void array_pool_release(struct pooled_array **pooled);

#endif
