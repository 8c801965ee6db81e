/* Brings cells that may meet onto one rank. Ranks exchange a few bounding boxes, and then only the
 * cells that lie in them. */
#ifndef GRID_SEARCH_OVERLAP_FETCH_H
#define GRID_SEARCH_OVERLAP_FETCH_H

#include "comm/runtime.h"
#include "grid/cells/mesh.h"
#include "sphere/bvh.h"

/* The cells of a mesh that have a role. */
struct selection {
    struct mesh mesh;
    enum mesh_role role;
};

/* Gives each cell a box, and its centre too unless `centres` is null. The box is around its polygon
 * and centre, around the centre alone if the role is MESH_HAS_CENTRE or the cell has no corners,
 * and empty if the cell is not selected. */
void overlap_fetch_measure(const ekman_runtime *runtime, const struct selection *cells,
                           struct bbox *boxes, vector *centres);

/* Collective. If the cells are scattered, replaces them by ones that lie close together. */
ekman_status overlap_fetch_regroup(ekman_runtime *runtime, struct arena *arena,
                                   struct selection *cells);

/* Collective. Gives this rank every one of `cells` that meets one of its `wanted` boxes, and some
 * more. With one rank, that is the cells themselves. */
ekman_status overlap_fetch(ekman_runtime *runtime, struct arena *arena,
                           const struct selection *cells, const struct bbox *wanted,
                           int32_t wanted_count, struct selection *fetched);

/* Collective. Replaces `staying` by cells that lie close together, each on one rank, and `moving`
 * by all that meet them. With a `reach`, those include all that meet the box of such a cell when
 * that is widened by `reach` times its diagonal. */
ekman_status overlap_fetch_pair(ekman_runtime *runtime, struct arena *arena,
                                struct selection *staying, struct selection *moving, double reach);

#endif
