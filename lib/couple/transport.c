/* Packing messages straight into the channel's packets, each of which says where it belongs. */
#include "couple/transport.h"

#include <string.h>

enum payload {
    PAYLOAD_VALUES,
    PAYLOAD_ABSENT,
};

/* The numbers in a packet's header. */
enum {
    HEADER_PERIOD,
    HEADER_PIECE,
    HEADER_FIRST_SLOT, /* within its message */
    HEADER_IS_LAST,    /* of this period, from this peer */
};

static ekman_status find_peer(struct transport *transport, enum coupling_side side, int rank,
                              struct peer **peer)
{
    peer_list *peers = &transport->peers[side];
    for (size_t i = 0; i < peers->count; i++) {
        *peer = &peers->items[i];
        if ((*peer)->rank == rank) {
            return EKMAN_OK;
        }
    }
    TRY(LIST_ADD(transport->memory, *peers,
                 (struct peer){.rank = rank, .next = transport->wanted}));
    *peer = &peers->items[peers->count - 1];
    return side == SENDER
               ? channel_create_receiver(transport->channel, transport->memory, &(*peer)->receiver)
               : EKMAN_OK;
}

ekman_status transport_add_part(struct transport *transport, const struct comm_pattern *pattern,
                                int width)
{
    const size_t part = transport->parts.count;
    TRY(LIST_ADD(transport->memory, transport->parts,
                 (struct message_part){pattern, width, .offset = transport->size}));
    transport->size += (int64_t)pattern->receives.slot_count * width;

    for (enum coupling_side side = SENDER; side < SIDES; side++) {
        const struct messages *messages = side == SENDER ? &pattern->receives : &pattern->sends;
        for (size_t i = 0; i < messages->list.count; i++) {
            const struct piece piece = {part, &messages->list.items[i]};
            struct peer *peer;
            TRY(find_peer(transport, side, transport->ranks[piece.message->rank], &peer));
            TRY(LIST_ADD(transport->memory, peer->pieces, piece));
        }
    }
    return EKMAN_OK;
}

/* One period's field on its way to one peer. */
struct peer_send {
    struct channel *channel;
    struct peer_tag to;
    struct header header;
    const char *what;
};

static ekman_status take_packet(const struct peer_send *send, size_t size, struct packet **packet)
{
    /* If no packet is in flight, all those that fill the buffer are for this rank itself. */
    struct channel *channel = send->channel;
    for (struct wait_state wait = {.peer = CHANNEL_ANY, .what = send->what};
         channel->awaited > 0 && !channel_has_space(channel, packet_pool_cost(size)) &&
         channel->in_flight.count == 0;) {
        const int64_t moves = channel->moves;
        TRY(channel_wait(channel, &wait));
        if (channel->moves == moves) {
            return EKMAN_ERROR_LIMIT;
        }
    }
    return channel_take(channel, size, send->what, packet);
}

/* Packs the `count` slots from `first` on. Returns the move that the next slot lies in. */
static const struct move *pack(const struct strided_array *source, const struct move *move,
                               int32_t first, int32_t count, void *bytes)
{
    const struct strided_array packed =
        strided_array_of(bytes, EKMAN_DOUBLE, source->levels, EKMAN_LEVELS_FASTEST, count);
    for (int32_t slot = first; slot < first + count;) {
        const int32_t end = MIN(move->to + move->count, first + count);
        const struct move part = {move->from + (slot - move->to), slot - first, end - slot};
        strided_move(source, &packed, &part, 1);
        move += end == move->to + move->count;
        slot = end;
    }
    return move;
}

static ekman_status send_piece(struct peer_send *send, const struct message_part *part,
                               const struct message *message, bool is_last)
{
    const size_t slot_size = (size_t)part->width * sizeof(double);
    const int32_t max = (int32_t)MAX(send->channel->largest / slot_size, 1);
    const struct move *move = &part->pattern->sends.moves.items[message->first_move];
    for (int32_t first = 0; first < message->slot_count;) {
        const int32_t count = MIN(max, message->slot_count - first);
        struct packet *packet;
        TRY(take_packet(send, (size_t)count * slot_size, &packet));
        move = pack(&part->source, move, first, count, packet->bytes);
        packet->remaining = 0;
        send->header.numbers[HEADER_FIRST_SLOT] = first;
        first += count;
        send->header.numbers[HEADER_IS_LAST] = is_last && first == message->slot_count;
        TRY(channel_post(send->channel, send->to, send->header, packet));
    }
    return EKMAN_OK;
}

