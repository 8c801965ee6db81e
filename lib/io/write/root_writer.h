/* Writing distributed fields. Copy plans bring them to the first rank a window of cells at a time,
 * so that it never holds much more than its own subdomain. */
#ifndef IO_WRITE_ROOT_WRITER_H
#define IO_WRITE_ROOT_WRITER_H

#include "io/read/chunks.h"
#include "io/write/nc_file.h"
#include "plan/plan.h"

struct root_writer_window {
    struct run cells;
    ekman_plan *plan; /* null if this rank has just those cells, in order */
};

struct root_writer {
    const struct nc_file *output;
    struct arena *memory;
    int32_t count; /* of this rank's cells */
    int64_t size;
    int64_t row_length;  /* the cells are written as rows of this many, or as one list if 0 */
    int64_t chunk_cells; /* whole rows */
    LIST(struct root_writer_window) windows;
    LIST(char) buffer;
};

/* Collective. Masked cells are written like the others, and cells without an owner as NaN. */
ekman_status root_writer_create(const struct nc_file *output,
                                const ekman_distribution *distribution, int64_t row_length,
                                struct root_writer **writer);

/* A variable with `leading` dimensions before those of the cells, or one after them. */
struct root_writer_variable {
    const char *name;
    int group;
    int type;
    int deflate;
    int rank;
    int dimensions[DATASET_MAX_DIMENSIONS];
    struct hyperslab leading; /* whole */
    int trailing;             /* the length of a dimension after those of the cells, or 0 */

    /* root_writer_define sets these. */
    struct nc_file_item item;
    bool direct; /* its chunks are deflated here */
    struct chunks *chunks;
};

void root_writer_define(const struct root_writer *writer, struct root_writer_variable *variable);

/* Collective. Writes the part `leading`, or the only one if that is null. The levels of `values`
 * are slowest, or fastest if they are the trailing dimension. */
ekman_status root_writer_write(struct root_writer *writer, struct root_writer_variable *variable,
                               const struct hyperslab *leading, ekman_type type,
                               const void *values);

/* Frees the memory that writing a variable needed. */
void root_writer_finish(struct root_writer_variable *variable);

#endif
