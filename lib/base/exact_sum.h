/* Exact sums of doubles, which therefore do not depend on the order of their terms. */
#ifndef BASE_EXACT_SUM_H
#define BASE_EXACT_SUM_H

#include <stdint.h>

enum {
    SUM_DIGITS = 67 /* of 32 bits: the whole range of doubles, and room for carries */
};

/* Starts zeroed. Once carried, sums combine by adding their members, as one array of integers. */
struct sum {
    int64_t digits[SUM_DIGITS]; /* digit k counts units of 2^(32 k - 1074) */
    int64_t not_finite;
    int64_t uncarried;
};

void sum_add(struct sum *sum, double term);

/* The same sum, several times as fast, for a batch that fits the cache. The terms are used up. */
void sum_add_batch(struct sum *sum, double *terms, int count);

void sum_merge(struct sum *sum, struct sum other);
void sum_carry(struct sum *sum);

/* The sum, within a unit in the last place. NaN if a term was not finite. */
double sum_value(struct sum sum);

#endif