ekman_status transport_send(struct transport *transport, int64_t period, const char *what)
{
    for (size_t i = 0; i < transport->peers[RECEIVER].count; i++) {
        const struct peer *peer = &transport->peers[RECEIVER].items[i];
        struct peer_send send = {transport->channel,
                                 {peer->rank, transport->tag},
                                 {.type = PAYLOAD_VALUES, .numbers[HEADER_PERIOD] = period},
                                 what};
        for (size_t k = 0; k < peer->pieces.count; k++) {
            const struct piece *piece = &peer->pieces.items[k];
            send.header.numbers[HEADER_PIECE] = (int64_t)k;
            TRY(send_piece(&send, &transport->parts.items[piece->part], piece->message,
                           k + 1 == peer->pieces.count));
        }
    }
    return EKMAN_OK;
}

ekman_status transport_send_absent(struct transport *transport, int64_t period)
{
    const struct header header = {.type = PAYLOAD_ABSENT,
                                  .numbers = {[HEADER_PERIOD] = period, [HEADER_IS_LAST] = true}};
    for (size_t i = 0; i < transport->peers[RECEIVER].count; i++) {
        const struct peer_tag to = {transport->peers[RECEIVER].items[i].rank, transport->tag};
        TRY(channel_notify(transport->channel, to, header, NULL, 0));
    }
    return EKMAN_OK;
}

static struct received_field *find_received(const struct transport *transport, int64_t period)
{
    for (size_t i = 0; i < transport->received.count; i++) {
        if (transport->received.items[i].period == period) {
            return &transport->received.items[i];
        }
    }
    return NULL;
}

/* The slots of a period that is no longer wanted are used again. */
static ekman_status open_received(struct transport *transport, int64_t period,
                                  struct received_field **field)
{
    *field = find_received(transport, period);
    for (size_t i = 0; *field == NULL && i < transport->received.count; i++) {
        if (transport->received.items[i].period < transport->wanted) {
            *field = &transport->received.items[i];
            **field = (struct received_field){period, false, (*field)->slots};
        }
    }
    if (*field == NULL) {
        struct received_field fresh = {.period = period};
        TRY(ALLOCATE(transport->memory, fresh.slots, transport->size));
        TRY(LIST_ADD(transport->memory, transport->received, fresh));
        *field = &transport->received.items[transport->received.count - 1];
    }
    return EKMAN_OK;
}

static ekman_status unpack(struct transport *transport, const struct peer *peer)
{
    const struct receiver *receiver = peer->receiver;
    const int64_t *numbers = receiver->header.numbers;
    struct received_field *field;
    TRY(open_received(transport, numbers[HEADER_PERIOD], &field));
    if (receiver->header.type == PAYLOAD_ABSENT) {
        field->is_absent = true;
        return EKMAN_OK;
    }
    const struct piece *piece = &peer->pieces.items[numbers[HEADER_PIECE]];
    const struct message_part *part = &transport->parts.items[piece->part];
    const int64_t slot = piece->message->first_slot + numbers[HEADER_FIRST_SLOT];
    memcpy(field->slots + part->offset + slot * part->width, receiver->bytes, receiver->size);
    return EKMAN_OK;
}

ekman_status transport_collect(struct transport *transport, int64_t last, bool *moved)
{
    for (size_t i = 0; i < transport->peers[SENDER].count; i++) {
        struct peer *peer = &transport->peers[SENDER].items[i];
        while (peer->next <= last && peer->next < transport->wanted + transport->capacity) {
            const struct peer_tag from = {peer->rank, transport->tag};
            if (!peer->is_unread) {
                TRY(channel_receive(peer->receiver, from, &peer->is_unread));
            }
            if (!peer->is_unread) {
                break;
            }
            const int64_t *numbers = peer->receiver->header.numbers;
            if (numbers[HEADER_PERIOD] >= transport->wanted) {
                TRY(unpack(transport, peer));
            }
            peer->next = numbers[HEADER_PERIOD] + numbers[HEADER_IS_LAST];
            peer->is_unread = false;
            channel_release(peer->receiver);
            *moved = true;
        }
    }
    return EKMAN_OK;
}

const struct peer *transport_awaited(const struct transport *transport, int64_t period)
{
    for (size_t i = 0; i < transport->peers[SENDER].count; i++) {
        if (transport->peers[SENDER].items[i].next <= period) {
            return &transport->peers[SENDER].items[i];
        }
    }
    return NULL;
}

struct received_field transport_received(const struct transport *transport, int64_t period)
{
    static double no_slots[1];
    const struct received_field *field = find_received(transport, period);
    return field != NULL ? *field : (struct received_field){period, false, no_slots};
}
