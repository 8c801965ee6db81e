/* The dates of a variable's records, from its CF time coordinate or from the texts that WRF and
 * MPAS write. All calls are local. */
#ifndef IO_CF_TIME_COORDINATE_H
#define IO_CF_TIME_COORDINATE_H

#include "calendar/calendar.h"
#include "io/read/dataset.h"

/* The coordinate along `records` that the variable names, else that of the dimension, else such a
 * text; or null. */
const struct variable *time_coordinate_find(const struct variable *variable,
                                            const struct dimension *records);

struct dates {
    enum calendar calendar;

    /* A beginning and an end for each record, rising: those of its period or, twice, its instant.
     */
    moment *bounds;
    bool overlap; /* as a climatology's periods do; the records then have their instants */
};

ekman_status time_coordinate_read(const struct variable *coordinate, struct arena *arena,
                                  struct dates *dates);

#endif
