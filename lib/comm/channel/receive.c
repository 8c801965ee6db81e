/* Receiving packets, and joining them into messages. */
#include <string.h>

#include "comm/backoff.h"
#include "comm/channel/internal.h"

void channel_release(struct receiver *receiver)
{
    if (receiver->packet != NULL) {
        (void)channel_drop(receiver->channel, receiver->packet, receiver->request);
    }
    arena_free(receiver->joined.items);
    *receiver = (struct receiver){.peer = receiver->peer,
                                  .header = receiver->header,
                                  .channel = receiver->channel,
                                  .request = MPI_REQUEST_NULL};
}

static void release_action(void *receiver)
{
    channel_release(receiver);
}

ekman_status channel_create_receiver(struct channel *channel, struct arena *owner,
                                     struct receiver **receiver)
{
    TRY(ALLOCATE(owner, *receiver, 1));
    **receiver = (struct receiver){.channel = channel, .request = MPI_REQUEST_NULL};
    return arena_defer(owner, release_action, *receiver);
}

/* Adds the packet that has arrived to the message. A message of one packet is not copied. */
static ekman_status open_packet(struct receiver *receiver)
{
    struct channel *channel = receiver->channel;
    const struct packet *packet = receiver->packet;
    channel->moves++;
    receiver->peer = packet->peer;
    receiver->header = packet->header;
    receiver->begun = packet->remaining > 0;
    receiver->bytes = packet->bytes;
    receiver->size = receiver->joined.count + packet->size;
    if (receiver->begun || receiver->joined.count > 0) {
        TRY(LIST_RESERVE(channel->memory, receiver->joined,
                         receiver->size + (size_t)packet->remaining));
        memcpy(receiver->joined.items + receiver->joined.count, packet->bytes, packet->size);
        receiver->joined.count = receiver->size;
        receiver->bytes = receiver->joined.items;
        packet_pool_release(&channel->pool, receiver->packet);
        receiver->packet = NULL;
    }
    return EKMAN_OK;
}

/* Packets that were received early come before those that MPI still has. */
static ekman_status find_packet(struct receiver *receiver, struct peer_tag from)
{
    struct channel *channel = receiver->channel;
    struct packet_queue *queue =
        channel->early != NULL && from.peer != CHANNEL_ANY ? &channel->early[from.peer] : NULL;
    const struct packet *early = queue != NULL ? packet_queue_find(queue, from.tag) : NULL;
    if (early == NULL) {
        return channel_fetch(channel, from, &receiver->packet, &receiver->request);
    }
    if (early->arriving) {
        TRY(channel_reap(channel));
    }
    receiver->begun = true;
    receiver->peer = from.peer;
    receiver->packet = early->arriving ? NULL : packet_queue_take(queue, from.tag);
    return EKMAN_OK;
}

ekman_status channel_receive(struct receiver *receiver, struct peer_tag from, bool *arrived)
{
    *arrived = false;
    if (!receiver->begun) {
        channel_release(receiver);
    }
    while (!*arrived) {
        if (receiver->packet == NULL) {
            from.peer = receiver->begun ? receiver->peer : from.peer;
            TRY(find_packet(receiver, from));
        }
        if (receiver->packet == NULL) {
            return EKMAN_OK;
        }

        receiver->begun = true;
        int complete = receiver->request == MPI_REQUEST_NULL;
        if (!complete) {
            TRY(channel_check_mpi(receiver->channel,
                                  MPI_Test(&receiver->request, &complete, MPI_STATUS_IGNORE)));
        }
        if (!complete) {
            return EKMAN_OK;
        }
        TRY(open_packet(receiver));
        *arrived = !receiver->begun;
    }
    return EKMAN_OK;
}

enum {
    MAX_QUEUED = 1024 /* packets of one peer, since a queue is searched for each tag */
};

/* While a sender is active, its largest packets follow each other within this many seconds. */
static const double FLOW_GAP = 500e-6;

static ekman_status begin_receives(struct channel *channel, int tag)
{
    while (channel->size > 1 && channel->pool.used + packet_pool_cost(channel->largest) <=
                                    channel->pool.memory_limit / 2) {
        int found = 0;
        MPI_Status status;
        TRY(channel_check_mpi(channel,
                              MPI_Iprobe(MPI_ANY_SOURCE, tag, channel->comm, &found, &status)));
        if (!found || channel->early[status.MPI_SOURCE].count >= MAX_QUEUED) {
            break;
        }
        struct packet *packet;
        MPI_Request request;
        TRY(channel_begin_receive(channel, &status, &packet, &request));
        TRY(channel_drop(channel, packet, request));
        packet->arriving = true;
        channel->arriving++;
        packet_queue_add(&channel->early[packet->peer], packet);
    }
    return EKMAN_OK;
}

/* Some transports move bytes only while both ranks are in MPI. A sender that is there now is
 * probably waiting, so this rank stays as long as packets keep coming. */
ekman_status channel_receive_early(struct channel *channel, int tag)
{
    if (channel->early == NULL) {
        TRY(ALLOCATE_ZEROED(channel->memory, channel->early, channel->size));
    }
    double stay_until = 0;
    do {
        TRY(begin_receives(channel, tag));
        const int64_t arriving = channel->arriving;
        if (arriving > 0) {
            TRY(channel_reap(channel));
        }
        stay_until = channel->arriving < arriving ? backoff_clock() + FLOW_GAP : stay_until;
    } while (channel->arriving > 0 && backoff_clock() < stay_until);
    return EKMAN_OK;
}

void channel_discard(struct channel *channel, struct peer_tag from)
{
    struct packet_queue *queue = channel->early != NULL ? &channel->early[from.peer] : NULL;
    for (struct packet *packet;
         queue != NULL && (packet = packet_queue_take(queue, from.tag)) != NULL;) {
        channel_put_back(channel, packet);
    }
}
