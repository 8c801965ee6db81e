/* A search tree of boxes. */
#ifndef SPHERE_TREE_H
#define SPHERE_TREE_H

#include "base/arena.h"
#include "sphere/box.h"

struct tree_item {
    struct box box;
    int32_t id; /* its position among the boxes that the tree was built from */
};

struct tree_node {
    struct box box;
    int32_t first; /* a leaf's first item */
    int32_t skip;  /* the next node outside this one; a leaf's negated count of items */
};

/* Nodes lie in depth-first order, so a search needs no stack. */
struct tree {
    LIST(struct tree_node) nodes;
    struct tree_item *items;
};

/* Empty boxes are left out. */
ekman_status tree_build(struct arena *arena, const struct box *boxes, int32_t count,
                        struct tree *tree);

typedef LIST(int32_t) id_list;

/* One thread's searches; it starts as {tree, scratch}. Successive searches are usually close to one
 * another, so it fetches a wider region from the tree and answers from that while it can. */
struct tree_search {
    const struct tree *tree;
    struct arena *scratch;
    struct box region;
    float earlier[2][3]; /* the low corners of the last two boxes that were searched for */
    double margin;
    LIST(struct tree_item) nearby;
    id_list found; /* in no particular order; valid until the next search */
};

/* Finds the boxes that meet `box`. */
ekman_status tree_find(struct tree_search *search, const struct box *box);

/* The box whose point is nearest to `point`, or -1 in an empty tree. Of equals, it is the one with
 * the lowest of `precedence`. Both arrays are by id. */
int32_t tree_nearest(const struct tree *tree, const vector *points, const int64_t *precedence,
                     vector point);

#endif
