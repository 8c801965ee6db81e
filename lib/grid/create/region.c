/* Finds the cells of a rectilinear source that any method could use for a target. */
#include "grid/create/region.h"

#include "comm/collective.h"
#include "grid/create/region_tiles.h"

enum {
    MIN_CELLS = 1 << 19, /* a smaller grid is read whole in about a millisecond */

    AREA_SAMPLES = 1024, /* of a rank's target cells */
};

/* In degrees. The longitudes may lie outside any particular 360 degrees. */
struct lonlat_bounds {
    double west;
    double east;
    double south;
    double north;
};

bool region_suits(struct grid_shape shape)
{
    return shape.rank == 2 && grid_shape_is_structured(shape) &&
           grid_shape_size(shape) >= MIN_CELLS;
}

ekman_status region_needs_most(struct region_request request, struct grid_shape shape,
                               double source_area, bool *does)
{
    const ekman_grid *target = request.target;
    const int64_t count = target->distribution->count;
    const int64_t samples = grid_corner_count(target) > 0 ? MIN(count, AREA_SAMPLES) : 0;
    double area = 0;
    for (int64_t i = 0; i < samples; i++) {
        area += grid_area(target, (int32_t)(i * count / samples)) * (double)count / (double)samples;
    }

    const double size = (double)grid_shape_size(shape);
    const double fraction = area / source_area;
    double cells = fraction < 1 ? size * fraction : size;
    if (request.by_centres) {
        const double side = REGION_TILE + 2 * REGION_MARGIN;
        cells = MIN(cells, (double)count * side * side);
    }
    int64_t total = (int64_t)cells;
    TRY(collective_add(target->runtime, &total, 1));
    *does = (double)total > size / 2;
    return EKMAN_OK;
}

/* Returns steradians, as if all columns had the width of the first. */
static double estimate_area(struct given_axis lon, struct given_axis lat)
{
    const double height =
        trig_sincos(lat.centres[lat.count - 1]).sin - trig_sincos(lat.centres[0]).sin;
    const double step = remainder(lon.centres[1] - lon.centres[0], 360);
    return fabs(height) * MIN(fabs(step) * (double)lon.count, 360) * TRIG_RADIANS;
}

/* A mesh cell lies within the circle around its centre that holds its corners, if that circle is
 * less than a hemisphere. */
static struct lonlat_bounds bounds_of_polygon(const struct mesh *mesh, int32_t cell)
{
    vector corners[POLYGON_MAX_CORNERS];
    const struct polygon polygon = mesh_polygon(mesh, cell, corners);
    const vector centre = mesh_centre(mesh, cell);
    double sine = 0;
    for (int k = 0; k < polygon.count; k++) {
        if (vector_dot(centre, corners[k]) <= 0) {
            return (struct lonlat_bounds){0, 360, -90, 90};
        }
        sine = MAX(sine, vector_length(vector_cross(centre, corners[k])));
    }

    const double lat = mesh->lat[cell];
    const double cosine = trig_sincos(lat).cos;
    const double radius = TRIG_DEGREES * trig_atan2(sine, sqrt(MAX(1 - sine * sine, 0)));
    const double half_width =
        sine < cosine ? TRIG_DEGREES * trig_atan2(sine, sqrt(cosine * cosine - sine * sine)) : 180;
    return (struct lonlat_bounds){mesh->lon[cell] - half_width, mesh->lon[cell] + half_width,
                                  lat - radius, lat + radius};
}

/* Returns false for a cell that has no place. */
static bool find_bounds(struct region_request request, int32_t cell, struct lonlat_bounds *bounds)
{
    const ekman_grid *target = request.target;
    double lon;
    double lat;
    grid_centre(target, cell, &lon, &lat);
    if (!mesh_is_position(lon, lat)) {
        return false;
    }
    if (request.by_centres || grid_corner_count(target) == 0) {
        *bounds = (struct lonlat_bounds){lon, lon, lat, lat};
    } else if (target->zonal == NULL) {
        *bounds = bounds_of_polygon(&target->mesh, cell);
    } else {
        const struct zonal_sides sides = zonal_sides(target->zonal, grid_zonal_cell(target, cell));
        lon = trig_unwrap(lon, (sides.west + sides.east) / 2);
        *bounds = (struct lonlat_bounds){MIN(sides.west, lon), MAX(sides.east, lon),
                                         MIN(sides.south, lat), MAX(sides.north, lat)};
    }
    return true;
}

