/* What a variable's names say of it as a component of a vector: 0 the first, or 1 the second. */
#ifndef IO_CF_VECTOR_COMPONENT_H
#define IO_CF_VECTOR_COMPONENT_H

#include "ekman/basis.h"
#include "io/cf/file_grid.h"

bool vector_component_is_named(const struct variable *variable, int component);

/* Whether the rows of a grid need not point east. */
bool vector_component_may_be_rotated(const ekman_grid *grid);

/* The directions of a pair, from its first component; east and north, and false, if nothing says.
 * `described` may be null. */
bool vector_component_directions(const struct variable *first, const struct file_grid *described,
                                 const ekman_grid *grid, ekman_directions *directions);

/* Its standard name once it points east or north; null if it has none. */
ekman_status vector_component_rotated_name(struct arena *arena, const struct variable *variable,
                                           int component, const char **name);

#endif
