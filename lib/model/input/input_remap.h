/* From the blocks in which a record is read to a field's own cells: by index if the file has the
 * same cells, and otherwise with weights. */
#ifndef MODEL_INPUT_INPUT_REMAP_H
#define MODEL_INPUT_INPUT_REMAP_H

#include "model/input/remap_choose.h"

struct input_remap {
    struct run block;          /* this rank's cells of a record */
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

/* Collective. One for a moving grid is found in `moving`, or added to that. */
ekman_status input_remap_find(struct metadata_cache *metadata,
                              const struct input_remap_request *request, input_remap_list *moving,
                              struct input_remap **input_remap);

/* Collective. Replaces the remapper if the grid has moved. The block stays the same. */
ekman_status input_remap_set_record(struct input_remap *input_remap, int64_t record);

#endif
