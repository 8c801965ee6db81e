/* Finds a free array in a pool, and counts the references to it. */
#include "base/array_pool.h"

ekman_status array_pool_take(struct array_pool *pool, int64_t size, struct pooled_array **pooled)
{
    for (size_t i = 0; i < pool->arrays.count; i++) {
        if (pool->arrays.items[i]->references == 0 && pool->arrays.items[i]->size == size) {
            *pooled = array_pool_retain(pool->arrays.items[i]);
            return EKMAN_OK;
        }
    }

    struct pooled_array *made;
    TRY(ALLOCATE(pool->memory, made, 1));
    *made = (struct pooled_array){.size = size};
    TRY(ALLOCATE(pool->memory, made->values, size));
    TRY(LIST_ADD(pool->memory, pool->arrays, made));
    *pooled = array_pool_retain(made);
    return EKMAN_OK;
}

struct pooled_array *array_pool_retain(struct pooled_array *pooled)
{
    if (pooled != NULL) {
        pooled->references++;
    }
    return pooled;
}

void array_pool_release(struct pooled_array **pooled)
{
    if (*pooled != NULL) {
        (*pooled)->references--;
        *pooled = NULL;
    }
}
