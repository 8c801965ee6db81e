/* What a variable's names say about it as a vector component. `component` is 0 or 1. */
#ifndef IO_CF_VECTOR_COMPONENT_H
#define IO_CF_VECTOR_COMPONENT_H

#include "ekman/basis.h"
#include "io/cf/file_grid.h"

bool vector_component_is_named(const struct variable *variable, int component);

/* Whether the rows of a grid may point in other directions than east. */
bool vector_component_may_be_rotated(const ekman_grid *grid);

/* Whether a variable is known to be a component along the lines of a rotated grid. `described` may
 * be null. */
bool vector_component_follows_grid(const struct variable *variable,
                                   const struct file_grid *described, const ekman_grid *grid);

/* Finds the directions of a pair from its first component. If nothing states them, it gives east
 * and north, and returns false. `described` may be null. */
bool vector_component_directions(const struct variable *first, const struct file_grid *described,
                                 const ekman_grid *grid, ekman_directions *directions);

/* Gives the standard name for the component after rotation to east or north, or null. */
ekman_status vector_component_rotated_name(struct arena *arena, const struct variable *variable,
                                           int component, const char **name);

#endif
