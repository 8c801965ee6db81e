/* Checking, without the models, whether the lags of couplings are long enough. */
#ifndef COUPLE_LAG_CHECK_H
#define COUPLE_LAG_CHECK_H

#include "couple/coupling.h"

typedef LIST(size_t) circle_list;

/* Local. Lists the numbers of couplings of which each waits for the next, and the last for the
 * first, if every model receives before it sends in each step. It stays empty if none are found. */
ekman_status lag_check_find_circle(struct arena *arena, const coupling_list *couplings,
                                   enum calendar calendar, moment epoch, circle_list *circle);

#endif
