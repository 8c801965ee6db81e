/* Builds Voronoi cells. A cell starts as a disc around its point, and each neighbour cuts off what
 * is nearer to it. How far the neighbours lie is not known beforehand, so searches and fetches
 * widen until it is.
 *
 * The disc follows the local spacing, so a model's points leave its coasts and islands open. Points
 * that are scattered unevenly are a network of stations instead. Their cells are made a second
 * time, and then reach across the gaps inside the network. */
#include "grid/search/voronoi.h"

#include <string.h>

#include "base/sort.h"
#include "comm/collective.h"
#include "grid/search/network.h"
#include "grid/search/search_mesh.h"
#include "sphere/clip.h"

enum {
    DISC_CORNERS = 12,
    MAX_CORNERS = 20,
    MAX_NETWORK_CORNERS = 48,
    MAX_FAR_CUTS = 256, /* of one cell; a cell that stops short merely overlaps its neighbours */
    MANY_NEIGHBOURS = 256,
    ORDER_BITS = 18,            /* per axis, which separates points 50 m apart */
    NEIGHBOURS_FOR_SPACING = 3, /* as many as a point on the edge of a square lattice has */
};

static const double MAX_ASPECT = 8; /* the ratio of a lattice's spacings */
static const double DISC_IN_SPACINGS = 1.5;
static const double MAX_DISC = 1;       /* the tangent of its radius */
static const double WHOLE_SPHERE = 2.1; /* a distance that no two points exceed */

static const double LONE_DISC = TRIG_RADIANS; /* of a single point, which has no spacing */

/* A point is unevenly placed if its nearest neighbour is within this fraction of the distance to
 * the next. That holds for 36% of points at random, and on a grid only for a few along coasts. */
static const double UNEVEN_RATIO = 0.6;
static const double NETWORK_FRACTION = 0.2;

/* A search starts at most this much wider than the last. After a lone point, one that lies in a
 * cluster would otherwise find and sort the whole cluster. */
static const double MAX_GROWTH = 1.25;

/* Radians by which a corner may lie beyond the line that it was cut on, from rounding. */
static const double ON_LINE = 1e-12;

/* The cells while they are made. The arrays are by cell. */
struct diagram {
    struct mesh *cells;
    bool is_line;  /* the points are one row or one column */
    double *discs; /* the radius that the local spacing gives */
    bool *is_uneven;
    const struct network_hull *hull; /* null until the points are known to be a network */
    double *radii;                   /* of a network's cells within the hull */
};

/* A convex polygon that is being cut down. */
struct outline {
    vector corners[MAX_NETWORK_CORNERS];
    int count;
    int capacity;
};

typedef LIST(struct keyed) keyed_list;

struct builder {
    const struct diagram *diagram;
    const struct search_mesh *searched;
    struct bvh_search search;
    keyed_list neighbours; /* by distance, then by global index */
    double radius;         /* at which the next search starts */
};

