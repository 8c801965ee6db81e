/* Which items of a domain or an axis a rank holds, and where they are in the model's arrays. */
#ifndef FLOW_ELEMENT_LOCAL_LAYOUT_H
#define FLOW_ELEMENT_LOCAL_LAYOUT_H

#include "config/tree.h"
#include "plan/pattern.h"

/* The items of a domain or an axis that a rank holds, before they become a distribution. */
struct local_indices {
    run_list order; /* global indices, with positions as values */
    int32_t count;
    int32_t row_length; /* of the block that they form; 0 if they form none */
    uint8_t *flags;     /* ekman_cell_flag bits by position; null while none is set */
};

/* The part of a model's array that one element spans. */
struct local_layout {
    int32_t count;      /* including halos; fewer than the rank's items if some are left out */
    int32_t row_length; /* its first extent; 0 if that is not known */
    move_list moves;    /* from the array to the rank's items, by ascending `to` */
};

/* The row length of the block that cells form in a domain of `ni` columns; 0 if they form none. */
int32_t local_indices_find_block(const run_list *order, int64_t ni);

/* Adds `count` items from the global index `first` on. */
ekman_status local_indices_add(struct arena *arena, struct local_indices *local, int64_t first,
                               int64_t count);

ekman_status local_indices_flag(struct arena *arena, struct local_indices *local, int32_t first,
                                int32_t count, uint8_t flag);

/* Masks the items for which `mask`, which may be null, is 0. It has one value for each of this
 * rank's items, or else for each global index. */
ekman_status local_indices_mask(struct arena *arena, struct local_indices *local,
                                int64_t global_size, const struct config_node *node,
                                const struct config_value *mask);

/* Masks the items that the model's arrays do not hold. */
ekman_status local_indices_mask_absent(struct arena *arena, struct local_indices *local,
                                       const struct local_layout *layout);

/* Collective. Of the ranks that hold an item, the lowest that has it unmasked owns it. */
ekman_status local_indices_distribute(ekman_runtime *runtime, struct arena *arena,
                                      int64_t global_size, struct local_indices *local,
                                      const ekman_distribution **distribution);

/* Describes an array that holds exactly this rank's items. */
ekman_status local_layout_plain(struct arena *arena, int32_t count, int32_t row_length,
                                struct local_layout *layout);

/* Describes an array of `extents` that begins at `origin` in the rank's `block`; each is {i, j}. */
ekman_status local_layout_window(struct arena *arena, const int64_t block[2],
                                 const int64_t extents[2], const int64_t origin[2],
                                 struct local_layout *layout);

/* Describes an array whose item k is the rank's item `positions[k]`; a negative one is unused. */
ekman_status local_layout_points(struct arena *arena, int32_t item_count, const int64_t *positions,
                                 int64_t count, struct local_layout *layout);

bool local_layout_is_plain(const struct local_layout *layout, int32_t item_count);

/* Appends a move, or extends the last one if both its source and its target continue. */
ekman_status moves_append(struct arena *arena, move_list *moves, struct move move);

#endif
