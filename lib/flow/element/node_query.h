/* Questions about the nodes that define domains, axes and scalars. All calls are local. */
#ifndef FLOW_ELEMENT_NODE_QUERY_H
#define FLOW_ELEMENT_NODE_QUERY_H

#include "flow/element/registry.h"

const char *node_query_kind_name(enum element_kind kind);
enum element_kind node_query_kind_of(const struct config_node *node);

/* Whether a node's chain of references ends at an id that does not exist. */
bool node_query_is_unknown(const struct config_node *node);

/* The node that `node` refers to if it has no id, child or other attribute; else `node` itself. */
const struct config_node *node_query_canonical(const struct config_node *node);

/* The first node with children along a chain of references, or else the chain's last node. */
const struct config_node *node_query_root(const struct config_node *node);

/* The first node along that chain that defines cells or values, or else the chain's last node. */
const struct config_node *node_query_defining_node(const struct grid_registry *registry,
                                                   const struct config_node *node);

/* A node's own <generate_rectilinear_domain>, or null. */
const struct config_node *node_query_generator(const struct config_node *node);

/* Iterates over a node's transformations, and returns null at the end. `*next` starts at 0. */
const struct config_node *node_query_next_step(const struct config_node *node, size_t *next);

/* An element's name for messages, such as "domain 'ocean'". */
struct config_label node_query_label(const struct element *element);

const struct config_value *node_query_reference(const struct config_node *node);
bool node_query_is_generator(const struct config_node *node);

/* The last reference of a chain if its id does not exist, else null. The chain has no cycle. */
const struct config_value *node_query_find_dangling(const struct config_node *node);

#endif
