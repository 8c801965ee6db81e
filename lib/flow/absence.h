/* Saying why a source has no value in the current step. */
#ifndef FLOW_ABSENCE_H
#define FLOW_ABSENCE_H

#include "flow/graph.h"

/* Its file or its coupling has none. */
void absence_note_lack(const struct graph *graph, const struct node *source, struct fault *mistake);

/* The model did not send it, though an output needs it. */
void absence_note_unsent(const struct graph *graph, const struct node *source,
                         struct fault *mistake);

#endif
