/* From ranges of levels to hyperslabs. */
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

void record_reader_close(struct record_reader *record_reader)
{
    arena_destroy(record_reader->memory);
    *record_reader = (struct record_reader){0};
}

ekman_status record_reader_open(struct record_reader *record_reader, struct dataset_cache *datasets,
                                struct arena *owner, const char *path, const char *name,
                                const struct dimension_roles *roles)
{
    if (record_reader->path != NULL && strcmp(record_reader->path, path) == 0) {
        return EKMAN_OK;
    }
    const struct variable *variable;
    record_reader_close(record_reader);
    TRY(arena_create(owner, &record_reader->memory));
    TRY(dataset_cache_take_variable(datasets, path, name, record_reader->memory, &variable));
    TRY(dimension_roles_check(roles, variable));

    struct horizontal horizontal = {.rank = roles->cell_rank};
    record_reader->record = roles->record;
    for (int k = 0; k < roles->cell_rank; k++) {
        horizontal.dimensions[k] = variable->dimensions[roles->cells[k]];
        record_reader->record -= roles->cells[k] < roles->record;
    }
    record_reader->reader.variable = variable;
    TRY(variable->rank > 0
            ? reader_open(variable, &horizontal, DECODE_DATA, record_reader->memory,
                          &record_reader->reader)
            : decode_prepare(variable, DECODE_DATA, &record_reader->reader.decoding));
    record_reader->levels = record_reader->reader.levels;
    if (record_reader->record >= 0) {
        record_reader->levels.count[record_reader->record] = 1;
    }
    record_reader->path = variable->dataset->path;
    return EKMAN_OK;
}

/* The largest hyperslab of levels that begins at `first` and has at most `max`. */
static struct hyperslab take_levels(const struct record_reader *record_reader, size_t first,
                                    size_t max)
{
    struct hyperslab part = record_reader->levels;
    size_t inner = 1;
    bool whole = true;
    for (int k = part.rank - 1; k >= 0; k--) {
        const size_t length = record_reader->levels.count[k];
        part.start[k] = first / inner % length;
        part.count[k] = whole ? CLAMP(max / inner, 1, length - part.start[k]) : 1;
        whole = whole && part.count[k] == length;
        inner *= length;
    }
    return part;
}

int record_reader_level_count(const struct record_reader *record_reader, int first, int max)
{
    const struct hyperslab part = take_levels(record_reader, (size_t)first, (size_t)max);
    return (int)hyperslab_size(&part);
}

static ekman_status read_scalar(const struct reader *reader, const struct strided_array *field)
{
    const struct variable *variable = reader->variable;
    double stored[1]; /* room for any type */
    TRY(dataset_check(variable->dataset, nc_get_var(variable->group->id, variable->id, stored),
                      variable->path));
    decode_values(&reader->decoding, stored, 1, field->values, field->type, 1);
    return EKMAN_OK;
}

ekman_status record_reader_read(const struct record_reader *record_reader, int64_t record,
                                int first_level, struct run cells,
                                const struct strided_array *field)
{
    const struct reader *reader = &record_reader->reader;
    if (reader->variable->rank == 0) {
        return cells.count > 0 ? read_scalar(reader, field) : EKMAN_OK;
    }
    struct hyperslab part = take_levels(record_reader, (size_t)first_level, (size_t)field->levels);
    if (record_reader->record >= 0) {
        if ((size_t)record >= reader->levels.count[record_reader->record]) {
            return FAIL(&reader->variable->dataset->runtime->fault, EKMAN_ERROR_INPUT,
                        "%s: %s has no record %" PRId64, record_reader->path,
                        reader->variable->path, record);
        }
        part.start[record_reader->record] = (size_t)record;
    }
    return reader_read(reader, &part, cells, field);
}
