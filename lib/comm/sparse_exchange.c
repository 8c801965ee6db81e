/* Sparse exchange: first each rank learns who sends it how much, then the items travel. Past
 * a bound on what is gathered, memory grows only with the number of a rank's peers. */
#include "comm/sparse_exchange.h"

#include <limits.h>
#include <string.h>

#include "base/sort.h"
#include "comm/collective.h"
#include "comm/sparse_exchange_hops.h"

enum {
    FIRST_SLOT_BITS = 3,
    SMALL_SEND_LIST =
        512, /* bytes that cost less to pass on a few times than to send by themselves */
};

/* An announcement of `count` items, to a rank or from it. */
struct notice {
    int64_t rank;
    int64_t count;
    const void *items; /* if they came with the notice */
};

typedef LIST(struct notice) notice_list;

/* An outbox on its way. */
struct received_result {
    const struct send_lists *sends;
    notice_list outgoing; /* with the items that are still to send */
    notice_list incoming;
};

static size_t slot_count(const struct send_lists *sends)
{
    return (size_t)1 << sends->slot_bits;
}

/* The rank's bag, or the empty slot for it. */
static struct send_list *find_send_list(const struct send_lists *sends, int rank)
{
    size_t slot = (size_t)((uint64_t)rank * 0x9e3779b97f4a7c15 >> (64 - sends->slot_bits));
    while (sends->lists[slot].rank != rank && sends->lists[slot].items != NULL) {
        slot = (slot + 1) & (slot_count(sends) - 1);
    }
    return &sends->lists[slot];
}

static ekman_status double_slots(struct send_lists *sends)
{
    struct send_lists larger = *sends;
    larger.slot_bits++;
    TRY(ALLOCATE_ZEROED(sends->memory, larger.lists, slot_count(&larger)));
    for (size_t slot = 0; slot < slot_count(sends); slot++) {
        if (sends->lists[slot].items != NULL) {
            *find_send_list(&larger, sends->lists[slot].rank) = sends->lists[slot];
        }
    }
    arena_free(sends->lists);
    *sends = larger;
    return EKMAN_OK;
}

ekman_status sparse_exchange_open(ekman_runtime *runtime, size_t item_size,
                                  struct send_lists *sends)
{
    *sends = (struct send_lists){
        .runtime = runtime, .item_size = item_size, .slot_bits = FIRST_SLOT_BITS};
    TRY(arena_create(runtime->scratch, &sends->memory));
    return ALLOCATE_ZEROED(sends->memory, sends->lists, slot_count(sends));
}

/* Many bags get one posting only, so each starts with room for just that. */
static struct send_list *add_send_list(struct send_lists *sends, int rank, size_t count)
{
    if (2 * ++sends->send_list_count > slot_count(sends) && double_slots(sends) != EKMAN_OK) {
        return NULL;
    }
    struct send_list *send_list = find_send_list(sends, rank);
    *send_list = (struct send_list){.rank = rank,
                                    .items = arena_allocate(sends->memory, count, sends->item_size),
                                    .capacity = count};
    return send_list->items != NULL ? send_list : NULL;
}

void *sparse_exchange_append(struct send_lists *sends, int rank, size_t count)
{
    struct send_list *send_list = find_send_list(sends, rank);
    if (send_list->items == NULL && (send_list = add_send_list(sends, rank, count)) == NULL) {
        return NULL;
    }
    if (!LIST_HOLDS(*send_list, send_list->count + count)) {
        send_list->items = arena_grow(sends->memory, send_list->items, &send_list->capacity,
                                      send_list->count + count, sends->item_size);
        if (!LIST_HOLDS(*send_list, send_list->count + count)) {
            return NULL;
        }
    }
    send_list->count += count;
    return send_list->items + (send_list->count - count) * sends->item_size;
}

ekman_status sparse_exchange_post(struct send_lists *sends, int rank, const void *item)
{
    void *place = sparse_exchange_append(sends, rank, 1);
    TRY(ARENA_STATUS(place));
    memcpy(place, item, sends->item_size);
    return EKMAN_OK;
}

