/* Queues of packets, and taking packets in before they are asked for. */
#include "comm/channel_packets.h"
#include "comm/patience.h"

enum {
    MOST_QUEUED = 1024 /* packets of one peer; a queue is searched for each stream */
};

/* Seconds. In a flow, the largest packet follows the one before in less. */
static const double FLOW_GAP = 500e-6;

void queue_add(struct packet_queue *queue, struct packet *packet)
{
    packet->next = NULL;
    *(queue->first != NULL ? &queue->last->next : &queue->first) = packet;
    queue->last = packet;
    queue->count++;
}

static struct packet *seek(const struct packet_queue *queue, int stream, struct packet **before)
{
    struct packet *packet = queue->first;
    for (*before = NULL; packet != NULL && stream != MPI_ANY_TAG && packet->stream != stream;
         packet = packet->next) {
        *before = packet;
    }
    return packet;
}

struct packet *queue_find(const struct packet_queue *queue, int stream)
{
    return seek(queue, stream, &(struct packet *){0});
}

struct packet *queue_take(struct packet_queue *queue, int stream)
{
    struct packet *before;
    struct packet *packet = seek(queue, stream, &before);
    if (packet != NULL) {
        *(before != NULL ? &before->next : &queue->first) = packet->next;
        queue->last = packet == queue->last ? before : queue->last;
        queue->count--;
    }
    return packet;
}

static ekman_status begin_receives(struct channel *channel, int stream)
{
    while (channel->size > 1 &&
           channel->pool.used + pool_cost(channel->largest) <= channel->pool.budget / 2) {
        int found = 0;
        MPI_Status status;
        TRY(channel_check_mpi(channel,
                              MPI_Iprobe(MPI_ANY_SOURCE, stream, channel->comm, &found, &status)));
        if (!found || channel->early[status.MPI_SOURCE].count >= MOST_QUEUED) {
            break;
        }
        struct packet *packet;
        MPI_Request request;
        TRY(channel_begin_receive(channel, &status, &packet, &request));
        TRY(channel_drop(channel, packet, request));
        packet->arriving = true;
        channel->arriving++;
        queue_add(&channel->early[packet->peer], packet);
    }
    return EKMAN_OK;
}

/* Some transports move bytes only while both ranks are in MPI. A sender that is there now is
 * probably waiting, so this rank stays as long as packets keep coming. */
ekman_status channel_take_in(struct channel *channel, int stream)
{
    TRY(channel->early == NULL ? ALLOCATE_ZEROED(channel->memory, channel->early, channel->size)
                               : EKMAN_OK);
    double stay_until = 0;
    do {
        TRY(begin_receives(channel, stream));
        const int64_t arriving = channel->arriving;
        TRY(arriving > 0 ? channel_reap(channel) : EKMAN_OK);
        stay_until = channel->arriving < arriving ? patience_clock() + FLOW_GAP : stay_until;
    } while (channel->arriving > 0 && patience_clock() < stay_until);
    return EKMAN_OK;
}

void channel_discard(struct channel *channel, struct address from)
{
    for (struct packet *packet;
         channel->early != NULL &&
         (packet = queue_take(&channel->early[from.peer], from.stream)) != NULL;) {
        if (packet->arriving) {
            packet->arriving = false;
            channel->arriving--;
        } else {
            pool_give_back(&channel->pool, packet);
        }
    }
}
