/* Asks HDF5 where the data lie, and reads them with pread. */
#include "io/read/direct_read.h"

#include <fcntl.h>
#include <hdf5.h>
#include <unistd.h>

#include "io/read/chunks.h"

enum {
    MIN_BYTES = 1 << 22,
    /* HDF5 1.10 finds a chunk by visiting all that come before it, each in about the time that it
     * takes to read this many bytes. */
    BYTES_PER_CHUNK_PASSED = 1024,
};

struct direct_read {
    hid_t dataset;
    int file;
    size_t value_size;
    hsize_t lengths[DATASET_MAX_DIMENSIONS];
    hsize_t extents[DATASET_MAX_DIMENSIONS]; /* of a chunk; a contiguous variable is one */
    haddr_t address;                         /* if it is contiguous */
};

/* Addresses are trusted only in the plainest files: the values lie in the file itself, no block
 * comes before HDF5's own, and chunks have the kind of index that NetCDF makes. */
static bool inspect(struct direct_read *direct, const struct variable *variable)
{
    const hid_t file = H5Iget_file_id(direct->dataset);
    const hid_t of_file = H5Fget_create_plist(file);
    const hid_t properties = H5Dget_create_plist(direct->dataset);
    const hid_t type = H5Dget_type(direct->dataset);
    const hid_t space = H5Dget_space(direct->dataset);
    hsize_t user_block = 1;
    direct->value_size = H5Tget_size(type);
    bool usable = chunks_is_in_file(direct->dataset, variable->dataset->real_path) &&
                  H5Pget_external_count(properties) == 0 &&
                  H5Pget_userblock(of_file, &user_block) >= 0 && user_block == 0 &&
                  H5Pget_nfilters(properties) == 0 &&
                  H5Tget_order(type) == H5Tget_order(H5T_NATIVE_INT) &&
                  H5Sget_simple_extent_dims(space, direct->lengths, NULL) == variable->rank;

    H5D_chunk_index_t index = H5D_CHUNK_IDX_NTYPES;
    if (H5Pget_layout(properties) == H5D_CHUNKED) {
        usable =
            usable && H5Pget_chunk(properties, variable->rank, direct->extents) == variable->rank &&
            H5Dget_chunk_index_type(direct->dataset, &index) >= 0 && index == H5D_CHUNK_IDX_BTREE;
    } else {
        H5Sget_simple_extent_dims(space, direct->extents, NULL);
        direct->address = H5Dget_offset(direct->dataset);
        usable =
            usable && H5Pget_layout(properties) == H5D_CONTIGUOUS && direct->address != HADDR_UNDEF;
    }
    H5Sclose(space);
    H5Tclose(type);
    H5Pclose(properties);
    H5Pclose(of_file);
    H5Fclose(file);

    double chunk_bytes = (double)direct->value_size;
    double chunk_count = 1;
    for (int k = 0; k < variable->rank && usable; k++) {
        chunk_bytes *= (double)direct->extents[k];
        chunk_count *= (double)direct->lengths[k] / (double)direct->extents[k];
    }
    return usable && chunk_count * BYTES_PER_CHUNK_PASSED <= chunk_bytes;
}

static void close_storage(void *subject)
{
    const struct direct_read *direct = subject;
    H5Dclose(direct->dataset);
    if (direct->file >= 0) {
        (void)close(direct->file);
    }
}

ekman_status direct_read_open(const struct variable *variable, struct arena *arena,
                              struct direct_read **direct)
{
    const struct dataset *dataset = variable->dataset;
    const struct hyperslab whole = hyperslab_whole(variable);
    *direct = NULL;
    if (!dataset->is_hdf5 || variable_is_renamed(variable) ||
        hyperslab_size(&whole) < MIN_BYTES / sizeof(double)) {
        return EKMAN_OK;
    }

    struct direct_read *made;
    TRY(ALLOCATE(arena, made, 1));
    *made = (struct direct_read){.dataset = chunks_open_dataset(dataset->real_path, variable->path),
                                 .file = -1,
                                 .address = HADDR_UNDEF};
    if (made->dataset >= 0) {
        TRY(arena_defer(arena, close_storage, made));
        made->file = inspect(made, variable) ? open(dataset->real_path, O_RDONLY | O_CLOEXEC) : -1;
    }
    *direct = made->file >= 0 ? made : NULL;
    return EKMAN_OK;
}

bool direct_read_piece(const struct direct_read *direct, const struct hyperslab *piece,
                       void *values)
{
    hsize_t origin[DATASET_MAX_DIMENSIONS];
    hsize_t offset = 0;
    bool spans_several = false;
    for (int k = 0; k < piece->rank; k++) {
        const hsize_t within = piece->start[k] % direct->extents[k];
        if (within + piece->count[k] > direct->extents[k] ||
            piece->start[k] + piece->count[k] > direct->lengths[k] ||
            (spans_several && piece->count[k] < direct->extents[k])) {
            return false;
        }
        spans_several |= piece->count[k] > 1;
        origin[k] = piece->start[k] - within;
        offset = offset * direct->extents[k] + within;
    }

    haddr_t address = direct->address;
    if (address == HADDR_UNDEF) {
        unsigned filters;
        hsize_t size = 0;
#pragma omp critical(hdf5)
        {
            chunks_silence_thread();
            const herr_t result =
                H5Dget_chunk_info_by_coord(direct->dataset, origin, &filters, &address, &size);
            address = result >= 0 && size > 0 ? address : HADDR_UNDEF;
        }
    }
    const size_t bytes = hyperslab_size(piece) * direct->value_size;
    return address != HADDR_UNDEF &&
           pread(direct->file, values, bytes, (off_t)(address + offset * direct->value_size)) ==
               (ssize_t)bytes;
}
