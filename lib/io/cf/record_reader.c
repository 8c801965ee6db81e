/* From ranges of levels to hyperslabs. */
#include "io/cf/record_reader.h"

#include <inttypes.h>
#include <netcdf.h>
#include <string.h>

ekman_status layout_check(const struct layout *layout, const struct variable *variable)
{
    bool fits = variable->rank == layout->rank;
    for (int k = 0; k < variable->rank && fits; k++) {
        fits = k == layout->record || variable->dimensions[k]->length == layout->lengths[k];
    }
    return fits ? EKMAN_OK
                : FAIL(&variable->dataset->runtime->fault, EKMAN_ERROR_INPUT,
                       "%s: %s has another shape than in the first file that was read",
                       variable->dataset->path, variable->path);
}

void excerpt_close(struct excerpt *excerpt)
{
    arena_destroy(excerpt->memory);
    *excerpt = (struct excerpt){0};
}

ekman_status excerpt_open(struct excerpt *excerpt, struct shelf *shelf, struct arena *owner,
                          const char *path, const char *name, const struct layout *layout)
{
    if (excerpt->path != NULL && strcmp(excerpt->path, path) == 0) {
        return EKMAN_OK;
    }
    const struct variable *variable;
    excerpt_close(excerpt);
    TRY(arena_create(owner, &excerpt->memory));
    TRY(shelf_take_variable(shelf, path, name, excerpt->memory, &variable));
    TRY(layout_check(layout, variable));

    struct horizontal horizontal = {.rank = layout->cell_rank};
    excerpt->record = layout->record;
    for (int k = 0; k < layout->cell_rank; k++) {
        horizontal.dimensions[k] = variable->dimensions[layout->cells[k]];
        excerpt->record -= layout->cells[k] < layout->record;
    }
    excerpt->reader.variable = variable;
    TRY(variable->rank > 0
            ? reader_open(variable, &horizontal, DECODE_DATA, excerpt->memory, &excerpt->reader)
            : decode_prepare(variable, DECODE_DATA, &excerpt->reader.decoding));
    excerpt->levels = excerpt->reader.levels;
    if (excerpt->record >= 0) {
        excerpt->levels.count[excerpt->record] = 1;
    }
    excerpt->path = variable->dataset->path;
    return EKMAN_OK;
}

/* The largest hyperslab of levels that begins at `first` and has at most `most`. */
static struct hyperslab take_levels(const struct excerpt *excerpt, size_t first, size_t most)
{
    struct hyperslab part = excerpt->levels;
    size_t inner = 1;
    bool whole = true;
    for (int k = part.rank - 1; k >= 0; k--) {
        const size_t length = excerpt->levels.count[k];
        part.start[k] = first / inner % length;
        part.count[k] = whole ? CLAMP(most / inner, 1, length - part.start[k]) : 1;
        whole = whole && part.count[k] == length;
        inner *= length;
    }
    return part;
}

int excerpt_level_count(const struct excerpt *excerpt, int first, int most)
{
    const struct hyperslab part = take_levels(excerpt, (size_t)first, (size_t)most);
    return (int)hyperslab_size(&part);
}

static ekman_status read_scalar(const struct reader *reader, const struct field *field)
{
    const struct variable *variable = reader->variable;
    double stored[1]; /* room for any type */
    TRY(dataset_check(variable->dataset, nc_get_var(variable->group->id, variable->id, stored),
                      variable->path));
    decode_values(&reader->decoding, stored, 1, field->values, field->type, 1);
    return EKMAN_OK;
}

ekman_status excerpt_read(const struct excerpt *excerpt, int64_t record, int first_level,
                          struct run cells, const struct field *field)
{
    const struct reader *reader = &excerpt->reader;
    if (reader->variable->rank == 0) {
        return cells.count > 0 ? read_scalar(reader, field) : EKMAN_OK;
    }
    struct hyperslab part = take_levels(excerpt, (size_t)first_level, (size_t)field->levels);
    if (excerpt->record >= 0) {
        if ((size_t)record >= reader->levels.count[excerpt->record]) {
            return FAIL(&reader->variable->dataset->runtime->fault, EKMAN_ERROR_INPUT,
                        "%s: %s has no record %" PRId64, excerpt->path, reader->variable->path,
                        record);
        }
        part.start[excerpt->record] = (size_t)record;
    }
    return reader_read(reader, &part, cells, field);
}
