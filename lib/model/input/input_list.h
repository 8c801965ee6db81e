/* Which fields a context reads, and from which files. Nothing here communicates or opens a file. */
#ifndef MODEL_INPUT_INPUT_LIST_H
#define MODEL_INPUT_INPUT_LIST_H

#include "ekman/basis.h"
#include "model/files/file_list.h"

/* How a step finds its record. */
enum pacing {
    PACING_ONCE,
    PACING_INSTANTS, /* counted, each from its own moment on, as in XIOS */
    PACING_PERIODS,  /* counted, each for the period over which it would have been written */
    PACING_DATES,    /* by the file's time coordinate */
};

struct input {
    struct output_file series;       /* the file's name, period and split; it lists no fields */
    const struct config_node *entry; /* the <field> in the <file> */
    struct config_node *field;       /* gets the values: the entry, or what that refers to */
    const char *name;                /* of the variable */
    enum pacing pacing;
    bool is_cyclic;
    bool interpolates;
    int64_t record_offset;
    struct remap_options remap; /* what applies if the file has other cells than the field */
    bool copies;                /* by index, whatever coordinates the file has */
    bool has_own_remapping;     /* an attribute of remapping stands on the entry itself */
    bool has_own_method;        /* so it is not just the general one of a group */
    bool has_own_crs;           /* its file has one, and not from a group */

    const struct input *partner; /* the other component, if it is one of a vector */
    bool is_second;
    ekman_directions directions[2]; /* in the file, and in the model */

    /* The periods of the records, delayed by the freq_offset. They are set with the clock. */
    struct cadence records;

    struct node *source;                 /* once it is in the graph */
    struct forcing_field *forcing_field; /* null unless a model runs; see model/input/forcing.h */
};

typedef LIST(struct input) input_list;

/* Closes the configuration, and lists the fields that are read. */
ekman_status input_list_read(struct graph *graph, input_list *inputs);

ekman_status input_list_set_clock(const input_list *inputs, const struct clock *clock);

/* Once the graph is built, rejects the options of reading on fields that are not read, and files
 * that are both read and written. */
ekman_status input_list_reject_unused(const struct graph *graph, const input_list *inputs,
                                      const output_files *written);

/* The first attribute that asks for a remapping of the field, or null. */
const char *input_remap_attribute(const struct input *input);

/* Appends, in words, when and how a field is read. */
ekman_status input_list_describe(struct arena *arena, const struct input *input, char **text);

#endif
