/* What a domain's attributes, and the model's calls, say of one rank's part of it. */
#ifndef FLOW_ELEMENT_DOMAIN_DECOMPOSITION_H
#define FLOW_ELEMENT_DOMAIN_DECOMPOSITION_H

#include "flow/element/domain_source.h"

/* Collective. */
ekman_status portion_read_share(ekman_runtime *runtime, struct arena *scratch,
                                const struct origin *origin, const struct element *element,
                                struct share *share);

/* Local. Gives the element its holding. */
ekman_status portion_read_holding(struct atlas *atlas, struct arena *scratch,
                                  const struct origin *origin, const struct share *share,
                                  struct element *element);

/* Local. Masks what the attributes mask, and what the holding lacks. */
ekman_status portion_read_masks(struct arena *scratch, const struct origin *origin,
                                const struct element *element, struct share *share);

#endif
