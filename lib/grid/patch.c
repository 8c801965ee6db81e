/* Searching cells. */
#include "grid/patch.h"

#include <stddef.h>

/* The share of a cell's width within which corners are one, even in a very thin cell. */
static const double SHARE_OF_WIDTH = 0.05;

ekman_status patch_create(ekman_runtime *runtime, struct arena *arena,
                          const struct selection *cells, struct patch *patch)
{
    const struct mesh *mesh = &cells->mesh;
    patch->mesh = *mesh;
    TRY(ALLOCATE(arena, patch->centres, mesh->count));
    TRY(ALLOCATE(arena, patch->corners, mesh_start(mesh, mesh->count)));
    TRY(ALLOCATE(arena, patch->boxes, mesh->count));

#pragma omp parallel for num_threads(runtime_threads_for(runtime, 20 * (int64_t)mesh->count))
    for (int32_t cell = 0; cell < mesh->count; cell++) {
        patch->boxes[cell] = BOX_EMPTY;
        if (!(mesh->roles[cell] & cells->role)) {
            continue;
        }
        patch->centres[cell] = mesh_centre(mesh, cell);
        patch->boxes[cell] = box_around(patch->centres[cell], 0);
        if (mesh->corner_counts[cell] > 0) {
            const struct box around =
                polygon_box(mesh_polygon(mesh, cell, patch->corners + mesh_start(mesh, cell)));
            box_include(&patch->boxes[cell], &around);
        }
    }
    return tree_build(arena, patch->boxes, mesh->count, &patch->tree);
}

static bool is_nearer(const struct patch *patch, vector point, int32_t cell, int32_t other)
{
    if (other < 0) {
        return true;
    }
    const float own = vector_separation(patch->centres[cell], point);
    const float others = vector_separation(patch->centres[other], point);
    return own < others ||
           (own == others && patch->mesh.indices[cell] < patch->mesh.indices[other]);
}

static bool just_misses(const struct patch *patch, int32_t cell, vector point)
{
    const double size = box_diagonal(&patch->boxes[cell]);
    return polygon_edge_distance(patch_polygon(patch, cell), point) <= POLYGON_SLACK / 2 * size;
}

ekman_status patch_locate(const struct patch *patch, struct tree_search *search, vector point,
                          int32_t *cell)
{
    const struct box box = box_around(point, 0);
    TRY(tree_find(search, &box));

    *cell = -1;
    for (int pass = 0; pass < 2 && *cell < 0; pass++) {
        for (size_t i = 0; i < search->found.count; i++) {
            const int32_t found = search->found.items[i];
            if (is_nearer(patch, point, found, *cell) &&
                (pass == 0 ? polygon_contains(patch_polygon(patch, found), point)
                           : just_misses(patch, found, point))) {
                *cell = found;
            }
        }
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

double patch_tolerance(const struct patch *patch, int32_t cell)
{
    const double size = box_diagonal(&patch->boxes[cell]);
    const double width = polygon_area(patch_polygon(patch, cell)) / size;
    return MIN(2 * POLYGON_SLACK * size, SHARE_OF_WIDTH * width);
}

bool patch_touches(const struct patch *patch, int32_t cell, vector point, double tolerance,
                   bool or_edge)
{
    const struct polygon polygon = patch_polygon(patch, cell);
    for (int k = 0; k < polygon.count; k++) {
        if (vector_squared_distance(polygon.corners[k], point) <= tolerance * tolerance) {
            return true;
        }
    }
    return or_edge && polygon_edge_distance(polygon, point) <= tolerance;
}
