/* Builds and searches the tree. The boxes are sorted by Morton key, and split bit by bit. */
#include "sphere/bvh.h"

#include <string.h>

#include "base/sort.h"

enum {
    KEY_BITS = 14, /* per axis: separates 800 m cells on a globe, in four passes of the sort */
    RUN_LENGTH = 8,
    LEAF_SIZE = 4, /* runs */
    CROWD = 32,    /* runs with one key, from which they get keys of their own */
    STEPS_AHEAD = 5,
    FEW_HITS = 4,
};

/* A focus wider than this many margins holds more boxes than are worth scanning. */
static const double WIDEST_FOCUS = 32;

/* Puts two zeros after each of the low 21 bits. */
static uint64_t interleave_zeros(uint64_t bits)
{
    bits = (bits | bits << 32) & 0x001f00000000ffffU;
    bits = (bits | bits << 16) & 0x001f0000ff0000ffU;
    bits = (bits | bits << 8) & 0x100f00f00f00f00fU;
    bits = (bits | bits << 4) & 0x10c30c30c30c30c3U;
    return (bits | bits << 2) & 0x1249249249249249U;
}

uint64_t bbox_key(const struct bbox *box, const struct bbox *bounds, int bits)
{
    float extent = 0;
    for (int k = 0; k < 3; k++) {
        extent = MAX(extent, bounds->high[k] - bounds->low[k]);
    }
    const float last = (float)((1 << bits) - 1);
    const float scale = (last + 1) / extent;

    uint64_t key = 0;
    for (int k = 0; k < 3; k++) {
        const float place = ((box->low[k] + box->high[k]) / 2 - bounds->low[k]) * scale;
        key |= interleave_zeros((uint64_t)(int32_t)CLAMP(place, 0, last)) << k;
    }
    return key;
}

/* Returns where the highest varying bit of the sorted keys changes, or else their middle. */
static int32_t split_point(const struct keyed *order, int32_t first, int32_t end)
{
    const uint64_t varying = order[first].key ^ order[end - 1].key;
    if (varying == 0) {
        return first + (end - first) / 2;
    }
    const uint64_t bit = (uint64_t)1 << (63 - __builtin_clzll(varying));
    while (first + 1 < end) {
        const int32_t middle = first + (end - first - 1) / 2;
        if (order[middle].key & bit) {
            end = middle + 1;
        } else {
            first = middle + 1;
        }
    }
    return first;
}

/* Sorts runs by their keys within their own bounds, and leaves those keys in `order`. */
static ekman_status sort_runs(struct arena *arena, struct bvh_run *runs, struct keyed *order,
                              int32_t count)
{
    struct bbox bounds = BBOX_EMPTY;
    for (int32_t i = 0; i < count; i++) {
        bbox_include(&bounds, &runs[i].box);
    }
    for (int32_t i = 0; i < count; i++) {
        order[i] = (struct keyed){bbox_key(&runs[i].box, &bounds, KEY_BITS), i};
    }
    TRY(SORT(arena, order, count));

    struct bvh_run *unsorted;
    TRY(DUPLICATE(arena, unsorted, runs, count));
    for (int32_t i = 0; i < count; i++) {
        runs[i] = unsorted[order[i].value];
    }
    arena_free(unsorted);
    return EKMAN_OK;
}

static ekman_status add_node(struct arena *arena, struct bvh *bvh, struct keyed *order,
                             int32_t first, int32_t end)
{
    /* A cluster that is finer than the keys would be split at random, and searched whole. */
    if (end - first >= CROWD && order[first].key == order[end - 1].key) {
        TRY(sort_runs(arena, bvh->runs + first, order + first, end - first));
    }

    const size_t self = bvh->nodes.count;
    struct bvh_node node = {.box = BBOX_EMPTY, .first = first, .skip = first - end};
    TRY(LIST_ADD(arena, bvh->nodes, node));

    if (end - first <= LEAF_SIZE) {
        for (int32_t i = first; i < end; i++) {
            bbox_include(&node.box, &bvh->runs[i].box);
        }
    } else {
        const int32_t split = split_point(order, first, end);
        TRY(add_node(arena, bvh, order, first, split));
        const size_t second = bvh->nodes.count;
        TRY(add_node(arena, bvh, order, split, end));
        bbox_include(&node.box, &bvh->nodes.items[self + 1].box);
        bbox_include(&node.box, &bvh->nodes.items[second].box);
        node.skip = (int32_t)bvh->nodes.count;
    }
    bvh->nodes.items[self] = node;
    return EKMAN_OK;
}

