/* Files of distributed arrays of doubles, which any ranks can read back bit for bit. */
#ifndef IO_WRITE_RESTART_FILE_H
#define IO_WRITE_RESTART_FILE_H

#include "io/write/root_writer.h"

struct snapshot_sink {
    const ekman_distribution *cells;
    struct sink *sink;
};

struct snapshot {
    struct output *output; /* for attributes, and to commit */
    LIST(struct snapshot_sink) sinks;
};

/* Collective, as are the others. The file is written under another name until it is committed. */
ekman_status snapshot_create(ekman_runtime *runtime, struct arena *arena, const char *path,
                             struct snapshot *snapshot);

/* Adds the variable `name`(`name`_levels, `name`_cells), from an array whose levels are slowest. */
ekman_status snapshot_write(struct snapshot *snapshot, const char *name,
                            const ekman_distribution *cells, int levels, const double *values);

/* Reads such a variable, and refuses one that is absent or has another shape. */
ekman_status snapshot_read(const struct dataset *dataset, const char *name,
                           const ekman_distribution *cells, int levels, double *values);

#endif
