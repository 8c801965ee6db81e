/* A search tree of boxes. */
#ifndef SPHERE_BVH_H
#define SPHERE_BVH_H

#include "base/arena.h"
#include "sphere/bbox.h"

/* Boxes that follow one another, and lie together. Most grids list their cells so, which leaves
 * the tree a fraction of them to sort and to hold. */
struct tree_run {
    struct box box;
    int32_t first;
    int32_t count;
};

struct tree_node {
    struct box box;
    int32_t first; /* a leaf's first run */
    int32_t skip;  /* the next node outside this one; a leaf's negated count of runs */
};

/* Nodes lie in depth-first order, so a search needs no stack. */
struct tree {
    LIST(struct tree_node) nodes;
    struct tree_run *runs;
    const struct box *boxes;
};

/* A box's id is its position in `boxes`, which must last as long as the tree. Empty ones are left
 * out. */
ekman_status tree_build(struct arena *arena, const struct box *boxes, int32_t count,
                        struct tree *tree);

typedef LIST(int32_t) id_list;

enum {
    TREE_BLOCK = 64
};

/* Boxes side by side, to be tested in vector lanes. */
struct tree_block {
    float low[3][TREE_BLOCK];
    float high[3][TREE_BLOCK];
    int32_t ids[TREE_BLOCK];
};

/* One thread's searches; it starts as {tree, scratch}. Successive searches are usually close to one
 * another, so it fetches a wider region from the tree and answers from that while it can. */
struct tree_search {
    const struct tree *tree;
    struct arena *scratch;
    struct box region;
    float earlier[2][3]; /* the low corners of the last two boxes that were searched for */
    double margin;
    bool has_focus;
    struct box focus;
    LIST(struct tree_block) nearby;
    size_t nearby_count; /* of boxes */
    id_list found;       /* in no particular order; valid until the next search */
};

/* Says where the next searches will be, so that one fetch can serve them all. Tells whether that is
 * a small enough place, judging by the boxes that were last seen. */
bool tree_focus(struct tree_search *search, struct box focus);

/* Finds the boxes that meet `box`. */
ekman_status tree_find(struct tree_search *search, const struct box *box);

/* The box whose point is nearest to `point`, or -1 in an empty tree. Of equals, it is the one with
 * the lowest of `precedence`. Both arrays are by id. */
int32_t tree_nearest(const struct tree *tree, const vector *points, const int64_t *precedence,
                     vector point);

#endif
