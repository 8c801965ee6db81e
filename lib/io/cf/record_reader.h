/* One record of a variable as cells and levels, read in parts. All calls are local. */
#ifndef IO_CF_RECORD_READER_H
#define IO_CF_RECORD_READER_H

#include "io/read/reader.h"
#include "io/read/dataset_cache.h"

/* What a variable's dimensions stand for, by their places. The others give its levels, the last
 * the fastest. It has no pointers, so it can be sent. */
struct layout {
    int rank;
    int64_t lengths[DATASET_MOST_DIMENSIONS];
    int record; /* -1 if it has no records */
    int cell_rank;
    int cells[GRID_MOST_DIMENSIONS]; /* the slowest first */
};

/* Fails unless the variable has the layout's dimensions, with any number of records. */
ekman_status layout_check(const struct layout *layout, const struct variable *variable);

struct excerpt {
    struct arena *memory;
    const char *path; /* of the open file; null if there is none */
    struct reader reader;
    struct hyperslab levels; /* as the reader has them, and one record long */
    int record;              /* its place among those, or -1 */
};

/* Opens a file, unless that is the open one. The excerpt starts zeroed. Its `owner` is newer than
 * the shelf's arena. */
ekman_status excerpt_open(struct excerpt *excerpt, struct shelf *shelf, struct arena *owner,
                          const char *path, const char *name, const struct layout *layout);
void excerpt_close(struct excerpt *excerpt);

/* The most levels from `first` on, up to `most`, that can be read at once. */
int excerpt_level_count(const struct excerpt *excerpt, int first, int most);

/* Reads so many levels as the field has, which are all or else such a count. */
ekman_status excerpt_read(const struct excerpt *excerpt, int64_t record, int first_level,
                          struct run cells, const struct field *field);

#endif
