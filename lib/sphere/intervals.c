/* Finds the interval that holds a latitude or a longitude. */
#include "sphere/intervals.h"

#include <math.h>

static int32_t find(const struct intervals *intervals, double degrees)
{
    /* Most axes are nearly uniform, so a linear guess finds the interval or its neighbour. */
    const double *edges = intervals->edges;
    const double span = edges != NULL ? edges[intervals->count] - intervals->start : 360;
    const double place = (degrees - intervals->start) * (intervals->count / span);
    const int32_t guess = (int32_t)CLAMP(place, 0, intervals->count - 1);
    if (edges != NULL ? edges[guess] <= degrees && degrees < edges[guess + 1]
                      : intervals_edge(intervals, guess) <= degrees &&
                            degrees < intervals_edge(intervals, guess + 1)) {
        return guess;
    }

    int32_t low = 0;
    for (int32_t count = intervals->count; count > 1; count -= count / 2) {
        low += intervals_edge(intervals, low + count / 2) <= degrees ? count / 2 : 0;
    }
    return low;
}

int32_t intervals_find_lat(const struct intervals *intervals, double lat)
{
    return find(intervals, lat);
}

int64_t intervals_find_lon(const struct intervals *intervals, double lon)
{
    if (lon >= intervals->start && lon < intervals->start + 360) {
        return find(intervals, lon);
    }
    const bool is_turn_before = lon < intervals->start && lon >= intervals->start - 360;
    const double turns = is_turn_before ? -1 : floor((lon - intervals->start) / 360);
    return (int64_t)turns * intervals->count + find(intervals, lon - 360 * turns);
}
