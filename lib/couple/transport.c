/* A message is packed straight into the channel's packets, each of which says where it belongs. */
#include "couple/transport.h"

#include <string.h>

enum cargo {
    CARGO_VALUES,
    CARGO_LACKING,
};

/* The numbers in a packet's heading. */
enum {
    HEADING_RESULT,
    HEADING_PIECE,
    HEADING_FIRST_SLOT, /* within its message */
    HEADING_IS_LAST,    /* of this result, from this peer */
};

static ekman_status find_peer(struct courier *courier, enum side side, int rank, struct peer **peer)
{
    peer_list *peers = &courier->peers[side];
    for (size_t i = 0; i < peers->count; i++) {
        *peer = &peers->items[i];
        if ((*peer)->rank == rank) {
            return EKMAN_OK;
        }
    }
    TRY(LIST_ADD(courier->memory, *peers, (struct peer){.rank = rank, .next = courier->wanted}));
    *peer = &peers->items[peers->count - 1];
    return side == SENDER
               ? channel_create_letter(courier->channel, courier->memory, &(*peer)->letter)
               : EKMAN_OK;
}

ekman_status courier_add_part(struct courier *courier, const struct traffic *traffic, int width,
                              const int *ranks, size_t *part)
{
    *part = courier->parts.count;
    TRY(LIST_ADD(courier->memory, courier->parts, (struct part){traffic, width, courier->size}));
    courier->size += (int64_t)traffic->receives.slot_count * width;

    for (enum side side = SENDER; side < SIDES; side++) {
        const struct messages *messages = side == SENDER ? &traffic->receives : &traffic->sends;
        for (size_t i = 0; i < messages->list.count; i++) {
            const struct piece piece = {*part, &messages->list.items[i]};
            struct peer *peer;
            TRY(find_peer(courier, side, ranks[piece.message->rank], &peer));
            TRY(LIST_ADD(courier->memory, peer->pieces, piece));
        }
    }
    return EKMAN_OK;
}

/* One result on its way to one peer. */
struct shipment {
    struct channel *channel;
    struct address to;
    struct heading heading;
    const char *what;
    bool *is_stuck;
};

static ekman_status take_packet(const struct shipment *shipment, size_t size,
                                struct packet **packet)
{
    /* With nothing flying, all that fills the budget waits for this rank itself. */
    struct channel *channel = shipment->channel;
    for (struct vigil vigil = {.peer = CHANNEL_ANY, .what = shipment->what};
         channel->awaited > 0 && !channel_has_room(channel, pool_cost(size)) &&
         channel->flying.count == 0;) {
        const int64_t moves = channel->moves;
        TRY(channel_wait(channel, &vigil));
        if (channel->moves == moves) {
            *shipment->is_stuck = true;
            return EKMAN_ERROR_LIMIT;
        }
    }
    return channel_take(channel, size, shipment->what, packet);
}

/* Packs the `count` slots from `first` on. Returns the move that the next slot lies in. */
static const struct move *pack(const struct field *source, const struct move *move, int32_t first,
                               int32_t count, void *bytes)
{
    const struct field packed =
        field_view(bytes, EKMAN_DOUBLE, source->levels, EKMAN_LEVELS_FASTEST, count);
    for (int32_t slot = first; slot < first + count;) {
        const int32_t end = MIN(move->to + move->count, first + count);
        const struct move part = {move->from + (slot - move->to), slot - first, end - slot};
        field_move(source, &packed, &part, 1);
        move += end == move->to + move->count;
        slot = end;
    }
    return move;
}

static ekman_status send_piece(struct shipment *shipment, const struct part *part,
                               const struct message *message, const struct field *source,
                               bool is_last)
{
    const size_t slot_size = (size_t)part->width * sizeof(double);
    const int32_t most = (int32_t)MAX(shipment->channel->largest / slot_size, 1);
    const struct move *move = &part->traffic->sends.moves.items[message->first_move];
    for (int32_t first = 0; first < message->slot_count;) {
        const int32_t count = MIN(most, message->slot_count - first);
        struct packet *packet;
        TRY(take_packet(shipment, (size_t)count * slot_size, &packet));
        move = pack(source, move, first, count, packet->bytes);
        packet->remaining = 0;
        shipment->heading.numbers[HEADING_FIRST_SLOT] = first;
        first += count;
        shipment->heading.numbers[HEADING_IS_LAST] = is_last && first == message->slot_count;
        TRY(channel_post(shipment->channel, shipment->to, shipment->heading, packet));
    }
    return EKMAN_OK;
}

