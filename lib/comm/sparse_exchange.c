/* In a sparse exchange, each rank first learns who sends it how much, and then the items are sent.
 * Beyond a limit on what is gathered, memory grows only with the number of a rank's peers. */
#include "comm/sparse_exchange.h"

#include <limits.h>
#include <string.h>

#include "base/sort.h"
#include "comm/collective.h"
#include "comm/sparse_exchange_hops.h"

enum {
    FIRST_SLOT_BITS = 3,
    SMALL_LIST = 512, /* bytes that cost less to forward a few times than to send directly */
};

/* An announcement of `count` items, to a rank or from it. */
struct notice {
    int64_t rank;
    int64_t count;
    const void *items; /* if they came with the notice */
};

typedef LIST(struct notice) notice_list;

/* The notices of one exchange. */
struct notices {
    const struct send_lists *sends;
    notice_list outgoing; /* with the items that are still to send */
    notice_list incoming;
};

static size_t slot_count(const struct send_lists *sends)
{
    return (size_t)1 << sends->slot_bits;
}

/* Returns the rank's list, or the empty slot for it. */
static struct send_list *find_list(const struct send_lists *sends, int rank)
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
            *find_list(&larger, sends->lists[slot].rank) = sends->lists[slot];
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

/* Many lists are appended to only once, so each starts with the capacity for just that. */
static struct send_list *add_list(struct send_lists *sends, int rank, size_t count)
{
    if (2 * ++sends->list_count > slot_count(sends) && double_slots(sends) != EKMAN_OK) {
        return NULL;
    }
    struct send_list *list = find_list(sends, rank);
    char *items = arena_allocate(sends->memory, count, sends->item_size);
    *list = (struct send_list){.rank = rank, .items = items, .capacity = count};
    return list->items != NULL ? list : NULL;
}

void *sparse_exchange_append(struct send_lists *sends, int rank, size_t count)
{
    struct send_list *list = find_list(sends, rank);
    if (list->items == NULL && (list = add_list(sends, rank, count)) == NULL) {
        return NULL;
    }
    const size_t total = list->count + count;
    if (!LIST_HOLDS(*list, total)) {
        list->items =
            arena_grow(sends->memory, list->items, &list->capacity, total, sends->item_size);
        if (!LIST_HOLDS(*list, total)) {
            return NULL;
        }
    }
    list->count = total;
    return list->items + (total - count) * sends->item_size;
}

ekman_status sparse_exchange_post(struct send_lists *sends, int rank, const void *item)
{
    void *place = sparse_exchange_append(sends, rank, 1);
    TRY(ARENA_STATUS(place));
    memcpy(place, item, sends->item_size);
    return EKMAN_OK;
}

/* All ranks gather all notices. This takes few steps, but memory that grows with their total. */
static ekman_status connect_by_gathering(struct notices *notices)
{
    ekman_runtime *runtime = notices->sends->runtime;
    struct arena *memory = notices->sends->memory;
    struct {
        int32_t receiver;
        int32_t count;
    } * pairs;
    TRY(ALLOCATE(memory, pairs, notices->outgoing.count));
    for (size_t i = 0; i < notices->outgoing.count; i++) {
        pairs[i].receiver = (int32_t)notices->outgoing.items[i].rank;
        pairs[i].count = (int32_t)notices->outgoing.items[i].count;
    }

    struct gathered all;
    TRY(collective_gather(runtime, memory, pairs, notices->outgoing.count, sizeof *pairs, &all));
    pairs = all.items;
    for (int sender = 0; sender < runtime->size; sender++) {
        for (int i = all.starts[sender]; i < all.starts[sender + 1]; i++) {
            if (pairs[i].receiver == runtime->rank) {
                const struct notice notice = {sender, pairs[i].count, NULL};
                TRY(LIST_ADD(memory, notices->incoming, notice));
            }
        }
    }
    return EKMAN_OK;
}

