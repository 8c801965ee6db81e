/* Reading the <coupling> elements of a configuration. */
#ifndef COUPLE_COUPLING_READ_H
#define COUPLE_COUPLING_READ_H

#include "couple/coupling.h"

/* Local. Passes each enabled one to coupling_add. */
ekman_status coupling_read_all(struct arena *arena, const struct config *config,
                               coupling_list *couplings);

#endif
