/* Second order: the overlaps with their moments, and each source's neighbours, to whose values a
 * slope is fitted when the weights are applied. */
#include "grid/search/search_mesh.h"
#include "weights/centroid.h"
#include "weights/method.h"
#include "weights/cell_loop.h"
#include "weights/zonal_stencil.h"

enum {
    CROWDED_CORNER = 12 /* cells: beyond this it is a pole, and they are not all neighbours */
};

struct neighbourhood {
    const ekman_grid *grid;
    struct selection own;
    struct patch patch;
};

struct neighbour_search {
    struct tree_search search;
    id_list nearby;
    LIST(bool) touches;
};

static void add_self(struct sweeper *sweeper, int64_t index)
{
    links_add_terms(&sweeper->writer, index, index, (const double[]){0, 0, 0}, 3);
}

/* Weighing by the inverse square makes the fit as good across a thin cell as along it. */
static void add_neighbour(struct sweeper *sweeper, int64_t index, vector centroid,
                          int64_t neighbour, vector its_centroid)
{
    const struct frame frame = vector_frame(centroid);
    const vector offset = vector_subtract(its_centroid, centroid);
    const double east = vector_dot(offset, frame.east);
    const double north = vector_dot(offset, frame.north);
    const double squared = east * east + north * north;
    if (neighbour != index && squared > 0 && vector_dot(centroid, its_centroid) > 0) {
        links_add_terms(&sweeper->writer, index, neighbour,
                        (const double[]){1 / squared, east, north}, 3);
    }
}

static void add_zonal_neighbour(struct sweeper *sweeper, struct zonal_cell cell, vector centroid,
                                struct zonal_cell other)
{
    const struct zonal *zonal = ((const struct neighbourhood *)sweeper->shared)->grid->zonal;
    add_neighbour(sweeper, zonal_index(zonal, cell.row, cell.column), centroid,
                  zonal_index(zonal, other.row, other.column), centroid_of_zonal(zonal, other));
}

static ekman_status link_zonal_cell(struct sweeper *sweeper, int32_t position)
{
    const ekman_grid *grid = ((const struct neighbourhood *)sweeper->shared)->grid;
    const struct zonal *zonal = grid->zonal;
    if (distribution_flags(grid->distribution, position) & EKMAN_CELL_COPY) {
        return EKMAN_OK;
    }
    const int64_t index = distribution_index(grid->distribution, position);
    const struct zonal_cell cell = zonal_cell_at(zonal, index);
    const vector centroid = centroid_of_zonal(zonal, cell);
    add_self(sweeper, index);

    const double lon = zonal_centre_lon(zonal, cell);
    const struct tick column = tick_at_lon(zonal, cell.row, lon);
    const struct tick row = tick_of_row(zonal, cell.row);
    for (int direction = -1; direction <= 1; direction += 2) {
        const struct tick beside = tick_next_lon(zonal, cell.row, column, direction);
        if (beside.exists) {
            add_zonal_neighbour(sweeper, cell, centroid,
                                (struct zonal_cell){cell.row, beside.cell});
        }
        const struct tick next = tick_next_lat(zonal, row, direction);
        if (next.exists) {
            const struct tick across = tick_at_lon(zonal, next.cell, lon + tick_lon_shift(next));
            add_zonal_neighbour(sweeper, cell, centroid,
                                (struct zonal_cell){next.cell, across.cell});
        }
    }
    return EKMAN_OK;
}

/* Marks the nearby cells that touch a corner, unless there are too many. */
static void mark_touching(const struct patch *patch, struct neighbour_search *own,
                          const struct patch_cell *cell, int corner, double tolerance)
{
    size_t touching[CROWDED_CORNER];
    size_t count = 0;
    for (size_t i = 0; i < own->nearby.count; i++) {
        if (patch_touches(patch, own->nearby.items[i], cell, corner, tolerance, true)) {
            if (count == CROWDED_CORNER) {
                return;
            }
            touching[count++] = i;
        }
    }
    for (size_t i = 0; i < count; i++) {
        own->touches.items[touching[i]] = true;
    }
}

static ekman_status link_mesh_cell(struct sweeper *sweeper, int32_t cell)
{
    const struct neighbourhood *shared = sweeper->shared;
    const struct patch *patch = &shared->patch;
    struct neighbour_search *own = sweeper->own;
    if (!(shared->own.mesh.roles[cell] & MESH_SOURCE)) {
        return EKMAN_OK;
    }
    const int64_t index = shared->own.mesh.indices[cell];
    const struct box centre = box_around(mesh_centre(&shared->own.mesh, cell), 0);
    own->search.tree = &patch->tree;
    own->search.scratch = sweeper->scratch;
    TRY(tree_find(&own->search, &centre));
    const int32_t *self = own->search.found.items;
    while (patch->mesh.indices[*self] != index) {
        self++;
    }

    struct patch_cell opened;
    opened.id = -1;
    opened.count = 0;
    patch_open(patch, *self, &opened);
    const struct polygon polygon = patch_polygon(&opened);
    const double tolerance = patch_tolerance(patch, &opened);
    TRY(patch_nearby(patch, &own->search, *self, 0, &own->nearby));
    TRY(LIST_RESERVE(sweeper->scratch, own->touches, own->nearby.count));
    for (size_t i = 0; i < own->nearby.count; i++) {
        own->touches.items[i] = false;
    }
    for (int k = 0; k < polygon.count; k++) {
        mark_touching(patch, own, &opened, k, tolerance);
    }

    const vector centroid = centroid_of_polygon(polygon);
    add_self(sweeper, index);
    for (size_t i = 0; i < own->nearby.count; i++) {
        const int32_t other = own->nearby.items[i];
        if (own->touches.items[i]) {
            patch_open(patch, other, &opened);
            add_neighbour(sweeper, index, centroid, patch->mesh.indices[other],
                          centroid_of_polygon(patch_polygon(&opened)));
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
        return sweep_cells(weights->gradients, source->distribution->count, work, link_zonal_cell,
                           &shared, 0);
    }

    struct selection around = shared.own;
    struct arena *scratch;
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(near_pair(runtime, scratch, &shared.own, &around, 0));
    TRY(patch_create(runtime, scratch, &around, &shared.patch));
    TRY(sweep_cells(weights->gradients, shared.own.mesh.count, work, link_mesh_cell, &shared,
                    sizeof(struct neighbour_search)));
    arena_destroy(scratch);
    return EKMAN_OK;
}
