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

/* Years and months come to whole months. Any part may be negative. */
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

/* Reads "2000-01-01 00:00:00", as much of it as is given, and perhaps "+ 1d" after it. The
 * calendar is not known yet, so duration_date tells whether there is such a date. */
ekman_status duration_parse_date(struct fault *fault, const char *text, struct date *date,
                                 struct duration *shift);

/* Both steps, for a known calendar and time step. */
ekman_status duration_date(struct fault *fault, const char *text, enum calendar calendar,
                           moment step, moment *when);

/* The same length with steps replaced by multiples of `step`, in the units that it has. */
struct duration duration_without_steps(struct duration duration, struct duration step);

/* Refuses one that is too long, or not a whole number of microseconds. */
ekman_status duration_span(struct fault *fault, struct duration duration, moment step,
                           struct span *span);

/* `from` + `times` x `span`, the months first. It saturates far beyond CALENDAR_MAX_YEARS. */
moment span_after(enum calendar calendar, moment from, struct span span, int64_t times);

struct duration_text {
    char text[200];
};

/* As the XML has it, "1d12h"; and as CF has it, "1 d 12 h", which knows no steps. */
struct duration_text duration_text(struct duration duration);
struct duration_text duration_cf_text(struct duration duration);

#endif
