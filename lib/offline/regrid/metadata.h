/* Defining the output of a regridding: what is kept, what is replaced, and each field's type. */
#ifndef OFFLINE_REGRID_METADATA_H
#define OFFLINE_REGRID_METADATA_H

#include "io/write/copy_through.h"
#include "io/write/grid_write.h"
#include "offline/common/inventory.h"

/* How a field is computed and stored. */
struct form {
    ekman_type work;
    bool is_integer; /* in the output */
    double fill;
    double least; /* the valid range, if the output keeps it; else infinite */
    double most;
    struct sink_variable values;
    struct sink_variable coverage;
};

struct product {
    const ekman_job *job;
    const struct inventory *inventory;
    const ekman_grid *target;
    const struct method *method; /* null for weights that do not say */
    struct output *output;
    struct copying copying;
    struct sink *sink;
    struct form *forms; /* by item */
};

/* Collective. Defines the whole file, and writes all but the regridded fields. */
ekman_status metadata_write(struct product *product);

#endif
