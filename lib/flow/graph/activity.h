/* Planning a step: which nodes can have a value, and which are needed. */
#ifndef FLOW_GRAPH_ACTIVITY_H
#define FLOW_GRAPH_ACTIVITY_H

#include "flow/graph/graph.h"

/* The time of the current step. */
moment activity_now(const struct graph *graph);

/* Local. Goes forward from the sources to find which nodes can have a value, and then backward
 * from the sinks to find which are needed. */
void activity_plan(struct graph *graph);

/* Whether a node reads its inputs in this step. */
bool activity_reads(const struct node *node);

#endif
