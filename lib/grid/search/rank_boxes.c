/* Covers, and how ranks learn of each other's. */
#include "grid/search/rank_boxes.h"

#include <math.h>

#include "comm/collective.h"
#include "comm/sparse_exchange.h"

/* A cover has a box for each bucket of a rank's bounds that holds cells, which about a third do. */
enum {
    MOST_BUCKET_BITS = 3,       /* per axis */
    GATHERED_BUCKETS = 1 << 16, /* over all ranks */
    MOST_FINELY_COVERED = 32,   /* ranks; more have one bit less */
};

/* The squared diagonals of all ranks' boxes, over that of their bounds. Compact parts of a globe
 * come to about 3, and so does each rank that has cells all over it. */
static const double MOST_DEPTH = 16;

/* A box in the mail. */
struct claim {
    struct box box;
    int32_t rank;
};

static struct box bounds_of(const struct box *boxes, int32_t count)
{
    struct box bounds = BOX_EMPTY;
    for (int32_t i = 0; i < count; i++) {
        box_include(&bounds, &boxes[i]);
    }
    return bounds;
}

static ekman_status fill_buckets(struct arena *arena, const struct box *boxes, int32_t count,
                                 int bits, struct cover *cover)
{
    const struct box bounds = bounds_of(boxes, count);
    const int bucket_count = 1 << 3 * bits;
    struct box *buckets;
    TRY(ALLOCATE(arena, buckets, bucket_count));
    for (int b = 0; b < bucket_count; b++) {
        buckets[b] = BOX_EMPTY;
    }
    for (int32_t i = 0; i < count; i++) {
        if (!box_is_empty(&boxes[i])) {
            box_include(&buckets[box_key(&boxes[i], &bounds, bits)], &boxes[i]);
        }
    }

    *cover = (struct cover){.boxes = buckets};
    for (int b = 0; b < bucket_count; b++) {
        if (!box_is_empty(&buckets[b])) {
            buckets[cover->count++] = buckets[b];
        }
    }
    return EKMAN_OK;
}

ekman_status cover_create(const ekman_runtime *runtime, struct arena *arena,
                          const struct box *boxes, int32_t count, struct cover *cover)
{
    const int bits = MOST_BUCKET_BITS - (runtime->size > MOST_FINELY_COVERED);
    return fill_buckets(arena, boxes, count, bits, cover);
}

ekman_status cover_is_scattered(ekman_runtime *runtime, const struct cover *cover, bool *scattered)
{
    struct box bounds = bounds_of(cover->boxes, cover->count);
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

    /* In whole millionths, so that all ranks come to the same sum. */
    double depth = 0;
    for (int b = 0; b < cover->count; b++) {
        const double share = box_diagonal(&cover->boxes[b]) / box_diagonal(&bounds);
        depth += share * share;
    }
    int64_t total = (int64_t)(1e6 * depth);
    TRY(collective_add(runtime, &total, 1));
    *scattered = (double)total > 1e6 * MOST_DEPTH;
    return EKMAN_OK;
}

ekman_status cover_gather(ekman_runtime *runtime, struct arena *arena, const struct box *boxes,
                          int32_t count, struct atlas *atlas)
{
    int bits = MOST_BUCKET_BITS;
    while (bits > 1 && (int64_t)runtime->size << 3 * bits > GATHERED_BUCKETS) {
        bits--;
    }
    struct cover cover;
    struct gathered all;
    TRY(fill_buckets(arena, boxes, count, bits, &cover));
    TRY(collective_gather(runtime, arena, cover.boxes, (size_t)cover.count, sizeof *cover.boxes,
                          &all));

    *atlas = (struct atlas){.boxes = all.items, .count = all.starts[runtime->size]};
    TRY(ALLOCATE(arena, atlas->ranks, atlas->count));
    for (int rank = 0; rank < runtime->size; rank++) {
        for (int b = all.starts[rank]; b < all.starts[rank + 1]; b++) {
            atlas->ranks[b] = rank;
        }
    }
    return tree_build(arena, atlas->boxes, atlas->count, &atlas->tree);
}

static ekman_status receive_atlas(struct outbox *outbox, struct arena *arena, struct atlas *atlas)
{
    struct inbox inbox;
    TRY(mail_deliver(outbox, arena, &inbox));
    struct claim *claims = inbox.items;
    *atlas = (struct atlas){.count = (int)inbox.count};
    TRY(ALLOCATE(arena, atlas->boxes, atlas->count));
    TRY(ALLOCATE(arena, atlas->ranks, atlas->count));
    for (int b = 0; b < atlas->count; b++) {
        atlas->boxes[b] = claims[b].box;
        atlas->ranks[b] = claims[b].rank;
    }
    arena_free(claims);
    return tree_build(arena, atlas->boxes, atlas->count, &atlas->tree);
}

/* Posts a cover to `count` ranks, `stride` apart. */
static ekman_status post_cover(ekman_runtime *runtime, const struct cover *cover, int first,
                               int stride, int count, struct outbox *outbox)
{
    TRY(mail_open(runtime, sizeof(struct claim), outbox));
    for (int i = 0; i < count; i++) {
        struct claim *claims = mail_append(outbox, first + i * stride, (size_t)cover->count);
        TRY(ARENA_STATUS(claims));
        for (int b = 0; b < cover->count; b++) {
            claims[b] = (struct claim){cover->boxes[b], runtime->rank};
        }
    }
    return EKMAN_OK;
}

/* The ranks stand in a square. What is held goes along a column and what is wanted along a row, so
 * any two covers meet on just one rank, and that sees the square root of their number. */
ekman_status cover_match(ekman_runtime *runtime, struct arena *arena, const struct cover *wanted,
                         const struct cover *held, struct atlas *atlas)
{
    const int columns = (int)sqrt(runtime->size);
    const int rows = runtime->size / columns;
    struct arena *scratch;
    struct outbox outbox;
    struct atlas holdings;
    struct inbox wishes;
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(post_cover(runtime, held, runtime->rank % columns, columns, rows, &outbox));
    TRY(receive_atlas(&outbox, scratch, &holdings));
    TRY(post_cover(runtime, wanted, runtime->rank / columns % rows * columns, 1, columns, &outbox));
    TRY(mail_deliver(&outbox, scratch, &wishes));

    struct tree_search search = {.tree = &holdings.tree, .scratch = scratch};
    const struct claim *claims = wishes.items;
    TRY(mail_open(runtime, sizeof *claims, &outbox));
    for (size_t c = 0; c < wishes.count; c++) {
        TRY(cover_find_ranks(&holdings, &search, &claims[c].box));
        for (size_t i = 0; i < search.found.count; i++) {
            TRY(mail_post(&outbox, search.found.items[i], &claims[c]));
        }
    }
    arena_destroy(scratch);
    return receive_atlas(&outbox, arena, atlas);
}

ekman_status cover_find_ranks(const struct atlas *atlas, struct tree_search *search,
                              const struct box *box)
{
    TRY(tree_find(search, box));
    int32_t *found = search->found.items;
    size_t distinct = 0;
    for (size_t i = 0; i < search->found.count; i++) {
        found[distinct] = atlas->ranks[found[i]];
        size_t earlier = 0;
        while (found[earlier] != found[distinct]) {
            earlier++;
        }
        distinct += earlier == distinct;
    }
    search->found.count = distinct;
    return EKMAN_OK;
}
