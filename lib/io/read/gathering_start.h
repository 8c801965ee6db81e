/* Whether a list of gathered points counts from 0, as CF requires, or from 1. */
#ifndef IO_READ_GATHERING_START_H
#define IO_READ_GATHERING_START_H

#include "base/runs.h"
#include "io/read/gathering.h"

/* Local. Finds the number that a list gives the first point. `lowest` begins with the
 * list's lowest entry, and its value is the position of that entry in the list. */
ekman_status gathering_find_start(const struct variable *list, struct run lowest, int *start);

#endif
