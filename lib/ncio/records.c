/* Adding records to a file through HDF5, so that the last sync is never put at risk. */
#include "ncio/records.h"

#include <errno.h>
#include <fcntl.h>
#include <float.h>
#include <hdf5.h>
#include <math.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/numbers.h"
#include "ncio/room.h"

enum {
    /* Each chunk's entry takes some hundred bytes of memory until it is synced. */
    MOST_UNSYNCED_WRITES = 2048,

    /* The rest are in bytes. */
    CHUNK_OVERHEAD = 512,      /* for its entry, and for what deflate may add to a small one */
    INDEX_OVERHEAD = 24 << 10, /* for a node of an index that splits on every level */
    SMALL_CHUNK = 4096,
    MOST_AHEAD = 64 << 20,
    CACHE_WHILE_WRITING = 1 << 20, /* it may grow beyond that */
    CACHE_AFTER_SYNC = 128 << 10,
    MOST_DIRTY = 32 << 20, /* the most that HDF5 allows before the sharers of a file write it */
};

static ekman_status refuse(const struct records *records, const char *subject, const char *reason)
{
    return FAIL(&records->runtime->fault, EKMAN_ERROR_FILE, "%s: cannot write %s: %s",
                records->staging->path, subject, reason);
}

/* HDF5 leaves the system's reason in errno, which the caller has cleared. */
static ekman_status check(struct records *records, bool done, const char *subject)
{
    records->spoilt |= !done;
    return done ? EKMAN_OK : refuse(records, subject, errno != 0 ? strerror(errno) : "HDF5 failed");
}

/* While it does not evict, HDF5 writes metadata only when asked. So between syncs the disk has the
 * last synced file, followed by chunks that nothing points to. */
static H5AC_cache_config_t cache_policy(H5AC_cache_config_t policy, bool evicts)
{
    policy.evictions_enabled = evicts;
    policy.set_initial_size = true;
    policy.initial_size = evicts ? CACHE_AFTER_SYNC : CACHE_WHILE_WRITING;
    policy.min_size = CACHE_AFTER_SYNC;
    policy.incr_mode = H5C_incr__off;
    policy.flash_incr_mode = H5C_flash_incr__off;
    policy.decr_mode = H5C_decr__off;
    policy.dirty_bytes_threshold = MOST_DIRTY;
    return policy;
}

/* Just after a sync, all is clean. A cache that was made smaller evicts when it is next used. */
static bool shed_metadata(const struct records *records)
{
    size_t size = 0;
    H5AC_cache_config_t policy = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    if (H5Fget_mdc_size(records->file, NULL, NULL, &size, NULL) < 0 ||
        H5Fget_mdc_config(records->file, &policy) < 0) {
        return false;
    }
    if (size < (size_t)2 * CACHE_AFTER_SYNC && records->sharers == 0) {
        return true;
    }
    H5AC_cache_config_t shedding = cache_policy(policy, true);
    H5AC_cache_config_t holding = cache_policy(policy, false);
    return H5Fset_mdc_config(records->file, &shedding) >= 0 &&
           H5Lexists(records->file, "-", H5P_DEFAULT) >= 0 &&
           H5Fset_mdc_config(records->file, &holding) >= 0;
}

static bool close_file(struct records *records)
{
    if (records->spoilt && records->sharers == 0 && records->descriptor >= 0) {
        room_divert(records->descriptor);
    }
    for (size_t v = 0; v < records->schema->variables.count; v++) {
        if (records->datasets[v] >= 0) {
            H5Dclose(records->datasets[v]);
        }
    }
    if (records->sharers > 0) {
        H5Pclose(records->transfer);
    }
    const bool closed = H5Fclose(records->file) >= 0;
    records->file = H5I_INVALID_HID;
    return closed;
}

/* One rank cannot close a shared file. */
static void abandon(void *subject)
{
    struct records *records = subject;
    if (records->file >= 0 && records->sharers == 0) {
        (void)records_close(records, &(int64_t){0});
    }
    if (records->sharers > 0 && records->descriptor >= 0) {
        (void)close(records->descriptor);
    }
}

