/* The global attributes that differ from one file of a series to the next. */
#ifndef MODEL_OUTPUT_GLOBAL_ATTRIBUTES_H
#define MODEL_OUTPUT_GLOBAL_ATTRIBUTES_H

#include "base/attributes.h"
#include "config/tree.h"

/* Appends the name, the time stamp and the UUID of a new file at `path`. */
ekman_status global_attributes_make(struct arena *arena, const struct config_node *file,
                                    const char *path, attribute_list *attributes);

#endif
