/* Reading records for a context, ahead of time. A record is read slab by slab, and each slab is cut
 * into packets for the ranks that need it. */
#include "server/prefetch.h"

#include <stdio.h>
#include <string.h>

#include "server/protocol/read.h"

enum {
    SLABS_IN_BUDGET = 16 /* a slab and its packets then fit the part that nobody can reserve */
};

/* The record of a variable that is to be read next. */
struct next_record {
    char *path; /* null if there is none */
    int64_t record;
    int64_t order; /* hints are followed in the order in which they came */
    struct record_reader reader;

    int level; /* where its next slab begins */
    int64_t cell;
    struct packet_queue ready; /* packets that have their peers and headers */
    int64_t reserved;          /* bytes */
    bool has_failed;
};

struct prefetcher {
    struct task task;
    ekman_runtime *runtime; /* serial */
    struct arena *memory;
    struct channel *channel;
    struct peer_tag root;
    struct receiver *receiver;
    struct dataset_cache datasets;
    const struct read_setup *setup;
    struct next_record *records; /* by variable */
    int64_t next_order;
    int requested;  /* the variable that the clients wait for, or -1 */
    bool is_last;   /* of that variable's records */
    bool was_ready; /* it had been read when it was requested */
    int64_t moves;
    LIST(char) slab;
    run_list slab_cells; /* its cells in the file */
};

struct slab {
    int levels;
    struct run cells;
};

static int64_t cell_count(const struct prefetcher *prefetcher, const struct read_variable *variable)
{
    return run_end(variable->blocks[prefetcher->setup->clients.count - 1]);
}

static void drop(struct prefetcher *prefetcher, struct next_record *next)
{
    packet_queue_release(&next->ready, &prefetcher->channel->pool);
    channel_unreserve(prefetcher->channel, next->reserved);
    arena_free(next->path);
    *next = (struct next_record){.reader = next->reader};
}

static void drop_all(void *subject)
{
    struct prefetcher *prefetcher = subject;
    for (size_t t = 0; t < prefetcher->setup->variables.count; t++) {
        drop(prefetcher, &prefetcher->records[t]);
        record_reader_close(&prefetcher->records[t].reader);
    }
}

static ekman_status take_setup(struct prefetcher *prefetcher)
{
    struct serializer serializer;
    TRY(serialize_open(prefetcher->memory, prefetcher->receiver->bytes, prefetcher->receiver->size,
                       &serializer));
    read_setup_serialize(&serializer, &prefetcher->setup);
    if (serializer.status != EKMAN_OK) {
        prefetcher->setup = NULL;
        return serializer.status;
    }
    TRY(ALLOCATE_ZEROED(prefetcher->memory, prefetcher->records,
                        prefetcher->setup->variables.count));
    return arena_defer(prefetcher->task.memory, drop_all, prefetcher);
}

static bool is_read(const struct prefetcher *prefetcher, int number)
{
    return prefetcher->records[number].level == prefetcher->setup->variables.items[number].levels;
}

/* A record that failed to be read ahead is tried again, as its file may have appeared since. */
static ekman_status take_request(struct prefetcher *prefetcher)
{
    const struct receiver *receiver = prefetcher->receiver;
    const int64_t *numbers = receiver->header.numbers;
    struct next_record *next = &prefetcher->records[numbers[0]];
    if (next->path == NULL || next->has_failed || next->record != numbers[1] ||
        strcmp(next->path, receiver->bytes) != 0) {
        drop(prefetcher, next);
        next->record = numbers[1];
        next->order = prefetcher->next_order++;
        TRY(DUPLICATE(prefetcher->memory, next->path, receiver->bytes, receiver->size));
    }
    if (receiver->header.type == REQUEST_READ) {
        prefetcher->requested = (int)numbers[0];
        prefetcher->is_last = numbers[2] != 0;
        prefetcher->was_ready = is_read(prefetcher, prefetcher->requested);
    }
    return EKMAN_OK;
}

static ekman_status take_requests(struct prefetcher *prefetcher, bool *moved)
{
    for (bool arrived = true; arrived && prefetcher->requested < 0 && !prefetcher->task.done;) {
        TRY(channel_receive(prefetcher->receiver, prefetcher->root, &arrived));
        const int type = arrived ? prefetcher->receiver->header.type : 0;
        if (type == REQUEST_SETUP) {
            TRY(take_setup(prefetcher));
        } else if (type == REQUEST_HINT || type == REQUEST_READ) {
            TRY(take_request(prefetcher));
        }
        prefetcher->task.done = type == REQUEST_STOP;
        *moved |= arrived;
    }
    return EKMAN_OK;
}

/* A slab has whole levels if they fit, because files are stored and compressed that way. */
static struct slab next_slab(const struct prefetcher *prefetcher,
                             const struct read_variable *variable, const struct next_record *next)
{
    const size_t size = strided_value_size(variable->type);
    const int64_t max =
        MIN(prefetcher->channel->pool.memory_limit / SLABS_IN_BUDGET / (int64_t)size,
            (int64_t)INT32_MAX);
    const int64_t cells = cell_count(prefetcher, variable);
    return (struct slab){
        .levels = record_reader_level_count(&next->reader, next->level, (int)MAX(max / cells, 1)),
        .cells = {next->cell, (int32_t)MIN(max, cells - next->cell), 0}};
}

