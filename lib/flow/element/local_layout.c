/* Builds a rank's indices, decides who owns what several ranks hold, and lays out arrays. */
#include "flow/element/local_layout.h"

#include <inttypes.h>
#include <string.h>

#include "base/numbers.h"
#include "comm/sparse_exchange.h"

int32_t local_indices_find_block(const run_list *order, int64_t ni)
{
    if (order->count == 0) {
        return 0;
    }
    const struct run first = order->items[0];
    if (order->count == 1 && first.first % ni == 0 && first.count % ni == 0) {
        return (int32_t)ni;
    }
    bool is_block = first.first % ni + first.count <= ni;
    for (size_t row = 1; row < order->count && is_block; row++) {
        is_block = order->items[row].count == first.count &&
                   order->items[row].first == order->items[row - 1].first + ni;
    }
    return is_block ? first.count : 0;
}

static ekman_status check_count(struct arena *arena, double count)
{
    if (count > INT32_MAX) {
        return FAIL(arena_fault(arena), EKMAN_ERROR_LIMIT,
                    "%.0f cells on one rank are more than the limit of %" PRId32, count, INT32_MAX);
    }
    return EKMAN_OK;
}

ekman_status local_indices_add(struct arena *arena, struct local_indices *local, int64_t first,
                               int64_t count)
{
    TRY(check_count(arena, (double)local->count + (double)count));
    TRY(runs_append(arena, &local->order, (struct run){first, (int32_t)count, local->count}));
    local->count += (int32_t)count;
    return EKMAN_OK;
}

ekman_status local_indices_flag(struct arena *arena, struct local_indices *local, int32_t first,
                                int32_t count, uint8_t flag)
{
    if (count > 0 && local->flags == NULL) {
        TRY(ALLOCATE_ZEROED(arena, local->flags, local->count));
    }
    for (int32_t position = first; position < first + count; position++) {
        local->flags[position] |= flag;
    }
    return EKMAN_OK;
}

ekman_status local_indices_mask(struct arena *arena, struct local_indices *local,
                                int64_t global_size, const struct config_node *node,
                                const struct config_value *mask)
{
    if (mask == NULL) {
        return EKMAN_OK;
    }
    if (mask->count != local->count && mask->count != global_size) {
        return CONFIG_FAIL(
            node, mask->place,
            "the %s of %s has %" PRId64 " values, but this rank holds %" PRId32 " of %" PRId64,
            mask->name, config_label(node).text, mask->count, local->count, global_size);
    }
    for (size_t i = 0; i < local->order.count; i++) {
        const struct run run = local->order.items[i];
        const double *values =
            mask->numbers + (mask->count == local->count ? run.value : run.first);
        for (int32_t k = 0; k < run.count; k++) {
            if (values[k] == 0) {
                TRY(local_indices_flag(arena, local, run.value + k, 1, EKMAN_CELL_MASKED));
            }
        }
    }
    return EKMAN_OK;
}

ekman_status local_indices_mask_absent(struct arena *arena, struct local_indices *local,
                                       const struct local_layout *layout)
{
    int32_t done = 0;
    for (size_t i = 0; i < layout->moves.count; i++) {
        const struct move move = layout->moves.items[i];
        TRY(local_indices_flag(arena, local, done, move.to - done, EKMAN_CELL_MASKED));
        done = move.to + move.count;
    }
    return local_indices_flag(arena, local, done, local->count - done, EKMAN_CELL_MASKED);
}

/* A run of one rank's items, all masked or all not, sent to the rank that assigns their owner. */
struct claim {
    struct run run;
    int32_t rank;
    int32_t is_masked;
};

static ekman_status post_claims(const struct local_indices *local, int64_t block,
                                struct send_lists *outgoing)
{
    const uint8_t *flags = local->flags;
    for (size_t i = 0; i < local->order.count; i++) {
        for (struct run rest = local->order.items[i]; rest.count > 0;) {
            const int32_t max = (int32_t)MIN(rest.count, block - rest.first % block);
            int32_t alike = flags != NULL ? 1 : max;
            while (alike < max && flags[rest.value + alike] == flags[rest.value]) {
                alike++;
            }
            const struct claim claim = {{rest.first, alike, rest.value},
                                        outgoing->runtime->rank,
                                        flags != NULL && flags[rest.value] != 0};
            TRY(sparse_exchange_post(outgoing, (int)(rest.first / block), &claim));
            rest = (struct run){rest.first + alike, rest.count - alike, rest.value + alike};
        }
    }
    return EKMAN_OK;
}

/* Reports to the claiming rank the items that have an owner already, and marks all as taken. */
static ekman_status answer_claim(const struct claim *claim, uint8_t *taken,
                                 struct send_lists *replies)
{
    const struct run run = claim->run;
    const uint8_t *end = taken + run.count;
    for (const uint8_t *owned = taken; (owned = memchr(owned, 1, (size_t)(end - owned))) != NULL;) {
        const uint8_t *unowned = memchr(owned, 0, (size_t)(end - owned));
        const int32_t count = (int32_t)((unowned != NULL ? unowned : end) - owned);
        const struct move copies = {.to = run.value + (int32_t)(owned - taken), .count = count};
        TRY(sparse_exchange_post(replies, claim->rank, &copies));
        owned += count;
    }
    memset(taken, 1, (size_t)run.count);
    return EKMAN_OK;
}

