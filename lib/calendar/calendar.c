/* Dates in the CF calendars. */
#include "calendar/calendar.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "base/text.h"

static const struct {
    const char *cf_name;
    const char *names;
} NAMES[] = {
    [CALENDAR_GREGORIAN] = {"gregorian", "gregorian standard proleptic_gregorian"},
    [CALENDAR_JULIAN] = {"julian", "julian"},
    [CALENDAR_NOLEAP] = {"noleap", "noleap 365_day"},
    [CALENDAR_ALL_LEAP] = {"all_leap", "allleap all_leap 366_day"},
    [CALENDAR_360_DAY] = {"360_day", "d360 360_day"},
};

/* Before this day, CF's "gregorian" means the Julian calendar. */
static const struct date GREGORIAN_REFORM = {.year = 1582, .month = 10, .day = 15};

bool calendar_named(const char *name, enum calendar *calendar)
{
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (text_is_one_of(name, NAMES[i].names)) {
            *calendar = (enum calendar)i;
            return true;
        }
    }
    return false;
}

const char *calendar_cf_name(enum calendar calendar, moment earliest)
{
    if (calendar == CALENDAR_GREGORIAN && earliest < calendar_moment(calendar, GREGORIAN_REFORM)) {
        return "proleptic_gregorian";
    }
    return NAMES[calendar].cf_name;
}

static int64_t divide_down(int64_t number, int64_t divisor)
{
    return number / divisor - (number % divisor < 0);
}

/* How many multiples of `period` lie in [0, year); negative before year 0. */
static int64_t multiples_before(int64_t year, int64_t period)
{
    return divide_down(year + period - 1, period);
}

static int64_t days_before_year(enum calendar calendar, int64_t year)
{
    switch (calendar) {
    case CALENDAR_GREGORIAN:
        return 365 * year + multiples_before(year, 4) - multiples_before(year, 100) +
               multiples_before(year, 400);
    case CALENDAR_JULIAN:
        return 365 * year + multiples_before(year, 4);
    case CALENDAR_NOLEAP:
        return 365 * year;
    case CALENDAR_ALL_LEAP:
        return 366 * year;
    case CALENDAR_360_DAY:
        break;
    }
    return 360 * year;
}

