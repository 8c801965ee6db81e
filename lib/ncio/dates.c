/* Reading "hours since 1900-01-01" and the numbers that count so. */
#include "ncio/dates.h"

#include <ctype.h>
#include <inttypes.h>
#include <netcdf.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "ncio/reader.h"

struct time_units {
    moment unit;
    moment origin;
};

static bool counts_time(const struct variable *variable, const struct dimension *records)
{
    const char *units = variable_text(variable, "units");
    return units != NULL && strcasestr(units, " since ") != NULL && variable->rank == 1 &&
           variable->dimensions[0] == records && variable_is_numeric(variable);
}

const struct variable *dates_coordinate(const struct variable *variable,
                                        const struct dimension *records)
{
    const struct variable *listed = variable_listed(variable, "coordinates", 0);
    for (int n = 1; listed != NULL; listed = variable_listed(variable, "coordinates", n++)) {
        const char *name = variable_text(listed, "standard_name");
        if (counts_time(listed, records) && (name == NULL || strcmp(name, "time") == 0)) {
            return listed;
        }
    }
    return counts_time(records->coordinate, records) ? records->coordinate : NULL;
}

const char *dates_calendar(const struct variable *coordinate)
{
    const char *name = variable_text(coordinate, "calendar");
    return name != NULL ? name : "standard";
}

/* Months and years have no one length, and tools disagree about them. */
static moment unit_named(const char *name)
{
    static const struct {
        const char *names;
        moment length;
    } UNITS[] = {{"days day d", MOMENT_DAY},
                 {"hours hour hrs hr h", 3600 * MOMENT_SECOND},
                 {"minutes minute mins min", 60 * MOMENT_SECOND},
                 {"seconds second secs sec s", MOMENT_SECOND},
                 {"milliseconds millisecond ms", MOMENT_SECOND / 1000},
                 {"microseconds microsecond us", 1}};
    for (size_t i = 0; i < COUNT_OF(UNITS); i++) {
        if (text_is_one_of(name, UNITS[i].names)) {
            return UNITS[i].length;
        }
    }
    return 0;
}

/* Takes up to `most` digits after one of the `marks`, if they come next. */
static bool take_number(const char **text, const char *marks, int most, int *number)
{
    const size_t skipped = strspn(*text, marks);
    if ((skipped == 0 && marks[0] != '\0') || !isdigit((unsigned char)(*text)[skipped])) {
        return false;
    }
    *text += skipped;
    for (*number = 0; most-- > 0 && isdigit((unsigned char)**text); (*text)++) {
        *number = 10 * *number + (**text - '0');
    }
    return true;
}

/* "1992-10-8 15:15:42.5 -6:00", or ISO's form, or the start of either. `rest` is what the date
 * lacks to be in UTC. */
static bool parse_date(const char *text, struct date *date, moment *rest)
{
    const bool is_negative = *text == '-';
    text += is_negative;
    *date = (struct date){.month = 1, .day = 1};
    if (!take_number(&text, "", 5, &date->year)) {
        return false;
    }
    date->year *= is_negative ? -1 : 1;
    (void)(take_number(&text, "-", 2, &date->month) && take_number(&text, "-", 2, &date->day) &&
           take_number(&text, " T", 2, &date->hour) && take_number(&text, ":", 2, &date->minute) &&
           take_number(&text, ":", 2, &date->second));

    double fraction = 0;
    text += *text == '.' ? MAX(text_scan_number(text, "", &fraction), 1) : 0;
    text += strspn(text, " ");
    const int sign = *text == '-' ? 1 : -1;
    int hours = 0;
    int minutes = 0;
    if (take_number(&text, "+-", 2, &hours) || take_number(&text, "", 2, &hours)) {
        (void)(take_number(&text, ":", 2, &minutes) || take_number(&text, "", 2, &minutes));
    }
    *rest = llround(fraction * (double)MOMENT_SECOND) +
            (moment)sign * (60 * hours + minutes) * 60 * MOMENT_SECOND;
    return *text == '\0' || text_is_one_of(text, "Z UTC GMT");
}

/* CF's standard calendar is Julian before October 1582, and reanalyses count from the year 1. XIOS,
 * which marks its files with a time_origin, means the proleptic one by that name. */
