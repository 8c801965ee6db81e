/* A writer's stages: what it takes from the channel, and when it acts. */
#include "server/writer.h"

#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "server/packing.h"

enum {
    SHARED_BATCH = 8, /* slabs for each sharer and vote: half of the least budget */
};

static const struct charter_series *series_of(const struct writer *writer)
{
    return &writer->charter->series.items[writer->file->series];
}

static const struct schema_variable *variable_of(const struct writer *writer)
{
    return &series_of(writer)->schema->variables.items[writer->order.numbers[ORDER_ITEM]];
}

static int awaited_rank(const struct writer *writer)
{
    return writer->stage == WRITER_RUNS || writer->stage == WRITER_GATHERING
               ? writer->charter->members.items[writer->member]
               : writer->leader.peer;
}

static int awaits(const struct task *task, char *what, size_t size)
{
    const struct writer *writer = (const struct writer *)task;
    const char *context = writer->charter != NULL ? writer->charter->context : "";
    switch (writer->stage) {
    case WRITER_CHARTER:
    case WRITER_RUNS:
        (void)snprintf(what, size, "to describe its files and cells");
        return awaited_rank(writer);
    case WRITER_GATHERING:
        (void)snprintf(what, size, "to send its part of '%s' for %s", variable_of(writer)->name,
                       writer->file->opening->path);
        return awaited_rank(writer);
    case WRITER_VOTING:
    case WRITER_STOPPING:
        (void)snprintf(what, size, "to join in writing a file of context '%s'", context);
        return writer->crew != NULL && writer->crew->has_voted
                   ? writer->crew->series->crew[writer->crew->next]
                   : -1;
    default:
        return -1;
    }
}

static ekman_status send_account(struct writer *writer, int32_t id)
{
    writer->account->peak_bytes = writer->channel->pool.peak + (int64_t)writer->buffer.capacity;
    return channel_reply(writer->channel, writer->leader.peer, id, writer->account,
                         sizeof *writer->account +
                             writer->charter->series.count * sizeof(struct tally));
}

/* Stops, for the reason that is in the runtime's fault. */
static ekman_status break_off(struct writer *writer)
{
    writer->broken = true;
    writer->stage = WRITER_STOPPING;
    return writer_send_news(writer, -1);
}

static ekman_status break_off_unfinished(struct writer *writer, int rank)
{
    fault_record(&writer->runtime->fault, EKMAN_ERROR_ARGUMENT,
                 "%s ended without finishing context '%s'; its files have what was written so far",
                 channel_name(writer->channel, rank).text,
                 writer->charter != NULL ? writer->charter->context : "");
    return break_off(writer);
}

/* A writer that has broken off still answers. */
static ekman_status take_regardless(struct writer *writer)
{
    const struct heading *heading = &writer->letter->heading;
    writer->orders_done = INT64_MAX;
    if (heading->type == ORDER_FINISH) {
        writer->order = *heading;
        writer->owes_account = true;
    }
    return heading->type == ORDER_REPORT ? send_account(writer, heading->id) : EKMAN_OK;
}

static ekman_status refuse_letter(struct writer *writer)
{
    const struct letter *letter = writer->letter;
    if (letter->heading.type == ORDER_ABANDON) {
        return break_off_unfinished(writer, letter->peer);
    }
    fault_record(
        &writer->runtime->fault, EKMAN_ERROR_ARGUMENT,
        "the ranks of context '%s' disagree about what is to be written: %s is out of step",
        writer->charter != NULL ? writer->charter->context : "",
        channel_name(writer->channel, letter->peer).text);
    TRY(break_off(writer));
    return take_regardless(writer);
}

/* Looks for the message that the stage needs next. */
static ekman_status pull(struct writer *writer, bool *arrived)
{
    const int rank = awaited_rank(writer);
    TRY(channel_receive(writer->letter, (struct address){rank, writer->leader.stream}, arrived));
    const bool never =
        !*arrived && !writer->letter->begun && channel_farewell(writer->channel, rank);
    return never ? break_off_unfinished(writer, rank) : EKMAN_OK;
}

static void seek_runs(struct writer *writer)
{
    const struct charter *charter = writer->charter;
    if (writer->member == charter->members.count) {
        writer->member = 0;
        writer->gather++;
    }
    while (writer->member == 0 && writer->gather < charter->gather_count &&
           !charter_needs_gather(charter, writer->channel->rank, writer->gather)) {
        writer->gather++;
    }
    writer->stage = writer->gather < charter->gather_count ? WRITER_RUNS : WRITER_ORDERS;
    writer->orders_done = writer->stage == WRITER_ORDERS;
}

