/* Reading, writing and adding lengths of time. */
#include "calendar/duration.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "base/text.h"

static const struct {
    const char *name;
    const char *cf_name;
    moment length; /* 0 if it depends on the calendar or the time step */
} UNITS[DURATION_UNITS] = {
    [DURATION_YEARS] = {"y", "yr", 0},
    [DURATION_MONTHS] = {"mo", "month", 0},
    [DURATION_DAYS] = {"d", "d", MOMENT_DAY},
    [DURATION_HOURS] = {"h", "h", 3600 * MOMENT_SECOND},
    [DURATION_MINUTES] = {"mi", "min", 60 * MOMENT_SECOND},
    [DURATION_SECONDS] = {"s", "s", MOMENT_SECOND},
    [DURATION_STEPS] = {"ts", "ts", 0},
};

/* How far from a whole number a decimal fraction of a unit may fall, relative to its size: it is
 * rounded when it is read, and again when it is multiplied. */
static const double DECIMAL_ROUNDING = 4 * DBL_EPSILON;

static const int64_t MAX_MONTHS = 12 * (int64_t)CALENDAR_MAX_YEARS;
static const moment MAX_REST = 366 * MOMENT_DAY * CALENDAR_MAX_YEARS;

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

/* Reads a signed number and its unit. Returns what follows, or null. */
static const char *scan_part(const char *text, struct duration *duration)
{
    const double sign = *text == '-' ? -1 : 1;
    text = skip_blanks(text + (*text == '-' || *text == '+'));

    double number;
    const size_t digits = text_scan_number(text, "eE", &number);
    if (digits == 0) {
        return NULL;
    }
    text = skip_blanks(text + digits);

    for (int unit = 0; unit < DURATION_UNITS; unit++) {
        const size_t length = strlen(UNITS[unit].name);
        if (strncmp(text, UNITS[unit].name, length) == 0) {
            duration->parts[unit] += sign * number;
            return isfinite(duration->parts[unit]) ? skip_blanks(text + length) : NULL;
        }
    }
    return NULL;
}

static bool scan_duration(const char *text, struct duration *duration)
{
    *duration = (struct duration){0};
    text = skip_blanks(text);
    do {
        text = scan_part(text, duration);
    } while (text != NULL && *text != '\0');
    return text != NULL;
}

static bool is_whole(double number, double size)
{
    return fabs(number - round(number)) <= DECIMAL_ROUNDING * size;
}

static double months_in(struct duration duration)
{
    return 12 * duration.parts[DURATION_YEARS] + duration.parts[DURATION_MONTHS];
}

static ekman_status check_months(struct fault *fault, const char *text, struct duration duration)
{
    const double months = months_in(duration);
    if (!is_whole(months, fabs(months))) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "'%.80s' is not a whole number of months", text);
    }
    return EKMAN_OK;
}

ekman_status duration_parse(struct fault *fault, const char *text, struct duration *duration)
{
    if (!scan_duration(text, duration)) {
        return FAIL(fault, EKMAN_ERROR_INPUT,
                    "'%.80s' is not a duration: write numbers with the units y mo d h mi s ts, "
                    "such as 1d or 1h30mi",
                    text);
    }
    return check_months(fault, text, *duration);
}

ekman_status duration_parse_date(struct fault *fault, const char *text, struct date *date,
                                 struct duration *shift)
{
    *shift = (struct duration){0};
    const char *rest = calendar_scan_date(skip_blanks(text), date);
    rest = rest != NULL ? skip_blanks(rest) : NULL;
    const bool is_shifted = rest != NULL && (*rest == '+' || *rest == '-');
    if (rest == NULL || (is_shifted ? !scan_duration(rest + 1, shift) : *rest != '\0')) {
        return FAIL(fault, EKMAN_ERROR_INPUT,
                    "'%.80s' is not a date: write it as 2000-01-31 06:00:00", text);
    }
    if (*rest == '-') {
        for (int unit = 0; unit < DURATION_UNITS; unit++) {
            shift->parts[unit] = 0 - shift->parts[unit];
        }
    }

    if (!calendar_has(CALENDAR_ALL_LEAP, *date) && !calendar_has(CALENDAR_360_DAY, *date)) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "'%.80s' is not a date in any calendar", text);
    }
    return check_months(fault, text, *shift);
}

