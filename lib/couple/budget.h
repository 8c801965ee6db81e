/* The integrals that a coupling sends and receives, and closing the gap between them. */
#ifndef COUPLE_BUDGET_H
#define COUPLE_BUDGET_H

#include "couple/endpoint.h"

/* Whether a side's cells count with the fraction that the other side's mask covers; and whether the
 * receiver's count with the coverage of their rows, which follows missing values too. */
bool budget_needs_covered_fractions(const struct coupling *coupling, enum coupling_side side);
bool budget_needs_coverage(const struct coupling *coupling);

/* Local. Adds the first part of the connection's transport. */
ekman_status budget_add_sums(struct connection *connection);

/* Collective over the coupled ranks, once the sender's areas are final. `source` is its grid. */
ekman_status budget_add_merged_cells(struct connection *connection, const ekman_grid *source);

/* Local. Sets this rank's part of the integral of each level, for the transport to send next. */
void budget_sum_sent(const struct endpoint *endpoint, const double *values);

/* Collective over the receiver. Logs the integrals, and corrects the values if that is asked for.
 * `slots` are those of the whole transport, and `fractions` may be null. */
ekman_status budget_close(const struct endpoint *endpoint, int64_t period, double *slots,
                          const double *fractions, double *values);

#endif
