/* Questions about the nodes that define domains, axes and scalars. All calls are local. */
#ifndef FLOW_ELEMENT_NODE_QUERY_H
#define FLOW_ELEMENT_NODE_QUERY_H

#include "flow/element/registry.h"

const char *node_query_kind_name(enum element_kind kind);
enum element_kind node_query_kind_of(const struct config_node *node);

/* Whether its references end at an id that does not exist. */
bool node_query_is_unknown(const struct config_node *node);

/* A node without an id or anything of its own stands for what it refers to. */
const struct config_node *node_query_canonical(const struct config_node *node);

/* The node whose transformations it has: itself, the nearest that it refers to, or else the last.
 */
const struct config_node *node_query_root(const struct config_node *node);

/* The nearest of those that says what its cells or values are, or else the last. */
const struct config_node *node_query_describer(const struct grid_registry *registry,
                                               const struct config_node *node);

/* A node's own <generate_rectilinear_domain>, or null. */
const struct config_node *node_query_generator(const struct config_node *node);

/* The transformation after `*next` among a node's children, or null. It starts at 0. */
const struct config_node *node_query_next_step(const struct config_node *node, size_t *next);

/* For messages: "domain 'ocean'". */
struct config_label node_query_label(const struct element *element);

const struct config_value *node_query_reference(const struct config_node *node);
bool node_query_is_generator(const struct config_node *node);

/* The last reference of a node's chain, if that leads nowhere. The chain has no cycle. */
const struct config_value *node_query_find_dangling(const struct config_node *node);

#endif
