/* A bounding volume hierarchy: a tree that finds the boxes that intersect a given one. */
#ifndef SPHERE_BVH_H
#define SPHERE_BVH_H

#include "base/arena.h"
#include "sphere/bbox.h"

/* A run is consecutive boxes that lie close together. Most grids list their cells in such an order,
 * so the tree sorts and stores far fewer runs than boxes. */
struct bvh_run {
    struct bbox box;
    int32_t first;
    int32_t count;
};

struct bvh_node {
    struct bbox box;
    int32_t first; /* a leaf's first run */
    int32_t skip;  /* the next node outside this one; a leaf's negated count of runs */
};

/* Nodes lie in depth-first order, so a search needs no stack. */
struct bvh {
    LIST(struct bvh_node) nodes;
    struct bvh_run *runs;
    const struct bbox *boxes;
};

/* A box's id is its position in `boxes`, which must last as long as the tree. Empty ones are left
 * out. */
ekman_status bvh_build(struct arena *arena, const struct bbox *boxes, int32_t count,
                       struct bvh *bvh);

typedef LIST(int32_t) id_list;

enum {
    BVH_BLOCK = 64
};

/* Boxes side by side, to be tested in vector lanes. */
struct bvh_block {
    float low[3][BVH_BLOCK];
    float high[3][BVH_BLOCK];
    int32_t ids[BVH_BLOCK];
};

/* The state of one thread's searches, initialised as {bvh, scratch}. Successive searches are
 * usually close together, so it fetches a wider region and answers from that while it can. */
struct bvh_search {
    const struct bvh *bvh;
    struct arena *scratch;
    struct bbox region;
    float earlier[2][3]; /* the low corners of the last two boxes that were searched for */
    double margin;
    bool has_focus;
    struct bbox focus;
    LIST(struct bvh_block) nearby;
    size_t nearby_count; /* of boxes */
    id_list found;       /* in no particular order; valid until the next search */
};

/* Announces the region of the next searches, so that one fetch can serve them all. Returns whether
 * the region is small enough for that, compared with the boxes last found. */
bool bvh_focus(struct bvh_search *search, struct bbox focus);

/* Lists in `search->found` the boxes that intersect `box`. */
ekman_status bvh_find(struct bvh_search *search, const struct bbox *box);

/* Returns the id whose point is nearest to `point`, or -1 in an empty tree. The lowest `precedence`
 * breaks a tie. Both arrays are indexed by id. */
int32_t bvh_nearest(const struct bvh *bvh, const vector *points, const int64_t *precedence,
                    vector point);

#endif
