/* Accumulates doubles exactly in one long fixed-point number. */
#include "base/exact_sum.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/numbers.h"

static const int64_t BASE = (int64_t)1 << 32;

/* A term adds less than 2^33 to a digit, so this many cannot overflow it. */
static const int64_t MAX_UNCARRIED = (int64_t)1 << 29;

void exact_sum_carry(struct exact_sum *sum)
{
    for (int k = 0; k + 1 < EXACT_SUM_DIGITS; k++) {
        const int64_t kept = sum->digits[k] & (BASE - 1);
        sum->digits[k + 1] += (sum->digits[k] - kept) / BASE;
        sum->digits[k] = kept;
    }
    sum->uncarried = 0;
}

void exact_sum_add(struct exact_sum *sum, double term)
{
    if (!isfinite(term)) {
        sum->not_finite++;
        return;
    }

    uint64_t bits;
    memcpy(&bits, &term, sizeof bits);
    const int exponent = (int)(bits >> 52) & 0x7ff;
    const uint64_t leading_one = (uint64_t)1 << 52;
    const uint64_t mantissa = (bits & (leading_one - 1)) | (exponent > 0 ? leading_one : 0);
    const int position = exponent > 0 ? exponent - 1 : 0;

    const int64_t sign = term < 0 ? -1 : 1;
    const int64_t low = (int64_t)((mantissa & UINT32_MAX) << position % 32);
    const int64_t high = (int64_t)((mantissa >> 32) << position % 32);
    int64_t *digit = &sum->digits[position / 32];
    digit[0] += sign * (low % BASE);
    digit[1] += sign * (low / BASE + high % BASE);
    digit[2] += sign * (high / BASE);

    if (++sum->uncarried == MAX_UNCARRIED) {
        exact_sum_carry(sum);
    }
}

ALSO_FOR_AVX2 static double magnitude_of(const double *terms, int count)
{
    double magnitude = 0;
#pragma omp simd reduction(+ : magnitude)
    for (int i = 0; i < count; i++) {
        magnitude += fabs(terms[i]);
    }
    return magnitude;
}

/* Adding and subtracting `pivot`, a power of two above the sum of the magnitudes, rounds each term
 * to a multiple of one unit, so these parts add up without error in any order. Returns their sum,
 * and leaves the exact remainders in `terms`. */
ALSO_FOR_AVX2 static double extract_high_parts(double *terms, int count, double pivot)
{
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (int i = 0; i < count; i++) {
        const double head = (pivot + terms[i]) - pivot;
        terms[i] -= head;
        total += head;
    }
    return total;
}

void exact_sum_add_batch(struct exact_sum *sum, double *terms, int count)
{
    /* With 1,000 terms a round takes about 40 bits, so two or three rounds usually suffice. */
    enum {
        MAX_ROUNDS = 5
    };

    for (int round = 0; round < MAX_ROUNDS; round++) {
        const double magnitude = magnitude_of(terms, count);
        if (magnitude == 0) {
            return;
        }
        if (!(magnitude > 0x1p-900 && magnitude < 0x1p900)) {
            break; /* the pivot or its unit might leave the range of doubles */
        }
        exact_sum_add(sum, extract_high_parts(terms, count, ldexp(4, ilogb(magnitude))));
    }
    for (int i = 0; i < count; i++) {
        exact_sum_add(sum, terms[i]);
    }
}

void exact_sum_merge(struct exact_sum *sum, struct exact_sum other)
{
    for (int k = 0; k < EXACT_SUM_DIGITS; k++) {
        sum->digits[k] += other.digits[k];
    }
    sum->not_finite += other.not_finite;
    exact_sum_carry(sum);
}

double exact_sum_value(struct exact_sum sum)
{
    if (sum.not_finite > 0) {
        return (double)NAN;
    }

    exact_sum_carry(&sum);
    const bool negative = sum.digits[EXACT_SUM_DIGITS - 1] < 0;
    if (negative) {
        for (int k = 0; k < EXACT_SUM_DIGITS; k++) {
            sum.digits[k] = -sum.digits[k];
        }
        exact_sum_carry(&sum);
    }

    double magnitude = 0;
    for (int k = 0; k < EXACT_SUM_DIGITS; k++) {
        magnitude += ldexp((double)sum.digits[k], 32 * k - 1074);
    }
    return negative ? -magnitude : magnitude;
}
