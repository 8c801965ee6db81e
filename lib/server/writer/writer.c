/* The stages of a writer: which message it receives next, and when it acts. */
#include "server/writer/writer.h"

#include <stdio.h>

static int awaited_rank(const struct writer *writer)
{
    return writer->stage == WRITER_RUNS || writer->stage == WRITER_GATHERING
               ? writer->setup->clients.items[writer->client]
               : writer->root.peer;
}

static int awaits(const struct task *task, char *what, size_t size)
{
    const struct writer *writer = (const struct writer *)task;
    const char *context = writer->setup->context;

    /* On some transports, the rest of a message comes only when its sender next calls MPI. */
    if (task->cluster->model == NULL && writer->receiver->begun) {
        return -1;
    }
    switch (writer->stage) {
    case WRITER_SETUP:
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
        return writer->group != NULL && writer->group->has_voted
                   ? writer->group->series->group[writer->group->next]
                   : -1;
    default:
        return -1;
    }
}

/* Looks for the message that the stage needs next. */
static ekman_status receive_next(struct writer *writer, bool *arrived)
{
    const int rank = awaited_rank(writer);
    TRY(channel_receive(writer->receiver, (struct peer_tag){rank, writer->root.tag}, arrived));
    const bool never =
        !*arrived && !writer->receiver->begun && channel_close_notice(writer->channel, rank);
    return never ? writer_lose_client(writer, rank, false) : EKMAN_OK;
}

static void end_command(struct writer *writer)
{
    writer->stage = WRITER_COMMANDS;
    writer->commands_done += writer->command.type != COMMAND_HEARTBEAT;
    channel_release(writer->receiver);
}

/* Begins the command's own action, or a sync that is due before it. */
static ekman_status begin_action(struct writer *writer)
{
    const enum write_command type = (enum write_command)writer->command.type;
    if (type == COMMAND_HEARTBEAT) {
        writer->file = writer_find_unsynced(writer);
        if (writer->file == NULL) {
            end_command(writer);
            return EKMAN_OK;
        }
        return writer_begin_vote(writer, COMMAND_SYNC);
    }
    if ((type == COMMAND_TIMES || type == COMMAND_WRITE) && !writer->file->lost &&
        record_file_needs_sync(writer->file->records, writer->command.numbers[COMMAND_RECORD])) {
        return writer_begin_vote(writer, COMMAND_SYNC);
    }
    return type == COMMAND_WRITE ? writer_begin_batch(writer) : writer_begin_vote(writer, type);
}

static ekman_status take_command(struct writer *writer)
{
    writer->command = writer->receiver->header;
    writer->first_slab = 0;
    switch (writer->command.type) {
    case COMMAND_REPORT:
        end_command(writer);
        return writer_send_stats(writer, writer->command.id);
    case COMMAND_FINISH:
        writer->stage = WRITER_STOPPING;
        writer->owes_stats = true;
        return EKMAN_OK;
    case COMMAND_HEARTBEAT:
        writer->clock = writer->command.numbers[0];
        return begin_action(writer);
    case COMMAND_OPEN:
        TRY(writer_add_file(writer));
        break;
    default:
        break;
    }
    writer->file = writer_find_file(writer, writer->command.numbers[COMMAND_FILE]);
    return writer->file != NULL ? begin_action(writer) : writer_reject_message(writer);
}

static ekman_status take_message(struct writer *writer)
{
    const enum write_command type = (enum write_command)writer->receiver->header.type;
    switch (writer->stage) {
    case WRITER_SETUP:
        return type == COMMAND_SETUP ? writer_take_setup(writer) : writer_reject_message(writer);
    case WRITER_RUNS:
        return type == COMMAND_RUNS ? writer_take_runs(writer) : writer_reject_message(writer);
    case WRITER_GATHERING:
        return type == COMMAND_PIECE ? writer_take_piece(writer) : writer_reject_message(writer);
    default:
        return type > COMMAND_PIECE && type < COMMAND_ABANDON ? take_command(writer)
                                                              : writer_reject_message(writer);
    }
}

