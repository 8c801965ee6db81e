/* Receiving: from packets to messages. */
#include <string.h>

#include "comm/channel_packets.h"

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