static ekman_status flag_copies(ekman_runtime *runtime, struct arena *scratch, int64_t global_size,
                                struct local_indices *local)
{
    const int64_t block = numbers_divide_up(global_size, runtime->size);
    struct send_lists outgoing;
    struct received incoming;
    TRY(arena_check_size(&runtime->fault, (double)block, "so many cells"));
    TRY(sparse_exchange_open(runtime, sizeof(struct claim), &outgoing));
    TRY(post_claims(local, block, &outgoing));
    TRY(sparse_exchange_deliver(&outgoing, scratch, &incoming));

    const struct claim *claims = incoming.items;
    uint8_t *taken;
    TRY(ALLOCATE_ZEROED(scratch, taken, block));
    TRY(sparse_exchange_open(runtime, sizeof(struct move), &outgoing));
    for (int masked = 0; masked < 2; masked++) {
        for (size_t i = 0; i < incoming.count; i++) {
            if (claims[i].is_masked == masked) {
                TRY(answer_claim(&claims[i], taken + claims[i].run.first % block, &outgoing));
            }
        }
    }
    TRY(sparse_exchange_deliver(&outgoing, scratch, &incoming));

    const struct move *copies = incoming.items;
    for (size_t i = 0; i < incoming.count; i++) {
        TRY(local_indices_flag(scratch, local, copies[i].to, copies[i].count, EKMAN_CELL_COPY));
    }
    return EKMAN_OK;
}

ekman_status local_indices_distribute(ekman_runtime *runtime, struct arena *arena,
                                      int64_t global_size, struct local_indices *local,
                                      const ekman_distribution **distribution)
{
    struct arena *scratch;
    ekman_distribution *made;
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(flag_copies(runtime, scratch, global_size, local));
    TRY(distribution_create(runtime, arena, global_size, &local->order, local->flags, &made));
    arena_destroy(scratch);
    local->flags = NULL;
    *distribution = made;
    return EKMAN_OK;
}

ekman_status moves_append(struct arena *arena, move_list *moves, struct move move)
{
    struct move *last = moves->count > 0 ? &moves->items[moves->count - 1] : NULL;
    if (last != NULL && last->from + last->count == move.from &&
        last->to + last->count == move.to) {
        last->count += move.count;
        return EKMAN_OK;
    }
    return move.count > 0 ? LIST_ADD(arena, *moves, move) : EKMAN_OK;
}

ekman_status local_layout_plain(struct arena *arena, int32_t count, int32_t row_length,
                                struct local_layout *layout)
{
    *layout = (struct local_layout){.count = count, .row_length = row_length};
    return moves_append(arena, &layout->moves, (struct move){0, 0, count});
}

ekman_status local_layout_window(struct arena *arena, const int64_t block[2],
                                 const int64_t extents[2], const int64_t origin[2],
                                 struct local_layout *layout)
{
    for (int k = 0; k < 2; k++) {
        if (extents[k] < 0 || extents[k] > INT32_MAX || origin[k] < -INT32_MAX ||
            origin[k] > INT32_MAX) {
            return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT,
                        "an array cannot have %" PRId64 " items that begin at %" PRId64, extents[k],
                        origin[k]);
        }
    }
    TRY(check_count(arena, (double)extents[0] * (double)extents[1]));
    *layout = (struct local_layout){.count = (int32_t)(extents[0] * extents[1]),
                                    .row_length = (int32_t)extents[0]};

    const int64_t first = MAX(origin[0], 0);
    const int64_t count = MIN(origin[0] + extents[0], block[0]) - first;
    const int64_t end_row = MIN(origin[1] + extents[1], block[1]);
    for (int64_t j = MAX(origin[1], 0); j < end_row && count > 0; j++) {
        const struct move row = {(int32_t)((j - origin[1]) * extents[0] + first - origin[0]),
                                 (int32_t)(j * block[0] + first), (int32_t)count};
        TRY(moves_append(arena, &layout->moves, row));
    }
    return EKMAN_OK;
}

ekman_status local_layout_points(struct arena *arena, int32_t item_count, const int64_t *positions,
                                 int64_t count, struct local_layout *layout)
{
    int32_t *points; /* by item, counted from 1 */
    TRY(check_count(arena, (double)count));
    TRY(ALLOCATE_ZEROED(arena, points, item_count));
    for (int32_t k = 0; k < count; k++) {
        if (positions[k] < 0) {
            continue;
        }
        if (positions[k] >= item_count) {
            return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT,
                        "a point lies past the %" PRId32 " cells that this rank holds", item_count);
        }
        if (points[positions[k]] != 0) {
            return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT,
                        "points %" PRId32 " and %" PRId32 ", counted from 0, are the same cell",
                        points[positions[k]] - 1, k);
        }
        points[positions[k]] = k + 1;
    }

    *layout = (struct local_layout){.count = (int32_t)count};
    for (int32_t item = 0; item < item_count; item++) {
        if (points[item] != 0) {
            TRY(moves_append(arena, &layout->moves, (struct move){points[item] - 1, item, 1}));
        }
    }
    arena_free(points);
    return EKMAN_OK;
}

bool local_layout_is_plain(const struct local_layout *layout, int32_t item_count)
{
    const move_list *moves = &layout->moves;
    return layout->count == item_count &&
           (item_count == 0 || (moves->count == 1 && moves->items[0].count == item_count));
}
