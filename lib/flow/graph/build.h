/* From fields in the configuration to the nodes that compute them. Only what is asked for is
 * looked at, so fields that no output uses may refer to anything. Nothing here communicates. */
#ifndef FLOW_GRAPH_BUILD_H
#define FLOW_GRAPH_BUILD_H

#include "flow/graph/graph.h"

enum {
    GRAPH_BUILD_MAX_DEPTH = 200 /* of fields that are made from fields */
};

/* The nodes that have been built for a field. */
struct field_nodes {
    struct node *source; /* where its own values come in; null if they do not */
    struct node *value;  /* null unless it is in use */
    bool is_receivable;
    bool is_component; /* it is, or refers to, a component of a remapped vector */
    bool under_way;
    int64_t sent_in; /* the step of the model's last send, plus 1 */
};

/* Finds a field's entry, which starts empty. */
ekman_status graph_field_nodes(struct graph *graph, struct config_node *field,
                               struct field_nodes **nodes);

/* Builds the node with a field's value in a step, after its expression and its transformations. */
ekman_status graph_build_value(struct graph *graph, struct config_node *field, struct node **node);

/* Makes a provider give a field its values, on the field's own grid and whatever its field_ref.
 * This must come before any use of the field. */
ekman_status graph_build_provided(struct graph *graph, struct config_node *field,
                                  const struct provider_calls *calls, void *subject,
                                  struct node **source);

/* After all providers are known, makes receivable the fields that have one or have read_access. */
ekman_status graph_build_open_to_model(struct graph *graph);

/* Builds the node with a field's value under a temporal operation. */
ekman_status graph_build_over_time(struct graph *graph, struct config_node *field,
                                   const struct timing *timing, struct node **node);

/* Replaces `*node`, which was built for `field`, by a temporal operation on it. */
ekman_status graph_build_add_operation(struct graph *graph, const struct config_node *field,
                                       const struct timing *timing, struct node **node);

/* Finds an id. Without a model, one that does not exist is noted, and gives null. */
ekman_status graph_build_look_up(struct graph *graph, const char *element, const char *id,
                                 struct config_place place, struct config_node **found);

/* Without a model, finds whether a field's references lead to an id that does not exist, and notes
 * that. With a model `*has_gap` is false, and the calls above reject such a field. */
ekman_status graph_build_note_gap(struct graph *graph, const struct config_node *field,
                                  bool *has_gap);

#endif