/* Includes the rows of a range of intervals of latitude, at a range of intervals of longitude that
 * may continue past either end of its axis. */
static ekman_status include_intervals(struct region_tiles *region, const struct zonal *source,
                                      struct index_range lats, struct index_range lons)
{
    const struct intervals *rows = &source->lat.intervals;
    int64_t ends[] = {MAX(lats.first, 0), MIN(lats.last, rows->count - 1)};
    for (int k = 0; k < 2; k++) {
        ends[k] = intervals_cell(rows, ends[k] - (intervals_cell(rows, ends[k]) == INTERVALS_GAP));
    }
    const struct index_range row_range = {MIN(ends[0], ends[1]), MAX(ends[0], ends[1])};

    const int64_t count = source->lon.intervals.count;
    const int64_t first = numbers_wrap(lons.first, count);
    const int64_t last = first + lons.last - lons.first;
    TRY(region_tiles_include(region, row_range, (struct index_range){first, last}));
    return region_tiles_include(region, row_range, (struct index_range){0, last - count});
}

static ekman_status include_bounds(struct region_tiles *region, const struct zonal *source,
                                   struct lonlat_bounds bounds, double lat_margin)
{
    const struct intervals *rows = &source->lat.intervals;
    const struct intervals *columns = &source->lon.intervals;
    const struct index_range lats = {
        intervals_find_lat(rows, bounds.south - lat_margin) - REGION_MARGIN,
        intervals_find_lat(rows, bounds.north + lat_margin) + REGION_MARGIN};
    const struct index_range lons = {intervals_find_lon(columns, bounds.west) - REGION_MARGIN,
                                     intervals_find_lon(columns, bounds.east) + REGION_MARGIN};
    TRY(include_intervals(region, source, lats, lons));

    /* A stencil continues on the far side of a pole, and a pole's value is the mean of a row. */
    const struct index_range circle = {0, columns->count - 1};
    const int64_t last = rows->count - 1;
    if (lats.first < 0 && zonal_is_closed(source)) {
        TRY(include_intervals(region, source, (struct index_range){0, REGION_MARGIN}, circle));
    }
    if (lats.last > last && zonal_is_closed(source)) {
        TRY(include_intervals(region, source, (struct index_range){last - REGION_MARGIN, last},
                              circle));
    }
    return EKMAN_OK;
}

/* Returns degrees. On a meridian w radians away from a point, the nearest place lies up to about
 * w^2 / 4 radians nearer to the pole, which is many rows if they are much finer than the columns.
 */
static double margin_of_latitude(const struct lonlat_axis *lon)
{
    double widest = 0;
    for (size_t k = 0; k < (size_t)lon->count; k++) {
        widest = MAX(widest, fabs(lon->bounds[2 * k + 1] - lon->bounds[2 * k]));
    }
    return widest * widest * TRIG_RADIANS / 4;
}

ekman_status region_begin_on_axes(ekman_runtime *runtime, struct arena *owner,
                                  struct region_request request, struct given_axis lon,
                                  struct given_axis lat, ekman_grid **grid)
{
    const struct grid_shape shape = {2, {lat.count, lon.count}};
    bool is_whole = request.target == NULL || !region_suits(shape);
    if (!is_whole) {
        TRY(region_needs_most(request, shape, estimate_area(lon, lat), &is_whole));
    }
    if (is_whole) {
        return grid_begin(runtime, owner, shape, NULL, grid);
    }

    struct arena *scratch;
    struct zonal *source;
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(zonal_create(scratch, lon, lat, &source));
    struct region_tiles region = {
        .scratch = scratch, .rows = lat.count, .columns = lon.count, .lon = &source->lon};
    const double lat_margin = margin_of_latitude(&source->lon);
    for (int32_t cell = 0; cell < request.target->distribution->count; cell++) {
        struct lonlat_bounds bounds;
        if (find_bounds(request, cell, &bounds)) {
            TRY(include_bounds(&region, source, bounds, lat_margin));
        }
    }
    TRY(region_tiles_begin_grid(runtime, &region, owner, grid));
    arena_destroy(scratch);
    return EKMAN_OK;
}