static bool find_origin(const struct variable *coordinate, enum calendar calendar, struct date date,
                        moment unit, double first, moment *origin)
{
    const moment reform = calendar_moment(calendar, (struct date){1582, 10, 15, 0, 0, 0, 0});
    const moment eve = calendar_moment(CALENDAR_JULIAN, (struct date){1582, 10, 5, 0, 0, 0, 0});
    *origin = calendar_moment(calendar, date);
    if (text_is_one_of(dates_calendar(coordinate), "standard gregorian") && *origin < reform &&
        (double)*origin + first * (double)unit >= (double)reform &&
        variable_text(coordinate, "time_origin") == NULL) {
        *origin = calendar_moment(CALENDAR_JULIAN, date) - eve + reform;
        return calendar_has(CALENDAR_JULIAN, date);
    }
    return calendar_has(calendar, date);
}

static ekman_status read_units(const struct variable *coordinate, enum calendar calendar,
                               double first, struct time_units *units)
{
    const char *text = variable_text(coordinate, "units");
    const char *since = strcasestr(text, " since ");
    const char *origin = since + strlen(" since ");
    char name[32];
    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(text, " "), text);
    units->unit = unit_named(name);

    struct date date;
    moment rest;
    if (units->unit == 0 || !parse_date(origin + strspn(origin, " "), &date, &rest) ||
        !find_origin(coordinate, calendar, date, units->unit, first, &units->origin)) {
        return FAIL(&coordinate->dataset->runtime->fault, EKMAN_ERROR_INPUT,
                    "%s: %s counts in '%.100s', which is not days, hours, minutes or seconds since "
                    "a date of its calendar",
                    coordinate->dataset->path, coordinate->path, text);
    }
    units->origin += rest;
    return EKMAN_OK;
}

/* A number of days is a date only roughly: to the millisecond, or as a float to the second. */
static bool to_moment(const struct variable *variable, struct time_units units, double value,
                      moment *when)
{
    const moment grain = variable->type == NC_FLOAT ? MOMENT_SECOND : MOMENT_SECOND / 1000;
    const bool is_date = fabs(value) * (double)units.unit < (double)MOMENT_MOST;
    *when = units.origin +
            (is_date ? llround(value * ((double)units.unit / (double)grain)) * grain : 0);
    return is_date;
}

static ekman_status check_calendar(const struct variable *coordinate, enum calendar calendar)
{
    enum calendar own;
    if (!calendar_named(dates_calendar(coordinate), &own) || own != calendar) {
        return FAIL(&coordinate->dataset->runtime->fault, EKMAN_ERROR_INPUT,
                    "%s: its calendar is %.50s, and the model's is %s", coordinate->dataset->path,
                    dates_calendar(coordinate), calendar_cf_name(calendar, MOMENT_MOST));
    }
    return EKMAN_OK;
}

ekman_status dates_read(const struct variable *coordinate, enum calendar calendar,
                        struct arena *arena, moment **bounds)
{
    const struct dimension *records = coordinate->dimensions[0];
    const struct variable *ends = variable_named_in(coordinate, "bounds");
    const bool has_ends = ends != NULL && ends->rank == 2 && ends->dimensions[0] == records &&
                          ends->dimensions[1]->length == 2;
    const struct variable *source = has_ends ? ends : coordinate;
    const double *values;
    struct time_units units;
    TRY(check_calendar(coordinate, calendar));
    TRY(reader_read_all(source, arena, &values));
    TRY(read_units(coordinate, calendar, records->length > 0 ? values[0] : 0, &units));

    moment *read;
    TRY(ALLOCATE(arena, read, 2 * records->length));
    for (int64_t i = 0; i < 2 * records->length; i++) {
        const bool is_date = to_moment(source, units, values[has_ends ? i : i / 2], &read[i]);
        if (!is_date || (i % 2 == 1 && read[i] < read[i - 1]) ||
            (i >= 2 && read[i] <= read[i - 2])) {
            return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT, "%s: %s %s at record %" PRId64,
                        source->dataset->path, source->path,
                        is_date ? "does not rise" : "has no date", i / 2);
        }
    }
    arena_free((void *)values);
    *bounds = read;
    return EKMAN_OK;
}
