/* A ruler divides latitude or longitude into ascending intervals, each a cell's or a gap.
 *
 * One of longitude goes all the way round, and its interval numbers go on past either end:
 * interval k + count is interval k, 360 degrees further east.
 */
#ifndef SPHERE_RULER_H
#define SPHERE_RULER_H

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

/* The lower edge of an interval. */
static inline double ruler_edge(const struct ruler *ruler, int64_t interval)
{
    double turns = 0;
    if (interval < 0 || interval > ruler->count) {
        const int64_t wrapped = numbers_wrap(interval, ruler->count);
        const int64_t whole_turns = (interval - wrapped) / ruler->count;
        turns = (double)whole_turns;
        interval = wrapped;
    }
    return 360 * turns + (ruler->edges != NULL
                              ? ruler->edges[interval]
                              : ruler->start + 360.0 * (double)interval / ruler->count);
}

static inline int32_t ruler_cell(const struct ruler *ruler, int64_t interval)
{
    if (interval < 0 || interval >= ruler->count) {
        interval = numbers_wrap(interval, ruler->count);
    }
    return ruler->cells != NULL ? ruler->cells[interval] : (int32_t)interval;
}

/* The interval that holds a latitude, or else the nearest one. */
int32_t ruler_find_lat(const struct ruler *ruler, double lat);

/* The interval that holds a longitude, in whichever turn that lies. */
int64_t ruler_find_lon(const struct ruler *ruler, double lon);

#endif
