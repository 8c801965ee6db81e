/* Stepping on a zonal grid. */
#include "weights/zonal_stencil.h"

#include "sphere/trig.h"

static const struct tick NO_TICK = {.exists = false};

static struct tick column_tick(const struct zonal *zonal, int32_t row, int64_t interval)
{
    const struct ruler *ruler = zonal_columns(zonal, row);
    const int32_t column = ruler_cell(ruler, interval);
    const double middle = (ruler_edge(ruler, interval) + ruler_edge(ruler, interval + 1)) / 2;
    const double centre = zonal_centre_lon(zonal, (struct zonal_cell){row, column});
    return (struct tick){true, column, interval, trig_unwrap(centre, middle)};
}

/* A gap's nearer neighbour in place of the gap. */
static int64_t out_of_gap(const struct ruler *ruler, int64_t interval, double degrees)
{
    if (ruler_cell(ruler, interval) != RULER_GAP) {
        return interval;
    }
    const double middle = (ruler_edge(ruler, interval) + ruler_edge(ruler, interval + 1)) / 2;
    return degrees < middle ? interval - 1 : interval + 1;
}

struct tick tick_at_lon(const struct zonal *zonal, int32_t row, double lon)
{
    const struct ruler *ruler = zonal_columns(zonal, row);
    return column_tick(zonal, row, out_of_gap(ruler, ruler_find_lon(ruler, lon), lon));
}

struct tick tick_of_row(const struct zonal *zonal, int32_t row)
{
    return (struct tick){true, row, zonal->lat.intervals[row], zonal->lat.centres[row]};
}

struct tick tick_next_lon(const struct zonal *zonal, int32_t row, struct tick tick, int direction)
{
    const struct ruler *ruler = zonal_columns(zonal, row);
    int64_t interval = tick.interval + direction;
    if (tick.exists && ruler_cell(ruler, interval) == RULER_GAP) {
        /* A ruler's last interval is the outside of a region; other gaps are bridged. */
        tick.exists = numbers_wrap(interval, ruler->count) != ruler->count - 1;
        interval += direction;
    }
    return tick.exists ? column_tick(zonal, row, interval) : NO_TICK;
}

/* Global grids often have bounds that stop just short of the poles. Within half a row they count
 * as reaching them, or there would be holes that no source cell could fill. */
static bool reaches_pole(const struct zonal *zonal, int direction)
{
    const struct ruler *ruler = &zonal->lat.ruler;
    const double *outer = &ruler->edges[direction > 0 ? ruler->count - 1 : 0];
    const double gap = direction > 0 ? 90 - outer[1] : outer[0] + 90;
    return zonal_is_closed(zonal) && gap < 0.49 * (outer[1] - outer[0]);
}

struct tick tick_next_lat(const struct zonal *zonal, struct tick tick, int direction)
{
    const struct ruler *ruler = &zonal->lat.ruler;
    bool beyond = fabs(tick.place) > 90;
    int64_t interval = tick.interval + (beyond ? -direction : direction);
    if (!beyond && (interval < 0 || interval >= ruler->count) && reaches_pole(zonal, direction)) {
        /* The outer row comes again, unless it lies on the pole or too near to tell from its image.
         */
        const double height = ruler->edges[tick.interval + 1] - ruler->edges[tick.interval];
        beyond = true;
        interval = 90 - fabs(tick.place) < height / 4 ? tick.interval - direction : tick.interval;
    }
    if (!tick.exists || interval < 0 || interval >= ruler->count) {
        return NO_TICK;
    }
    if (ruler->cells[interval] == RULER_GAP) {
        interval += beyond ? -direction : direction;
    }

    struct tick next = tick_of_row(zonal, ruler->cells[interval]);
    next.place = beyond ? 180 * direction - next.place : next.place;
    return next;
}

static bool holds(const struct ruler *ruler, int64_t interval, double degrees)
{
    const double low = ruler_edge(ruler, interval);
    const double high = ruler_edge(ruler, interval + 1);
    const double slack = POLYGON_SLACK / 2 * (high - low);
    return degrees >= low - slack && degrees <= high + slack;
}

struct tick tick_locate(const struct zonal *zonal, double lon, double lat)
{
    const struct ruler *rows = &zonal->lat.ruler;
    const int64_t interval = out_of_gap(rows, ruler_find_lat(rows, lat), lat);
    const bool in_cap = (lat > rows->edges[rows->count] && reaches_pole(zonal, 1)) ||
                        (lat < rows->edges[0] && reaches_pole(zonal, -1));
    if (!in_cap && !holds(rows, interval, lat)) {
        return NO_TICK;
    }

    const int32_t row = rows->cells[interval];
    const struct ruler *columns = zonal_columns(zonal, row);
    const bool in_column =
        holds(columns, out_of_gap(columns, ruler_find_lon(columns, lon), lon), lon);
    return in_column ? tick_of_row(zonal, row) : NO_TICK;
}

void ticks_around_lon(const struct zonal *zonal, int32_t row, double lon, int reach,
                      struct tick ticks[4])
{
    const struct tick own = tick_at_lon(zonal, row, lon);
    const int middle = own.place <= lon ? 1 : 2;
    ticks[0] = ticks[3] = NO_TICK;
    ticks[middle] = own;
    for (int k = middle + 1; k <= 1 + reach; k++) {
        ticks[k] = tick_next_lon(zonal, row, ticks[k - 1], 1);
    }
    for (int k = middle - 1; k >= 2 - reach; k--) {
        ticks[k] = tick_next_lon(zonal, row, ticks[k + 1], -1);
    }
}

void ticks_around_lat(const struct zonal *zonal, struct tick row, double lat, int reach,
                      struct tick ticks[4])
{
    const int middle = row.place <= lat ? 1 : 2;
    ticks[0] = ticks[3] = NO_TICK;
    ticks[middle] = row;
    for (int k = middle + 1; k <= 1 + reach; k++) {
        ticks[k] = tick_next_lat(zonal, ticks[k - 1], 1);
    }
    for (int k = middle - 1; k >= 2 - reach; k--) {
        ticks[k] = tick_next_lat(zonal, ticks[k + 1], -1);
    }
}
