/* The chunk codec: HDF5's shuffle, and deflate in zlib's framing. */
#include "io/read/chunks.h"

#include <errno.h>
#include <hdf5.h>
#include <libdeflate.h>
#include <limits.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/numbers.h"

enum {
    DEFLATE_WORK = 20, /* simple operations a value */
};

struct chunk_coder {
    struct libdeflate_decompressor *inflater;
    struct libdeflate_compressor *deflater;
    int level; /* the deflater's */
    LIST(unsigned char) stored;
    LIST(unsigned char) plain;
};

bool chunks_is_in_file(int64_t object, const char *real_path)
{
    char name[PATH_MAX];
    struct stat own;
    struct stat wanted;
    return H5Fget_name(object, name, sizeof name) > 0 &&
           (strcmp(name, real_path) == 0 ||
            (stat(name, &own) == 0 && stat(real_path, &wanted) == 0 &&
             own.st_dev == wanted.st_dev && own.st_ino == wanted.st_ino));
}

/* Finds the HDF5 identifier of a file that NetCDF has open, which NetCDF does not expose. */
static hid_t find_open_file(const char *real_path)
{
    const ssize_t count = H5Fget_obj_count((hid_t)H5F_OBJ_ALL, H5F_OBJ_FILE);
    hid_t *files = count > 0 ? malloc((size_t)count * sizeof *files) : NULL;
    const ssize_t listed =
        files != NULL ? H5Fget_obj_ids((hid_t)H5F_OBJ_ALL, H5F_OBJ_FILE, (size_t)count, files) : 0;
    hid_t found = H5I_INVALID_HID;
    for (ssize_t i = 0; i < listed && found < 0; i++) {
        if (chunks_is_in_file(files[i], real_path)) {
            found = files[i];
        }
    }
    free(files);
    return found;
}

int64_t chunks_open_dataset(const char *real_path, const char *variable_path)
{
    const hid_t file = find_open_file(real_path);
    return file >= 0 && H5Lexists(file, variable_path, H5P_DEFAULT) > 0
               ? H5Dopen2(file, variable_path, H5P_DEFAULT)
               : H5I_INVALID_HID;
}

bool chunks_select(struct chunks *chunks, int64_t dataset)
{
    chunks->dataset = dataset;
    const hid_t properties = H5Dget_create_plist(chunks->dataset);
    const hid_t type = H5Dget_type(chunks->dataset);
    const int filter_count = H5Pget_nfilters(properties);
    H5Z_filter_t filters[2] = {H5Z_FILTER_NONE, H5Z_FILTER_NONE};
    for (int i = 0; i < MIN(filter_count, 2); i++) {
        size_t none = 0;
        filters[i] = H5Pget_filter2(properties, (unsigned)i, NULL, &none, NULL, 0, NULL, NULL);
    }
    chunks->shuffled = filters[0] == H5Z_FILTER_SHUFFLE;
    chunks->value_size = H5Tget_size(type);
    const bool usable =
        filter_count == 1 + chunks->shuffled && filters[chunks->shuffled] == H5Z_FILTER_DEFLATE &&
        (chunks->value_size == 1 || H5Tget_order(type) == H5Tget_order(H5T_NATIVE_INT));

    hsize_t extents[DATASET_MAX_DIMENSIONS];
    chunks->rank = usable ? H5Pget_chunk(properties, DATASET_MAX_DIMENSIONS, extents) : 0;
    chunks->value_count = 1;
    for (int k = 0; k < chunks->rank; k++) {
        chunks->extents[k] = extents[k];
        chunks->value_count *= extents[k];
    }
    H5Tclose(type);
    H5Pclose(properties);
    return chunks->rank > 0;
}

static void free_coders(void *subject)
{
    struct chunks *chunks = subject;
    for (int i = 0; i < chunks->thread_count; i++) {
        libdeflate_free_decompressor(chunks->coders[i].inflater);
        libdeflate_free_compressor(chunks->coders[i].deflater);
    }
}

ekman_status chunks_create(ekman_runtime *runtime, struct arena *owner, struct chunks **chunks)
{
    struct arena *memory;
    struct chunks *made;
    TRY(arena_create(owner, &memory));
    TRY(ALLOCATE(memory, made, 1));
    *made = (struct chunks){.runtime = runtime, .memory = memory, .thread_count = runtime->threads};
    TRY(ALLOCATE_ZEROED(memory, made->coders, made->thread_count));
    *chunks = made;
    return arena_defer(memory, free_coders, made);
}

