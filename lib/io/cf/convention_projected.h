/* What the other conventions need to know about grid mappings and the axes of maps. */
#ifndef IO_CF_CONVENTION_PROJECTED_H
#define IO_CF_CONVENTION_PROJECTED_H

#include "io/cf/finder.h"

/* The grid mapping that the variables on some dimensions name, or null. */
const struct variable *cf_mapping_on(const struct dataset *dataset,
                                     const struct horizontal *horizontal);

/* Whether a dimension is the x axis of a map or, with `letter` 'y', its y axis. */
bool cf_is_map_axis(const struct dimension *dimension, char letter);

#endif
