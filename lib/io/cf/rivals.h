/* Choosing among several sets of longitudes and latitudes that could locate the same cells. */
#ifndef IO_CF_RIVALS_H
#define IO_CF_RIVALS_H

#include "io/cf/finder.h"

/* Whether a pair is an axis of a rectilinear grid and a field along it, like a jet's latitude. */
bool rivals_is_profile(const struct finder *finder, const struct file_grid *grid);

/* Marks a pair `only_by_name` if nothing declares it, and its cells have better coordinates. */
ekman_status rivals_yield(const struct finder *finder, struct file_grid *grid);

/* Gives a caveat to each grid whose coordinates differ from those of a pair that yielded to it. */
ekman_status rivals_compare(struct finder *finder);

#endif
