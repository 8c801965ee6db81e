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
    SMALL_BAG = 512, /* bytes that cost less to pass on a few times than to send by themselves */
};

/* An announcement of `count` items, to a rank or from it. */
struct notice {
    int64_t rank;
    int64_t count;
    const void *items; /* if they came with the notice */
};

typedef LIST(struct notice) notice_list;

/* An outbox on its way. */
struct delivery {
    const struct outbox *outbox;
    notice_list outgoing; /* with the items that are still to send */
    notice_list incoming;
};

static size_t slot_count(const struct outbox *outbox)
{
    return (size_t)1 << outbox->slot_bits;
}

/* The rank's bag, or the empty slot for it. */
static struct mail_bag *find_bag(const struct outbox *outbox, int rank)
{
    size_t slot = (size_t)((uint64_t)rank * 0x9e3779b97f4a7c15 >> (64 - outbox->slot_bits));
    while (outbox->bags[slot].rank != rank && outbox->bags[slot].items != NULL) {
        slot = (slot + 1) & (slot_count(outbox) - 1);
    }
    return &outbox->bags[slot];
}

static ekman_status double_slots(struct outbox *outbox)
{
    struct outbox larger = *outbox;
    larger.slot_bits++;
    TRY(ALLOCATE_ZEROED(outbox->memory, larger.bags, slot_count(&larger)));
    for (size_t slot = 0; slot < slot_count(outbox); slot++) {
        if (outbox->bags[slot].items != NULL) {
            *find_bag(&larger, outbox->bags[slot].rank) = outbox->bags[slot];
        }
    }
    arena_free(outbox->bags);
    *outbox = larger;
    return EKMAN_OK;
}

ekman_status mail_open(ekman_runtime *runtime, size_t item_size, struct outbox *outbox)
{
    *outbox =
        (struct outbox){.runtime = runtime, .item_size = item_size, .slot_bits = FIRST_SLOT_BITS};
    TRY(arena_create(runtime->scratch, &outbox->memory));
    return ALLOCATE_ZEROED(outbox->memory, outbox->bags, slot_count(outbox));
}

/* Many bags get one posting only, so each starts with room for just that. */
static struct mail_bag *add_bag(struct outbox *outbox, int rank, size_t count)
{
    if (2 * ++outbox->bag_count > slot_count(outbox) && double_slots(outbox) != EKMAN_OK) {
        return NULL;
    }
    struct mail_bag *bag = find_bag(outbox, rank);
    *bag = (struct mail_bag){.rank = rank,
                             .items = arena_allocate(outbox->memory, count, outbox->item_size),
                             .capacity = count};
    return bag->items != NULL ? bag : NULL;
}

void *mail_append(struct outbox *outbox, int rank, size_t count)
{
    struct mail_bag *bag = find_bag(outbox, rank);
    if (bag->items == NULL && (bag = add_bag(outbox, rank, count)) == NULL) {
        return NULL;
    }
    if (!LIST_HOLDS(*bag, bag->count + count)) {
        bag->items = arena_grow(outbox->memory, bag->items, &bag->capacity, bag->count + count,
                                outbox->item_size);
        if (!LIST_HOLDS(*bag, bag->count + count)) {
            return NULL;
        }
    }
    bag->count += count;
    return bag->items + (bag->count - count) * outbox->item_size;
}

ekman_status mail_post(struct outbox *outbox, int rank, const void *item)
{
    void *place = mail_append(outbox, rank, 1);
    TRY(ARENA_STATUS(place));
    memcpy(place, item, outbox->item_size);
    return EKMAN_OK;
}

/* Everyone sees everyone's notices: few steps, but memory that grows with their total. */
static ekman_status connect_by_gathering(struct delivery *delivery)
{
    ekman_runtime *runtime = delivery->outbox->runtime;
    struct arena *memory = delivery->outbox->memory;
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
static ekman_status take_notices(struct delivery *delivery)
{
    ekman_runtime *runtime = delivery->outbox->runtime;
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
            (void)LIST_ADD(delivery->outbox->memory, delivery->incoming, notice);
        }
    }
}

/* Notices go only to their receivers. A synchronous send completes once it is received, so a rank
 * whose sends are complete enters a barrier, and when that completes no notice is under way. */
