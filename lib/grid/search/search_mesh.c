/* Searching cells. */
#include "grid/search/search_mesh.h"

#include <stddef.h>

enum {
    LIKELY_CELLS = 3
};

/* The share of a cell's width within which corners are one, even in a very thin cell. */
static const double SHARE_OF_WIDTH = 0.05;

ekman_status patch_create(ekman_runtime *runtime, struct arena *arena,
                          const struct selection *cells, struct patch *patch)
{
    patch->mesh = cells->mesh;
    TRY(ALLOCATE(arena, patch->centres, cells->mesh.count));
    TRY(ALLOCATE(arena, patch->boxes, cells->mesh.count));
    near_measure(runtime, cells, patch->boxes, patch->centres);
    return tree_build(arena, patch->boxes, cells->mesh.count, &patch->tree);
}

void patch_bring_nearest(const struct patch *patch, vector point, int32_t *cells, size_t count)
{
    size_t nearest = 0;
    float least = INFINITY;
    for (size_t i = 0; i < count; i++) {
        const float own = vector_separation(patch->centres[cells[i]], point);
        if (own == least) {
            nearest =
                patch->mesh.indices[cells[i]] < patch->mesh.indices[cells[nearest]] ? i : nearest;
        }
        nearest += (i - nearest) & -(size_t)(own < least); /* a branch would be mispredicted */
        least = MIN(own, least);
    }
    const int32_t cell = cells[nearest];
    cells[nearest] = cells[0];
    cells[0] = cell;
}

static bool just_misses(const struct patch *patch, const struct patch_cell *cell, vector point)
{
    const double size = box_diagonal(&patch->boxes[cell->id]);
    return polygon_edge_distance(patch_polygon(cell), point) <= POLYGON_SLACK / 2 * size;
}

ekman_status patch_locate(const struct patch *patch, struct tree_search *search, vector point,
                          struct patch_cell *cell)
{
    const struct box box = box_around(point, 0);
    TRY(tree_find(search, &box));
    int32_t *found = search->found.items;
    const size_t count = search->found.count;

    /* The first nearly always holds the point, so the rest are sorted only as far as needed.
     * Where thin cells meet at a pole, sorting them all would take longer than trying them all. */
    for (size_t i = 0; i < MIN(count, LIKELY_CELLS); i++) {
        patch_bring_nearest(patch, point, found + i, count - i);
        patch_open(patch, found[i], cell);
        if (polygon_contains(patch_polygon(cell), point)) {
            return EKMAN_OK;
        }
    }

    size_t kept = 0;
    for (int pass = 0; pass < 2 && kept == 0; pass++) {
        for (size_t i = pass == 0 ? LIKELY_CELLS : 0; i < count; i++) {
            patch_open(patch, found[i], cell);
            if (pass == 0 ? polygon_contains(patch_polygon(cell), point)
                          : just_misses(patch, cell, point)) {
                found[kept++] = found[i];
            }
        }
    }
    cell->id = -1;
    if (kept > 0) {
        patch_bring_nearest(patch, point, found, kept);
        patch_open(patch, found[0], cell);
    }
    return EKMAN_OK;
}

ekman_status patch_nearby(const struct patch *patch, struct tree_search *search, int32_t cell,
                          double reach, id_list *nearby)
{
    const struct box box =
        box_widened(patch->boxes[cell], reach * box_diagonal(&patch->boxes[cell]));
    TRY(tree_find(search, &box));
    TRY(LIST_RESERVE(search->scratch, *nearby, search->found.count));

    const int64_t *indices = patch->mesh.indices;
    for (nearby->count = 0; nearby->count < search->found.count; nearby->count++) {
        const int32_t found = search->found.items[nearby->count];
        size_t place = nearby->count;
        for (; place > 0 && indices[nearby->items[place - 1]] > indices[found]; place--) {
            nearby->items[place] = nearby->items[place - 1];
        }
        nearby->items[place] = found;
    }
    return EKMAN_OK;
}

double patch_tolerance(const struct patch *patch, const struct patch_cell *cell)
{
    const double size = box_diagonal(&patch->boxes[cell->id]);
    const double width =
        (isnan(cell->area) ? polygon_area(patch_polygon(cell)) : cell->area) / size;
    return MIN(2 * POLYGON_SLACK * size, SHARE_OF_WIDTH * width);
}

bool patch_touches(const struct patch *patch, int32_t other, const struct patch_cell *cell,
                   int corner, double tolerance, bool or_edge)
{
    /* Neighbours mostly give a corner the same degrees, which needs no trigonometry. */
    const struct mesh *mesh = &patch->mesh;
    const int64_t own = mesh_start(mesh, cell->id) + corner;
    const int64_t start = mesh_start(mesh, other);
    bool same = false;
    for (int64_t at = start; at < start + mesh->corner_counts[other]; at++) {
        same |= (mesh->corner_lon[at] == mesh->corner_lon[own]) &
                (mesh->corner_lat[at] == mesh->corner_lat[own]);
    }
    if (same) {
        return true;
    }

    const vector point = cell->corners[corner];
    const struct box around = box_around(point, tolerance);
    if (!box_meets(&patch->boxes[other], &around)) {
        return false;
    }
    vector corners[POLYGON_MOST_CORNERS];
    const struct polygon polygon = mesh_polygon(mesh, other, corners);
    for (int k = 0; k < polygon.count; k++) {
        if (vector_squared_distance(polygon.corners[k], point) <= tolerance * tolerance) {
            return true;
        }
    }
    return or_edge && polygon_edge_distance(polygon, point) <= tolerance;
}