/* Receives all that have arrived, even without the memory to keep them. The fault records that. */
static ekman_status receive_notices(struct notices *notices)
{
    ekman_runtime *runtime = notices->sends->runtime;
    for (;;) {
        int arrived = 0;
        MPI_Status from;
        TRY_MPI(runtime,
                MPI_Iprobe(MPI_ANY_SOURCE, RUNTIME_TAG_CONNECT, runtime->comm, &arrived, &from));
        if (!arrived) {
            return EKMAN_OK;
        }
        struct notice notice = {.rank = from.MPI_SOURCE};
        TRY_MPI(runtime, MPI_Recv(&notice.count, 1, MPI_INT64_T, from.MPI_SOURCE,
                                  RUNTIME_TAG_CONNECT, runtime->comm, MPI_STATUS_IGNORE));
        if (runtime->fault.status == EKMAN_OK) {
            (void)LIST_ADD(notices->sends->memory, notices->incoming, notice);
        }
    }
}

/* Notices go only to their receivers. A synchronous send completes once it is received, so a rank
 * whose sends are complete enters a barrier, and when that completes no notice is under way. */
static ekman_status connect_by_consensus(struct notices *notices)
{
    ekman_runtime *runtime = notices->sends->runtime;
    const notice_list *outgoing = &notices->outgoing;
    MPI_Request *sends =
        arena_allocate(notices->sends->memory, outgoing->count, sizeof(MPI_Request));
    TRY(runtime_agree(runtime));

    for (size_t i = 0; i < outgoing->count; i++) {
        const struct notice *notice = &outgoing->items[i];
        TRY_MPI(runtime, MPI_Issend(&notice->count, 1, MPI_INT64_T, (int)notice->rank,
                                    RUNTIME_TAG_CONNECT, runtime->comm, &sends[i]));
    }
    for (size_t received = 0; received < outgoing->count;) {
        int complete = 0;
        TRY_MPI(runtime, MPI_Test(&sends[received], &complete, MPI_STATUS_IGNORE));
        if (!complete) {
            TRY(receive_notices(notices));
        }
        received += complete != 0;
    }

    MPI_Request barrier;
    TRY_MPI(runtime, MPI_Ibarrier(runtime->comm, &barrier));
    for (int everyone_done = 0; !everyone_done;) {
        TRY(receive_notices(notices));
        TRY_MPI(runtime, MPI_Test(&barrier, &everyone_done, MPI_STATUS_IGNORE));
    }
    return runtime->fault.status;
}

/* Notices are forwarded from rank to rank, and small lists go with them. */
static ekman_status connect_by_hops(struct notices *notices)
{
    const struct send_lists *sends = notices->sends;
    hop_messages messages = {0};
    for (size_t i = 0; i < notices->outgoing.count; i++) {
        struct notice *notice = &notices->outgoing.items[i];
        const size_t size = (size_t)notice->count * sends->item_size;
        const struct hop_message label = {sends->runtime->rank, (int32_t)notice->rank,
                                          (int32_t)notice->count,
                                          size <= SMALL_LIST ? (int32_t)size : 0};
        TRY(hop_add(sends->memory, &messages, &label, notice->items));
        if (label.size > 0) {
            arena_free((void *)notice->items);
            notice->items = NULL;
        }
    }

    TRY(hop_deliver(sends->runtime, sends->memory, &messages));
    const struct hop_message *message;
    for (size_t at = 0; (message = hop_next(&messages, &at)) != NULL;) {
        const struct notice notice = {message->sender, message->note,
                                      message->size > 0 ? message->bytes : NULL};
        TRY(LIST_ADD(sends->memory, notices->incoming, notice));
    }
    return EKMAN_OK;
}

static ekman_status list_outgoing(struct notices *notices)
{
    const struct send_lists *sends = notices->sends;
    for (size_t slot = 0; slot < slot_count(sends); slot++) {
        const struct send_list *list = &sends->lists[slot];
        if (list->count == 0 || list->rank == sends->runtime->rank) {
            continue;
        }
        if (list->count > INT_MAX) {
            return FAIL(&sends->runtime->fault, EKMAN_ERROR_LIMIT,
                        "%zu items are too many for one message; use more ranks", list->count);
        }
        const struct notice notice = {list->rank, (int64_t)list->count, list->items};
        TRY(LIST_ADD(sends->memory, notices->outgoing, notice));
    }
    return EKMAN_OK;
}

