/* One rank's subdomain of a grid. */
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

/* The dimensions that the global index runs over: (cell), (y, x) or (face, y, x). */
struct grid_shape {
    int rank;
    int64_t lengths[GRID_MAX_DIMENSIONS];
};

/* A cell whose value one of this rank's cells takes where its own is missing. */
struct duplicate {
    int64_t index;    /* the global index of the cell that gives the value */
    int64_t position; /* of the cell that takes it */
};

/* The corners that a duplicate has as a target, because its own do not lie around its centre. They
 * are its source's. They are kept apart from the mesh, which fingerprints and output describe. */
struct borrowed_corners {
    int32_t position;
    int count;
    double lon[4];
    double lat[4];
};

/* The CF grid mapping that a grid was made from, kept so that output can say so. */
struct grid_mapping {
    attribute_list attributes; /* empty if there is none */
    const double *x;           /* the whole axes, if it is a projection */
    const double *y;
    const char *units;
};

/* A grid's geometry is in `zonal` or, if that is null, in `mesh`. */
struct ekman_grid {
    struct arena *memory;
    ekman_runtime *runtime;
    const ekman_distribution *distribution;
    struct grid_shape shape;
    int64_t part_size; /* the cells that the ranks hold, if it was begun as a part; otherwise 0 */
    const char *kind;
    struct grid_mapping mapping;

    const struct zonal *zonal;
    bool on_axes;          /* it is written as two 1-D axes */
    struct mesh mesh;      /* by position; its width is the same on all ranks */
    bool has_curved_edges; /* cells have four corners, and further points along their edges */
    uint8_t *edge_steps;   /* with curved edges: the number of corners along each cell's edges */

    LIST(struct duplicate) duplicates; /* in ascending index */
    LIST(struct borrowed_corners) borrowed;
    int64_t repairs[REPAIR_KINDS]; /* over all ranks */
    char *flaw; /* "a gap along ...", if the repaired cells do not tile the globe; else null */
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

/* Whether the cells have neighbours by row and column. */
static inline bool grid_shape_is_structured(struct grid_shape shape)
{
    return shape.rank > 1 && shape.lengths[shape.rank - 1] > 1 && shape.lengths[shape.rank - 2] > 1;
}

/* The most corners that a cell is described with; 0 for points without cell bounds. */
static inline int grid_corner_count(const ekman_grid *grid)
{
    return grid->zonal != NULL || grid->has_curved_edges ? 4 : grid->mesh.width;
}

/* Collective. This is the first step of making a grid; grid/create/finish.h has the second. The
 * grid gets the cells of `distribution` or, if that is null, an even block. Rejects a grid that is
 * too large. */
ekman_status grid_begin(ekman_runtime *runtime, struct arena *owner, struct grid_shape shape,
                        const ekman_distribution *distribution, ekman_grid **grid);

/* Collective. Begins a grid whose ranks hold only the cells in their `order`, which has positions
 * as its values. */
ekman_status grid_begin_part(ekman_runtime *runtime, struct arena *owner, struct grid_shape shape,
                             const run_list *order, ekman_grid **grid);

/* Collective. Masks the cells where `mask` is 0 if `zero_masks`, and otherwise those where it is
 * not 0. A NaN always masks. */
ekman_status grid_set_mask(ekman_grid *grid, const double *mask, bool zero_masks);

/* This rank's block, for a grid that was begun without a distribution. */
static inline struct run grid_block(const ekman_grid *grid)
{
    return distribution_block(grid->distribution);
}

/* Whether the cell at `position` is a halo copy of one that is owned elsewhere. */
static inline bool grid_is_copy(const ekman_grid *grid, int32_t position)
{
    return distribution_flags(grid->distribution, position) & EKMAN_CELL_COPY;
}

static inline struct zonal_cell grid_zonal_cell(const ekman_grid *grid, int32_t position)
{
    return zonal_cell_at(grid->zonal, distribution_index(grid->distribution, position));
}

/* These give a cell's centre, its area, and its grid_corner_count() anticlockwise corners. */
void grid_centre(const ekman_grid *grid, int32_t position, double *lon, double *lat);
double grid_area(const ekman_grid *grid, int32_t position);
void grid_corners(const ekman_grid *grid, int32_t position, double *lon, double *lat);

/* These give the areas of `count` cells from `first` on, and of all this rank's cells. */
void grid_area_range(const ekman_grid *grid, int32_t first, int count, double *areas);
void grid_areas(const ekman_grid *grid, double *areas);

/* Whether a cell's value is ever read: it is owned, unmasked, usable and no duplicate. */
bool grid_is_source(const ekman_grid *grid, int32_t position);

#endif