ekman_status courier_send(struct courier *courier, int64_t result, const struct field *fields,
                          const char *what, bool *is_stuck)
{
    *is_stuck = false;
    for (size_t i = 0; i < courier->peers[RECEIVER].count; i++) {
        const struct peer *peer = &courier->peers[RECEIVER].items[i];
        struct shipment shipment = {
            courier->channel,
            {peer->rank, courier->stream},
            {.type = fields != NULL ? CARGO_VALUES : CARGO_LACKING,
             .numbers = {[HEADING_RESULT] = result, [HEADING_IS_LAST] = true}},
            what,
            is_stuck};
        TRY(fields == NULL
                ? channel_notify(courier->channel, shipment.to, shipment.heading, NULL, 0)
                : EKMAN_OK);
        for (size_t k = 0; fields != NULL && k < peer->pieces.count; k++) {
            const struct piece *piece = &peer->pieces.items[k];
            shipment.heading.numbers[HEADING_PIECE] = (int64_t)k;
            TRY(send_piece(&shipment, &courier->parts.items[piece->part], piece->message,
                           &fields[piece->part], k + 1 == peer->pieces.count));
        }
    }
    return EKMAN_OK;
}

static struct delivery *find_delivery(const struct courier *courier, int64_t result)
{
    for (size_t i = 0; i < courier->deliveries.count; i++) {
        if (courier->deliveries.items[i].result == result) {
            return &courier->deliveries.items[i];
        }
    }
    return NULL;
}

/* The slots of a result that is no longer wanted are used again. */
static ekman_status open_delivery(struct courier *courier, int64_t result,
                                  struct delivery **delivery)
{
    *delivery = find_delivery(courier, result);
    for (size_t i = 0; *delivery == NULL && i < courier->deliveries.count; i++) {
        if (courier->deliveries.items[i].result < courier->wanted) {
            *delivery = &courier->deliveries.items[i];
            **delivery = (struct delivery){result, false, (*delivery)->slots};
        }
    }
    if (*delivery == NULL) {
        struct delivery fresh = {.result = result};
        TRY(ALLOCATE(courier->memory, fresh.slots, courier->size));
        TRY(LIST_ADD(courier->memory, courier->deliveries, fresh));
        *delivery = &courier->deliveries.items[courier->deliveries.count - 1];
    }
    return EKMAN_OK;
}

static ekman_status unpack(struct courier *courier, const struct peer *peer)
{
    const struct letter *letter = peer->letter;
    const int64_t *numbers = letter->heading.numbers;
    struct delivery *delivery;
    TRY(open_delivery(courier, numbers[HEADING_RESULT], &delivery));
    if (letter->heading.type == CARGO_LACKING) {
        delivery->lacks = true;
        return EKMAN_OK;
    }
    const struct piece *piece = &peer->pieces.items[numbers[HEADING_PIECE]];
    const struct part *part = &courier->parts.items[piece->part];
    const int64_t slot = piece->message->first_slot + numbers[HEADING_FIRST_SLOT];
    memcpy(delivery->slots + part->offset + slot * part->width, letter->bytes, letter->size);
    return EKMAN_OK;
}

ekman_status courier_collect(struct courier *courier, int64_t last, bool *moved)
{
    for (size_t i = 0; i < courier->peers[SENDER].count; i++) {
        struct peer *peer = &courier->peers[SENDER].items[i];
        while (peer->next <= last && peer->next < courier->wanted + courier->capacity) {
            const struct address from = {peer->rank, courier->stream};
            TRY(peer->is_unread ? EKMAN_OK : channel_receive(peer->letter, from, &peer->is_unread));
            if (!peer->is_unread) {
                break;
            }
            const int64_t *numbers = peer->letter->heading.numbers;
            TRY(numbers[HEADING_RESULT] >= courier->wanted ? unpack(courier, peer) : EKMAN_OK);
            peer->next = numbers[HEADING_RESULT] + numbers[HEADING_IS_LAST];
            peer->is_unread = false;
            channel_release(peer->letter);
            *moved = true;
        }
    }
    return EKMAN_OK;
}

const struct peer *courier_awaited(const struct courier *courier, int64_t result)
{
    for (size_t i = 0; i < courier->peers[SENDER].count; i++) {
        if (courier->peers[SENDER].items[i].next <= result) {
            return &courier->peers[SENDER].items[i];
        }
    }
    return NULL;
}

struct delivery courier_delivery(const struct courier *courier, int64_t result)
{
    static double no_slots[1];
    const struct delivery *delivery = find_delivery(courier, result);
    return delivery != NULL ? *delivery : (struct delivery){result, false, no_slots};
}
