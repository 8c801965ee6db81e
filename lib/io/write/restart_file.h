/* Files of distributed arrays of doubles, which any ranks can read back bit for bit. */
#ifndef IO_WRITE_RESTART_FILE_H
#define IO_WRITE_RESTART_FILE_H

#include "io/write/root_writer.h"

struct restart_writer {
    const ekman_distribution *cells;
    struct root_writer *writer;
};

struct restart_file {
    struct nc_file *output; /* for attributes, and to commit */
    LIST(struct restart_writer) writers;
};

/* Collective, as are the others. The file is written under another name until it is committed. */
ekman_status restart_file_create(ekman_runtime *runtime, struct arena *arena, const char *path,
                                 struct restart_file *file);

/* Adds the variable `name`(`name`_levels, `name`_cells), from an array whose levels are slowest. */
ekman_status restart_file_write(struct restart_file *file, const char *name,
                                const ekman_distribution *cells, int levels, const double *values);

/* Reads such a variable. It is an error if that is absent or has another shape. */
ekman_status restart_file_read(const struct dataset *dataset, const char *name,
                               const ekman_distribution *cells, int levels, double *values);

#endif
