/* Recognises coordinates that were floats, and moves edges by their rounding. */
#include "weights/snap.h"

#include <float.h>

#include "comm/collective.h"

/* The units in the last place of a float by which an edge may be off. One that is extrapolated from
 * two centres is off by one, and coordinates that were computed in floats by more. */
static const double FLOAT_ULPS = 2;

/* An edge is never moved by more than this fraction of a cell. */
static const double MAX_SHIFT = 0.05;

/* Grids share edges if this fraction of their links are slivers. */
static const double SLIVER_FRACTION = 0.03;

/* A multiple of one over this is a float exactly, and shows no rounding. */
static const double EXACT_STEPS = 1024;

/* A mesh's coordinates are sampled at about this many global indices. */
enum {
    SAMPLES = 4096
};

/* What some coordinates of one kind show of their precision. */
struct evidence {
    int64_t votes; /* the floats, less the other numbers */
    double largest;
};

static bool is_float(double number, double tolerance)
{
    return fabs(number - (double)(float)number) <= tolerance * fabs(number);
}

/* A file may hold floats in radians, which were converted. */
static void weigh(struct evidence *evidence, double degrees)
{
    if (fabs(degrees) <= MESH_MAX_LON && degrees * EXACT_STEPS != rint(degrees * EXACT_STEPS)) {
        const bool rounded =
            is_float(degrees, 0) || is_float(degrees * TRIG_RADIANS, 4 * DBL_EPSILON);
        evidence->votes += rounded ? 1 : -1;
        evidence->largest = MAX(evidence->largest, fabs(degrees));
    }
}

static double rounding_of(struct evidence evidence)
{
    return evidence.votes > 0 ? ldexp(FLOAT_ULPS * (double)FLT_EPSILON, ilogb(evidence.largest))
                              : 0;
}

/* Bounds that were inferred are as rounded as the centres, and those that were given as themselves.
 */
static double axis_rounding(const struct lonlat_axis *axis)
{
    struct evidence centres = {0};
    struct evidence bounds = {0};
    for (int32_t k = 0; k < axis->count; k++) {
        weigh(&centres, axis->centres[k]);
        weigh(&bounds, axis->bounds[2 * (size_t)k]);
    }
    return MAX(rounding_of(centres), rounding_of(bounds));
}

static ekman_status mesh_rounding(const ekman_grid *grid, struct rounding *rounding)
{
    const struct mesh *mesh = &grid->mesh;
    const int64_t stride = grid->distribution->global_size / SAMPLES | 1;
    const run_list *owned = &grid->distribution->by_index.owners;
    struct evidence found[4] = {0}; /* of the centres' and the corners' longitudes and latitudes */
    for (size_t i = 0; i < owned->count; i++) {
        const struct run run = owned->items[i];
        for (int64_t index = numbers_divide_up(run.first, stride) * stride; index < run_end(run);
             index += stride) {
            const int32_t cell = run.value + (int32_t)(index - run.first);
            if (mesh->roles[cell] & MESH_TARGET) {
                weigh(&found[0], mesh->lon[cell]);
                weigh(&found[1], mesh->lat[cell]);
                weigh(&found[2], mesh->corner_lon[mesh_start(mesh, cell)]);
                weigh(&found[3], mesh->corner_lat[mesh_start(mesh, cell)]);
            }
        }
    }

    int64_t votes[] = {found[0].votes, found[1].votes, found[2].votes, found[3].votes};
    double largest[] = {found[0].largest, found[1].largest, found[2].largest, found[3].largest};
    TRY(collective_add(grid->runtime, votes, 4));
    TRY(collective_max_real(grid->runtime, largest, 4));
    double roundings[4];
    for (int k = 0; k < 4; k++) {
        roundings[k] = rounding_of((struct evidence){votes[k], largest[k]});
    }
    *rounding = (struct rounding){MAX(roundings[0], roundings[2]), MAX(roundings[1], roundings[3])};
    return EKMAN_OK;
}

