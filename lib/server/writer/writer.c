/* A writer's stages: what it takes from the channel, and when it acts. */
#include "server/writer/writer.h"

#include <stdio.h>

static int awaited_rank(const struct writer *writer)
{
    return writer->stage == WRITER_RUNS || writer->stage == WRITER_GATHERING
               ? writer->charter->members.items[writer->member]
               : writer->leader.peer;
}

static int awaits(const struct task *task, char *what, size_t size)
{
    const struct writer *writer = (const struct writer *)task;
    const char *context = writer->charter->context;

    /* On some transports, the rest of a message comes only when its sender next calls MPI. */
    if (task->site->model == NULL && writer->letter->begun) {
        return -1;
    }
    switch (writer->stage) {
    case WRITER_CHARTER:
    case WRITER_RUNS:
        (void)snprintf(what, size, "to describe its files and cells");
        return awaited_rank(writer);
    case WRITER_GATHERING:
        (void)snprintf(what, size, "to send its part of '%s' for %s", writer_variable(writer)->name,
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

/* Looks for the message that the stage needs next. */
static ekman_status pull(struct writer *writer, bool *arrived)
{
    const int rank = awaited_rank(writer);
    TRY(channel_receive(writer->letter, (struct address){rank, writer->leader.stream}, arrived));
    const bool never =
        !*arrived && !writer->letter->begun && channel_farewell(writer->channel, rank);
    return never ? writer_break_off_unfinished(writer, rank) : EKMAN_OK;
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
    const enum order type = (enum order)writer->order.type;
    if (type == ORDER_PULSE) {
        writer->file = writer_find_unsynced(writer);
        if (writer->file == NULL) {
            end_order(writer);
            return EKMAN_OK;
        }
        return writer_begin_vote(writer, ORDER_SYNC);
    }
    if ((type == ORDER_TIMES || type == ORDER_WRITE) && !writer->file->lost &&
        records_needs_sync(writer->file->records, writer->order.numbers[ORDER_RECORD])) {
        return writer_begin_vote(writer, ORDER_SYNC);
    }
    return type == ORDER_WRITE ? writer_begin_batch(writer) : writer_begin_vote(writer, type);
}

static ekman_status take_order(struct writer *writer)
{
    writer->order = writer->letter->heading;
    writer->first_slab = 0;
    switch (writer->order.type) {
    case ORDER_REPORT:
        end_order(writer);
        return writer_send_account(writer, writer->order.id);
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
    return writer->file != NULL ? begin_action(writer) : writer_refuse_letter(writer);
}

static ekman_status take_letter(struct writer *writer)
{
    const enum order type = (enum order)writer->letter->heading.type;
    switch (writer->stage) {
    case WRITER_CHARTER:
        return type == ORDER_CHARTER ? writer_take_charter(writer) : writer_refuse_letter(writer);
    case WRITER_RUNS:
        return type == ORDER_RUNS ? writer_take_runs(writer) : writer_refuse_letter(writer);
    case WRITER_GATHERING:
        return type == ORDER_PIECE ? writer_take_piece(writer) : writer_refuse_letter(writer);
    default:
        return type > ORDER_PIECE && type < ORDER_ABANDON ? take_order(writer)
                                                          : writer_refuse_letter(writer);
    }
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
        return writer_end_stopping(writer);
    }

    const size_t sharers = (size_t)file->sharers;
    TRY(writer_act(writer, verdict));
    if (writer->action != (enum order)writer->order.type) {
        return begin_action(writer);
    }
    writer->first_slab += writer->batch.count * sharers;
    if (writer->action == ORDER_WRITE && writer->first_slab < writer->slabs.count) {
        return writer_begin_batch(writer);
    }
    end_order(writer);
    return EKMAN_OK;
}

/* Goes on until a message is lacking, or something has been written. */
static ekman_status work(struct writer *writer, bool *moved)
{
    const bool takes_in = writer->task.site->model == NULL && writer->stage < WRITER_STOPPING;
    TRY(takes_in ? channel_take_in(writer->channel, writer->leader.stream) : EKMAN_OK);
    for (bool arrived = true; arrived && writer->stage < WRITER_VOTING; *moved |= arrived) {
        TRY(pull(writer, &arrived));
        TRY(arrived ? take_letter(writer) : EKMAN_OK);
    }
    if (writer->stage == WRITER_VOTING) {
        return vote_and_act(writer, moved);
    }
    return writer->stage > WRITER_VOTING ? writer_wind_down(writer, moved) : EKMAN_OK;
}

/* A server that fails ends, which all hear of. A model's rank goes on, so its writer must answer.
 */
static ekman_status advance(struct task *task, bool *moved)
{
    struct writer *writer = (struct writer *)task;
    const ekman_status status = work(writer, moved);
    if (status != EKMAN_ERROR_MEMORY || task->site->model == NULL ||
        writer->stage < WRITER_ORDERS) {
        return status;
    }
    (void)channel_pass(writer->channel, status, &(struct fault){0});
    return writer_break_off_starved(writer, writer->channel->rank);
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
    static const struct charter BLANK = {.context = ""};
    struct arena *memory;
    struct writer *made;
    TRY(arena_create(owner, &memory));
    TRY(ALLOCATE(memory, made, 1));
    *made = (struct writer){.task = {.memory = memory, .advance = advance, .awaits = awaits},
                            .channel = site->channel,
                            .leader = leader,
                            .charter = &BLANK,
                            .seconds_before = site->seconds_writing};
    TRY(ekman_runtime_create_serial(&made->runtime));
    TRY(arena_defer(memory, destroy_runtime, made->runtime));
    made->runtime->threads = site->runtime->threads;
    made->memory = made->runtime->handles;
    made->task.fault = &made->runtime->fault;

    TRY(ALLOCATE_ZEROED(made->memory, made->account, 1));
    TRY(channel_create_letter(site->channel, made->memory, &made->letter));
    TRY(chunks_create(made->runtime, made->memory, &made->coders));
    *writer = made;
    return site_add_task(site, &made->task);
}
