/* Deflated chunks, passed to and from HDF5 as they are stored, so that libdeflate can code them on
 * all threads. HDF5 itself is only ever entered by one thread at a time. */
#ifndef IO_READ_CHUNKS_H
#define IO_READ_CHUNKS_H

#include "io/read/hyperslab.h"

struct chunks {
    ekman_runtime *runtime;
    struct arena *memory;
    int64_t dataset; /* an HDF5 identifier */
    int rank;
    size_t extents[DATASET_MAX_DIMENSIONS];
    size_t value_size;
    size_t value_count; /* in one chunk */
    bool shuffled;
    struct chunk_coder *coders; /* one for each thread */
    int thread_count;
};

/* The HDF5 dataset of a variable in a file that NetCDF has open; negative if there is none. */
int64_t chunks_open_dataset(const char *real_path, const char *variable_path);

/* Whether an HDF5 object lies in that file. A dataset behind an external link lies in another. */
bool chunks_is_in_file(int64_t object, const char *real_path);

/* Opens the chunks of such a variable. `*chunks` is null unless it is deflated, with at most a
 * shuffle before, and in this machine's byte order. */
ekman_status chunks_open(ekman_runtime *runtime, struct arena *owner, const char *real_path,
                         const char *variable_path, struct chunks **chunks);

/* A writer of many variables creates the coders once, and selects each HDF5 dataset, which it still
 * owns. chunks_select returns whether the dataset is stored as chunks_open requires. */
ekman_status chunks_create(ekman_runtime *runtime, struct arena *owner, struct chunks **chunks);
bool chunks_select(struct chunks *chunks, int64_t dataset);

/* Whether the stored array covers a slab. Along an unlimited dimension it may be shorter. */
bool chunks_cover(const struct chunks *chunks, const struct hyperslab *slab);

/* NetCDF stops HDF5 from printing errors, but a thread-safe HDF5 needs that on every thread. */
void chunks_silence_thread(void);

/* On any thread. Inflates the chunk that holds `part` into that thread's buffer. Returns null if
 * the chunk was never written or is stored in some other way, and is best left to NetCDF. */
const unsigned char *chunks_inflate(const struct chunks *chunks, const struct hyperslab *part);

/* Copies `count` values from an inflated chunk, beginning with number `first`. */
void chunks_extract(const struct chunks *chunks, const unsigned char *inflated, size_t first,
                    size_t count, void *values);

/* Writes a slab that is made of whole chunks, each of which is consecutive in `values`. Returns
 * whether it succeeded. Running out of memory is recorded as the runtime's fault. */
bool chunks_write(const struct chunks *chunks, const struct hyperslab *slab, const void *values,
                  int level);

/* Writes `count` chunks within the stored array: `parts[i]`, whose values are `values[i]`. */
bool chunks_write_each(const struct chunks *chunks, const struct hyperslab *parts,
                       const void *const *values, size_t count, int level);

#endif
