/* Opening, syncing and closing a file through HDF5, so that the last sync is never put at risk. */
#include "io/write/record_file.h"

#include <errno.h>
#include <fcntl.h>
#include <hdf5.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/write/disk_space.h"

enum {
    /* Each chunk's entry takes some hundred bytes of memory until it is synced. */
    MOST_UNSYNCED_WRITES = 2048,

    /* The rest are in bytes. */
    CACHE_WHILE_WRITING = 1 << 20, /* it may grow beyond that */
    CACHE_AFTER_SYNC = 128 << 10,
    MOST_DIRTY = 32 << 20, /* the most that HDF5 allows before the sharers of a file write it */
};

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
    return used ? records_refuse(records, "it", "another file definition or program is writing it")
                : EKMAN_OK;
}

/* Where locks failed to keep two writers apart, the one whose file was replaced finds out here. */
static ekman_status check_still_there(const struct records *records)
{
    struct stat named;
    struct stat held;
    if (records->leads && stat(records->staging->final, &named) == 0 &&
        fstat(records->descriptor, &held) == 0 && named.st_ino != held.st_ino) {
        return records_refuse(records, "it", "another file definition or program has replaced it");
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
            TRY(records_require(records, records->datasets[v] >= 0, variable->name));
        }
    }
    return EKMAN_OK;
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
        return records_refuse(records, "it", "another program has it open");
    }
    TRY(records_require(records, records->file >= 0, "it"));

    int *descriptor = &records->descriptor;
    TRY(records_require(records,
                        records->sharers > 0 || H5Fget_vfd_handle(records->file, H5P_DEFAULT,
                                                                  (void **)&descriptor) >= 0,
                        "it"));
    records->descriptor = *descriptor;
    records_note_size(records);
    return open_datasets(records);
}

static ekman_status open_alone(struct records *records, const char *path)
{
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_sec2(access);
    records->leads = true;
    return open_file(records, path, access);
}

ekman_status records_look(struct records *records, bool append)
{
    struct stat existing;
    records->continued =
        append && stat(records->staging->final, &existing) == 0 && existing.st_size > 0;
    TRY(check_unused(records));
    return records->continued ? records_check_fit(records) : EKMAN_OK;
}

ekman_status records_begin(struct records *records, bool append)
{
    const struct staging *staging = records->staging;
    TRY(records_look(records, append));
    if (records->continued) {
        records->offset = -1;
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
    TRY(records_require(records, records->descriptor >= 0, "it"));
    return staging_commit(records->staging);
}

ekman_status records_join(struct records *records, MPI_Comm comm)
{
    MPI_Comm_size(comm, &records->sharers);
#ifdef H5_HAVE_PARALLEL
    /* NetCDF has silenced HDF5 only on the rank that defined the file. */
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    records->transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_dxpl_mpio(records->transfer, H5FD_MPIO_COLLECTIVE);
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, comm, MPI_INFO_NULL);
    return open_file(records, records->staging->final, access);
#else
    return records_refuse(records, "it", "this HDF5 is not parallel");
#endif
}

static ekman_status flush(struct records *records)
{
    errno = 0;
    records->torn = H5Fflush(records->file, H5F_SCOPE_LOCAL) < 0 || !shed_metadata(records);
    TRY(records_require(records, !records->torn, "it"));
    records->unsynced_writes = 0;

    /* HDF5 may have cut the file to what it uses, and the reserve with it. */
    records_note_size(records);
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
    status = status == EKMAN_OK ? records_require(records, closed, "it") : status;

    *bytes = records->leads && stat(records->staging->final, &file) == 0 ? file.st_size : 0;
    return status;
}
