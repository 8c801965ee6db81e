/* From a record as it is read to what it gives the model's fields.
 *
 * A scalar gives its own field all. Turning a vector is linear, so the record of one component
 * gives each of the two fields a *share*, and a field is the sum of two. The components then need
 * not have the same grid, file or dates. */
#ifndef MODEL_INPUT_INPUT_VECTOR_H
#define MODEL_INPUT_INPUT_VECTOR_H

#include "model/input/input_remap.h"

struct input_vector {
    const struct input *input;
    const struct dimension_match *match; /* while the context starts */
    int contribution_count; /* 2 if it is turned: its own field's, then its partner's */
    struct input_remap *input_remaps[2]; /* by share */
    ekman_directions from;
};

/* Collective. Plans it as for a scalar. */
ekman_status input_vector_plan(struct metadata_cache *metadata, const struct input *input,
                               const struct dimension_match *match, input_remap_list *input_remaps,
                               struct input_vector *vector_input);

/* Collective, after that for both components of a vector. Those that would come out as they are
 * stay scalars. */
ekman_status input_vector_pair(struct metadata_cache *metadata, input_remap_list *input_remaps,
                               struct input_vector *pair[2]);

/* Collective. Takes the loan of this rank's block of a record, and gives those of its shares. */
ekman_status input_vector_apply(const struct input_vector *vector_input, struct array_pool *pool,
                                int64_t record, struct pooled_array *block,
                                struct pooled_array *contributions[2]);

#endif