static ekman_status connect_by_consensus(struct delivery *delivery)
{
    ekman_runtime *runtime = delivery->outbox->runtime;
    const notice_list *notices = &delivery->outgoing;
    MPI_Request *sends =
        arena_allocate(delivery->outbox->memory, notices->count, sizeof(MPI_Request));
    TRY(runtime_agree(runtime));

    for (size_t i = 0; i < notices->count; i++) {
        const struct notice *notice = &notices->items[i];
        TRY(runtime_check_mpi(runtime, MPI_Issend(&notice->count, 1, MPI_INT64_T, (int)notice->rank,
                                                  RUNTIME_TAG_CONNECT, runtime->comm, &sends[i])));
    }
    for (size_t received = 0; received < notices->count;) {
        int complete = 0;
        TRY(runtime_check_mpi(runtime, MPI_Test(&sends[received], &complete, MPI_STATUS_IGNORE)));
        TRY(complete ? EKMAN_OK : take_notices(delivery));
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
static ekman_status connect_by_relay(struct delivery *delivery)
{
    const struct outbox *outbox = delivery->outbox;
    relay_load load = {0};
    for (size_t i = 0; i < delivery->outgoing.count; i++) {
        struct notice *notice = &delivery->outgoing.items[i];
        const size_t size = (size_t)notice->count * outbox->item_size;
        const struct relay_parcel label = {outbox->runtime->rank, (int32_t)notice->rank,
                                           (int32_t)notice->count,
                                           size <= SMALL_BAG ? (int32_t)size : 0};
        TRY(relay_add(outbox->memory, &load, &label, notice->items));
        if (label.size > 0) {
            arena_free((void *)notice->items);
            notice->items = NULL;
        }
    }

    TRY(relay_deliver(outbox->runtime, outbox->memory, &load));
    const struct relay_parcel *parcel;
    for (size_t at = 0; (parcel = relay_next(&load, &at)) != NULL;) {
        const struct notice notice = {parcel->sender, parcel->note,
                                      parcel->size > 0 ? parcel->bytes : NULL};
        TRY(LIST_ADD(outbox->memory, delivery->incoming, notice));
    }
    return EKMAN_OK;
}

static ekman_status list_outgoing(struct delivery *delivery)
{
    const struct outbox *outbox = delivery->outbox;
    for (size_t slot = 0; slot < slot_count(outbox); slot++) {
        const struct mail_bag *bag = &outbox->bags[slot];
        if (bag->count == 0 || bag->rank == outbox->runtime->rank) {
            continue;
        }
        if (bag->count > INT_MAX) {
            return FAIL(&outbox->runtime->fault, EKMAN_ERROR_LIMIT,
                        "%zu items are too many for one message; use more ranks", bag->count);
        }
        const struct notice notice = {bag->rank, (int64_t)bag->count, bag->items};
        TRY(LIST_ADD(outbox->memory, delivery->outgoing, notice));
    }
    return EKMAN_OK;
}

/* Tells each rank what the others have for it, in the way that suits the number of notices. */
static ekman_status connect(struct delivery *delivery)
{
    ekman_runtime *runtime = delivery->outbox->runtime;
    TRY(list_outgoing(delivery));
    int64_t total = (int64_t)delivery->outgoing.count;
    TRY(collective_add(runtime, &total, 1));
    if (total == 0) {
        return EKMAN_OK;
    }
    if (total > (int64_t)runtime->size * relay_partners(runtime->size)) {
        return connect_by_relay(delivery);
    }
    return total + runtime->size <= runtime->most_gathered_peers ? connect_by_gathering(delivery)
                                                                 : connect_by_consensus(delivery);
}

static ekman_status transfer(const struct delivery *delivery, const struct inbox *inbox)
{
    const struct outbox *outbox = delivery->outbox;
    ekman_runtime *runtime = outbox->runtime;
    MPI_Datatype type;
    TRY(collective_item_type(runtime, outbox->memory, outbox->item_size, &type));
    MPI_Request *requests = arena_allocate(
        outbox->memory, inbox->senders.count + delivery->outgoing.count, sizeof(MPI_Request));
    TRY(runtime_agree(runtime));

    int pending = 0;
    for (size_t i = 0; i < delivery->incoming.count; i++) {
        const struct mail_sender *sender = &inbox->senders.items[i];
        char *place = (char *)inbox->items + sender->first * outbox->item_size;
        if (delivery->incoming.items[i].items != NULL) {
            memcpy(place, delivery->incoming.items[i].items, sender->count * outbox->item_size);
        } else if (sender->rank != runtime->rank) {
            TRY(runtime_check_mpi(runtime, MPI_Irecv(place, (int)sender->count, type, sender->rank,
                                                     RUNTIME_TAG_MAIL, runtime->comm,
                                                     &requests[pending++])));
        }
    }
    for (size_t i = 0; i < delivery->outgoing.count; i++) {
        const struct notice *notice = &delivery->outgoing.items[i];
        if (notice->items != NULL) {
            TRY(runtime_check_mpi(runtime, MPI_Isend(notice->items, (int)notice->count, type,
                                                     (int)notice->rank, RUNTIME_TAG_MAIL,
                                                     runtime->comm, &requests[pending++])));
        }
    }
    return runtime_check_mpi(runtime, MPI_Waitall(pending, requests, MPI_STATUSES_IGNORE));
}

ekman_status mail_deliver(struct outbox *outbox, struct arena *arena, struct inbox *inbox)
{
    const int me = outbox->runtime->rank;
    struct delivery delivery = {.outbox = outbox};
    TRY(connect(&delivery));

    const size_t own_count = find_bag(outbox, me)->count;
    const struct notice own = {me, (int64_t)own_count, NULL};
    TRY(own_count > 0 ? LIST_ADD(outbox->memory, delivery.incoming, own) : EKMAN_OK);
    TRY(SORT(outbox->memory, delivery.incoming.items, delivery.incoming.count));

    *inbox = (struct inbox){0};
    size_t own_first = 0;
    for (size_t i = 0; i < delivery.incoming.count; i++) {
        const struct notice *notice = &delivery.incoming.items[i];
        const struct mail_sender sender = {(int)notice->rank, inbox->count, (size_t)notice->count};
        TRY(LIST_ADD(arena, inbox->senders, sender));
        own_first = sender.rank == me ? sender.first : own_first;
        inbox->count += sender.count;
    }

    /* A rank's bag for itself grows into its inbox, so those items are never held twice. */
    TRY(ARENA_STATUS(mail_append(outbox, me, inbox->count - own_count)));
    char *items = find_bag(outbox, me)->items;
    if (own_first > 0) {
        memmove(items + own_first * outbox->item_size, items, own_count * outbox->item_size);
    }
    arena_adopt(arena, items);
    inbox->items = items;

    TRY(outbox->runtime->size > 1 ? transfer(&delivery, inbox) : EKMAN_OK);
    arena_destroy(outbox->memory);
    return EKMAN_OK;
}
