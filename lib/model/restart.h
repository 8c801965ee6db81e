/* Restart files, which hold the unfinished periods. docs/restarts.md describes the format. */
#ifndef MODEL_RESTART_H
#define MODEL_RESTART_H

#include "flow/graph/graph.h"
#include "io/write/restart_file.h"

enum {
    RESTART_VERSION = 1
};

/* Collective, after a step has ended. Adds the date and the operations to a restart file. */
ekman_status restart_write(const struct graph *graph, struct restart_file *restart_file);

/* Local. Opens a restart of this context, sets the clock's epoch, and gives the step that it was
 * saved in, as this clock counts. */
ekman_status restart_open(const struct graph *graph, struct arena *owner, const char *path,
                          struct clock *clock, struct dataset **dataset, int64_t *step);

/* Collective. Puts the operations in their state at the end of the graph's step, from `dataset`
 * unless it is null. Adds a warning for each that cannot continue as it would have. */
ekman_status restart_resume(struct graph *graph, const struct dataset *dataset,
                            word_list *warnings);

#endif
