/* Cells that are ready to be searched: as points, with a tree.
 *
 * What a patch holds beyond the cells that were asked for depends on the ranks. So that results do
 * not, they may depend only on the cells within the reach that was fetched, and never on the order
 * of cells in the patch.
 */
#ifndef GRID_PATCH_H
#define GRID_PATCH_H

#include "grid/near.h"

struct patch {
    struct mesh mesh;
    vector *centres;
    vector *corners;
    struct box *boxes; /* as near_boxes gives them */
    struct tree tree;
};

ekman_status patch_create(ekman_runtime *runtime, struct arena *arena,
                          const struct selection *cells, struct patch *patch);

static inline struct polygon patch_polygon(const struct patch *patch, int32_t cell)
{
    return (struct polygon){patch->corners + mesh_start(&patch->mesh, cell),
                            patch->mesh.corner_counts[cell]};
}

/* Finds the cell that holds a point or, by its slack, just misses it; else -1. Of several, it is
 * the one with the nearest centre. */
ekman_status patch_locate(const struct patch *patch, struct tree_search *search, vector point,
                          int32_t *cell);

/* Lists, in ascending global index, the cells that meet a cell's box when that is widened by
 * `reach` times its diagonal. The cell itself is among them. */
ekman_status patch_nearby(const struct patch *patch, struct tree_search *search, int32_t cell,
                          double reach, id_list *nearby);

/* The distance within which another cell's corner is one of this cell's. */
double patch_tolerance(const struct patch *patch, int32_t cell);

/* Whether a cell has a corner at a point or, with `or_edge`, an edge through it. */
bool patch_touches(const struct patch *patch, int32_t cell, vector point, double tolerance,
                   bool or_edge);

#endif
