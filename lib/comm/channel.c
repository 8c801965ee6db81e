/* The channel. A stream is an MPI tag, and every send is synchronous. */
#include "comm/channel.h"

#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "comm/patience.h"

enum {
    STREAM_FAREWELL = CHANNEL_STREAMS,
    FIRST_REPLY_STREAM,
    REPLY_STREAMS = RUNTIME_LAST_TAG - FIRST_REPLY_STREAM,

    ENVELOPE = offsetof(struct packet, bytes) - offsetof(struct packet, heading),
    LEAST_PACKETS = 2,
    MOST_AWAITED = 4096,    /* MPI searches its queues one message at a time */
    EAGER_BYTES = 16 << 10, /* about what MPI delivers of a message before it is asked for */
    QUEUE_ENTRY_BYTES = 512,
};

/* Seconds. Looking for finished sends takes time in proportion to their number. */
static const double REAP_INTERVAL = 200e-6;

static ekman_status break_down(struct channel *channel)
{
    return FAIL(&channel->fault, channel->breakage.status, "%s", channel->breakage.message);
}

static ekman_status check_whole(struct channel *channel)
{
    return channel->breakage.status == EKMAN_OK ? EKMAN_OK : break_down(channel);
}

static ekman_status check_mpi(struct channel *channel, int result)
{
    if (result == MPI_SUCCESS) {
        return EKMAN_OK;
    }
    char reason[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(result, reason, &length);
    fault_record(&channel->breakage, EKMAN_ERROR_MPI, "MPI failed on %s: %s",
                 channel_name(channel, channel->rank).text, reason);
    (void)break_down(channel);
    return EKMAN_ERROR_MPI;
}

ekman_status channel_pass(struct channel *channel, ekman_status status, struct fault *fault)
{
    if (status != EKMAN_OK && channel->fault.status != EKMAN_OK) {
        fault_record(fault, channel->fault.status, "%s", channel->fault.message);
        channel->fault.status = EKMAN_OK;
    }
    return status;
}

struct rank_name channel_name(const struct channel *channel, int rank)
{
    if (channel->name != NULL) {
        return channel->name(channel->chore.subject, rank);
    }
    struct rank_name name;
    (void)snprintf(name.text, sizeof name.text, "rank %d", rank);
    return name;
}

static int64_t backlog_of(const struct packet *packet)
{
    return (int64_t)MIN(packet->size, EAGER_BYTES) + QUEUE_ENTRY_BYTES;
}

static void stop_awaiting(struct channel *channel, struct packet *packet)
{
    if (!packet->forgotten) {
        packet->forgotten = true;
        channel->awaited--;
        channel->backlog -= backlog_of(packet);
    }
}

/* Takes back the packets that MPI has done with, and keeps the others in the order of posting. */
static ekman_status reap(struct channel *channel)
{
    int count = 0;
    channel->last_reaped = patience_clock();
    if (channel->flying.count > 0) {
        TRY(check_mpi(channel,
                      MPI_Testsome((int)channel->requests.count, channel->requests.items, &count,
                                   channel->completed.items, MPI_STATUSES_IGNORE)));
    }
    if (count <= 0) {
        return EKMAN_OK;
    }

    size_t kept = 0;
    for (size_t i = 0; i < channel->flying.count; i++) {
        struct packet *packet = channel->flying.items[i];
        if (channel->requests.items[i] == MPI_REQUEST_NULL) {
            stop_awaiting(channel, packet);
            pool_give_back(&channel->pool, packet);
            channel->moves++;
        } else {
            channel->flying.items[kept] = packet;
            channel->requests.items[kept++] = channel->requests.items[i];
        }
    }
    channel->flying.count = channel->requests.count = kept;
    return EKMAN_OK;
}

/* MPI may still touch a packet that is flying, so if there is one, the memory is never freed. */
static void destroy(void *subject)
{
    struct channel *channel = subject;
    const bool running = runtime_mpi_is_running();
    if (running && channel->comm != MPI_COMM_NULL && reap(channel) == EKMAN_OK &&
        channel->flying.count == 0) {
        MPI_Comm_free(&channel->comm);
    }
    if (!running || channel->flying.count == 0) {
        arena_destroy(channel->memory);
    }
}

void channel_set_budget(struct channel *channel, int64_t budget, int least_packets)
{
    channel->pool.budget = budget;
    channel->largest = POOL_LARGEST;
    while (pool_cost(channel->largest) > MAX(budget / least_packets, pool_cost(0))) {
        channel->largest /= 2;
    }
}

ekman_status channel_create(ekman_runtime *runtime, struct arena *owner, int64_t budget,
                            struct channel **channel)
{
    struct channel *made;
    TRY(ALLOCATE(owner, made, 1));
    *made = (struct channel){.time_limit = runtime->time_limit,
                             .rank = runtime->rank,
                             .size = runtime->size,
                             .comm = MPI_COMM_NULL};
    TRY(ALLOCATE_ZEROED(owner, made->farewells, made->size));
    made->memory = made->pool.memory = arena_create_root(&made->fault);
    TRY(ARENA_STATUS(made->memory));
    TRY(arena_defer(owner, destroy, made));
    channel_set_budget(made, budget, LEAST_PACKETS);

    TRY(runtime_agree(runtime));
    *channel = made;
    return runtime->size > 1 ? runtime_check_mpi(runtime, MPI_Comm_dup(runtime->comm, &made->comm))
                             : EKMAN_OK;
}

static ekman_status make_room_to_fly(struct channel *channel)
{
    const size_t count = channel->flying.count + 1;
    TRY(LIST_RESERVE(channel->memory, channel->flying, count));
    TRY(LIST_RESERVE(channel->memory, channel->requests, count));
    return LIST_RESERVE(channel->memory, channel->completed, count);
}

static ekman_status launch(struct channel *channel, struct packet *packet)
{
    packet->next = NULL;
    if (packet->peer == channel->rank) {
        *(channel->first_own != NULL ? &channel->last_own->next : &channel->first_own) = packet;
        channel->last_own = packet;
    } else {
        TRY(make_room_to_fly(channel));
        TRY(check_mpi(channel, MPI_Issend(&packet->heading, (int)(ENVELOPE + packet->size),
                                          MPI_BYTE, packet->peer, packet->stream, channel->comm,
                                          &channel->requests.items[channel->requests.count])));
        channel->requests.count++;
        channel->flying.items[channel->flying.count++] = packet;
    }
    channel->awaited++;
    channel->backlog += backlog_of(packet);
    return EKMAN_OK;
}

static ekman_status check_open(struct channel *channel, int peer)
{
    TRY(check_whole(channel));
    if (channel->finishing) {
        return FAIL(&channel->fault, EKMAN_ERROR_ARGUMENT, "%s cannot send after it has finished",
                    channel_name(channel, channel->rank).text);
    }
    if (channel->farewells[peer] != 0) {
        return FAIL(&channel->fault, EKMAN_ERROR_TIMEOUT, "%s has ended, but %s has more for it",
                    channel_name(channel, peer).text, channel_name(channel, channel->rank).text);
    }
    return EKMAN_OK;
}

ekman_status channel_post(struct channel *channel, struct address to, struct heading heading,
                          struct packet *packet)
{
    packet->peer = to.peer;
    packet->stream = to.stream;
    packet->heading = heading;
    ekman_status status = check_open(channel, to.peer);
    status = status == EKMAN_OK ? launch(channel, packet) : status;
    if (status != EKMAN_OK) {
        pool_give_back(&channel->pool, packet);
    }
    return status;
}

/* MPI keeps the start of each message at its receiver, asked for or not. So that a crowd cannot
 * fill a receiver with those, each of its ranks keeps to a share of one budget. */
static bool has_room(const struct channel *channel, int64_t cost)
{
    const bool crowds =
        channel->crowd > 0 && (channel->awaited >= MOST_AWAITED ||
                               channel->backlog * channel->crowd > channel->pool.budget);
    return channel->pool.used + cost <= channel->pool.budget && !crowds;
}

bool channel_has_room(struct channel *channel, int64_t cost)
{
    return reap(channel) == EKMAN_OK && has_room(channel, cost);
}

bool channel_reserve(struct channel *channel, int64_t cost)
{
    const bool granted =
        channel->reserved + cost <= channel->pool.budget / 4 * 3 && channel_has_room(channel, cost);
    channel->reserved += granted ? cost : 0;
    return granted;
}

void channel_unreserve(struct channel *channel, int64_t cost)
{
    channel->reserved -= cost;
}

static ekman_status take_at_once(struct channel *channel, size_t size, struct packet **packet)
{
    if (!pool_has_idle(&channel->pool, size) &&
        patience_clock() - channel->last_reaped > REAP_INTERVAL) {
        TRY(reap(channel));
    }
    return pool_take(&channel->pool, size, packet);
}

ekman_status channel_take(struct channel *channel, size_t size, const char *what,
                          struct packet **packet)
{
    /* With nothing on its way, no wait could make room. */
    for (struct vigil vigil = {.peer = CHANNEL_ANY, .what = what};
         !has_room(channel, pool_cost(size)) && channel->awaited > 0;) {
        TRY(channel_wait(channel, &vigil));
    }
    return take_at_once(channel, size, packet);
}

/* Waits for room unless `what` is null. */
static ekman_status send_in_packets(struct channel *channel, struct address to,
                                    struct heading heading, const unsigned char *bytes, size_t size,
                                    const char *what)
{
    size_t sent = 0;
    do {
        struct packet *packet;
        const size_t part = MIN(size - sent, channel->largest);
        TRY(what != NULL ? channel_take(channel, part, what, &packet)
                         : take_at_once(channel, part, &packet));
        if (part > 0) {
            memcpy(packet->bytes, bytes + sent, part);
        }
        sent += part;
        packet->remaining = (int64_t)(size - sent);
        TRY(channel_post(channel, to, heading, packet));
    } while (sent < size);
    return EKMAN_OK;
}

ekman_status channel_send(struct channel *channel, struct address to, struct heading heading,
                          const void *bytes, size_t size, const char *what)
{
    return send_in_packets(channel, to, heading, bytes, size, what);
}

ekman_status channel_notify(struct channel *channel, struct address to, struct heading heading,
                            const void *bytes, size_t size)
{
    return channel->farewells[to.peer] == 0
               ? send_in_packets(channel, to, heading, bytes, size, NULL)
               : EKMAN_OK;
}

static struct address reply_address(int peer, int32_t id)
{
    return (struct address){peer, FIRST_REPLY_STREAM + id};
}

ekman_status channel_ask(struct channel *channel, struct address to, struct heading heading,
                         const void *bytes, size_t size, const char *what, struct address *reply)
{
    heading.id = channel->last_id = (channel->last_id + 1) % REPLY_STREAMS;
    *reply = reply_address(to.peer, heading.id);
    return channel_send(channel, to, heading, bytes, size, what);
}

ekman_status channel_reply(struct channel *channel, int peer, int32_t id, const void *bytes,
                           size_t size)
{
    return channel_notify(channel, reply_address(peer, id), (struct heading){.id = id}, bytes,
                          size);
}

/* The oldest packet on a stream, or on any, that this rank has sent to itself; or null. */
static struct packet *take_own(struct channel *channel, int stream)
{
    struct packet *before = NULL;
    struct packet *packet = channel->first_own;
    for (; packet != NULL && stream != MPI_ANY_TAG && packet->stream != stream;
         packet = packet->next) {
        before = packet;
    }
    if (packet != NULL) {
        *(before != NULL ? &before->next : &channel->first_own) = packet->next;
        channel->last_own = packet == channel->last_own ? before : channel->last_own;
        stop_awaiting(channel, packet);
    }
    return packet;
}

void channel_forget(struct channel *channel, int stream)
{
    for (struct packet *packet; (packet = take_own(channel, stream)) != NULL;) {
        pool_give_back(&channel->pool, packet);
    }
    for (size_t i = 0; i < channel->flying.count; i++) {
        if (channel->flying.items[i]->stream == stream) {
            stop_awaiting(channel, channel->flying.items[i]);
        }
    }
}

/* Begins to receive the next packet, if there is one. That never waits for room: a rank whose own
 * sends fill its budget must still take those of others. */
static ekman_status fetch(struct channel *channel, struct address from, struct packet **packet,
                          MPI_Request *request)
{
    const bool own = from.peer == channel->rank;
    *packet = own || from.peer == CHANNEL_ANY ? take_own(channel, from.stream) : NULL;
    int found = 0;
    MPI_Status status;
    if (*packet == NULL && !own && channel->size > 1) {
        TRY(check_mpi(channel, MPI_Iprobe(from.peer, from.stream, channel->comm, &found, &status)));
    }
    if (!found) {
        return EKMAN_OK;
    }

    int count = 0;
    MPI_Get_count(&status, MPI_BYTE, &count);
    TRY(pool_take(&channel->pool, (size_t)count - ENVELOPE, packet));
    (*packet)->peer = status.MPI_SOURCE;
    (*packet)->stream = status.MPI_TAG;
    (*packet)->forgotten = true;
    return check_mpi(channel, MPI_Irecv(&(*packet)->heading, count, MPI_BYTE, status.MPI_SOURCE,
                                        status.MPI_TAG, channel->comm, request));
}

/* Leaves a packet to MPI until it has arrived. */
static ekman_status drop(struct channel *channel, struct packet *packet, MPI_Request request)
{
    if (request == MPI_REQUEST_NULL) {
        pool_give_back(&channel->pool, packet);
        return EKMAN_OK;
    }
    TRY(make_room_to_fly(channel));
    channel->flying.items[channel->flying.count++] = packet;
    channel->requests.items[channel->requests.count++] = request;
    return EKMAN_OK;
}

void channel_release(struct letter *letter)
{
    if (letter->packet != NULL) {
        (void)drop(letter->channel, letter->packet, letter->request);
    }
    arena_free(letter->joined.items);
    *letter = (struct letter){.peer = letter->peer,
                              .heading = letter->heading,
                              .channel = letter->channel,
                              .request = MPI_REQUEST_NULL};
}

static void release_action(void *letter)
{
    channel_release(letter);
}

ekman_status channel_create_letter(struct channel *channel, struct arena *owner,
                                   struct letter **letter)
{
    TRY(ALLOCATE(owner, *letter, 1));
    **letter = (struct letter){.channel = channel, .request = MPI_REQUEST_NULL};
    return arena_defer(owner, release_action, *letter);
}

/* Adds the packet that has arrived to the message. That of a single packet is not copied. */
static ekman_status open_packet(struct letter *letter)
{
    struct channel *channel = letter->channel;
    const struct packet *packet = letter->packet;
    channel->moves++;
    letter->peer = packet->peer;
    letter->heading = packet->heading;
    letter->begun = packet->remaining > 0;
    letter->bytes = packet->bytes;
    letter->size = letter->joined.count + packet->size;
    if (letter->begun || letter->joined.count > 0) {
        TRY(LIST_RESERVE(channel->memory, letter->joined,
                         letter->size + (size_t)packet->remaining));
        memcpy(letter->joined.items + letter->joined.count, packet->bytes, packet->size);
        letter->joined.count = letter->size;
        letter->bytes = letter->joined.items;
        pool_give_back(&channel->pool, letter->packet);
        letter->packet = NULL;
    }
    return EKMAN_OK;
}

ekman_status channel_receive(struct letter *letter, struct address from, bool *arrived)
{
    struct channel *channel = letter->channel;
    *arrived = false;
    if (!letter->begun) {
        channel_release(letter);
    }
    while (!*arrived) {
        if (letter->packet == NULL) {
            from.peer = letter->begun ? letter->peer : from.peer;
            TRY(fetch(channel, from, &letter->packet, &letter->request));
        }
        if (letter->packet == NULL) {
            return EKMAN_OK;
        }

        letter->begun = true;
        int whole = letter->request == MPI_REQUEST_NULL;
        TRY(whole ? EKMAN_OK
                  : check_mpi(channel, MPI_Test(&letter->request, &whole, MPI_STATUS_IGNORE)));
        if (!whole) {
            return EKMAN_OK;
        }
        TRY(open_packet(letter));
        *arrived = !letter->begun;
    }
    return EKMAN_OK;
}

static ekman_status hear_farewell(struct channel *channel, struct packet *packet,
                                  MPI_Request *request)
{
    /* A heading alone has arrived once it can be seen. */
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): fetch began it */
    TRY(check_mpi(channel, MPI_Wait(request, MPI_STATUS_IGNORE)));
    channel->farewells[packet->peer] = packet->heading.type;
    channel->departures++;
    for (size_t i = 0; i < channel->flying.count; i++) {
        if (channel->flying.items[i]->peer == packet->peer) {
            stop_awaiting(channel, channel->flying.items[i]);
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
        TRY(fetch(channel, from, &packet, &request));
        if (packet == NULL) {
            return reap(channel);
        }
        TRY(packet->stream == STREAM_FAREWELL ? hear_farewell(channel, packet, &request)
                                              : EKMAN_OK);
        TRY(drop(channel, packet, request));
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
    TRY(check_whole(channel));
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
        return break_down(channel);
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
            TRY(launch(channel, packet));
        }
    }
    return flushed == EKMAN_OK ? flush(channel, "to hear that it has finished") : flushed;
}
