/* Sending messages and requests, as far as the budget has space for them. */
#include <string.h>

#include "base/numbers.h"
#include "comm/backoff.h"
#include "comm/channel/internal.h"

enum {
    MAX_AWAITED = 4096, /* MPI searches its queues one message at a time */
};

/* Looking for completed sends takes time in proportion to their number, so it is done at most once
 * in this many seconds. */
static const double REAP_INTERVAL = 200e-6;

static ekman_status check_open(struct channel *channel, int peer)
{
    TRY(channel_check_fatal(channel));
    if (channel->finishing) {
        return FAIL(&channel->fault, EKMAN_ERROR_ARGUMENT, "%s cannot send after it has finished",
                    channel_name(channel, channel->rank).text);
    }
    if (channel->close_notices[peer] != 0) {
        return FAIL(&channel->fault, EKMAN_ERROR_TIMEOUT, "%s has ended, but %s has more for it",
                    channel_name(channel, peer).text, channel_name(channel, channel->rank).text);
    }
    return EKMAN_OK;
}

ekman_status channel_post(struct channel *channel, struct peer_tag to, struct header header,
                          struct packet *packet)
{
    packet->peer = to.peer;
    packet->tag = to.tag;
    packet->header = header;
    ekman_status status = check_open(channel, to.peer);
    status = status == EKMAN_OK ? channel_start_send(channel, packet) : status;
    if (status != EKMAN_OK) {
        packet_pool_release(&channel->pool, packet);
    }
    return status;
}

/* MPI keeps the start of each message at its receiver, asked for or not. So that many senders
 * cannot fill a receiver with those, each keeps to its fraction of one budget. */
static bool has_space(const struct channel *channel, int64_t cost)
{
    const bool floods =
        channel->fan_in > 0 && (channel->awaited >= MAX_AWAITED ||
                                channel->backlog * channel->fan_in > channel->pool.memory_limit);
    return channel->pool.used + cost <= channel->pool.memory_limit && !floods;
}

bool channel_has_space(struct channel *channel, int64_t cost)
{
    return channel_reap(channel) == EKMAN_OK && has_space(channel, cost);
}

bool channel_reserve_later(struct channel *channel, int64_t cost)
{
    const bool granted = channel->reserved + cost <= channel->pool.memory_limit / 4 * 3;
    channel->reserved += granted ? cost : 0;
    return granted;
}

bool channel_reserve(struct channel *channel, int64_t cost)
{
    return channel_has_space(channel, cost) && channel_reserve_later(channel, cost);
}

void channel_unreserve(struct channel *channel, int64_t cost)
{
    channel->reserved -= cost;
}

static ekman_status take_at_once(struct channel *channel, size_t size, struct packet **packet)
{
    if (!packet_pool_has_idle(&channel->pool, size) &&
        backoff_clock() - channel->last_reaped > REAP_INTERVAL) {
        TRY(channel_reap(channel));
    }
    return packet_pool_take(&channel->pool, size, packet);
}

ekman_status channel_take(struct channel *channel, size_t size, const char *what,
                          struct packet **packet)
{
    /* With no send in progress, waiting could not free any space. */
    for (struct wait_state wait = {.peer = CHANNEL_ANY, .what = what};
         !has_space(channel, packet_pool_cost(size)) && channel->awaited > 0;) {
        TRY(channel_wait(channel, &wait));
    }
    return take_at_once(channel, size, packet);
}

ekman_status channel_send(struct channel *channel, struct peer_tag to, struct header header,
                          const void *bytes, size_t size, const char *what)
{
    size_t sent = 0;
    do {
        struct packet *packet;
        const size_t part = MIN(size - sent, channel->largest);
        TRY(what != NULL ? channel_take(channel, part, what, &packet)
                         : take_at_once(channel, part, &packet));
        if (part > 0) {
            memcpy(packet->bytes, (const char *)bytes + sent, part);
        }
        sent += part;
        packet->remaining = (int64_t)(size - sent);
        TRY(channel_post(channel, to, header, packet));
    } while (sent < size);
    return EKMAN_OK;
}

ekman_status channel_notify(struct channel *channel, struct peer_tag to, struct header header,
                            const void *bytes, size_t size)
{
    return channel->close_notices[to.peer] == 0
               ? channel_send(channel, to, header, bytes, size, NULL)
               : EKMAN_OK;
}

void channel_try_notify(struct channel *channel, struct peer_tag to, struct header header)
{
    if (!channel->finishing && channel_notify(channel, to, header, NULL, 0) != EKMAN_OK) {
        fault_clear(&channel->fault);
    }
}

ekman_status channel_ask(struct channel *channel, struct peer_tag to, struct header header,
                         const void *bytes, size_t size, const char *what, struct peer_tag *reply)
{
    header.id = channel->last_id = (channel->last_id + 1) % REPLY_TAGS;
    *reply = (struct peer_tag){to.peer, FIRST_REPLY_TAG + header.id};
    return channel_send(channel, to, header, bytes, size, what);
}

ekman_status channel_reply(struct channel *channel, int peer, int32_t id, const void *bytes,
                           size_t size)
{
    const struct peer_tag to = {peer, FIRST_REPLY_TAG + id};
    return channel_notify(channel, to, (struct header){.id = id}, bytes, size);
}
