/* What can be made of a context from its configuration alone, with a model or without. */
#ifndef MODEL_BLUEPRINT_H
#define MODEL_BLUEPRINT_H

#include "model/outputs.h"

/* Local. Closes the configuration, lists the files and builds the graph. */
ekman_status blueprint_create(struct graph *graph, output_files *files);

/* Local. Gives both their times. */
ekman_status blueprint_set_clock(struct graph *graph, const output_files *files,
                                 const struct clock *clock);

/* Collective. Refuses ranks that have not made the same of it. */
ekman_status blueprint_compare(const struct graph *graph);

#endif
