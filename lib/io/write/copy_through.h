/* Carrying groups, dimensions, attributes and variables over from an input file unchanged. */
#ifndef IO_WRITE_COPY_THROUGH_H
#define IO_WRITE_COPY_THROUGH_H

#include "io/write/nc_file.h"

struct copy_through {
    const struct dataset *from;
    const struct nc_file *to;
    int *groups;     /* in the output, in the order of the input's */
    int *dimensions; /* in the same order; -1 until one is needed */
};

/* Returns whether to leave an attribute out. */
typedef bool copy_through_filter(const void *context, const char *name);

/* Creates the input's groups in the output. */
ekman_status copy_through_begin(const struct dataset *from, const struct nc_file *to,
                                struct copy_through *copy);

int copy_through_group(const struct copy_through *copy, const struct group *group);
int copy_through_dimension(const struct copy_through *copy, const struct dimension *dimension);

/* Copies the attributes of a variable or, if that is null, of a group. `leaves_out` may be null. */
void copy_through_attributes(const struct copy_through *copy, const struct group *group,
                             const struct variable *variable, struct nc_file_item item,
                             copy_through_filter *leaves_out, const void *context);

/* Types that a file defines for itself cannot be copied. */
bool copy_through_supports(int type);

/* Defines a variable like the input's, without attributes. `deflate` is -1 for the input's. */
struct nc_file_item copy_through_define(const struct copy_through *copy,
                                        const struct variable *variable, int deflate);

ekman_status copy_through_values(const struct copy_through *copy, const struct variable *variable,
                                 struct nc_file_item item);

#endif
