/* Waiting for peers, within the time limit, and taking leave of them. */
#include "comm/channel/internal.h"
#include "comm/backoff.h"

static ekman_status hear_farewell(struct channel *channel, struct packet *packet,
                                  MPI_Request *request)
{
    /* A heading alone has arrived once it can be seen. */
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): channel_fetch began it */
    TRY(channel_check_mpi(channel, MPI_Wait(request, MPI_STATUS_IGNORE)));
    channel->farewells[packet->peer] = packet->heading.type;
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
    const struct address from = {CHANNEL_ANY, channel->finishing ? MPI_ANY_TAG : STREAM_FAREWELL};
    for (;;) {
        struct packet *packet;
        MPI_Request request = MPI_REQUEST_NULL;
        TRY(channel_fetch(channel, from, &packet, &request));
        if (packet == NULL) {
            return channel_reap(channel);
        }
        TRY(packet->stream == STREAM_FAREWELL ? hear_farewell(channel, packet, &request)
                                              : EKMAN_OK);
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
static void do_chore(struct channel *channel)
{
    if (channel->chore.call != NULL && !channel->in_chore) {
        channel->in_chore = true;
        channel->moves += channel->chore.call(channel->chore.subject);
        channel->in_chore = false;
    }
}

ekman_status channel_wait(struct channel *channel, struct vigil *vigil)
{
    TRY(channel_check_whole(channel));
    if (vigil->peer != CHANNEL_ANY && channel->farewells[vigil->peer] != 0 &&
        vigil->moves == channel->moves) {
        return FAIL(&channel->fault, EKMAN_ERROR_TIMEOUT, "%s ended while %s waited for it %s",
                    channel_name(channel, vigil->peer).text,
                    channel_name(channel, channel->rank).text, vigil->what);
    }

    const double start = patience_clock();
    TRY(channel_progress(channel));
    do_chore(channel);
    if (vigil->since == 0 || vigil->moves != channel->moves) {
        vigil->since = patience_clock();
        vigil->moves = channel->moves;
    }

    const double waited = patience_clock() - vigil->since;
    if (channel->time_limit > 0 && waited > channel->time_limit) {
        const int peer = vigil->peer != CHANNEL_ANY ? vigil->peer : oldest_receiver(channel);
        fault_record(&channel->breakage, EKMAN_ERROR_TIMEOUT, "%s waited %.3g s for %s %s",
                     channel_name(channel, channel->rank).text, channel->time_limit,
                     channel_name(channel, peer).text, vigil->what);
        return channel_check_whole(channel);
    }
    patience_pause(waited, PACE_RELAXED);
    channel->seconds_waited += patience_clock() - start;
    return EKMAN_OK;
}

ekman_status channel_await(struct letter *letter, struct address from, const char *what)
{
    for (struct vigil vigil = {.peer = from.peer, .what = what};;) {
        bool arrived;
        TRY(channel_receive(letter, from, &arrived));
        if (arrived) {
            return EKMAN_OK;
        }
        TRY(channel_wait(letter->channel, &vigil));
    }
}

static ekman_status flush(struct channel *channel, const char *what)
{
    for (struct vigil vigil = {.peer = CHANNEL_ANY, .what = what}; channel->awaited > 0;) {
        TRY(channel_wait(channel, &vigil));
    }
    return EKMAN_OK;
}

/* Seconds for a bystander to hear a farewell. After that it is left for MPI to deliver. */
static const double BYSTANDERS_GRACE = 1;

/* One that is already in MPI_Finalize would never take its farewell. */
static ekman_status excuse(struct channel *channel, const int *bystanders, size_t count)
{
    const double start = patience_clock();
    for (struct vigil vigil = {.peer = CHANNEL_ANY, .what = "to hear that it has finished"};
         channel->awaited > 0 && patience_clock() - start < BYSTANDERS_GRACE;) {
        TRY(channel_wait(channel, &vigil));
    }
    for (size_t i = 0; i < channel->flying.count; i++) {
        for (size_t k = 0; k < count; k++) {
            if (channel->flying.items[i]->peer == bystanders[k]) {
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
        if (peers[i] != channel->rank && channel->farewells[peers[i]] == 0) {
            struct packet *packet;
            TRY(pool_take(&channel->pool, 0, &packet));
            packet->peer = peers[i];
            packet->stream = STREAM_FAREWELL;
            packet->heading.type = word;
            TRY(channel_launch(channel, packet));
        }
    }
    TRY(flushed);
    if (channel->bystanders > 0) {
        TRY(excuse(channel, peers + peer_count - channel->bystanders, channel->bystanders));
    }
    return flush(channel, "to hear that it has finished");
}
