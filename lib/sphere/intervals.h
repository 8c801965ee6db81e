/* A ruler divides latitude or longitude into ascending intervals, each a cell's or a gap.
 *
 * One of longitude goes all the way round, and its interval numbers go on past either end:
 * interval k + count is interval k, 360 degrees further east.
 */
#ifndef SPHERE_INTERVALS_H
#define SPHERE_INTERVALS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/numbers.h"

enum {
    RULER_GAP = -1
};

struct ruler {
    int32_t count;
    const double *edges;  /* count + 1, in degrees; null for equal parts of the circle */
    const int32_t *cells; /* null if interval k is cell k */
    double start;         /* the first edge */
};

/* Brings an interval of longitude into the first turn, and returns the turns that it lay beyond.
 * Nearly all lie in that turn or the one before, and need no division. */
static inline int64_t ruler_unwind(const struct ruler *ruler, int64_t *interval)
{
    const int64_t before = *interval < 0;
    *interval += before * ruler->count;
    if (*interval >= 0 && *interval < ruler->count) {
        return -before;
    }
    const int64_t wrapped = numbers_wrap(*interval, ruler->count);
    const int64_t turns = (*interval - wrapped) / ruler->count;
    *interval = wrapped;
    return turns - before;
}

/* The lower edge of an interval. */
static inline double ruler_edge(const struct ruler *ruler, int64_t interval)
{
    const int64_t turns = interval != ruler->count ? ruler_unwind(ruler, &interval) : 0;
    return 360 * (double)turns + (ruler->edges != NULL
                                      ? ruler->edges[interval]
                                      : ruler->start + 360.0 * (double)interval / ruler->count);
}

static inline int32_t ruler_cell(const struct ruler *ruler, int64_t interval)
{
    (void)ruler_unwind(ruler, &interval);
    return ruler->cells != NULL ? ruler->cells[interval] : (int32_t)interval;
}

/* The interval that holds a latitude, or else the nearest one. */
int32_t ruler_find_lat(const struct ruler *ruler, double lat);

/* The interval that holds a longitude, in whichever turn that lies. */
int64_t ruler_find_lon(const struct ruler *ruler, double lon);

#endif
