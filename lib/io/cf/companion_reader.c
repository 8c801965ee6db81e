/* A companion may have fewer dimensions than its field, and in another order. It is read again only
 * when the field moves along one that it has. */
#include "io/cf/companion_reader.h"

#include <math.h>
#include <string.h>

struct companion {
    struct reader reader;               /* its variable is null if the field has no such one */
    int places[DATASET_MAX_DIMENSIONS]; /* of its other dimensions among the field's, or -1 */
    struct hyperslab loaded;
    double *values;
};

struct companion_reader {
    const struct companions *companions;
    const struct reader *field;
    struct companion mask;
    struct companion part;
};

/* The position of a dimension among those of a reader that are not horizontal, or -1. */
static int level_position(const struct reader *reader, const struct dimension *dimension)
{
    const int position = variable_position(reader->variable, dimension);
    int level = position;
    for (int k = 0; k < position; k++) {
        level -= horizontal_includes(&reader->horizontal, reader->variable->dimensions[k]);
    }
    return level;
}

static ekman_status open_companion(const struct reader *field, const char *path,
                                   struct companion *companion)
{
    if (path == NULL) {
        return EKMAN_OK;
    }
    const struct dataset *dataset = field->variable->dataset;
    const struct variable *variable = dataset_variable(dataset, NULL, path);
    if (!companion_fits(variable, field->variable, &field->horizontal)) {
        return FAIL(&dataset->runtime->fault, EKMAN_ERROR_INPUT,
                    "%s: it has no variable %s on the cells of %s, as the first file has",
                    dataset->path, path, field->variable->path);
    }
    for (int k = 0, level = 0; k < variable->rank; k++) {
        if (!horizontal_includes(&field->horizontal, variable->dimensions[k])) {
            companion->places[level++] = level_position(
                field, companion_match(variable, variable->dimensions[k], field->variable));
        }
    }
    return reader_open(variable, &field->horizontal, DECODE_DATA, field->memory,
                       &companion->reader);
}

ekman_status companion_reader_open(const struct companions *companions, const struct reader *field,
                                   struct companion_reader **reader)
{
    TRY(ALLOCATE(field->memory, *reader, 1));
    **reader = (struct companion_reader){.companions = companions, .field = field};
    TRY(open_companion(field, companions->mask, &(*reader)->mask));
    return open_companion(field, companions->part, &(*reader)->part);
}

static ekman_status load(struct companion *companion, const struct hyperslab *levels,
                         const ekman_grid *grid, bool drops_flags)
{
    struct hyperslab wanted = companion->reader.levels;
    bool is_loaded = companion->values != NULL;
    for (int k = 0; k < wanted.rank; k++) {
        if (companion->places[k] >= 0) {
            wanted.start[k] = levels->start[companion->places[k]];
            wanted.count[k] = levels->count[companion->places[k]];
        } else {
            wanted.count[k] = 1;
        }
        is_loaded &= wanted.start[k] == companion->loaded.start[k] &&
                     wanted.count[k] == companion->loaded.count[k];
    }
    if (is_loaded) {
        return EKMAN_OK;
    }

    const int32_t cells = grid->distribution->count;
    const int slices = (int)hyperslab_size(&wanted);
    arena_free(companion->values);
    TRY(ALLOCATE(companion->reader.memory, companion->values, (int64_t)cells * slices));
    const struct strided_array values =
        strided_array_of(companion->values, EKMAN_DOUBLE, slices, EKMAN_LEVELS_SLOWEST, cells);
    companion->loaded = wanted;
    TRY(reader_read_grid(&companion->reader, &wanted, grid, &values));
    if (drops_flags) {
        slice_drop_flags(&companion->reader, &values, cells);
    }
    return EKMAN_OK;
}

/* The companion's slice for one of the field's `levels`. */
static const double *slice_at(const struct companion *companion, const struct hyperslab *levels,
                              int level, int32_t cells)
{
    size_t index[DATASET_MAX_DIMENSIONS];
    size_t rest = (size_t)level;
    for (int k = levels->rank - 1; k >= 0; k--) {
        index[k] = rest % levels->count[k];
        rest /= levels->count[k];
    }
    size_t slice = 0;
    for (int k = 0; k < companion->loaded.rank; k++) {
        slice = slice * companion->loaded.count[k] +
                (companion->places[k] >= 0 ? index[companion->places[k]] : 0);
    }
    return companion->values + slice * (size_t)cells;
}

static void apply_mask(const struct companion_reader *reader, const struct hyperslab *levels,
                       int32_t cells, const struct strided_array *values)
{
    for (int level = 0; level < values->levels; level++) {
        const double *mask = slice_at(&reader->mask, levels, level, cells);
        for (int32_t cell = 0; cell < cells; cell++) {
            if ((fabs(mask[cell]) > 0) == reader->companions->mask_is_inverted) {
                strided_set(values, cell, level, (double)NAN);
            }
        }
    }
}

/* A missing fraction is 0, as the sea's is on land. */
static void apply_part(const struct companion_reader *reader, const struct hyperslab *levels,
                       int32_t cells, const struct strided_array *values, double *parts)
{
    const char *units = variable_text(reader->part.reader.variable, "units");
    const double whole = text_is_one_of(units, "% percent percentage 0.01 1e-2") ? 100 : 1;
    for (int level = 0; level < values->levels; level++) {
        const double *stored = slice_at(&reader->part, levels, level, cells);
        for (int32_t cell = 0; cell < cells; cell++) {
            const double fraction = isnan(stored[cell]) ? 0 : stored[cell] / whole;
            const double part = reader->companions->part_is_rest ? 1 - fraction : fraction;
            parts[strided_offset(values, cell, level)] = part;
            if (part <= 0) {
                strided_set(values, cell, level, (double)NAN);
            }
        }
    }
}

ekman_status companion_reader_apply(struct companion_reader *reader, const struct hyperslab *levels,
                                    const ekman_grid *grid, const struct strided_array *values,
                                    double *parts)
{
    const int32_t cells = grid->distribution->count;
    if (reader->companions->drops_flags) {
        slice_drop_flags(reader->field, values, cells);
    }
    if (reader->companions->mask != NULL) {
        TRY(load(&reader->mask, levels, grid, false));
        apply_mask(reader, levels, cells, values);
    }
    if (reader->companions->part != NULL) {
        TRY(load(&reader->part, levels, grid, true));
        apply_part(reader, levels, cells, values, parts);
    }
    return EKMAN_OK;
}
