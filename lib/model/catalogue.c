/* Looking into a file for its records and their dates. */
#include "model/catalogue.h"

#include <string.h>

#include "comm/collective.h"
#include "grid/fingerprint.h"
#include "model/paths.h"
#include "ncio/dates.h"

/* What the first rank finds. */
struct findings {
    struct fault fault;
    int64_t count;
    bool has_dates;
    bool has_other_calendar;
    uint64_t digest;
};

/* As floats, because one year's file may have them so and the next as doubles. */
static ekman_status digest_axes(const struct variable *variable, int record, struct arena *scratch,
                                uint64_t *digest)
{
    for (int k = 0; k < variable->rank; k++) {
        const struct variable *axis = variable->dimensions[k]->coordinate;
        const double *values;
        if (k == record || axis == NULL || !variable_is_numeric(axis) ||
            dimension_is_time(variable->dimensions[k]) ||
            variable->dimensions[k]->length > AXIS_MOST_CELLS) {
            continue;
        }
        TRY(reader_read_all(axis, scratch, &values));
        for (int64_t i = 0; i < variable->dimensions[k]->length; i++) {
            *digest = fingerprint_numbers(*digest, &(double){(double)(float)values[i]}, 1);
        }
    }
    return EKMAN_OK;
}

/* Means are stamped at the start, the middle or the end of their periods, as their makers please.
 */
static bool lacks_periods(const struct variable *variable, const struct variable *coordinate,
                          const moment *bounds)
{
    const char *methods = variable_text(variable, "cell_methods");
    const char *time = methods != NULL ? strstr(methods, "time: ") : NULL;
    return bounds[0] == bounds[1] &&
           (variable_text(coordinate, "climatology") != NULL ||
            (time != NULL && strncmp(time, "time: point", strlen("time: point")) != 0));
}

static ekman_status find_dates(const struct input *input, const struct variable *variable,
                               const struct dimension *records, struct arena *arena,
                               struct findings *found, moment **bounds)
{
    static const char REMEDY[] = "give its <file> an output_freq to count records instead";
    struct fault *fault = arena_fault(arena);
    const char *path = variable->dataset->path;
    const struct variable *coordinate = dates_coordinate(variable, records);
    const enum calendar calendar = input->records.clock->calendar;
    enum calendar own;
    if (coordinate == NULL) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "%s: %s has no dates along %s; %s", path,
                    variable->path, records->name, REMEDY);
    }
    found->has_other_calendar = calendar_named(dates_calendar(coordinate), &own) && own != calendar;
    TRY(dates_read(coordinate, calendar, arena, bounds));
    if (!input->interpolates && found->count > 1 && lacks_periods(variable, coordinate, *bounds)) {
        return FAIL(fault, EKMAN_ERROR_INPUT,
                    "%s: %s is over periods, but no time bounds say which; %s", path,
                    variable->path, REMEDY);
    }
    found->has_dates = true;
    return EKMAN_OK;
}

static ekman_status look(const struct catalogue *catalogue, const char *path, struct arena *scratch,
                         struct findings *found, moment **bounds)
{
    const struct input *input = catalogue->input;
    const int record = catalogue->layout.record;
    struct fault *fault = arena_fault(scratch);
    const struct variable *variable;
    TRY(shelf_take_variable(catalogue->shelf, path, input->name, scratch, &variable));
    TRY(layout_check(&catalogue->layout, variable));
    TRY(input->series.split != NULL ? digest_axes(variable, record, scratch, &found->digest)
                                    : EKMAN_OK);
    if (catalogue->has_digest && found->digest != catalogue->digest) {
        return FAIL(fault, EKMAN_ERROR_INPUT,
                    "%s: %s has other coordinates than in the first file that was read", path,
                    variable->path);
    }
    found->count = record >= 0 ? variable->dimensions[record]->length : 1;
    if (found->count == 0) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "%s: %s has no records", path, variable->path);
    }
    if (record < 0 || input->pacing == PACING_ONCE) {
        return EKMAN_OK;
    }

    /* Records that are counted need no dates, and those serve only for warnings. */
    const ekman_status status =
        find_dates(input, variable, variable->dimensions[record], scratch, found, bounds);
    fault->status = input->pacing == PACING_DATES ? status : EKMAN_OK;
    return fault->status;
}

static ekman_status load(struct catalogue *catalogue, struct volume *volume)
{
    ekman_runtime *runtime = catalogue->shelf->runtime;
    struct findings found = {0};
    struct arena *scratch;
    moment *bounds = NULL;
    TRY(arena_create(runtime->scratch, &scratch));
    if (runtime->rank == 0 && look(catalogue, volume->path, scratch, &found, &bounds) != EKMAN_OK) {
        found = (struct findings){.fault = runtime->fault};
        runtime->fault.status = EKMAN_OK;
    }
    arena_adopt(volume->memory, bounds);
    arena_destroy(scratch);

    TRY(collective_broadcast(runtime, &found, sizeof found));
    if (found.has_dates) {
        TRY(bounds == NULL ? ALLOCATE(volume->memory, bounds, 2 * found.count) : EKMAN_OK);
        TRY(collective_broadcast(runtime, bounds, 2 * (size_t)found.count * sizeof *bounds));
        volume->bounds = bounds;
    }
    volume->fault = found.fault;
    volume->count = found.count;
    volume->has_other_calendar = found.has_other_calendar;
    catalogue->digest = found.count > 0 ? found.digest : catalogue->digest;
    catalogue->has_digest |= found.count > 0;
    return EKMAN_OK;
}

ekman_status catalogue_get(struct catalogue *catalogue, int64_t split, const struct volume **volume)
{
    struct volume *slot = &catalogue->volumes[(uint64_t)split % CATALOGUE_VOLUMES];
    *volume = slot;
    if (slot->memory != NULL && slot->split == split) {
        return EKMAN_OK;
    }
    char *path;
    arena_destroy(slot->memory);
    *slot = (struct volume){.split = split};
    TRY(arena_create(catalogue->memory, &slot->memory));
    TRY(paths_make(slot->memory, &catalogue->input->series, split, &path));
    slot->path = path;
    return load(catalogue, slot);
}
