/* Whether a field that is read is copied or remapped, and from which grid. */
#ifndef MODEL_INPUT_REMAP_CHOOSE_H
#define MODEL_INPUT_REMAP_CHOOSE_H

#include "model/input/input_remap.h"

struct way {
    const ekman_grid *grid; /* the file's; null unless it is needed */
    const struct method *method;
    bool moves;
};

/* Collective. `way` starts zeroed. Warnings go to the survey. */
ekman_status way_choose(struct input_survey *survey, const struct gangway_request *request,
                        struct way *way);

#endif
