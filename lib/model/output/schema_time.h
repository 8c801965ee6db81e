/* The time variables of a file. */
#ifndef MODEL_OUTPUT_SCHEMA_TIME_H
#define MODEL_OUTPUT_SCHEMA_TIME_H

#include "model/files/file_list.h"
#include "model/output/schema_builder.h"

enum time_kind {
    TIME_CENTRED, /* a period's middle, bounded by its ends */
    TIME_INSTANT, /* a period's end */
    TIME_RECORD,  /* the record's number */
};

enum {
    TIME_MAX_VARIABLES = 3,
    TIME_MAX_VALUES = 3 * TIME_MAX_VARIABLES, /* with their bounds */
};

struct time_axis {
    int dimension;
    moment unit;
    int count;
    enum time_kind kinds[TIME_MAX_VARIABLES];
    const char *names[TIME_RECORD]; /* of each kind's variable besides the counter, or null */
};

/* Rejects a `time_counter` that does not fit the fields. */
ekman_status schema_time_check(const struct output_file *file);

/* Adds the time dimension and variables, unless all the file's fields are written once. */
void schema_time_add(struct schema_builder *builder, const struct output_file *file,
                     struct time_axis *axis);

enum time_kind schema_time_kind_of(const struct output_field *field);

/* Computes the values of all the time variables for a period, which is the file's `record`. */
void schema_time_values(const struct time_axis *axis, const struct output_file *file,
                        int64_t period, int64_t record, double values[TIME_MAX_VALUES]);

#endif
