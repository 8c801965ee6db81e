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

/* Dates saturate at this distance before and after year 0, which is about 140,000 years. */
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

/* Finds a calendar by its name in XIOS or CF, in upper or lower case. */
bool calendar_named(const char *name, enum calendar *calendar);

/* Returns CF's name for times from `earliest` on. The name "gregorian" is right only after 1582. */
const char *calendar_cf_name(enum calendar calendar, moment earliest);

/* Whether the calendar has such a date. */
bool calendar_has(enum calendar calendar, struct date date);

/* A month or a day beyond its range carries over into the next year or month. */
moment calendar_moment(enum calendar calendar, struct date date);
struct date calendar_date(enum calendar calendar, moment when);

/* Reads a date such as "2000-01-31 06:00:00.25", which may end after any of its parts. A 'T' or '_'
 * may precede the time, which may also be written 0600 or 060000. Returns what follows, which
 * includes any decimals after the sixth; or null if the text does not begin with a year. */
const char *calendar_scan_date(const char *text, struct date *date);

struct date_text {
    char text[40];
};

/* Writes "2000-01-31 06:00:00", with a fraction if there is one. */
struct date_text calendar_text(enum calendar calendar, moment when);

/* Appends `format` with %y %mo %d %h %mi %s replaced. Any other code is an error. */
ekman_status calendar_format(struct arena *arena, char **text, const char *format,
                             enum calendar calendar, moment when);

#endif
