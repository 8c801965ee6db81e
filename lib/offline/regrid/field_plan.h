/* What is done with each field: its treatment, from --method and its metadata, and its remapper. */
#ifndef OFFLINE_REGRID_FIELD_PLAN_H
#define OFFLINE_REGRID_FIELD_PLAN_H

#include "io/cf/treatment.h"
#include "offline/common/inventory.h"

struct field_plan {
    struct treatment treatment;
    struct remapper *remapper;
};

/* Finds whether --method names a method that needs no cells for any variable. */
ekman_status field_plans_interpolate_any(const ekman_job *job, bool *interpolates);

/* Collective. Gives a plan for each item of the inventory, without its remapper. `method` is for
 * the variables that --method does not name. The grids are read, and the vectors are paired. */
ekman_status field_plans_create(const ekman_job *job, const struct inventory *inventory,
                                const struct method *method, const ekman_grid *target,
                                struct field_plan **plans);

/* Adds to the summary what each field gets. Fields that get the same share a line. */
ekman_status field_plans_log(const ekman_job *job, const struct inventory *inventory,
                             const struct field_plan *plans);

#endif
