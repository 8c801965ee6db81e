/* The XML's domains, whose cells come from a grid, from XIOS's attributes or from a generator. */
#ifndef FLOW_ELEMENT_DOMAIN_H
#define FLOW_ELEMENT_DOMAIN_H

#include "flow/element/registry.h"

/* Local. Finds the domain's type and sizes, if the XML states them. */
ekman_status domain_resolve(struct grid_registry *registry, struct element *domain);

/* Collective. Finds the decomposition, mask and coordinates, which the fingerprint then hashes. */
ekman_status domain_setup(struct grid_registry *registry, struct element *domain);
ekman_status domain_set_fingerprint(struct element *domain);

/* Collective. Each gives coordinates to a domain that has its distribution: from its attributes,
 * from its own grid, or from a grid of the same shape that is decomposed differently. `row_length`
 * is that of the block that this rank's cells form, or 0. */
ekman_status domain_coordinates_read(struct grid_registry *registry, struct element *domain,
                                     int32_t row_length);
ekman_status domain_coordinates_take(struct grid_registry *registry, struct element *domain,
                                     const ekman_grid *grid);
ekman_status domain_coordinates_copy(struct grid_registry *registry, struct element *domain,
                                     const ekman_grid *grid);

/* Local. Computes the axes that a <generate_rectilinear_domain> describes. */
ekman_status domain_generate_axes(struct arena *arena, struct element *domain,
                                  const struct config_node *generator);

/* Collective. Gives the grid of a domain that is set up, and makes it on the first call. */
ekman_status domain_grid(struct grid_registry *registry, const struct element *domain,
                         const ekman_grid **grid);

#endif
