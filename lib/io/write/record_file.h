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

struct records {
    ekman_runtime *runtime;
    struct arena *memory;
    const struct schema *schema;
    size_t slab_bytes;
    struct staging *staging;
    attribute_list stamps; /* global attributes of a new file, where the schema has none such */

    /* A file that is continued. */
    bool continued;
    int clock;                /* the variable that tells when a record is, or -1 */
    LIST(double) clock_times; /* of the records that were there, until the first is written */
    int64_t offset;           /* where record 0 goes; negative until then */

    int64_t file; /* HDF5's identifiers */
    int64_t transfer;
    int64_t *datasets; /* by variable */
    int descriptor;
    int sharers; /* 0 if it is not shared */
    bool leads;  /* of the sharers, this one looks after the room, and writes the times */
    bool spoilt; /* a write has failed, so nothing more may reach the disk */
    bool torn;   /* it failed in a sync */

    int64_t length; /* records in the file */
    int64_t latest; /* the last that was begun */
    int64_t unsynced_writes;
    int64_t synced_size; /* bytes, as are the others */
    int64_t most_in_use; /* of a shared file */
    int64_t reserved;
};

/* Local. `memory` owns the result; destroying it closes the file as well as one rank can. */
ekman_status records_create(ekman_runtime *runtime, struct arena *memory,
                            const struct schema *schema, size_t slab_bytes, const char *path,
                            struct records **records);

/* Local, and it changes no file. Refuses what records_begin would, of the file that is there. */
ekman_status records_look(struct records *records, bool append);

/* Local. Begins a file for one writer; or with `append`, continues one that exists and fits. */
ekman_status records_begin(struct records *records, bool append);

/* A shared file is defined by its first rank, locally, and then joined by all. */
ekman_status records_define_shared(struct records *records);
ekman_status records_join(struct records *records, MPI_Comm comm);

/* Local, and before each write. Reserves room on the disk for `count` slabs of a variable, or
 * for the times if that is negative. */
ekman_status records_reserve(struct records *records, int variable, int64_t record, size_t count);

ekman_status records_write_times(struct records *records, int64_t record, const double *times);

/* Slabs of one variable, in its stored type. A rank that shares the file may pass null values. */
struct slab_batch {
    int variable;
    int64_t record;
    size_t count;
    struct hyperslab *parts; /* of the first record; they are changed */
    const void **values;
};

ekman_status records_write(struct records *records, struct chunks *coders,
                           const struct slab_batch *batch);

ekman_status records_sync(struct records *records);

/* Local. Whether a sync should come before a record, to keep the memory flat. */
bool records_needs_sync(const struct records *records, int64_t record);

/* Closes the file, and gives its size to the rank that leads. */
ekman_status records_close(struct records *records, int64_t *bytes);

/* Between the files that implement this. */

enum {
    RECORDS_SMALL_CHUNK = 4096 /* bytes; records that are smaller share a chunk */
};

ekman_status records_define(struct records *records, bool shared);
ekman_status records_check_fit(struct records *records);

ekman_status records_refuse(const struct records *records, const char *subject, const char *reason);

/* Unless `done`, spoils the file. HDF5 leaves its reason in errno, which the caller has cleared. */
ekman_status records_require(struct records *records, bool done, const char *subject);

/* The extents of a dataset's chunks, or a rank of 0 if it has none. */
struct hyperslab records_chunk_of(int64_t dataset, bool *filtered);

/* When the file has just been opened or synced. */
void records_note_size(struct records *records);

#endif
