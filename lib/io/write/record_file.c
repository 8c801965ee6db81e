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
    MAX_UNSYNCED_WRITES = 2048,

    /* The rest are in bytes. */
    CACHE_WHILE_WRITING = 1 << 20, /* it may grow beyond that */
    CACHE_AFTER_SYNC = 128 << 10,
    MAX_DIRTY = 32 << 20, /* the most that HDF5 allows before the sharers of a file write it */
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
    policy.dirty_bytes_threshold = MAX_DIRTY;
    return policy;
}

/* Just after a sync, all is clean. A cache that was made smaller evicts when it is next used. */
static bool shed_metadata(const struct record_file *records)
{
    size_t size = 0;
    H5AC_cache_config_t policy = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    if (H5Fget_mdc_size(records->file, NULL, NULL, &size, NULL) < 0 ||
        H5Fget_mdc_config(records->file, &policy) < 0) {
        return false;
    }
    if (size < (size_t)2 * CACHE_AFTER_SYNC && records->group_size == 0) {
        return true;
    }
    H5AC_cache_config_t shedding = cache_policy(policy, true);
    H5AC_cache_config_t holding = cache_policy(policy, false);
    return H5Fset_mdc_config(records->file, &shedding) >= 0 &&
           H5Lexists(records->file, "-", H5P_DEFAULT) >= 0 &&
           H5Fset_mdc_config(records->file, &holding) >= 0;
}

static bool close_file(struct record_file *records)
{
    if (records->is_invalid && records->group_size == 0 && records->descriptor >= 0) {
        disk_space_divert(records->descriptor);
    }
    for (size_t v = 0; v < records->schema->variables.count; v++) {
        if (records->datasets[v] >= 0) {
            H5Dclose(records->datasets[v]);
        }
    }
    if (records->group_size > 0) {
        H5Pclose(records->transfer);
    }
    const bool closed = H5Fclose(records->file) >= 0;
    records->file = H5I_INVALID_HID;
    return closed;
}

/* One rank cannot close a shared file. */
static void abandon(void *subject)
{
    struct record_file *records = subject;
    if (records->file >= 0 && records->group_size == 0) {
        (void)record_file_close(records, &(int64_t){0});
    }
    if (records->group_size > 0 && records->descriptor >= 0) {
        (void)close(records->descriptor);
    }
}

ekman_status record_file_create(ekman_runtime *runtime, struct arena *memory,
                                const struct schema *schema, size_t slab_bytes, const char *path,
                                struct record_file **records)
{
    struct record_file *made;
    TRY(ALLOCATE(memory, made, 1));
    *made = (struct record_file){.runtime = runtime,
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
    TRY(atomic_file_begin(memory, path, &made->atomic_file));
    nc_file_start_library();
    *records = made;
    return arena_defer(memory, abandon, made);
}

/* A writer holds an exclusive lock, where the file system has them. */
static ekman_status check_unused(const struct record_file *records)
{
    const int descriptor = open(records->atomic_file->final, O_RDONLY | O_CLOEXEC);
    const bool used =
        descriptor >= 0 && flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (descriptor >= 0) {
        (void)close(descriptor);
    }
    return used
               ? record_file_fail(records, "it", "another file definition or program is writing it")
               : EKMAN_OK;
}

/* Where locks failed to keep two writers apart, the one whose file was replaced finds out here. */
static ekman_status check_still_there(const struct record_file *records)
{
    struct stat named;
    struct stat held;
    if (records->is_root && stat(records->atomic_file->final, &named) == 0 &&
        fstat(records->descriptor, &held) == 0 && named.st_ino != held.st_ino) {
        return record_file_fail(records, "it",
                                "another file definition or program has replaced it");
    }
    return EKMAN_OK;
}

static ekman_status open_datasets(struct record_file *records)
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
            TRY(record_file_require(records, records->datasets[v] >= 0, variable->name));
        }
    }
    return EKMAN_OK;
}

