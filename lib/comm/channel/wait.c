/* Waiting for peers within the time limit, and closing the channel. */
#include <math.h>

#include "comm/backoff.h"
#include "comm/channel/internal.h"

/* After this many seconds, a close notice to an optional peer is left for MPI to deliver. */
static const double OPTIONAL_PEER_WAIT = 1;

static ekman_status receive_close_notice(struct channel *channel, struct packet *packet,
                                         MPI_Request *request)
{
    /* A message without bytes has arrived once a probe can see it. */
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): channel_fetch began it */
    TRY(channel_check_mpi(channel, MPI_Wait(request, MPI_STATUS_IGNORE)));
    channel->close_notices[packet->peer] = packet->header.type;
    channel->closed_peers++;
    channel_stop_awaiting(channel, (struct peer_tag){packet->peer, MPI_ANY_TAG});
    return EKMAN_OK;
}

ekman_status channel_progress(struct channel *channel)
{
    const struct peer_tag from = {CHANNEL_ANY, channel->finishing ? MPI_ANY_TAG : TAG_CLOSE_NOTICE};
    for (;;) {
        struct packet *packet;
        MPI_Request request = MPI_REQUEST_NULL;
        TRY(channel_fetch(channel, from, &packet, &request));
        if (packet == NULL) {
            return channel_reap(channel);
        }
        if (packet->tag == TAG_CLOSE_NOTICE) {
            TRY(receive_close_notice(channel, packet, &request));
        }
        TRY(channel_drop(channel, packet, request));
        channel->moves++;
    }
}

static int oldest_receiver(const struct channel *channel)
{
    for (size_t i = 0; i < channel->in_flight.count; i++) {
        if (!channel->in_flight.items[i]->forgotten) {
            return channel->in_flight.items[i]->peer;
        }
    }
    return channel->rank;
}

/* A hook that itself waits is not entered again meanwhile. */
static void run_hook(struct channel *channel)
{
    if (channel->hook.call != NULL && !channel->in_hook) {
        channel->in_hook = true;
        channel->moves += channel->hook.call(channel->hook.subject);
        channel->in_hook = false;
    }
}

ekman_status channel_wait(struct channel *channel, struct wait_state *wait)
{
    TRY(channel_check_fatal(channel));
    if (wait->peer != CHANNEL_ANY && channel->close_notices[wait->peer] != 0 &&
        wait->moves == channel->moves) {
        return FAIL(&channel->fault, EKMAN_ERROR_TIMEOUT, "%s ended while %s waited for it %s",
                    channel_name(channel, wait->peer).text,
                    channel_name(channel, channel->rank).text, wait->what);
    }

    const double start = backoff_clock();
    TRY(channel_progress(channel));
    run_hook(channel);
    if (wait->since == 0 || wait->moves != channel->moves) {
        wait->since = backoff_clock();
        wait->moves = channel->moves;
    }

    const double waited = backoff_clock() - wait->since;
    if (channel->time_limit > 0 && waited > channel->time_limit) {
        const int peer = wait->peer != CHANNEL_ANY ? wait->peer : oldest_receiver(channel);
        fault_record(&channel->fatal, EKMAN_ERROR_TIMEOUT, "%s waited %.3g s for %s %s",
                     channel_name(channel, channel->rank).text, channel->time_limit,
                     channel_name(channel, peer).text, wait->what);
        return channel_check_fatal(channel);
    }
    backoff_pause(waited, PACE_RELAXED);
    channel->seconds_waited += backoff_clock() - start;
    return EKMAN_OK;
}

ekman_status channel_await(struct receiver *receiver, struct peer_tag from, const char *what)
{
    for (struct wait_state wait = {.peer = from.peer, .what = what};;) {
        bool arrived;
        TRY(channel_receive(receiver, from, &arrived));
        if (arrived) {
            return EKMAN_OK;
        }
        TRY(channel_wait(receiver->channel, &wait));
    }
}

/* Waits until all that was sent has been received, or until `seconds` have passed. */
static ekman_status flush(struct channel *channel, double seconds, const char *what)
{
    const double deadline = backoff_clock() + seconds;
    for (struct wait_state wait = {.peer = CHANNEL_ANY, .what = what};
         channel->awaited > 0 && backoff_clock() < deadline;) {
        TRY(channel_wait(channel, &wait));
    }
    return EKMAN_OK;
}

ekman_status channel_finish(struct channel *channel, const int *peers, size_t peer_count,
                            size_t optional_count, int reason)
{
    static const char CLOSING[] = "to receive the notice that it has finished";
    if (channel->finishing) {
        return EKMAN_OK;
    }
    channel->finishing = true;
    const ekman_status flushed = flush(channel, HUGE_VAL, "to receive its last messages");

    /* Even a rank that has given up sends the notice, to spare the others their wait. */
    for (size_t i = 0; i < peer_count; i++) {
        if (peers[i] != channel->rank && channel->close_notices[peers[i]] == 0) {
            struct packet *packet;
            TRY(packet_pool_take(&channel->pool, 0, &packet));
            packet->peer = peers[i];
            packet->tag = TAG_CLOSE_NOTICE;
            packet->header.type = reason;
            TRY(channel_start_send(channel, packet));
        }
    }
    TRY(flushed);

    /* An optional peer that is already in MPI_Finalize would never receive its notice. */
    TRY(flush(channel, OPTIONAL_PEER_WAIT, CLOSING));
    for (size_t i = peer_count - optional_count; i < peer_count; i++) {
        channel_stop_awaiting(channel, (struct peer_tag){peers[i], MPI_ANY_TAG});
    }
    return flush(channel, HUGE_VAL, CLOSING);
}
