/* Reporting HDF5's failures, and asking it how a variable is chunked. */
#include <errno.h>
#include <hdf5.h>
#include <string.h>

#include "io/write/record_file.h"

ekman_status record_file_fail(const struct record_file *file, const char *subject,
                              const char *reason)
{
    return FAIL(&file->runtime->fault, EKMAN_ERROR_FILE, "%s: cannot write %s: %s",
                file->atomic_file->path, subject, reason);
}

ekman_status record_file_require(struct record_file *file, bool done, const char *subject)
{
    file->is_invalid |= !done;
    return done ? EKMAN_OK
                : record_file_fail(file, subject, errno != 0 ? strerror(errno) : "HDF5 failed");
}

struct hyperslab record_file_chunk_of(int64_t dataset, bool *filtered)
{
    const hid_t properties = H5Dget_create_plist(dataset);
    hsize_t extents[DATASET_MAX_DIMENSIONS];
    struct hyperslab chunk = {0};
    if (H5Pget_layout(properties) == H5D_CHUNKED) {
        chunk.rank = H5Pget_chunk(properties, DATASET_MAX_DIMENSIONS, extents);
    }
    for (int k = 0; k < chunk.rank; k++) {
        chunk.count[k] = extents[k];
    }
    *filtered = H5Pget_nfilters(properties) > 0;
    H5Pclose(properties);
    return chunk;
}
