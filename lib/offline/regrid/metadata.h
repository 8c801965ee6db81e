/* Defining the output of a regridding: what is kept, what is replaced, and each field's type. */
#ifndef OFFLINE_REGRID_METADATA_H
#define OFFLINE_REGRID_METADATA_H

#include "io/write/copy_through.h"
#include "io/write/grid_write.h"
#include "offline/regrid/field_plan.h"

/* How a field is computed and stored. */
struct output_variable {
    ekman_type work;
    bool is_integer; /* in the output */
    double fill;
    double min; /* the valid range, if the output keeps it; else infinite */
    double max;
    struct root_writer_variable values;
    struct root_writer_variable coverage;
};

struct regrid_output {
    const ekman_job *job;
    const struct inventory *inventory;
    const ekman_grid *target;
    const struct field_plan *plans; /* by item */
    struct nc_file *output;
    struct copy_through copy_through;
    struct root_writer *writer;
    struct output_variable *variables; /* by item */
};

/* Collective. Defines the whole file, and writes all but the regridded fields. */
ekman_status metadata_write(struct regrid_output *result);

#endif
