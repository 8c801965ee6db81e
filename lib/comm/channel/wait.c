/* Waiting for peers, within the time limit, and taking leave of them. */
#include "comm/backoff.h"
#include "comm/channel/internal.h"

static ekman_status hear_close_notice(struct channel *channel, struct packet *packet,
                                      MPI_Request *request)
{
    /* A heading alone has arrived once it can be seen. */
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): channel_fetch began it */
    TRY(channel_check_mpi(channel, MPI_Wait(request, MPI_STATUS_IGNORE)));
    channel->close_notices[packet->peer] = packet->header.type;
    channel->departures++;
    for (size_t i = 0; i < channel->flying.count; i++) {
        if (channel->flying.items[i]->peer == packet->peer) {
            channel_stop_awaiting(channel, channel->flying.items[i]);
        }
    }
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
            TRY(hear_close_notice(channel, packet, &request));
        }
        TRY(channel_drop(channel, packet, request));
        channel->moves++;
    }
}

static int oldest_receiver(const struct channel *channel)
{
    for (size_t i = 0; i < channel->flying.count; i++) {
        if (!channel->flying.items[i]->forgotten) {
            return channel->flying.items[i]->peer;
        }
    }
    return channel->rank;
}

/* A chore that waits is not begun again meanwhile. */
static void do_hook(struct channel *channel)
{
    if (channel->hook.call != NULL && !channel->in_hook) {
        channel->in_hook = true;
        channel->moves += channel->hook.call(channel->hook.subject);
        channel->in_hook = false;
    }
}

ekman_status channel_wait(struct channel *channel, struct wait_state *wait)
{
    TRY(channel_check_whole(channel));
    if (wait->peer != CHANNEL_ANY && channel->close_notices[wait->peer] != 0 &&
        wait->moves == channel->moves) {
        return FAIL(&channel->fault, EKMAN_ERROR_TIMEOUT, "%s ended while %s waited for it %s",
                    channel_name(channel, wait->peer).text,
                    channel_name(channel, channel->rank).text, wait->what);
    }

    const double start = backoff_clock();
    TRY(channel_progress(channel));
    do_hook(channel);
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
        return channel_check_whole(channel);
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

static ekman_status flush(struct channel *channel, const char *what)
{
    for (struct wait_state wait = {.peer = CHANNEL_ANY, .what = what}; channel->awaited > 0;) {
        TRY(channel_wait(channel, &wait));
    }
    return EKMAN_OK;
}

/* Seconds for a bystander to hear a farewell. After that it is left for MPI to deliver. */
static const double BYSTANDERS_GRACE = 1;

/* One that is already in MPI_Finalize would never take its farewell. */
static ekman_status excuse(struct channel *channel, const int *optional_peers, size_t count)
{
    const double start = backoff_clock();
    for (struct wait_state wait = {.peer = CHANNEL_ANY, .what = "to hear that it has finished"};
         channel->awaited > 0 && backoff_clock() - start < BYSTANDERS_GRACE;) {
        TRY(channel_wait(channel, &wait));
    }
    for (size_t i = 0; i < channel->flying.count; i++) {
        for (size_t k = 0; k < count; k++) {
            if (channel->flying.items[i]->peer == optional_peers[k]) {
                channel_stop_awaiting(channel, channel->flying.items[i]);
            }
        }
    }
    return EKMAN_OK;
}

ekman_status channel_finish(struct channel *channel, const int *peers, size_t peer_count, int word)
{
    if (channel->finishing) {
        return EKMAN_OK;
    }
    channel->finishing = true;
    const ekman_status flushed = flush(channel, "to take its last messages");

    /* Even a rank that has given up says so, to spare the others their wait. */
    for (size_t i = 0; i < peer_count; i++) {
        if (peers[i] != channel->rank && channel->close_notices[peers[i]] == 0) {
            struct packet *packet;
            TRY(packet_pool_take(&channel->pool, 0, &packet));
            packet->peer = peers[i];
            packet->tag = TAG_CLOSE_NOTICE;
            packet->header.type = word;
            TRY(channel_launch(channel, packet));
        }
    }
    TRY(flushed);
    if (channel->optional_peers > 0) {
        TRY(excuse(channel, peers + peer_count - channel->optional_peers, channel->optional_peers));
    }
    return flush(channel, "to hear that it has finished");
}
