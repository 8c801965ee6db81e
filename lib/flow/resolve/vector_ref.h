/* The attribute vector="u,v" of a field that goes through <interpolate_domain>. It names the two
 * fields that are remapped together, and the field refers to one of them. */
#ifndef FLOW_RESOLVE_VECTOR_REF_H
#define FLOW_RESOLVE_VECTOR_REF_H

#include "flow/element/registry.h"

struct vector_ref {
    const struct config_value *value; /* null for a scalar */
    bool is_inherited;                /* through field_ref, and not from a group */
    struct config_node *components[2];
    ekman_directions from;
    ekman_directions to;
};

/* Without a model, a vector of fields that only the model can define is taken as a scalar. */
ekman_status vector_ref_read(struct grid_registry *registry, const struct config_node *field,
                             struct vector_ref *ref);

/* Records why a field cannot be a component of the vector that it names. */
ekman_status vector_ref_reject(const struct config_node *field, const struct vector_ref *ref,
                               const char *reason);

#endif
