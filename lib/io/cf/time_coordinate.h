/* The dates of a variable's records, from its CF time coordinate or from the texts that WRF and
 * MPAS write. All calls are local. */
#ifndef IO_CF_TIME_COORDINATE_H
#define IO_CF_TIME_COORDINATE_H

#include "calendar/calendar.h"
#include "io/read/dataset.h"

/* Finds the time coordinate along `records` that the variable names, else that of the dimension,
 * else a variable with dates as text. Returns null if there is none. */
const struct variable *time_coordinate_find(const struct variable *variable,
                                            const struct dimension *records);

struct dates {
    enum calendar calendar;

    /* The beginning and the end of each record, increasing. They are equal for an instant. */
    moment *bounds;
    bool overlap; /* the periods overlap, as in a climatology, so `bounds` holds instants */
};

ekman_status time_coordinate_read(const struct variable *coordinate, struct arena *arena,
                                  struct dates *dates);

#endif
