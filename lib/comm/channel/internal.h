/* Single packets, for the files that implement comm/channel/channel.h. */
#ifndef COMM_CHANNEL_INTERNAL_H
#define COMM_CHANNEL_INTERNAL_H

#include "comm/channel/channel.h"

enum {
    TAG_CLOSE_NOTICE = CHANNEL_TAGS,
    FIRST_REPLY_TAG,
    REPLY_TAGS = RUNTIME_LAST_TAG - FIRST_REPLY_TAG,
};

/* Fails if the channel has broken down; and breaks it if a call of MPI has failed. */
ekman_status channel_check_whole(struct channel *channel);
ekman_status channel_check_mpi(struct channel *channel, int result);

/* Hands a packet that has its address to MPI, or queues it if it is for this rank. */
ekman_status channel_launch(struct channel *channel, struct packet *packet);

/* Takes back the packets that MPI has done with, and keeps the others in the order of posting. */
ekman_status channel_reap(struct channel *channel);

void channel_stop_awaiting(struct channel *channel, struct packet *packet);

void queue_add(struct packet_queue *queue, struct packet *packet);

/* The oldest packet on a stream, or on MPI_ANY_TAG; or null. The second takes it out. */
struct packet *queue_find(const struct packet_queue *queue, int tag);
struct packet *queue_take(struct packet_queue *queue, int tag);

/* Begins to receive the next packet, if there is one. That never waits for room: a rank whose own
 * sends fill its budget must still take those of others. */
ekman_status channel_fetch(struct channel *channel, struct peer_tag from, struct packet **packet,
                           MPI_Request *request);

/* The same, for a packet that a probe has found. */
ekman_status channel_begin_receive(struct channel *channel, const MPI_Status *found,
                                   struct packet **packet, MPI_Request *request);

/* Leaves a packet to MPI until it has arrived. */
ekman_status channel_drop(struct channel *channel, struct packet *packet, MPI_Request request);

#endif
