/* A NetCDF-4 file that grows record by record while a model runs.
 *
 * What has been synced survives the death of the process, and a full disk. NetCDF defines the file,
 * and then HDF5 alone adds to it, because only so can its metadata be kept off the disk between
 * syncs and room be reserved before it is needed.
 *
 * Several ranks may share a file. They then make the same calls, which are collective unless they
 * say otherwise. Failures go to the fault of `runtime`, which is serial, and name the file. */
#ifndef IO_WRITE_RECORD_FILE_H
#define IO_WRITE_RECORD_FILE_H

#include "io/read/chunks.h"
#include "io/write/schema.h"

struct record_file {
    ekman_runtime *runtime;
    struct arena *memory;
    const struct schema *schema;
    size_t slab_bytes;
    struct atomic_file *atomic_file;
    attribute_list
        global_attributes; /* global attributes of a new file, where the schema has none such */

    /* A file that is continued. */
    bool continued;
    int clock;                /* the variable that tells when a record is, or -1 */
    LIST(double) clock_times; /* of the records that were there, until the first is written */
    int64_t offset;           /* where record 0 goes; negative until then */

    int64_t file; /* HDF5's identifiers */
    int64_t transfer;
    int64_t *datasets; /* by variable */
    int descriptor;
    int group_size;  /* 0 if it is not shared */
    bool is_root;    /* of the sharers, this one looks after the room, and writes the times */
    bool is_invalid; /* a write has failed, so nothing more may reach the disk */
    bool torn;       /* it failed in a sync */

    int64_t length; /* records in the file */
    int64_t latest; /* the last that was begun */
    int64_t unsynced_writes;
    int64_t synced_size; /* bytes, as are the others */
    int64_t max_in_use;  /* of a shared file */
    int64_t reserved;
};

/* Local. `memory` owns the result; destroying it closes the file as well as one rank can. */
ekman_status record_file_create(ekman_runtime *runtime, struct arena *memory,
                                const struct schema *schema, size_t slab_bytes, const char *path,
                                struct record_file **records);

/* Local, and it changes no file. Refuses what record_file_begin would, of the file that is there.
 */
ekman_status record_file_check(struct record_file *records, bool append);

/* Local. Begins a file for one writer; or with `append`, continues one that exists and fits. */
ekman_status record_file_begin(struct record_file *records, bool append);

/* A shared file is defined by its first rank, locally, and then joined by all. */
ekman_status record_file_define_shared(struct record_file *records);
ekman_status record_file_join(struct record_file *records, MPI_Comm comm);

/* Local, and before each write. Reserves room on the disk for `count` slabs of a variable, or
 * for the times if that is negative. */
ekman_status record_file_reserve(struct record_file *records, int variable, int64_t record,
                                 size_t count);

ekman_status record_file_write_times(struct record_file *records, int64_t record,
                                     const double *times);

/* Slabs of one variable, in its stored type. A rank that shares the file may pass null values. */
struct slab_batch {
    int variable;
    int64_t record;
    size_t count;
    struct hyperslab *parts; /* of the first record; they are changed */
    const void **values;
};

ekman_status record_file_write(struct record_file *records, struct chunks *coders,
                               const struct slab_batch *batch);

ekman_status record_file_sync(struct record_file *records);

/* Local. Whether a sync should come before a record, to keep the memory flat. */
bool record_file_needs_sync(const struct record_file *records, int64_t record);

/* Closes the file, and gives its size to the rank that leads. */
ekman_status record_file_close(struct record_file *records, int64_t *bytes);

/* Between the files that implement this. */

enum {
    RECORD_FILE_SMALL_CHUNK = 4096 /* bytes; records that are smaller share a chunk */
};

ekman_status record_file_define(struct record_file *records, bool shared);
ekman_status record_file_check_fit(struct record_file *records);

ekman_status record_file_fail(const struct record_file *records, const char *subject,
                              const char *reason);

/* Unless `done`, spoils the file. HDF5 leaves its reason in errno, which the caller has cleared. */
ekman_status record_file_require(struct record_file *records, bool done, const char *subject);

/* The extents of a dataset's chunks, or a rank of 0 if it has none. */
struct hyperslab record_file_chunk_of(int64_t dataset, bool *filtered);

/* When the file has just been opened or synced. */
void record_file_note_size(struct record_file *records);

#endif
