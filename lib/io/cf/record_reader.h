/* One record of a variable as cells and levels, read in parts. All calls are local. */
#ifndef IO_CF_RECORD_READER_H
#define IO_CF_RECORD_READER_H

#include "io/read/dataset_cache.h"
#include "io/read/reader.h"

/* What a variable's dimensions stand for, by their places. The others give its levels, the last
 * the fastest. It has no pointers, so it can be sent. */
struct dimension_roles {
    int rank;
    int64_t lengths[DATASET_MAX_DIMENSIONS];
    int record; /* -1 if it has no records */
    int cell_rank;
    int cells[GRID_MAX_DIMENSIONS]; /* the slowest first */
};

/* Fails unless the variable has the layout's dimensions, with any number of records. */
ekman_status dimension_roles_check(const struct dimension_roles *roles,
                                   const struct variable *variable);

struct record_reader {
    struct arena *memory;
    const char *path; /* of the open file; null if there is none */
    struct reader reader;
    struct hyperslab levels; /* as the reader has them, and one record long */
    int record;              /* its place among those, or -1 */
};

/* Opens a file, unless that is the open one. The excerpt starts zeroed. Its `owner` is newer than
 * the shelf's arena. */
ekman_status record_reader_open(struct record_reader *record_reader, struct dataset_cache *datasets,
                                struct arena *owner, const char *path, const char *name,
                                const struct dimension_roles *roles);
void record_reader_close(struct record_reader *record_reader);

/* The most levels from `first` on, up to `max`, that can be read at once. */
int record_reader_level_count(const struct record_reader *record_reader, int first, int max);

/* Reads so many levels as the field has, which are all or else such a count. */
ekman_status record_reader_read(const struct record_reader *record_reader, int64_t record,
                                int first_level, struct run cells,
                                const struct strided_array *field);

#endif
