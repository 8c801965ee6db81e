/* Domains, axes and scalars: what grids are made of. An element is first *outlined*, from the
 * configuration alone and without communication, and later *bound* to its cells. */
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
    const double *values; /* all those of an axis, spread or not, or of a scalar; or null */
    const double *bounds; /* two a value, or null */
    word_list labels;     /* one a value, or none */

    /* The rest is the atlas's own. Until it is bound, sizes that are not yet known are 0. */
    size_t number;                        /* in the atlas's list */
    const struct config_node *definition; /* null if it is only an id */
    bool is_unknown;                      /* it is, or refers to, an id that does not exist yet */

    /* An element is described by its definition, or else *cut* from another by a transformation. */
    const struct element *source;
    const struct config_node *subset;
    move_list subset_moves; /* from the source's local items to its own */

    struct local_layout local_layout; /* how the model's arrays hold its local items */
    const uint8_t *mask;              /* of all of an axis: 0 where it has no value; or null */
    const double *edges[2];           /* a rectilinear domain's bounds, written or not; or null */
    const ekman_grid *grid;           /* null until it is needed */
    uint64_t grid_fingerprint;        /* 0 until it is needed */
};

/* How many of its cells or values this rank holds. */
static inline int32_t element_count(const struct element *element)
{
    return element->distribution != NULL ? element->distribution->count : (int32_t)element->length;
}

#endif
