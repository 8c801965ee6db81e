/* One rank's share of a grid. */
#ifndef GRID_CELLS_GRID_H
#define GRID_CELLS_GRID_H

#include "base/attributes.h"
#include "ekman/grid.h"
#include "grid/cells/mesh.h"
#include "grid/cells/repairs.h"
#include "grid/cells/zonal.h"
#include "plan/distribution.h"

enum {
    GRID_MAX_DIMENSIONS = 3
};

/* How the global index runs: (cell), (y, x) or (face, y, x). */
struct grid_shape {
    int rank;
    int64_t lengths[GRID_MAX_DIMENSIONS];
};

/* A duplicate of one of this rank's cells. */
struct duplicate {
    int64_t index;    /* the duplicate's */
    int64_t position; /* of the cell that is the source for both */
};

/* The CF grid mapping that a grid was made from, kept so that output can say so. */
struct grid_mapping {
    attribute_list attributes; /* empty if there is none */
    const double *x;           /* the whole axes, if it is a projection */
    const double *y;
    const char *units;
};

/* Its geometry is either `zonal` or `mesh`. */
struct ekman_grid {
    struct arena *memory;
    ekman_runtime *runtime;
    const ekman_distribution *distribution;
    struct grid_shape shape;
    const char *kind;
    struct grid_mapping mapping;

    const struct zonal *zonal;
    bool on_axes;          /* it is written as two 1-D axes */
    struct mesh mesh;      /* by position; its width is the same on all ranks */
    bool has_curved_edges; /* its cells have four corners, and more to follow their edges */
    uint8_t *edge_steps;   /* if so: for each cell and edge, how many corners follow it */

    LIST(struct duplicate) duplicates; /* in ascending index */
    int64_t repairs[REPAIR_KINDS];     /* over all ranks */
    char *summary;
};

static inline int64_t grid_shape_size(struct grid_shape shape)
{
    int64_t size = 1;
    for (int k = 0; k < shape.rank; k++) {
        size *= shape.lengths[k];
    }
    return size;
}

/* Whether its cells have neighbours by row and column. */
static inline bool grid_shape_is_structured(struct grid_shape shape)
{
    return shape.rank > 1 && shape.lengths[shape.rank - 1] > 1 && shape.lengths[shape.rank - 2] > 1;
}

/* The most corners that a cell is described with; 0 for bare points. */
static inline int grid_corner_count(const ekman_grid *grid)
{
    return grid->zonal != NULL || grid->has_curved_edges ? 4 : grid->mesh.width;
}

/* A grid is made in two steps, both collective. The first gives it its cells: those of
 * `distribution` or, if that is null, this rank's block. Refuses one that is too large. */
ekman_status grid_begin(ekman_runtime *runtime, struct arena *owner, struct grid_shape shape,
                        const ekman_distribution *distribution, ekman_grid **grid);

/* Collective. Masks the cells of a block: those where `mask` is 0 if `zero_masks`, else the others.
 */
ekman_status grid_set_mask(ekman_grid *grid, const double *mask, bool zero_masks);

/* This rank's block, for a grid that was begun without a distribution. */
struct run grid_block(const ekman_grid *grid);

/* A cell by its position: its centre, its area, and grid_corner_count() anticlockwise corners. */
void grid_centre(const ekman_grid *grid, int32_t position, double *lon, double *lat);
double grid_area(const ekman_grid *grid, int32_t position);
void grid_corners(const ekman_grid *grid, int32_t position, double *lon, double *lat);

/* The areas of `count` cells from `first` on, and of all. */
void grid_some_areas(const ekman_grid *grid, int32_t first, int count, double *areas);
void grid_areas(const ekman_grid *grid, double *areas);

/* Whether a cell's value is ever read: it is owned, unmasked, usable and no duplicate. */
bool grid_is_source(const ekman_grid *grid, int32_t position);

#endif
