/* Running the graph through one step.
 *
 * Whatever a rank can do alone is done as soon as its inputs are there, so a sample goes from the
 * model's array into a mean without a copy. Whatever needs other ranks waits for the end of the
 * step, where all ranks do it in the order of the graph. So sends never wait, and their order does
 * not matter. */
#ifndef FLOW_GRAPH_STEP_H
#define FLOW_GRAPH_STEP_H

#include "flow/graph/graph.h"

/* Local. Works out what is needed in a step. A source is needed if it is then `active`. */
void step_begin(struct graph *graph, int64_t step, bool opening);

/* Collective, after step_begin. Runs the transforms that communicate and have only nonblocking
 * providers, so that receiving their results is local. It also computes what another model awaits
 * from such providers. */
ekman_status step_provide(struct graph *graph);

/* Local. Whether a receivable node has a current value. */
bool step_offers(const struct node *node);

/* Gives a node's current value, which lasts until the step ends. It is local, unless a transform
 * that communicates has yet to run for the node. */
ekman_status step_receive(struct graph *graph, struct node *node, struct array_view *values);

/* Local. Gives an active source its values, which are borrowed for the call. */
ekman_status step_send(struct graph *graph, struct node *source, const struct array_view *values);

/* Local. Whether step_end would neither wait for another rank nor find a send missing. */
bool step_ends_locally(const struct graph *graph);

/* Collective. Does the rest of the step. An active source that was not sent is recorded in
 * `usage_error`. The periods that needed it get missing values, and everything else goes on. */
ekman_status step_end(struct graph *graph, struct fault *usage_error);

#endif
