/* Creating a file and defining what is in it. */
#include "io/write/nc_file.h"

#include <ctype.h>
#include <errno.h>
#include <hdf5.h>
#include <netcdf.h>
#include <netcdf_meta.h>
#include <string.h>
#include <time.h>

#include "base/text.h"
#include "io/read/netcdf_path.h"

#if NC_HAS_PARALLEL4
#include <netcdf_par.h>
#else
#define nc_create_par(path, mode, comm, info, id) ((void)(path), (void)(id), NC_ENOPAR)
#endif

_Static_assert(NC_FILE_GROUP == NC_GLOBAL && NC_FILE_BYTE == NC_BYTE && NC_FILE_CHAR == NC_CHAR &&
                   NC_FILE_SHORT == NC_SHORT && NC_FILE_INT == NC_INT &&
                   NC_FILE_FLOAT == NC_FLOAT && NC_FILE_DOUBLE == NC_DOUBLE &&
                   NC_FILE_INT64 == NC_INT64,
               "these are NetCDF's own numbers");

bool nc_file_is_name(const char *name)
{
    const size_t length = strlen(name);
    const unsigned char first = (unsigned char)name[0];
    bool allowed = length > 0 && length <= NC_MAX_NAME && name[length - 1] != ' ' &&
                   (!isascii(first) || isalnum(first) || first == '_');
    for (size_t i = 0; i < length; i++) {
        const unsigned char letter = (unsigned char)name[i];
        allowed &= letter != '/' && !(isascii(letter) && iscntrl(letter));
    }
    return allowed;
}

bool nc_file_is_live(const struct nc_file *output)
{
    errno = 0;
    return output->open && output->runtime->fault.status == EKMAN_OK;
}

ekman_status nc_file_check(const struct nc_file *output, int result, const char *subject)
{
    /* NetCDF reports all of these as an error in HDF5. */
    const bool from_disk = errno == ENOSPC || errno == EFBIG || errno == EDQUOT || errno == EIO;
    if (result != NC_NOERR) {
        fault_record(&output->runtime->fault, EKMAN_ERROR_FILE, "%s: cannot write %s: %s",
                     output->atomic_file->path, subject,
                     from_disk ? strerror(errno) : nc_strerror(result));
    }
    return output->runtime->fault.status;
}

static void abandon(void *subject)
{
    const struct nc_file *output = subject;
    if (output->open) {
        (void)nc_close(output->root);
    }
}

void nc_file_start_library(void)
{
    /* After a failed write, HDF5's exit handler crashes the process. This turns it off, unless the
     * program has used HDF5 before and may rely on it. */
    H5dont_atexit();
    H5open();
}

/* A model that links a serial NetCDF puts that in the place of ours, so the library is asked: a
 * parallel one objects to a mode with two formats, and a serial one to the call itself. */
bool nc_file_can_be_shared(void)
{
    int id;
    nc_file_start_library();
    return nc_create_par("", NC_NETCDF4 | NC_64BIT_OFFSET, MPI_COMM_SELF, MPI_INFO_NULL, &id) !=
           NC_ENOPAR;
}

ekman_status nc_file_create_as(ekman_runtime *runtime, struct arena *arena,
                               const struct atomic_file *atomic_file, bool shared,
                               struct nc_file **output)
{
    struct nc_file *made;
    TRY(ALLOCATE(arena, made, 1));
    *made = (struct nc_file){.runtime = runtime, .memory = arena, .atomic_file = atomic_file};
    *output = made;
    if (runtime->rank != 0) {
        return EKMAN_OK;
    }

    const char *name;
    TRY(netcdf_path(arena, atomic_file->temporary, &name));
    nc_file_start_library();
    errno = 0;
    const int mode = NC_NETCDF4 | NC_NOCLOBBER;
    TRY(nc_file_check(made,
                      shared ? nc_create_par(name, mode, MPI_COMM_SELF, MPI_INFO_NULL, &made->root)
                             : nc_create(name, mode, &made->root),
                      "it"));
    made->open = true;
    TRY(arena_defer(arena, abandon, made));

    /* Everything that is defined gets written, so filling it first would only write it twice. */
    int previous;
    return nc_file_check(made, nc_set_fill(made->root, NC_NOFILL, &previous), "it");
}

