/* Finding the chain of transformations between two grids. */
#ifndef FLOW_RESOLVE_TRANSFORM_CHAIN_H
#define FLOW_RESOLVE_TRANSFORM_CHAIN_H

#include "flow/transform/transform.h"

/* Appends the transforms that lead from a grid to the one that a field names. There are none if it
 * names no grid, or `from` itself. It fails if nothing leads there. The list grows in the
 * registry's arena. */
ekman_status transform_chain_resolve(struct grid_registry *registry, const struct field_grid *from,
                                     const struct config_node *field, transform_list *steps);

#endif
