/* From the blocks in which a record is read to a field's own cells: by index if the file has the
 * same cells, and else by remapping. Fields that go the same way share a gangway. */
#ifndef MODEL_INPUT_INPUT_REMAP_H
#define MODEL_INPUT_INPUT_REMAP_H

#include "model/input/metadata_cache.h"
#include "remap/remap.h"

struct input_remap {
    struct arena *memory; /* of the next four */
    const ekman_distribution *blocks;
    ekman_plan *plan;    /* null if the blocks are the cells */
    struct remap *remap; /* null unless the file's grid is needed */
    LIST(ekman_exchange *) exchanges;

    struct graph *graph;
    const struct field_grid *field_grid; /* the first that it was for */
    struct file_grid *moving; /* null unless the grid moves; it has the record that is planned */
    const char *crs;          /* of that grid, or null */

    /* What it is found by: */
    const ekman_distribution *cells;
    const struct element *domain; /* null, as the next is 0, unless the grid is needed */
    uint64_t grid_fingerprint;
    const struct method *method; /* null by index */
    bool fills;
};

typedef LIST(struct input_remap *) input_remap_list;

struct input_remap_request {
    const struct input *input;
    const struct dimension_match *match;
    const struct field_grid *field_grid; /* the input's, or its partner's */
    bool turns;                          /* so it needs the file's grid, even by index */
};

/* All these are collective. */

/* Finds it among the `input_remaps`, or adds it. */
ekman_status input_remap_find(struct metadata_cache *metadata,
                              const struct input_remap_request *request,
                              input_remap_list *input_remaps, struct input_remap **input_remap);

/* Plans anew if the grid moves. What it gave before is then gone, but the blocks are the same. */
ekman_status input_remap_set_record(struct input_remap *input_remap, int64_t record);

/* Of the file's grid, for one that turns. */
ekman_status input_remap_basis(const struct input_remap *input_remap, ekman_directions directions,
                               const ekman_basis **basis);

/* For one with a plan. `read` may be changed. Masked cells become missing. */
ekman_status input_remap_run(struct input_remap *input_remap, int levels, double *read,
                             double *values);

#endif
