/* What the summary says of a result: the cells left missing, and how well it conserves. */
#ifndef OFFLINE_REGRID_CONSERVATION_H
#define OFFLINE_REGRID_CONSERVATION_H

#include "offline/common/job.h"
#include "remap/remap.h"

/* The first level of a field before and after, with the coverage of each target. */
struct first_slice {
    const char *name;
    const struct strided_array *source;
    const struct strided_array *target;
    const struct strided_array *coverage;
};

/* Collective. Conservation is told only of a remapping that conserves. */
ekman_status conservation_log(const ekman_job *job, const struct remap *remap,
                              const ekman_grid *target, const struct first_slice *slice);

#endif
