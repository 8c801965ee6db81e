/* Finding the chain of transformations between two grids. */
#ifndef FLOW_RESOLVE_TRANSFORM_CHAIN_H
#define FLOW_RESOLVE_TRANSFORM_CHAIN_H

#include "flow/transform/transform.h"

/* Outlines the steps that lead from a space to the one that a field names; none if that is where
 * `from` already is, or if it names none. Fails if nothing leads there. The list grows in the
 * atlas's arena. */
ekman_status transform_chain_resolve(struct grid_registry *registry, const struct field_grid *from,
                                     const struct config_node *field, transform_list *steps);

#endif
