/* Saying why a source has no value in the current step. */
#ifndef FLOW_GRAPH_MISSING_MESSAGE_H
#define FLOW_GRAPH_MISSING_MESSAGE_H

#include "flow/graph/graph.h"

/* Its file or its coupling has none. */
void absence_note_lack(const struct graph *graph, const struct node *source, struct fault *mistake);

/* The model did not send it, though an output needs it. */
void absence_note_unsent(const struct graph *graph, const struct node *source,
                         struct fault *mistake);

#endif
