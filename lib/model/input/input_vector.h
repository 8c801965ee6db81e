/* From a record as it is read to what it gives the model's fields.
 *
 * A scalar gives its own field all. Turning a vector is linear, so the record of one component
 * gives each of the two fields a *share*, and a field is the sum of two. The components then need
 * not have the same grid, file or dates. */
#ifndef MODEL_INPUT_INPUT_VECTOR_H
#define MODEL_INPUT_INPUT_VECTOR_H

#include "model/input/input_remap.h"

struct route {
    const struct input *input;
    const struct fitting *fitting; /* while the context starts */
    int share_count;               /* 2 if it is turned: its own field's, then its partner's */
    struct gangway *gangways[2];   /* by share */
    ekman_directions from;
    ekman_basis *bases[2]; /* of the targets, by share */
};

/* Collective. Plans it as for a scalar. */
ekman_status route_plan(struct input_survey *survey, const struct input *input,
                        const struct fitting *fitting, gangway_list *gangways, struct route *route);

/* Collective, after that for both components of a vector. Those that would come out as they are
 * stay scalars. */
ekman_status route_pair(struct input_survey *survey, gangway_list *gangways, struct route *pair[2]);

/* Collective. Takes the loan of this rank's block of a record, and gives those of its shares. */
ekman_status route_follow(const struct route *route, struct stock *stock, int64_t record,
                          struct loan *block, struct loan *shares[2]);

#endif