/* A piece of a slab: its levels, from the slab's first, and its cells. */
struct piece {
    int level;
    int levels;
    struct run cells;
};

static ekman_status pack(struct prefetcher *prefetcher, struct next_record *next,
                         const struct strided_array *slab, int64_t first_cell, size_t client,
                         struct piece piece)
{
    const struct read_variable *variable =
        &prefetcher->setup->variables.items[next - prefetcher->records];
    const size_t size = strided_value_size(slab->type);
    const size_t row = (size_t)piece.cells.count * size;
    struct packet *packet;
    TRY(packet_pool_take(&prefetcher->channel->pool, row * (size_t)piece.levels, &packet));
    for (int k = 0; k < piece.levels; k++) {
        const size_t at = strided_offset(slab, piece.cells.first - first_cell, piece.level + k);
        memcpy(packet->bytes + (size_t)k * row, (const char *)slab->values + at * size, row);
    }
    packet->peer = prefetcher->setup->clients.items[client];
    packet->header = (struct header){.type = ANSWER_PIECE,
                                     .numbers = {next->level + piece.level, piece.levels,
                                                 piece.cells.first - variable->blocks[client].first,
                                                 piece.cells.count}};
    packet_queue_add(&next->ready, packet);
    return EKMAN_OK;
}

/* Packs a slab's pieces or, without `values`, only adds up their cost. */
static ekman_status cut(struct prefetcher *prefetcher, const struct read_variable *variable,
                        struct next_record *next, struct slab slab,
                        const struct strided_array *values, int64_t *cost)
{
    const size_t size = strided_value_size(variable->type);
    const int64_t max = (int64_t)(prefetcher->channel->largest / size);
    for (size_t m = 0; m < prefetcher->setup->clients.count; m++) {
        const int64_t end = MIN(run_end(variable->blocks[m]), run_end(slab.cells));
        for (int64_t cell = MAX(variable->blocks[m].first, slab.cells.first); cell < end;
             cell += max) {
            struct piece piece = {.cells = {cell, (int32_t)MIN(max, end - cell), 0}};
            for (; piece.level < slab.levels; piece.level += piece.levels) {
                piece.levels = (int)MIN(max / piece.cells.count, slab.levels - piece.level);
                *cost += packet_pool_cost((size_t)piece.levels * (size_t)piece.cells.count * size);
                if (values != NULL) {
                    TRY(pack(prefetcher, next, values, slab.cells.first, m, piece));
                }
            }
        }
    }
    return EKMAN_OK;
}

static ekman_status read_slab(struct prefetcher *prefetcher, int number, bool *moved)
{
    const struct read_variable *variable = &prefetcher->setup->variables.items[number];
    struct next_record *next = &prefetcher->records[number];
    struct channel *channel = prefetcher->channel;
    TRY(record_reader_open(&next->reader, &prefetcher->datasets, prefetcher->memory, next->path,
                           variable->variable, &variable->roles));
    dataset_cache_close_unused(&prefetcher->datasets);

    /* With no send in progress, waiting could not free space for a record that is needed now. */
    const struct slab slab = next_slab(prefetcher, variable, next);
    int64_t cost = 0;
    TRY(cut(prefetcher, variable, next, slab, NULL, &cost));
    const bool is_requested = number == prefetcher->requested;
    const int64_t leeway = 2 * channel->pool.memory_limit / SLABS_IN_BUDGET;
    if (is_requested ? !channel_has_space(channel, cost + leeway) && channel->awaited > 0
                     : !channel_reserve(channel, cost)) {
        return EKMAN_OK;
    }
    next->reserved += is_requested ? 0 : cost;
    *moved = true;

    const size_t count = (size_t)slab.levels * (size_t)slab.cells.count;
    TRY(LIST_RESERVE(prefetcher->memory, prefetcher->slab,
                     count * strided_value_size(variable->type)));
    const struct strided_array values =
        strided_array_of(prefetcher->slab.items, variable->type, slab.levels, EKMAN_LEVELS_SLOWEST,
                         slab.cells.count);
    TRY(runs_slice(prefetcher->memory, &variable->cells, slab.cells, &prefetcher->slab_cells));
    TRY(record_reader_read(&next->reader, next->record, next->level, &prefetcher->slab_cells,
                           &values));
    TRY(cut(prefetcher, variable, next, slab, &values, &cost));
    next->cell = run_end(slab.cells) % cell_count(prefetcher, variable);
    next->level += next->cell == 0 ? slab.levels : 0;
    return EKMAN_OK;
}

