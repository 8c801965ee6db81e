/* Second-order conservative weights: the overlaps with their moments, and each source's neighbours,
 * to whose values a slope is fitted when the weights are applied. */
#include "grid/search/search_mesh.h"
#include "weights/cell_loop.h"
#include "weights/centroid.h"
#include "weights/method.h"
#include "weights/zonal_stencil.h"

enum {
    MAX_AT_CORNER = 12 /* cells: beyond this it is a pole, and they are not all neighbours */
};

struct neighbourhood {
    const ekman_grid *grid;
    struct selection own;
    struct search_mesh searched;
};

struct neighbour_search {
    struct bvh_search search;
    id_list nearby;
    LIST(bool) touches;
};

/* Weighing by the inverse square makes the fit as good across a thin cell as along it. */
static void add_neighbour(struct cell_loop_thread *thread, int64_t index, vector centroid,
                          int64_t neighbour, vector its_centroid)
{
    const struct frame frame = vector_frame(centroid);
    const vector offset = vector_subtract(its_centroid, centroid);
    const double east = vector_dot(offset, frame.east);
    const double north = vector_dot(offset, frame.north);
    const double squared = east * east + north * north;
    if (neighbour != index && squared > 0 && vector_dot(centroid, its_centroid) > 0) {
        links_add_terms(&thread->writer, index, neighbour,
                        (const double[]){1 / squared, east, north}, 3);
    }
}

static ekman_status link_zonal_cell(struct cell_loop_thread *thread, int32_t position)
{
    const ekman_grid *grid = ((const struct neighbourhood *)thread->shared)->grid;
    const struct zonal *zonal = grid->zonal;
    if (grid_is_copy(grid, position)) {
        return EKMAN_OK;
    }
    const int64_t index = distribution_index(grid->distribution, position);
    const struct zonal_cell cell = zonal_cell_at(zonal, index);
    const vector centroid = centroid_of_zonal(zonal, cell);
    links_add_terms(&thread->writer, index, index, (const double[3]){0}, 3);

    const double lon = zonal_centre_lon(zonal, cell);
    const struct axis_point column = zonal_stencil_at_lon(zonal, cell.row, lon);
    const struct axis_point row = zonal_stencil_of_row(zonal, cell.row);
    for (int direction = -1; direction <= 1; direction += 2) {
        const struct axis_point beside = zonal_stencil_next_lon(zonal, cell.row, column, direction);
        if (beside.exists) {
            add_neighbour(thread, index, centroid, zonal_index(zonal, cell.row, beside.cell),
                          centroid_of_zonal(zonal, (struct zonal_cell){cell.row, beside.cell}));
        }
        const struct axis_point next = zonal_stencil_next_lat(zonal, row, direction);
        if (next.exists) {
            const double its_lon = lon + zonal_stencil_lon_shift(next);
            const int32_t across = zonal_stencil_at_lon(zonal, next.cell, its_lon).cell;
            add_neighbour(thread, index, centroid, zonal_index(zonal, next.cell, across),
                          centroid_of_zonal(zonal, (struct zonal_cell){next.cell, across}));
        }
    }
    return EKMAN_OK;
}

/* Marks the nearby cells that touch a corner, unless there are too many. */
static void mark_touching(const struct search_mesh *searched, struct neighbour_search *own,
                          const struct search_cell *cell, int corner, double tolerance)
{
    size_t touching[MAX_AT_CORNER];
    size_t count = 0;
    for (size_t i = 0; i < own->nearby.count; i++) {
        if (search_mesh_touches(searched, own->nearby.items[i], cell, corner, tolerance, true)) {
            if (count == MAX_AT_CORNER) {
                return;
            }
            touching[count++] = i;
        }
    }
    for (size_t i = 0; i < count; i++) {
        own->touches.items[touching[i]] = true;
    }
}

static ekman_status link_mesh_cell(struct cell_loop_thread *thread, int32_t cell)
{
    const struct neighbourhood *shared = thread->shared;
    const struct search_mesh *searched = &shared->searched;
    struct neighbour_search *own = thread->own;
    if (!(shared->own.mesh.roles[cell] & MESH_SOURCE)) {
        return EKMAN_OK;
    }
    const int64_t index = shared->own.mesh.indices[cell];
    const struct bbox centre = bbox_around(mesh_centre(&shared->own.mesh, cell), 0);
    own->search.bvh = &searched->bvh;
    own->search.scratch = thread->scratch;
    TRY(bvh_find(&own->search, &centre));
    const int32_t *self = own->search.found.items;
    while (searched->mesh.indices[*self] != index) {
        self++;
    }

    struct search_cell opened;
    opened.id = -1;
    opened.count = 0;
    search_mesh_open(searched, *self, &opened);
    const struct polygon polygon = search_mesh_polygon(&opened);
    const double tolerance = search_mesh_tolerance(searched, &opened);
    TRY(search_mesh_nearby(searched, &own->search, *self, 0, &own->nearby));
    TRY(LIST_RESERVE(thread->scratch, own->touches, own->nearby.count));
    for (size_t i = 0; i < own->nearby.count; i++) {
        own->touches.items[i] = false;
    }
    for (int k = 0; k < polygon.count; k++) {
        mark_touching(searched, own, &opened, k, tolerance);
    }

    const vector centroid = centroid_of_polygon(polygon);
    links_add_terms(&thread->writer, index, index, (const double[3]){0}, 3);
    for (size_t i = 0; i < own->nearby.count; i++) {
        const int32_t other = own->nearby.items[i];
        if (own->touches.items[i]) {
            search_mesh_open(searched, other, &opened);
            add_neighbour(thread, index, centroid, searched->mesh.indices[other],
                          centroid_of_polygon(search_mesh_polygon(&opened)));
        }
    }
    return EKMAN_OK;
}

ekman_status conservative2_compute(const ekman_grid *source, const ekman_grid *target,
                                   ekman_weights *weights)
{
    ekman_runtime *runtime = source->runtime;
    TRY(conservative_compute(source, target, weights));
    TRY(links_create(runtime, weights->memory, weights->source_size, weights->source_size,
                     EKMAN_RULE_SUM, LINKS_GRADIENT, &weights->gradients));

    struct neighbourhood shared = {.grid = source, .own = {source->mesh, MESH_SOURCE}};
    const int64_t work = 500 * (int64_t)source->distribution->count;
    if (source->zonal != NULL) {
        return cell_loop_run(weights->gradients, source->distribution->count, work, link_zonal_cell,
                             &shared, 0);
    }

    struct selection around = shared.own;
    struct arena *scratch;
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(overlap_fetch_pair(runtime, scratch, &shared.own, &around, 0));
    TRY(search_mesh_create(runtime, scratch, &around, &shared.searched));
    TRY(cell_loop_run(weights->gradients, shared.own.mesh.count, work, link_mesh_cell, &shared,
                      sizeof(struct neighbour_search)));
    arena_destroy(scratch);
    return EKMAN_OK;
}