static float sum_of_sides(const struct bbox *box)
{
    return box->high[0] - box->low[0] + (box->high[1] - box->low[1]) + (box->high[2] - box->low[2]);
}

/* Returns the run that starts at box `first`. It ends before a box that would make it longer than
 * its boxes could be if they touched. */
static struct bvh_run run_from(const struct bbox *boxes, int32_t first, int32_t count)
{
    struct bvh_run run = {boxes[first], first, 1};
    const float longest = 1.5F * RUN_LENGTH * sum_of_sides(&run.box);
    for (; run.count < MIN(RUN_LENGTH, count - first); run.count++) {
        struct bbox longer = run.box;
        bbox_include(&longer, &boxes[first + run.count]);
        if (sum_of_sides(&longer) > longest || bbox_is_empty(&boxes[first + run.count])) {
            break;
        }
        run.box = longer;
    }
    return run;
}

ekman_status bvh_build(struct arena *arena, const struct bbox *boxes, int32_t count,
                       struct bvh *bvh)
{
    LIST(struct bvh_run) runs = {0};
    TRY(LIST_RESERVE(arena, runs, count / (RUN_LENGTH - 1)));
    for (int32_t first = 0; first < count;) {
        if (bbox_is_empty(&boxes[first])) {
            first++;
            continue;
        }
        const struct bvh_run run = run_from(boxes, first, count);
        TRY(LIST_ADD(arena, runs, run));
        first += run.count;
    }

    struct keyed *order;
    const int32_t run_count = (int32_t)runs.count;
    TRY(ALLOCATE(arena, order, run_count));
    *bvh = (struct bvh){.runs = runs.items, .boxes = boxes};
    if (run_count > 0) {
        TRY(sort_runs(arena, bvh->runs, order, run_count));
        TRY(LIST_RESERVE(arena, bvh->nodes, run_count));
        TRY(add_node(arena, bvh, order, 0, run_count));
    }
    arena_free(order);
    return EKMAN_OK;
}

/* A region that is tested against many boxes, in two comparisons each: the first four floats of a
 * box may not lie above `max`, nor its last four below `min`. */
typedef float four_floats __attribute__((vector_size(4 * sizeof(float))));
typedef int64_t two_masks __attribute__((vector_size(2 * sizeof(int64_t))));
struct limits {
    four_floats max;
    four_floats min;
};

static struct limits limits_of(const struct bbox *region)
{
    return (struct limits){{region->high[0], region->high[1], region->high[2], INFINITY},
                           {-INFINITY, region->low[0], region->low[1], region->low[2]}};
}

ALWAYS_INLINE bool is_within(const struct bbox *box, struct limits limits)
{
    four_floats first;
    four_floats last;
    memcpy(&first, box, sizeof first);
    memcpy(&last, (const char *)(box + 1) - sizeof last, sizeof last);
    const two_masks outside = (two_masks)((first > limits.max) | (last < limits.min));
    return (outside[0] | outside[1]) == 0;
}

/* Lists the runs that intersect the region, and prefetches their boxes. */
static ekman_status fetch_runs(struct bvh_search *search, struct limits limits)
{
    const struct bvh *bvh = search->bvh;
    id_list *runs = &search->found;
    runs->count = 0;
    for (size_t at = 0; at < bvh->nodes.count;) {
        const struct bvh_node *node = &bvh->nodes.items[at];
        const bool meets = is_within(&node->box, limits);
        at = meets || node->skip < 0 ? at + 1 : (size_t)node->skip;
        if (!meets || node->skip >= 0) {
            continue;
        }
        TRY(LIST_RESERVE(search->scratch, *runs, runs->count + LEAF_SIZE));
        for (int32_t i = node->first; i < node->first - node->skip; i++) {
            const struct bvh_run *run = &bvh->runs[i];
            runs->items[runs->count] = i;
            runs->count += is_within(&run->box, limits);
            __builtin_prefetch(&bvh->boxes[run->first]);
            __builtin_prefetch(&bvh->boxes[run->first + run->count / 2]);
            __builtin_prefetch(&bvh->boxes[run->first + run->count - 1]);
        }
    }
    return EKMAN_OK;
}

