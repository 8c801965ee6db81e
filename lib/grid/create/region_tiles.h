/* The part of a structured grid that a job needs, as square tiles of cells. Its memory grows with
 * the tiles that are included, and not with the grid. */
#ifndef GRID_CREATE_REGION_TILES_H
#define GRID_CREATE_REGION_TILES_H

#include "grid/cells/grid.h"

enum {
    REGION_TILE = 16 /* cells along a tile's side */
};

/* The rows or columns from `first` to `last`, both included. */
struct index_range {
    int64_t first;
    int64_t last;
};

/* It starts zeroed, but for its first four members. */
struct region_tiles {
    struct arena *scratch;
    int64_t rows;
    int64_t columns;
    const struct lonlat_axis *lon; /* if not null, its intervals stand in for the columns */

    run_list tiles;
    size_t merged_count; /* of the runs, when they were last merged */
};

/* Local. Includes the tiles that a rectangle meets. What lies outside the grid is ignored. */
ekman_status region_tiles_include(struct region_tiles *region, struct index_range rows,
                                  struct index_range columns);

/* Collective. Begins the grid with the cells of all ranks' tiles, which are distributed evenly,
 * rectangle after rectangle. It gets all its cells if there are no tiles, or if they cover more
 * than half of it. */
ekman_status region_tiles_begin_grid(ekman_runtime *runtime, struct region_tiles *region,
                                     struct arena *owner, ekman_grid **grid);

#endif
