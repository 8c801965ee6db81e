/* Carrying groups, dimensions, attributes and variables over from an input file unchanged. */
#ifndef IO_WRITE_COPY_THROUGH_H
#define IO_WRITE_COPY_THROUGH_H

#include "io/write/nc_file.h"

struct copying {
    const struct dataset *from;
    const struct output *to;
    int *groups;     /* in the output, in the order of the input's */
    int *dimensions; /* likewise; -1 until one is needed */
};

/* Tells whether to leave an attribute out. */
typedef bool copying_filter(const void *context, const char *name);

/* Makes the groups. */
ekman_status copying_begin(const struct dataset *from, const struct output *to,
                           struct copying *copying);

int copying_group(const struct copying *copying, const struct group *group);
int copying_dimension(const struct copying *copying, const struct dimension *dimension);

/* Those of a variable or, if that is null, of a group. `leaves_out` may be null. */
void copying_attributes(const struct copying *copying, const struct group *group,
                        const struct variable *variable, struct output_item item,
                        copying_filter *leaves_out, const void *context);

/* Types that a file defines for itself cannot be copied. */
bool copying_supports(int type);

/* Defines a variable like the input's, without attributes. `deflate` is -1 for the input's. */
struct output_item copying_define(const struct copying *copying, const struct variable *variable,
                                  int deflate);

ekman_status copying_values(const struct copying *copying, const struct variable *variable,
                            struct output_item item);

#endif
