/* The nodes of each face of a mesh, however the file stores them. */
#ifndef IO_CF_CONNECTIVITY_H
#define IO_CF_CONNECTIVITY_H

#include "io/read/reader.h"

struct connectivity {
    const struct variable *numbers; /* a row for each face or, with `counts`, one list */
    const struct variable *counts;  /* of each face's nodes, or null */
    const struct dimension *face_dimension;
    int64_t node_count;
    int64_t first_node;      /* the number of the first node */
    bool marks_absent_nodes; /* the number after that of the last node means "no node" */
};

enum {
    CONNECTIVITY_NO_NODE = -1,
    CONNECTIVITY_BREAK = -2 /* between the parts of a face */
};

struct face_nodes {
    int width;      /* the same on all ranks */
    int64_t *nodes; /* `width` for each face, numbered from 0 */
};

/* Collective. Reads a block of the faces. The blocks must follow the order of the ranks. */
ekman_status connectivity_read(const struct connectivity *connectivity, struct run faces,
                               struct arena *arena, struct face_nodes *read);

#endif