/* Everyone sees everyone's notices: few steps, but memory that grows with their total. */
static ekman_status connect_by_gathering(struct received_result *delivery)
{
    ekman_runtime *runtime = delivery->sends->runtime;
    struct arena *memory = delivery->sends->memory;
    struct {
        int32_t receiver;
        int32_t count;
    } * pairs;
    TRY(ALLOCATE(memory, pairs, delivery->outgoing.count));
    for (size_t i = 0; i < delivery->outgoing.count; i++) {
        pairs[i].receiver = (int32_t)delivery->outgoing.items[i].rank;
        pairs[i].count = (int32_t)delivery->outgoing.items[i].count;
    }

    struct gathered all;
    TRY(collective_gather(runtime, memory, pairs, delivery->outgoing.count, sizeof *pairs, &all));
    pairs = all.items;
    for (int sender = 0; sender < runtime->size; sender++) {
        for (int i = all.starts[sender]; i < all.starts[sender + 1]; i++) {
            if (pairs[i].receiver == runtime->rank) {
                const struct notice notice = {sender, pairs[i].count, NULL};
                TRY(LIST_ADD(memory, delivery->incoming, notice));
            }
        }
    }
    return EKMAN_OK;
}

/* Takes all that have arrived, even without memory to keep them. The fault keeps that failure. */
static ekman_status take_notices(struct received_result *delivery)
{
    ekman_runtime *runtime = delivery->sends->runtime;
    for (;;) {
        int arrived = 0;
        MPI_Status from;
        TRY(runtime_check_mpi(runtime, MPI_Iprobe(MPI_ANY_SOURCE, RUNTIME_TAG_CONNECT,
                                                  runtime->comm, &arrived, &from)));
        if (!arrived) {
            return EKMAN_OK;
        }
        struct notice notice = {.rank = from.MPI_SOURCE};
        TRY(runtime_check_mpi(runtime,
                              MPI_Recv(&notice.count, 1, MPI_INT64_T, from.MPI_SOURCE,
                                       RUNTIME_TAG_CONNECT, runtime->comm, MPI_STATUS_IGNORE)));
        if (runtime->fault.status == EKMAN_OK) {
            (void)LIST_ADD(delivery->sends->memory, delivery->incoming, notice);
        }
    }
}

/* Notices go only to their receivers. A synchronous send completes once it is received, so a rank
 * whose sends are complete enters a barrier, and when that completes no notice is under way. */
static ekman_status connect_by_consensus(struct received_result *delivery)
{
    ekman_runtime *runtime = delivery->sends->runtime;
    const notice_list *notices = &delivery->outgoing;
    MPI_Request *sends =
        arena_allocate(delivery->sends->memory, notices->count, sizeof(MPI_Request));
    TRY(runtime_agree(runtime));

    for (size_t i = 0; i < notices->count; i++) {
        const struct notice *notice = &notices->items[i];
        TRY(runtime_check_mpi(runtime, MPI_Issend(&notice->count, 1, MPI_INT64_T, (int)notice->rank,
                                                  RUNTIME_TAG_CONNECT, runtime->comm, &sends[i])));
    }
    for (size_t received = 0; received < notices->count;) {
        int complete = 0;
        TRY(runtime_check_mpi(runtime, MPI_Test(&sends[received], &complete, MPI_STATUS_IGNORE)));
        if (!complete) {
            TRY(take_notices(delivery));
        }
        received += complete != 0;
    }

    MPI_Request barrier;
    TRY(runtime_check_mpi(runtime, MPI_Ibarrier(runtime->comm, &barrier)));
    for (int everyone_done = 0; !everyone_done;) {
        TRY(take_notices(delivery));
        TRY(runtime_check_mpi(runtime, MPI_Test(&barrier, &everyone_done, MPI_STATUS_IGNORE)));
    }
    return runtime->fault.status;
}

/* Notices are passed on from rank to rank, and small bags go with them. */
static ekman_status connect_by_hops(struct received_result *delivery)
{
    const struct send_lists *sends = delivery->sends;
    hop_messages load = {0};
    for (size_t i = 0; i < delivery->outgoing.count; i++) {
        struct notice *notice = &delivery->outgoing.items[i];
        const size_t size = (size_t)notice->count * sends->item_size;
        const struct hop_message label = {sends->runtime->rank, (int32_t)notice->rank,
                                          (int32_t)notice->count,
                                          size <= SMALL_SEND_LIST ? (int32_t)size : 0};
        TRY(hop_add(sends->memory, &load, &label, notice->items));
        if (label.size > 0) {
            arena_free((void *)notice->items);
            notice->items = NULL;
        }
    }

    TRY(hop_deliver(sends->runtime, sends->memory, &load));
    const struct hop_message *forwarded;
    for (size_t at = 0; (forwarded = hop_next(&load, &at)) != NULL;) {
        const struct notice notice = {forwarded->sender, forwarded->note,
                                      forwarded->size > 0 ? forwarded->bytes : NULL};
        TRY(LIST_ADD(sends->memory, delivery->incoming, notice));
    }
    return EKMAN_OK;
}