ekman_status records_create(ekman_runtime *runtime, struct arena *memory,
                            const struct schema *schema, size_t slab_bytes, const char *path,
                            struct records **records)
{
    struct records *made;
    TRY(ALLOCATE(memory, made, 1));
    *made = (struct records){.runtime = runtime,
                             .memory = memory,
                             .schema = schema,
                             .slab_bytes = slab_bytes,
                             .clock = -1,
                             .file = H5I_INVALID_HID,
                             .transfer = H5P_DEFAULT,
                             .descriptor = -1,
                             .latest = -1};
    TRY(ALLOCATE(memory, made->datasets, schema->variables.count));
    for (size_t v = 0; v < schema->variables.count; v++) {
        made->datasets[v] = H5I_INVALID_HID;
    }
    TRY(staging_begin(memory, path, &made->staging));
    output_start_library();
    *records = made;
    return arena_defer(memory, abandon, made);
}

/* A writer holds an exclusive lock, where the file system has them. */
static ekman_status check_unused(const struct records *records)
{
    const int descriptor = open(records->staging->final, O_RDONLY | O_CLOEXEC);
    const bool used =
        descriptor >= 0 && flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (descriptor >= 0) {
        (void)close(descriptor);
    }
    return used ? refuse(records, "it", "another file definition or program is writing it")
                : EKMAN_OK;
}

/* Where locks failed to keep two writers apart, the one whose file was replaced finds out here. */
static ekman_status check_still_there(const struct records *records)
{
    struct stat named;
    struct stat held;
    if (records->leads && stat(records->staging->final, &named) == 0 &&
        fstat(records->descriptor, &held) == 0 && named.st_ino != held.st_ino) {
        return refuse(records, "it", "another file definition or program has replaced it");
    }
    return EKMAN_OK;
}

static ekman_status open_datasets(struct records *records)
{
    for (size_t v = 0; v < records->schema->variables.count; v++) {
        const struct schema_variable *variable = &records->schema->variables.items[v];
        if (variable->role != SCHEMA_GIVEN) {
            /* NetCDF's name for a variable that is named as a dimension which is not its own. */
            char *other = NULL;
            TRY(text_append(records->memory, &other, "_nc4_non_coord_%s", variable->name));
            const bool renamed = H5Lexists(records->file, other, H5P_DEFAULT) > 0;
            records->datasets[v] =
                H5Dopen2(records->file, renamed ? other : variable->name, H5P_DEFAULT);
            arena_free(other);
            TRY(check(records, records->datasets[v] >= 0, variable->name));
        }
    }
    return EKMAN_OK;
}

static int64_t size_in_use(const struct records *records)
{
    hsize_t size = 0;
    H5Fget_filesize(records->file, &size);
    return (int64_t)size;
}

/* Takes the property list. Chunks are not cached, so each takes its room when it is written. */
static ekman_status open_file(struct records *records, const char *path, hid_t access)
{
    H5AC_cache_config_t policy = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Pget_mdc_config(access, &policy);
    policy = cache_policy(policy, false);
    H5Pset_mdc_config(access, &policy);
    H5Pset_cache(access, 0, 0, 0, 1);
    errno = 0;
    records->file = H5Fopen(path, H5F_ACC_RDWR, access);
    const int error = errno;
    H5Pclose(access);
    errno = error;
    if (records->file < 0 && errno == EWOULDBLOCK) {
        return refuse(records, "it", "another program has it open");
    }
    TRY(check(records, records->file >= 0, "it"));

    int *descriptor = &records->descriptor;
    TRY(check(records,
              records->sharers > 0 ||
                  H5Fget_vfd_handle(records->file, H5P_DEFAULT, (void **)&descriptor) >= 0,
              "it"));
    records->descriptor = *descriptor;
    records->synced_size = records->reserved = size_in_use(records);
    return open_datasets(records);
}

static ekman_status open_alone(struct records *records, const char *path)
{
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_sec2(access);
    records->leads = true;
    return open_file(records, path, access);
}

ekman_status records_begin(struct records *records, bool append)
{
    const struct staging *staging = records->staging;
    struct stat existing;
    records->continued = append && stat(staging->final, &existing) == 0 && existing.st_size > 0;
    TRY(check_unused(records));
    if (records->continued) {
        records->offset = -1;
        TRY(records_check_fit(records));
        return open_alone(records, staging->final);
    }

    /* It takes its name when it is whole and locked. Readers of an older one keep theirs. */
    TRY(records_define(records, false));
    TRY(open_alone(records, staging->temporary));
    TRY(check_unused(records));
    return staging_commit(staging);
}

