/* Arrays that are lent out and come back, because fresh memory is slow to touch. */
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

/* An array with one holder. */
ekman_status array_pool_take(struct array_pool *pool, int64_t size, struct pooled_array **pooled);

/* Both accept null. */
struct pooled_array *array_pool_retain(struct pooled_array *pooled);
void array_pool_release(struct pooled_array **pooled);

#endif
