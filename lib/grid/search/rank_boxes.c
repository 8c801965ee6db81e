/* Summarises a rank's cells as a few boxes, and exchanges those between ranks. */
#include "grid/search/rank_boxes.h"

#include <math.h>

#include "comm/collective.h"
#include "comm/sparse_exchange.h"

/* A rank has a box for each bucket of its bounds that holds cells, which about a third do. */
enum {
    MAX_BUCKET_BITS = 3,        /* per axis */
    GATHERED_BUCKETS = 1 << 16, /* over all ranks */
    MAX_RANKS_FINE = 32,        /* ranks; more have one bit less */
};

/* The squared diagonals of all ranks' boxes, over that of their bounds. Compact parts of a globe
 * come to about 3, and so does each rank that has cells all over it. */
static const double MAX_DEPTH = 16;

/* A box as it is sent, with the rank that it belongs to. */
struct owned_box {
    struct bbox box;
    int32_t rank;
};

static struct bbox bounds_of(const struct bbox *boxes, int32_t count)
{
    struct bbox bounds = BBOX_EMPTY;
    for (int32_t i = 0; i < count; i++) {
        bbox_include(&bounds, &boxes[i]);
    }
    return bounds;
}

static ekman_status fill_buckets(struct arena *arena, const struct bbox *boxes, int32_t count,
                                 int bits, struct rank_boxes *rank_boxes)
{
    const struct bbox bounds = bounds_of(boxes, count);
    const int bucket_count = 1 << 3 * bits;
    struct bbox *buckets;
    TRY(ALLOCATE(arena, buckets, bucket_count));
    for (int b = 0; b < bucket_count; b++) {
        buckets[b] = BBOX_EMPTY;
    }
    for (int32_t i = 0; i < count; i++) {
        if (!bbox_is_empty(&boxes[i])) {
            bbox_include(&buckets[bbox_key(&boxes[i], &bounds, bits)], &boxes[i]);
        }
    }

    *rank_boxes = (struct rank_boxes){.boxes = buckets};
    for (int b = 0; b < bucket_count; b++) {
        if (!bbox_is_empty(&buckets[b])) {
            buckets[rank_boxes->count++] = buckets[b];
        }
    }
    return EKMAN_OK;
}

ekman_status rank_boxes_create(const ekman_runtime *runtime, struct arena *arena,
                               const struct bbox *boxes, int32_t count,
                               struct rank_boxes *rank_boxes)
{
    const int bits = MAX_BUCKET_BITS - (runtime->size > MAX_RANKS_FINE);
    return fill_buckets(arena, boxes, count, bits, rank_boxes);
}

ekman_status rank_boxes_is_scattered(ekman_runtime *runtime, const struct rank_boxes *rank_boxes,
                                     bool *scattered)
{
    struct bbox bounds = bounds_of(rank_boxes->boxes, rank_boxes->count);
    double extremes[6];
    for (int k = 0; k < 3; k++) {
        extremes[k] = -(double)bounds.low[k];
        extremes[3 + k] = (double)bounds.high[k];
    }
    TRY(collective_max_real(runtime, extremes, 6));
    for (int k = 0; k < 3; k++) {
        bounds.low[k] = (float)-extremes[k];
        bounds.high[k] = (float)extremes[3 + k];
    }

    /* The sum is in whole millionths, so that all ranks get the same. */
    double depth = 0;
    for (int b = 0; b < rank_boxes->count; b++) {
        const double ratio = bbox_diagonal(&rank_boxes->boxes[b]) / bbox_diagonal(&bounds);
        depth += ratio * ratio;
    }
    int64_t total = (int64_t)(1e6 * depth);
    TRY(collective_add(runtime, &total, 1));
    *scattered = (double)total > 1e6 * MAX_DEPTH;
    return EKMAN_OK;
}

