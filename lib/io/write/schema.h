/* Describes a file of model output without NetCDF, so that it can be sent to its writer. */
#ifndef IO_WRITE_SCHEMA_H
#define IO_WRITE_SCHEMA_H

#include "base/attributes.h"
#include "base/text.h"
#include "io/write/nc_file.h"
#include "plan/distribution.h"

enum {
    SCHEMA_MAX_DIMENSIONS = 12
};

struct schema_dimension {
    const char *name;
    int64_t length; /* 0 for the records */
};

enum schema_role {
    SCHEMA_GIVEN, /* its `values`, or `labels`, are in the schema; with neither it stays empty */
    SCHEMA_TIME,  /* a few doubles a record, which come with write_client_write_times */
    SCHEMA_DISTRIBUTED, /* it comes from all ranks, with write_client_write */
};

struct schema_variable {
    const char *name;
    enum schema_role role;
    enum nc_file_type type;
    int rank;
    int dimensions[SCHEMA_MAX_DIMENSIONS]; /* places in the schema's list, the slowest first */
    attribute_list attributes;             /* each with its nc_file_type, or its text */
    const double *values;
    word_list labels; /* of a variable of characters, whose last dimension is their length */

    /* A distributed variable's dimensions are: the records, if it has them; those of its outer
     * levels; `cell_rank` for its cells (0, 1 or 2); and `inner_rank` for its inner levels. */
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

size_t schema_value_size(enum nc_file_type type);

bool schema_has_records(const struct schema *schema, const struct schema_variable *variable);

/* Returns the shape of a variable, or of its first record if it has records. */
struct hyperslab schema_shape(const struct schema *schema, const struct schema_variable *variable);

/* How many doubles the SCHEMA_TIME variables have in one record. */
size_t schema_time_count(const struct schema *schema);

/* A record of a distributed variable is sent and stored in slabs. Each is consecutive in the file's
 * order, and is one chunk. */
struct slabs {
    struct hyperslab shape;
    size_t extents[DATASET_MAX_DIMENSIONS];
    size_t count;
    size_t value_size;
    int64_t cells;
    int64_t inner_levels;
};

struct slab {
    struct hyperslab part; /* of the first record */
    struct run outer;      /* the same values, as levels and cells */
    struct run cells;
    struct run inner;
};

/* Cuts a variable into slabs of at most `bytes`, which are as equal as possible. */
struct slabs schema_cut(const struct schema *schema, const struct schema_variable *variable,
                        size_t bytes);
struct slab schema_slab(const struct slabs *slabs, size_t number);

#endif
