/* An exchange runs a plan on fields of one type and shape, with no set-up or allocation per run.
 * All levels go in one message per peer, so pass fields that share a plan as further levels. */
#ifndef EKMAN_EXCHANGE_H
#define EKMAN_EXCHANGE_H

#include <stdbool.h>

#include "plan.h"

typedef struct ekman_exchange ekman_exchange;

/* Sums are computed in double precision for both types. */
typedef enum ekman_type {
    EKMAN_FLOAT = 0,
    EKMAN_DOUBLE = 1,
} ekman_type;

typedef enum ekman_layout {
    EKMAN_LEVELS_SLOWEST = 0, /* field[level][cell] */
    EKMAN_LEVELS_FASTEST = 1, /* field[cell][level] */
} ekman_layout;

/* Collective. All ranks pass the same type, levels and layout. */
EKMAN_API ekman_status ekman_exchange_create(const ekman_plan *plan, ekman_type type, int levels,
                                             ekman_layout layout, ekman_exchange **exchange);

EKMAN_API void ekman_exchange_destroy(ekman_exchange **exchange);

/* The setters are local, and apply from the next run on. All ranks set the same values. For a copy
 * plan, setting anything but the missing value is an error. */

/* Sources equal to `missing` are left out, level by level, and targets without a value get it. The
 * default is NaN. A source that is NaN is always missing. */
EKMAN_API ekman_status ekman_exchange_set_missing(ekman_exchange *exchange, double missing);

/* Replaces the row rule of the weights. */
EKMAN_API ekman_status ekman_exchange_set_rule(ekman_exchange *exchange, ekman_rule rule);

/* Makes a target missing if its coverage is below `fraction`, which is from 0 to 1. Under
 * EKMAN_RULE_HALF_MEAN, this replaces the limit of one half. */
EKMAN_API ekman_status ekman_exchange_set_min_coverage(ekman_exchange *exchange, double fraction);

/* Turns the limiter of conservative2 and bicubic weights on or off. It is on by default. Without it
 * the exchange is linear, as it must be for the components of a vector, and may overshoot. Other
 * weights are applied as they are either way. */
EKMAN_API ekman_status ekman_exchange_set_limit(ekman_exchange *exchange, bool limit);

/* Makes each run write the targets' coverage, which is 0 where they are missing, to an array of the
 * target's type and shape. The array is borrowed until it is replaced. Null turns this off. */
EKMAN_API ekman_status ekman_exchange_set_coverage(ekman_exchange *exchange, void *coverage);

/* Every rank that holds cells runs the exchange, and waits only for its own peers. `source` and
 * `target` hold `levels` values for each of this rank's cells, and may be null if there are none.
 * They must not overlap, except that a copy plan may run in place.
 *
 * Errors are local. A rank that passes no array still sends missing values, so no peer hangs. */
EKMAN_API ekman_status ekman_exchange_run(ekman_exchange *exchange, const void *source,
                                          void *target);

/* These split a run in two, so that the caller can compute in between. `source` may be reused when
 * begin returns, and `target` is borrowed until end returns. Several exchanges may be under way at
 * once. */
EKMAN_API ekman_status ekman_exchange_begin(ekman_exchange *exchange, const void *source,
                                            void *target);
EKMAN_API ekman_status ekman_exchange_end(ekman_exchange *exchange);

#endif
