/* Opening, syncing and closing a file through HDF5, so that the last sync is never put at risk. */
#include "io/write/record_file.h"

#include <errno.h>
#include <fcntl.h>
#include <hdf5.h>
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
    MAX_DIRTY = 32 << 20, /* the most that HDF5 allows before it writes a shared file's metadata */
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

/* Just after a sync, no entry is dirty. A cache that was made smaller evicts at its next use. */
static bool evict_metadata(const struct record_file *file)
{
    size_t size = 0;
    H5AC_cache_config_t policy = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    if (H5Fget_mdc_size(file->id, NULL, NULL, &size, NULL) < 0 ||
        H5Fget_mdc_config(file->id, &policy) < 0) {
        return false;
    }
    if (size < (size_t)2 * CACHE_AFTER_SYNC && file->group_size == 0) {
        return true;
    }
    H5AC_cache_config_t evicting = cache_policy(policy, true);
    H5AC_cache_config_t holding = cache_policy(policy, false);
    return H5Fset_mdc_config(file->id, &evicting) >= 0 &&
           H5Lexists(file->id, "-", H5P_DEFAULT) >= 0 && H5Fset_mdc_config(file->id, &holding) >= 0;
}

static bool close_file(struct record_file *file)
{
    if (file->is_invalid && file->group_size == 0 && file->descriptor >= 0) {
        disk_space_divert(file->descriptor);
    }
    for (size_t v = 0; v < file->schema->variables.count; v++) {
        if (file->datasets[v] >= 0) {
            H5Dclose(file->datasets[v]);
        }
    }
    if (file->group_size > 0) {
        H5Pclose(file->transfer);
    }
    const bool closed = H5Fclose(file->id) >= 0;
    file->id = H5I_INVALID_HID;
    return closed;
}

/* One rank cannot close a shared file. */
static void abandon(void *subject)
{
    struct record_file *file = subject;
    if (file->id >= 0 && file->group_size == 0) {
        (void)record_file_close(file, &(int64_t){0});
    }
    if (file->group_size > 0 && file->descriptor >= 0) {
        (void)close(file->descriptor);
    }
}

ekman_status record_file_create(ekman_runtime *runtime, struct arena *memory,
                                const struct schema *schema, size_t slab_bytes, const char *path,
                                struct record_file **file)
{
    struct record_file *made;
    TRY(ALLOCATE(memory, made, 1));
    *made = (struct record_file){.runtime = runtime,
                                 .memory = memory,
                                 .schema = schema,
                                 .slab_bytes = slab_bytes,
                                 .clock = -1,
                                 .id = H5I_INVALID_HID,
                                 .transfer = H5P_DEFAULT,
                                 .descriptor = -1,
                                 .latest = -1};
    TRY(ALLOCATE(memory, made->datasets, schema->variables.count));
    for (size_t v = 0; v < schema->variables.count; v++) {
        made->datasets[v] = H5I_INVALID_HID;
    }
    TRY(atomic_file_begin(memory, path, &made->atomic_file));
    nc_file_start_library();
    *file = made;
    return arena_defer(memory, abandon, made);
}

/* A writer holds an exclusive lock, where the file system has them. */
static ekman_status check_unused(const struct record_file *file)
{
    const int descriptor = open(file->atomic_file->final, O_RDONLY | O_CLOEXEC);
    const bool used =
        descriptor >= 0 && flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (descriptor >= 0) {
        (void)close(descriptor);
    }
    return used ? record_file_fail(file, "it", "another file definition or program is writing it")
                : EKMAN_OK;
}

/* Where locks failed to keep two writers apart, the one whose file was replaced finds out here. */
static ekman_status check_still_there(const struct record_file *file)
{
    struct stat named;
    struct stat held;
    if (file->is_root && stat(file->atomic_file->final, &named) == 0 &&
        fstat(file->descriptor, &held) == 0 && named.st_ino != held.st_ino) {
        return record_file_fail(file, "it", "another file definition or program has replaced it");
    }
    return EKMAN_OK;
}

static ekman_status open_datasets(struct record_file *file)
{
    for (size_t v = 0; v < file->schema->variables.count; v++) {
        const struct schema_variable *variable = &file->schema->variables.items[v];
        if (variable->role != SCHEMA_GIVEN) {
            /* NetCDF's name for a variable that is named as a dimension which is not its own. */
            char *other = NULL;
            TRY(text_append(file->memory, &other, "_nc4_non_coord_%s", variable->name));
            const bool renamed = H5Lexists(file->id, other, H5P_DEFAULT) > 0;
            file->datasets[v] = H5Dopen2(file->id, renamed ? other : variable->name, H5P_DEFAULT);
            arena_free(other);
            TRY(record_file_require(file, file->datasets[v] >= 0, variable->name));
        }
    }
    return EKMAN_OK;
}