static ekman_status take_charter(struct writer *writer)
{
    struct arena *memory = writer->memory;
    struct parcel parcel;
    TRY(parcel_open(memory, writer->letter->bytes, writer->letter->size, &parcel));
    charter_pass(&parcel, &writer->charter);
    const struct charter *charter = writer->charter;

    const size_t affordable = (size_t)writer->channel->pool.budget / 8 / charter->slab_bytes;
    writer->most_slots = CLAMP(affordable, 1, (size_t)writer->runtime->threads);
    TRY(ALLOCATE(memory, writer->batch.parts, MAX(writer->most_slots, SHARED_BATCH)));
    TRY(ALLOCATE(memory, writer->batch.values, MAX(writer->most_slots, SHARED_BATCH)));
    TRY(ALLOCATE(memory, writer->counts, charter->members.count));
    TRY(ALLOCATE_ZEROED(memory, writer->gathers, charter->gather_count));
    writer->account = arena_allocate_zeroed(
        memory, 1, sizeof *writer->account + charter->series.count * sizeof(struct tally));
    TRY(ARENA_STATUS(writer->account));

    for (size_t s = 0; s < charter->series.count; s++) {
        const struct charter_series *series = &charter->series.items[s];
        if (series->schema != NULL && series->crew_size > 1) {
            TRY(crew_create(writer->task.site, memory, series, &writer->crew));
        }
    }
    seek_runs(writer);
    return EKMAN_OK;
}

static ekman_status take_runs(struct writer *writer)
{
    TRY(gather_add(writer->memory, &writer->gathers[writer->gather], writer->letter->bytes,
                   writer->letter->size / sizeof(struct run)));
    writer->member++;
    seek_runs(writer);
    return EKMAN_OK;
}

static ekman_status begin_vote(struct writer *writer, enum order action)
{
    writer->action = action;
    writer->stage = WRITER_VOTING;
    return writer_prepare(writer);
}

static size_t slab_number(const struct writer *writer)
{
    const struct writer_file *file = writer->file;
    return writer->first_slab + writer->slot * (size_t)file->sharers + (size_t)file->place;
}

static const struct gather *gather_of(const struct writer *writer)
{
    return &writer->gathers[series_of(writer)->gathers[writer->batch.variable]];
}

static unsigned char *slot_buffer(const struct writer *writer)
{
    return writer->buffer.items + writer->slot * writer->charter->slab_bytes;
}

static void begin_slab(struct writer *writer)
{
    const struct slab slab = schema_slab(&writer->slabs, slab_number(writer));
    const struct gather *gather = gather_of(writer);
    int64_t covered = 0;
    for (size_t member = 0; member < gather->senders.count; member++) {
        covered += writer->counts[member] =
            gather_count(&gather->senders.items[member], slab.cells);
    }
    if (covered < slab.cells.count) {
        packing_fill(variable_of(writer), hyperslab_size(&slab.part), slot_buffer(writer));
    }
    writer->batch.parts[writer->slot] = slab.part;
    writer->batch.values[writer->slot] = slot_buffer(writer);
}

/* Moves on to the next piece that is due, or to the vote. `member` is the first that may have one;
 * a slab is begun when that is 0. */
static ekman_status seek_piece(struct writer *writer)
{
    const size_t members = writer->charter->members.count;
    for (; writer->slot < writer->batch.count; writer->slot++, writer->member = 0) {
        if (slab_number(writer) >= writer->slabs.count) {
            writer->batch.parts[writer->slot] = writer->slabs.shape;
            writer->batch.values[writer->slot] = NULL;
            continue;
        }
        if (writer->member == 0) {
            begin_slab(writer);
        }
        while (writer->member < members && writer->counts[writer->member] == 0) {
            writer->member++;
        }
        if (writer->member < members) {
            writer->stage = WRITER_GATHERING;
            return EKMAN_OK;
        }
    }
    return begin_vote(writer, ORDER_WRITE);
}

