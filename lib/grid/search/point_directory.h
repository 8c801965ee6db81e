/* Numbered points, distributed evenly by where they lie, so that any rank can ask which of them is
 * at some place. No answer depends on the decomposition. */
#ifndef GRID_SEARCH_POINT_DIRECTORY_H
#define GRID_SEARCH_POINT_DIRECTORY_H

#include "comm/runtime.h"
#include "sphere/vector.h"

/* One rank's points, numbered from `first` on, after those of the lower ranks. A point whose x is
 * NaN is ignored. */
struct point_list {
    const vector *points;
    int64_t count;
    int64_t first;
};

struct point_directory;

/* Collective. Points are at one place if they are within `tolerance`, which is positive. */
ekman_status point_directory_create(ekman_runtime *runtime, struct arena *arena,
                                    struct point_list known, double tolerance,
                                    struct point_directory **directory);

/* Collective. For each of some points, the lowest number at its place, or NaN if there is none. */
ekman_status point_directory_find(const struct point_directory *directory, const vector *points,
                                  int64_t count, double *numbers);

typedef LIST(int64_t) position_list;

/* Collective. Lists those of this rank's points that have the lowest number at their place. */
ekman_status point_directory_list_distinct(ekman_runtime *runtime, struct arena *arena,
                                           struct point_list all, double tolerance,
                                           position_list *distinct);

#endif
