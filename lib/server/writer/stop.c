/* Stopping a writer: on command, or when its clients end early or disagree. */
#include "server/writer/writer.h"

ekman_status writer_send_stats(struct writer *writer, int32_t id)
{
    writer->stats->peak_bytes = writer->channel->pool.peak + (int64_t)writer->buffer.capacity;
    writer->stats->seconds_for_others = writer->task.cluster->seconds_writing -
                                        writer->seconds_before - writer->stats->seconds_writing;
    return channel_reply(writer->channel, writer->root.peer, id, writer->stats,
                         sizeof *writer->stats +
                             writer->setup->series.count * sizeof(struct write_totals));
}

/* Stops, for the reason that is in the runtime's fault. */
static ekman_status fail(struct writer *writer)
{
    writer->broken = true;
    writer->stage = WRITER_STOPPING;
    return writer_send_error(writer, -1);
}

ekman_status writer_lose_client(struct writer *writer, int rank, bool out_of_memory)
{
    struct fault *fault = &writer->runtime->fault;
    const struct rank_name name = channel_name(writer->channel, rank);
    if (out_of_memory) {
        fault_clear(fault);
    }
    fault_record(
        fault, out_of_memory ? EKMAN_ERROR_MEMORY : EKMAN_ERROR_ARGUMENT,
        out_of_memory
            ? "%s ran out of memory; the files of context '%s' have what was written so far"
            : "%s ended without finishing context '%s'; its files have what was written so far",
        name.text, writer->setup->context);
    return fail(writer);
}

/* A writer that has failed still answers requests for its statistics. */
static ekman_status take_after_failure(struct writer *writer)
{
    const struct header *header = &writer->receiver->header;
    writer->commands_done = INT64_MAX;
    if (header->type == COMMAND_FINISH) {
        writer->command = *header;
        writer->owes_stats = true;
    }
    return header->type == COMMAND_REPORT ? writer_send_stats(writer, header->id) : EKMAN_OK;
}

ekman_status writer_reject_message(struct writer *writer)
{
    const struct receiver *receiver = writer->receiver;
    if (receiver->header.type == COMMAND_ABANDON) {
        return writer_lose_client(writer, receiver->peer, receiver->header.numbers[0] != 0);
    }
    fault_record(
        &writer->runtime->fault, EKMAN_ERROR_ARGUMENT,
        "the ranks of context '%s' disagree about what is to be written: %s is out of step",
        writer->setup->context, channel_name(writer->channel, receiver->peer).text);
    TRY(fail(writer));
    return take_after_failure(writer);
}

ekman_status writer_end_stopping(struct writer *writer)
{
    writer->stage = WRITER_STOPPED;
    return writer_close_all(writer);
}

static bool all_have_closed(const struct writer *writer)
{
    const rank_list *clients = &writer->setup->clients;
    for (size_t i = 0; i < clients->count; i++) {
        if (!channel_close_notice(writer->channel, clients->items[i])) {
            return false;
        }
    }
    return channel_close_notice(writer->channel, writer->root.peer);
}

ekman_status writer_advance_stopping(struct writer *writer, bool *moved)
{
    /* Another context may have the same tag, so each rank is asked by name. */
    const size_t count = writer->setup->clients.count;
    for (size_t i = 0; i < count && writer->broken; i++) {
        const struct peer_tag from = {writer->setup->clients.items[i], writer->root.tag};
        bool arrived;
        TRY(channel_receive(writer->receiver, from, &arrived));
        if (arrived) {
            TRY(take_after_failure(writer));
        }
        *moved |= arrived;
    }

    bool decided = writer->stage == WRITER_STOPPING;
    if (decided && writer->group != NULL) {
        TRY(group_vote(writer->group, VOTE_QUITS, &decided));
    }
    if (decided) {
        TRY(writer_end_stopping(writer));
    }
    *moved |= decided;
    if (writer->stage != WRITER_STOPPED) {
        return EKMAN_OK;
    }

    writer->commands_done = INT64_MAX;
    writer->task.done = !writer->broken || all_have_closed(writer);
    for (size_t i = 0; i < count && writer->task.done; i++) {
        channel_discard(writer->channel,
                        (struct peer_tag){writer->setup->clients.items[i], writer->root.tag});
    }
    const bool answers = writer->owes_stats;
    writer->owes_stats = false;
    return answers ? writer_send_stats(writer, writer->command.id) : EKMAN_OK;
}
