/* Where the overlaps of each source cell lie, which the limiter needs to know of sloped links. */
#ifndef PLAN_OVERLAP_OFFSETS_H
#define PLAN_OVERLAP_OFFSETS_H

#include "plan/kernel.h"
#include "plan/rows.h"

/* Collective. Turns the sloped `rows` of `target` into links from each target to its sources, whose
 * two terms are the offset of their overlap. */
ekman_status overlap_offsets_link(const struct rows *rows, const ekman_distribution *target,
                                  int64_t source_size, struct arena *owner, ekman_weights **links);

/* Collective. Brings those links to the ranks that hold the `sources`. */
ekman_status overlap_offsets_collect(const ekman_weights *links, const ekman_distribution *sources,
                                     struct arena *arena, struct overlap_offsets *overlaps);

#endif
