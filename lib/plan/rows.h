/* The planner's first step, Locate: links are sent to the ranks that hold their targets, and are
 * sorted into the order in which every kernel sums them. */
#ifndef PLAN_ROWS_H
#define PLAN_ROWS_H

#include "plan/distribution.h"
#include "plan/links.h"

/* One row for each of this rank's targets, by position; a masked target's is empty. Within a row,
 * links ascend by global source index. */
struct rows {
    int32_t count;
    int terms;
    int64_t *starts; /* count + 1 */
    int64_t *sources;
    double *weights; /* `terms` for each link */
};

/* Collective. */
ekman_status rows_collect(const ekman_weights *weights, const ekman_distribution *target,
                          struct arena *arena, struct rows *rows);

#endif