/* Months count from January of year 0. */
static int64_t days_before_month(enum calendar calendar, int64_t months)
{
    static const int IN_A_COMMON_YEAR[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    if (calendar == CALENDAR_360_DAY) {
        return 30 * months;
    }
    const int64_t year = divide_down(months, 12);
    const int64_t month = numbers_wrap(months, 12);
    const int64_t start = days_before_year(calendar, year);
    const int64_t leap_days = days_before_year(calendar, year + 1) - start - 365;
    return start + IN_A_COMMON_YEAR[month] + (month >= 2 ? leap_days : 0);
}

static int64_t months_of(struct date date)
{
    return 12 * (int64_t)date.year + date.month - 1;
}

static bool is_within(int64_t number, int64_t min, int64_t max)
{
    return number >= min && number <= max;
}

bool calendar_has(enum calendar calendar, struct date date)
{
    const int64_t months = months_of(date);
    const int64_t days =
        days_before_month(calendar, months + 1) - days_before_month(calendar, months);
    return is_within(date.year, -CALENDAR_MAX_YEARS, CALENDAR_MAX_YEARS) &&
           is_within(date.month, 1, 12) && is_within(date.day, 1, days) &&
           is_within(date.hour, 0, 23) && is_within(date.minute, 0, 59) &&
           is_within(date.second, 0, 59) && is_within(date.microsecond, 0, MOMENT_SECOND - 1);
}

moment calendar_moment(enum calendar calendar, struct date date)
{
    const int64_t days = days_before_month(calendar, months_of(date)) + date.day - 1;
    const int64_t seconds = ((days * 24 + date.hour) * 60 + date.minute) * 60 + date.second;
    const int64_t max = MOMENT_MAX / MOMENT_SECOND;
    if (!is_within(seconds, -max, max - 1)) {
        return seconds < 0 ? -MOMENT_MAX : MOMENT_MAX;
    }
    return seconds * MOMENT_SECOND + date.microsecond;
}

struct date calendar_date(enum calendar calendar, moment when)
{
    const int64_t days = divide_down(when, MOMENT_DAY);
    const int seconds = (int)(numbers_wrap(when, MOMENT_DAY) / MOMENT_SECOND);

    /* Every calendar repeats after 400 years, so this estimate is at most one month too large. */
    int64_t months = divide_down(days * 400 * 12, days_before_year(calendar, 400)) + 1;
    while (days_before_month(calendar, months) > days) {
        months--;
    }

    return (struct date){
        .year = (int)divide_down(months, 12),
        .month = (int)numbers_wrap(months, 12) + 1,
        .day = (int)(days - days_before_month(calendar, months)) + 1,
        .hour = seconds / 3600,
        .minute = seconds / 60 % 60,
        .second = seconds % 60,
        .microsecond = (int)numbers_wrap(when, MOMENT_SECOND),
    };
}

/* Reads one to six digits after `skipped` characters. Returns their count, or 0 if it read none. */
static size_t take_digits(const char **text, size_t skipped, int *number)
{
    const size_t count = strspn(*text + skipped, "0123456789");
    if (count == 0 || count > 6) {
        return 0;
    }
    *text += skipped;
    for (*number = 0; isdigit((unsigned char)**text); (*text)++) {
        *number = 10 * *number + (**text - '0');
    }
    return count;
}

static bool take_part(const char **text, char separator, int *number)
{
    return **text == separator && take_digits(text, 1, number) > 0;
}

/* Returns whether the time went as far as its seconds. */
static bool take_time(const char **text, struct date *date)
{
    const size_t digits = take_digits(text, strspn(*text, " \t\r\nT_"), &date->hour);
    if (digits == 4 || digits == 6) {
        const int hhmmss = date->hour * (digits == 4 ? 100 : 1);
        date->hour = hhmmss / 10000;
        date->minute = hhmmss / 100 % 100;
        date->second = hhmmss % 100;
        return digits == 6;
    }
    return digits > 0 && take_part(text, ':', &date->minute) && take_part(text, ':', &date->second);
}

const char *calendar_scan_date(const char *text, struct date *date)
{
    *date = (struct date){.month = 1, .day = 1};
    const bool is_negative = *text == '-';
    if (take_digits(&text, is_negative, &date->year) == 0) {
        return NULL;
    }
    date->year *= is_negative ? -1 : 1;

    if (take_part(&text, '-', &date->month) && take_part(&text, '-', &date->day) &&
        take_time(&text, date) && *text == '.') {
        text++;
        for (int unit = MOMENT_SECOND / 10; unit > 0 && isdigit((unsigned char)*text); unit /= 10) {
            date->microsecond += unit * (*text++ - '0');
        }
    }
    return text;
}

struct date_text calendar_text(enum calendar calendar, moment when)
{
    const struct date date = calendar_date(calendar, when);
    struct date_text written;
    int length =
        snprintf(written.text, sizeof written.text, "%.4d-%02d-%02d %02d:%02d:%02d.%06d", date.year,
                 date.month, date.day, date.hour, date.minute, date.second, date.microsecond);

    while (written.text[length - 1] == '0') {
        length--;
    }
    written.text[length - (date.microsecond == 0)] = '\0';
    return written;
}

ekman_status calendar_format(struct arena *arena, char **text, const char *format,
                             enum calendar calendar, moment when)
{
    const struct date date = calendar_date(calendar, when);
    const struct {
        const char *code;
        int digits;
        int number;
    } parts[] = {{"%y", 4, date.year}, {"%mo", 2, date.month},  {"%d", 2, date.day},
                 {"%h", 2, date.hour}, {"%mi", 2, date.minute}, {"%s", 2, date.second}};

    for (const char *rest = format;;) {
        const size_t plain = strcspn(rest, "%");
        TRY(text_append(arena, text, "%.*s", (int)plain, rest));
        rest += plain;
        if (*rest == '\0') {
            return EKMAN_OK;
        }

        size_t i = 0;
        while (i < COUNT_OF(parts) && strncmp(rest, parts[i].code, strlen(parts[i].code)) != 0) {
            i++;
        }
        if (i == COUNT_OF(parts)) {
            return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT,
                        "the date format '%.80s' has '%.2s', but the codes are %s", format, rest,
                        "%y %mo %d %h %mi %s");
        }
        TRY(text_append(arena, text, "%.*d", parts[i].digits, parts[i].number));
        rest += strlen(parts[i].code);
    }
}
