/* What can be made of a context from its configuration alone, with a model or without. */
#ifndef MODEL_CONTEXT_RESOLVE_H
#define MODEL_CONTEXT_RESOLVE_H

#include "couple/endpoint.h"
#include "model/files/file_list.h"

/* Local. Closes the configuration, lists the files and ports, and builds the graph. */
ekman_status context_resolve(struct graph *graph, struct endpoints *endpoints, output_files *files);

/* Local. Gives all of those their times. */
ekman_status context_resolve_set_clock(struct graph *graph, struct endpoints *endpoints,
                                       const output_files *files, const struct clock *clock);

/* Collective. Refuses ranks that have not made the same of it. */
ekman_status context_resolve_compare(const struct graph *graph);

#endif
