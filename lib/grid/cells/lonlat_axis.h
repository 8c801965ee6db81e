/* An axis of longitude or latitude: its cells in the order given, and the ruler that they form. */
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
    int32_t *interval_of;    /* each cell's; cells a whole turn apart share one */
    int32_t *next_duplicate; /* the next cell with the same interval, or -1 */
    int32_t duplicate_count;
    int32_t repaired_count;
    bool inferred; /* no bounds were given */
    bool closed;   /* longitude: it goes all the way round */
    bool gaussian;
};

/* Whether `cell` lies a whole turn from another, which stands for both. */
static inline bool lonlat_axis_is_duplicate(const struct lonlat_axis *axis, int32_t cell)
{
    return intervals_cell(&axis->intervals, axis->interval_of[cell]) != cell;
}

/* Both refuse an impossible axis. `bounds` may be null; junk ones are replaced. */
ekman_status lonlat_axis_create_lon(struct arena *arena, int64_t count, const double *centres,
                                    const double *bounds, struct lonlat_axis *axis);

/* If the rows go all the way `round`, inferred bounds near a pole reach it. */
ekman_status lonlat_axis_create_lat(struct arena *arena, int64_t count, const double *centres,
                                    const double *bounds, bool round, struct lonlat_axis *axis);

#endif