ekman_status records_define_shared(struct records *records)
{
    TRY(check_unused(records));
    TRY(records_define(records, true));
    records->sharers = 1;
    records->leads = true;
    errno = 0;
    records->descriptor = open(records->staging->temporary, O_RDWR | O_CLOEXEC);
    TRY(check(records, records->descriptor >= 0, "it"));
    return staging_commit(records->staging);
}

ekman_status records_join(struct records *records, MPI_Comm comm)
{
    MPI_Comm_size(comm, &records->sharers);
#ifdef H5_HAVE_PARALLEL
    records->transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_dxpl_mpio(records->transfer, H5FD_MPIO_COLLECTIVE);
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, comm, MPI_INFO_NULL);
    return open_file(records, records->staging->final, access);
#else
    return refuse(records, "it", "this HDF5 is not parallel");
#endif
}

/* The chunks' extents, or a rank of 0 if there are none. */
static struct hyperslab chunk_of(hid_t dataset, bool *filtered)
{
    const hid_t properties = H5Dget_create_plist(dataset);
    hsize_t extents[DATASET_MOST_DIMENSIONS];
    struct hyperslab chunk = {0};
    if (H5Pget_layout(properties) == H5D_CHUNKED) {
        chunk.rank = H5Pget_chunk(properties, DATASET_MOST_DIMENSIONS, extents);
    }
    for (int k = 0; k < chunk.rank; k++) {
        chunk.count[k] = extents[k];
    }
    *filtered = H5Pget_nfilters(properties) > 0;
    H5Pclose(properties);
    return chunk;
}

/* The most that `count` slabs can add to the file. Chunks of other shapes may each be rewritten. */
static int64_t growth_of(const struct records *records, size_t v, size_t count)
{
    const struct schema_variable *variable = &records->schema->variables.items[v];
    const struct slabs slabs = schema_cut(records->schema, variable, records->slab_bytes);
    size_t chunks = MIN(count, slabs.count);
    struct hyperslab chunk = schema_slab(&slabs, 0).part;
    if (records->continued) {
        bool filtered;
        chunk = chunk_of(records->datasets[v], &filtered);
        chunk = chunk.rank > 0 ? chunk : slabs.shape;
        if (memcmp(chunk.count, slabs.extents, sizeof slabs.extents) != 0) {
            chunks *= hyperslab_tile_count(&slabs.shape, chunk.count);
        }
    }
    const size_t bytes = MAX(hyperslab_size(&chunk) * slabs.value_size, SMALL_CHUNK);
    return (int64_t)(chunks * (bytes + bytes / 128 + CHUNK_OVERHEAD));
}

ekman_status records_reserve(struct records *records, int variable, int64_t record, size_t count)
{
    if (!records->leads) {
        return EKMAN_OK;
    }

    /* In a shared file, all chunks of a record take their room when it begins. */
    const struct schema *schema = records->schema;
    const int64_t begun = records->sharers > 0 ? MAX(record + 1 - records->length, 0) : 0;
    const int64_t size = size_in_use(records);
    int64_t end = size + (variable >= 0 ? growth_of(records, (size_t)variable, count) : 0);
    end += variable >= 0 ? INDEX_OVERHEAD : 0;
    for (size_t v = 0; v < schema->variables.count && (variable < 0 || begun > 0); v++) {
        const struct schema_variable *other = &schema->variables.items[v];
        if (other->role == SCHEMA_TIME || (begun > 0 && schema_has_records(schema, other))) {
            end += MAX(begun, 1) * growth_of(records, v, SIZE_MAX) + INDEX_OVERHEAD;
        }
    }
    if (end <= records->reserved) {
        return EKMAN_OK;
    }

    /* Reserving more as the file grows takes few calls. */
    const int64_t ahead = end + MIN(end - records->synced_size, MOST_AHEAD);
    const bool roomy = room_reserve(records->descriptor, records->reserved, ahead);
    TRY(check(records, roomy || room_reserve(records->descriptor, records->reserved, end),
              variable >= 0 ? schema->variables.items[variable].name : "a record"));
    records->reserved = roomy ? ahead : end;
    return EKMAN_OK;
}

