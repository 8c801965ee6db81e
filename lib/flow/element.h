/* Domains, axes and scalars: what grids are made of. An element is first *outlined*, from the
 * configuration alone and without communication, and later *bound* to its cells. */
#ifndef FLOW_ELEMENT_H
#define FLOW_ELEMENT_H

#include "config/tree.h"
#include "grid/grid.h"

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

/* Coordinates as files get them. On a rectilinear domain they are the whole axes, with two bounds
 * a value; on the others they are by local cell, with `corner_count` corners each. */
struct domain {
    enum domain_type type;
    int64_t ni;
    int64_t nj;       /* 1 if unstructured */
    bool has_centres; /* the same on all ranks, as is the next */
    int corner_count; /* 0 unless corners or bounds were given; never inferred ones */
    const double *lon;
    const double *lat;
    const double *corner_lon;
    const double *corner_lat;
};

/* Elements that are the same thing are the same object. */
struct element {
    enum element_kind kind;
    const struct config_node *node; /* has its names and units; null for a bare <scalar/> */
    const char *id;                 /* its own, else that of what it refers to; may be null */

    /* Once it is bound: */
    int64_t length;                         /* over all ranks; 1 for a scalar */
    const ekman_distribution *distribution; /* null if every rank holds the whole of it */
    uint64_t fingerprint;                   /* of its geometry and mask, whatever the ranks */
    struct domain domain;
    const double *values; /* of a whole axis or a scalar, or null */
    const double *bounds; /* two a value, or null */
    word_list labels;     /* one a value, or none */
};

#endif
