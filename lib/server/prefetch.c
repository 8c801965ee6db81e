/* A record is read slab by slab, and each slab is cut into packets for the ranks that it is for. */
#include "server/prefetch.h"

#include <stdio.h>
#include <string.h>

#include "server/protocol/read.h"

enum {
    SLABS_IN_MEMORY_LIMIT =
        16 /* a slab and its packets then fit the part that nobody can reserve */
};

/* The record that a track is to read next. */
struct errand {
    char *path; /* null if there is none */
    int64_t record;
    int64_t turn; /* hints are followed in the order in which they came */
    struct record_reader record_reader;

    int level; /* where its next slab begins */
    int64_t cell;
    struct packet *first; /* those that are ready, with their addresses */
    struct packet *last;
    int64_t reserved; /* bytes */
    bool has_failed;
};

struct prefetcher {
    struct task task;
    ekman_runtime *runtime; /* serial, so that a file's failure is not the server's */
    struct arena *memory;
    struct channel *channel;
    struct peer_tag root;
    struct receiver *receiver;
    struct dataset_cache datasets;
    const struct read_setup *setup;
    struct errand *errands; /* by track */
    int64_t turns;
    int demanded;   /* a track, or -1 */
    bool is_last;   /* of that track's records */
    bool was_ready; /* when it was demanded */
    int64_t moves;
    LIST(char) slab;
};

struct slab {
    int levels;
    struct run cells;
    size_t bytes;
};

static int64_t cell_count(const struct prefetcher *prefetcher,
                          const struct read_variable *read_variable)
{
    return run_end(read_variable->blocks[prefetcher->setup->members.count - 1]);
}

static void drop(struct prefetcher *prefetcher, struct errand *errand)
{
    for (struct packet *packet = errand->first, *next; packet != NULL; packet = next) {
        next = packet->next;
        packet_pool_release(&prefetcher->channel->pool, packet);
    }
    channel_unreserve(prefetcher->channel, errand->reserved);
    arena_free(errand->path);
    *errand = (struct errand){.record_reader = errand->record_reader};
}

