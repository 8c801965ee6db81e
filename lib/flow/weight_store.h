/* Weights between two domains: computed, or kept in a file that cannot go stale. */
#ifndef FLOW_WEIGHT_STORE_H
#define FLOW_WEIGHT_STORE_H

#include "flow/outline.h"
#include "weights/method.h"

enum weight_mode {
    WEIGHTS_COMPUTE,
    WEIGHTS_READ,
    WEIGHTS_READ_OR_COMPUTE,
};

struct weight_request {
    const struct element *domains[2]; /* the source and the target, whose grids have been made */
    const struct method *method;
    bool takes_any_method; /* that a file holds, because none was asked for */
    enum weight_mode mode;
    bool writes;
    const char *path; /* null for the name that the fingerprints and the method make */
};

/* Collective. `*are_xios` tells whether they came from a file of XIOS's. */
ekman_status weight_store_get(const struct weight_request *request, struct arena *owner,
                              ekman_weights **weights, bool *are_xios);

#endif
