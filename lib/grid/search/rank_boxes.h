/* The few boxes that cover a rank's cells, and atlases of those of other ranks. */
#ifndef GRID_SEARCH_RANK_BOXES_H
#define GRID_SEARCH_RANK_BOXES_H

#include "comm/runtime.h"
#include "sphere/bvh.h"

struct cover {
    struct box *boxes; /* none is empty */
    int count;
};

ekman_status cover_create(const ekman_runtime *runtime, struct arena *arena,
                          const struct box *boxes, int32_t count, struct cover *cover);

/* Collective. Whether the ranks' covers lie many deep, as they do if cells are dealt out at random
 * or in long, thin strips. */
ekman_status cover_is_scattered(ekman_runtime *runtime, const struct cover *cover, bool *scattered);

struct atlas {
    struct box *boxes;
    int *ranks; /* by box */
    int count;
    struct tree tree;
};

/* Collective. An atlas of every rank's cover of its `boxes`. It grows with the number of ranks. */
ekman_status cover_gather(ekman_runtime *runtime, struct arena *arena, const struct box *boxes,
                          int32_t count, struct atlas *atlas);

/* Collective. An atlas of those of any rank's `wanted` boxes that meet this rank's `held` ones. */
ekman_status cover_match(ekman_runtime *runtime, struct arena *arena, const struct cover *wanted,
                         const struct cover *held, struct atlas *atlas);

/* Searches an atlas, and leaves in `search->found` the ranks that `box` meets, each once. */
ekman_status cover_find_ranks(const struct atlas *atlas, struct tree_search *search,
                              const struct box *box);

#endif
