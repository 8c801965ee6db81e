/* Domains: from a grid, from XIOS's attributes, or generated; and back to a grid. */
#ifndef FLOW_ELEMENT_DOMAIN_H
#define FLOW_ELEMENT_DOMAIN_H

#include "flow/element/registry.h"

/* Finds its type and sizes, if they are stated. */
ekman_status domain_resolve(struct grid_registry *registry, struct element *domain);

/* Collective. */
ekman_status domain_setup(struct grid_registry *registry, struct element *domain);
ekman_status domain_take_fingerprint(struct element *domain);

/* Coordinates (flow/element/domain_coordinates.c). These are collective, and need the domain's
 * distribution. */

/* `row_length` is that of the block that this rank's cells form, or 0. */
ekman_status domain_coordinates_read(struct grid_registry *registry, struct element *domain,
                                     int32_t row_length);
ekman_status domain_coordinates_take(struct grid_registry *registry, struct element *domain,
                                     const ekman_grid *grid);
ekman_status domain_borrow_coordinates(struct grid_registry *registry, struct element *domain,
                                       const ekman_grid *lender);
ekman_status domain_make_grid(struct grid_registry *registry, struct element *domain);

/* Local. The axes that a <generate_rectilinear_domain> describes (flow/element/domain_generate.c).
 */
ekman_status domain_generate_axes(struct grid_registry *registry, struct element *domain,
                                  const struct config_node *generator);

/* Collective. The grid of a bound domain, which is made when it is first needed. */
ekman_status domain_grid(struct grid_registry *registry, const struct element *domain,
                         const ekman_grid **grid);

#endif
