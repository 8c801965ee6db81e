/* A record is read slab by slab, and each slab is cut into packets for the ranks that it is for. */
#include "server/prefetch.h"

#include <stdio.h>
#include <string.h>

#include "server/protocol/read.h"

enum {
    SLABS_IN_BUDGET = 16 /* a slab and its packets then fit the part that nobody can reserve */
};

/* The record that a track is to read next. */
struct errand {
    char *path; /* null if there is none */
    int64_t record;
    int64_t turn; /* hints are followed in the order in which they came */
    struct excerpt excerpt;

    int level; /* where its next slab begins */
    int64_t cell;
    struct packet *first; /* those that are ready, with their addresses */
    struct packet *last;
    int64_t reserved; /* bytes */
    bool has_failed;
};

struct fetcher {
    struct task task;
    ekman_runtime *runtime; /* serial, so that a file's failure is not the server's */
    struct arena *memory;
    struct channel *channel;
    struct address leader;
    struct letter *letter;
    struct shelf shelf;
    const struct commission *commission;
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

static int64_t cell_count(const struct fetcher *fetcher, const struct track *track)
{
    return run_end(track->blocks[fetcher->commission->members.count - 1]);
}

static void drop(struct fetcher *fetcher, struct errand *errand)
{
    for (struct packet *packet = errand->first, *next; packet != NULL; packet = next) {
        next = packet->next;
        pool_give_back(&fetcher->channel->pool, packet);
    }
    channel_unreserve(fetcher->channel, errand->reserved);
    arena_free(errand->path);
    *errand = (struct errand){.excerpt = errand->excerpt};
}

static void drop_all(void *subject)
{
    struct fetcher *fetcher = subject;
    for (size_t t = 0; t < fetcher->commission->tracks.count; t++) {
        drop(fetcher, &fetcher->errands[t]);
        excerpt_close(&fetcher->errands[t].excerpt);
    }
}

static ekman_status take_commission(struct fetcher *fetcher)
{
    struct parcel parcel;
    TRY(parcel_open(fetcher->memory, fetcher->letter->bytes, fetcher->letter->size, &parcel));
    commission_pass(&parcel, &fetcher->commission);
    if (parcel.status != EKMAN_OK) {
        fetcher->commission = NULL;
        return parcel.status;
    }
    TRY(ALLOCATE_ZEROED(fetcher->memory, fetcher->errands, fetcher->commission->tracks.count));
    return arena_defer(fetcher->task.memory, drop_all, fetcher);
}

static bool is_read(const struct fetcher *fetcher, int number)
{
    return fetcher->errands[number].level == fetcher->commission->tracks.items[number].levels;
}

/* What failed ahead of time is tried again, as the file may have come since. */
static ekman_status take_request(struct fetcher *fetcher)
{
    const struct letter *letter = fetcher->letter;
    const int64_t *numbers = letter->heading.numbers;
    struct errand *errand = &fetcher->errands[numbers[0]];
    if (errand->path == NULL || errand->has_failed || errand->record != numbers[1] ||
        strcmp(errand->path, letter->bytes) != 0) {
        drop(fetcher, errand);
        errand->record = numbers[1];
        errand->turn = fetcher->turns++;
        TRY(DUPLICATE(fetcher->memory, errand->path, letter->bytes, letter->size));
    }
    if (letter->heading.type == REQUEST_DEMAND) {
        fetcher->demanded = (int)numbers[0];
        fetcher->is_last = numbers[2] != 0;
        fetcher->was_ready = is_read(fetcher, fetcher->demanded);
    }
    return EKMAN_OK;
}

static ekman_status take_requests(struct fetcher *fetcher, bool *moved)
{
    for (bool arrived = true; arrived && fetcher->demanded < 0 && !fetcher->task.done;) {
        TRY(channel_receive(fetcher->letter, fetcher->leader, &arrived));
        const int type = arrived ? fetcher->letter->heading.type : 0;
        TRY(type == REQUEST_COMMISSION                       ? take_commission(fetcher)
            : type == REQUEST_HINT || type == REQUEST_DEMAND ? take_request(fetcher)
                                                             : EKMAN_OK);
        fetcher->task.done = type == REQUEST_DISMISS;
        *moved |= arrived;
    }
    return EKMAN_OK;
}

/* Whole levels if they fit, because files are stored and compressed so. */
static struct slab next_slab(const struct fetcher *fetcher, const struct track *track,
                             const struct errand *errand)
{
    const size_t size = field_value_size(track->type);
    const int64_t most =
        MIN(fetcher->channel->pool.budget / SLABS_IN_BUDGET / (int64_t)size, (int64_t)INT32_MAX);
    const int64_t cells = cell_count(fetcher, track);
    struct slab slab = {
        .levels = excerpt_level_count(&errand->excerpt, errand->level, (int)MAX(most / cells, 1)),
        .cells = {errand->cell, (int32_t)MIN(most, cells - errand->cell), 0}};
    slab.bytes = (size_t)slab.levels * (size_t)slab.cells.count * size;
    return slab;
}

/* A piece of a slab: its levels, from the slab's first, and its cells. */
struct piece {
    int level;
    int levels;
    struct run cells;
};

static ekman_status pack(struct fetcher *fetcher, struct errand *errand, const struct field *slab,
                         int64_t first_cell, size_t member, struct piece piece)
{
    const struct track *track = &fetcher->commission->tracks.items[errand - fetcher->errands];
    const size_t size = field_value_size(slab->type);
    const size_t row = (size_t)piece.cells.count * size;
    struct packet *packet;
    TRY(pool_take(&fetcher->channel->pool, row * (size_t)piece.levels, &packet));
    for (int k = 0; k < piece.levels; k++) {
        const size_t at = field_offset(slab, piece.cells.first - first_cell, piece.level + k);
        memcpy(packet->bytes + (size_t)k * row, (const char *)slab->values + at * size, row);
    }
    packet->peer = fetcher->commission->members.items[member];
    packet->heading = (struct heading){.type = ANSWER_PIECE,
                                       .numbers = {errand->level + piece.level, piece.levels,
                                                   piece.cells.first - track->blocks[member].first,
                                                   piece.cells.count}};
    packet->next = NULL;
    *(errand->first != NULL ? &errand->last->next : &errand->first) = packet;
    errand->last = packet;
    return EKMAN_OK;
}

/* Packs a slab's pieces or, without `values`, only adds up their cost. */
static ekman_status cut(struct fetcher *fetcher, const struct track *track, struct errand *errand,
                        struct slab slab, const struct field *values, int64_t *cost)
{
    const size_t size = field_value_size(track->type);
    const int64_t most = (int64_t)(fetcher->channel->largest / size);
    for (size_t m = 0; m < fetcher->commission->members.count; m++) {
        const int64_t end = MIN(run_end(track->blocks[m]), run_end(slab.cells));
        for (int64_t cell = MAX(track->blocks[m].first, slab.cells.first); cell < end;
             cell += most) {
            struct piece piece = {.cells = {cell, (int32_t)MIN(most, end - cell), 0}};
            for (; piece.level < slab.levels; piece.level += piece.levels) {
                piece.levels = (int)MIN(most / piece.cells.count, slab.levels - piece.level);
                *cost += pool_cost((size_t)piece.levels * (size_t)piece.cells.count * size);
                TRY(values != NULL ? pack(fetcher, errand, values, slab.cells.first, m, piece)
                                   : EKMAN_OK);
            }
        }
    }
    return EKMAN_OK;
}

static ekman_status read_slab(struct fetcher *fetcher, int number, bool *moved)
{
    const struct track *track = &fetcher->commission->tracks.items[number];
    struct errand *errand = &fetcher->errands[number];
    struct channel *channel = fetcher->channel;
    TRY(excerpt_open(&errand->excerpt, &fetcher->shelf, fetcher->memory, errand->path,
                     track->variable, &track->layout));
    shelf_tidy(&fetcher->shelf);

    /* With nothing on its way, no wait could make room for a record that is needed now. */
    const struct slab slab = next_slab(fetcher, track, errand);
    int64_t cost = 0;
    TRY(cut(fetcher, track, errand, slab, NULL, &cost));
    const bool is_demanded = number == fetcher->demanded;
    const int64_t leeway = 2 * channel->pool.budget / SLABS_IN_BUDGET;
    if (is_demanded ? !channel_has_room(channel, cost + leeway) && channel->awaited > 0
                    : !channel_reserve(channel, cost)) {
        return EKMAN_OK;
    }
    errand->reserved += is_demanded ? 0 : cost;
    *moved = true;

    TRY(LIST_RESERVE(fetcher->memory, fetcher->slab, slab.bytes));
    const struct field values = field_view(fetcher->slab.items, track->type, slab.levels,
                                           EKMAN_LEVELS_SLOWEST, slab.cells.count);
    TRY(excerpt_read(&errand->excerpt, errand->record, errand->level, slab.cells, &values));
    TRY(cut(fetcher, track, errand, slab, &values, &cost));
    errand->cell = run_end(slab.cells) % cell_count(fetcher, track);
    errand->level += errand->cell == 0 ? slab.levels : 0;
    return EKMAN_OK;
}

static ekman_status post_ready(struct fetcher *fetcher, struct errand *errand, bool *moved)
{
    channel_unreserve(fetcher->channel, errand->reserved);
    errand->reserved = 0;
    while (errand->first != NULL) {
        struct packet *packet = errand->first;
        const struct address to = {packet->peer, fetcher->leader.stream + REQUESTS_ANSWERS};
        errand->first = packet->next;
        *moved = true;
        if (channel_farewell(fetcher->channel, to.peer) != 0) {
            pool_give_back(&fetcher->channel->pool, packet);
        } else {
            TRY(channel_post(fetcher->channel, to, packet->heading, packet));
        }
    }
    return EKMAN_OK;
}

static ekman_status conclude(struct fetcher *fetcher, struct errand *errand)
{
    struct fault *fault = &fetcher->runtime->fault;
    const struct heading end = {.type = ANSWER_END, .numbers = {fault->status, fetcher->was_ready}};
    const size_t size = fault->status != EKMAN_OK ? strlen(fault->message) + 1 : 0;
    const rank_list *members = &fetcher->commission->members;
    for (size_t m = 0; m < members->count; m++) {
        const struct address to = {members->items[m], fetcher->leader.stream + REQUESTS_ANSWERS};
        TRY(channel_notify(fetcher->channel, to, end, fault->message, size));
    }
    drop(fetcher, errand);
    if (fetcher->is_last) {
        excerpt_close(&errand->excerpt);
        shelf_tidy(&fetcher->shelf);
    }
    fault->status = EKMAN_OK;
    fetcher->demanded = -1;
    return EKMAN_OK;
}

/* Any failure to read, of memory too, is the model's to hear of. */
static void note_failure(struct fetcher *fetcher, ekman_status status)
{
    struct fault *fault = &fetcher->runtime->fault;
    fault_record(fault, channel_pass(fetcher->channel, status, fault), "%s",
                 ekman_status_text(status));
}

static ekman_status serve_demand(struct fetcher *fetcher, bool *moved)
{
    const int number = fetcher->demanded;
    struct errand *errand = &fetcher->errands[number];
    TRY(post_ready(fetcher, errand, moved));
    const ekman_status status =
        is_read(fetcher, number) ? EKMAN_OK : read_slab(fetcher, number, moved);
    if (status != EKMAN_OK) {
        note_failure(fetcher, status);
    }
    TRY(post_ready(fetcher, errand, moved));
    if (status == EKMAN_OK && !is_read(fetcher, number)) {
        return EKMAN_OK;
    }
    *moved = true;
    return conclude(fetcher, errand);
}

static void read_ahead(struct fetcher *fetcher, bool *moved)
{
    int next = -1;
    for (int t = 0; t < (int)fetcher->commission->tracks.count; t++) {
        const struct errand *errand = &fetcher->errands[t];
        if (errand->path != NULL && !errand->has_failed && !is_read(fetcher, t) &&
            (next < 0 || errand->turn < fetcher->errands[next].turn)) {
            next = t;
        }
    }
    const ekman_status status = next >= 0 ? read_slab(fetcher, next, moved) : EKMAN_OK;
    if (status != EKMAN_OK) {
        note_failure(fetcher, status);
        fetcher->runtime->fault.status = EKMAN_OK;
        fetcher->errands[next].has_failed = true;
    }
}

static ekman_status advance(struct task *task, bool *moved)
{
    struct fetcher *fetcher = (struct fetcher *)task;
    struct channel *channel = fetcher->channel;
    TRY(take_requests(fetcher, moved));
    task->done |= channel_farewell(channel, fetcher->leader.peer) != 0;
    if (task->done || fetcher->commission == NULL) {
        return EKMAN_OK;
    }

    /* Large messages move only while their sender looks at them, so it must not doze meanwhile. */
    *moved |= channel->moves != fetcher->moves && channel->awaited > 0;
    fetcher->moves = channel->moves;
    if (fetcher->demanded >= 0) {
        return serve_demand(fetcher, moved);
    }
    if (channel->awaited == 0) {
        read_ahead(fetcher, moved);
    }
    return EKMAN_OK;
}

static int awaits(const struct task *task, char *what, size_t size)
{
    const struct fetcher *fetcher = (const struct fetcher *)task;
    if (fetcher->demanded < 0) {
        return -1;
    }
    (void)snprintf(what, size, "and its peers to take a record of %s",
                   fetcher->errands[fetcher->demanded].path);
    return fetcher->leader.peer;
}

static void destroy_runtime(void *subject)
{
    ekman_runtime *runtime = subject;
    ekman_runtime_destroy(&runtime);
}

ekman_status fetcher_create(struct site *site, struct arena *owner, struct address leader)
{
    struct arena *memory;
    struct fetcher *made;
    TRY(arena_create(owner, &memory));
    TRY(ALLOCATE(memory, made, 1));
    *made = (struct fetcher){.task = {.memory = memory, .advance = advance, .awaits = awaits},
                             .channel = site->channel,
                             .leader = leader,
                             .demanded = -1};
    TRY(ekman_runtime_create_serial(&made->runtime));
    TRY(arena_defer(memory, destroy_runtime, made->runtime));
    made->runtime->threads = site->runtime->threads;
    made->memory = made->runtime->handles;
    made->task.fault = &made->runtime->fault;
    made->shelf.runtime = made->runtime;

    TRY(arena_create(made->memory, &made->shelf.memory));
    TRY(channel_create_letter(site->channel, made->memory, &made->letter));
    return site_add_task(site, &made->task);
}
