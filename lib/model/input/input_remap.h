/* A record is read in blocks, and goes from those to a field's own cells: by index if the file has
 * the same cells, and otherwise with weights. */
#ifndef MODEL_INPUT_INPUT_REMAP_H
#define MODEL_INPUT_INPUT_REMAP_H

#include "model/input/remap_choose.h"
#include "remap/treated_run.h"

struct input_remap {
    int32_t count;             /* of this rank's cells of a record, its block */
    struct remapper *remapper; /* null if the block is the field's own cells */
    struct remap_options options;
    struct graph *graph;
    const struct field_grid *field_grid;

    /* These are null unless the file's grid moves with time. */
    struct file_grid *moving; /* has the record that the remapper is for */
    const char *crs;
    const ekman_grid *first_place; /* only to recognise the grid by, while the context starts */
};

/* The fields on a moving grid move together, so that each of its places is read once. */
typedef LIST(struct input_remap *) input_remap_list;

/* Collective. Makes a field's remap, as was chosen. If the file's grid moves, it is found in
 * `moving`, or added to that list. */
ekman_status input_remap_find(struct metadata_cache *metadata,
                              const struct input_remap_request *request,
                              const struct remap_choice *choice, input_remap_list *moving,
                              struct input_remap **remap);

/* The cells of a record that each rank reads. They last until the remapper is replaced. */
const ekman_distribution *input_remap_cells(const struct input_remap *remap);

/* Collective. Replaces the remapper if the grid has moved. The block stays the same. */
ekman_status input_remap_set_record(struct input_remap *remap, int64_t record);

/* Collective. Takes this rank's block of a scalar's record, which it may change, to the field.
 * The source of the `arrays` is that block, and their target is set here. */
ekman_status input_remap_run(const struct input_remap *remap, const struct treatment *treatment,
                             struct pooled_array *block, struct treated_arrays *arrays,
                             struct pooled_array **values);

#endif
