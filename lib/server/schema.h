/* What a file of model output holds, said without NetCDF, so that it can be sent to its writer. */
#ifndef SERVER_SCHEMA_H
#define SERVER_SCHEMA_H

#include "base/attributes.h"
#include "base/text.h"
#include "ncio/output.h"
#include "plan/distribution.h"

enum {
    SCHEMA_MOST_DIMENSIONS = 12
};

struct schema_dimension {
    const char *name;
    int64_t length; /* 0 for the records */
};

enum schema_role {
    SCHEMA_GIVEN,  /* its `values`, or `labels`, are in the schema; with neither it stays empty */
    SCHEMA_TIME,   /* a few doubles a record, which come with outlet_write_times */
    SCHEMA_SPREAD, /* it comes from all ranks, with outlet_write */
};

struct schema_variable {
    const char *name;
    enum schema_role role;
    enum output_type type;
    int rank;
    int dimensions[SCHEMA_MOST_DIMENSIONS]; /* places in the schema's list, the slowest first */
    attribute_list attributes;              /* each with its output_type, or its text */
    const double *values;
    word_list labels; /* of a variable of characters, whose last dimension is their length */

    /* A spread variable's dimensions are: the records, if it has them; those of its outer levels;
     * `cell_rank` for its cells (0, 1 or 2); and `inner_rank` for its inner levels. */
    const ekman_distribution *distribution;
    int cell_rank;
    int inner_rank;
    int deflate;

    /* What is stored is (value - offset) / scale, rounded for integers, and `fill` where the value
     * is missing or its cell is masked or has no owner. A value that does not fit is an error. */
    double offset;
    double scale;
    double fill;
};

struct schema {
    const char *label; /* for messages and the closing report */
    LIST(struct schema_dimension) dimensions;
    LIST(struct schema_variable) variables;
    attribute_list attributes;
};

#endif
