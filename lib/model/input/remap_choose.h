/* Choosing whether a field that is read is copied or remapped, and from which grid. */
#ifndef MODEL_INPUT_REMAP_CHOOSE_H
#define MODEL_INPUT_REMAP_CHOOSE_H

#include "io/cf/treatment.h"
#include "model/input/metadata_cache.h"

struct input_remap_request {
    const struct input *input;
    const struct dimension_match *match;
    const struct field_grid *field_grid; /* the input's, or its partner's */
    bool rotates;                        /* so it needs the file's grid, even for a copy */
};

struct remap_choice {
    const ekman_grid *grid; /* the file's; null unless it is needed */
    struct remap_options options;
    bool moves;
    bool has_weights; /* so the values are treated as their metadata say */
    struct treatment treatment;
};

/* Collective. Finds what the file's grid is needed for, given that the input has one and lies on a
 * domain. */
ekman_status remap_choose_region(const struct metadata_cache *metadata,
                                 const struct input_remap_request *request,
                                 struct region_request *region);

/* Collective. `choice` starts zeroed, which means a plain copy. Warnings go to `metadata`. */
ekman_status remap_choose(struct metadata_cache *metadata,
                          const struct input_remap_request *request, struct remap_choice *choice);

#endif
