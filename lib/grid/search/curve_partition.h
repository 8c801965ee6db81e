/* A space-filling curve, cut so that each rank gets an even part of some boxes. */
#ifndef GRID_SEARCH_CURVE_PARTITION_H
#define GRID_SEARCH_CURVE_PARTITION_H

#include "comm/sample_sort.h"
#include "sphere/bvh.h"

/* Collective. Empty boxes do not count. */
ekman_status curve_partition_create(ekman_runtime *runtime, struct arena *arena,
                                    const struct bbox *boxes, int32_t count,
                                    struct splitters *split);

/* The rank whose part of the curve passes through a box that is not empty. */
int curve_partition_rank(const struct splitters *split, const struct bbox *box);

#endif
