/* What the files behind model/input/forcing.h share.
 *
 * Each field holds the one or two records that the current step needs, on the model's cells.
 * Rotating a vector is linear, so a record of one component gives each of the two fields a
 * *contribution*, and a field is the sum of two. The components then need not have the same grid,
 * file or dates. A scalar has just the contribution to its own field. */
#ifndef MODEL_INPUT_FORCING_INTERNAL_H
#define MODEL_INPUT_FORCING_INTERNAL_H

#include "io/cf/companion_reader.h"
#include "model/input/forcing.h"
#include "model/input/input_remap.h"
#include "model/input/record_select.h"
#include "server/client/read_client.h"

struct loaded_record {
    struct record_id id;
    struct pooled_array *contributions[2]; /* to its own field, and to its partner; or null */
};

struct forcing_field {
    struct forcing *forcing;
    struct file_index file_index;
    int read_variable;
    double scale; /* the unpacking that the XML asks for, and the file does not */
    double offset;

    int contribution_count;        /* 2 for a vector that is rotated, and otherwise 1 */
    struct input_remap *remaps[2]; /* by contribution */
    ekman_directions from;         /* of a vector in the file */

    /* A field that is only copied is not treated, and its treatment stays zeroed. */
    bool is_treated;
    bool was_searched; /* for an undeclared fill value */
    struct treatment treatment;
    struct record_reader companion_file;
    struct companion_reader *companions;

    /* These are used only while the context starts. */
    int64_t first_split;
    bool has_floats;
    struct dimension_match match;
    struct config_node *completed; /* the domain, if it took anything from the file */

    struct selected_records selected;
    enum availability availability;
    struct loaded_record loaded[2];
    struct record_id hinted; /* the record that a server reads ahead; -1 if there is none */
    bool has_warned;
};

struct forcing {
    struct arena *memory;
    struct cluster *cluster;
    struct graph *graph;
    const input_list *inputs;
    struct dataset_cache datasets;
    struct arena *companion_memory; /* keeps the files of masks and fractions open */
    struct read_client *read_client;
    struct metadata_cache metadata; /* used only while the context starts */
    input_remap_list moving_remaps;
};

/* Collective. Chooses a field's remap to a field grid, and its treatment. */
ekman_status input_treatment_plan(const struct input_remap_request *request,
                                  struct input_remap **remap);

/* Collective. Applies the field's companions to the source of the `arrays`, which is this rank's
 * block of a record. Their parts are allocated if the field has any, for the caller to free. */
ekman_status input_treatment_apply(const struct input *input, struct record_name name,
                                   struct treated_arrays *arrays);

/* Collective, once both components of a vector have been set up as scalars. It makes them a vector,
 * unless they have the model's cells and directions already. */
ekman_status input_vector_set_up(const struct input *first);

/* Collective. Computes the contributions from this rank's block of a component's record. */
ekman_status input_vector_run(const struct input *input, const struct treated_arrays *arrays,
                              struct loaded_record *loaded);

#endif