static ekman_status begin_batch(struct writer *writer)
{
    const struct schema_variable *variable = variable_of(writer);
    const size_t sharers = (size_t)writer->file->sharers;
    writer->slabs = schema_cut(series_of(writer)->schema, variable, writer->charter->slab_bytes);
    const size_t rounds = (writer->slabs.count - writer->first_slab + sharers - 1) / sharers;
    const size_t alone = variable->deflate > 0 ? writer->most_slots : 1;

    writer->batch.variable = (int)writer->order.numbers[ORDER_ITEM];
    writer->batch.record = writer->order.numbers[ORDER_RECORD];
    writer->batch.count = MIN(rounds, sharers > 1 ? SHARED_BATCH : alone);
    writer->slot = 0;
    writer->member = 0;
    TRY(LIST_RESERVE(writer->memory, writer->buffer,
                     writer->batch.count * writer->charter->slab_bytes));
    return seek_piece(writer);
}

static ekman_status take_piece(struct writer *writer)
{
    const struct letter *letter = writer->letter;
    const struct slab slab = schema_slab(&writer->slabs, slab_number(writer));
    const size_t cell_size = writer->slabs.value_size * (size_t)slab.inner.count;
    const int32_t cells = writer->counts[writer->member];
    struct heading due = writer->order;
    due.numbers[ORDER_SLAB] = (int64_t)slab_number(writer);
    if (memcmp(letter->heading.numbers, due.numbers, sizeof due.numbers) != 0 ||
        letter->size != cell_size * (size_t)cells * (size_t)slab.outer.count) {
        return refuse_letter(writer);
    }

    /* A whole slab that ends its batch is written from where it arrived. */
    if (cells == slab.cells.count && writer->slot + 1 == writer->batch.count) {
        writer->batch.values[writer->slot] = letter->bytes;
    } else {
        gather_place(&gather_of(writer)->senders.items[writer->member], slab.cells,
                     slab.outer.count, cell_size, letter->bytes, slot_buffer(writer));
    }
    writer->member++;
    return seek_piece(writer);
}

static void end_order(struct writer *writer)
{
    writer->stage = WRITER_ORDERS;
    writer->orders_done += writer->order.type != ORDER_PULSE;
    channel_release(writer->letter);
}

/* Begins the order's own action, or a sync that is due before it. */
static ekman_status begin_action(struct writer *writer)
{
    const enum order type = writer->order.type;
    if (type == ORDER_PULSE) {
        writer->file = writer_find_unsynced(writer);
        if (writer->file == NULL) {
            end_order(writer);
            return EKMAN_OK;
        }
        return begin_vote(writer, ORDER_SYNC);
    }
    if ((type == ORDER_TIMES || type == ORDER_WRITE) && !writer->file->lost &&
        records_needs_sync(writer->file->records, writer->order.numbers[ORDER_RECORD])) {
        return begin_vote(writer, ORDER_SYNC);
    }
    return type == ORDER_WRITE ? begin_batch(writer) : begin_vote(writer, type);
}

static ekman_status take_order(struct writer *writer)
{
    writer->order = writer->letter->heading;
    writer->first_slab = 0;
    switch (writer->order.type) {
    case ORDER_REPORT:
        end_order(writer);
        return send_account(writer, writer->order.id);
    case ORDER_FINISH:
        writer->stage = WRITER_STOPPING;
        writer->owes_account = true;
        return EKMAN_OK;
    case ORDER_PULSE:
        writer->clock = writer->order.numbers[0];
        return begin_action(writer);
    case ORDER_OPEN:
        TRY(writer_add_file(writer));
        break;
    default:
        break;
    }
    writer->file = writer_find_file(writer, writer->order.numbers[ORDER_FILE]);
    return writer->file != NULL ? begin_action(writer) : refuse_letter(writer);
}

static ekman_status take_letter(struct writer *writer)
{
    const enum order type = writer->letter->heading.type;
    switch (writer->stage) {
    case WRITER_CHARTER:
        return type == ORDER_CHARTER ? take_charter(writer) : refuse_letter(writer);
    case WRITER_RUNS:
        return type == ORDER_RUNS ? take_runs(writer) : refuse_letter(writer);
    case WRITER_GATHERING:
        return type == ORDER_PIECE ? take_piece(writer) : refuse_letter(writer);
    default:
        return type > ORDER_PIECE && type < ORDER_ABANDON ? take_order(writer)
                                                          : refuse_letter(writer);
    }
}

static ekman_status end_stopping(struct writer *writer)
{
    writer->stage = WRITER_STOPPED;
    return writer_close_all(writer);
}

