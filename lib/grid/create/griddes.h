/* Grids from description files, as `cdo griddes` prints them. */
#ifndef GRID_CREATE_GRIDDES_H
#define GRID_CREATE_GRIDDES_H

#include "grid/cells/grid.h"

/* Collective. `text` is the file's content, and is overwritten. */
ekman_status griddes_create(ekman_runtime *runtime, struct arena *owner, char *text,
                            ekman_grid **grid);

#endif