ekman_status duration_date(struct fault *fault, const char *text, enum calendar calendar,
                           moment step, moment *when)
{
    struct date date;
    struct duration shift;
    TRY(duration_parse_date(fault, text, &date, &shift));
    if (!calendar_has(calendar, date)) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "'%.80s' is not a date in the %s calendar", text,
                    calendar_cf_name(calendar, MOMENT_MAX));
    }

    struct span span;
    TRY(duration_span(fault, shift, step, &span));
    *when = span_after(calendar, calendar_moment(calendar, date), span, 1);
    if (!calendar_has(calendar, calendar_date(calendar, *when))) {
        return FAIL(fault, EKMAN_ERROR_LIMIT, "'%.80s' is more than %d years from year 0", text,
                    CALENDAR_MAX_YEARS);
    }
    return EKMAN_OK;
}

struct duration duration_without_steps(struct duration duration, struct duration step)
{
    for (int unit = 0; unit < DURATION_STEPS; unit++) {
        duration.parts[unit] += duration.parts[DURATION_STEPS] * step.parts[unit];
    }
    duration.parts[DURATION_STEPS] = 0;
    return duration;
}

ekman_status duration_span(struct fault *fault, struct duration duration, moment step,
                           struct span *span)
{
    if (duration.parts[DURATION_STEPS] != 0 && step <= 0) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "'%s' counts time steps, whose length is not known",
                    duration_text(duration).text);
    }

    *span = (struct span){0};
    double size = 0;
    bool fits = fabs(months_in(duration)) <= (double)MAX_MONTHS;
    for (int unit = DURATION_DAYS; fits && unit < DURATION_UNITS; unit++) {
        const moment length = unit == DURATION_STEPS ? MAX(step, 1) : UNITS[unit].length;
        const double count = duration.parts[unit];
        size += fabs(count) * (double)length;
        fits = size <= (double)MAX_REST;
        if (fits) {
            /* Whole units are multiplied exactly, however many there are. */
            const double fraction = (count - trunc(count)) * (double)length;
            if (!is_whole(fraction, fabs(count) * (double)length)) {
                return FAIL(fault, EKMAN_ERROR_INPUT, "'%s' is not a whole number of microseconds",
                            duration_text(duration).text);
            }
            span->rest += (int64_t)count * length + llround(fraction);
        }
    }
    if (!fits) {
        return FAIL(fault, EKMAN_ERROR_LIMIT, "'%s' is longer than %d years",
                    duration_text(duration).text, CALENDAR_MAX_YEARS);
    }

    span->months = llround(months_in(duration));
    return check_months(fault, duration_text(duration).text, duration);
}

/* Returns the product, clamped to the range from -max to max. */
static int64_t multiply_up_to(int64_t a, int64_t b, int64_t max)
{
    int64_t product;
    if (__builtin_mul_overflow(a, b, &product)) {
        return (a < 0) != (b < 0) ? -max : max;
    }
    return CLAMP(product, -max, max);
}

moment span_after(enum calendar calendar, moment from, struct span span, int64_t times)
{
    if (span.months != 0) {
        struct date date = calendar_date(calendar, from);
        date.month += (int)multiply_up_to(span.months, times, INT32_MAX / 2);
        from = calendar_moment(calendar, date);
    }

    const moment rest = multiply_up_to(span.rest, times, INT64_MAX);
    moment sum;
    if (__builtin_add_overflow(from, rest, &sum)) {
        sum = rest;
    }
    return CLAMP(sum, -MOMENT_MAX, MOMENT_MAX);
}

static struct duration_text write_duration(struct duration duration, bool is_for_cf)
{
    struct duration_text written = {""};
    const char *blank = is_for_cf ? " " : "";
    size_t length = 0;
    for (int unit = 0; unit < DURATION_UNITS && length < sizeof written.text; unit++) {
        if (duration.parts[unit] != 0) {
            length +=
                (size_t)snprintf(written.text + length, sizeof written.text - length, "%s%s%s%s",
                                 length > 0 ? blank : "", text_of_number(duration.parts[unit]).text,
                                 blank, is_for_cf ? UNITS[unit].cf_name : UNITS[unit].name);
        }
    }
    if (length == 0) {
        (void)snprintf(written.text, sizeof written.text, "0%ss", blank);
    }
    return written;
}

struct duration_text duration_text(struct duration duration)
{
    return write_duration(duration, false);
}

struct duration_text duration_cf_text(struct duration duration)
{
    return write_duration(duration, true);
}