static ekman_status flush(struct records *records)
{
    errno = 0;
    records->torn = H5Fflush(records->file, H5F_SCOPE_LOCAL) < 0 || !shed_metadata(records);
    TRY(check(records, !records->torn, "it"));
    records->unsynced_writes = 0;

    /* HDF5 may have cut the file to what it uses, and the reserve with it. */
    records->synced_size = records->reserved = size_in_use(records);
    return check_still_there(records);
}

ekman_status records_sync(struct records *records)
{
    return records->unsynced_writes > 0 ? flush(records) : EKMAN_OK;
}

bool records_needs_sync(const struct records *records, int64_t record)
{
    return record > records->latest && records->unsynced_writes >= MOST_UNSYNCED_WRITES;
}

/* Makes every variable as long as the record needs, so that one which is left out reads as fill. */
static ekman_status begin_record(struct records *records, int64_t record)
{
    const struct schema *schema = records->schema;
    records->offset = records->offset >= 0 ? records->offset : records->length;
    records->latest = MAX(records->latest, record);
    const int64_t length = records->offset + record + 1;
    for (size_t v = 0; v < schema->variables.count && length > records->length; v++) {
        const struct schema_variable *variable = &schema->variables.items[v];
        if (records->datasets[v] >= 0 && schema_has_records(schema, variable)) {
            const struct hyperslab shape = schema_shape(schema, variable);
            hsize_t lengths[DATASET_MOST_DIMENSIONS] = {(hsize_t)length};
            for (int k = 1; k < shape.rank; k++) {
                lengths[k] = shape.count[k];
            }
            TRY(check(records, H5Dset_extent(records->datasets[v], lengths) >= 0, variable->name));
        }
    }
    records->length = MAX(records->length, length);
    return EKMAN_OK;
}

static hid_t native_type(enum output_type type)
{
    switch (type) {
    case OUTPUT_SHORT:
        return H5T_NATIVE_SHORT;
    case OUTPUT_INT:
        return H5T_NATIVE_INT;
    case OUTPUT_INT64:
        return H5T_NATIVE_INT64;
    case OUTPUT_FLOAT:
        return H5T_NATIVE_FLOAT;
    case OUTPUT_DOUBLE:
        return H5T_NATIVE_DOUBLE;
    default:
        return H5T_NATIVE_SCHAR;
    }
}

/* With null values, a rank takes part in a collective write and adds nothing. */
static bool put(const struct records *records, hid_t dataset, hid_t type,
                const struct hyperslab *part, const void *values)
{
    hsize_t start[DATASET_MOST_DIMENSIONS] = {0};
    hsize_t count[DATASET_MOST_DIMENSIONS] = {0};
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
    const bool written = H5Dwrite(dataset, type, in_memory, in_file, records->transfer,
                                  values != NULL ? values : start) >= 0;
    const int error = errno;
    H5Sclose(in_memory);
    H5Sclose(in_file);
    errno = error;
    return written;
}

/* The first record that is not earlier than `time`, as the file would hold that. */
static int64_t find_record(const struct records *records, double time)
{
    const bool single = records->schema->variables.items[records->clock].type == OUTPUT_FLOAT;
    const double earliest =
        time - fabs(time) * (single ? (double)FLT_EPSILON / 2 : 4 * DBL_EPSILON);
    size_t record = 0;
    while (record < records->clock_times.count && records->clock_times.items[record] < earliest) {
        record++;
    }
    return (int64_t)record;
}

static void find_offset(struct records *records, const double *times)
{
    const struct schema *schema = records->schema;
    for (int v = 0; v < records->clock; v++) {
        const struct hyperslab shape = schema_shape(schema, &schema->variables.items[v]);
        times += schema->variables.items[v].role == SCHEMA_TIME ? hyperslab_size(&shape) : 0;
    }
    records->offset = find_record(records, *times);
    arena_free(records->clock_times.items);
    records->clock_times.items = NULL;
}