static void close_dataset(void *chunks)
{
    H5Dclose(((struct chunks *)chunks)->dataset);
}

ekman_status chunks_open(ekman_runtime *runtime, struct arena *owner, const char *real_path,
                         const char *variable_path, struct chunks **chunks)
{
    struct chunks *made;
    TRY(chunks_create(runtime, owner, &made));
    made->dataset = chunks_open_dataset(real_path, variable_path);
    if (made->dataset >= 0) {
        TRY(arena_defer(made->memory, close_dataset, made));
    }
    *chunks = made->dataset >= 0 && chunks_select(made, made->dataset) ? made : NULL;
    return EKMAN_OK;
}

/* Gives the lengths that the stored array needs to hold a slab, and returns whether it has them. */
static bool lengths_for(const struct chunks *chunks, const struct hyperslab *slab, hsize_t *lengths)
{
    const hid_t space = H5Dget_space(chunks->dataset);
    bool covers = H5Sget_simple_extent_dims(space, lengths, NULL) == slab->rank;
    H5Sclose(space);
    for (int k = 0; k < slab->rank; k++) {
        covers &= lengths[k] >= slab->start[k] + slab->count[k];
        lengths[k] = MAX(lengths[k], slab->start[k] + slab->count[k]);
    }
    return covers;
}

bool chunks_cover(const struct chunks *chunks, const struct hyperslab *slab)
{
    hsize_t lengths[DATASET_MAX_DIMENSIONS] = {0};
    return lengths_for(chunks, slab, lengths);
}

void chunks_silence_thread(void)
{
    if (omp_get_thread_num() > 0) {
        H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    }
}

static void find_origin(const struct chunks *chunks, const struct hyperslab *part, hsize_t *origin)
{
    for (int k = 0; k < chunks->rank; k++) {
        origin[k] = part->start[k] / chunks->extents[k] * chunks->extents[k];
    }
}

const unsigned char *chunks_inflate(const struct chunks *chunks, const struct hyperslab *part)
{
    struct chunk_coder *coder = &chunks->coders[omp_get_thread_num()];
    hsize_t origin[DATASET_MAX_DIMENSIONS];
    find_origin(chunks, part, origin);

    hsize_t in_bytes = 0;
    uint32_t skipped_filters = 0;
    bool read;
#pragma omp critical(hdf5)
    {
        chunks_silence_thread();
        read = H5Dget_chunk_storage_size(chunks->dataset, origin, &in_bytes) >= 0 && in_bytes > 0 &&
               LIST_RESERVE(chunks->memory, coder->stored, in_bytes) == EKMAN_OK &&
               H5Dread_chunk(chunks->dataset, H5P_DEFAULT, origin, &skipped_filters,
                             coder->stored.items) >= 0;
    }

    const size_t out_bytes = chunks->value_count * chunks->value_size;
    coder->inflater = coder->inflater != NULL ? coder->inflater : libdeflate_alloc_decompressor();
    const bool inflated =
        read && skipped_filters == 0 && coder->inflater != NULL &&
        LIST_RESERVE(chunks->memory, coder->plain, out_bytes) == EKMAN_OK &&
        libdeflate_zlib_decompress(coder->inflater, coder->stored.items, in_bytes,
                                   coder->plain.items, out_bytes, NULL) == LIBDEFLATE_SUCCESS;
    return inflated ? coder->plain.items : NULL;
}

/* A shuffled chunk holds the first bytes of all its values, then the second bytes, and so on. */
ALWAYS_INLINE void interleave(const unsigned char *restrict planes, size_t plane_size, size_t count,
                              size_t size, unsigned char *restrict values)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t byte = 0; byte < size; byte++) {
            values[i * size + byte] = planes[byte * plane_size + i];
        }
    }
}

ALWAYS_INLINE void separate(const unsigned char *restrict values, size_t count, size_t size,
                            unsigned char *restrict planes, size_t plane_size)
{
    for (size_t byte = 0; byte < size; byte++) {
        for (size_t i = 0; i < count; i++) {
            planes[byte * plane_size + i] = values[i * size + byte];
        }
        memset(planes + byte * plane_size + count, 0, plane_size - count);
    }
}

