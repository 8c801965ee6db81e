/* The integrals that a coupling sends and receives, and closing the gap between them. */
#ifndef COUPLE_BUDGET_H
#define COUPLE_BUDGET_H

#include "base/exact_sum.h"
#include "couple/endpoint.h"

/* Metres: of the sphere on which cells have their areas, unless a model gives its own. */
static const double BUDGET_RADIUS = 6371000;

/* A receiver's sums, for each level. A sender has only the first. */
enum {
    BUDGET_SENT,
    BUDGET_RECEIVED,
    BUDGET_MAGNITUDE, /* of the absolute values */
    BUDGET_AREA,
    BUDGET_SUMS
};

enum {
    BUDGET_SUM_WIDTH =
        sizeof(struct exact_sum) / sizeof(double) /* a sum crosses as so many values */
};

/* Whether a side's cells count with the share that the other side's mask covers; and whether the
 * receiver's count with the coverage of their rows, which follows missing values too. */
bool budget_needs_covered_fractions(const struct coupling *coupling, enum coupling_side side);
bool budget_needs_coverage(const struct coupling *coupling);

/* Local. This rank's part of the integral of each level. */
void budget_sum_sent(const struct endpoint *endpoint, const double *values, struct exact_sum *sums);

/* Collective over the receiver. Tells the integrals, and corrects the values if that is asked for.
 * `slots` begin with the senders' sums, and `fractions` may be null. */
ekman_status budget_close(const struct endpoint *endpoint, int64_t result, const double *slots,
                          const double *fractions, double *values);

#endif
