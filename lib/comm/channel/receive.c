/* Receiving: from packets to messages. */
#include <string.h>

#include "comm/channel/internal.h"
#include "comm/backoff.h"

void channel_release(struct letter *letter)
{
    if (letter->packet != NULL) {
        (void)channel_drop(letter->channel, letter->packet, letter->request);
    }
    arena_free(letter->joined.items);
    *letter = (struct letter){.peer = letter->peer,
                              .heading = letter->heading,
                              .channel = letter->channel,
                              .request = MPI_REQUEST_NULL};
}

static void release_action(void *letter)
{
    channel_release(letter);
}

ekman_status channel_create_letter(struct channel *channel, struct arena *owner,
                                   struct letter **letter)
{
    TRY(ALLOCATE(owner, *letter, 1));
    **letter = (struct letter){.channel = channel, .request = MPI_REQUEST_NULL};
    return arena_defer(owner, release_action, *letter);
}

/* Adds the packet that has arrived to the message. That of a single packet is not copied. */
static ekman_status open_packet(struct letter *letter)
{
    struct channel *channel = letter->channel;
    const struct packet *packet = letter->packet;
    channel->moves++;
    letter->peer = packet->peer;
    letter->heading = packet->heading;
    letter->begun = packet->remaining > 0;
    letter->bytes = packet->bytes;
    letter->size = letter->joined.count + packet->size;
    if (letter->begun || letter->joined.count > 0) {
        TRY(LIST_RESERVE(channel->memory, letter->joined,
                         letter->size + (size_t)packet->remaining));
        memcpy(letter->joined.items + letter->joined.count, packet->bytes, packet->size);
        letter->joined.count = letter->size;
        letter->bytes = letter->joined.items;
        pool_give_back(&channel->pool, letter->packet);
        letter->packet = NULL;
    }
    return EKMAN_OK;
}

/* What has been taken in comes before what MPI still has. */
static ekman_status find_packet(struct letter *letter, struct address from)
{
    struct channel *channel = letter->channel;
    struct packet_queue *queue =
        channel->early != NULL && from.peer != CHANNEL_ANY ? &channel->early[from.peer] : NULL;
    const struct packet *early = queue != NULL ? queue_find(queue, from.stream) : NULL;
    if (early == NULL) {
        return channel_fetch(channel, from, &letter->packet, &letter->request);
    }
    TRY(early->arriving ? channel_reap(channel) : EKMAN_OK);
    letter->begun = true;
    letter->peer = from.peer;
    letter->packet = early->arriving ? NULL : queue_take(queue, from.stream);
    return EKMAN_OK;
}

ekman_status channel_receive(struct letter *letter, struct address from, bool *arrived)
{
    *arrived = false;
    if (!letter->begun) {
        channel_release(letter);
    }
    while (!*arrived) {
        if (letter->packet == NULL) {
            from.peer = letter->begun ? letter->peer : from.peer;
            TRY(find_packet(letter, from));
        }
        if (letter->packet == NULL) {
            return EKMAN_OK;
        }

        letter->begun = true;
        int whole = letter->request == MPI_REQUEST_NULL;
        TRY(whole ? EKMAN_OK
                  : channel_check_mpi(letter->channel,
                                      MPI_Test(&letter->request, &whole, MPI_STATUS_IGNORE)));
        if (!whole) {
            return EKMAN_OK;
        }
        TRY(open_packet(letter));
        *arrived = !letter->begun;
    }
    return EKMAN_OK;
}

enum {
    MOST_QUEUED = 1024 /* packets of one peer; a queue is searched for each stream */
};

/* Seconds. In a flow, the largest packet follows the one before in less. */
static const double FLOW_GAP = 500e-6;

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
