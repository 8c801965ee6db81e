/* The tree is built by sorting the boxes along a space-filling curve, and halving space. */
#include "sphere/tree.h"

#include "base/sort.h"

enum {
    KEY_BITS = 14, /* per axis: tells 800 m cells apart on a globe, in four passes of the sort */
    LEAF_SIZE = 8,
    STEPS_AHEAD = 5,
};

/* Puts two zeros after each of the low 21 bits. */
static uint64_t spread(uint64_t bits)
{
    bits = (bits | bits << 32) & 0x001f00000000ffffU;
    bits = (bits | bits << 16) & 0x001f0000ff0000ffU;
    bits = (bits | bits << 8) & 0x100f00f00f00f00fU;
    bits = (bits | bits << 4) & 0x10c30c30c30c30c3U;
    return (bits | bits << 2) & 0x1249249249249249U;
}

uint64_t box_key(const struct box *box, const struct box *bounds, int bits)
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
        key |= spread((uint64_t)(int32_t)CLAMP(place, 0, last)) << k;
    }
    return key;
}

/* Where the highest bit that varies among sorted keys changes; their middle if none varies. */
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

static ekman_status add_node(struct arena *arena, struct tree *tree, const struct keyed *order,
                             int32_t first, int32_t end)
{
    const size_t self = tree->nodes.count;
    struct tree_node node = {.box = BOX_EMPTY, .first = first, .skip = first - end};
    TRY(LIST_ADD(arena, tree->nodes, node));

    if (end - first <= LEAF_SIZE) {
        for (int32_t i = first; i < end; i++) {
            box_include(&node.box, &tree->items[i].box);
        }
    } else {
        const int32_t split = split_point(order, first, end);
        TRY(add_node(arena, tree, order, first, split));
        const size_t second = tree->nodes.count;
        TRY(add_node(arena, tree, order, split, end));
        box_include(&node.box, &tree->nodes.items[self + 1].box);
        box_include(&node.box, &tree->nodes.items[second].box);
        node.skip = (int32_t)tree->nodes.count;
    }
    tree->nodes.items[self] = node;
    return EKMAN_OK;
}

ekman_status tree_build(struct arena *arena, const struct box *boxes, int32_t count,
                        struct tree *tree)
{
    struct box bounds = BOX_EMPTY;
    for (int32_t i = 0; i < count; i++) {
        box_include(&bounds, &boxes[i]);
    }

    struct keyed *order;
    TRY(ALLOCATE(arena, order, count));
    int32_t kept = 0;
    for (int32_t i = 0; i < count; i++) {
        if (!box_is_empty(&boxes[i])) {
            order[kept++] = (struct keyed){box_key(&boxes[i], &bounds, KEY_BITS), i};
        }
    }
    TRY(SORT(arena, order, kept));

    *tree = (struct tree){0};
    TRY(ALLOCATE(arena, tree->items, kept));
    for (int32_t i = 0; i < kept; i++) {
        tree->items[i] = (struct tree_item){boxes[order[i].value], (int32_t)order[i].value};
    }
    if (kept > 0) {
        TRY(LIST_RESERVE(arena, tree->nodes, kept / 2));
        TRY(add_node(arena, tree, order, 0, kept));
    }
    arena_free(order);
    return EKMAN_OK;
}

static ekman_status fetch_region(struct tree_search *search)
{
    const struct tree *tree = search->tree;
    const struct box region = search->region;
    search->nearby.count = 0;
    for (size_t at = 0; at < tree->nodes.count;) {
        const struct tree_node *node = &tree->nodes.items[at];
        const bool meets = box_meets(&node->box, &region);
        at = meets || node->skip < 0 ? at + 1 : (size_t)node->skip;
        if (meets && node->skip < 0) {
            TRY(LIST_RESERVE(search->scratch, search->nearby, search->nearby.count + LEAF_SIZE));
            size_t count = search->nearby.count;
            for (int32_t i = node->first; i < node->first - node->skip; i++) {
                search->nearby.items[count] = tree->items[i];
                count += box_meets(&tree->items[i].box, &region);
            }
            search->nearby.count = count;
        }
    }
    return LIST_RESERVE(search->scratch, search->found, search->nearby.count + 1);
}

/* While searches go along a row, in small and steady steps, the region reaches some steps ahead. */
static struct box choose_region(const struct tree_search *search, const struct box *box)
{
    struct box ahead = *box;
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
    return steady ? box_widened(ahead, search->margin / 2) : box_widened(*box, search->margin);
}

ekman_status tree_find(struct tree_search *search, const struct box *box)
{
    search->found.count = 0;
    const bool fetches = search->found.items == NULL || !box_holds(&search->region, box);
    if (fetches) {
        search->region = choose_region(search, box);
        TRY(fetch_region(search));
    }

    for (int k = 0; k < 3; k++) {
        search->earlier[1][k] = search->earlier[0][k];
        search->earlier[0][k] = box->low[k];
    }

    const struct box wanted = *box;
    size_t count = 0;
    for (size_t i = 0; i < search->nearby.count; i++) {
        search->found.items[count] = search->nearby.items[i].id;
        count += box_meets(&search->nearby.items[i].box, &wanted);
    }
    search->found.count = count;

    /* A margin of one box holds few enough to scan, and lasts for a few searches. */
    if (fetches) {
        search->margin =
            search->nearby.count > 0 ? box_diagonal(&search->nearby.items[0].box) / 2 : 0;
    }
    return EKMAN_OK;
}

struct nearest {
    const struct tree *tree;
    const vector *points;
    const int64_t *precedence;
    vector point;
    int32_t id;
    float separation;
};

static double squared_distance_to_box(const struct box *box, vector point)
{
    const double at[] = {point.x, point.y, point.z};
    double squared = 0;
    for (int k = 0; k < 3; k++) {
        const double outside = MAX((double)box->low[k] - at[k], at[k] - (double)box->high[k]);
        squared += outside > 0 ? outside * outside : 0;
    }
    return squared;
}

static void search_nearest(struct nearest *nearest, int32_t at)
{
    const struct tree_node *nodes = nearest->tree->nodes.items;
    for (int32_t i = nodes[at].first; i < nodes[at].first - MIN(nodes[at].skip, 0); i++) {
        const int32_t id = nearest->tree->items[i].id;
        const float separation = vector_separation(nearest->points[id], nearest->point);
        if (nearest->id < 0 || separation < nearest->separation ||
            (separation == nearest->separation &&
             nearest->precedence[id] < nearest->precedence[nearest->id])) {
            nearest->id = id;
            nearest->separation = separation;
        }
    }
    if (nodes[at].skip < 0) {
        return;
    }

    const int32_t children[] = {at + 1, nodes[at + 1].skip < 0 ? at + 2 : nodes[at + 1].skip};
    const float bounds[] = {
        (float)squared_distance_to_box(&nodes[children[0]].box, nearest->point),
        (float)squared_distance_to_box(&nodes[children[1]].box, nearest->point)};
    for (int turn = 0; turn < 2; turn++) {
        const int child = (bounds[1] < bounds[0]) != (turn == 1);
        if (nearest->id < 0 || bounds[child] <= nearest->separation) {
            search_nearest(nearest, children[child]);
        }
    }
}

int32_t tree_nearest(const struct tree *tree, const vector *points, const int64_t *precedence,
                     vector point)
{
    struct nearest nearest = {tree, points, precedence, point, -1, 0};
    if (tree->nodes.count > 0) {
        search_nearest(&nearest, 0);
    }
    return nearest.id;
}
