/* What a domain's attributes, and the model's calls, say of one rank's part of it. */
#ifndef FLOW_ELEMENT_DOMAIN_DECOMPOSITION_H
#define FLOW_ELEMENT_DOMAIN_DECOMPOSITION_H

#include "flow/element/domain_source.h"

/* Collective. */
ekman_status decomposition_read_indices(ekman_runtime *runtime, struct arena *scratch,
                                        const struct domain_source *domain_source,
                                        const struct element *element, struct local_indices *local);

/* Local. Gives the element its holding. */
ekman_status decomposition_read_layout(struct grid_registry *registry, struct arena *scratch,
                                       const struct domain_source *domain_source,
                                       const struct local_indices *local, struct element *element);

/* Local. Masks what the attributes mask, and what the holding lacks. */
ekman_status decomposition_read_masks(struct arena *scratch,
                                      const struct domain_source *domain_source,
                                      const struct element *element, struct local_indices *local);

#endif
