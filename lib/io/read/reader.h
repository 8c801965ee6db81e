/* Reading this rank's cells of a variable, whatever the order of its dimensions. */
#ifndef IO_READ_READER_H
#define IO_READ_READER_H

#include "grid/cells/grid.h"
#include "io/read/chunks.h"
#include "io/read/decode.h"
#include "io/read/direct_read.h"
#include "io/read/gathering.h"

/* The dimensions of a file along which a grid's global index runs, the slowest first. */
struct horizontal {
    int rank;
    const struct dimension *dimensions[GRID_MAX_DIMENSIONS];
};

bool horizontal_includes(const struct horizontal *horizontal, const struct dimension *dimension);

/* The lengths of the dimensions. */
struct grid_shape horizontal_shape(const struct horizontal *horizontal);

/* Counts the horizontal dimensions that a variable has. */
int horizontal_count_in(const struct horizontal *horizontal, const struct variable *variable);

typedef LIST(char) byte_list;

struct reader {
    const struct variable *variable;
    struct horizontal horizontal;
    struct arena *memory;
    struct decoding decoding;
    struct direct_read *direct;                   /* null unless the file can be read directly */
    struct chunks *chunks;                        /* null unless they can be inflated here */
    struct gathering_reader *gathered;            /* null unless the variable is gathered */
    size_t piece_extents[DATASET_MAX_DIMENSIONS]; /* of its chunks if it is compressed, else 1 */
    byte_list *buffers;                           /* one for each thread */
    int thread_count;

    /* The variable's other dimensions, whole; and the tiles of them that are best read together. */
    struct hyperslab levels;
    size_t level_extents[DATASET_MAX_DIMENSIONS];
};

/* Local, as is all reading. The variable has all of the horizontal dimensions. */
ekman_status reader_open(const struct variable *variable, const struct horizontal *horizontal,
                         enum decode_purpose purpose, struct arena *owner, struct reader *reader);

/* Reads a range of cells, at the part `levels` of the other dimensions. `field` has one level for
 * each element of that part. */
ekman_status reader_read(const struct reader *reader, const struct hyperslab *levels,
                         struct run cells, const struct strided_array *field);

/* Reads several ranges of cells in the same way, one after the other in `field`. Their values are
 * not used. Ranges that make up a rectangle, row after row, are read as one. */
ekman_status reader_read_runs(const struct reader *reader, const struct hyperslab *levels,
                              const run_list *cells, const struct strided_array *field);

/* Reads this rank's cells of a grid, which need not be one block. */
ekman_status reader_read_grid(const struct reader *reader, const struct hyperslab *levels,
                              const ekman_grid *grid, const struct strided_array *field);

/* Reads a range of cells as coordinates, with all other dimensions side by side for each cell. */
ekman_status reader_read_cells(const struct variable *variable, const struct horizontal *horizontal,
                               struct run cells, double *values);

/* Reads a range of a variable's first dimension as coordinates. */
ekman_status reader_read_range(const struct variable *variable, struct run range, double *values);
/* Reads a whole small variable as coordinates, in its own order. */
ekman_status reader_read_all(const struct variable *variable, struct arena *arena,
                             const double **values);
/* Reads a numeric variable without dimensions as a coordinate. */
ekman_status reader_read_scalar(const struct variable *variable, double *value);

#endif
