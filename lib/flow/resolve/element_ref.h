/* Finding the elements that the nodes of a configuration stand for. */
#ifndef FLOW_RESOLVE_ELEMENT_REF_H
#define FLOW_RESOLVE_ELEMENT_REF_H

#include "flow/element/node_query.h"

/* Checks a domain, axis or scalar, those that it refers to, and their transformations. */
ekman_status element_ref_validate(struct grid_registry *registry, const struct config_node *node);

/* Each of these finds an element, and adds it when it is first asked for: one that its node
 * describes, a subset of another, or one whose id only a model can define. */

ekman_status element_ref_described(struct grid_registry *registry, const struct config_node *node,
                                   const struct element **element);
ekman_status element_ref_subset(struct grid_registry *registry, const struct config_node *node,
                                const struct element *source, const struct config_node *subset,
                                const struct element **element);
ekman_status element_ref_unknown(struct grid_registry *registry, enum element_kind kind,
                                 const char *id, const struct element **element);

/* Finds the element for values that are sent, read or received on a node. */
ekman_status element_ref_resolve(struct grid_registry *registry, const struct config_node *node,
                                 const struct element **element);

#endif
