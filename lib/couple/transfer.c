/* The messages of a plan and of its duplicate cells, as parts of a transport. */
#include "couple/transfer.h"

#include <math.h>

#include "base/sort.h"
#include "comm/sparse_exchange.h"
#include "remap/merge.h"

/* Sends a receiver the duplicates of the cells in its message, with their slots in that message. */
static ekman_status post_duplicates(const ekman_grid *source, const struct messages *sends,
                                    const struct message *message, struct send_lists *outgoing)
{
    run_list slots = {0};
    for (size_t i = 0; i < message->move_count; i++) {
        const struct move move = sends->moves.items[message->first_move + i];
        TRY(LIST_ADD(outgoing->memory, slots, (struct run){move.from, move.count, move.to}));
    }
    TRY(SORT(outgoing->memory, slots.items, slots.count));

    size_t hint = 0;
    for (size_t i = 0; i < source->duplicates.count; i++) {
        struct duplicate duplicate = source->duplicates.items[i];
        duplicate.position = runs_position(&slots, duplicate.position, &hint);
        if (duplicate.position >= 0) {
            TRY(sparse_exchange_post(outgoing, message->rank, &duplicate));
        }
    }
    arena_free(slots.items);
    return EKMAN_OK;
}

ekman_status transfer_plan_duplicates(struct transfer_plan *plan, const ekman_grid *source)
{
    if (source->repairs[REPAIR_DUPLICATE] == 0) {
        return EKMAN_OK;
    }
    const struct comm_pattern *pattern = plan_async_pattern(plan->plan);
    struct send_lists outgoing;
    struct received received;
    TRY(sparse_exchange_open(source->runtime, sizeof(struct duplicate), &outgoing));
    for (size_t i = 0; i < pattern->sends.list.count; i++) {
        TRY(post_duplicates(source, &pattern->sends, &pattern->sends.list.items[i], &outgoing));
    }
    TRY(sparse_exchange_deliver(&outgoing, plan->plan->memory, &received));
    plan->duplicates = received.items;
    plan->duplicate_count = received.count;

    /* The senders and the messages are both in the order of their ranks. */
    const struct message *message = pattern->receives.list.items;
    for (size_t s = 0; s < received.senders.count; s++) {
        const struct sparse_sender sender = received.senders.items[s];
        while (message->rank != sender.rank) {
            message++;
        }
        for (size_t i = sender.first; i < sender.first + sender.count; i++) {
            plan->duplicates[i].position += message->first_slot;
        }
    }
    return merge_plan(source->distribution, plan->duplicates, plan->duplicate_count,
                      plan->plan->memory, &plan->fetch);
}

ekman_status transfer_create(const struct transfer_plan *plan, int width,
                             struct transport *transport, struct transfer *transfer)
{
    if (plan->plan == NULL) {
        return EKMAN_OK;
    }
    *transfer = (struct transfer){plan, transport, .part = transport->parts.count};
    TRY(transport_add_part(transport, plan_async_pattern(plan->plan), width));
    TRY(exchange_create_async(plan->plan, width, transport->memory, &transfer->exchange));
    if (plan->fetch == NULL) {
        return EKMAN_OK;
    }

    /* A masked duplicate is never sent, so it stays missing. */
    double *fetched;
    TRY(ALLOCATE(transport->memory, fetched, plan->duplicate_count * (size_t)width));
    transfer->fetched = transfer_view(fetched, width, plan->fetch->target_count);
    strided_fill(&transfer->fetched, 0, plan->fetch->target_count, (double)NAN);
    TRY(transport_add_part(transport, &plan->fetch->pattern, width));
    return exchange_create_async(plan->fetch, width, transport->memory, &transfer->fetch);
}

void transfer_set_source(const struct transfer *transfer, const double *values)
{
    if (transfer->plan == NULL) {
        return;
    }
    struct message_part *parts = &transfer->transport->parts.items[transfer->part];
    parts[0].source = transfer_view(values, parts[0].width, transfer->plan->plan->source_count);
    if (transfer->fetch != NULL) {
        parts[1].source = parts[0].source;
    }
}

void transfer_apply(const struct transfer *transfer, double *slots, double *target)
{
    if (transfer->plan == NULL) {
        return;
    }
    const struct message_part *parts = &transfer->transport->parts.items[transfer->part];
    if (transfer->fetch != NULL) {
        const struct strided_array sources = strided_array_of(
            slots + parts[0].offset, EKMAN_DOUBLE, parts[0].width, EKMAN_LEVELS_FASTEST, 0);
        exchange_apply_received(transfer->fetch, slots + parts[1].offset, transfer->fetched.values);
        merge_values(transfer->plan->duplicates, transfer->plan->duplicate_count,
                     &transfer->fetched, (double)NAN, true, &sources);
    }
    exchange_apply_received(transfer->exchange, slots + parts[0].offset, target);
}
