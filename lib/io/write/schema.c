/* Computes the shapes of a schema's variables, and cuts them into slabs. */
#include "io/write/schema.h"

#include "base/numbers.h"

size_t schema_value_size(enum nc_file_type type)
{
    static const size_t SIZES[] = {
        [NC_FILE_BYTE] = 1,  [NC_FILE_CHAR] = 1,   [NC_FILE_SHORT] = 2, [NC_FILE_INT] = 4,
        [NC_FILE_FLOAT] = 4, [NC_FILE_DOUBLE] = 8, [NC_FILE_INT64] = 8};
    return (size_t)type < COUNT_OF(SIZES) ? MAX(SIZES[type], 1) : 1;
}

bool schema_has_records(const struct schema *schema, const struct schema_variable *variable)
{
    return variable->rank > 0 && schema->dimensions.items[variable->dimensions[0]].length == 0;
}

struct hyperslab schema_shape(const struct schema *schema, const struct schema_variable *variable)
{
    struct hyperslab shape = {.rank = variable->rank};
    for (int k = 0; k < shape.rank; k++) {
        shape.count[k] = (size_t)MAX(schema->dimensions.items[variable->dimensions[k]].length, 1);
    }
    return shape;
}

size_t schema_time_count(const struct schema *schema)
{
    size_t count = 0;
    for (size_t v = 0; v < schema->variables.count; v++) {
        if (schema->variables.items[v].role == SCHEMA_TIME) {
            const struct hyperslab shape = schema_shape(schema, &schema->variables.items[v]);
            count += hyperslab_size(&shape);
        }
    }
    return count;
}

/* A last part that is short still takes a whole chunk on the disk, so a divisor is best. */
static size_t even_part(size_t length, size_t max)
{
    const size_t fewest = length > max ? (length - 1) / max + 1 : 1;
    for (size_t parts = fewest; parts <= fewest + fewest / 2; parts++) {
        if (length % parts == 0) {
            return length / parts;
        }
    }
    return (length + fewest - 1) / fewest;
}

struct slabs schema_cut(const struct schema *schema, const struct schema_variable *variable,
                        size_t bytes)
{
    struct slabs slabs = {.shape = schema_shape(schema, variable),
                          .value_size = schema_value_size(variable->type),
                          .cells = 1,
                          .inner_levels = 1};
    size_t max = bytes / slabs.value_size;
    for (int k = variable->rank - 1; k >= 0; k--) {
        const size_t length = slabs.shape.count[k];
        slabs.extents[k] = even_part(length, MAX(max, 1));
        max /= MAX(length, 1);

        const int from_end = variable->rank - 1 - k;
        if (from_end < variable->inner_rank) {
            slabs.inner_levels *= (int64_t)length;
        } else if (from_end < variable->inner_rank + variable->cell_rank) {
            slabs.cells *= (int64_t)length;
        }
    }
    slabs.count = hyperslab_tile_count(&slabs.shape, slabs.extents);
    return slabs;
}

struct slab schema_slab(const struct slabs *slabs, size_t number)
{
    struct slab slab = {.part = hyperslab_tile(&slabs->shape, slabs->extents, number)};
    int64_t first = 0;
    for (int k = 0; k < slab.part.rank; k++) {
        first = first * (int64_t)slabs->shape.count[k] + (int64_t)slab.part.start[k];
    }
    const int64_t size = (int64_t)hyperslab_size(&slab.part);
    const int64_t inner = slabs->inner_levels;
    const int64_t cells = size / MIN(size, inner);

    slab.inner = (struct run){first % inner, (int32_t)MIN(size, inner), 0};
    slab.cells = (struct run){first / inner % slabs->cells, (int32_t)MIN(cells, slabs->cells), 0};
    slab.outer = (struct run){first / inner / slabs->cells, (int32_t)(cells / slab.cells.count), 0};
    return slab;
}
