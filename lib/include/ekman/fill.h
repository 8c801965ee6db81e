/* A fill gives each target that an exchange left missing the value of the nearest valid source. */
#ifndef EKMAN_FILL_H
#define EKMAN_FILL_H

#include "exchange.h"
#include "grid.h"

typedef struct ekman_fill ekman_fill;

/* Collective. The grids are those between which the exchange runs. */
EKMAN_API ekman_status ekman_fill_create(const ekman_grid *source, const ekman_grid *target,
                                         ekman_fill **fill);

/* Collective. Call it after `exchange` has run from `source` to `target`, with the same arrays.
 * Masked targets stay missing, and so does a level without any value. Each new pattern of missing
 * cells costs a search; the plans for the last 256 are kept. */
EKMAN_API ekman_status ekman_fill_run(ekman_fill *fill, const ekman_exchange *exchange,
                                      const void *source, void *target);

EKMAN_API void ekman_fill_destroy(ekman_fill **fill);

#endif
