/* Where a domain's cells come from: the nearest node among its references that has a grid, names
 * one, or generates one. The attributes of nodes beyond that one describe other cells. */
#ifndef FLOW_ELEMENT_DOMAIN_SOURCE_H
#define FLOW_ELEMENT_DOMAIN_SOURCE_H

#include "flow/element/registry.h"

struct domain_source {
    const struct config_node *node;       /* the domain */
    const struct config_node *cells_node; /* that nearest node; null if there is none */
    const ekman_grid *grid;
    const struct config_value *grid_name;
    const struct config_node *generator;
};

struct domain_source domain_source_of(const struct grid_registry *registry,
                                      const struct config_node *node);

/* Each reads an attribute of the domain, unless it is inherited from beyond `cells_node`. */
const struct config_value *domain_source_get(const struct domain_source *source, const char *name);
int64_t domain_source_integer(const struct domain_source *source, const char *name,
                              int64_t otherwise);

enum domain_attributes {
    DOMAIN_DECOMPOSITION, /* which cells this rank holds */
    DOMAIN_LAYOUT,        /* where they are in the model's arrays */
    DOMAIN_COORDINATES,
};

/* Any attribute of a group that is set, or null. */
const struct config_value *domain_source_find(const struct domain_source *source,
                                              enum domain_attributes group);

#endif
