/* One rank's subdomain, as the domain's attributes and the model's calls describe it. */
#ifndef FLOW_ELEMENT_DOMAIN_DECOMPOSITION_H
#define FLOW_ELEMENT_DOMAIN_DECOMPOSITION_H

#include "flow/element/domain_source.h"

/* Collective. Finds the global indices of this rank's cells. */
ekman_status decomposition_read_indices(ekman_runtime *runtime, struct arena *scratch,
                                        const struct domain_source *source,
                                        const struct element *element, struct local_indices *local);

/* Local. Sets the element's local layout, and then masks the cells that the attributes mask or that
 * the model's arrays do not hold. */
ekman_status decomposition_read_layout(struct grid_registry *registry, struct arena *scratch,
                                       const struct domain_source *source,
                                       struct local_indices *local, struct element *element);

#endif
