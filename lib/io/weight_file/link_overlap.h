/* Tests whether the weight of a link could be the share of its target that its source overlaps. */
#ifndef IO_WEIGHT_FILE_LINK_OVERLAP_H
#define IO_WEIGHT_FILE_LINK_OVERLAP_H

#include "io/weight_file/weight_file.h"
#include "plan/rows.h"

/* Collective. Gives a result for each link of `rows`, which is true wherever there is doubt.
 * `blocks` are the even blocks of both grids, and `rows` are those of the target's. */
ekman_status link_overlap_test(const struct weight_grid grids[2],
                               const ekman_distribution *const blocks[2], const struct rows *rows,
                               struct arena *arena, bool **are_overlaps);

#endif
