/* What the summary says of a result: the cells left missing, and how well it conserves. */
#ifndef OFFLINE_REGRID_CONSERVATION_H
#define OFFLINE_REGRID_CONSERVATION_H

#include "io/cf/treatment.h"
#include "offline/common/job.h"
#include "remap/remapper.h"

/* The first level of a field before and after, with the coverage of each target. */
struct first_slice {
    const char *name;
    const struct strided_array *source; /* per area; null unless conservation is reported */
    const struct strided_array *target;
    const struct strided_array *coverage;
    const struct treatment *treatment;
    ekman_type stored; /* the precision of the output */
};

/* Collective. Adds to the summary. */
ekman_status conservation_log(const ekman_job *job, const struct remapper *remapper,
                              const struct first_slice *slice);

#endif