static ekman_status fetch_region(struct bvh_search *search)
{
    const struct bvh *bvh = search->bvh;
    const struct limits limits = limits_of(&search->region);
    TRY(fetch_runs(search, limits));
    while (search->nearby.count * BVH_BLOCK < search->found.count * RUN_LENGTH) {
        TRY(LIST_ADD(search->scratch, search->nearby, (struct bvh_block){0}));
    }

    /* Each id is stored, but counted only if its box is wanted: a branch would be mispredicted. */
    struct bvh_block *blocks = search->nearby.items;
    size_t count = 0;
    for (size_t i = 0; i < search->found.count; i++) {
        const struct bvh_run run = bvh->runs[search->found.items[i]];
        for (int32_t id = run.first; id < run.first + run.count; id++) {
            blocks[count / BVH_BLOCK].ids[count % BVH_BLOCK] = id;
            count += is_within(&bvh->boxes[id], limits);
        }
    }
    for (size_t first = 0; first < count; first += BVH_BLOCK) {
        struct bvh_block *block = &blocks[first / BVH_BLOCK];
        for (size_t lane = 0; lane < MIN(count - first, BVH_BLOCK); lane++) {
            const struct bbox *box = &bvh->boxes[block->ids[lane]];
            for (int k = 0; k < 3; k++) {
                block->low[k][lane] = box->low[k];
                block->high[k][lane] = box->high[k];
            }
        }
    }
    search->nearby_count = count;

    /* A margin of one box holds few enough to scan, and lasts for a few searches. */
    search->margin = search->nearby_count > 0
                         ? bbox_diagonal(&bvh->boxes[search->nearby.items[0].ids[0]]) / 2
                         : 0;
    return LIST_RESERVE(search->scratch, search->found, search->nearby_count + FEW_HITS);
}

/* Returns a bit for each of 32 boxes in a block, from `first` on, that intersects `box`. */
ALWAYS_INLINE uint64_t hits_among(const struct bvh_block *block, uint32_t first, struct bbox box)
{
    uint32_t hits = 0;
    for (uint32_t lane = 0; lane < 32; lane++) {
        const size_t at = (size_t)first + lane;
        const struct bbox own = {{block->low[0][at], block->low[1][at], block->low[2][at]},
                                 {block->high[0][at], block->high[1][at], block->high[2][at]}};
        hits |= (uint32_t)bbox_intersects(&own, &box) << lane;
    }
    return (uint64_t)hits << first;
}

ALSO_FOR_AVX512 static size_t scan_nearby(const struct bvh_block *blocks, size_t box_count,
                                          const struct bbox *box, int32_t *found)
{
    const struct bbox wanted = *box;
    size_t count = 0;
    for (size_t first = 0; first < box_count; first += BVH_BLOCK) {
        const struct bvh_block *block = &blocks[first / BVH_BLOCK];
        uint64_t hits = hits_among(block, 0, wanted) | hits_among(block, 32, wanted);
        hits &= UINT64_MAX >> (BVH_BLOCK - MIN(box_count - first, BVH_BLOCK));

        /* Writing a few ids whether or not there are so many saves a mispredicted branch. */
        int32_t *next = found + count;
        count += (size_t)__builtin_popcountll(hits);
        do {
            for (int k = 0; k < FEW_HITS; k++) {
                *next++ = block->ids[__builtin_ctzll(hits | (uint64_t)1 << 63)];
                hits &= hits - 1;
            }
        } while (hits != 0);
    }
    return count;
}