ekman_status snap_find_rounding(const ekman_grid *source, const ekman_grid *target,
                                struct rounding *rounding)
{
    const ekman_grid *const grids[] = {source, target};
    *rounding = (struct rounding){0};
    for (int side = 0; side < 2; side++) {
        const struct zonal *zonal = grids[side]->zonal;
        struct rounding own;
        if (zonal != NULL) {
            own = (struct rounding){axis_rounding(&zonal->lon), axis_rounding(&zonal->lat)};
        } else {
            TRY(mesh_rounding(grids[side], &own));
        }
        rounding->lon += own.lon;
        rounding->lat += own.lat;
    }
    return EKMAN_OK;
}

static double snap_within(const struct intervals *intervals, int64_t interval, double degrees,
                          double rounding, double size)
{
    const double low = intervals_edge(intervals, interval);
    const double high = intervals_edge(intervals, interval + 1);
    const double nearer = degrees - low < high - degrees ? low : high;
    return fabs(nearer - degrees) <= MIN(rounding, MAX_SHIFT * MIN(size, high - low)) ? nearer
                                                                                      : degrees;
}

double snap_lon(const struct intervals *intervals, double lon, double rounding, double size)
{
    return rounding > 0
               ? snap_within(intervals, intervals_find_lon(intervals, lon), lon, rounding, size)
               : lon;
}

double snap_lat(const struct intervals *intervals, double lat, double rounding, double size)
{
    return rounding > 0
               ? snap_within(intervals, intervals_find_lat(intervals, lat), lat, rounding, size)
               : lat;
}

/* Collective. The geometric mean of the areas of a sample of cells, within a factor of two. */
static ekman_status typical_area(const ekman_grid *grid, double *area)
{
    const int64_t stride = grid->distribution->global_size / SAMPLES | 1;
    const run_list *owned = &grid->distribution->by_index.owners;
    int64_t sums[2] = {0};
    for (size_t i = 0; i < owned->count; i++) {
        const struct run run = owned->items[i];
        for (int64_t index = numbers_divide_up(run.first, stride) * stride; index < run_end(run);
             index += stride) {
            const double own = grid_area(grid, run.value + (int32_t)(index - run.first));
            sums[0] += own > 0 ? ilogb(own) : 0;
            sums[1] += own > 0;
        }
    }
    TRY(collective_add(grid->runtime, sums, 2));
    *area = ldexp(1, (int)(sums[0] / MAX(sums[1], 1)));
    return EKMAN_OK;
}

ekman_status snap_is_needed(const ekman_grid *source, const ekman_grid *target,
                            struct rounding rounding, const ekman_weights *weights, bool *is_needed)
{
    const double thickness = TRIG_RADIANS * MAX(rounding.lon, rounding.lat);
    *is_needed = false;
    if (thickness == 0) {
        return EKMAN_OK;
    }
    double source_area;
    double target_area;
    TRY(typical_area(source, &source_area));
    TRY(typical_area(target, &target_area));
    const double sliver = thickness / 4 * sqrt(MIN(source_area, target_area)) / target_area;

    int64_t counts[2] = {0};
    for (size_t b = 0; b < weights->blocks.count; b++) {
        const struct link_block *block = &weights->blocks.items[b];
        for (size_t i = 0; i < block->count; i++) {
            counts[0] += links_at(block, i)->weights[0] < sliver;
        }
        counts[1] += (int64_t)block->count;
    }
    TRY(collective_add(weights->runtime, counts, 2));

    /* A much finer grid has most of its links inside the other's cells, away from any edge. */
    const double at_edges = sqrt(MIN(source_area, target_area) / MAX(source_area, target_area));
    *is_needed = (double)counts[0] > SLIVER_FRACTION * MIN(1, 4 * at_edges) * (double)counts[1];
    return EKMAN_OK;
}

void snap_to_zonal(const struct selection *cells, const struct zonal *zonal,
                   struct rounding rounding)
{
    const struct mesh *mesh = &cells->mesh;
    const struct intervals *rows = &zonal->lat.intervals;
    for (int32_t cell = 0; cell < mesh->count; cell++) {
        if (!(mesh->roles[cell] & cells->role)) {
            continue;
        }
        for (int64_t at = mesh_start(mesh, cell); at < mesh_start(mesh, cell + 1); at++) {
            mesh->corner_lat[at] = snap_lat(rows, mesh->corner_lat[at], rounding.lat, 180);
            if (!zonal_is_reduced(zonal)) {
                mesh->corner_lon[at] =
                    snap_lon(&zonal->lon.intervals, mesh->corner_lon[at], rounding.lon, 360);
            }
        }
    }
}

