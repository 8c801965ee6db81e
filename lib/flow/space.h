/* A space is what a field lies on: the XML's grid. At most one of its elements is spread over the
 * ranks, and that one gives the field's cells. The others together give its levels. */
#ifndef FLOW_SPACE_H
#define FLOW_SPACE_H

#include "flow/element.h"
#include "flow/view.h"

enum {
    SPACE_MOST_ELEMENTS = 8
};

struct space {
    const char *label; /* for messages: "grid 'air'", "domain 'rect' and axis 'lev'" */
    int element_count;
    const struct element *elements[SPACE_MOST_ELEMENTS]; /* the fastest first */

    /* Once it is bound. Without a spread element there is one cell, which the first rank owns and
     * of which the others hold copies. */
    const ekman_distribution *distribution;
    int32_t cells;
    int levels;
    int inner_levels;     /* from the elements before the spread one */
    uint64_t fingerprint; /* of its elements */

    /* How the model's arrays hold it; null if that is Ekman's own order. */
    const struct arrangement *arrangement;
};

/* Whether arithmetic can combine fields on the two: they have the same elements, bare scalars
 * aside. The spaces need not be bound. */
bool space_matches(const struct space *space, const struct space *other);

/* Local and quick. Refuses a model's array, its extents given the fastest first, that does not fit
 * the space. The message begins with `field`'s id and gives both shapes. */
ekman_status space_check_array(struct fault *fault, const struct space *space, const char *field,
                               int rank, const int64_t *shape);

#endif
