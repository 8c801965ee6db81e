/* Cells that are ready to be searched: their centres and boxes, with a tree. Corners would take
 * twice as much memory as those, and are made when they are needed.
 *
 * Which cells a rank holds beyond those that it asked for depends on the decomposition. Results
 * must therefore depend only on cells within the reach that was fetched, and never on their order
 * here.
 */
#ifndef GRID_SEARCH_SEARCH_MESH_H
#define GRID_SEARCH_SEARCH_MESH_H

#include "grid/search/overlap_fetch.h"

struct search_mesh {
    struct mesh mesh;
    vector *centres;
    struct bbox *boxes; /* as overlap_fetch_measure gives them */
    struct bvh bvh;
};

ekman_status search_mesh_create(ekman_runtime *runtime, struct arena *arena,
                                const struct selection *cells, struct search_mesh *searched);

/* One cell with its corners. */
struct search_cell {
    int32_t id; /* -1 for none */
    int count;
    double area; /* NaN unless it came with the corners */
    vector corners[POLYGON_MAX_CORNERS];
};

/* Makes `cell` the one with this id, unless it is already. */
static inline void search_mesh_open(const struct search_mesh *searched, int32_t id,
                                    struct search_cell *cell)
{
    if (cell->id != id) {
        cell->id = id;
        cell->area = (double)NAN;
        cell->count = mesh_polygon(&searched->mesh, id, cell->corners).count;
    }
}

static inline struct polygon search_mesh_polygon(const struct search_cell *cell)
{
    return (struct polygon){cell->corners, cell->count};
}

/* Moves the cell with the nearest centre to the front; of equals, that with the lowest index. */
void search_mesh_bring_nearest(const struct search_mesh *searched, vector point, int32_t *cells,
                               size_t count);

/* Opens the cell that holds a point or, by its slack, just misses it; else none. Of several, it is
 * the one with the nearest centre. */
ekman_status search_mesh_locate(const struct search_mesh *searched, struct bvh_search *search,
                                vector point, struct search_cell *cell);

/* Lists, in ascending global index, the cells that meet a cell's box when that is widened by
 * `reach` times its diagonal. The cell itself is among them. */
ekman_status search_mesh_nearby(const struct search_mesh *searched, struct bvh_search *search,
                                int32_t cell, double reach, id_list *nearby);

/* The distance within which another cell's corner is one of this cell's. */
double search_mesh_tolerance(const struct search_mesh *searched, const struct search_cell *cell);

/* Whether the `other` cell has a corner at one of this cell's or, with `or_edge`, an edge through
 * it. */
bool search_mesh_touches(const struct search_mesh *searched, int32_t other,
                         const struct search_cell *cell, int corner, double tolerance,
                         bool or_edge);

#endif
