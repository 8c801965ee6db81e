/* Locates a batch of points that lie close together. Nearly every point lies in the cell with the
 * nearest centre, and lanes can find that centre and try that cell for all points at once. */
#ifndef GRID_SEARCH_POINT_LOCATE_H
#define GRID_SEARCH_POINT_LOCATE_H

#include "grid/search/search_mesh.h"

/* Each array has an entry for each lane. */
struct located_batch {
    int32_t cells[BATCH_SIZE]; /* -1 leaves the point to search_mesh_locate */
    struct polygon_batch polygons;
    double areas[BATCH_SIZE]; /* NaN, for a caller that needs them to fill in from the polygons */
};

/* A cell that it finds is the one that search_mesh_locate would, and no other has a nearer centre.
 * Only the first `count` points matter. It also focuses the search on them. */
ekman_status point_locate_batch(const struct search_mesh *searched, struct bvh_search *search,
                                const struct batch_points *points, int count,
                                struct located_batch *located);

/* Does what search_mesh_open does, for a lane that has a cell. */
static inline void point_locate_open(const struct search_mesh *searched,
                                     const struct located_batch *located, int lane,
                                     struct search_cell *cell)
{
    cell->id = located->cells[lane];
    cell->count = searched->mesh.corner_counts[cell->id];
    cell->area = located->areas[lane];
    batch_polygon(&located->polygons, lane, cell->count, cell->corners);
}

#endif
