/* A fingerprint is a 64-bit hash of some cells that does not depend on their decomposition.
 *
 * Files store them, so they are part of a format and must not change:
 *
 * - Integers and numbers are *added* to a fingerprint as base/hash.h defines.
 * - A cell's *mark* is its global index added to 0. A cell *counts* if a rank owns it and it is not
 *   masked, so halos, and land that is masked or left out, make no difference.
 * - A distribution is added as two integers: its global size, and the sum modulo 2^64, over the
 *   cells that count, of the next index's mark less the cell's own. (Along a run, all but the ends
 *   cancel.)
 * - A grid begins at 0, and adds the lengths of its shape and its distribution. A zonal one then
 *   adds its centres and bounds of latitude, and those of longitude or, if it is reduced, each
 *   row's first index and first centre. A mesh adds the sum modulo 2^64, over the cells that
 *   count, of the mark with these added: the centre's longitude and latitude, the corners'
 *   longitudes, and their latitudes.
 */
#ifndef GRID_CELLS_FINGERPRINT_H
#define GRID_CELLS_FINGERPRINT_H

#include "base/hash.h"
#include "grid/cells/grid.h"

/* Collective. Adds a distribution to `fingerprint`. */
ekman_status fingerprint_distribution(const ekman_distribution *distribution,
                                      uint64_t *fingerprint);

/* Local. Adds the same as a distribution of `size` cells that masks those whose `mask` is 0. */
uint64_t fingerprint_mask(uint64_t fingerprint, const uint8_t *mask, int64_t size);

/* Returns `mark` with the properties of the cell at `position` added. Safe on any thread. */
typedef uint64_t fingerprint_describer(const void *subject, int32_t position, uint64_t mark);

/* Collective. Adds the sum of what `describe` gives for the cells that count. */
ekman_status fingerprint_cells(const ekman_distribution *distribution,
                               fingerprint_describer *describe, const void *subject,
                               uint64_t *fingerprint);

/* Collective. */
ekman_status fingerprint_grid(const ekman_grid *grid, uint64_t *fingerprint);

#endif
