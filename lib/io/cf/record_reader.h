/* One record of a variable as cells and levels, read in parts. All calls are local. */
#ifndef IO_CF_RECORD_READER_H
#define IO_CF_RECORD_READER_H

#include "io/read/dataset_cache.h"
#include "io/read/reader.h"

/* Which dimensions of a variable are its records and its cells, by position. The others are its
 * levels, with the last the fastest. It has no pointers, so it can be sent to another rank. */
struct dimension_roles {
    int rank;
    int64_t lengths[DATASET_MAX_DIMENSIONS];
    int record; /* -1 if it has no records */
    int cell_rank;
    int cells[GRID_MAX_DIMENSIONS]; /* the slowest first */
};

/* Fails unless the variable has the dimensions in `roles`, with any number of records. */
ekman_status dimension_roles_check(const struct dimension_roles *roles,
                                   const struct variable *variable);

struct record_reader {
    struct arena *memory;
    const char *path; /* of the open file; null if there is none */
    struct reader reader;
    struct hyperslab levels; /* as the reader has them, and one record long */
    int record;              /* the position of the record dimension in `levels`, or -1 */
};

/* Opens a file, unless it is open already. The reader starts zeroed. `owner` must be newer than the
 * arena of the cache. */
ekman_status record_reader_open(struct record_reader *reader, struct dataset_cache *datasets,
                                struct arena *owner, const char *path, const char *name,
                                const struct dimension_roles *roles);
void record_reader_close(struct record_reader *reader);

/* Returns how many levels from `first` on, up to `max`, can be read in one call. */
int record_reader_level_count(const struct record_reader *reader, int first, int max);

/* Reads as many levels as `field` has: all of them, or a count from record_reader_level_count. */
ekman_status record_reader_read(const struct record_reader *reader, int64_t record, int first_level,
                                const run_list *cells, const struct strided_array *field);

#endif