ekman_status records_write_times(struct records *records, int64_t record, const double *times)
{
    const struct schema *schema = records->schema;
    if (records->offset < 0 && records->clock >= 0) {
        find_offset(records, times);
    }
    errno = 0;
    TRY(begin_record(records, record));

    for (size_t v = 0; v < schema->variables.count; v++) {
        const struct schema_variable *variable = &schema->variables.items[v];
        if (variable->role != SCHEMA_TIME) {
            continue;
        }
        struct hyperslab part = schema_shape(schema, variable);
        part.start[0] = (size_t)(records->offset + record);
        const bool counts =
            variable->rank == 1 && attributes_find(&variable->attributes, "calendar") == NULL;
        const double counter = *times + (double)records->offset;
        const double *values = counts ? &counter : times;
        TRY(check(records,
                  put(records, records->datasets[v], H5T_NATIVE_DOUBLE, &part,
                      records->leads ? values : NULL),
                  variable->name));
        times += hyperslab_size(&part);
    }
    records->unsynced_writes++;
    return EKMAN_OK;
}

/* Whether each slab is one chunk, in the stored type, which HDF5 can take as it is. */
static bool is_direct(const struct records *records, int v, bool *filtered, size_t *chunk_values)
{
    const struct schema_variable *variable = &records->schema->variables.items[v];
    const struct slabs slabs = schema_cut(records->schema, variable, records->slab_bytes);
    const struct hyperslab chunk = chunk_of(records->datasets[v], filtered);
    const hid_t type = H5Dget_type(records->datasets[v]);
    const bool native = H5Tequal(type, native_type(variable->type)) > 0;
    H5Tclose(type);
    *chunk_values = hyperslab_size(&chunk);
    return records->sharers == 0 && native && chunk.rank > 0 &&
           memcmp(chunk.count, slabs.extents, sizeof slabs.extents) == 0;
}

static bool put_chunk(hid_t dataset, const struct hyperslab *part, size_t bytes, const void *values)
{
    hsize_t origin[DATASET_MOST_DIMENSIONS];
    for (int k = 0; k < part->rank; k++) {
        origin[k] = part->start[k];
    }
    return H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, origin, bytes, values) >= 0;
}

ekman_status records_write(struct records *records, struct chunks *coders,
                           const struct slab_batch *batch)
{
    const struct schema_variable *variable = &records->schema->variables.items[batch->variable];
    const hid_t dataset = records->datasets[batch->variable];
    errno = 0;
    if (schema_has_records(records->schema, variable)) {
        TRY(begin_record(records, batch->record));
        for (size_t i = 0; i < batch->count; i++) {
            batch->parts[i].start[0] = (size_t)(records->offset + batch->record);
        }
    }
    records->unsynced_writes += (int64_t)batch->count * MAX(records->sharers, 1);

    bool filtered;
    size_t chunk_values;
    const bool direct = is_direct(records, batch->variable, &filtered, &chunk_values);
    if (direct && filtered && chunks_select(coders, dataset)) {
        return check(records,
                     chunks_write_each(coders, batch->parts, batch->values, batch->count,
                                       MAX(variable->deflate, 1)),
                     variable->name);
    }
    for (size_t i = 0; i < batch->count; i++) {
        const struct hyperslab *part = &batch->parts[i];
        const size_t bytes = chunk_values * schema_value_size(variable->type);
        TRY(check(records,
                  direct && !filtered && hyperslab_size(part) == chunk_values
                      ? put_chunk(dataset, part, bytes, batch->values[i])
                      : put(records, dataset, native_type(variable->type), part, batch->values[i]),
                  variable->name));
    }
    return EKMAN_OK;
}

ekman_status records_close(struct records *records, int64_t *bytes)
{
    *bytes = 0;
    if (records->file < 0) {
        return EKMAN_OK;
    }
    ekman_status status =
        records->spoilt || records->sharers > 0 ? EKMAN_OK : records_sync(records);
    status = status == EKMAN_OK && !records->spoilt ? check_still_there(records) : status;

    /* Gives back what was reserved and, after a failure, what came after the last sync. */
    struct stat file;
    if (records->sharers == 0 && fstat(records->descriptor, &file) == 0 && !records->torn &&
        file.st_size > records->synced_size) {
        (void)!ftruncate(records->descriptor, records->synced_size);
    }
    errno = 0;
    const bool closed = close_file(records);
    status = status == EKMAN_OK ? check(records, closed, "it") : status;

    *bytes = records->leads && stat(records->staging->final, &file) == 0 ? file.st_size : 0;
    return status;
}
