/* Looking into a file for its records and their dates. */
#include "model/input/file_index.h"

#include <string.h>

#include "comm/collective.h"
#include "grid/cells/fingerprint.h"
#include "model/files/paths.h"
#include "io/cf/time_coordinate.h"

/* What the first rank finds. */
struct findings {
    struct fault fault;
    int64_t count;
    bool has_dates;
    enum calendar calendar;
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

/* The first, a middle and the last of a mesh's longitudes and latitudes stand for them all. */
static ekman_status digest_places(const struct variable *variable, uint64_t *digest)
{
    const struct variable *listed;
    for (int n = 0; (listed = variable_listed(variable, "coordinates", n)) != NULL; n++) {
        const char *units = variable_text(listed, "units");
        const bool is_place = units != NULL && strncmp(units, "degree", strlen("degree")) == 0;
        for (int64_t half = 0; half <= 2 && is_place && variable_is_numeric(listed); half++) {
            size_t at[DATASET_MOST_DIMENSIONS];
            for (int k = 0; k < listed->rank; k++) {
                at[k] = (size_t)((listed->dimensions[k]->length - 1) * half / 2);
            }
            double value;
            TRY(variable_read_stored(listed, at, &value));
            *digest = fingerprint_numbers(*digest, &(double){(double)(float)value}, 1);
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

static ekman_status find_dates(const struct catalogue *catalogue, const struct variable *variable,
                               struct arena *arena, struct findings *found, moment **bounds)
{
    struct fault *fault = arena_fault(arena);
    const char *path = variable->dataset->path;
    const struct dimension *records = variable->dimensions[catalogue->layout.record];
    const struct variable *coordinate = dates_coordinate(variable, records);
    struct dates dates;
    if (coordinate == NULL) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "%s: %s has no dates along %s", path, variable->path,
                    records->name);
    }
    TRY(dates_read(coordinate, arena, &dates));
    if (catalogue->is_settled && dates.calendar != catalogue->calendar) {
        return FAIL(fault, EKMAN_ERROR_INPUT,
                    "%s: it has another calendar than the first file that was read", path);
    }
    found->calendar = dates.calendar;
    if (!catalogue->input->interpolates && found->count > 1 &&
        (dates.overlap || lacks_periods(variable, coordinate, dates.bounds))) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "%s: %s is over periods, but %s", path,
                    variable->path, dates.overlap ? "those overlap" : "no time bounds say which");
    }
    found->has_dates = true;
    *bounds = dates.bounds;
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
    found->count = record >= 0 ? variable->dimensions[record]->length : 1;
    if (found->count == 0) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "%s: %s has no records", path, variable->path);
    }
    if (input->series.split != NULL) {
        TRY(digest_axes(variable, record, scratch, &found->digest));
        TRY(digest_places(variable, &found->digest));
    }
    if (catalogue->is_settled && found->digest != catalogue->digest) {
        return FAIL(fault, EKMAN_ERROR_INPUT,
                    "%s: %s has other coordinates than in the first file that was read", path,
                    variable->path);
    }
    if (record < 0 || input->pacing == PACING_ONCE ||
        find_dates(catalogue, variable, scratch, found, bounds) == EKMAN_OK) {
        return EKMAN_OK;
    }

    /* Records that are counted need no dates, and those serve only for warnings. */
    const struct fault why = *fault;
    fault->status = EKMAN_OK;
    return input->pacing == PACING_DATES
               ? FAIL(fault, why.status, "%s; %s", why.message,
                      found->count > 1 || input->series.split != NULL
                          ? "give its <file> an output_freq to count records instead"
                          : "give the field operation=\"once\"")
               : EKMAN_OK;
}

static ekman_status load(struct catalogue *catalogue, struct volume *volume)
{
    ekman_runtime *runtime = catalogue->shelf->runtime;
    struct findings found = {.calendar = catalogue->input->records.clock->calendar};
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
    if (found.count > 0 && !catalogue->is_settled) {
        catalogue->is_settled = true;
        catalogue->digest = found.digest;
        catalogue->calendar = found.calendar;
    }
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