/* While searches go along a row, in small and steady steps, the region reaches some steps ahead. */
static struct bbox choose_region(const struct bvh_search *search, const struct bbox *box)
{
    if (search->has_focus && bbox_intersects(&search->focus, box)) {
        struct bbox region = bbox_widened(search->focus, search->margin);
        if (!bbox_contains(&region, box)) {
            const struct bbox wider = bbox_widened(*box, search->margin / 2);
            region = bbox_widened(region, search->margin / 2);
            bbox_include(&region, &wider);
        }
        return region;
    }

    struct bbox ahead = *box;
    float length = 0;
    float change = 0;
    for (int k = 0; k < 3; k++) {
        const float step = box->low[k] - search->earlier[0][k];
        length += fabsf(step);
        change += fabsf(step - (search->earlier[0][k] - search->earlier[1][k]));
        ahead.low[k] += MIN(STEPS_AHEAD * step, 0);
        ahead.high[k] += MAX(STEPS_AHEAD * step, 0);
    }
    const bool steady = change < length / 4 && (double)length < 4 * search->margin;
    return steady ? bbox_widened(ahead, search->margin / 2) : bbox_widened(*box, search->margin);
}

bool bvh_focus(struct bvh_search *search, struct bbox focus)
{
    search->focus = focus;
    search->has_focus = bbox_diagonal(&focus) < WIDEST_FOCUS * search->margin;
    return search->has_focus;
}

ekman_status bvh_find(struct bvh_search *search, const struct bbox *box)
{
    search->found.count = 0;
    if (search->found.items == NULL || !bbox_contains(&search->region, box)) {
        search->region = choose_region(search, box);
        TRY(fetch_region(search));
    }

    for (int k = 0; k < 3; k++) {
        search->earlier[1][k] = search->earlier[0][k];
        search->earlier[0][k] = box->low[k];
    }

    search->found.count =
        scan_nearby(search->nearby.items, search->nearby_count, box, search->found.items);
    return EKMAN_OK;
}

struct nearest {
    const struct bvh *bvh;
    const vector *points;
    const int64_t *precedence;
    vector point;
    int32_t id;
    float separation;
};

static double squared_distance_to_box(const struct bbox *box, vector point)
{
    const double at[] = {point.x, point.y, point.z};
    double squared = 0;
    for (int k = 0; k < 3; k++) {
        const double outside = MAX((double)box->low[k] - at[k], at[k] - (double)box->high[k]);
        squared += outside > 0 ? outside * outside : 0;
    }
    return squared;
}

static void search_run(struct nearest *nearest, const struct bvh_run *run)
{
    for (int32_t id = run->first; id < run->first + run->count; id++) {
        const float separation = vector_separation(nearest->points[id], nearest->point);
        if (nearest->id < 0 || separation < nearest->separation ||
            (separation == nearest->separation &&
             nearest->precedence[id] < nearest->precedence[nearest->id])) {
            nearest->id = id;
            nearest->separation = separation;
        }
    }
}

static void search_nearest(struct nearest *nearest, int32_t at)
{
    const struct bvh_node *nodes = nearest->bvh->nodes.items;
    for (int32_t i = nodes[at].first; i < nodes[at].first - MIN(nodes[at].skip, 0); i++) {
        search_run(nearest, &nearest->bvh->runs[i]);
    }
    if (nodes[at].skip < 0) {
        return;
    }

    const int32_t children[] = {at + 1, nodes[at + 1].skip < 0 ? at + 2 : nodes[at + 1].skip};
    const float bounds[] = {
        (float)squared_distance_to_box(&nodes[children[0]].box, nearest->point),
        (float)squared_distance_to_box(&nodes[children[1]].box, nearest->point)};
    for (int visit = 0; visit < 2; visit++) {
        const int child = (bounds[1] < bounds[0]) != (visit == 1);
        if (nearest->id < 0 || bounds[child] <= nearest->separation) {
            search_nearest(nearest, children[child]);
        }
    }
}

int32_t bvh_nearest(const struct bvh *bvh, const vector *points, const int64_t *precedence,
                    vector point)
{
    struct nearest nearest = {bvh, points, precedence, point, -1, 0};
    if (bvh->nodes.count > 0) {
        search_nearest(&nearest, 0);
    }
    return nearest.id;
}
