/* Restart files, which hold the unfinished periods. docs/restarts.md describes the format. */
#ifndef MODEL_RESTART_H
#define MODEL_RESTART_H

#include "flow/graph/graph.h"
#include "io/write/restart_file.h"

enum {
    RESTART_VERSION = 1
};

/* Collective, after a step has ended. Adds the date and the operations to a snapshot. */
ekman_status restart_write(const struct graph *graph, struct restart_file *restart_file);

/* Local. Opens a restart of this context, sets the clock's epoch, and gives the step that it was
 * saved in, as this clock counts. */
ekman_status restart_open(const struct graph *graph, struct arena *owner, const char *path,
                          struct clock *clock, struct dataset **dataset, int64_t *step);

/* Collective. Puts the operations where they are at the end of the graph's step: as `dataset` has
 * them, if there is one. Appends a line to `warnings` for each that cannot go on as it would have.
 */
ekman_status restart_resume(struct graph *graph, const struct dataset *dataset,
                            word_list *warnings);

#endif
