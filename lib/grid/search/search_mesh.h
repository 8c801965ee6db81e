/* Cells that are ready to be searched: their centres and boxes, with a tree. Corners would take
 * twice as much memory as those, and are made when they are needed.
 *
 * What a patch holds beyond the cells that were asked for depends on the ranks. So that results do
 * not, they may depend only on the cells within the reach that was fetched, and never on the order
 * of cells in the patch.
 */
#ifndef GRID_SEARCH_SEARCH_MESH_H
#define GRID_SEARCH_SEARCH_MESH_H

#include "grid/search/overlap_fetch.h"

struct patch {
    struct mesh mesh;
    vector *centres;
    struct box *boxes; /* as near_boxes gives them */
    struct tree tree;
};

ekman_status patch_create(ekman_runtime *runtime, struct arena *arena,
                          const struct selection *cells, struct patch *patch);

/* One cell with its corners. */
struct patch_cell {
    int32_t id; /* -1 for none */
    int count;
    double area; /* NaN unless it came with the corners */
    vector corners[POLYGON_MOST_CORNERS];
};

/* Makes `cell` the one with this id, unless it is already. */
static inline void patch_open(const struct patch *patch, int32_t id, struct patch_cell *cell)
{
    if (cell->id != id) {
        cell->id = id;
        cell->area = (double)NAN;
        cell->count = mesh_polygon(&patch->mesh, id, cell->corners).count;
    }
}

static inline struct polygon patch_polygon(const struct patch_cell *cell)
{
    return (struct polygon){cell->corners, cell->count};
}

/* Moves the cell with the nearest centre to the front; of equals, that with the lowest index. */
void patch_bring_nearest(const struct patch *patch, vector point, int32_t *cells, size_t count);

/* Opens the cell that holds a point or, by its slack, just misses it; else none. Of several, it is
 * the one with the nearest centre. */
ekman_status patch_locate(const struct patch *patch, struct tree_search *search, vector point,
                          struct patch_cell *cell);

/* Lists, in ascending global index, the cells that meet a cell's box when that is widened by
 * `reach` times its diagonal. The cell itself is among them. */
ekman_status patch_nearby(const struct patch *patch, struct tree_search *search, int32_t cell,
                          double reach, id_list *nearby);

/* The distance within which another cell's corner is one of this cell's. */
double patch_tolerance(const struct patch *patch, const struct patch_cell *cell);

/* Whether the `other` cell has a corner at one of this cell's or, with `or_edge`, an edge through
 * it. */
bool patch_touches(const struct patch *patch, int32_t other, const struct patch_cell *cell,
                   int corner, double tolerance, bool or_edge);

#endif