static ekman_status post_ready(struct prefetcher *prefetcher, struct next_record *next, bool *moved)
{
    channel_unreserve(prefetcher->channel, next->reserved);
    next->reserved = 0;
    while (next->ready.first != NULL) {
        struct packet *packet = packet_queue_take(&next->ready, MPI_ANY_TAG);
        const struct peer_tag to = {packet->peer, prefetcher->root.tag + READ_TAG_ANSWERS};
        *moved = true;
        if (channel_close_notice(prefetcher->channel, to.peer) != 0) {
            packet_pool_release(&prefetcher->channel->pool, packet);
        } else {
            TRY(channel_post(prefetcher->channel, to, packet->header, packet));
        }
    }
    return EKMAN_OK;
}

static ekman_status end_record(struct prefetcher *prefetcher, struct next_record *next)
{
    struct fault *fault = &prefetcher->runtime->fault;
    const struct header end = {.type = ANSWER_END,
                               .numbers = {fault->status, prefetcher->was_ready}};
    const size_t size = fault->status != EKMAN_OK ? strlen(fault->message) + 1 : 0;
    const rank_list *clients = &prefetcher->setup->clients;
    for (size_t m = 0; m < clients->count; m++) {
        const struct peer_tag to = {clients->items[m], prefetcher->root.tag + READ_TAG_ANSWERS};
        TRY(channel_notify(prefetcher->channel, to, end, fault->message, size));
    }
    drop(prefetcher, next);
    if (prefetcher->is_last) {
        record_reader_close(&next->reader);
        dataset_cache_close_unused(&prefetcher->datasets);
    }
    fault_clear(fault);
    prefetcher->requested = -1;
    return EKMAN_OK;
}

static ekman_status serve_read(struct prefetcher *prefetcher, bool *moved)
{
    const int number = prefetcher->requested;
    struct next_record *next = &prefetcher->records[number];
    TRY(post_ready(prefetcher, next, moved));
    const ekman_status status =
        is_read(prefetcher, number) ? EKMAN_OK : read_slab(prefetcher, number, moved);
    if (status != EKMAN_OK) {
        /* Any failure to read, including one of memory, is reported to the model. */
        struct fault *fault = &prefetcher->runtime->fault;
        (void)channel_move_fault(prefetcher->channel, status, fault);
        fault_record(fault, status, "%s", ekman_status_text(status));
    }
    TRY(post_ready(prefetcher, next, moved));
    if (status == EKMAN_OK && !is_read(prefetcher, number)) {
        return EKMAN_OK;
    }
    *moved = true;
    return end_record(prefetcher, next);
}

static void read_ahead(struct prefetcher *prefetcher, bool *moved)
{
    struct next_record *records = prefetcher->records;
    int oldest = -1;
    for (int v = 0; v < (int)prefetcher->setup->variables.count; v++) {
        if (records[v].path != NULL && !records[v].has_failed && !is_read(prefetcher, v) &&
            (oldest < 0 || records[v].order < records[oldest].order)) {
            oldest = v;
        }
    }

    /* A failure is not reported yet, as the record is tried again when it is requested. */
    if (oldest >= 0 && read_slab(prefetcher, oldest, moved) != EKMAN_OK) {
        fault_clear(&prefetcher->channel->fault);
        fault_clear(&prefetcher->runtime->fault);
        records[oldest].has_failed = true;
    }
}

static ekman_status advance(struct task *task, bool *moved)
{
    struct prefetcher *prefetcher = (struct prefetcher *)task;
    struct channel *channel = prefetcher->channel;
    TRY(take_requests(prefetcher, moved));
    task->done |= channel_close_notice(channel, prefetcher->root.peer) != 0;
    if (task->done || prefetcher->setup == NULL) {
        return EKMAN_OK;
    }

    /* Large messages move only while their sender polls them, so it must not sleep meanwhile. */
    *moved |= channel->moves != prefetcher->moves && channel->awaited > 0;
    prefetcher->moves = channel->moves;
    if (prefetcher->requested >= 0) {
        return serve_read(prefetcher, moved);
    }
    if (channel->awaited == 0) {
        read_ahead(prefetcher, moved);
    }
    return EKMAN_OK;
}

static int awaits(const struct task *task, char *what, size_t size)
{
    const struct prefetcher *prefetcher = (const struct prefetcher *)task;
    if (prefetcher->requested < 0) {
        return -1;
    }
    (void)snprintf(what, size, "and its peers to receive a record of %s",
                   prefetcher->records[prefetcher->requested].path);
    return prefetcher->root.peer;
}

ekman_status prefetcher_create(struct cluster *cluster, struct arena *owner, struct peer_tag root)
{
    struct arena *memory;
    struct prefetcher *made;
    TRY(arena_create(owner, &memory));
    TRY(ALLOCATE(memory, made, 1));
    *made = (struct prefetcher){.task = {.memory = memory, .advance = advance, .awaits = awaits},
                                .channel = cluster->channel,
                                .root = root,
                                .requested = -1};
    TRY(cluster_task_runtime(cluster, &made->task, &made->runtime));
    made->memory = made->runtime->handles;
    made->datasets.runtime = made->runtime;

    TRY(arena_create(made->memory, &made->datasets.memory));
    TRY(channel_create_receiver(cluster->channel, made->memory, &made->receiver));
    return cluster_add_task(cluster, &made->task);
}