static ekman_status vote_and_act(struct writer *writer, bool *moved)
{
    const struct writer_file *file = writer->file;
    int vote_result = file->failed ? VOTE_FAILED : VOTE_READY;
    bool decided = true;
    if (file->group_size > 1 && !file->lost) {
        TRY(group_vote(writer->group, vote_result, &decided));
        vote_result = writer->group->vote_result;
    }
    if (!decided) {
        return EKMAN_OK;
    }
    *moved = true;
    if (vote_result & VOTE_QUITS) {
        writer->broken = true;
        return writer_end_stopping(writer);
    }

    const size_t group_size = (size_t)file->group_size;
    TRY(writer_act(writer, vote_result));
    if (writer->action != (enum write_command)writer->command.type) {
        return begin_action(writer);
    }
    writer->first_slab += writer->batch.count * group_size;
    if (writer->action == COMMAND_WRITE && writer->first_slab < writer->slabs.count) {
        return writer_begin_batch(writer);
    }
    end_command(writer);
    return EKMAN_OK;
}

/* Goes on until a message has not arrived, or something has been written. */
static ekman_status work(struct writer *writer, bool *moved)
{
    if (writer->task.cluster->model == NULL && writer->stage < WRITER_STOPPING) {
        TRY(channel_receive_early(writer->channel, writer->root.tag));
    }
    for (bool arrived = true; arrived && writer->stage < WRITER_VOTING; *moved |= arrived) {
        TRY(receive_next(writer, &arrived));
        if (arrived) {
            TRY(take_message(writer));
        }
    }
    if (writer->stage == WRITER_VOTING) {
        return vote_and_act(writer, moved);
    }
    return writer->stage > WRITER_VOTING ? writer_advance_stopping(writer, moved) : EKMAN_OK;
}

/* A server that fails ends, and all ranks notice. A client goes on, so its writer must answer. */
static ekman_status advance(struct task *task, bool *moved)
{
    struct writer *writer = (struct writer *)task;
    const ekman_status status = work(writer, moved);
    if (status != EKMAN_ERROR_MEMORY || task->cluster->model == NULL ||
        writer->stage < WRITER_COMMANDS) {
        return status;
    }
    fault_clear(&writer->channel->fault);
    return writer_lose_client(writer, writer->channel->rank, true);
}

ekman_status writer_heartbeat(struct writer *writer, int64_t milliseconds)
{
    writer->clock = milliseconds;
    if (writer->stage != WRITER_COMMANDS || writer_find_unsynced(writer) == NULL) {
        return EKMAN_OK;
    }
    writer->command = (struct header){.type = COMMAND_HEARTBEAT};
    TRY(begin_action(writer));
    while (writer->stage == WRITER_VOTING) {
        TRY(vote_and_act(writer, &(bool){false}));
    }
    return EKMAN_OK;
}

ekman_status writer_create(struct cluster *cluster, struct arena *owner, struct peer_tag root,
                           struct writer **writer)
{
    static const struct write_setup BLANK = {.context = ""};
    struct arena *memory;
    struct writer *made;
    TRY(arena_create(owner, &memory));
    TRY(ALLOCATE(memory, made, 1));
    *made = (struct writer){.task = {.memory = memory, .advance = advance, .awaits = awaits},
                            .channel = cluster->channel,
                            .root = root,
                            .setup = &BLANK,
                            .seconds_before = cluster->seconds_writing};
    TRY(cluster_task_runtime(cluster, &made->task, &made->runtime));
    made->memory = made->runtime->handles;

    TRY(ALLOCATE_ZEROED(made->memory, made->stats, 1));
    TRY(channel_create_receiver(cluster->channel, made->memory, &made->receiver));
    TRY(chunks_create(made->runtime, made->memory, &made->coders));
    *writer = made;
    return cluster_add_task(cluster, &made->task);
}
