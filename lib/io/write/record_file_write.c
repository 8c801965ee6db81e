/* Putting times and slabs into the records of an open file. */
#include <errno.h>
#include <float.h>
#include <hdf5.h>
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "io/write/record_file.h"

/* Makes every variable as long as the record needs, so that one which is left out reads as fill. */
static ekman_status begin_record(struct record_file *file, int64_t record)
{
    const struct schema *schema = file->schema;
    file->offset = file->offset >= 0 ? file->offset : file->length;
    file->latest = MAX(file->latest, record);
    const int64_t length = file->offset + record + 1;
    for (size_t v = 0; v < schema->variables.count && length > file->length; v++) {
        const struct schema_variable *variable = &schema->variables.items[v];
        if (file->datasets[v] >= 0 && schema_has_records(schema, variable)) {
            const struct hyperslab shape = schema_shape(schema, variable);
            hsize_t lengths[DATASET_MAX_DIMENSIONS] = {(hsize_t)length};
            for (int k = 1; k < shape.rank; k++) {
                lengths[k] = shape.count[k];
            }
            TRY(record_file_require(file, H5Dset_extent(file->datasets[v], lengths) >= 0,
                                    variable->name));
        }
    }
    file->length = MAX(file->length, length);
    return EKMAN_OK;
}

static hid_t native_type(enum nc_file_type type)
{
    switch (type) {
    case NC_FILE_SHORT:
        return H5T_NATIVE_SHORT;
    case NC_FILE_INT:
        return H5T_NATIVE_INT;
    case NC_FILE_INT64:
        return H5T_NATIVE_INT64;
    case NC_FILE_FLOAT:
        return H5T_NATIVE_FLOAT;
    case NC_FILE_DOUBLE:
        return H5T_NATIVE_DOUBLE;
    default:
        return H5T_NATIVE_SCHAR;
    }
}

/* With null values, a rank takes part in a collective write and adds nothing. */
static bool put(const struct record_file *file, hid_t dataset, hid_t type,
                const struct hyperslab *part, const void *values)
{
    hsize_t start[DATASET_MAX_DIMENSIONS] = {0};
    hsize_t count[DATASET_MAX_DIMENSIONS] = {0};
    for (int k = 0; k < part->rank; k++) {
        start[k] = part->start[k];
        count[k] = part->count[k];
    }
    const hid_t in_file = H5Dget_space(dataset);
    const hid_t in_memory = H5Screate_simple(part->rank, count, NULL);
    if (values == NULL) {
        H5Sselect_none(in_file);
        H5Sselect_none(in_memory);
    } else if (part->rank > 0) {
        H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL);
    }
    const bool written = H5Dwrite(dataset, type, in_memory, in_file, file->transfer,
                                  values != NULL ? values : start) >= 0;
    const int error = errno;
    H5Sclose(in_memory);
    H5Sclose(in_file);
    errno = error;
    return written;
}

/* Finds the first record that is not earlier than `time`, allowing for the file's precision. */
static int64_t find_record(const struct record_file *file, double time)
{
    const bool single = file->schema->variables.items[file->clock].type == NC_FILE_FLOAT;
    const double earliest =
        time - fabs(time) * (single ? (double)FLT_EPSILON / 2 : 4 * DBL_EPSILON);
    size_t record = 0;
    while (record < file->clock_times.count && file->clock_times.items[record] < earliest) {
        record++;
    }
    return (int64_t)record;
}

static void find_offset(struct record_file *file, const double *times)
{
    const struct schema *schema = file->schema;
    for (int v = 0; v < file->clock; v++) {
        const struct hyperslab shape = schema_shape(schema, &schema->variables.items[v]);
        times += schema->variables.items[v].role == SCHEMA_TIME ? hyperslab_size(&shape) : 0;
    }
    file->offset = find_record(file, *times);
    arena_free(file->clock_times.items);
    file->clock_times.items = NULL;
}

ekman_status record_file_write_times(struct record_file *file, int64_t record, const double *times)
{
    const struct schema *schema = file->schema;
    if (file->offset < 0 && file->clock >= 0) {
        find_offset(file, times);
    }
    errno = 0;
    TRY(begin_record(file, record));

    for (size_t v = 0; v < schema->variables.count; v++) {
        const struct schema_variable *variable = &schema->variables.items[v];
        if (variable->role != SCHEMA_TIME) {
            continue;
        }
        struct hyperslab part = schema_shape(schema, variable);
        part.start[0] = (size_t)(file->offset + record);
        const bool is_counter =
            variable->rank == 1 && attributes_find(&variable->attributes, "calendar") == NULL;
        const double counter = *times + (double)file->offset;
        const double *values = is_counter ? &counter : times;
        const bool written =
            put(file, file->datasets[v], H5T_NATIVE_DOUBLE, &part, file->is_root ? values : NULL);
        TRY(record_file_require(file, written, variable->name));
        times += hyperslab_size(&part);
    }
    file->unsynced_writes++;
    return EKMAN_OK;
}

/* Whether each slab is one chunk, in the stored type, which HDF5 can take as it is. */
static bool is_direct(const struct record_file *file, int v, bool *filtered, size_t *chunk_values)
{
    const struct schema_variable *variable = &file->schema->variables.items[v];
    const struct slabs slabs = schema_cut(file->schema, variable, file->slab_bytes);
    const struct hyperslab chunk = record_file_chunk_of(file->datasets[v], filtered);
    const hid_t type = H5Dget_type(file->datasets[v]);
    const bool native = H5Tequal(type, native_type(variable->type)) > 0;
    H5Tclose(type);
    *chunk_values = hyperslab_size(&chunk);
    return file->group_size == 0 && native && chunk.rank > 0 &&
           memcmp(chunk.count, slabs.extents, sizeof slabs.extents) == 0;
}

static bool put_chunk(hid_t stored, const struct hyperslab *part, size_t bytes, const void *values)
{
    hsize_t origin[DATASET_MAX_DIMENSIONS];
    for (int k = 0; k < part->rank; k++) {
        origin[k] = part->start[k];
    }
    return H5Dwrite_chunk(stored, H5P_DEFAULT, 0, origin, bytes, values) >= 0;
}

ekman_status record_file_write(struct record_file *file, struct chunks *coders,
                               const struct slab_batch *batch)
{
    const struct schema_variable *variable = &file->schema->variables.items[batch->variable];
    const hid_t dataset = file->datasets[batch->variable];
    errno = 0;
    if (schema_has_records(file->schema, variable)) {
        TRY(begin_record(file, batch->record));
        for (size_t i = 0; i < batch->count; i++) {
            batch->parts[i].start[0] = (size_t)(file->offset + batch->record);
        }
    }
    file->unsynced_writes += (int64_t)batch->count * MAX(file->group_size, 1);

    bool filtered;
    size_t chunk_values;
    const bool direct = is_direct(file, batch->variable, &filtered, &chunk_values);
    if (direct && filtered && chunks_select(coders, dataset)) {
        const bool written = chunks_write_each(coders, batch->parts, batch->values, batch->count,
                                               MAX(variable->deflate, 1));
        return record_file_require(file, written, variable->name);
    }
    for (size_t i = 0; i < batch->count; i++) {
        const struct hyperslab *part = &batch->parts[i];
        const size_t bytes = chunk_values * schema_value_size(variable->type);
        const bool written =
            direct && !filtered && hyperslab_size(part) == chunk_values
                ? put_chunk(dataset, part, bytes, batch->values[i])
                : put(file, dataset, native_type(variable->type), part, batch->values[i]);
        TRY(record_file_require(file, written, variable->name));
    }
    return EKMAN_OK;
}
