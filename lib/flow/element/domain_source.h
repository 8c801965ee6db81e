/* Where a domain's cells come from: the nearest node of its references that has a grid, names one,
 * or generates one. What lies beyond that node is about other cells. */
#ifndef FLOW_ELEMENT_DOMAIN_SOURCE_H
#define FLOW_ELEMENT_DOMAIN_SOURCE_H

#include "flow/element/registry.h"

struct domain_source {
    const struct config_node *node;  /* the domain */
    const struct config_node *giver; /* null if attributes alone describe it */
    const ekman_grid *grid;
    const struct config_value *grid_name;
    const struct config_node *generator;
};

struct domain_source domain_source_of(const struct grid_registry *registry,
                                      const struct config_node *node);

/* An attribute that is about these cells, or null. */
const struct config_value *domain_source_get(const struct domain_source *domain_source,
                                             const char *name);
int64_t domain_source_integer(const struct domain_source *domain_source, const char *name,
                              int64_t otherwise);

/* Any attribute that says which cells a rank holds, how its arrays hold them, or where they lie. */
const struct config_value *
domain_source_find_decomposition(const struct domain_source *domain_source);
const struct config_value *domain_source_find_window(const struct domain_source *domain_source);
const struct config_value *
domain_source_find_coordinates(const struct domain_source *domain_source);

#endif
