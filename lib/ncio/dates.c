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

static const char *calendar_of(const struct variable *coordinate)
{
    const char *name = variable_text(coordinate, "calendar");
    return name != NULL ? name : "standard";
}

/* Only one calendar gives months a length. Elsewhere tools disagree about them. */
static moment unit_named(const char *name, enum calendar calendar)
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
    return calendar == CALENDAR_360_DAY && text_is_one_of(name, "months month") ? 30 * MOMENT_DAY
                                                                                : 0;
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
    if (text_is_one_of(calendar_of(coordinate), "standard gregorian") && *origin < reform &&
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
    units->unit = unit_named(name, calendar);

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

/* From the coordinate, or from its bounds. */
static ekman_status read_moments(const struct variable *coordinate, const struct variable *source,
                                 struct arena *arena, const struct dates *dates)
{
    const int64_t count = coordinate->dimensions[0]->length;
    moment *read = dates->bounds;
    const double *values;
    struct time_units units;
    TRY(reader_read_all(source, arena, &values));
    TRY(read_units(coordinate, dates->calendar, count > 0 ? values[0] : 0, &units));
    for (int64_t i = 0; i < 2 * count; i++) {
        const double value = values[source == coordinate ? i / 2 : i];
        const bool is_date = to_moment(source, units, value, &read[i]);
        if (!is_date || (i % 2 == 1 && read[i] < read[i - 1]) ||
            (i >= 2 && read[i] <= read[i - 2])) {
            return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT, "%s: %s %s at record %" PRId64,
                        source->dataset->path, source->path,
                        is_date ? "does not rise" : "has no date", i / 2);
        }
    }
    arena_free((void *)values);
    return EKMAN_OK;
}

ekman_status dates_read(const struct variable *coordinate, struct arena *arena, struct dates *dates)
{
    const struct dimension *records = coordinate->dimensions[0];
    const struct variable *ends = variable_named_in(coordinate, "bounds");
    const bool has_ends = ends != NULL && ends->rank == 2 && ends->dimensions[0] == records &&
                          ends->dimensions[1]->length == 2;
    *dates = (struct dates){0};
    if (!calendar_named(calendar_of(coordinate), &dates->calendar)) {
        return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT, "%s: its calendar '%.50s' is unknown",
                    coordinate->dataset->path, calendar_of(coordinate));
    }
    TRY(ALLOCATE(arena, dates->bounds, 2 * records->length));
    TRY(read_moments(coordinate, has_ends ? ends : coordinate, arena, dates));

    /* Some periods end a step late, and that is no overlap. */
    for (int64_t i = 0; i + 1 < records->length; i++) {
        const moment *bounds = dates->bounds + 2 * i;
        dates->overlap |= bounds[1] - bounds[2] >= bounds[2] - bounds[0];
    }
    return dates->overlap ? read_moments(coordinate, coordinate, arena, dates) : EKMAN_OK;
}