/* The best place so far to move a corner to. Ties go to the cell with the lower global index. */
struct destination {
    double distance;
    int64_t index;
    double lon;
    double lat;
};

static void offer(struct destination *best, struct destination offered)
{
    if (offered.distance < best->distance ||
        (offered.distance == best->distance && offered.index < best->index)) {
        *best = offered;
    }
}

/* Offers the corners of one cell, and the nearest points of its edges. */
static void offer_cell(const struct search_mesh *searched, int32_t cell, vector point, double reach,
                       struct destination *on_corner, struct destination *on_edge)
{
    const struct mesh *mesh = &searched->mesh;
    vector corners[POLYGON_MAX_CORNERS];
    const struct polygon polygon = mesh_polygon(mesh, cell, corners);
    for (int from = polygon.count - 1, to = 0; to < polygon.count; from = to++) {
        const int64_t at = mesh_start(mesh, cell) + to;
        const double distance = vector_distance(corners[to], point);
        const double limit = MIN(reach, MAX_SHIFT * vector_distance(corners[from], corners[to]));
        if (distance <= limit) {
            offer(on_corner, (struct destination){distance, mesh->indices[cell],
                                                  mesh->corner_lon[at], mesh->corner_lat[at]});
        }

        const vector normal = vector_unit(vector_edge_normal(corners[from], corners[to]));
        const double height = vector_dot(normal, point);
        const bool is_beside = vector_dot(vector_subtract(point, corners[from]),
                                          vector_subtract(point, corners[to])) < 0;
        if (fabs(height) <= limit && is_beside) {
            const vector foot = vector_unit(vector_subtract(point, vector_scale(height, normal)));
            offer(on_edge, (struct destination){fabs(height), mesh->indices[cell], trig_lon(foot),
                                                trig_lat(foot)});
        }
    }
}

/* The result depends on the corner alone, so all the cells that share it move it alike. */
static ekman_status snap_corner(const struct search_mesh *searched, struct bvh_search *search,
                                double reach, double *lon, double *lat)
{
    const vector point = trig_point(*lon, *lat);
    const struct bbox box = bbox_around(point, 0);
    struct destination on_corner = {.distance = HUGE_VAL};
    struct destination on_edge = on_corner;
    TRY(bvh_find(search, &box));
    for (size_t i = 0; i < search->found.count; i++) {
        offer_cell(searched, search->found.items[i], point, reach, &on_corner, &on_edge);
    }
    const struct destination *best = isinf(on_corner.distance) ? &on_edge : &on_corner;
    if (!isinf(best->distance)) {
        *lon = best->lon;
        *lat = best->lat;
    }
    return EKMAN_OK;
}

ekman_status snap_to_mesh(ekman_runtime *runtime, const struct selection *cells,
                          const struct search_mesh *searched, struct rounding rounding)
{
    const struct mesh *mesh = &cells->mesh;
    const double reach = TRIG_RADIANS * (rounding.lon + rounding.lat);
    struct arena *scratch;
    TRY(arena_create(runtime->scratch, &scratch));
#pragma omp parallel num_threads(runtime_threads_for(runtime, 500 * (int64_t)mesh->count))
    {
        struct bvh_search search = {.bvh = &searched->bvh, .scratch = scratch};
        ekman_status status = EKMAN_OK;
#pragma omp for schedule(dynamic, 256)
        for (int32_t cell = 0; cell < mesh->count; cell++) {
            const int64_t end = mesh->roles[cell] & cells->role ? mesh_start(mesh, cell + 1) : 0;
            for (int64_t at = mesh_start(mesh, cell); at < end && status == EKMAN_OK; at++) {
                status = snap_corner(searched, &search, reach, &mesh->corner_lon[at],
                                     &mesh->corner_lat[at]);
            }
        }
    }
    arena_destroy(scratch);
    return runtime->fault.status;
}
