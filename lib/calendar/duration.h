/* Lengths of time as users write them, and adding them to dates. */
#ifndef CALENDAR_DURATION_H
#define CALENDAR_DURATION_H

#include "calendar/calendar.h"

enum duration_unit {
    DURATION_YEARS,
    DURATION_MONTHS,
    DURATION_DAYS,
    DURATION_HOURS,
    DURATION_MINUTES,
    DURATION_SECONDS,
    DURATION_STEPS,
    DURATION_UNITS,
};

/* The years and months add up to a whole number of months. Any part may be negative. */
struct duration {
    double parts[DURATION_UNITS];
};

/* A duration once the time step is known. */
struct span {
    int64_t months;
    moment rest;
};

/* Reads "1mo", "1d 12h", "1mo-1ts". The message quotes the text. */
ekman_status duration_parse(struct fault *fault, const char *text, struct duration *duration);

/* Reads a date as calendar_scan_date does, and an optional shift such as "+ 1d" after it. It
 * accepts a date that exists in any calendar. */
ekman_status duration_parse_date(struct fault *fault, const char *text, struct date *date,
                                 struct duration *shift);

/* Reads such a date in a known calendar, and adds its shift. */
ekman_status duration_date(struct fault *fault, const char *text, enum calendar calendar,
                           moment step, moment *when);

/* Returns the same length with steps replaced by multiples of `step`, in the units that it has. */
struct duration duration_without_steps(struct duration duration, struct duration step);

/* Rejects a duration that is too long, or is not a whole number of microseconds. */
ekman_status duration_span(struct fault *fault, struct duration duration, moment step,
                           struct span *span);

/* Returns `from` + `times` x `span`, adding the months first. It saturates at MOMENT_MAX. */
moment span_after(enum calendar calendar, moment from, struct span span, int64_t times);

struct duration_text {
    char text[200];
};

/* These write a duration for the XML, "1d12h", and for CF, "1 d 12 h". CF has no unit for steps. */
struct duration_text duration_text(struct duration duration);
struct duration_text duration_cf_text(struct duration duration);

#endif
