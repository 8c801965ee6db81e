/* Which files a context writes, and which fields go into each. Nothing here communicates. */
#ifndef MODEL_FILES_FILE_LIST_H
#define MODEL_FILES_FILE_LIST_H

#include "flow/graph/graph.h"

struct output_field {
    const struct config_node *field;
    const char *name;
    struct node *node; /* its time operation */
};

/* The series of files, one for each split period, of a <file> or of one of its time series. */
struct output_file {
    const struct config_node *file;
    const char *name;   /* without dates and ".nc" */
    bool has_full_name; /* the name is complete: a file that is read, and does not end in ".nc" */
    bool is_time_series;
    struct duration period;
    const struct config_value *split; /* null if it is not split */
    LIST(struct output_field) fields;

    /* These are set with the clock. One whose attribute is not given has a null clock. */
    struct cadence periods;
    struct cadence splits;
    struct cadence syncs;
};

typedef LIST(struct output_file) output_files;

/* Lists the enabled files of a `mode`, "read" or "write". */
ekman_status file_list_enabled_files(struct graph *graph, const char *mode, config_nodes *files);

/* Lists the enabled fields of a file. */
ekman_status file_list_enabled_fields(struct graph *graph, const struct config_node *file,
                                      config_nodes *fields);

/* Each gives a name: of a file, with its suffix, or of a field's variable. It fails without one. */
ekman_status file_list_file_name(struct arena *arena, const struct config_node *file, char **name);
ekman_status file_list_field_name(const struct config_node *field, const char **name);

/* Lists the files that are written, and adds their fields to the graph. */
ekman_status file_list_resolve(struct graph *graph, output_files *files);

ekman_status file_list_set_clock(const output_files *files, const struct clock *clock);

static inline bool output_field_is_timed(const struct output_field *field)
{
    return field->node->schedule.timing.operation != OPERATION_ONCE;
}

#endif
