/* What the files behind model/input/forcing.h share. Each input's feed holds the one or two records
 * that the current step needs. */
#ifndef MODEL_INPUT_FORCING_INTERNAL_H
#define MODEL_INPUT_FORCING_INTERNAL_H

#include "model/input/forcing.h"
#include "model/input/input_vector.h"
#include "model/input/record_select.h"
#include "server/client/read_client.h"

struct loaded_record {
    struct record_id mark;
    struct pooled_array
        *contributions[2]; /* as in model/input/input_vector.h; null if none is held */
};

struct forcing_field {
    struct forcing *line;
    struct file_index file_index;
    struct input_vector vector_input;
    int read_variable;
    double scale; /* that the XML gives, and the file does not */
    double offset;

    /* While the context starts: */
    int64_t first_split;
    bool has_floats;
    struct dimension_match match;
    struct config_node *completed; /* the domain, if it took anything from the file */

    struct selected_records selected;
    enum availability forcing;
    struct loaded_record held[2];
    struct record_id hinted; /* its record is -1 if there is none */
    bool has_warned;
};

struct forcing {
    struct arena *memory;
    struct cluster *cluster;
    struct graph *graph;
    const input_list *inputs;
    struct dataset_cache datasets;
    struct read_client *read_client;
    struct metadata_cache metadata; /* while the context starts */
    input_remap_list input_remaps;
};

#endif
