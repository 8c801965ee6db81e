/* From the blocks in which a record is read to a field's own cells: by index if the file has the
 * same cells, and else by remapping. Fields that go the same way share a gangway. */
#ifndef MODEL_GANGWAY_H
#define MODEL_GANGWAY_H

#include "model/survey.h"
#include "weights/remap.h"

struct gangway {
    const ekman_distribution *blocks;
    const ekman_distribution *cells;
    ekman_plan *plan;    /* null if those are the same */
    struct remap *remap; /* null unless the file's grid is needed */
    LIST(ekman_exchange *) exchanges;

    /* What it is found by, besides the cells: */
    const struct element *domain; /* null, as the next is 0, unless the grid is needed */
    uint64_t grid_fingerprint;
    const struct method *method; /* null by index */
    bool fills;
};

typedef LIST(struct gangway *) gangway_list;

/* Collective. Finds it among the `gangways`, or adds it. */
ekman_status gangway_find(struct input_survey *survey, const struct input *input,
                          const struct fitting *fitting, gangway_list *gangways,
                          struct gangway **gangway);

/* Collective, for a gangway with a plan. `read` may be changed. Masked cells become missing. */
ekman_status gangway_cross(struct gangway *gangway, struct arena *owner, int levels, double *read,
                           double *values);

#endif
