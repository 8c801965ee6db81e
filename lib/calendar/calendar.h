/* Dates in the CF calendars. The Gregorian one is proleptic, and every calendar has a year 0. */
#ifndef CALENDAR_CALENDAR_H
#define CALENDAR_CALENDAR_H

#include <stdint.h>

#include "base/arena.h"

enum calendar {
    CALENDAR_GREGORIAN,
    CALENDAR_JULIAN,
    CALENDAR_NOLEAP,
    CALENDAR_ALL_LEAP,
    CALENDAR_360_DAY,
};

/* Microseconds since 0000-01-01 00:00:00 in some calendar. */
typedef int64_t moment;

#define MOMENT_SECOND ((moment)1000000)
#define MOMENT_DAY (86400 * MOMENT_SECOND)

/* Where dates saturate, either side of year 0: in about 140,000 years. */
#define MOMENT_MAX (51000000 * MOMENT_DAY)

enum {
    CALENDAR_MAX_YEARS = 100000 /* either side of year 0, so that differences fit a moment */
};

struct date {
    int year;
    int month; /* from 1 */
    int day;   /* from 1 */
    int hour;
    int minute;
    int second;
    int microsecond;
};

/* Knows XIOS's names and CF's, in either case. */
bool calendar_named(const char *name, enum calendar *calendar);

/* CF's name, for times that are not before `earliest`: "gregorian" is right only from 1582 on. */
const char *calendar_cf_name(enum calendar calendar, moment earliest);

/* Whether the calendar has such a date. */
bool calendar_has(enum calendar calendar, struct date date);

/* Months and days past their end run on into the next. */
moment calendar_moment(enum calendar calendar, struct date date);
struct date calendar_date(enum calendar calendar, moment when);

struct date_text {
    char text[40];
};

/* "2000-01-31 06:00:00", with a fraction if there is one. */
struct date_text calendar_text(enum calendar calendar, moment when);

/* Appends `format` with %y %mo %d %h %mi %s replaced. Refuses any other code. */
ekman_status calendar_format(struct arena *arena, char **text, const char *format,
                             enum calendar calendar, moment when);

#endif
