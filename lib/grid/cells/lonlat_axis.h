/* An axis of longitude or latitude: its cells in the order given, and as sorted intervals. */
#ifndef GRID_CELLS_LONLAT_AXIS_H
#define GRID_CELLS_LONLAT_AXIS_H

#include "base/arena.h"
#include "sphere/intervals.h"

enum {
    LONLAT_AXIS_MAX_CELLS = 1 << 24 /* 2.4 m at the equator */
};

struct lonlat_axis {
    int32_t count;
    double *centres;
    double *bounds; /* two a cell, in the direction of the axis */
    struct intervals intervals;
    int32_t *interval_of;    /* by cell; cells 360 degrees apart have the same interval */
    int32_t *next_duplicate; /* the next cell with the same interval, from its source on, or -1 */
    int32_t duplicate_count;
    int32_t repaired_count;
    bool inferred; /* no bounds were given */
    bool closed;   /* the longitudes go all the way round */
    bool gaussian;
};

/* Whether `cell` is a duplicate: the source of its interval is a cell 360 degrees away. */
static inline bool lonlat_axis_is_duplicate(const struct lonlat_axis *axis, int32_t cell)
{
    return intervals_cell(&axis->intervals, axis->interval_of[cell]) != cell;
}

/* An axis as a caller or a file gives it. */
struct given_axis {
    int64_t count;
    const double *centres;
    const double *bounds; /* two a cell, or null */
};

/* Each rejects an impossible axis, and replaces invalid bounds. If the rows go all the way round
 * (`is_closed`), inferred bounds near a pole reach it. */
ekman_status lonlat_axis_create_lon(struct arena *arena, struct given_axis given,
                                    struct lonlat_axis *axis);
ekman_status lonlat_axis_create_lat(struct arena *arena, struct given_axis given, bool is_closed,
                                    struct lonlat_axis *axis);

#endif