static ekman_status list_outgoing(struct received_result *delivery)
{
    const struct send_lists *sends = delivery->sends;
    for (size_t slot = 0; slot < slot_count(sends); slot++) {
        const struct send_list *send_list = &sends->lists[slot];
        if (send_list->count == 0 || send_list->rank == sends->runtime->rank) {
            continue;
        }
        if (send_list->count > INT_MAX) {
            return FAIL(&sends->runtime->fault, EKMAN_ERROR_LIMIT,
                        "%zu items are too many for one message; use more ranks", send_list->count);
        }
        const struct notice notice = {send_list->rank, (int64_t)send_list->count, send_list->items};
        TRY(LIST_ADD(sends->memory, delivery->outgoing, notice));
    }
    return EKMAN_OK;
}

/* Tells each rank what the others have for it, in the way that suits the number of notices. */
static ekman_status connect(struct received_result *delivery)
{
    ekman_runtime *runtime = delivery->sends->runtime;
    TRY(list_outgoing(delivery));
    int64_t total = (int64_t)delivery->outgoing.count;
    TRY(collective_add(runtime, &total, 1));
    if (total == 0) {
        return EKMAN_OK;
    }
    if (total > (int64_t)runtime->size * hop_partners(runtime->size)) {
        return connect_by_hops(delivery);
    }
    return total + runtime->size <= runtime->max_gathered_peers ? connect_by_gathering(delivery)
                                                                : connect_by_consensus(delivery);
}

static ekman_status transfer(const struct received_result *delivery,
                             const struct received *received)
{
    const struct send_lists *sends = delivery->sends;
    ekman_runtime *runtime = sends->runtime;
    MPI_Datatype type;
    TRY(collective_item_type(runtime, sends->memory, sends->item_size, &type));
    MPI_Request *requests = arena_allocate(
        sends->memory, received->senders.count + delivery->outgoing.count, sizeof(MPI_Request));
    TRY(runtime_agree(runtime));

    int pending = 0;
    for (size_t i = 0; i < delivery->incoming.count; i++) {
        const struct sparse_sender *sender = &received->senders.items[i];
        char *place = (char *)received->items + sender->first * sends->item_size;
        if (delivery->incoming.items[i].items != NULL) {
            memcpy(place, delivery->incoming.items[i].items, sender->count * sends->item_size);
        } else if (sender->rank != runtime->rank) {
            TRY(runtime_check_mpi(runtime, MPI_Irecv(place, (int)sender->count, type, sender->rank,
                                                     RUNTIME_TAG_SPARSE, runtime->comm,
                                                     &requests[pending++])));
        }
    }
    for (size_t i = 0; i < delivery->outgoing.count; i++) {
        const struct notice *notice = &delivery->outgoing.items[i];
        if (notice->items != NULL) {
            TRY(runtime_check_mpi(runtime, MPI_Isend(notice->items, (int)notice->count, type,
                                                     (int)notice->rank, RUNTIME_TAG_SPARSE,
                                                     runtime->comm, &requests[pending++])));
        }
    }
    return runtime_check_mpi(runtime, MPI_Waitall(pending, requests, MPI_STATUSES_IGNORE));
}

ekman_status sparse_exchange_deliver(struct send_lists *sends, struct arena *arena,
                                     struct received *received)
{
    const int me = sends->runtime->rank;
    struct received_result delivery = {.sends = sends};
    TRY(connect(&delivery));

    const size_t own_count = find_send_list(sends, me)->count;
    const struct notice own = {me, (int64_t)own_count, NULL};
    if (own_count > 0) {
        TRY(LIST_ADD(sends->memory, delivery.incoming, own));
    }
    TRY(SORT(sends->memory, delivery.incoming.items, delivery.incoming.count));

    *received = (struct received){0};
    size_t own_first = 0;
    for (size_t i = 0; i < delivery.incoming.count; i++) {
        const struct notice *notice = &delivery.incoming.items[i];
        const struct sparse_sender sender = {(int)notice->rank, received->count,
                                             (size_t)notice->count};
        TRY(LIST_ADD(arena, received->senders, sender));
        own_first = sender.rank == me ? sender.first : own_first;
        received->count += sender.count;
    }

    /* A rank's bag for itself grows into its inbox, so those items are never held twice. */
    TRY(ARENA_STATUS(sparse_exchange_append(sends, me, received->count - own_count)));
    char *items = find_send_list(sends, me)->items;
    if (own_first > 0) {
        memmove(items + own_first * sends->item_size, items, own_count * sends->item_size);
    }
    arena_adopt(arena, items);
    received->items = items;

    if (sends->runtime->size > 1) {
        TRY(transfer(&delivery, received));
    }
    arena_destroy(sends->memory);
    return EKMAN_OK;
}
