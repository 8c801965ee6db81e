/* Requests source cells from their owners, and builds the messages from the replies. */
#include "plan/pattern.h"

#include "base/sort.h"
#include "comm/sparse_exchange.h"

static ekman_status ask(const ekman_distribution *source, const run_list *wanted,
                        struct arena *scratch, struct received *requests)
{
    struct index_owners ranks;
    TRY(directory_find(&source->directory, scratch, wanted, &ranks));

    struct send_lists outgoing;
    TRY(sparse_exchange_open(source->runtime, sizeof(struct run), &outgoing));
    for (size_t i = 0; i < ranks.owners.count; i++) {
        TRY(sparse_exchange_post(&outgoing, ranks.owners.items[i].value, &ranks.owners.items[i]));
    }
    return sparse_exchange_deliver(&outgoing, scratch, requests);
}

static ekman_status add_slots(struct fault *fault, struct messages *messages,
                              struct message *message, int32_t count)
{
    if (count > INT32_MAX - messages->slot_count) {
        return FAIL(fault, EKMAN_ERROR_LIMIT,
                    "a rank would send or receive 2^31 cells or more; use more ranks");
    }
    messages->slot_count += count;
    message->slot_count += count;
    return EKMAN_OK;
}

/* Adds the message with the cells that one rank asked for, less the masked ones, and replies. */
static ekman_status answer(const ekman_distribution *source, const struct run *requests,
                           const struct sparse_sender *asker, struct send_lists *answers,
                           struct arena *arena, struct messages *sends)
{
    struct message message = {
        .rank = asker->rank, .first_slot = sends->slot_count, .first_move = sends->moves.count};
    for (size_t i = asker->first; i < asker->first + asker->count; i++) {
        for (struct run_walk walk = runs_walk(&source->readable, requests[i]); runs_step(&walk);) {
            const struct move move = {walk.part.value + walk.skipped, message.slot_count,
                                      walk.part.count};
            TRY(LIST_ADD(arena, sends->moves, move));
            TRY(add_slots(arena_fault(arena), sends, &message, move.count));
            TRY(sparse_exchange_post(answers, asker->rank, &walk.part));
        }
    }
    message.move_count = sends->moves.count - message.first_move;
    return message.slot_count > 0 ? LIST_ADD(arena, sends->list, message) : EKMAN_OK;
}

/* Gives the cells in the replies their slots, in the order in which they will arrive. */
static ekman_status assign_slots(const struct received *answers, struct arena *arena,
                                 struct messages *receives)
{
    struct run *cells = answers->items;
    for (size_t s = 0; s < answers->senders.count; s++) {
        const struct sparse_sender *owner = &answers->senders.items[s];
        struct message message = {.rank = owner->rank, .first_slot = receives->slot_count};
        for (size_t i = owner->first; i < owner->first + owner->count; i++) {
            cells[i].value = receives->slot_count;
            TRY(add_slots(arena_fault(arena), receives, &message, cells[i].count));
        }
        TRY(LIST_ADD(arena, receives->list, message));
    }
    return EKMAN_OK;
}

ekman_status pattern_create(const ekman_distribution *source, const run_list *wanted,
                            struct arena *arena, struct comm_pattern *pattern,
                            struct arena *scratch, run_list *slots)
{
    *pattern = (struct comm_pattern){0};
    struct received requests;
    TRY(ask(source, wanted, scratch, &requests));

    struct send_lists outgoing;
    TRY(sparse_exchange_open(source->runtime, sizeof(struct run), &outgoing));
    for (size_t i = 0; i < requests.senders.count; i++) {
        TRY(answer(source, requests.items, &requests.senders.items[i], &outgoing, arena,
                   &pattern->sends));
    }
    struct received answers;
    TRY(sparse_exchange_deliver(&outgoing, scratch, &answers));

    TRY(assign_slots(&answers, arena, &pattern->receives));
    *slots = (run_list){answers.items, answers.count, answers.count};
    return SORT(scratch, slots->items, slots->count);
}
