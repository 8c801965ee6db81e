/* Builds Voronoi cells. A cell starts as a disc around its point, and each neighbour cuts off what
 * is nearer to it. How far the neighbours lie is not known beforehand, so searches and fetches
 * widen until it is. */
#include "grid/search/voronoi.h"

#include "base/sort.h"
#include "comm/collective.h"
#include "grid/search/search_mesh.h"
#include "sphere/clip.h"

enum {
    DISC_CORNERS = 12,
    MAX_CORNERS = 20,
    NEIGHBOURS_FOR_SPACING = 3, /* as many as a point on the edge of a square lattice has */
};

static const double MAX_ASPECT = 8; /* the ratio of a lattice's spacings */
static const double DISC_IN_SPACINGS = 1.5;
static const double MAX_DISC = 1;       /* the tangent of its radius */
static const double WHOLE_SPHERE = 2.1; /* a distance that no two points exceed */

struct builder {
    const struct search_mesh *searched;
    struct bvh_search search;
    LIST(struct keyed) neighbours; /* by distance, then by global index */
    double radius;                 /* the search radius that sufficed for the last point */
};

static ekman_status find_neighbours(struct builder *builder, vector point, double radius)
{
    const struct bbox box = bbox_around(point, radius);
    TRY(bvh_find(&builder->search, &box));
    builder->neighbours.count = 0;
    for (size_t i = 0; i < builder->search.found.count; i++) {
        const int32_t other = builder->search.found.items[i];
        const double distance = vector_distance(builder->searched->centres[other], point);
        if (distance > 0 && distance <= radius) {
            const struct keyed entry = {(uint64_t)builder->searched->mesh.indices[other], other};
            TRY(LIST_ADD(builder->search.scratch, builder->neighbours, entry));
        }
    }

    struct keyed *neighbours = builder->neighbours.items;
    TRY(SORT(builder->search.scratch, neighbours, builder->neighbours.count));
    for (size_t i = 0; i < builder->neighbours.count; i++) {
        const vector other = builder->searched->centres[neighbours[i].value];
        neighbours[i].key = sort_key_of((double)vector_separation(other, point));
    }
    return SORT(builder->search.scratch, neighbours, builder->neighbours.count);
}

/* The distance within which there are three neighbours, and one well off the line to the nearest.
 * That is the longer side of a lattice's cells. If none is near, the points lie along a line, and
 * it is the distance to the nearest. Infinite if the neighbours within `radius` do not suffice. */
static double local_spacing(const struct builder *builder, vector point, double radius)
{
    bool off_line = false;
    vector nearest = {0};
    double reach = INFINITY;
    for (size_t i = 0; i < builder->neighbours.count; i++) {
        const vector offset =
            vector_subtract(builder->searched->centres[builder->neighbours.items[i].value], point);
        const double distance = vector_length(offset);
        nearest = i == 0 ? offset : nearest;
        reach = i + 1 == NEIGHBOURS_FOR_SPACING ? MAX_ASPECT * distance : reach;
        off_line |= fabs(vector_dot(vector_unit(nearest), offset)) < 0.75 * distance;
        if (off_line && i + 1 >= NEIGHBOURS_FOR_SPACING && distance <= reach) {
            return distance;
        }
    }
    const bool seen_all = radius >= MIN(reach, WHOLE_SPHERE) && builder->neighbours.count > 0;
    return seen_all ? vector_length(nearest) : (double)INFINITY;
}

static void cut_cell(const struct builder *builder, const struct mesh *cells, int32_t cell,
                     double disc)
{
    const vector point = mesh_centre(cells, cell);
    const struct frame frame = vector_frame(point);
    vector buffers[2][2 * MAX_CORNERS];
    for (int k = 0; k < DISC_CORNERS; k++) {
        const struct sincos turn = trig_sincos(360.0 * k / DISC_CORNERS);
        buffers[0][k] =
            vector_unit(vector_add(point, vector_add(vector_scale(disc * turn.cos, frame.east),
                                                     vector_scale(disc * turn.sin, frame.north))));
    }

    struct polygon polygon = {buffers[0], DISC_CORNERS};
    for (size_t i = 0; i < builder->neighbours.count; i++) {
        const vector other = builder->searched->centres[builder->neighbours.items[i].value];
        vector *kept = buffers[polygon.corners == buffers[0]];
        const int count = vector_distance(point, other) <= 2 * disc
                              ? clip_cut(polygon, vector_subtract(point, other), kept)
                              : 0;
        if (count >= 3 && count <= MAX_CORNERS) {
            polygon = (struct polygon){kept, count};
        }
    }
    for (int k = 0; k < polygon.count; k++) {
        mesh_set_corner(cells, cell, k, polygon.corners[k]);
    }
    cells->corner_counts[cell] = (uint16_t)polygon.count;
}

