/* Tells whether the rows of another tool's map are means, which may be normalised, or sums, as in a
 * map that routes runoff. No file says so, and docs/weight-files.md gives the rules. */
#ifndef IO_WEIGHT_FILE_ROW_KIND_H
#define IO_WEIGHT_FILE_ROW_KIND_H

#include "io/weight_file/weight_file.h"
#include "plan/rows.h"

/* Collective. `weights` are plain, and as the file stores them. `unmapped` has a link to each
 * target that the file marks as missing; it is an error if such a target has a weight too. */
ekman_status row_kind_find(const struct weight_file *file, const struct weight_grid grids[2],
                           const ekman_weights *weights, const ekman_weights *unmapped,
                           enum row_kind *kind);

/* Collective. For each cell of `cells[WEIGHT_SOURCE]`, the number of its links that are not 0. */
ekman_status row_kind_count_links(const struct rows *rows, const ekman_distribution *const cells[2],
                                  struct arena *arena, double **counts);

/* Collective. For each source, the share of its amount that reaches the targets. With `areas`,
 * which are by side, the values are amounts per area; with null, they are amounts per cell. */
ekman_status row_kind_delivered(const struct rows *rows, const ekman_distribution *const cells[2],
                                const double *const areas[2], struct arena *arena, double **shares);

#endif