/* Informs each rank of what the others have for it, in the way that suits the number of notices. */
static ekman_status connect(struct notices *notices)
{
    ekman_runtime *runtime = notices->sends->runtime;
    TRY(list_outgoing(notices));
    int64_t total = (int64_t)notices->outgoing.count;
    TRY(collective_add(runtime, &total, 1));
    if (total == 0) {
        return EKMAN_OK;
    }
    if (total > (int64_t)runtime->size * hop_partners(runtime->size)) {
        return connect_by_hops(notices);
    }
    return total + runtime->size <= runtime->max_gathered_peers ? connect_by_gathering(notices)
                                                                : connect_by_consensus(notices);
}

static ekman_status transfer(const struct notices *notices, const struct received *received)
{
    const struct send_lists *sends = notices->sends;
    ekman_runtime *runtime = sends->runtime;
    MPI_Datatype type;
    TRY(collective_item_type(runtime, sends->memory, sends->item_size, &type));
    MPI_Request *requests = arena_allocate(
        sends->memory, received->senders.count + notices->outgoing.count, sizeof(MPI_Request));
    TRY(runtime_agree(runtime));

    int pending = 0;
    for (size_t i = 0; i < notices->incoming.count; i++) {
        const struct sparse_sender *sender = &received->senders.items[i];
        char *place = (char *)received->items + sender->first * sends->item_size;
        if (notices->incoming.items[i].items != NULL) {
            memcpy(place, notices->incoming.items[i].items, sender->count * sends->item_size);
        } else if (sender->rank != runtime->rank) {
            TRY_MPI(runtime, MPI_Irecv(place, (int)sender->count, type, sender->rank,
                                       RUNTIME_TAG_SPARSE, runtime->comm, &requests[pending++]));
        }
    }
    for (size_t i = 0; i < notices->outgoing.count; i++) {
        const struct notice *notice = &notices->outgoing.items[i];
        if (notice->items != NULL) {
            TRY_MPI(runtime, MPI_Isend(notice->items, (int)notice->count, type, (int)notice->rank,
                                       RUNTIME_TAG_SPARSE, runtime->comm, &requests[pending++]));
        }
    }
    return runtime_check_mpi(runtime, MPI_Waitall(pending, requests, MPI_STATUSES_IGNORE));
}

ekman_status sparse_exchange_deliver(struct send_lists *sends, struct arena *arena,
                                     struct received *received)
{
    const int me = sends->runtime->rank;
    struct notices notices = {.sends = sends};
    TRY(connect(&notices));

    const size_t own_count = find_list(sends, me)->count;
    const struct notice own = {me, (int64_t)own_count, NULL};
    if (own_count > 0) {
        TRY(LIST_ADD(sends->memory, notices.incoming, own));
    }
    TRY(SORT(sends->memory, notices.incoming.items, notices.incoming.count));

    *received = (struct received){0};
    size_t own_first = 0;
    for (size_t i = 0; i < notices.incoming.count; i++) {
        const struct notice *notice = &notices.incoming.items[i];
        const struct sparse_sender sender = {(int)notice->rank, received->count,
                                             (size_t)notice->count};
        TRY(LIST_ADD(arena, received->senders, sender));
        own_first = sender.rank == me ? sender.first : own_first;
        received->count += sender.count;
    }

    /* A rank's list for itself grows into its result, so those items are never held twice. */
    TRY(ARENA_STATUS(sparse_exchange_append(sends, me, received->count - own_count)));
    char *items = find_list(sends, me)->items;
    if (own_first > 0) {
        memmove(items + own_first * sends->item_size, items, own_count * sends->item_size);
    }
    arena_adopt(arena, items);
    received->items = items;

    if (sends->runtime->size > 1) {
        TRY(transfer(&notices, received));
    }
    arena_destroy(sends->memory);
    return EKMAN_OK;
}