ekman_status nc_file_create(ekman_runtime *runtime, struct arena *arena,
                            const struct atomic_file *atomic_file, struct nc_file **output)
{
    return nc_file_create_as(runtime, arena, atomic_file, false, output);
}

ekman_status nc_file_create_at(ekman_runtime *runtime, struct arena *arena, const char *path,
                               struct nc_file **output)
{
    struct atomic_file *atomic_file = NULL;
    if (runtime->rank == 0) {
        TRY(atomic_file_begin(arena, path, &atomic_file));
    }
    return nc_file_create(runtime, arena, atomic_file, output);
}

ekman_status nc_file_close(struct nc_file *output)
{
    if (!nc_file_is_live(output)) {
        return output->runtime->fault.status;
    }
    output->open = false;
    return nc_file_check(output, nc_close(output->root), "it");
}

ekman_status nc_file_commit(struct nc_file *output)
{
    TRY(runtime_agree(output->runtime));
    if (nc_file_is_live(output)) {
        TRY(nc_file_close(output));
        TRY(atomic_file_commit(output->atomic_file));
    }
    return runtime_agree(output->runtime);
}

int nc_file_group(const struct nc_file *output, int parent, const char *name)
{
    int id = 0;
    if (nc_file_is_live(output)) {
        nc_file_check(output, nc_def_grp(parent, name, &id), name);
    }
    return id;
}

int nc_file_dimension(const struct nc_file *output, int group, const char *name, int64_t length)
{
    int id = 0;
    if (nc_file_is_live(output)) {
        nc_file_check(output, nc_def_dim(group, name, (size_t)length, &id), name);
    }
    return id;
}

struct nc_file_item nc_file_variable(const struct nc_file *output, int group, const char *name,
                                     int type, int rank, const int *dimensions)
{
    struct nc_file_item item = {.group = group};
    if (nc_file_is_live(output)) {
        nc_file_check(output, nc_def_var(group, name, type, rank, dimensions, &item.id), name);
    }
    return item;
}

void nc_file_chunking(const struct nc_file *output, struct nc_file_item item, const char *name,
                      const size_t *extents, int deflate)
{
    if (nc_file_is_live(output)) {
        nc_file_check(output, nc_def_var_chunking(item.group, item.id, NC_CHUNKED, extents), name);
    }
    if (deflate > 0 && nc_file_is_live(output)) {
        nc_file_check(output, nc_def_var_deflate(item.group, item.id, 1, 1, deflate), name);
    }
}
void nc_file_text(const struct nc_file *output, struct nc_file_item item, const char *name,
                  const char *text)
{
    if (text != NULL && nc_file_is_live(output)) {
        nc_file_check(output, nc_put_att_text(item.group, item.id, name, strlen(text), text), name);
    }
}

void nc_file_numbers(const struct nc_file *output, struct nc_file_item item, const char *name,
                     int type, size_t count, const double *numbers)
{
    if (nc_file_is_live(output)) {
        /* NetCDF counts an infinity as out of range, and stores it all the same. */
        const int result = nc_put_att_double(item.group, item.id, name, type, count, numbers);
        nc_file_check(output, result == NC_ERANGE && type == NC_FLOAT ? NC_NOERR : result, name);
    }
}

void nc_file_values(const struct nc_file *output, struct nc_file_item item, const double *values)
{
    if (nc_file_is_live(output)) {
        nc_file_check(output, nc_put_var_double(item.group, item.id, values), "coordinates");
    }
}

void nc_file_history(const struct nc_file *output, const char *command, const char *earlier)
{
    const time_t now = time(NULL);
    struct tm calendar;
    char stamp[32] = "";
    (void)strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &calendar));

    char *history = NULL;
    const bool has_earlier = earlier != NULL && earlier[0] != '\0';
    if (text_append(output->memory, &history, "%s: %s%s%s", stamp, command, has_earlier ? "\n" : "",
                    has_earlier ? earlier : "") == EKMAN_OK) {
        nc_file_text(output, (struct nc_file_item){output->root, NC_FILE_GROUP}, "history",
                     history);
    }
}
