/* Reads how many records an input file has, and their dates. */
#include "model/input/file_index.h"

#include <string.h>

#include "base/hash.h"
#include "comm/collective.h"
#include "io/cf/time_coordinate.h"
#include "model/files/paths.h"

/* What rank 0 reads from a file and broadcasts. */
struct file_summary {
    struct fault fault;
    int64_t count;
    bool has_dates;
    enum calendar calendar;
    uint64_t digest;
};

/* Axes are hashed as floats, because one year's file may have floats and the next doubles. */
static ekman_status digest_axes(const struct variable *variable, int record, struct arena *scratch,
                                uint64_t *digest)
{
    for (int k = 0; k < variable->rank; k++) {
        const struct variable *axis = variable->dimensions[k]->coordinate;
        const double *values;
        if (k == record || axis == NULL || !variable_is_numeric(axis) ||
            dimension_is_time(variable->dimensions[k]) ||
            variable->dimensions[k]->length > LONLAT_AXIS_MAX_CELLS) {
            continue;
        }
        TRY(reader_read_all(axis, scratch, &values));
        for (int64_t i = 0; i < variable->dimensions[k]->length; i++) {
            *digest = hash_numbers(*digest, &(double){(double)(float)values[i]}, 1);
        }
    }
    return EKMAN_OK;
}

/* The first, a middle and the last of a mesh's longitudes and latitudes stand for them all. */
static ekman_status digest_mesh(const struct variable *variable, uint64_t *digest)
{
    const struct variable *listed;
    for (int n = 0; (listed = variable_listed(variable, "coordinates", n)) != NULL; n++) {
        const char *units = variable_text(listed, "units");
        const bool is_degrees = units != NULL && strncmp(units, "degree", strlen("degree")) == 0;
        for (int64_t half = 0; half <= 2 && is_degrees && variable_is_numeric(listed); half++) {
            size_t at[DATASET_MAX_DIMENSIONS];
            for (int k = 0; k < listed->rank; k++) {
                at[k] = (size_t)((listed->dimensions[k]->length - 1) * half / 2);
            }
            double value;
            TRY(variable_read_stored(listed, at, &value));
            *digest = hash_numbers(*digest, &(double){(double)(float)value}, 1);
        }
    }
    return EKMAN_OK;
}

/* Whether records are means with no bounds. Their times may be any point of their periods. */
static bool is_mean_without_bounds(const struct variable *variable,
                                   const struct variable *coordinate, const moment *bounds)
{
    const char *methods = variable_text(variable, "cell_methods");
    const char *time = methods != NULL ? strstr(methods, "time: ") : NULL;
    return bounds[0] == bounds[1] &&
           (variable_text(coordinate, "climatology") != NULL ||
            (time != NULL && strncmp(time, "time: point", strlen("time: point")) != 0));
}

static ekman_status find_dates(const struct file_index *index, const struct variable *variable,
                               struct arena *arena, struct file_summary *found, moment **bounds)
{
    struct fault *fault = arena_fault(arena);
    const char *path = variable->dataset->path;
    const struct dimension *records = variable->dimensions[index->roles.record];
    const struct variable *coordinate = time_coordinate_find(variable, records);
    struct dates dates;
    if (coordinate == NULL) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "%s: %s has no dates along %s", path, variable->path,
                    records->name);
    }
    TRY(time_coordinate_read(coordinate, arena, &dates));
    if (index->is_settled && dates.calendar != index->calendar) {
        return FAIL(fault, EKMAN_ERROR_INPUT,
                    "%s: it has another calendar than the first file that was read", path);
    }
    found->calendar = dates.calendar;
    if (!index->input->interpolates && found->count > 1 &&
        (dates.overlap || is_mean_without_bounds(variable, coordinate, dates.bounds))) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "%s: %s is over periods, but %s", path,
                    variable->path, dates.overlap ? "those overlap" : "no time bounds say which");
    }
    found->has_dates = true;
    *bounds = dates.bounds;
    return EKMAN_OK;
}

static ekman_status read_summary(const struct file_index *index, const char *path,
                                 struct arena *scratch, struct file_summary *found, moment **bounds)
{
    const struct input *input = index->input;
    const int record = index->roles.record;
    struct fault *fault = arena_fault(scratch);
    const struct variable *variable;
    TRY(dataset_cache_open_variable(index->datasets, path, input->name, scratch, &variable));
    TRY(dimension_roles_check(&index->roles, variable));
    found->count = record >= 0 ? variable->dimensions[record]->length : 1;
    if (found->count == 0) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "%s: %s has no records", path, variable->path);
    }
    if (input->series.split != NULL) {
        TRY(digest_axes(variable, record, scratch, &found->digest));
        TRY(digest_mesh(variable, &found->digest));
    }
    if (index->is_settled && found->digest != index->digest) {
        return FAIL(fault, EKMAN_ERROR_INPUT,
                    "%s: %s has other coordinates than in the first file that was read", path,
                    variable->path);
    }
    if (record < 0 || input->pacing == PACING_ONCE ||
        find_dates(index, variable, scratch, found, bounds) == EKMAN_OK) {
        return EKMAN_OK;
    }

    /* Records that are counted need no dates, which then serve only for warnings. */
    const struct fault why = *fault;
    fault_clear(fault);
    if (input->pacing != PACING_DATES) {
        return EKMAN_OK;
    }
    return FAIL(fault, why.status, "%s; %s", why.message,
                found->count > 1 || input->series.split != NULL
                    ? "give its <file> an output_freq to count records instead"
                    : "give the field operation=\"once\"");
}

static ekman_status load(struct file_index *index, struct series_file *file)
{
    ekman_runtime *runtime = index->datasets->runtime;
    struct file_summary found = {.calendar = index->input->records.clock->calendar};
    struct arena *scratch;
    moment *bounds = NULL;
    TRY(arena_create(runtime->scratch, &scratch));
    if (runtime->rank == 0 &&
        read_summary(index, file->path, scratch, &found, &bounds) != EKMAN_OK) {
        found = (struct file_summary){0};
        (void)fault_move(&found.fault, &runtime->fault);
    }
    arena_adopt(file->memory, bounds);
    arena_destroy(scratch);

    TRY(collective_broadcast(runtime, &found, sizeof found));
    if (found.has_dates) {
        if (bounds == NULL) {
            TRY(ALLOCATE(file->memory, bounds, 2 * found.count));
        }
        TRY(collective_broadcast(runtime, bounds, 2 * (size_t)found.count * sizeof *bounds));
        file->bounds = bounds;
    }
    file->fault = found.fault;
    file->count = found.count;
    if (found.count > 0 && !index->is_settled) {
        index->is_settled = true;
        index->digest = found.digest;
        index->calendar = found.calendar;
    }
    return EKMAN_OK;
}

ekman_status file_index_get(struct file_index *index, int64_t split,
                            const struct series_file **file)
{
    struct series_file *slot = &index->series_files[(uint64_t)split % FILE_INDEX_OPEN_FILES];
    *file = slot;
    if (slot->memory != NULL && slot->split == split) {
        return EKMAN_OK;
    }
    char *path;
    arena_destroy(slot->memory);
    *slot = (struct series_file){.split = split};
    TRY(arena_create(index->memory, &slot->memory));
    TRY(paths_make(slot->memory, &index->input->series, split, &path));
    slot->path = path;
    return load(index, slot);
}
