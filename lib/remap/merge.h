/* Merging duplicate cells. Weights use only one of the cells in a place, but a model or a file may
 * have its value in any of them. So a missing source takes that of its first valid duplicate. */
#ifndef REMAP_MERGE_H
#define REMAP_MERGE_H

#include "grid/cells/grid.h"
#include "plan/plan.h"

/* Collective. A copy plan whose target i is the cell `duplicates[i].index` of `cells`. */
ekman_status merge_plan(const ekman_distribution *cells, const struct duplicate *duplicates,
                        size_t count, struct arena *owner, ekman_plan **plan);

/* Local. `fetched` is what that plan gave, and `duplicates[i].position` is a cell of `values`. The
 * duplicates of one cell are in ascending index. Returns whether any value is to be replaced, and
 * replaces them if `writes`. */
bool merge_values(const struct duplicate *duplicates, size_t count,
                  const struct strided_array *fetched, double missing, bool writes,
                  const struct strided_array *values);

#endif
