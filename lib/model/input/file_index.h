/* The records and dates in the files of one input. Rank 0 reads them, and broadcasts them. */
#ifndef MODEL_INPUT_FILE_INDEX_H
#define MODEL_INPUT_FILE_INDEX_H

#include "io/cf/record_reader.h"
#include "model/input/input_list.h"

enum {
    FILE_INDEX_OPEN_FILES = 4 /* so a file stays indexed while its neighbours are read */
};

/* The file of one split period. */
struct series_file {
    struct arena *memory;
    int64_t split;
    const char *path;
    struct fault fault;   /* why it cannot be read; it then has no records */
    int64_t count;        /* of records */
    const moment *bounds; /* as in io/cf/time_coordinate.h; null if it has no dates */
};

struct file_index {
    const struct input *input;
    struct dataset_cache *datasets;
    struct arena *memory;
    struct dimension_roles roles;

    /* The first file that is read sets these, and later files must agree. */
    bool is_settled;
    uint64_t digest;        /* of the coordinates other than time */
    enum calendar calendar; /* of the dates; the model's if there are none */

    struct series_file series_files[FILE_INDEX_OPEN_FILES];
};

/* Collective. A file that is absent or invalid is not an error here, and has its `fault` set. */
ekman_status file_index_get(struct file_index *file_index, int64_t split,
                            const struct series_file **series_file);

#endif
