/* Asynchronous messages between ranks, within a memory budget.
 *
 * A message has a header and any number of bytes. Those from one peer with one tag arrive in order.
 * When a send returns, the message has been handed to MPI, and it keeps its buffer until the
 * receiver begins to receive it. So a slow receiver slows the sender, and no queue grows.
 *
 * Only channel_create is collective. A failure is recorded in the channel, and channel_move_fault
 * passes it on. After a time-out or an MPI error, every call that would wait or send fails. */
#ifndef COMM_CHANNEL_CHANNEL_H
#define COMM_CHANNEL_CHANNEL_H

#include "comm/channel/packet_pool.h"
#include "comm/runtime.h"

enum {
    CHANNEL_ANY = MPI_ANY_SOURCE,
    CHANNEL_TAGS = 24000, /* they count from 0 */
};

struct rank_name {
    char text[96];
};

struct channel {
    /* The owner may set these. */
    double time_limit; /* seconds without progress */
    struct progress_hook hook;
    struct rank_name (*name)(const void *subject, int rank); /* is given the hook's subject */
    int fan_in;        /* how many ranks like this one send to each receiver, or 0; see send.c */
    bool is_cut_short; /* peers may go on sending after it has finished */

    /* Anyone may read these. */
    int rank;
    int size;
    size_t largest; /* bytes in one packet */
    struct packet_pool pool;
    int64_t moves;        /* packets that have come or gone */
    int64_t closed_peers; /* close notices that have been received */
    double seconds_waited;

    struct arena *memory;
    struct fault fault;
    struct fault fatal;
    MPI_Comm comm;
    LIST(struct packet *) in_flight;
    LIST(MPI_Request) requests; /* one for each of those */
    LIST(int) completed;
    struct packet_queue own;    /* from this rank to itself */
    struct packet_queue *early; /* by peer: what was received early; null until something is */
    int64_t arriving;           /* packets */
    int64_t awaited;            /* packets sent, and neither received nor forgotten */
    int64_t backlog;            /* what those may cost their receivers, in bytes */
    int64_t reserved;           /* bytes */
    int *close_notices;         /* by rank: 0, or its reason for closing */
    int32_t last_id;
    double last_reaped;
    bool in_hook;
    bool finishing;
};

/* Collective. The channel lasts as long as `owner`, and starts with the runtime's time limit. */
ekman_status channel_create(ekman_runtime *runtime, struct arena *owner, int64_t memory_limit,
                            struct channel **channel);

/* Call it before anything is sent. The budget will hold `min_packets` of the largest size. */
void channel_set_memory_limit(struct channel *channel, int64_t memory_limit, int min_packets);

/* Moves the channel's message to `fault` if `status` is its failure. Returns `status`. */
ekman_status channel_move_fault(struct channel *channel, ekman_status status, struct fault *fault);

struct rank_name channel_name(const struct channel *channel, int rank);

/* Sending. Where a call may wait, `what` ends the sentence "A waited 9 s for B ...". */

struct peer_tag {
    int peer;
    int tag;
};

/* Sends a copy of any number of bytes, and waits for buffer space unless `what` is null. */
ekman_status channel_send(struct channel *channel, struct peer_tag to, struct header header,
                          const void *bytes, size_t size, const char *what);

/* Sends a small message without waiting, even beyond the budget. To a peer that has closed, it
 * sends nothing. */
ekman_status channel_notify(struct channel *channel, struct peer_tag to, struct header header,
                            const void *bytes, size_t size);

/* Sends a header as channel_notify does, unless the channel has closed, and ignores a failure. */
void channel_try_notify(struct channel *channel, struct peer_tag to, struct header header);

/* Returns whether packets whose packet_pool_cost adds up to `cost` can be taken without waiting. */
bool channel_has_space(struct channel *channel, int64_t cost);

/* To send without a copy, take a packet of at most `largest` bytes, which may wait for buffer
 * space, fill it and post it. One that is not posted goes back with packet_pool_release. */
ekman_status channel_take(struct channel *channel, size_t size, const char *what,
                          struct packet **packet);
ekman_status channel_post(struct channel *channel, struct peer_tag to, struct header header,
                          struct packet *packet);

/* A caller that will keep packets for long reserves their cost first, and unreserves it later. This
 * succeeds if there is space now, and a quarter of the budget stays unreserved. */
bool channel_reserve(struct channel *channel, int64_t cost);

/* Reserves for a caller that can wait for the space in channel_take. */
bool channel_reserve_later(struct channel *channel, int64_t cost);

void channel_unreserve(struct channel *channel, int64_t cost);

/* Stops waiting for what was sent with a tag whose receivers have gone. */
void channel_forget(struct channel *channel, int tag);

/* Receiving. A receiver holds one message at a time. */

struct receiver {
    int peer;
    struct header header;
    const void *bytes; /* aligned for any number */
    size_t size;

    struct channel *channel;
    struct packet *packet;
    MPI_Request request;
    bool begun; /* a message is partly here */
    LIST(unsigned char) joined;
};

/* The receiver lasts as long as `owner`, which the channel must outlast. */
ekman_status channel_create_receiver(struct channel *channel, struct arena *owner,
                                     struct receiver **receiver);

/* Never waits. Drops the receiver's last message and looks for the next, from one peer or from
 * CHANNEL_ANY. Once a message has begun to arrive, calls go on with that one. */
ekman_status channel_receive(struct receiver *receiver, struct peer_tag from, bool *arrived);

/* Receives the messages with a tag before they are asked for, as far as half of the budget allows,
 * and as long as they keep coming. That frees the senders at the speed of the network, in whatever
 * order they are ready. Afterwards the tag may be received only from named peers. */
ekman_status channel_receive_early(struct channel *channel, int tag);

/* Drops what has been received early from a peer with a tag, or with MPI_ANY_TAG. */
void channel_discard(struct channel *channel, struct peer_tag from);

/* Drops the message early, and frees its buffer for other uses. */
void channel_release(struct receiver *receiver);

/* Waiting: `for (struct wait_state w = {peer, what}; !done;) TRY(channel_wait(channel, &w));` */

struct wait_state {
    int peer; /* or CHANNEL_ANY, for whoever has yet to receive the oldest packet */
    const char *what;
    double since;
    int64_t moves;
};

/* Makes progress, runs the hook and pauses. Fails after the time limit, or if the peer closed. */
ekman_status channel_wait(struct channel *channel, struct wait_state *wait);

/* Never waits. Frees the buffers of completed sends, and receives close notices. */
ekman_status channel_progress(struct channel *channel);

/* Waits for a message. */
ekman_status channel_await(struct receiver *receiver, struct peer_tag from, const char *what);

/* Requests. Their replies may be awaited in any order, each from the `reply` of channel_ask. */

ekman_status channel_ask(struct channel *channel, struct peer_tag to, struct header header,
                         const void *bytes, size_t size, const char *what, struct peer_tag *reply);

/* Never waits. `id` is that of the request's header. */
ekman_status channel_reply(struct channel *channel, int peer, int32_t id, const void *bytes,
                           size_t size);

/* Waits until all that was sent has been received, and then until `peers` have received a close
 * notice with `reason`, which is not 0. The last `optional_count` of them may have ended, and get
 * only a second. What arrives meanwhile is dropped, and sending afterwards is an error. */
ekman_status channel_finish(struct channel *channel, const int *peers, size_t peer_count,
                            size_t optional_count, int reason);

/* Returns a peer's reason for closing, or 0. Nothing more will come from one that has closed. */
static inline int channel_close_notice(const struct channel *channel, int peer)
{
    return channel->close_notices[peer];
}

#endif
