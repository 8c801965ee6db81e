/* Messages between ranks that do not keep step with each other, within a budget of memory.
 *
 * A message has a heading and any number of bytes. Those from one peer on one *stream* arrive in
 * order. All that is sent is with MPI when the call returns, and keeps its buffer until the
 * receiver asks for it or takes it in. So a slow receiver slows the sender, and no queue grows.
 *
 * Every call but the first is local. A failure is recorded in the channel, and channel_move_fault
 * hands it on. After a time-out or a failure of MPI, all that would wait or send fails at once. */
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

struct packet_queue {
    struct packet *first;
    struct packet *last;
    int count;
};

struct channel {
    /* The owner may set these. */
    double time_limit; /* seconds in which nothing moves */
    struct progress_hook hook;
    struct rank_name (*name)(const void *subject, int rank); /* given the chore's subject */
    int fan_in;        /* how many ranks like this one send to each receiver, or 0; see has_room */
    bool is_cut_short; /* peers may go on sending after it has finished */
    size_t optional_peers; /* how many of the last peers that it tells so may have gone without a
                              word */

    /* Anyone may read these. */
    int rank;
    int size;
    size_t largest; /* bytes in one packet */
    struct packet_pool pool;
    int64_t moves;      /* packets that have come or gone */
    int64_t departures; /* farewells that have been heard */
    double seconds_waited;

    struct arena *memory;
    struct fault fault;
    struct fault fatal;
    MPI_Comm comm;
    LIST(struct packet *) flying;
    LIST(MPI_Request) requests; /* one for each of those */
    LIST(int) completed;
    struct packet_queue own;    /* from this rank to itself */
    struct packet_queue *early; /* by peer: what has been taken in; null until something is */
    int64_t arriving;           /* packets */
    int64_t awaited;            /* packets sent, and neither taken nor forgotten */
    int64_t backlog;            /* what those may cost their receivers, in bytes */
    int64_t reserved;           /* bytes */
    int *close_notices;         /* by rank: 0, or its parting word */
    int32_t last_id;
    double last_reaped;
    bool in_hook;
    bool finishing;
};

/* Collective. The channel lasts as `owner`, and starts with the runtime's time limit. */
ekman_status channel_create(ekman_runtime *runtime, struct arena *owner, int64_t memory_limit,
                            struct channel **channel);

/* Before anything is sent. The budget holds at least `min_packets` of the largest size. */
void channel_set_memory_limit(struct channel *channel, int64_t memory_limit, int min_packets);

/* Moves the channel's message to `fault` if `status` is its failure. Returns `status`. */
ekman_status channel_move_fault(struct channel *channel, ekman_status status, struct fault *fault);

struct rank_name channel_name(const struct channel *channel, int rank);

/* Sending. Where a call may wait, `what` ends the sentence "A waited 9 s for B ...". */

struct peer_tag {
    int peer;
    int tag;
};

/* Sends a copy of any number of bytes, and waits for room as need be. */
ekman_status channel_send(struct channel *channel, struct peer_tag to, struct header header,
                          const void *bytes, size_t size, const char *what);

/* The same for a small message that cannot wait: it may overdraw the budget. To a peer that has
 * left, it sends nothing. */
ekman_status channel_notify(struct channel *channel, struct peer_tag to, struct header header,
                            const void *bytes, size_t size);

/* Whether packets of that total packet_pool_cost can be taken without waiting. */
bool channel_has_room(struct channel *channel, int64_t cost);

/* Sending without a copy: takes a packet of at most `largest` bytes, waiting for room; and posts it
 * once it is filled. One that is not posted goes back with packet_pool_release. */
ekman_status channel_take(struct channel *channel, size_t size, const char *what,
                          struct packet **packet);
ekman_status channel_post(struct channel *channel, struct peer_tag to, struct header header,
                          struct packet *packet);

/* Whoever will keep packets for long, unposted or untaken, first reserves their cost, and later
 * releases it. It is granted if there is room now, and a quarter of the budget stays unreserved. */
bool channel_reserve(struct channel *channel, int64_t cost);

/* The same for one who can wait for the room, in channel_take. */
bool channel_reserve_later(struct channel *channel, int64_t cost);

void channel_unreserve(struct channel *channel, int64_t cost);

/* Stops waiting for what was sent on a stream whose receivers have gone. */
void channel_forget(struct channel *channel, int tag);

/* Receiving. A letter holds one message at a time. */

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

/* The letter lasts as `owner`, which the channel must outlast. */
ekman_status channel_create_receiver(struct channel *channel, struct arena *owner,
                                     struct receiver **receiver);

/* Never waits. Drops the letter's last message and looks for the next, from one peer or from
 * CHANNEL_ANY. Once a message has begun to arrive, calls go on with that one. */
ekman_status channel_receive(struct receiver *receiver, struct peer_tag from, bool *arrived);

/* Takes in what has been sent on a stream before it is asked for, as far as half of the budget
 * allows, and goes on while it flows. That frees the senders at the speed of the network, in
 * whatever order they are ready. Such a stream is then received from named peers only. */
ekman_status channel_take_in(struct channel *channel, int tag);

/* Drops what has been taken in from a peer on a stream, or on MPI_ANY_TAG. */
void channel_discard(struct channel *channel, struct peer_tag from);

/* Drops the message early, and frees its buffer for other uses. */
void channel_release(struct receiver *receiver);

/* Waiting: `for (struct vigil v = {peer, what}; !done;) TRY(channel_wait(channel, &v));` */

struct wait_state {
    int peer; /* or CHANNEL_ANY, for whoever has yet to take the oldest packet */
    const char *what;
    double since;
    int64_t moves;
};

/* Makes progress, does the chore, and pauses. Fails past the time limit, or if the peer has left.
 */
ekman_status channel_wait(struct channel *channel, struct wait_state *wait);

/* Never waits. Takes back the buffers that have been received, and hears farewells. */
ekman_status channel_progress(struct channel *channel);

/* Waits for a message. */
ekman_status channel_await(struct receiver *receiver, struct peer_tag from, const char *what);

/* Requests. Their replies may be awaited in any order, each at the address that asking gave. */

ekman_status channel_ask(struct channel *channel, struct peer_tag to, struct header header,
                         const void *bytes, size_t size, const char *what, struct peer_tag *reply);

/* Never waits. `id` is that of the request's heading. */
ekman_status channel_reply(struct channel *channel, int peer, int32_t id, const void *bytes,
                           size_t size);

/* Finishing. */

/* Waits until all that was sent has been taken, and then until `peers` have heard the parting
 * `word`, which is not 0. What arrives meanwhile is dropped, and sending afterwards is an error. */
ekman_status channel_finish(struct channel *channel, const int *peers, size_t peer_count, int word);

/* A peer's parting word, or 0 if none has been heard. Nothing more will come from one that left. */
static inline int channel_close_notice(const struct channel *channel, int peer)
{
    return channel->close_notices[peer];
}

#endif
