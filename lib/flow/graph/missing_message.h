/* Saying why a source has no value in the current step. */
#ifndef FLOW_GRAPH_MISSING_MESSAGE_H
#define FLOW_GRAPH_MISSING_MESSAGE_H

#include "flow/graph/graph.h"

/* Records that a source's file or coupling has no value. */
void missing_message_unavailable(const struct graph *graph, const struct node *source,
                                 struct fault *usage_error);

/* Records that the model did not send a source that an output needs. */
void missing_message_unsent(const struct graph *graph, const struct node *source,
                            struct fault *usage_error);

#endif
