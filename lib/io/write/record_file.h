/* A NetCDF-4 file that grows record by record while a model runs.
 *
 * What has been synced survives the death of the process, and a full disk. NetCDF defines the file,
 * and then HDF5 alone adds to it, because only so can its metadata be kept off the disk between
 * syncs and disk space be reserved before it is needed.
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
    attribute_list global_attributes; /* for a new file; those of the schema override them */

    /* These members are for a file that is appended to. */
    bool continued;
    int clock;                /* the variable that holds the time of each record, or -1 */
    LIST(double) clock_times; /* of the records that were there, until the first is written */
    int64_t offset;           /* where record 0 goes; negative until then */

    int64_t id; /* HDF5's identifiers */
    int64_t transfer;
    int64_t *datasets; /* by variable */
    int descriptor;
    int group_size;  /* 0 if it is not shared */
    bool is_root;    /* this rank reserves the disk space, and writes the times */
    bool is_invalid; /* a write has failed, so nothing more may reach the disk */
    bool sync_failed;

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
                                struct record_file **file);

/* Local. Checks the existing file as record_file_begin would, and changes nothing. */
ekman_status record_file_check(struct record_file *file, bool append);

/* Local. Begins a file for one writer; or with `append`, continues one that exists and fits. */
ekman_status record_file_begin(struct record_file *file, bool append);

/* A shared file is defined by its first rank, locally, and then joined by all. */
ekman_status record_file_define_shared(struct record_file *file);
ekman_status record_file_join(struct record_file *file, MPI_Comm comm);

/* Local, and called before each write. Reserves disk space for `count` slabs of a variable, or for
 * the times if `variable` is negative. */
ekman_status record_file_reserve(struct record_file *file, int variable, int64_t record,
                                 size_t count);

ekman_status record_file_write_times(struct record_file *file, int64_t record, const double *times);

/* Slabs of one variable, in its stored type. A rank that shares the file may pass null values. */
struct slab_batch {
    int variable;
    int64_t record;
    size_t count;
    struct hyperslab *parts; /* of the first record; they are changed */
    const void **values;
};

ekman_status record_file_write(struct record_file *file, struct chunks *coders,
                               const struct slab_batch *batch);

ekman_status record_file_sync(struct record_file *file);

/* Local. Whether a sync should come before a record, to keep the memory flat. */
bool record_file_needs_sync(const struct record_file *file, int64_t record);

/* Closes the file, and gives its size on the root rank. */
ekman_status record_file_close(struct record_file *file, int64_t *bytes);

/* The rest is internal to the record_file_*.c files. */

enum {
    RECORD_FILE_SMALL_CHUNK = 4096 /* bytes; records that are smaller share a chunk */
};

ekman_status record_file_define(struct record_file *file, bool shared);
ekman_status record_file_check_append(struct record_file *file);

ekman_status record_file_fail(const struct record_file *file, const char *subject,
                              const char *reason);

/* Unless `done`, fails and marks the file invalid. The caller clears errno before calling HDF5. */
ekman_status record_file_require(struct record_file *file, bool done, const char *subject);

/* The extents of a dataset's chunks, or a rank of 0 if it has none. */
struct hyperslab record_file_chunk_of(int64_t dataset, bool *filtered);

/* Records the file's size. It is called when the file has just been opened or synced. */
void record_file_note_size(struct record_file *file);

#endif