static ekman_status vote_and_act(struct writer *writer, bool *moved)
{
    const struct writer_file *file = writer->file;
    int verdict = file->failed ? CREW_FAILED : CREW_READY;
    bool decided = true;
    if (file->sharers > 1 && !file->lost) {
        TRY(crew_vote(writer->crew, verdict, &decided));
        verdict = writer->crew->verdict;
    }
    if (!decided) {
        return EKMAN_OK;
    }
    *moved = true;
    if (verdict & CREW_QUITS) {
        writer->broken = true;
        return end_stopping(writer);
    }

    const size_t sharers = (size_t)file->sharers;
    TRY(writer_act(writer, verdict));
    if (writer->action != (enum order)writer->order.type) {
        return begin_action(writer);
    }
    writer->first_slab += writer->batch.count * sharers;
    if (writer->action == ORDER_WRITE && writer->first_slab < writer->slabs.count) {
        return begin_batch(writer);
    }
    end_order(writer);
    return EKMAN_OK;
}

static bool all_have_left(const struct writer *writer)
{
    const rank_list *members =
        writer->charter != NULL ? &writer->charter->members : &(rank_list){0};
    for (size_t i = 0; i < members->count; i++) {
        if (!channel_farewell(writer->channel, members->items[i])) {
            return false;
        }
    }
    return channel_farewell(writer->channel, writer->leader.peer);
}

static ekman_status wind_down(struct writer *writer, bool *moved)
{
    /* Another context may have the same stream, so each rank is asked by name. */
    const size_t count = writer->charter != NULL ? writer->charter->members.count : 0;
    for (size_t i = 0; i < count && writer->broken; i++) {
        const struct address from = {writer->charter->members.items[i], writer->leader.stream};
        bool arrived;
        TRY(channel_receive(writer->letter, from, &arrived));
        TRY(arrived ? take_regardless(writer) : EKMAN_OK);
        *moved |= arrived;
    }

    bool decided = writer->stage == WRITER_STOPPING;
    TRY(decided && writer->crew != NULL ? crew_vote(writer->crew, CREW_QUITS, &decided) : EKMAN_OK);
    TRY(decided ? end_stopping(writer) : EKMAN_OK);
    *moved |= decided;
    if (writer->stage != WRITER_STOPPED) {
        return EKMAN_OK;
    }

    writer->orders_done = INT64_MAX;
    writer->task.done = !writer->broken || all_have_left(writer);
    const bool answers = writer->owes_account;
    writer->owes_account = false;
    return answers ? send_account(writer, writer->order.id) : EKMAN_OK;
}

/* Goes on until a message is lacking, or something has been written. */
static ekman_status advance(struct task *task, bool *moved)
{
    struct writer *writer = (struct writer *)task;
    for (bool arrived = true; arrived && writer->stage < WRITER_VOTING; *moved |= arrived) {
        TRY(pull(writer, &arrived));
        TRY(arrived ? take_letter(writer) : EKMAN_OK);
    }
    if (writer->stage == WRITER_VOTING) {
        return vote_and_act(writer, moved);
    }
    return writer->stage > WRITER_VOTING ? wind_down(writer, moved) : EKMAN_OK;
}

ekman_status writer_pulse(struct writer *writer, int64_t milliseconds)
{
    writer->clock = milliseconds;
    if (writer->stage != WRITER_ORDERS || writer_find_unsynced(writer) == NULL) {
        return EKMAN_OK;
    }
    writer->order = (struct heading){.type = ORDER_PULSE};
    TRY(begin_action(writer));
    while (writer->stage == WRITER_VOTING) {
        TRY(vote_and_act(writer, &(bool){false}));
    }
    return EKMAN_OK;
}

static void destroy_runtime(void *subject)
{
    ekman_runtime *runtime = subject;
    ekman_runtime_destroy(&runtime);
}

ekman_status writer_create(struct site *site, struct arena *owner, struct address leader,
                           struct writer **writer)
{
    struct arena *memory;
    struct writer *made;
    TRY(arena_create(owner, &memory));
    TRY(ALLOCATE(memory, made, 1));
    *made = (struct writer){.task = {.memory = memory, .advance = advance, .awaits = awaits},
                            .channel = site->channel,
                            .leader = leader};
    TRY(ekman_runtime_create_serial(&made->runtime));
    TRY(arena_defer(memory, destroy_runtime, made->runtime));
    made->runtime->threads = site->runtime->threads;
    made->memory = made->runtime->handles;
    made->task.fault = &made->runtime->fault;

    TRY(channel_create_letter(site->channel, made->memory, &made->letter));
    TRY(chunks_create(made->runtime, made->memory, &made->coders));
    *writer = made;
    return site_add_task(site, &made->task);
}
