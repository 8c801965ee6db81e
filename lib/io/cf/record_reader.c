/* Turns a record and a range of levels into a hyperslab, and reads it. */
#include "io/cf/record_reader.h"

#include <inttypes.h>
#include <netcdf.h>
#include <string.h>

ekman_status dimension_roles_check(const struct dimension_roles *roles,
                                   const struct variable *variable)
{
    bool fits = variable->rank == roles->rank;
    for (int k = 0; k < variable->rank && fits; k++) {
        fits = k == roles->record || variable->dimensions[k]->length == roles->lengths[k];
    }
    return fits ? EKMAN_OK
                : FAIL(&variable->dataset->runtime->fault, EKMAN_ERROR_INPUT,
                       "%s: %s has another shape than in the first file that was read",
                       variable->dataset->path, variable->path);
}

void record_reader_close(struct record_reader *reader)
{
    arena_destroy(reader->memory);
    *reader = (struct record_reader){0};
}

ekman_status record_reader_open(struct record_reader *reader, struct dataset_cache *datasets,
                                struct arena *owner, const char *path, const char *name,
                                const struct dimension_roles *roles)
{
    if (reader->path != NULL && strcmp(reader->path, path) == 0) {
        return EKMAN_OK;
    }
    const struct variable *variable;
    record_reader_close(reader);
    TRY(arena_create(owner, &reader->memory));
    TRY(dataset_cache_open_variable(datasets, path, name, reader->memory, &variable));
    TRY(dimension_roles_check(roles, variable));

    struct horizontal horizontal = {.rank = roles->cell_rank};
    reader->record = roles->record;
    for (int k = 0; k < roles->cell_rank; k++) {
        horizontal.dimensions[k] = variable->dimensions[roles->cells[k]];
        reader->record -= roles->cells[k] < roles->record;
    }
    reader->reader.variable = variable;
    if (variable->rank > 0) {
        TRY(reader_open(variable, &horizontal, DECODE_DATA, reader->memory, &reader->reader));
    } else {
        TRY(decode_prepare(variable, DECODE_DATA, &reader->reader.decoding));
    }
    reader->levels = reader->reader.levels;
    if (reader->record >= 0) {
        reader->levels.count[reader->record] = 1;
    }
    reader->path = variable->dataset->path;
    return EKMAN_OK;
}

/* The largest hyperslab of levels that begins at `first` and has at most `max`. */
static struct hyperslab level_slab(const struct record_reader *reader, size_t first, size_t max)
{
    struct hyperslab part = reader->levels;
    size_t inner = 1;
    bool whole = true;
    for (int k = part.rank - 1; k >= 0; k--) {
        const size_t length = reader->levels.count[k];
        part.start[k] = first / inner % length;
        part.count[k] = whole ? CLAMP(max / inner, 1, length - part.start[k]) : 1;
        whole = whole && part.count[k] == length;
        inner *= length;
    }
    return part;
}

int record_reader_level_count(const struct record_reader *reader, int first, int max)
{
    const struct hyperslab part = level_slab(reader, (size_t)first, (size_t)max);
    return (int)hyperslab_size(&part);
}

static ekman_status read_scalar(const struct reader *reader, const struct strided_array *field)
{
    const struct variable *variable = reader->variable;
    double stored[1]; /* large enough for any type */
    TRY(dataset_check(variable->dataset, nc_get_var(variable->group->id, variable->id, stored),
                      variable->path));
    decode_values(&reader->decoding, stored, 1, field->values, field->type, 1);
    return EKMAN_OK;
}

ekman_status record_reader_read(const struct record_reader *reader, int64_t record, int first_level,
                                const run_list *cells, const struct strided_array *field)
{
    const struct reader *cell_reader = &reader->reader;
    const struct variable *variable = cell_reader->variable;
    if (variable->rank == 0) {
        return cells->count > 0 ? read_scalar(cell_reader, field) : EKMAN_OK;
    }
    struct hyperslab part = level_slab(reader, (size_t)first_level, (size_t)field->levels);
    if (reader->record >= 0) {
        if ((size_t)record >= cell_reader->levels.count[reader->record]) {
            return FAIL(&variable->dataset->runtime->fault, EKMAN_ERROR_INPUT,
                        "%s: %s has no record %" PRId64, reader->path, variable->path, record);
        }
        part.start[reader->record] = (size_t)record;
    }
    return reader_read_runs(cell_reader, &part, cells, field);
}