static ekman_status find_neighbours(struct builder *builder, vector point, double radius)
{
    const struct bbox box = bbox_around(point, radius);
    TRY(bvh_find(&builder->search, &box));
    if (builder->search.found.count > MANY_NEIGHBOURS) {
        builder->search.region = BBOX_EMPTY; /* or each later search in it would scan them all */
    }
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
    double reach = HUGE_VAL;
    for (size_t i = 0; i < builder->neighbours.count; i++) {
        const vector offset =
            vector_subtract(builder->searched->centres[builder->neighbours.items[i].value], point);
        const double distance = vector_length(offset);
        if (builder->diagram->is_line) {
            return distance;
        }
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

static struct outline disc_around(vector point, double disc, int capacity)
{
    const struct frame frame = vector_frame(point);
    struct outline outline = {.count = DISC_CORNERS, .capacity = capacity};
    for (int k = 0; k < DISC_CORNERS; k++) {
        const struct sincos turn = trig_sincos(360.0 * k / DISC_CORNERS);
        outline.corners[k] =
            vector_unit(vector_add(point, vector_add(vector_scale(disc * turn.cos, frame.east),
                                                     vector_scale(disc * turn.sin, frame.north))));
    }
    return outline;
}

/* Keeps the side that `normal` points to, unless that would have too many corners. Returns whether
 * it did. */
static bool cut(struct outline *outline, vector normal)
{
    vector kept[2 * MAX_NETWORK_CORNERS];
    const int count = clip_cut((struct polygon){outline->corners, outline->count}, normal, kept);
    if (count < 3 || count > outline->capacity) {
        return false;
    }
    outline->count = count;
    memcpy(outline->corners, kept, (size_t)count * sizeof *kept);
    return true;
}

static double radius_of(const struct outline *outline, vector point)
{
    double squared = 0;
    for (int k = 0; k < outline->count; k++) {
        squared = MAX(squared, vector_squared_distance(outline->corners[k], point));
    }
    return sqrt(squared);
}

static void store(const struct outline *outline, const struct mesh *cells, int32_t cell)
{
    for (int k = 0; k < outline->count; k++) {
        mesh_set_corner(cells, cell, k, outline->corners[k]);
    }
    cells->corner_counts[cell] = (uint16_t)outline->count;
}

static vector neighbour_at(const struct builder *builder, size_t i)
{
    return builder->searched->centres[builder->neighbours.items[i].value];
}

/* Makes a cell within the disc of its local spacing, if the neighbours within `radius` suffice. */
static bool cut_local_cell(struct builder *builder, int32_t cell, vector point, double radius)
{
    const struct diagram *diagram = builder->diagram;
    const double spacing = local_spacing(builder, point, radius);
    const double disc = isinf(spacing) ? LONE_DISC : MIN(DISC_IN_SPACINGS * spacing, MAX_DISC);
    if (isinf(spacing) ? radius < WHOLE_SPHERE : radius < 2 * disc) {
        return false;
    }

    struct outline outline = disc_around(point, disc, MAX_CORNERS);
    for (size_t i = 0; i < builder->neighbours.count; i++) {
        if (vector_distance(point, neighbour_at(builder, i)) <= 2 * disc) {
            cut(&outline, vector_subtract(point, neighbour_at(builder, i)));
        }
    }
    store(&outline, diagram->cells, cell);
    diagram->discs[cell] = disc;

    /* The search may have seen further than the disc needs, which must not show. */
    const double second =
        builder->neighbours.count > 1 ? vector_distance(point, neighbour_at(builder, 1)) : HUGE_VAL;
    diagram->is_uneven[cell] =
        builder->neighbours.count > 0 &&
        vector_distance(point, neighbour_at(builder, 0)) < UNEVEN_RATIO * MIN(second, 2 * disc);
    builder->radius = MIN(2.2 * disc, MAX_GROWTH * builder->radius);
    return true;
}

/* Makes a point's local cell, unless that needs neighbours from beyond `limit`. */
static ekman_status try_local_cell(struct builder *builder, int32_t cell, double limit)
{
    const vector point = mesh_centre(builder->diagram->cells, cell);
    for (int doublings = 0;; doublings++) {
        const double radius = MIN(ldexp(builder->radius, doublings), limit);
        TRY(find_neighbours(builder, point, radius));
        if (cut_local_cell(builder, cell, point, radius) || radius >= limit) {
            return EKMAN_OK;
        }
    }
}

/* A network's cell ends at the hull, or as far out as its local disc does. */
static void cut_at_hull(struct outline *outline, const struct network_hull *hull, vector point,
                        double disc)
{
    const double radius = radius_of(outline, point);
    for (int k = 0; k < hull->count; k++) {
        const double depth = vector_dot(hull->inward[k], point);
        if (depth <= radius) {
            const vector along = vector_subtract(hull->inward[k], vector_scale(depth, point));
            const double margin = MAX(depth, disc * vector_length(along));
            cut(outline, vector_add(along, vector_scale(margin, point)));
        }
    }
}

/* Cuts off each corner beyond `sure` that is nearer to another point. A cell at the edge of a
 * cluster thus meets few of the points within its radius. Returns false if a corner lies so far out
 * that points from beyond `limit` may be nearer. No such point affects the result. */
static bool cut_far_corners(const struct search_mesh *searched, struct outline *outline,
                            vector point, double sure, double limit)
{
    bool is_complete = true;
    for (int k = 0, cuts = 0; k < outline->count && cuts < MAX_FAR_CUTS; k++) {
        const double distance = vector_distance(outline->corners[k], point);
        if (distance <= sure) {
            continue;
        }
        const vector probe =
            vector_between(point, outline->corners[k], MIN(1, limit / 2 / distance));
        const vector other = searched->centres[bvh_nearest(&searched->bvh, searched->centres,
                                                           searched->mesh.indices, probe)];
        is_complete &= distance <= limit / 2;
        const vector normal = vector_subtract(point, other);
        if (vector_dot(normal, probe) < -ON_LINE * vector_length(normal) && cut(outline, normal)) {
            is_complete = true;
            cuts++;
            k = -1;
        }
    }
    return is_complete;
}

/* Makes a cell of a network, unless that needs neighbours from beyond `limit`. */
static ekman_status try_network_cell(struct builder *builder, int32_t cell, double limit)
{
    const struct diagram *diagram = builder->diagram;
    const vector point = mesh_centre(diagram->cells, cell);
    const double disc = diagram->discs[cell];
    const double near = MIN(disc, limit);
    TRY(find_neighbours(builder, point, near));

    struct outline outline = disc_around(point, MAX_DISC, MAX_NETWORK_CORNERS);
    for (size_t i = 0; i < builder->neighbours.count; i++) {
        cut(&outline, vector_subtract(point, neighbour_at(builder, i)));
    }
    cut_at_hull(&outline, diagram->hull, point, disc);
    if (cut_far_corners(builder->searched, &outline, point, near / 2, limit)) {
        store(&outline, diagram->cells, cell);
        diagram->radii[cell] = radius_of(&outline, point);
    }
    return EKMAN_OK;
}

static ekman_status try_cell(struct builder *builder, int32_t cell, double limit)
{
    return builder->diagram->hull != NULL ? try_network_cell(builder, cell, limit)
                                          : try_local_cell(builder, cell, limit);
}

static bool needs_cell(const struct mesh *cells, int32_t cell)
{
    return (cells->roles[cell] & MESH_SOURCE) && cells->corner_counts[cell] == 0;
}

/* Lists the cells that are still to be made along a space-filling curve. Each search is then like
 * the one before, whatever order the stations have in their file. */
static ekman_status list_unmade(const struct mesh *cells, struct arena *arena, keyed_list *unmade)
{
    const struct bbox globe = bbox_around((vector){0}, 1);
    for (int32_t cell = 0; cell < cells->count; cell++) {
        if (needs_cell(cells, cell)) {
            const struct bbox box = bbox_around(mesh_centre(cells, cell), 0);
            TRY(LIST_ADD(arena, *unmade,
                         ((struct keyed){bbox_key(&box, &globe, ORDER_BITS), cell})));
        }
    }
    return SORT(arena, unmade->items, unmade->count);
}

/* Makes the cells that need no neighbour beyond `limit`, and counts the others. */
static ekman_status run_round(ekman_runtime *runtime, const struct selection *points,
                              const struct diagram *diagram, double limit, int64_t *left)
{
    const struct mesh *cells = diagram->cells;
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

    keyed_list unmade = {0};
    TRY(list_unmade(cells, scratch, &unmade));

    int64_t remaining = 0;
#pragma omp parallel num_threads(runtime_threads_for(runtime, 1000 * (int64_t)cells->count)) reduction(+ : remaining)
    {
        struct builder builder = {.diagram = diagram,
                                  .searched = &searched,
                                  .search = {.bvh = &searched.bvh, .scratch = scratch},
                                  .radius = limit / 1024};
#pragma omp for schedule(dynamic, 256)
        for (size_t i = 0; i < unmade.count; i++) {
            const int32_t cell = (int32_t)unmade.items[i].value;
            if (try_cell(&builder, cell, limit) == EKMAN_OK) {
                remaining += needs_cell(cells, cell);
            }
        }
    }
    *left = remaining;
    arena_destroy(scratch);
    return collective_add(runtime, left, 1);
}

static ekman_status make_cells(const ekman_grid *grid, const struct selection *points,
                               const struct diagram *diagram, int width, struct arena *arena)
{
    struct mesh *cells = diagram->cells;
    cells->width = width;
    TRY(ALLOCATE(arena, cells->corner_lon, mesh_start(cells, cells->count)));
    TRY(ALLOCATE(arena, cells->corner_lat, mesh_start(cells, cells->count)));
    TRY(ALLOCATE_ZEROED(arena, cells->corner_counts, cells->count));

    /* The first limit suits points that cover the globe evenly, and any that lie closer. */
    double limit = 16 / sqrt((double)grid->distribution->global_size);
    for (int64_t left = 1; left > 0;) {
        TRY(run_round(grid->runtime, points, diagram, MIN(limit, WHOLE_SPHERE), &left));
        limit *= 4;
    }
    return EKMAN_OK;
}

static ekman_status find_if_network(ekman_runtime *runtime, const struct diagram *diagram,
                                    bool *is_network)
{
    int64_t counts[2] = {0};
    for (int32_t cell = 0; cell < diagram->cells->count; cell++) {
        if (diagram->cells->roles[cell] & MESH_SOURCE) {
            counts[0] += diagram->is_uneven[cell];
            counts[1]++;
        }
    }
    TRY(collective_add(runtime, counts, 2));
    *is_network = !diagram->is_line && counts[1] > 2 &&
                  (double)counts[0] > NETWORK_FRACTION * (double)counts[1];
    return EKMAN_OK;
}

/* Cuts the cells of a network back to its reach, or to their local discs if those are larger. */
static void limit_cells(const struct diagram *diagram, double reach)
{
    const struct mesh *cells = diagram->cells;
    for (int32_t cell = 0; cell < cells->count; cell++) {
        if (!(cells->roles[cell] & MESH_SOURCE) || diagram->radii[cell] <= reach) {
            continue;
        }
        const struct outline disc =
            disc_around(mesh_centre(cells, cell), MAX(reach, diagram->discs[cell]), DISC_CORNERS);
        struct outline outline = {.capacity = MAX_NETWORK_CORNERS};
        outline.count = mesh_polygon(cells, cell, outline.corners).count;
        for (int from = DISC_CORNERS - 1, to = 0; to < DISC_CORNERS; from = to++) {
            cut(&outline, vector_edge_normal(disc.corners[from], disc.corners[to]));
        }
        store(&outline, cells, cell);
    }
}

ekman_status voronoi_cells(const ekman_grid *grid, struct arena *arena, struct mesh *cells)
{
    ekman_runtime *runtime = grid->runtime;
    struct selection points = {grid->mesh, MESH_SOURCE};
    struct diagram diagram = {.cells = cells};
    bool is_network;
    TRY(overlap_fetch_regroup(runtime, arena, &points));
    *cells = points.mesh;
    cells->starts = NULL;
    TRY(ALLOCATE(arena, diagram.discs, cells->count));
    TRY(ALLOCATE(arena, diagram.is_uneven, cells->count));
    TRY(network_is_one_line(runtime, cells, &diagram.is_line));
    TRY(make_cells(grid, &points, &diagram, MAX_CORNERS, arena));
    TRY(find_if_network(runtime, &diagram, &is_network));
    if (!is_network) {
        return EKMAN_OK;
    }

    struct network_hull hull;
    double reach;
    arena_free(cells->corner_lon);
    arena_free(cells->corner_lat);
    diagram.hull = &hull;
    TRY(ALLOCATE(arena, diagram.radii, cells->count));
    TRY(network_find_hull(runtime, cells, &hull));
    TRY(make_cells(grid, &points, &diagram, MAX_NETWORK_CORNERS, arena));
    TRY(network_find_reach(runtime, cells, diagram.radii, &reach));
    limit_cells(&diagram, reach);
    return EKMAN_OK;
}