/* Takes the property list. Chunks are not cached, so each takes its room when it is written. */
static ekman_status open_file(struct record_file *records, const char *path, hid_t access)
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
        return record_file_fail(records, "it", "another program has it open");
    }
    TRY(record_file_require(records, records->file >= 0, "it"));

    int *descriptor = &records->descriptor;
    TRY(record_file_require(records,
                            records->group_size > 0 || H5Fget_vfd_handle(records->file, H5P_DEFAULT,
                                                                         (void **)&descriptor) >= 0,
                            "it"));
    records->descriptor = *descriptor;
    record_file_note_size(records);
    return open_datasets(records);
}

static ekman_status open_alone(struct record_file *records, const char *path)
{
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_sec2(access);
    records->is_root = true;
    return open_file(records, path, access);
}

ekman_status record_file_check(struct record_file *records, bool append)
{
    struct stat existing;
    records->continued =
        append && stat(records->atomic_file->final, &existing) == 0 && existing.st_size > 0;
    TRY(check_unused(records));
    return records->continued ? record_file_check_fit(records) : EKMAN_OK;
}

ekman_status record_file_begin(struct record_file *records, bool append)
{
    const struct atomic_file *atomic_file = records->atomic_file;
    TRY(record_file_check(records, append));
    if (records->continued) {
        records->offset = -1;
        return open_alone(records, atomic_file->final);
    }

    /* It takes its name when it is whole and locked. Readers of an older one keep theirs. */
    TRY(record_file_define(records, false));
    TRY(open_alone(records, atomic_file->temporary));
    TRY(check_unused(records));
    return atomic_file_commit(atomic_file);
}

ekman_status record_file_define_shared(struct record_file *records)
{
    TRY(check_unused(records));
    TRY(record_file_define(records, true));
    records->group_size = 1;
    records->is_root = true;
    errno = 0;
    records->descriptor = open(records->atomic_file->temporary, O_RDWR | O_CLOEXEC);
    TRY(record_file_require(records, records->descriptor >= 0, "it"));
    return atomic_file_commit(records->atomic_file);
}

ekman_status record_file_join(struct record_file *records, MPI_Comm comm)
{
    MPI_Comm_size(comm, &records->group_size);
#ifdef H5_HAVE_PARALLEL
    /* NetCDF has silenced HDF5 only on the rank that defined the file. */
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    records->transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_dxpl_mpio(records->transfer, H5FD_MPIO_COLLECTIVE);
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, comm, MPI_INFO_NULL);
    return open_file(records, records->atomic_file->final, access);
#else
    return record_file_fail(records, "it", "this HDF5 is not parallel");
#endif
}

static ekman_status flush(struct record_file *records)
{
    errno = 0;
    records->torn = H5Fflush(records->file, H5F_SCOPE_LOCAL) < 0 || !shed_metadata(records);
    TRY(record_file_require(records, !records->torn, "it"));
    records->unsynced_writes = 0;

    /* HDF5 may have cut the file to what it uses, and the reserve with it. */
    record_file_note_size(records);
    return check_still_there(records);
}

ekman_status record_file_sync(struct record_file *records)
{
    return records->unsynced_writes > 0 ? flush(records) : EKMAN_OK;
}

bool record_file_needs_sync(const struct record_file *records, int64_t record)
{
    return record > records->latest && records->unsynced_writes >= MAX_UNSYNCED_WRITES;
}

ekman_status record_file_close(struct record_file *records, int64_t *bytes)
{
    *bytes = 0;
    if (records->file < 0) {
        return EKMAN_OK;
    }
    ekman_status status =
        records->is_invalid || records->group_size > 0 ? EKMAN_OK : record_file_sync(records);
    status = status == EKMAN_OK && !records->is_invalid ? check_still_there(records) : status;

    /* Gives back what was reserved and, after a failure, what came after the last sync. */
    struct stat file;
    if (records->group_size == 0 && fstat(records->descriptor, &file) == 0 && !records->torn &&
        file.st_size > records->synced_size) {
        (void)!ftruncate(records->descriptor, records->synced_size);
    }
    errno = 0;
    const bool closed = close_file(records);
    status = status == EKMAN_OK ? record_file_require(records, closed, "it") : status;

    *bytes = records->is_root && stat(records->atomic_file->final, &file) == 0 ? file.st_size : 0;
    return status;
}
