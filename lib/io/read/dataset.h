/* An open NetCDF file, with everything but its data in memory. Each rank opens it for itself. */
#ifndef IO_READ_DATASET_H
#define IO_READ_DATASET_H

#include "base/attributes.h"
#include "comm/runtime.h"

enum {
    DATASET_MAX_DIMENSIONS = 32 /* of one variable, as in HDF5 */
};

struct group {
    int id;
    const struct group *parent; /* null for the root */
    const char *name;
    const char *prefix; /* of the paths in it: "" or "a/b/" */
    attribute_list attributes;
};

struct dimension {
    int id;
    const struct group *group;
    const char *name;
    int64_t length;
    bool unlimited;
    const struct variable *coordinate; /* the 1-D variable of the same name, or null */
};

struct variable {
    const struct dataset *dataset;
    const struct group *group;
    int id;
    const char *name;
    const char *path;
    int type;
    int rank;
    const struct dimension *dimensions[DATASET_MAX_DIMENSIONS];
    attribute_list attributes;
    const struct gathering *gathering; /* null unless it is stored along a list of its points */
};

struct dataset {
    ekman_runtime *runtime;
    struct arena *memory;
    const char *path; /* as the user wrote it */
    char *real_path;
    int id;
    bool is_hdf5;
    LIST(struct group *) groups; /* parents first */
    LIST(struct dimension *) dimensions;
    LIST(struct variable) variables;
};

/* Local. The file is closed with the dataset's arena. */
ekman_status dataset_open(ekman_runtime *runtime, struct arena *owner, const char *path,
                          struct dataset **dataset);

/* Whether the first bytes of a file are those of NetCDF, in any of its formats. */
bool dataset_has_signature(const char *bytes, size_t count);

/* Converts the result of a NetCDF call on the file into a status. */
ekman_status dataset_check(const struct dataset *dataset, int result, const char *subject);

/* Finds a variable as CF does: by its path, or in `group` and then the groups around it. Returns
 * null if there is none, or if `name` is null. A null group is the root. */
const struct variable *dataset_variable(const struct dataset *dataset, const struct group *group,
                                        const char *name);
const struct dimension *dataset_dimension(const struct dataset *dataset, const char *name);

static inline const attribute_list *dataset_attributes(const struct dataset *dataset)
{
    return &dataset->groups.items[0]->attributes;
}

static inline const char *variable_text(const struct variable *variable, const char *attribute)
{
    return variable != NULL ? attributes_text(&variable->attributes, attribute) : NULL;
}

/* The variable that an attribute names, or null. */
const struct variable *variable_named_in(const struct variable *variable, const char *attribute);

/* The `n`th of the variables that an attribute lists among its words, or null. */
const struct variable *variable_listed(const struct variable *variable, const char *attribute,
                                       int n);
bool variable_lists(const struct variable *variable, const char *attribute,
                    const struct variable *other);

/* Where a dimension is among a variable's, or -1. */
int variable_position(const struct variable *variable, const struct dimension *dimension);

bool variable_is_numeric(const struct variable *variable);
bool variable_is_integer(const struct variable *variable);

/* NetCDF-4 stores a variable under another name if a dimension has its own. */
bool variable_is_renamed(const struct variable *variable);

/* The deflate level of a variable, or 0. */
int variable_deflate_level(const struct variable *variable);

/* Reads one number as it is stored, without unpacking it. */
ekman_status variable_read_stored(const struct variable *variable, const size_t *index,
                                  double *value);

bool dimension_is_time(const struct dimension *dimension);
bool dimension_is_vertical(const struct dimension *dimension);

#endif
