/* Whether two elements may be taken as equal. */
#ifndef FLOW_ELEMENT_EQUIVALENCE_H
#define FLOW_ELEMENT_EQUIVALENCE_H

#include "flow/element/registry.h"

/* Whether two elements have the same cells or values, as far as the XML alone shows. */
bool equivalence_is_plausible(const struct grid_registry *registry, const struct element *a,
                              const struct element *b);

/* Records a pair for set-up to check. A failure to allocate is left in the runtime's fault. */
void equivalence_note(struct grid_registry *registry, const struct element *a,
                      const struct element *b, enum equivalence_level level);

/* Collective. Fails unless the two elements, which are set up, are as alike as is required. */
ekman_status equivalence_check(const struct grid_registry *registry,
                               const struct equivalence *equivalence);

#endif
