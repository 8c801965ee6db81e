/* Exact sums of doubles, which therefore do not depend on the order of their terms. */
#ifndef BASE_EXACT_SUM_H
#define BASE_EXACT_SUM_H

#include <stdint.h>

enum {
    EXACT_SUM_DIGITS = 67 /* of 32 bits: the whole range of doubles, and space for carries */
};

/* A sum starts zeroed. After exact_sum_carry, sums can be added as arrays of integers. */
struct exact_sum {
    int64_t digits[EXACT_SUM_DIGITS]; /* digit k counts units of 2^(32 k - 1074) */
    int64_t not_finite;
    int64_t uncarried;
};

void exact_sum_add(struct exact_sum *sum, double term);

/* Adds a batch that fits the cache, several times as fast as exact_sum_add. Overwrites `terms`. */
void exact_sum_add_batch(struct exact_sum *sum, double *terms, int count);

void exact_sum_merge(struct exact_sum *sum, struct exact_sum other);
void exact_sum_carry(struct exact_sum *sum);

/* Returns the sum within a unit in the last place, or NaN if a term was not finite. */
double exact_sum_value(struct exact_sum sum);

#endif
