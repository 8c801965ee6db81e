/* The few boxes that cover a rank's cells, and searchable sets of those of other ranks. */
#ifndef GRID_SEARCH_RANK_BOXES_H
#define GRID_SEARCH_RANK_BOXES_H

#include "comm/runtime.h"
#include "sphere/bvh.h"

struct rank_boxes {
    struct bbox *boxes; /* none is empty */
    int count;
};

ekman_status rank_boxes_create(const ekman_runtime *runtime, struct arena *arena,
                               const struct bbox *boxes, int32_t count,
                               struct rank_boxes *rank_boxes);

/* Collective. Whether the ranks' boxes overlap many times over, as they do if cells are distributed
 * at random or in long, thin strips. */
ekman_status rank_boxes_is_scattered(ekman_runtime *runtime, const struct rank_boxes *rank_boxes,
                                     bool *scattered);

struct remote_boxes {
    struct bbox *boxes;
    int *ranks; /* by box */
    int count;
    struct bvh bvh;
};

/* Collective. Gathers every rank's summary of its `boxes`. This grows with the number of ranks. */
ekman_status rank_boxes_gather(ekman_runtime *runtime, struct arena *arena,
                               const struct bbox *boxes, int32_t count,
                               struct remote_boxes *remote);

/* Collective. Receives those of any rank's `wanted` boxes that meet this rank's `held` ones. */
ekman_status rank_boxes_match(ekman_runtime *runtime, struct arena *arena,
                              const struct rank_boxes *wanted, const struct rank_boxes *held,
                              struct remote_boxes *remote);

/* Leaves in `search->found` the ranks that `box` meets, each once. */
ekman_status rank_boxes_find_ranks(const struct remote_boxes *remote, struct bvh_search *search,
                                   const struct bbox *box);

#endif
