/* Whether two elements may be taken as equal. */
#ifndef FLOW_ELEMENT_EQUIVALENCE_H
#define FLOW_ELEMENT_EQUIVALENCE_H

#include "flow/element/registry.h"

/* Whether two elements have the same cells or values, as far as outlines can tell. */
bool equivalence_is_plausible(const struct grid_registry *registry, const struct element *a,
                              const struct element *b);

/* Has binding check that. A failure to remember it is left in the runtime's fault. */
void equivalence_note(struct grid_registry *registry, const struct element *a,
                      const struct element *b, enum equivalence_level level);

/* Collective. */
ekman_status equivalence_check(const struct grid_registry *registry,
                               const struct equivalence *equivalence);

#endif
