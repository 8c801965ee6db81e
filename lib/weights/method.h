/* The table of methods. */
#ifndef WEIGHTS_METHOD_H
#define WEIGHTS_METHOD_H

#include "grid/cells/grid.h"
#include "plan/links.h"

/* Collective. Adds the links to `weights`. */
typedef ekman_status method_function(const ekman_grid *source, const ekman_grid *target,
                                     ekman_weights *weights);

struct method {
    const char *name;
    const char *aliases; /* the names that other tools use */
    ekman_rule rule;
    enum link_form form;
    bool by_area;      /* its weights are fractions of the target's area */
    bool keeps_values; /* every result is one of the source's values */
    method_function *compute;
};

method_function conservative_compute;
method_function conservative2_compute;
method_function bilinear_compute;
method_function bicubic_compute;
method_function nearest_compute;
method_function idw_compute;

/* Returns the method that has a name or an alias, or null. `name` may be null. */
const struct method *method_named(const char *name);

/* Finds a method, or fails with a message that lists the known ones. */
ekman_status method_find(struct fault *fault, const char *name, const struct method **method);

/* Collective. weights/snap.h says what slivers are, and when they should be kept. */
ekman_status method_compute(const struct method *method, const ekman_grid *source,
                            const ekman_grid *target, bool keeps_slivers, struct arena *owner,
                            ekman_weights **weights);

#endif
