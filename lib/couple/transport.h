/* Carrying the messages of plans over the channel, from one group of ranks to another.
 *
 * What is carried is numbered *results*, each made of the same *parts*. Ranks are the site's, and a
 * failure is the channel's or the arena's. All calls are local. */
#ifndef COUPLE_TRANSPORT_H
#define COUPLE_TRANSPORT_H

#include "comm/channel/channel.h"
#include "couple/coupling.h"
#include "plan/strided_array.h"

struct message_part {
    const struct comm_pattern *pattern;
    int width;      /* doubles in a slot */
    int64_t offset; /* of its slots in a delivery */
};

/* The message of one part that goes to or comes from a peer. */
struct piece {
    size_t part;
    const struct message *message;
};

struct peer {
    int rank;
    LIST(struct piece) pieces;
    bool has_ended;

    /* Of one that sends: */
    struct receiver *receiver;
    bool is_unread; /* the letter has a packet that has yet to be unpacked */
    int64_t next;   /* the result that comes next */
    int64_t end;    /* once it has ended, the first that will not come */
};

typedef LIST(struct peer) peer_list;

/* A result that is arriving, or has. */
struct received_result {
    int64_t result;
    bool lacks; /* a sender had no values */
    double *slots;
};

struct transport {
    struct channel *channel;
    struct arena *memory;
    int tag;
    LIST(struct message_part) parts;
    peer_list peers[SIDES]; /* by the side that they are on, in the order of their first parts */

    int64_t wanted;   /* results before this one are dropped */
    int64_t capacity; /* how many, from that one on, may be taken in */
    int64_t size;     /* of a delivery, in doubles */
    LIST(struct received_result) received;
};

/* Adds a part, after `wanted` is set. `ranks` gives the site's for those of the traffic. */
ekman_status transport_add_part(struct transport *transport, const struct comm_pattern *pattern,
                                int width, const int *ranks, size_t *part);

/* Sends a result, from a field for each part; or, if `fields` is null, word that it lacks. It waits
 * only for room, and sets `*is_stuck` if only this rank could make that, by receiving. */
ekman_status transport_send(struct transport *transport, int64_t result,
                            const struct strided_array *fields, const char *what, bool *is_stuck);

/* Never waits. Takes in what has come of the results up to `last`, as far as there is capacity. */
ekman_status transport_collect(struct transport *transport, int64_t last, bool *moved);

/* The first peer that has yet to deliver all of a result, or null. */
const struct peer *transport_awaited(const struct transport *transport, int64_t result);

/* Once no peer is awaited. A rank without peers gets a delivery without slots. */
struct received_result transport_received(const struct transport *transport, int64_t result);

#endif
