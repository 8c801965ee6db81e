/* Fitting a variable to a grid from another file, by the lengths of its dimensions. */
#ifndef OFFLINE_COMMON_GRID_MATCH_H
#define OFFLINE_COMMON_GRID_MATCH_H

#include "io/cf/file_grid.h"

/* Finds the dimensions along which a variable has the cells of a grid of some `shape`. `own` is the
 * grid in its own file, and `named` are the other file's dimensions. Either may be null. */
bool grid_match_dimensions(const struct variable *variable, const struct file_grid *own,
                           struct grid_shape shape, const struct horizontal *named,
                           struct horizontal *found);

/* Returns the one of `grids` that fits best, or null. `*ambiguous` is set if several tie. */
const struct file_grid *grid_match_grid(const struct variable *variable,
                                        const struct file_grid *own, const file_grid_list *grids,
                                        struct horizontal *found, bool *ambiguous);

#endif
