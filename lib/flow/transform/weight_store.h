/* Weights between two domains: computed, or kept in a file that cannot go stale. */
#ifndef FLOW_TRANSFORM_WEIGHT_STORE_H
#define FLOW_TRANSFORM_WEIGHT_STORE_H

#include "flow/element/registry.h"
#include "remap/options.h"

struct weight_request {
    const struct element *domains[2]; /* the source and the target, whose grids have been made */
    const struct method *method;
    bool takes_any_method; /* that a file holds, because none was asked for */
    enum weight_mode mode;
    bool writes;
    const char *path; /* null for the name that the fingerprints and the method make */
};

/* What a node's attributes mode, write_weight and weight_filename ask for. It takes any method if
 * it must read, and the node names none. */
struct weight_request weight_request_read(const struct config_node *node,
                                          const struct element *source,
                                          const struct element *target,
                                          const struct method *method);

/* Whether the weights of one request will do for another, if their domains are the same. */
bool weight_request_serves(const struct weight_request *known, const struct weight_request *wanted);

/* Collective. `*are_xios` tells whether they came from a file of XIOS's. */
ekman_status weight_store_get(const struct weight_request *request, struct arena *owner,
                              ekman_weights **weights, bool *are_xios);

#endif
