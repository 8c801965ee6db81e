/* Sparse exchange: first each rank learns who sends it how much, then the items travel. */
#include "comm/mail.h"

#include <limits.h>
#include <string.h>

#include "comm/collective.h"

/* A rank's announcement of `count` items for `receiver`. */
struct notice {
    int64_t receiver;
    int64_t count;
};

typedef LIST(struct notice) notice_list;

ekman_status mail_open(ekman_runtime *runtime, size_t item_size, struct outbox *outbox)
{
    *outbox = (struct outbox){.runtime = runtime, .item_size = item_size};
    TRY(arena_create(runtime->scratch, &outbox->memory));
    return ALLOCATE_ZEROED(outbox->memory, outbox->bags, runtime->size);
}

void *mail_append(struct outbox *outbox, int rank, size_t count)
{
    struct mail_bag *bag = &outbox->bags[rank];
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
static ekman_status connect_by_gathering(const struct outbox *outbox, const notice_list *notices,
                                         int64_t *incoming)
{
    ekman_runtime *runtime = outbox->runtime;
    struct gathered all;
    TRY(collective_gather(runtime, outbox->memory, notices->items, notices->count,
                          sizeof(struct notice), &all));

    const struct notice *gathered = all.items;
    for (int sender = 0; sender < runtime->size; sender++) {
        for (int i = all.starts[sender]; i < all.starts[sender + 1]; i++) {
            if (gathered[i].receiver == runtime->rank) {
                incoming[sender] = gathered[i].count;
            }
        }
    }
    return EKMAN_OK;
}

static ekman_status take_notice(ekman_runtime *runtime, int64_t *incoming)
{
    int arrived = 0;
    MPI_Status from;
    TRY(runtime_check_mpi(
        runtime, MPI_Iprobe(MPI_ANY_SOURCE, RUNTIME_TAG_CONNECT, runtime->comm, &arrived, &from)));
    if (!arrived) {
        return EKMAN_OK;
    }
    return runtime_check_mpi(runtime,
                             MPI_Recv(&incoming[from.MPI_SOURCE], 1, MPI_INT64_T, from.MPI_SOURCE,
                                      RUNTIME_TAG_CONNECT, runtime->comm, MPI_STATUS_IGNORE));
}

/* Notices go only to their receivers. A synchronous send completes once it is received, so a rank
 * whose sends are complete enters a barrier, and when that completes no notice is under way. */
static ekman_status connect_by_consensus(const struct outbox *outbox, const notice_list *notices,
                                         int64_t *incoming)
{
    ekman_runtime *runtime = outbox->runtime;
    MPI_Request *sends = arena_allocate(outbox->memory, notices->count, sizeof(MPI_Request));
    TRY(runtime_agree(runtime));

    for (size_t i = 0; i < notices->count; i++) {
        const struct notice *notice = &notices->items[i];
        TRY(runtime_check_mpi(runtime,
                              MPI_Issend(&notice->count, 1, MPI_INT64_T, (int)notice->receiver,
                                         RUNTIME_TAG_CONNECT, runtime->comm, &sends[i])));
    }
    for (int received = 0; !received;) {
        TRY(take_notice(runtime, incoming));
        TRY(runtime_check_mpi(
            runtime, MPI_Testall((int)notices->count, sends, &received, MPI_STATUSES_IGNORE)));
    }

    MPI_Request barrier;
    TRY(runtime_check_mpi(runtime, MPI_Ibarrier(runtime->comm, &barrier)));
    for (int everyone_done = 0; !everyone_done;) {
        TRY(take_notice(runtime, incoming));
        TRY(runtime_check_mpi(runtime, MPI_Test(&barrier, &everyone_done, MPI_STATUS_IGNORE)));
    }
    return EKMAN_OK;
}

/* Fills `incoming` with the number of items that each rank has for this one. */
static ekman_status connect(const struct outbox *outbox, int64_t *incoming)
{
    ekman_runtime *runtime = outbox->runtime;
    notice_list notices = {0};
    for (int rank = 0; rank < runtime->size; rank++) {
        const size_t count = outbox->bags[rank].count;
        if (count > INT_MAX && rank != runtime->rank) {
            return FAIL(&runtime->fault, EKMAN_ERROR_LIMIT,
                        "%zu items are too many for one message; use more ranks", count);
        }
        if (count > 0 && rank != runtime->rank) {
            TRY(LIST_ADD(outbox->memory, notices, (struct notice){rank, (int64_t)count}));
        }
    }
    incoming[runtime->rank] = (int64_t)outbox->bags[runtime->rank].count;

    int64_t total = (int64_t)notices.count;
    TRY(collective_add(runtime, &total, 1));
    if (total == 0) {
        return EKMAN_OK;
    }
    return total <= runtime->most_gathered_peers ? connect_by_gathering(outbox, &notices, incoming)
                                                 : connect_by_consensus(outbox, &notices, incoming);
}

static ekman_status transfer(const struct outbox *outbox, const struct inbox *inbox)
{
    ekman_runtime *runtime = outbox->runtime;
    MPI_Datatype type;
    TRY(collective_item_type(runtime, outbox->memory, outbox->item_size, &type));
    MPI_Request *requests = arena_allocate(
        outbox->memory, inbox->senders.count + (size_t)runtime->size, sizeof(MPI_Request));
    TRY(runtime_agree(runtime));

    int pending = 0;
    for (size_t i = 0; i < inbox->senders.count; i++) {
        const struct mail_sender *sender = &inbox->senders.items[i];
        char *place = (char *)inbox->items + sender->first * outbox->item_size;
        if (sender->rank != runtime->rank) {
            TRY(runtime_check_mpi(runtime, MPI_Irecv(place, (int)sender->count, type, sender->rank,
                                                     RUNTIME_TAG_MAIL, runtime->comm,
                                                     &requests[pending++])));
        }
    }
    for (int rank = 0; rank < runtime->size; rank++) {
        const struct mail_bag *bag = &outbox->bags[rank];
        if (bag->count > 0 && rank != runtime->rank) {
            TRY(runtime_check_mpi(runtime, MPI_Isend(bag->items, (int)bag->count, type, rank,
                                                     RUNTIME_TAG_MAIL, runtime->comm,
                                                     &requests[pending++])));
        }
    }
    return runtime_check_mpi(runtime, MPI_Waitall(pending, requests, MPI_STATUSES_IGNORE));
}

ekman_status mail_deliver(struct outbox *outbox, struct arena *arena, struct inbox *inbox)
{
    ekman_runtime *runtime = outbox->runtime;
    int64_t *incoming;
    TRY(ALLOCATE_ZEROED(outbox->memory, incoming, runtime->size));
    TRY(connect(outbox, incoming));

    *inbox = (struct inbox){0};
    size_t own_first = 0;
    for (int rank = 0; rank < runtime->size; rank++) {
        const struct mail_sender sender = {rank, inbox->count, (size_t)incoming[rank]};
        if (sender.count > 0) {
            TRY(LIST_ADD(arena, inbox->senders, sender));
        }
        own_first = rank == runtime->rank ? sender.first : own_first;
        inbox->count += sender.count;
    }

    /* A rank's bag for itself grows into its inbox, so those items are never held twice. */
    const size_t own_count = outbox->bags[runtime->rank].count;
    TRY(ARENA_STATUS(mail_append(outbox, runtime->rank, inbox->count - own_count)));
    char *items = outbox->bags[runtime->rank].items;
    if (own_first > 0) {
        memmove(items + own_first * outbox->item_size, items, own_count * outbox->item_size);
    }
    arena_adopt(arena, items);
    inbox->items = items;

    if (runtime->size > 1) {
        TRY(transfer(outbox, inbox));
    }
    arena_destroy(outbox->memory);
    return EKMAN_OK;
}
