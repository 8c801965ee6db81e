/* Finds the rows and columns around a point on a zonal grid. */
#include "weights/zonal_stencil.h"

#include "sphere/trig.h"

static const struct axis_point NO_POINT = {.exists = false};

static double middle_of(const struct intervals *intervals, int64_t interval)
{
    return (intervals_edge(intervals, interval) + intervals_edge(intervals, interval + 1)) / 2;
}

static struct axis_point column_point(const struct zonal *zonal, int32_t row, int64_t interval)
{
    const struct intervals *intervals = zonal_columns(zonal, row);
    const int32_t column = intervals_cell(intervals, interval);
    const double centre = zonal_centre_lon(zonal, (struct zonal_cell){row, column});
    return (struct axis_point){true, column, interval,
                               trig_unwrap(centre, middle_of(intervals, interval))};
}

/* Returns the interval or, if that is a gap, its neighbour that is nearer to `degrees`. */
static int64_t out_of_gap(const struct intervals *intervals, int64_t interval, double degrees)
{
    if (intervals_cell(intervals, interval) != INTERVALS_GAP) {
        return interval;
    }
    return degrees < middle_of(intervals, interval) ? interval - 1 : interval + 1;
}

struct axis_point zonal_stencil_at_lon(const struct zonal *zonal, int32_t row, double lon)
{
    const struct intervals *intervals = zonal_columns(zonal, row);
    return column_point(zonal, row, out_of_gap(intervals, intervals_find_lon(intervals, lon), lon));
}

struct axis_point zonal_stencil_of_row(const struct zonal *zonal, int32_t row)
{
    return (struct axis_point){true, row, zonal->lat.interval_of[row], zonal->lat.centres[row]};
}

struct axis_point zonal_stencil_next_lon(const struct zonal *zonal, int32_t row,
                                         struct axis_point from, int direction)
{
    const struct intervals *intervals = zonal_columns(zonal, row);
    int64_t interval = from.interval + direction;
    if (from.exists && intervals_cell(intervals, interval) == INTERVALS_GAP) {
        /* A row's last interval is the outside of a region; other gaps are bridged. */
        from.exists = numbers_wrap(interval, intervals->count) != intervals->count - 1;
        interval += direction;
    }
    return from.exists ? column_point(zonal, row, interval) : NO_POINT;
}

/* Global grids often have bounds that stop just short of the poles. Within half a row they count
 * as reaching them, or there would be holes that no source cell could fill. */
static bool reaches_pole(const struct zonal *zonal, int direction)
{
    const struct intervals *intervals = &zonal->lat.intervals;
    const double *outer = &intervals->edges[direction > 0 ? intervals->count - 1 : 0];
    const double gap = direction > 0 ? 90 - outer[1] : outer[0] + 90;
    return zonal_is_closed(zonal) && gap < 0.49 * (outer[1] - outer[0]);
}

struct axis_point zonal_stencil_next_lat(const struct zonal *zonal, struct axis_point from,
                                         int direction)
{
    const struct intervals *intervals = &zonal->lat.intervals;
    bool beyond = fabs(from.place) > 90;
    int64_t interval = from.interval + (beyond ? -direction : direction);
    if (!beyond && (interval < 0 || interval >= intervals->count) &&
        reaches_pole(zonal, direction)) {
        /* The outer row comes again, unless it lies on or very near the pole. */
        const double height = intervals->edges[from.interval + 1] - intervals->edges[from.interval];
        beyond = true;
        interval = 90 - fabs(from.place) < height / 4 ? from.interval - direction : from.interval;
    }
    if (!from.exists || interval < 0 || interval >= intervals->count) {
        return NO_POINT;
    }
    if (intervals->cells[interval] == INTERVALS_GAP) {
        interval += beyond ? -direction : direction;
    }

    struct axis_point next = zonal_stencil_of_row(zonal, intervals->cells[interval]);
    next.place = beyond ? 180 * direction - next.place : next.place;
    return next;
}

static bool holds(const struct intervals *intervals, int64_t interval, double degrees)
{
    const double low = intervals_edge(intervals, interval);
    const double high = intervals_edge(intervals, interval + 1);
    const double slack = POLYGON_SLACK / 2 * (high - low);
    return degrees >= low - slack && degrees <= high + slack;
}

struct axis_point zonal_stencil_locate(const struct zonal *zonal, double lon, double lat)
{
    const struct intervals *rows = &zonal->lat.intervals;
    const int64_t interval = out_of_gap(rows, intervals_find_lat(rows, lat), lat);
    const bool in_cap = (lat > rows->edges[rows->count] && reaches_pole(zonal, 1)) ||
                        (lat < rows->edges[0] && reaches_pole(zonal, -1));
    if (!in_cap && !holds(rows, interval, lat)) {
        return NO_POINT;
    }

    const int32_t row = rows->cells[interval];
    const struct intervals *columns = zonal_columns(zonal, row);
    const bool in_column =
        holds(columns, out_of_gap(columns, intervals_find_lon(columns, lon), lon), lon);
    return in_column ? zonal_stencil_of_row(zonal, row) : NO_POINT;
}

void zonal_stencil_around_lon(const struct zonal *zonal, int32_t row, double lon, int reach,
                              struct axis_point points[4])
{
    const struct axis_point own = zonal_stencil_at_lon(zonal, row, lon);
    const int middle = own.place <= lon ? 1 : 2;
    points[0] = points[3] = NO_POINT;
    points[middle] = own;
    for (int k = middle + 1; k <= 1 + reach; k++) {
        points[k] = zonal_stencil_next_lon(zonal, row, points[k - 1], 1);
    }
    for (int k = middle - 1; k >= 2 - reach; k--) {
        points[k] = zonal_stencil_next_lon(zonal, row, points[k + 1], -1);
    }
}

void zonal_stencil_around_lat(const struct zonal *zonal, struct axis_point row, double lat,
                              int reach, struct axis_point points[4])
{
    const int middle = row.place <= lat ? 1 : 2;
    points[0] = points[3] = NO_POINT;
    points[middle] = row;
    for (int k = middle + 1; k <= 1 + reach; k++) {
        points[k] = zonal_stencil_next_lat(zonal, points[k - 1], 1);
    }
    for (int k = middle - 1; k >= 2 - reach; k--) {
        points[k] = zonal_stencil_next_lat(zonal, points[k + 1], -1);
    }
}
