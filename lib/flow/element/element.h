/* Domains, axes and scalars, the elements of the XML's grids. An element is first resolved, from
 * the XML alone and without communication, and later set up with its cells, collectively. */
#ifndef FLOW_ELEMENT_ELEMENT_H
#define FLOW_ELEMENT_ELEMENT_H

#include "config/tree.h"
#include "flow/element/local_layout.h"
#include "grid/cells/grid.h"

enum element_kind {
    ELEMENT_DOMAIN,
    ELEMENT_AXIS,
    ELEMENT_SCALAR,
};

enum domain_type {
    DOMAIN_RECTILINEAR,
    DOMAIN_CURVILINEAR,
    DOMAIN_UNSTRUCTURED,
};

/* A domain's coordinates, as they are written to files: the whole axes with two bounds per value if
 * it is rectilinear, and else this rank's cells with `corner_count` corners each. */
struct domain {
    enum domain_type type;
    int64_t ni;
    int64_t nj;       /* 1 if unstructured */
    bool has_centres; /* this and `corner_count` are the same on all ranks */
    int corner_count; /* 0 unless corners or bounds were given; never inferred ones */
    const double *lon;
    const double *lat;
    const double *corner_lon;
    const double *corner_lat;
};

/* The registry makes each element once, so equal elements have the same address. */
struct element {
    enum element_kind kind;
    const struct config_node *node; /* has its names and units; null for a bare <scalar/> */
    const char *id;                 /* its own, else that of what it refers to; may be null */

    /* These members are valid after set-up. */
    int64_t length;                         /* over all ranks; 1 for a scalar */
    const ekman_distribution *distribution; /* null if every rank holds the whole of it */
    uint64_t fingerprint;                   /* of its geometry and mask, on any decomposition */
    struct domain domain;
    const double *values; /* of a scalar or a whole axis, even a distributed one; or null */
    const double *bounds; /* two per value, or null */
    word_list labels;     /* one per value, or none */

    /* The other members are private to flow/. Before set-up, a size that is unknown is 0. */
    size_t number;                        /* its index in the registry's list */
    const struct config_node *definition; /* null if it is only an id */
    bool is_unknown;                      /* it is, or refers to, an id that does not exist yet */

    /* An element is described by its definition, or is the `subset` of a `source` element. */
    const struct element *source;
    const struct config_node *subset;
    move_list subset_moves; /* from the source's local items to its own */

    struct local_layout local_layout; /* how the model's arrays hold its local items */
    const uint8_t *mask;              /* of a whole axis: 0 where it has no value; or null */
    const double *edges[2];           /* a rectilinear domain's bounds, written or not; or null */
    const ekman_grid *grid;           /* null until it is needed */
    uint64_t grid_fingerprint;        /* 0 until it is needed */
};

/* The number of an element's cells or values that this rank holds. */
static inline int32_t element_count(const struct element *element)
{
    return element->distribution != NULL ? element->distribution->count : (int32_t)element->length;
}

#endif
