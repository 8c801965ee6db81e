/* Creating a channel, and moving its packets through MPI. Every send is synchronous. */
#include <stdio.h>

#include "base/numbers.h"
#include "comm/backoff.h"
#include "comm/channel/internal.h"

enum {
    ENVELOPE = offsetof(struct packet, bytes) - offsetof(struct packet, header),
    MIN_PACKETS = 2,
    EAGER_BYTES = 16 << 10, /* about what MPI delivers of a message before it is asked for */
    QUEUE_ENTRY_BYTES = 512,
};

ekman_status channel_check_fatal(struct channel *channel)
{
    return fault_copy(&channel->fault, &channel->fatal);
}

ekman_status channel_check_mpi(struct channel *channel, int result)
{
    if (result == MPI_SUCCESS) {
        return EKMAN_OK;
    }
    char reason[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(result, reason, &length);
    fault_record(&channel->fatal, EKMAN_ERROR_MPI, "MPI failed on %s: %s",
                 channel_name(channel, channel->rank).text, reason);
    (void)channel_check_fatal(channel);
    return EKMAN_ERROR_MPI;
}

ekman_status channel_move_fault(struct channel *channel, ekman_status status, struct fault *fault)
{
    if (status != EKMAN_OK) {
        (void)fault_move(fault, &channel->fault);
    }
    return status;
}

struct rank_name channel_name(const struct channel *channel, int rank)
{
    if (channel->name != NULL) {
        return channel->name(channel->hook.subject, rank);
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

void channel_stop_awaiting(struct channel *channel, struct peer_tag to)
{
    for (size_t i = 0; i < channel->in_flight.count; i++) {
        struct packet *packet = channel->in_flight.items[i];
        if ((to.peer == CHANNEL_ANY || packet->peer == to.peer) &&
            (to.tag == MPI_ANY_TAG || packet->tag == to.tag)) {
            stop_awaiting(channel, packet);
        }
    }
}

void channel_put_back(struct channel *channel, struct packet *packet)
{
    if (packet->arriving) {
        packet->arriving = false;
        channel->arriving--;
    } else {
        packet_pool_release(&channel->pool, packet);
    }
}

ekman_status channel_reap(struct channel *channel)
{
    int count = 0;
    channel->last_reaped = backoff_clock();
    if (channel->in_flight.count > 0) {
        TRY(channel_check_mpi(channel,
                              MPI_Testsome((int)channel->requests.count, channel->requests.items,
                                           &count, channel->completed.items, MPI_STATUSES_IGNORE)));
    }
    if (count <= 0) {
        return EKMAN_OK;
    }

    size_t kept = 0;
    for (size_t i = 0; i < channel->in_flight.count; i++) {
        struct packet *packet = channel->in_flight.items[i];
        if (channel->requests.items[i] == MPI_REQUEST_NULL) {
            stop_awaiting(channel, packet);
            channel_put_back(channel, packet);
            channel->moves++;
        } else {
            channel->in_flight.items[kept] = packet;
            channel->requests.items[kept++] = channel->requests.items[i];
        }
    }
    channel->in_flight.count = channel->requests.count = kept;
    return EKMAN_OK;
}

/* MPI may still touch a packet that is in flight, so if there is one, the memory is never freed.
 * Nor is a communicator on which more may arrive: MPI would pass that to its next one. */
static void destroy(void *subject)
{
    struct channel *channel = subject;
    const bool running = runtime_mpi_is_running();
    if (running && channel->comm != MPI_COMM_NULL && channel_reap(channel) == EKMAN_OK &&
        channel->in_flight.count == 0 && !channel->is_cut_short) {
        MPI_Comm_free(&channel->comm);
    }
    if (!running || channel->in_flight.count == 0) {
        arena_destroy(channel->memory);
    }
}

void channel_set_memory_limit(struct channel *channel, int64_t memory_limit, int min_packets)
{
    channel->pool.memory_limit = memory_limit;
    channel->largest = PACKET_POOL_LARGEST;
    while (packet_pool_cost(channel->largest) >
           MAX(memory_limit / min_packets, packet_pool_cost(0))) {
        channel->largest /= 2;
    }
}

ekman_status channel_create(ekman_runtime *runtime, struct arena *owner, int64_t memory_limit,
                            struct channel **channel)
{
    struct channel *made;
    TRY(ALLOCATE(owner, made, 1));
    *made = (struct channel){.time_limit = runtime->time_limit,
                             .rank = runtime->rank,
                             .size = runtime->size,
                             .comm = MPI_COMM_NULL};
    TRY(ALLOCATE_ZEROED(owner, made->close_notices, made->size));
    made->memory = made->pool.memory = arena_create_root(&made->fault);
    TRY(ARENA_STATUS(made->memory));
    TRY(arena_defer(owner, destroy, made));
    channel_set_memory_limit(made, memory_limit, MIN_PACKETS);

    TRY(runtime_agree(runtime));
    *channel = made;
    return runtime->size > 1 ? runtime_check_mpi(runtime, MPI_Comm_dup(runtime->comm, &made->comm))
                             : EKMAN_OK;
}

static ekman_status reserve_request(struct channel *channel)
{
    const size_t count = channel->in_flight.count + 1;
    TRY(LIST_RESERVE(channel->memory, channel->in_flight, count));
    TRY(LIST_RESERVE(channel->memory, channel->requests, count));
    return LIST_RESERVE(channel->memory, channel->completed, count);
}

ekman_status channel_start_send(struct channel *channel, struct packet *packet)
{
    if (packet->peer == channel->rank) {
        packet_queue_add(&channel->own, packet);
    } else {
        TRY(reserve_request(channel));
        TRY(channel_check_mpi(channel,
                              MPI_Issend(&packet->header, (int)(ENVELOPE + packet->size), MPI_BYTE,
                                         packet->peer, packet->tag, channel->comm,
                                         &channel->requests.items[channel->requests.count])));
        channel->requests.count++;
        channel->in_flight.items[channel->in_flight.count++] = packet;
    }
    channel->awaited++;
    channel->backlog += backlog_of(packet);
    return EKMAN_OK;
}

/* Returns the oldest packet with a tag that this rank has sent to itself, or null. */
static struct packet *take_own(struct channel *channel, int tag)
{
    struct packet *packet = packet_queue_take(&channel->own, tag);
    if (packet != NULL) {
        stop_awaiting(channel, packet);
    }
    return packet;
}

void channel_forget(struct channel *channel, int tag)
{
    for (struct packet *packet; (packet = take_own(channel, tag)) != NULL;) {
        packet_pool_release(&channel->pool, packet);
    }
    channel_stop_awaiting(channel, (struct peer_tag){CHANNEL_ANY, tag});
}

ekman_status channel_fetch(struct channel *channel, struct peer_tag from, struct packet **packet,
                           MPI_Request *request)
{
    const bool own = from.peer == channel->rank;
    *packet = own || from.peer == CHANNEL_ANY ? take_own(channel, from.tag) : NULL;
    int found = 0;
    MPI_Status status;
    if (*packet == NULL && !own && channel->size > 1) {
        TRY(channel_check_mpi(channel,
                              MPI_Iprobe(from.peer, from.tag, channel->comm, &found, &status)));
    }
    return found ? channel_begin_receive(channel, &status, packet, request) : EKMAN_OK;
}

ekman_status channel_begin_receive(struct channel *channel, const MPI_Status *found,
                                   struct packet **packet, MPI_Request *request)
{
    int count = 0;
    MPI_Get_count(found, MPI_BYTE, &count);
    TRY(packet_pool_take(&channel->pool, (size_t)count - ENVELOPE, packet));
    (*packet)->peer = found->MPI_SOURCE;
    (*packet)->tag = found->MPI_TAG;
    (*packet)->forgotten = true;
    return channel_check_mpi(channel,
                             MPI_Irecv(&(*packet)->header, count, MPI_BYTE, found->MPI_SOURCE,
                                       found->MPI_TAG, channel->comm, request));
}

ekman_status channel_drop(struct channel *channel, struct packet *packet, MPI_Request request)
{
    if (request == MPI_REQUEST_NULL) {
        packet_pool_release(&channel->pool, packet);
        return EKMAN_OK;
    }
    TRY(reserve_request(channel));
    channel->in_flight.items[channel->in_flight.count++] = packet;
    channel->requests.items[channel->requests.count++] = request;
    return EKMAN_OK;
}