/* Makes a point's cell, unless that needs neighbours from beyond `limit`. */
static ekman_status try_cell(struct builder *builder, const struct mesh *cells, int32_t cell,
                             double limit)
{
    const vector point = mesh_centre(cells, cell);
    for (int doublings = 0;; doublings++) {
        const double radius = MIN(ldexp(builder->radius, doublings), limit);
        TRY(find_neighbours(builder, point, radius));
        const double spacing = local_spacing(builder, point, radius);
        const double disc = MIN(DISC_IN_SPACINGS * spacing, MAX_DISC);
        if (2 * disc <= radius && (!isinf(spacing) || radius >= WHOLE_SPHERE)) {
            cut_cell(builder, cells, cell, disc);
            builder->radius = 2.2 * disc;
            return EKMAN_OK;
        }
        if (radius >= limit) {
            return EKMAN_OK;
        }
    }
}

static bool needs_cell(const struct mesh *cells, int32_t cell)
{
    return (cells->roles[cell] & MESH_SOURCE) && cells->corner_counts[cell] == 0;
}

/* Makes the cells that need no neighbour beyond `limit`, and counts the others. */
static ekman_status run_round(ekman_runtime *runtime, const struct selection *points,
                              const struct mesh *cells, double limit, int64_t *left)
{
    struct arena *scratch;
    struct bbox *wanted;
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(ALLOCATE(scratch, wanted, cells->count));
    for (int32_t cell = 0; cell < cells->count; cell++) {
        wanted[cell] =
            needs_cell(cells, cell) ? bbox_around(mesh_centre(cells, cell), limit) : BBOX_EMPTY;
    }

    struct selection near;
    struct search_mesh searched;
    TRY(overlap_fetch(runtime, scratch, points, wanted, cells->count, &near));
    TRY(search_mesh_create(runtime, scratch, &near, &searched));

    int64_t remaining = 0;
#pragma omp parallel num_threads(runtime_threads_for(runtime, 1000 * (int64_t)cells->count)) reduction(+ : remaining)
    {
        struct builder builder = {.searched = &searched,
                                  .search = {.bvh = &searched.bvh, .scratch = scratch},
                                  .radius = limit / 1024};
#pragma omp for schedule(dynamic, 256)
        for (int32_t cell = 0; cell < cells->count; cell++) {
            if (needs_cell(cells, cell) && try_cell(&builder, cells, cell, limit) == EKMAN_OK) {
                remaining += needs_cell(cells, cell);
            }
        }
    }
    *left = remaining;
    arena_destroy(scratch);
    return collective_add(runtime, left, 1);
}

ekman_status voronoi_cells(const ekman_grid *grid, struct arena *arena, struct mesh *cells)
{
    struct selection points = {grid->mesh, MESH_SOURCE};
    TRY(overlap_fetch_regroup(grid->runtime, arena, &points));
    *cells = points.mesh;
    cells->width = MAX_CORNERS;
    cells->starts = NULL;
    TRY(ALLOCATE(arena, cells->corner_lon, mesh_start(cells, cells->count)));
    TRY(ALLOCATE(arena, cells->corner_lat, mesh_start(cells, cells->count)));
    TRY(ALLOCATE_ZEROED(arena, cells->corner_counts, cells->count));

    /* The first limit suits points that cover the globe evenly, and any that lie closer. */
    double limit = 16 / sqrt((double)grid->distribution->global_size);
    for (int64_t left = 1; left > 0;) {
        TRY(run_round(grid->runtime, &points, cells, MIN(limit, WHOLE_SPHERE), &left));
        limit *= 4;
    }
    return EKMAN_OK;
}
