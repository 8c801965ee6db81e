/* An axis of latitude or longitude, divided into ascending intervals. Each is a cell or a gap.
 *
 * An axis of longitude covers 360 degrees, and its interval numbers continue past either end:
 * interval k + count is interval k, 360 degrees further east.
 */
#ifndef SPHERE_INTERVALS_H
#define SPHERE_INTERVALS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/numbers.h"

enum {
    INTERVALS_GAP = -1
};

struct intervals {
    int32_t count;
    const double *edges;  /* count + 1, in degrees; null for equal parts of the circle */
    const int32_t *cells; /* null if interval k is cell k */
    double start;         /* the first edge */
};

/* Brings an interval of longitude into the first turn, and returns the turns that it lay beyond.
 * Nearly all lie in that turn or the one before, and need no division. */
static inline int64_t intervals_unwind(const struct intervals *intervals, int64_t *interval)
{
    const int64_t before = *interval < 0;
    *interval += before * intervals->count;
    if (*interval >= 0 && *interval < intervals->count) {
        return -before;
    }
    const int64_t wrapped = numbers_wrap(*interval, intervals->count);
    const int64_t turns = (*interval - wrapped) / intervals->count;
    *interval = wrapped;
    return turns - before;
}

/* Returns the lower edge of an interval, in degrees. */
static inline double intervals_edge(const struct intervals *intervals, int64_t interval)
{
    const int64_t turns = interval != intervals->count ? intervals_unwind(intervals, &interval) : 0;
    return 360 * (double)turns +
           (intervals->edges != NULL
                ? intervals->edges[interval]
                : intervals->start + 360.0 * (double)interval / intervals->count);
}

static inline int32_t intervals_cell(const struct intervals *intervals, int64_t interval)
{
    (void)intervals_unwind(intervals, &interval);
    return intervals->cells != NULL ? intervals->cells[interval] : (int32_t)interval;
}

/* Returns the interval that holds a latitude, or else the nearest one. */
int32_t intervals_find_lat(const struct intervals *intervals, double lat);

/* Returns the interval that holds a longitude, which may lie outside the first 360 degrees. */
int64_t intervals_find_lon(const struct intervals *intervals, double lon);

#endif
