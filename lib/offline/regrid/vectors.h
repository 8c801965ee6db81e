/* Which variables are the two components of a vector, and which way those point. */
#ifndef OFFLINE_REGRID_VECTORS_H
#define OFFLINE_REGRID_VECTORS_H

#include "offline/common/inventory.h"

/* Adds the variables in --vector to a list of names. */
ekman_status vectors_list_names(const ekman_job *job, word_list *names);

/* Pairs the variables in --vector, and warns of evident pairs that are not there. The grids must
 * have been read. */
ekman_status vectors_pair(const ekman_job *job, const struct inventory *inventory);

#endif
