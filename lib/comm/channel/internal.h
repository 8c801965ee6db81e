/* Single packets, for the files that implement comm/channel/channel.h. */
#ifndef COMM_CHANNEL_INTERNAL_H
#define COMM_CHANNEL_INTERNAL_H

#include "comm/channel/channel.h"

enum {
    TAG_CLOSE_NOTICE = CHANNEL_TAGS,
    FIRST_REPLY_TAG,
    REPLY_TAGS = RUNTIME_LAST_TAG - FIRST_REPLY_TAG,
};

/* The first fails if the channel has had a fatal error. The second makes an MPI error fatal. */
ekman_status channel_check_fatal(struct channel *channel);
ekman_status channel_check_mpi(struct channel *channel, int result);

/* Hands a packet that has its peer and tag to MPI, or queues it if it is for this rank. */
ekman_status channel_start_send(struct channel *channel, struct packet *packet);

/* Frees the packets that MPI has done with, and keeps the others in the order of posting. */
ekman_status channel_reap(struct channel *channel);

/* Stops waiting for the sends to a peer, or CHANNEL_ANY, that have a tag, or MPI_ANY_TAG. */
void channel_stop_awaiting(struct channel *channel, struct peer_tag to);

/* Frees a packet, unless it was received early and still has two users: its queue and MPI. */
void channel_put_back(struct channel *channel, struct packet *packet);

/* Begins to receive the next packet, if there is one. It never waits for buffer space, because a
 * rank whose own sends fill its budget must still receive those of others. */
ekman_status channel_fetch(struct channel *channel, struct peer_tag from, struct packet **packet,
                           MPI_Request *request);

/* Begins to receive a packet that a probe has found. */
ekman_status channel_begin_receive(struct channel *channel, const MPI_Status *found,
                                   struct packet **packet, MPI_Request *request);

/* Gives up a packet, which is freed once MPI has completed `request`. */
ekman_status channel_drop(struct channel *channel, struct packet *packet, MPI_Request request);

#endif