static void drop_all(void *subject)
{
    struct prefetcher *prefetcher = subject;
    for (size_t t = 0; t < prefetcher->setup->read_variables.count; t++) {
        drop(prefetcher, &prefetcher->errands[t]);
        record_reader_close(&prefetcher->errands[t].record_reader);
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
    TRY(ALLOCATE_ZEROED(prefetcher->memory, prefetcher->errands,
                        prefetcher->setup->read_variables.count));
    return arena_defer(prefetcher->task.memory, drop_all, prefetcher);
}

static bool is_read(const struct prefetcher *prefetcher, int number)
{
    return prefetcher->errands[number].level ==
           prefetcher->setup->read_variables.items[number].levels;
}

/* What failed ahead of time is tried again, as the file may have come since. */
static ekman_status take_request(struct prefetcher *prefetcher)
{
    const struct receiver *receiver = prefetcher->receiver;
    const int64_t *numbers = receiver->header.numbers;
    struct errand *errand = &prefetcher->errands[numbers[0]];
    if (errand->path == NULL || errand->has_failed || errand->record != numbers[1] ||
        strcmp(errand->path, receiver->bytes) != 0) {
        drop(prefetcher, errand);
        errand->record = numbers[1];
        errand->turn = prefetcher->turns++;
        TRY(DUPLICATE(prefetcher->memory, errand->path, receiver->bytes, receiver->size));
    }
    if (receiver->header.type == REQUEST_READ) {
        prefetcher->demanded = (int)numbers[0];
        prefetcher->is_last = numbers[2] != 0;
        prefetcher->was_ready = is_read(prefetcher, prefetcher->demanded);
    }
    return EKMAN_OK;
}

static ekman_status take_requests(struct prefetcher *prefetcher, bool *moved)
{
    for (bool arrived = true; arrived && prefetcher->demanded < 0 && !prefetcher->task.done;) {
        TRY(channel_receive(prefetcher->receiver, prefetcher->root, &arrived));
        const int type = arrived ? prefetcher->receiver->header.type : 0;
        TRY(type == REQUEST_SETUP                          ? take_setup(prefetcher)
            : type == REQUEST_HINT || type == REQUEST_READ ? take_request(prefetcher)
                                                           : EKMAN_OK);
        prefetcher->task.done = type == REQUEST_STOP;
        *moved |= arrived;
    }
    return EKMAN_OK;
}

/* Whole levels if they fit, because files are stored and compressed so. */
static struct slab next_slab(const struct prefetcher *prefetcher,
                             const struct read_variable *read_variable, const struct errand *errand)
{
    const size_t size = strided_value_size(read_variable->type);
    const int64_t max =
        MIN(prefetcher->channel->pool.memory_limit / SLABS_IN_MEMORY_LIMIT / (int64_t)size,
            (int64_t)INT32_MAX);
    const int64_t cells = cell_count(prefetcher, read_variable);
    struct slab slab = {.levels = record_reader_level_count(&errand->record_reader, errand->level,
                                                            (int)MAX(max / cells, 1)),
                        .cells = {errand->cell, (int32_t)MIN(max, cells - errand->cell), 0}};
    slab.bytes = (size_t)slab.levels * (size_t)slab.cells.count * size;
    return slab;
}

/* A piece of a slab: its levels, from the slab's first, and its cells. */
struct piece {
    int level;
    int levels;
    struct run cells;
};

static ekman_status pack(struct prefetcher *prefetcher, struct errand *errand,
                         const struct strided_array *slab, int64_t first_cell, size_t member,
                         struct piece piece)
{
    const struct read_variable *read_variable =
        &prefetcher->setup->read_variables.items[errand - prefetcher->errands];
    const size_t size = strided_value_size(slab->type);
    const size_t row = (size_t)piece.cells.count * size;
    struct packet *packet;
    TRY(packet_pool_take(&prefetcher->channel->pool, row * (size_t)piece.levels, &packet));
    for (int k = 0; k < piece.levels; k++) {
        const size_t at = strided_offset(slab, piece.cells.first - first_cell, piece.level + k);
        memcpy(packet->bytes + (size_t)k * row, (const char *)slab->values + at * size, row);
    }
    packet->peer = prefetcher->setup->members.items[member];
    packet->header = (struct header){
        .type = ANSWER_PIECE,
        .numbers = {errand->level + piece.level, piece.levels,
                    piece.cells.first - read_variable->blocks[member].first, piece.cells.count}};
    packet->next = NULL;
    *(errand->first != NULL ? &errand->last->next : &errand->first) = packet;
    errand->last = packet;
    return EKMAN_OK;
}

/* Packs a slab's pieces or, without `values`, only adds up their cost. */
static ekman_status cut(struct prefetcher *prefetcher, const struct read_variable *read_variable,
                        struct errand *errand, struct slab slab, const struct strided_array *values,
                        int64_t *cost)
{
    const size_t size = strided_value_size(read_variable->type);
    const int64_t max = (int64_t)(prefetcher->channel->largest / size);
    for (size_t m = 0; m < prefetcher->setup->members.count; m++) {
        const int64_t end = MIN(run_end(read_variable->blocks[m]), run_end(slab.cells));
        for (int64_t cell = MAX(read_variable->blocks[m].first, slab.cells.first); cell < end;
             cell += max) {
            struct piece piece = {.cells = {cell, (int32_t)MIN(max, end - cell), 0}};
            for (; piece.level < slab.levels; piece.level += piece.levels) {
                piece.levels = (int)MIN(max / piece.cells.count, slab.levels - piece.level);
                *cost += packet_pool_cost((size_t)piece.levels * (size_t)piece.cells.count * size);
                if (values != NULL) {
                    TRY(pack(prefetcher, errand, values, slab.cells.first, m, piece));
                }
            }
        }
    }
    return EKMAN_OK;
}

static ekman_status read_slab(struct prefetcher *prefetcher, int number, bool *moved)
{
    const struct read_variable *read_variable = &prefetcher->setup->read_variables.items[number];
    struct errand *errand = &prefetcher->errands[number];
    struct channel *channel = prefetcher->channel;
    TRY(record_reader_open(&errand->record_reader, &prefetcher->datasets, prefetcher->memory,
                           errand->path, read_variable->variable, &read_variable->roles));
    dataset_cache_close_unused(&prefetcher->datasets);

    /* With nothing on its way, no wait could make room for a record that is needed now. */
    const struct slab slab = next_slab(prefetcher, read_variable, errand);
    int64_t cost = 0;
    TRY(cut(prefetcher, read_variable, errand, slab, NULL, &cost));
    const bool is_demanded = number == prefetcher->demanded;
    const int64_t leeway = 2 * channel->pool.memory_limit / SLABS_IN_MEMORY_LIMIT;
    if (is_demanded ? !channel_has_room(channel, cost + leeway) && channel->awaited > 0
                    : !channel_reserve(channel, cost)) {
        return EKMAN_OK;
    }
    errand->reserved += is_demanded ? 0 : cost;
    *moved = true;

    TRY(LIST_RESERVE(prefetcher->memory, prefetcher->slab, slab.bytes));
    const struct strided_array values =
        strided_array_of(prefetcher->slab.items, read_variable->type, slab.levels,
                         EKMAN_LEVELS_SLOWEST, slab.cells.count);
    TRY(record_reader_read(&errand->record_reader, errand->record, errand->level, slab.cells,
                           &values));
    TRY(cut(prefetcher, read_variable, errand, slab, &values, &cost));
    errand->cell = run_end(slab.cells) % cell_count(prefetcher, read_variable);
    errand->level += errand->cell == 0 ? slab.levels : 0;
    return EKMAN_OK;
}

static ekman_status post_ready(struct prefetcher *prefetcher, struct errand *errand, bool *moved)
{
    channel_unreserve(prefetcher->channel, errand->reserved);
    errand->reserved = 0;
    while (errand->first != NULL) {
        struct packet *packet = errand->first;
        const struct peer_tag to = {packet->peer, prefetcher->root.tag + READ_TAG_ANSWERS};
        errand->first = packet->next;
        *moved = true;
        if (channel_close_notice(prefetcher->channel, to.peer) != 0) {
            packet_pool_release(&prefetcher->channel->pool, packet);
        } else {
            TRY(channel_post(prefetcher->channel, to, packet->header, packet));
        }
    }
    return EKMAN_OK;
}

static ekman_status conclude(struct prefetcher *prefetcher, struct errand *errand)
{
    struct fault *fault = &prefetcher->runtime->fault;
    const struct header end = {.type = ANSWER_END,
                               .numbers = {fault->status, prefetcher->was_ready}};
    const size_t size = fault->status != EKMAN_OK ? strlen(fault->message) + 1 : 0;
    const rank_list *members = &prefetcher->setup->members;
    for (size_t m = 0; m < members->count; m++) {
        const struct peer_tag to = {members->items[m], prefetcher->root.tag + READ_TAG_ANSWERS};
        TRY(channel_notify(prefetcher->channel, to, end, fault->message, size));
    }
    drop(prefetcher, errand);
    if (prefetcher->is_last) {
        record_reader_close(&errand->record_reader);
        dataset_cache_close_unused(&prefetcher->datasets);
    }
    fault_clear(fault);
    prefetcher->demanded = -1;
    return EKMAN_OK;
}

/* Any failure to read, of memory too, is the model's to hear of. */
static void note_failure(struct prefetcher *prefetcher, ekman_status status)
{
    struct fault *fault = &prefetcher->runtime->fault;
    fault_record(fault, channel_move_fault(prefetcher->channel, status, fault), "%s",
                 ekman_status_text(status));
}

static ekman_status serve_read(struct prefetcher *prefetcher, bool *moved)
{
    const int number = prefetcher->demanded;
    struct errand *errand = &prefetcher->errands[number];
    TRY(post_ready(prefetcher, errand, moved));
    const ekman_status status =
        is_read(prefetcher, number) ? EKMAN_OK : read_slab(prefetcher, number, moved);
    if (status != EKMAN_OK) {
        note_failure(prefetcher, status);
    }
    TRY(post_ready(prefetcher, errand, moved));
    if (status == EKMAN_OK && !is_read(prefetcher, number)) {
        return EKMAN_OK;
    }
    *moved = true;
    return conclude(prefetcher, errand);
}

static void read_ahead(struct prefetcher *prefetcher, bool *moved)
{
    int next = -1;
    for (int t = 0; t < (int)prefetcher->setup->read_variables.count; t++) {
        const struct errand *errand = &prefetcher->errands[t];
        if (errand->path != NULL && !errand->has_failed && !is_read(prefetcher, t) &&
            (next < 0 || errand->turn < prefetcher->errands[next].turn)) {
            next = t;
        }
    }
    const ekman_status status = next >= 0 ? read_slab(prefetcher, next, moved) : EKMAN_OK;
    if (status != EKMAN_OK) {
        note_failure(prefetcher, status);
        fault_clear(&prefetcher->runtime->fault);
        prefetcher->errands[next].has_failed = true;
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

    /* Large messages move only while their sender looks at them, so it must not doze meanwhile. */
    *moved |= channel->moves != prefetcher->moves && channel->awaited > 0;
    prefetcher->moves = channel->moves;
    if (prefetcher->demanded >= 0) {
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
    if (prefetcher->demanded < 0) {
        return -1;
    }
    (void)snprintf(what, size, "and its peers to take a record of %s",
                   prefetcher->errands[prefetcher->demanded].path);
    return prefetcher->root.peer;
}

static void destroy_runtime(void *subject)
{
    ekman_runtime *runtime = subject;
    ekman_runtime_destroy(&runtime);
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
                                .demanded = -1};
    TRY(ekman_runtime_create_serial(&made->runtime));
    TRY(arena_defer(memory, destroy_runtime, made->runtime));
    made->runtime->threads = cluster->runtime->threads;
    made->memory = made->runtime->handles;
    made->task.fault = &made->runtime->fault;
    made->datasets.runtime = made->runtime;

    TRY(arena_create(made->memory, &made->datasets.memory));
    TRY(channel_create_receiver(cluster->channel, made->memory, &made->receiver));
    return cluster_add_task(cluster, &made->task);
}
