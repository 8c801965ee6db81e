/* From fields in the configuration to the nodes that compute them. Only what is asked for is
 * looked at, so fields that no output uses may refer to anything. Nothing here communicates. */
#ifndef FLOW_GRAPH_BUILD_H
#define FLOW_GRAPH_BUILD_H

#include "flow/graph/graph.h"

enum {
    GRAPH_BUILD_MAX_DEPTH = 200 /* of fields that are made from fields */
};

/* What has been made of a field. */
struct field_nodes {
    struct node *source; /* where its own values come in; null if they do not */
    struct node *value;  /* null unless it is in use */
    bool is_receivable;
    bool is_component; /* of a vector that <interpolate_domain> remaps, or it refers to one */
    bool under_way;
    int64_t sent_in; /* the step of the model's last send, plus 1 */
};

/* A field's recipe, which starts empty. */
ekman_status graph_field_nodes(struct graph *graph, struct config_node *field,
                               struct field_nodes **field_nodes);

/* The node with a field's value at a step: after its expression and its transformations. */
ekman_status graph_build_value(struct graph *graph, struct config_node *field, struct node **node);

/* Has a field's own values come from a supplier, whatever its field_ref. They arise on the field's
 * own space. This comes before any use of the field. */
ekman_status graph_build_provided(struct graph *graph, struct config_node *field,
                                  const struct provider_calls *calls, void *subject,
                                  struct node **source);

/* After all suppliers: makes the fields that are supplied or have read_access receivable. */
ekman_status graph_build_open_to_model(struct graph *graph);

/* The node with that value under a time operation. */
ekman_status graph_build_over_time(struct graph *graph, struct config_node *field,
                                   const struct timing *timing, struct node **node);

/* Puts `*node`, which is made of that field, under one. */
ekman_status graph_build_add_operation(struct graph *graph, const struct config_node *field,
                                       const struct timing *timing, struct node **node);

/* Finds an id. Without a model, one that does not exist is noted, and gives null. */
ekman_status graph_build_look_up(struct graph *graph, const char *element, const char *id,
                                 struct config_place place, struct config_node **found);

/* Whether a field's references lead to an id that does not exist, which is then noted. Without
 * notes, as with a model, it says no and leaves the refusal to the calls above. */
ekman_status graph_build_note_gap(struct graph *graph, const struct config_node *field,
                                  bool *has_gap);

#endif
