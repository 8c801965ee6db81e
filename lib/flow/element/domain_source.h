/* Where a domain's cells come from: the nearest node of its references that has a grid, names one,
 * or generates one. What lies beyond that node is about other cells. */
#ifndef FLOW_ELEMENT_DOMAIN_SOURCE_H
#define FLOW_ELEMENT_DOMAIN_SOURCE_H

#include "flow/element/registry.h"

struct origin {
    const struct config_node *node;  /* the domain */
    const struct config_node *giver; /* null if attributes alone describe it */
    const ekman_grid *grid;
    const struct config_value *grid_name;
    const struct config_node *generator;
};

struct origin origin_of(const struct atlas *atlas, const struct config_node *node);

/* An attribute that is about these cells, or null. */
const struct config_value *origin_get(const struct origin *origin, const char *name);
int64_t origin_integer(const struct origin *origin, const char *name, int64_t otherwise);

/* Any attribute that says which cells a rank holds, how its arrays hold them, or where they lie. */
const struct config_value *origin_find_share(const struct origin *origin);
const struct config_value *origin_find_window(const struct origin *origin);
const struct config_value *origin_find_coordinates(const struct origin *origin);

#endif
