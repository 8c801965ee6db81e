/* Reads times that are numbers with units such as "hours since 1900-01-01", or dates as text. */
#include "io/cf/time_coordinate.h"

#include <ctype.h>
#include <inttypes.h>
#include <netcdf.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "io/read/reader.h"

struct time_units {
    moment unit;
    moment origin;
};

static bool has_time_units(const struct variable *variable, const struct dimension *records)
{
    const char *units = variable_text(variable, "units");
    return units != NULL && strcasestr(units, " since ") != NULL && variable->rank == 1 &&
           variable->dimensions[0] == records && variable_is_numeric(variable);
}

/* MPAS's timeMonthly_avg_ssh is over the periods from xtime_startMonthly to xtime_endMonthly. */
static const char PERIODIC[] = "time";
static const char STARTS[] = "xtime_start";
static const char ENDS[] = "xtime_end";

static bool begins_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Finds a text variable along `records`, named `stem` followed by `ending` up to its first '_'. */
static const struct variable *find_text(const struct variable *near,
                                        const struct dimension *records, const char *stem,
                                        const char *ending)
{
    char name[NC_MAX_NAME + 1];
    (void)snprintf(name, sizeof name, "%s%.*s", stem, (int)strcspn(ending, "_"), ending);
    const struct variable *text = dataset_variable(near->dataset, near->group, name);
    return text != NULL && text->type == NC_CHAR && text->rank == 2 &&
                   text->dimensions[0] == records
               ? text
               : NULL;
}

static const struct variable *find_text_dates(const struct variable *variable,
                                              const struct dimension *records)
{
    const struct variable *text =
        begins_with(variable->name, PERIODIC)
            ? find_text(variable, records, STARTS, variable->name + strlen(PERIODIC))
            : NULL;
    text = text != NULL ? text : find_text(variable, records, "xtime", "");
    return text != NULL ? text : find_text(variable, records, "Times", "");
}

const struct variable *time_coordinate_find(const struct variable *variable,
                                            const struct dimension *records)
{
    const struct variable *listed = variable_listed(variable, "coordinates", 0);
    for (int n = 1; listed != NULL; listed = variable_listed(variable, "coordinates", n++)) {
        const char *name = variable_text(listed, "standard_name");
        if (has_time_units(listed, records) && (name == NULL || strcmp(name, "time") == 0)) {
            return listed;
        }
    }
    return has_time_units(records->coordinate, records) ? records->coordinate
                                                        : find_text_dates(variable, records);
}

/* Finds the variable that has the ends of the periods. Returns null if the records are instants. */
static const struct variable *find_ends(const struct variable *coordinate)
{
    const struct dimension *records = coordinate->dimensions[0];
    if (coordinate->type == NC_CHAR) {
        return begins_with(coordinate->name, STARTS)
                   ? find_text(coordinate, records, ENDS, coordinate->name + strlen(STARTS))
                   : NULL;
    }
    const struct variable *ends = variable_named_in(coordinate, "bounds");
    return ends != NULL && ends->rank == 2 && ends->dimensions[0] == records &&
                   ends->dimensions[1]->length == 2
               ? ends
               : NULL;
}

static const char *calendar_of(const struct variable *coordinate)
{
    const char *name = variable_text(coordinate, "calendar");
    if (name == NULL && coordinate->type == NC_CHAR) {
        name = attributes_text(dataset_attributes(coordinate->dataset), "config_calendar_type");
    }
    return name == NULL                               ? "standard"
           : text_is_one_of(name, "gregorian_noleap") ? "noleap"
           : text_is_one_of(name, "360day")           ? "360_day"
                                                      : name;
}

/* Months are accepted only in the 360-day calendar. Elsewhere tools disagree on their length. */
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

/* Reads at most two digits. */
static int take_two_digits(const char **text)
{
    int number = 0;
    for (int i = 0; i < 2 && isdigit((unsigned char)**text); i++) {
        number = 10 * number + (*(*text)++ - '0');
    }
    return number;
}

/* Reads a date with an optional time zone, as in "1992-10-8 15:15:42.5 -6:00". Adding `offset` to
 * the date gives UTC, rounded to the microsecond. */
static bool parse_date(const char *text, struct date *date, moment *offset)
{
    text = calendar_scan_date(text, date);
    if (text == NULL) {
        return false;
    }
    *offset = *text >= '5' && *text <= '9';
    text += strspn(text, *text == '.' ? ".0" : "0123456789");
    if (isdigit((unsigned char)*text)) {
        return false; /* only the seconds may have decimals other than zero */
    }

    text += strspn(text, " ");
    const int sign = *text == '-' ? 1 : -1;
    text += (*text == '-' || *text == '+') && isdigit((unsigned char)text[1]);
    const char *zone = text;
    const int hours = take_two_digits(&text);
    text += text > zone && *text == ':' && isdigit((unsigned char)text[1]);
    *offset += (moment)sign * (60 * hours + take_two_digits(&text)) * 60 * MOMENT_SECOND;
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
    moment offset;
    if (units->unit == 0 || !parse_date(origin + strspn(origin, " "), &date, &offset) ||
        !find_origin(coordinate, calendar, date, units->unit, first, &units->origin)) {
        return FAIL(&coordinate->dataset->runtime->fault, EKMAN_ERROR_INPUT,
                    "%s: %s counts in '%.100s', which is not days, hours, minutes or seconds since "
                    "a date of its calendar",
                    coordinate->dataset->path, coordinate->path, text);
    }
    units->origin += offset;
    return EKMAN_OK;
}

