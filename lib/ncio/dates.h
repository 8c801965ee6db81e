/* The dates of a variable's records, from its CF time coordinate. All calls are local. */
#ifndef NCIO_DATES_H
#define NCIO_DATES_H

#include "calendar/calendar.h"
#include "ncio/dataset.h"

/* The coordinate along `records` that the variable names, else that of the dimension; or null. */
const struct variable *dates_coordinate(const struct variable *variable,
                                        const struct dimension *records);

/* The name of a coordinate's calendar, which is "standard" unless it says otherwise. */
const char *dates_calendar(const struct variable *coordinate);

/* Gives a beginning and an end for each record, rising: the bounds of its period or, twice, its
 * instant. Refuses another calendar. */
ekman_status dates_read(const struct variable *coordinate, enum calendar calendar,
                        struct arena *arena, moment **bounds);

#endif
