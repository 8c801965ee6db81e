/* From a CF grid mapping to a definition that PROJ understands. */
#ifndef GRID_CREATE_CRS_H
#define GRID_CREATE_CRS_H

#include "base/attributes.h"

bool crs_is_rotated_pole(const attribute_list *mapping);

/* Whether the mapping leads from a map's coordinates to the globe. */
bool crs_is_projection(const attribute_list *mapping);

/* `given`, if not null, is used instead of the mapping. Coordinates in `units` are to be multiplied
 * by `*scale`. */
ekman_status crs_define(struct arena *arena, const attribute_list *mapping, const char *given,
                        const char *units, char **definition, double *scale);

#endif