/* A number of days is inexact, so it is rounded to the millisecond, or a float to the second. */
static bool to_moment(const struct variable *variable, struct time_units units, double value,
                      moment *when)
{
    const moment precision = variable->type == NC_FLOAT ? MOMENT_SECOND : MOMENT_SECOND / 1000;
    const bool is_date = fabs(value) * (double)units.unit < (double)MOMENT_MAX;
    *when = units.origin +
            (is_date ? llround(value * ((double)units.unit / (double)precision)) * precision : 0);
    return is_date;
}

static ekman_status reject_record(const struct variable *source, const char *reason, int64_t record)
{
    return FAIL(&source->dataset->runtime->fault, EKMAN_ERROR_INPUT, "%s: %s %s at record %" PRId64,
                source->dataset->path, source->path, reason, record);
}

/* `source` is the coordinate or its bounds, and the units are those of the coordinate. */
static ekman_status read_numeric_dates(const struct variable *coordinate,
                                       const struct variable *source, struct arena *arena,
                                       const struct dates *dates)
{
    const int64_t count = coordinate->dimensions[0]->length;
    const double *values;
    struct time_units units;
    TRY(reader_read_all(source, arena, &values));
    TRY(read_units(coordinate, dates->calendar, count > 0 ? values[0] : 0, &units));
    for (int64_t i = 0; i < 2 * count; i++) {
        if (!to_moment(source, units, values[source == coordinate ? i / 2 : i],
                       &dates->bounds[i])) {
            return reject_record(source, "has no date", i / 2);
        }
    }
    arena_free((void *)values);
    return EKMAN_OK;
}

/* Reads the beginnings of the periods if `side` is 0, and their ends if it is 1. */
static ekman_status read_text_dates(const struct variable *source, int side,
                                    const struct dates *dates)
{
    for (int64_t record = 0; record < source->dimensions[0]->length; record++) {
        char text[128] = {0};
        const size_t first[] = {(size_t)record, 0};
        const size_t counts[] = {1, MIN((size_t)source->dimensions[1]->length, sizeof text - 1)};
        struct date date;
        moment offset;
        TRY(dataset_check(source->dataset,
                          nc_get_vara_text(source->group->id, source->id, first, counts, text),
                          source->path));
        if (!parse_date(text_trim(text), &date, &offset) || !calendar_has(dates->calendar, date)) {
            return reject_record(source, "has no date", record);
        }
        dates->bounds[2 * record + side] = calendar_moment(dates->calendar, date) + offset;
    }
    return EKMAN_OK;
}

/* MPAS begins a day or a month with its first sample, which is a step after midnight. */
static void begin_at_midnight(const struct dates *dates, int64_t count)
{
    for (moment *bounds = dates->bounds; bounds < dates->bounds + 2 * count; bounds += 2) {
        const moment length = bounds[1] - bounds[0];
        if (bounds[1] % MOMENT_DAY == 0 && length > MOMENT_DAY / 2) {
            bounds[0] = bounds[1] - (length + MOMENT_DAY - 1) / MOMENT_DAY * MOMENT_DAY;
        }
    }
}

/* Reads periods, or instants if `ends` is the coordinate itself. */
static ekman_status read_moments(const struct variable *coordinate, const struct variable *ends,
                                 struct arena *arena, const struct dates *dates)
{
    if (coordinate->type == NC_CHAR) {
        TRY(read_text_dates(coordinate, 0, dates));
        TRY(read_text_dates(ends, 1, dates));
        begin_at_midnight(dates, coordinate->dimensions[0]->length);
    } else {
        TRY(read_numeric_dates(coordinate, ends, arena, dates));
    }
    const moment *read = dates->bounds;
    for (int64_t i = 0; i < 2 * coordinate->dimensions[0]->length; i++) {
        if ((i % 2 == 1 && read[i] < read[i - 1]) || (i >= 2 && read[i] <= read[i - 2])) {
            return reject_record(ends, "does not increase", i / 2);
        }
    }
    return EKMAN_OK;
}

ekman_status time_coordinate_read(const struct variable *coordinate, struct arena *arena,
                                  struct dates *dates)
{
    const struct dimension *records = coordinate->dimensions[0];
    const struct variable *ends = find_ends(coordinate);
    *dates = (struct dates){0};
    if (!calendar_named(calendar_of(coordinate), &dates->calendar)) {
        return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT, "%s: its calendar '%.50s' is unknown",
                    coordinate->dataset->path, calendar_of(coordinate));
    }
    TRY(ALLOCATE(arena, dates->bounds, 2 * records->length));
    TRY(read_moments(coordinate, ends != NULL ? ends : coordinate, arena, dates));

    /* Some periods end a step late, which does not count as an overlap. */
    for (int64_t i = 0; i + 1 < records->length; i++) {
        const moment *bounds = dates->bounds + 2 * i;
        dates->overlap |= bounds[1] - bounds[2] >= bounds[2] - bounds[0];
    }
    return dates->overlap ? read_moments(coordinate, coordinate, arena, dates) : EKMAN_OK;
}
