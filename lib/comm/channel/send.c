/* Sending messages and requests, as the budget has room for them. */
#include <string.h>

#include "base/numbers.h"
#include "comm/channel/internal.h"
#include "comm/backoff.h"

enum {
    MOST_AWAITED = 4096, /* MPI searches its queues one message at a time */
};

/* Seconds. Looking for finished sends takes time in proportion to their number. */
static const double REAP_INTERVAL = 200e-6;

static ekman_status check_open(struct channel *channel, int peer)
{
    TRY(channel_check_whole(channel));
    if (channel->finishing) {
        return FAIL(&channel->fault, EKMAN_ERROR_ARGUMENT, "%s cannot send after it has finished",
                    channel_name(channel, channel->rank).text);
    }
    if (channel->farewells[peer] != 0) {
        return FAIL(&channel->fault, EKMAN_ERROR_TIMEOUT, "%s has ended, but %s has more for it",
                    channel_name(channel, peer).text, channel_name(channel, channel->rank).text);
    }
    return EKMAN_OK;
}

ekman_status channel_post(struct channel *channel, struct address to, struct heading heading,
                          struct packet *packet)
{
    packet->peer = to.peer;
    packet->stream = to.stream;
    packet->heading = heading;
    ekman_status status = check_open(channel, to.peer);
    status = status == EKMAN_OK ? channel_launch(channel, packet) : status;
    if (status != EKMAN_OK) {
        pool_give_back(&channel->pool, packet);
    }
    return status;
}

/* MPI keeps the start of each message at its receiver, asked for or not. So that a crowd cannot
 * fill a receiver with those, each of its ranks keeps to a share of one budget. */
static bool has_room(const struct channel *channel, int64_t cost)
{
    const bool crowds =
        channel->crowd > 0 && (channel->awaited >= MOST_AWAITED ||
                               channel->backlog * channel->crowd > channel->pool.budget);
    return channel->pool.used + cost <= channel->pool.budget && !crowds;
}

bool channel_has_room(struct channel *channel, int64_t cost)
{
    return channel_reap(channel) == EKMAN_OK && has_room(channel, cost);
}

bool channel_reserve_later(struct channel *channel, int64_t cost)
{
    const bool granted = channel->reserved + cost <= channel->pool.budget / 4 * 3;
    channel->reserved += granted ? cost : 0;
    return granted;
}

bool channel_reserve(struct channel *channel, int64_t cost)
{
    return channel_has_room(channel, cost) && channel_reserve_later(channel, cost);
}

void channel_unreserve(struct channel *channel, int64_t cost)
{
    channel->reserved -= cost;
}

static ekman_status take_at_once(struct channel *channel, size_t size, struct packet **packet)
{
    if (!pool_has_idle(&channel->pool, size) &&
        patience_clock() - channel->last_reaped > REAP_INTERVAL) {
        TRY(channel_reap(channel));
    }
    return pool_take(&channel->pool, size, packet);
}

ekman_status channel_take(struct channel *channel, size_t size, const char *what,
                          struct packet **packet)
{
    /* With nothing on its way, no wait could make room. */
    for (struct vigil vigil = {.peer = CHANNEL_ANY, .what = what};
         !has_room(channel, pool_cost(size)) && channel->awaited > 0;) {
        TRY(channel_wait(channel, &vigil));
    }
    return take_at_once(channel, size, packet);
}

/* Waits for room unless `what` is null. */
static ekman_status send_in_packets(struct channel *channel, struct address to,
                                    struct heading heading, const unsigned char *bytes, size_t size,
                                    const char *what)
{
    size_t sent = 0;
    do {
        struct packet *packet;
        const size_t part = MIN(size - sent, channel->largest);
        TRY(what != NULL ? channel_take(channel, part, what, &packet)
                         : take_at_once(channel, part, &packet));
        if (part > 0) {
            memcpy(packet->bytes, bytes + sent, part);
        }
        sent += part;
        packet->remaining = (int64_t)(size - sent);
        TRY(channel_post(channel, to, heading, packet));
    } while (sent < size);
    return EKMAN_OK;
}

ekman_status channel_send(struct channel *channel, struct address to, struct heading heading,
                          const void *bytes, size_t size, const char *what)
{
    return send_in_packets(channel, to, heading, bytes, size, what);
}

ekman_status channel_notify(struct channel *channel, struct address to, struct heading heading,
                            const void *bytes, size_t size)
{
    return channel->farewells[to.peer] == 0
               ? send_in_packets(channel, to, heading, bytes, size, NULL)
               : EKMAN_OK;
}

static struct address reply_address(int peer, int32_t id)
{
    return (struct address){peer, FIRST_REPLY_STREAM + id};
}

ekman_status channel_ask(struct channel *channel, struct address to, struct heading heading,
                         const void *bytes, size_t size, const char *what, struct address *reply)
{
    heading.id = channel->last_id = (channel->last_id + 1) % REPLY_STREAMS;
    *reply = reply_address(to.peer, heading.id);
    return channel_send(channel, to, heading, bytes, size, what);
}

ekman_status channel_reply(struct channel *channel, int peer, int32_t id, const void *bytes,
                           size_t size)
{
    return channel_notify(channel, reply_address(peer, id), (struct heading){.id = id}, bytes,
                          size);
}