ekman_status rank_boxes_gather(ekman_runtime *runtime, struct arena *arena,
                               const struct bbox *boxes, int32_t count, struct remote_boxes *remote)
{
    int bits = MAX_BUCKET_BITS;
    while (bits > 1 && (int64_t)runtime->size << 3 * bits > GATHERED_BUCKETS) {
        bits--;
    }
    struct rank_boxes rank_boxes;
    struct gathered all;
    TRY(fill_buckets(arena, boxes, count, bits, &rank_boxes));
    TRY(collective_gather(runtime, arena, rank_boxes.boxes, (size_t)rank_boxes.count,
                          sizeof *rank_boxes.boxes, &all));

    *remote = (struct remote_boxes){.boxes = all.items, .count = all.starts[runtime->size]};
    TRY(ALLOCATE(arena, remote->ranks, remote->count));
    for (int rank = 0; rank < runtime->size; rank++) {
        for (int b = all.starts[rank]; b < all.starts[rank + 1]; b++) {
            remote->ranks[b] = rank;
        }
    }
    return bvh_build(arena, remote->boxes, remote->count, &remote->bvh);
}

static ekman_status receive_remote(struct send_lists *outgoing, struct arena *arena,
                                   struct remote_boxes *remote)
{
    struct received incoming;
    TRY(sparse_exchange_deliver(outgoing, arena, &incoming));
    struct owned_box *items = incoming.items;
    *remote = (struct remote_boxes){.count = (int)incoming.count};
    TRY(ALLOCATE(arena, remote->boxes, remote->count));
    TRY(ALLOCATE(arena, remote->ranks, remote->count));
    for (int b = 0; b < remote->count; b++) {
        remote->boxes[b] = items[b].box;
        remote->ranks[b] = items[b].rank;
    }
    arena_free(items);
    return bvh_build(arena, remote->boxes, remote->count, &remote->bvh);
}

/* Posts this rank's boxes to `count` ranks, `stride` apart. */
static ekman_status post_boxes(ekman_runtime *runtime, const struct rank_boxes *rank_boxes,
                               int first, int stride, int count, struct send_lists *outgoing)
{
    TRY(sparse_exchange_open(runtime, sizeof(struct owned_box), outgoing));
    for (int i = 0; i < count; i++) {
        struct owned_box *items =
            sparse_exchange_append(outgoing, first + i * stride, (size_t)rank_boxes->count);
        TRY(ARENA_STATUS(items));
        for (int b = 0; b < rank_boxes->count; b++) {
            items[b] = (struct owned_box){rank_boxes->boxes[b], runtime->rank};
        }
    }
    return EKMAN_OK;
}

/* The ranks form a square. What is held goes along a column and what is wanted along a row, so the
 * boxes of any two ranks meet on just one rank, and that sees the square root of their number. */
ekman_status rank_boxes_match(ekman_runtime *runtime, struct arena *arena,
                              const struct rank_boxes *wanted, const struct rank_boxes *held,
                              struct remote_boxes *remote)
{
    const int columns = (int)sqrt(runtime->size);
    const int rows = runtime->size / columns;
    struct arena *scratch;
    struct send_lists outgoing;
    struct remote_boxes all_held;
    struct received requests;
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(post_boxes(runtime, held, runtime->rank % columns, columns, rows, &outgoing));
    TRY(receive_remote(&outgoing, scratch, &all_held));
    TRY(post_boxes(runtime, wanted, runtime->rank / columns % rows * columns, 1, columns,
                   &outgoing));
    TRY(sparse_exchange_deliver(&outgoing, scratch, &requests));

    struct bvh_search search = {.bvh = &all_held.bvh, .scratch = scratch};
    const struct owned_box *items = requests.items;
    TRY(sparse_exchange_open(runtime, sizeof *items, &outgoing));
    for (size_t c = 0; c < requests.count; c++) {
        TRY(rank_boxes_find_ranks(&all_held, &search, &items[c].box));
        for (size_t i = 0; i < search.found.count; i++) {
            TRY(sparse_exchange_post(&outgoing, search.found.items[i], &items[c]));
        }
    }
    arena_destroy(scratch);
    return receive_remote(&outgoing, arena, remote);
}

ekman_status rank_boxes_find_ranks(const struct remote_boxes *remote, struct bvh_search *search,
                                   const struct bbox *box)
{
    TRY(bvh_find(search, box));
    int32_t *found = search->found.items;
    size_t distinct = 0;
    for (size_t i = 0; i < search->found.count; i++) {
        found[distinct] = remote->ranks[found[i]];
        size_t earlier = 0;
        while (found[earlier] != found[distinct]) {
            earlier++;
        }
        distinct += earlier == distinct;
    }
    search->found.count = distinct;
    return EKMAN_OK;
}
