/* Saying why a source has no value in the current step. */
#ifndef FLOW_GRAPH_MISSING_MESSAGE_H
#define FLOW_GRAPH_MISSING_MESSAGE_H

#include "flow/graph/graph.h"

/* Its file or its coupling has none. */
void missing_message_unavailable(const struct graph *graph, const struct node *source,
                                 struct fault *usage_error);

/* The model did not send it, though an output needs it. */
void missing_message_unsent(const struct graph *graph, const struct node *source,
                            struct fault *usage_error);

#endif
