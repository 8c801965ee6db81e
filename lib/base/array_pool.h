/* Arrays that are lent out and come back, because fresh memory is slow to touch. */
#ifndef BASE_ARRAY_POOL_H
#define BASE_ARRAY_POOL_H

#include <stdint.h>

#include "base/arena.h"

struct loan {
    double *values;
    int64_t size;
    int holders;
};

struct stock {
    struct arena *memory;
    LIST(struct loan *) loans;
};

/* An array with one holder. */
ekman_status stock_take(struct stock *stock, int64_t size, struct loan **loan);

/* Both accept null. */
struct loan *stock_share(struct loan *loan);
void stock_return(struct loan **loan);

#endif
