/* Resolves a context from its configuration alone, for a model's start and for `ekman check`. */
#ifndef MODEL_CONTEXT_RESOLVE_H
#define MODEL_CONTEXT_RESOLVE_H

#include "couple/endpoints.h"
#include "model/files/file_list.h"

/* Local. Closes the configuration, lists the files and coupling endpoints, and builds the graph. */
ekman_status context_resolve(struct graph *graph, struct endpoints *endpoints, output_files *files);

/* Local. Converts the periods of the files, the endpoints and the graph to time steps. */
ekman_status context_resolve_set_clock(struct graph *graph, struct endpoints *endpoints,
                                       const output_files *files, const struct clock *clock);

/* Collective. Fails unless all ranks have the same configuration and the same graph. */
ekman_status context_resolve_compare(const struct graph *graph);

#endif
