/* Reserves disk space before HDF5 needs it, because HDF5 does not recover from a full disk. */
#include <hdf5.h>
#include <string.h>
#include <sys/stat.h>

#include "base/numbers.h"
#include "io/write/disk_space.h"
#include "io/write/record_file.h"

/* All but FILL_SHRINKS are in bytes. */
enum {
    CHUNK_OVERHEAD = 512,      /* for its entry, and for what deflate may add to a small one */
    INDEX_OVERHEAD = 24 << 10, /* for a node of an index that splits on every level */
    MAX_AHEAD = 64 << 20,
    FILL_SHRINKS = 8, /* a chunk of fill values deflates by far more than this factor */
};

/* HDF5 does not report the size of a shared file, so for that this is an upper bound. */
static int64_t size_in_use(const struct record_file *file)
{
    hsize_t size = (hsize_t)file->max_in_use;
    if (file->group_size == 0) {
        H5Fget_filesize(file->id, &size);
    }
    return (int64_t)size;
}

void record_file_note_size(struct record_file *file)
{
    struct stat info;
    if (file->group_size > 0 && file->is_root && fstat(file->descriptor, &info) == 0) {
        file->max_in_use = info.st_size;
    }
    file->synced_size = file->reserved = size_in_use(file);
}

/* The most that `count` slabs can add to the file. Chunks of other shapes may each be rewritten. */
static int64_t growth_of(const struct record_file *file, size_t v, size_t count)
{
    const struct schema_variable *variable = &file->schema->variables.items[v];
    const struct slabs slabs = schema_cut(file->schema, variable, file->slab_bytes);
    size_t chunks = MIN(count, slabs.count);
    struct hyperslab chunk = schema_slab(&slabs, 0).part;
    if (file->continued) {
        bool filtered;
        chunk = record_file_chunk_of(file->datasets[v], &filtered);
        chunk = chunk.rank > 0 ? chunk : slabs.shape;
        if (memcmp(chunk.count, slabs.extents, sizeof slabs.extents) != 0) {
            chunks *= hyperslab_tile_count(&slabs.shape, chunk.count);
        }
    }
    const size_t bytes = MAX(hyperslab_size(&chunk) * slabs.value_size, RECORD_FILE_SMALL_CHUNK);
    return (int64_t)(chunks * (bytes + bytes / 128 + CHUNK_OVERHEAD));
}

/* In a shared file, all chunks of a record are filled when it begins, and only deflated ones move
 * when they are written. */
static int64_t growth_by(const struct record_file *file, int variable, int64_t record, size_t count)
{
    const struct schema *schema = file->schema;
    const bool shared = file->group_size > 0;
    const int64_t begun = shared ? MAX(record + 1 - file->length, 0) : 0;
    int64_t growth = 0;
    for (size_t v = 0; v < schema->variables.count && (variable < 0 || begun > 0); v++) {
        const struct schema_variable *other = &schema->variables.items[v];
        if (other->role == SCHEMA_TIME || (begun > 0 && schema_has_records(schema, other))) {
            const int64_t whole = MAX(begun, 1) * growth_of(file, v, SIZE_MAX);
            growth += (other->deflate > 0 ? whole / FILL_SHRINKS : whole) + INDEX_OVERHEAD;
        }
    }
    if (variable >= 0 && (!shared || schema->variables.items[variable].deflate > 0)) {
        growth += growth_of(file, (size_t)variable, count) + INDEX_OVERHEAD;
    }
    return growth;
}

ekman_status record_file_reserve(struct record_file *file, int variable, int64_t record,
                                 size_t count)
{
    if (!file->is_root) {
        return EKMAN_OK;
    }
    const int64_t end = size_in_use(file) + growth_by(file, variable, record, count);
    file->max_in_use = end;
    if (end <= file->reserved) {
        return EKMAN_OK;
    }

    /* Reserving more as the file grows takes few calls. */
    const int64_t ahead = end + MIN(end - file->synced_size, MAX_AHEAD);
    const bool has_extra = disk_space_reserve(file->descriptor, file->reserved, ahead);
    const bool reserved = has_extra || disk_space_reserve(file->descriptor, file->reserved, end);
    const char *subject = variable >= 0 ? file->schema->variables.items[variable].name : "a record";
    TRY(record_file_require(file, reserved, subject));
    file->reserved = has_extra ? ahead : end;
    return EKMAN_OK;
}
