/* Finds the cell that holds a point, and the cells near or touching a cell. */
#include "grid/search/search_mesh.h"

enum {
    LIKELY_CELLS = 3
};

/* The fraction of a cell's width within which corners are one, even in a very thin cell. */
static const double WIDTH_FRACTION = 0.05;

ekman_status search_mesh_create(ekman_runtime *runtime, struct arena *arena,
                                const struct selection *cells, struct search_mesh *searched)
{
    searched->mesh = cells->mesh;
    TRY(ALLOCATE(arena, searched->centres, cells->mesh.count));
    TRY(ALLOCATE(arena, searched->boxes, cells->mesh.count));
    overlap_fetch_measure(runtime, cells, searched->boxes, searched->centres);
    return bvh_build(arena, searched->boxes, cells->mesh.count, &searched->bvh);
}

void search_mesh_bring_nearest(const struct search_mesh *searched, vector point, int32_t *cells,
                               size_t count)
{
    size_t nearest = 0;
    float min = INFINITY;
    for (size_t i = 0; i < count; i++) {
        const float own = vector_separation(searched->centres[cells[i]], point);
        if (own == min) {
            nearest = searched->mesh.indices[cells[i]] < searched->mesh.indices[cells[nearest]]
                          ? i
                          : nearest;
        }
        nearest += (i - nearest) & -(size_t)(own < min); /* a branch would be mispredicted */
        min = MIN(own, min);
    }
    const int32_t cell = cells[nearest];
    cells[nearest] = cells[0];
    cells[0] = cell;
}

static bool just_misses(const struct search_mesh *searched, const struct search_cell *cell,
                        vector point)
{
    const double size = bbox_diagonal(&searched->boxes[cell->id]);
    return polygon_edge_distance(search_mesh_polygon(cell), point) <= POLYGON_SLACK / 2 * size;
}

ekman_status search_mesh_locate(const struct search_mesh *searched, struct bvh_search *search,
                                vector point, struct search_cell *cell)
{
    const struct bbox box = bbox_around(point, 0);
    TRY(bvh_find(search, &box));
    int32_t *found = search->found.items;
    const size_t count = search->found.count;

    /* The first nearly always holds the point, so the rest are sorted only as far as needed.
     * Where thin cells meet at a pole, sorting them all would take longer than trying them all. */
    for (size_t i = 0; i < MIN(count, LIKELY_CELLS); i++) {
        search_mesh_bring_nearest(searched, point, found + i, count - i);
        search_mesh_open(searched, found[i], cell);
        if (polygon_contains(search_mesh_polygon(cell), point)) {
            return EKMAN_OK;
        }
    }

    size_t kept = 0;
    for (int pass = 0; pass < 2 && kept == 0; pass++) {
        for (size_t i = pass == 0 ? LIKELY_CELLS : 0; i < count; i++) {
            search_mesh_open(searched, found[i], cell);
            if (pass == 0 ? polygon_contains(search_mesh_polygon(cell), point)
                          : just_misses(searched, cell, point)) {
                found[kept++] = found[i];
            }
        }
    }
    cell->id = -1;
    if (kept > 0) {
        search_mesh_bring_nearest(searched, point, found, kept);
        search_mesh_open(searched, found[0], cell);
    }
    return EKMAN_OK;
}

ekman_status search_mesh_nearby(const struct search_mesh *searched, struct bvh_search *search,
                                int32_t cell, double reach, id_list *nearby)
{
    const struct bbox box =
        bbox_widened(searched->boxes[cell], reach * bbox_diagonal(&searched->boxes[cell]));
    TRY(bvh_find(search, &box));
    TRY(LIST_RESERVE(search->scratch, *nearby, search->found.count));

    const int64_t *indices = searched->mesh.indices;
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

double search_mesh_tolerance(const struct search_mesh *searched, const struct search_cell *cell)
{
    const double size = bbox_diagonal(&searched->boxes[cell->id]);
    const double width =
        (isnan(cell->area) ? polygon_area(search_mesh_polygon(cell)) : cell->area) / size;
    return MIN(2 * POLYGON_SLACK * size, WIDTH_FRACTION * width);
}

bool search_mesh_touches(const struct search_mesh *searched, int32_t other,
                         const struct search_cell *cell, int corner, double tolerance, bool or_edge)
{
    /* Neighbours mostly give a corner the same degrees, which needs no trigonometry. */
    const struct mesh *mesh = &searched->mesh;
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
    const struct bbox around = bbox_around(point, tolerance);
    if (!bbox_intersects(&searched->boxes[other], &around)) {
        return false;
    }
    vector corners[POLYGON_MAX_CORNERS];
    const struct polygon polygon = mesh_polygon(mesh, other, corners);
    for (int k = 0; k < polygon.count; k++) {
        if (vector_squared_distance(polygon.corners[k], point) <= tolerance * tolerance) {
            return true;
        }
    }
    return or_edge && polygon_edge_distance(polygon, point) <= tolerance;
}
