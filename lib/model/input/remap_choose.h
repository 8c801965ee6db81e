/* Whether a field that is read is copied or remapped, and from which grid. */
#ifndef MODEL_INPUT_REMAP_CHOOSE_H
#define MODEL_INPUT_REMAP_CHOOSE_H

#include "model/input/input_remap.h"

struct remap_choice {
    const ekman_grid *grid; /* the file's; null unless it is needed */
    const struct method *method;
    bool moves;
};

/* Collective. `choice` starts zeroed. Warnings go to the survey. */
ekman_status remap_choose(struct metadata_cache *metadata,
                          const struct input_remap_request *request, struct remap_choice *choice);

#endif
