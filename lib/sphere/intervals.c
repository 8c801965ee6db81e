/* Finding intervals. */
#include "sphere/intervals.h"

#include <math.h>
#include <stddef.h>

static int32_t find(const struct ruler *ruler, double degrees)
{
    /* Most rulers are nearly even, so proportion finds the interval or one beside it. */
    const double *edges = ruler->edges;
    const double span = edges != NULL ? edges[ruler->count] - ruler->start : 360;
    const double place = (degrees - ruler->start) * (ruler->count / span);
    const int32_t guess = (int32_t)CLAMP(place, 0, ruler->count - 1);
    if (edges != NULL
            ? edges[guess] <= degrees && degrees < edges[guess + 1]
            : ruler_edge(ruler, guess) <= degrees && degrees < ruler_edge(ruler, guess + 1)) {
        return guess;
    }

    int32_t low = 0;
    for (int32_t count = ruler->count; count > 1; count -= count / 2) {
        low += ruler_edge(ruler, low + count / 2) <= degrees ? count / 2 : 0;
    }
    return low;
}

int32_t ruler_find_lat(const struct ruler *ruler, double lat)
{
    return find(ruler, lat);
}

int64_t ruler_find_lon(const struct ruler *ruler, double lon)
{
    if (lon >= ruler->start && lon < ruler->start + 360) {
        return find(ruler, lon);
    }
    const bool is_turn_before = lon < ruler->start && lon >= ruler->start - 360;
    const double turns = is_turn_before ? -1 : floor((lon - ruler->start) / 360);
    return (int64_t)turns * ruler->count + find(ruler, lon - 360 * turns);
}
