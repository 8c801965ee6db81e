/* The `key = value` entries of a grid description file. */
#ifndef GRID_CREATE_GRIDDES_PARSE_H
#define GRID_CREATE_GRIDDES_PARSE_H

#include "base/attributes.h"

/* Each entry's `type` is its line. Keys are in lower case. Values may span several lines, and
 * `#` begins a comment. A value has numbers if it is nothing but numbers. */
ekman_status griddes_parse(struct arena *arena, char *text, attribute_list *entries);

#endif
