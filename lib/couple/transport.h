/* Sending the messages of plans over the channel, from one group of ranks to another.
 *
 * Each period's field is made of the same parts, one for each plan. Peers have the cluster's ranks,
 * and a failure is recorded in the channel or in the arena. All calls are local. */
#ifndef COUPLE_TRANSPORT_H
#define COUPLE_TRANSPORT_H

#include "comm/channel/channel.h"
#include "couple/coupling.h"
#include "plan/strided_array.h"

struct message_part {
    const struct comm_pattern *pattern;
    int width;                   /* doubles in a slot */
    int64_t offset;              /* of its slots in a received field */
    struct strided_array source; /* the values that are sent next */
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

    /* The rest is for a peer that sends. */
    struct receiver *receiver;
    bool is_unread; /* the receiver has a packet that has yet to be unpacked */
    int64_t next;   /* the period that comes next */
    int64_t end;    /* once it has ended, the first that will not come */
};

typedef LIST(struct peer) peer_list;

/* The field of a period, while it arrives and afterwards. */
struct received_field {
    int64_t period;
    bool is_absent; /* a sender had no values */
    double *slots;
};

struct transport {
    struct channel *channel;
    struct arena *memory;
    int tag;
    const int *ranks; /* the cluster's rank for each rank of the plans */
    LIST(struct message_part) parts;
    peer_list peers[SIDES]; /* by the side that they are on, in the order of their first parts */

    int64_t wanted;   /* periods before this one are dropped */
    int64_t capacity; /* how many, from that one on, may be stored */
    int64_t size;     /* of a received field, in doubles */
    LIST(struct received_field) received;
};

/* Adds a part, once the members up to `capacity` are set. */
ekman_status transport_add_part(struct transport *transport, const struct comm_pattern *pattern,
                                int width);

/* Sends the parts' sources as the field of a period. It waits only for buffer space. If this rank
 * alone could free that, by receiving, it returns EKMAN_ERROR_LIMIT and records no failure. */
ekman_status transport_send(struct transport *transport, int64_t period, const char *what);

/* Never waits. Notifies the receivers that a period has no field. */
ekman_status transport_send_absent(struct transport *transport, int64_t period);

/* Never waits. Stores what has arrived of the periods up to `last`, as far as capacity allows. */
ekman_status transport_collect(struct transport *transport, int64_t last, bool *moved);

/* The first peer whose part of a period has not arrived in full, or null. */
const struct peer *transport_awaited(const struct transport *transport, int64_t period);

/* Call it once no peer is awaited. A rank without peers gets a field without slots. */
struct received_field transport_received(const struct transport *transport, int64_t period);

#endif
