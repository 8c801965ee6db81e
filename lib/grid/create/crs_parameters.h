/* From the parameters of a CF grid mapping to a PROJ string. */
#ifndef GRID_CREATE_CRS_PARAMETERS_H
#define GRID_CREATE_CRS_PARAMETERS_H

#include "base/attributes.h"

struct crs_parameters {
    char *definition;       /* a PROJ string in metres; null if the name is not a CF projection */
    const char *assumption; /* what was assumed for a parameter that is absent, or null */
};

/* The false origin of a mapping is in the `units` of its coordinates, which may be null. What is
 * wrong with the parameters is recorded in `problem`, which need not be the arena's fault. */
ekman_status crs_parameters_translate(struct arena *arena, struct fault *problem,
                                      const attribute_list *mapping, const char *units,
                                      struct crs_parameters *parameters);

#endif