void chunks_extract(const struct chunks *chunks, const unsigned char *inflated, size_t first,
                    size_t count, void *values)
{
    /* With the size a constant, the compiler makes vector shuffles of the loop. */
    const size_t size = chunks->value_size;
    if (!chunks->shuffled || size == 1) {
        memcpy(values, inflated + first * size, count * size);
    } else if (size == 2) {
        interleave(inflated + first, chunks->value_count, count, 2, values);
    } else if (size == 4) {
        interleave(inflated + first, chunks->value_count, count, 4, values);
    } else {
        interleave(inflated + first, chunks->value_count, count, 8, values);
    }
}

/* Returns the size of the deflated chunk, or 0 if memory ran out. */
static size_t deflate_chunk(const struct chunks *chunks, struct chunk_coder *coder,
                            const unsigned char *values, size_t count, int level)
{
    const size_t bytes = chunks->value_count * chunks->value_size;
    if (coder->deflater == NULL || coder->level != level) {
        libdeflate_free_compressor(coder->deflater);
        coder->deflater = libdeflate_alloc_compressor(level);
        coder->level = level;
    }
    if (coder->deflater == NULL || LIST_RESERVE(chunks->memory, coder->plain, bytes) != EKMAN_OK ||
        LIST_RESERVE(chunks->memory, coder->stored,
                     libdeflate_zlib_compress_bound(coder->deflater, bytes)) != EKMAN_OK) {
        fault_record(&chunks->runtime->fault, EKMAN_ERROR_MEMORY, "out of memory for compressing");
        return 0;
    }
    if (!chunks->shuffled || chunks->value_size == 1) {
        separate(values, count * chunks->value_size, 1, coder->plain.items, bytes);
    } else if (chunks->value_size == 2) {
        separate(values, count, 2, coder->plain.items, chunks->value_count);
    } else if (chunks->value_size == 4) {
        separate(values, count, 4, coder->plain.items, chunks->value_count);
    } else {
        separate(values, count, 8, coder->plain.items, chunks->value_count);
    }
    return libdeflate_zlib_compress(coder->deflater, coder->plain.items, bytes, coder->stored.items,
                                    coder->stored.capacity);
}

bool chunks_write_each(const struct chunks *chunks, const struct hyperslab *parts,
                       const void *const *values, size_t count, int level)
{
    bool written = true;
    int error = errno;
    const int threads =
        runtime_threads_for(chunks->runtime, DEFLATE_WORK * (int64_t)(count * chunks->value_count));

#pragma omp parallel for ordered schedule(static, 1) num_threads(MIN(threads, chunks->thread_count))
    for (size_t i = 0; i < count; i++) {
        struct chunk_coder *coder = &chunks->coders[omp_get_thread_num()];
        const size_t size =
            deflate_chunk(chunks, coder, values[i], hyperslab_size(&parts[i]), level);

        hsize_t origin[DATASET_MAX_DIMENSIONS];
        find_origin(chunks, &parts[i], origin);
#pragma omp ordered
        if (written) {
            chunks_silence_thread();
            written = size > 0 && H5Dwrite_chunk(chunks->dataset, H5P_DEFAULT, 0, origin, size,
                                                 coder->stored.items) >= 0;
            error = errno;
        }
    }
    errno = error; /* each thread has its own */
    return written;
}

bool chunks_write(const struct chunks *chunks, const struct hyperslab *slab, const void *values,
                  int level)
{
    hsize_t lengths[DATASET_MAX_DIMENSIONS] = {0};
    const size_t count = hyperslab_tile_count(slab, chunks->extents);
    struct hyperslab *parts = arena_allocate(chunks->memory, count, sizeof *parts);
    const void **starts = arena_allocate(chunks->memory, count, sizeof *starts);
    bool written =
        parts != NULL && starts != NULL &&
        (lengths_for(chunks, slab, lengths) || H5Dset_extent(chunks->dataset, lengths) >= 0);

    for (size_t tile = 0; tile < count && written; tile++) {
        parts[tile] = hyperslab_tile(slab, chunks->extents, tile);
        size_t first = 0;
        for (int k = 0; k < slab->rank; k++) {
            first = first * slab->count[k] + parts[tile].start[k] - slab->start[k];
        }
        starts[tile] = (const unsigned char *)values + first * chunks->value_size;
    }
    written = written && chunks_write_each(chunks, parts, starts, count, level);
    arena_free(parts);
    arena_free(starts);
    return written;
}
