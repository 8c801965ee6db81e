/* The time variables of a file. */
#ifndef MODEL_OUTPUT_SCHEMA_TIME_H
#define MODEL_OUTPUT_SCHEMA_TIME_H

#include "model/output/schema_builder.h"
#include "model/files/file_list.h"

enum time_kind {
    TIME_CENTRED, /* a period's middle, bounded by its ends */
    TIME_INSTANT, /* its end */
    TIME_RECORD,  /* the record's number */
};

enum {
    TIME_MOST_VARIABLES = 3,
    TIME_MOST_VALUES = 3 * TIME_MOST_VARIABLES, /* with their bounds */
};

struct time_axis {
    int dimension;
    moment unit;
    int count;
    enum time_kind kinds[TIME_MOST_VARIABLES];
    const char *names[TIME_RECORD]; /* of each kind's variable besides the counter, or null */
};

/* Refuses a `time_counter` that does not fit the fields. */
ekman_status time_axis_check(const struct output_file *file);

/* Adds nothing to a file whose fields are all written once. */
void time_axis_draft(struct draft *draft, const struct output_file *file, struct time_axis *axis);

enum time_kind time_axis_kind_of(const struct output_field *field);

/* The values of all the variables for a period, which is a file's `record`. */
void time_axis_values(const struct time_axis *axis, const struct output_file *file, int64_t period,
                      int64_t record, double values[TIME_MOST_VALUES]);

#endif