/* Closes `access`. Chunks are not cached, so each takes its disk space when it is written. */
static ekman_status open_file(struct record_file *file, const char *path, hid_t access)
{
    H5AC_cache_config_t policy = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Pget_mdc_config(access, &policy);
    policy = cache_policy(policy, false);
    H5Pset_mdc_config(access, &policy);
    H5Pset_cache(access, 0, 0, 0, 1);
    errno = 0;
    file->id = H5Fopen(path, H5F_ACC_RDWR, access);
    const int error = errno;
    H5Pclose(access);
    errno = error;
    if (file->id < 0 && errno == EWOULDBLOCK) {
        return record_file_fail(file, "it", "another program has it open");
    }
    TRY(record_file_require(file, file->id >= 0, "it"));

    int *descriptor = &file->descriptor;
    const bool has_descriptor =
        file->group_size > 0 || H5Fget_vfd_handle(file->id, H5P_DEFAULT, (void **)&descriptor) >= 0;
    TRY(record_file_require(file, has_descriptor, "it"));
    file->descriptor = *descriptor;
    record_file_note_size(file);
    return open_datasets(file);
}

static ekman_status open_alone(struct record_file *file, const char *path)
{
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_sec2(access);
    file->is_root = true;
    return open_file(file, path, access);
}

ekman_status record_file_check(struct record_file *file, bool append)
{
    struct stat existing;
    file->continued =
        append && stat(file->atomic_file->final, &existing) == 0 && existing.st_size > 0;
    TRY(check_unused(file));
    return file->continued ? record_file_check_append(file) : EKMAN_OK;
}

ekman_status record_file_begin(struct record_file *file, bool append)
{
    const struct atomic_file *atomic_file = file->atomic_file;
    TRY(record_file_check(file, append));
    if (file->continued) {
        file->offset = -1;
        return open_alone(file, atomic_file->final);
    }

    /* The file is renamed once it is complete and locked. Readers of an older one keep theirs. */
    TRY(record_file_define(file, false));
    TRY(open_alone(file, atomic_file->temporary));
    TRY(check_unused(file));
    return atomic_file_commit(atomic_file);
}

ekman_status record_file_define_shared(struct record_file *file)
{
    TRY(check_unused(file));
    TRY(record_file_define(file, true));
    file->group_size = 1;
    file->is_root = true;
    errno = 0;
    file->descriptor = open(file->atomic_file->temporary, O_RDWR | O_CLOEXEC);
    TRY(record_file_require(file, file->descriptor >= 0, "it"));
    return atomic_file_commit(file->atomic_file);
}

ekman_status record_file_join(struct record_file *file, MPI_Comm comm)
{
    MPI_Comm_size(comm, &file->group_size);
#ifdef H5_HAVE_PARALLEL
    /* NetCDF has silenced HDF5 only on the rank that defined the file. */
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    file->transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_dxpl_mpio(file->transfer, H5FD_MPIO_COLLECTIVE);
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, comm, MPI_INFO_NULL);
    return open_file(file, file->atomic_file->final, access);
#else
    return record_file_fail(file, "it", "this HDF5 is not parallel");
#endif
}

static ekman_status flush(struct record_file *file)
{
    errno = 0;
    file->sync_failed = H5Fflush(file->id, H5F_SCOPE_LOCAL) < 0 || !evict_metadata(file);
    TRY(record_file_require(file, !file->sync_failed, "it"));
    file->unsynced_writes = 0;

    /* HDF5 may have truncated the file to what it uses, which drops the reserved space. */
    record_file_note_size(file);
    return check_still_there(file);
}

ekman_status record_file_sync(struct record_file *file)
{
    return file->unsynced_writes > 0 ? flush(file) : EKMAN_OK;
}

bool record_file_needs_sync(const struct record_file *file, int64_t record)
{
    return record > file->latest && file->unsynced_writes >= MAX_UNSYNCED_WRITES;
}

ekman_status record_file_close(struct record_file *file, int64_t *bytes)
{
    *bytes = 0;
    if (file->id < 0) {
        return EKMAN_OK;
    }
    ekman_status status =
        file->is_invalid || file->group_size > 0 ? EKMAN_OK : record_file_sync(file);
    status = status == EKMAN_OK && !file->is_invalid ? check_still_there(file) : status;

    /* This frees the reserved space and, after a failure, what came after the last sync. */
    struct stat info;
    if (file->group_size == 0 && fstat(file->descriptor, &info) == 0 && !file->sync_failed &&
        info.st_size > file->synced_size) {
        (void)!ftruncate(file->descriptor, file->synced_size);
    }
    errno = 0;
    const bool closed = close_file(file);
    status = status == EKMAN_OK ? record_file_require(file, closed, "it") : status;

    *bytes = file->is_root && stat(file->atomic_file->final, &info) == 0 ? info.st_size : 0;
    return status;
}
