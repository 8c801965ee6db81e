/* How a writer ends: when it is told to, or when its context breaks off or contradicts itself. */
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
static ekman_status break_off(struct writer *writer)
{
    writer->broken = true;
    writer->stage = WRITER_STOPPING;
    return writer_send_error(writer, -1);
}

ekman_status writer_break_off_unfinished(struct writer *writer, int rank)
{
    fault_record(&writer->runtime->fault, EKMAN_ERROR_ARGUMENT,
                 "%s ended without finishing context '%s'; its files have what was written so far",
                 channel_name(writer->channel, rank).text, writer->setup->context);
    return break_off(writer);
}

ekman_status writer_break_off_starved(struct writer *writer, int rank)
{
    fault_clear(&writer->runtime->fault);
    fault_record(&writer->runtime->fault, EKMAN_ERROR_MEMORY,
                 "%s ran out of memory; the files of context '%s' have what was written so far",
                 channel_name(writer->channel, rank).text, writer->setup->context);
    return break_off(writer);
}

/* A writer that has broken off still answers. */
static ekman_status take_regardless(struct writer *writer)
{
    const struct header *header = &writer->receiver->header;
    writer->commands_done = INT64_MAX;
    if (header->type == COMMAND_FINISH) {
        writer->command = *header;
        writer->owes_stats = true;
    }
    return header->type == COMMAND_REPORT ? writer_send_stats(writer, header->id) : EKMAN_OK;
}

ekman_status writer_refuse_receiver(struct writer *writer)
{
    const struct receiver *receiver = writer->receiver;
    if (receiver->header.type == COMMAND_ABANDON) {
        return receiver->header.numbers[0] ? writer_break_off_starved(writer, receiver->peer)
                                           : writer_break_off_unfinished(writer, receiver->peer);
    }
    fault_record(
        &writer->runtime->fault, EKMAN_ERROR_ARGUMENT,
        "the ranks of context '%s' disagree about what is to be written: %s is out of step",
        writer->setup->context, channel_name(writer->channel, receiver->peer).text);
    TRY(break_off(writer));
    return take_regardless(writer);
}

ekman_status writer_end_stopping(struct writer *writer)
{
    writer->stage = WRITER_STOPPED;
    return writer_close_all(writer);
}

static bool all_have_left(const struct writer *writer)
{
    const rank_list *members = &writer->setup->members;
    for (size_t i = 0; i < members->count; i++) {
        if (!channel_close_notice(writer->channel, members->items[i])) {
            return false;
        }
    }
    return channel_close_notice(writer->channel, writer->root.peer);
}

ekman_status writer_wind_down(struct writer *writer, bool *moved)
{
    /* Another context may have the same stream, so each rank is asked by name. */
    const size_t count = writer->setup->members.count;
    for (size_t i = 0; i < count && writer->broken; i++) {
        const struct peer_tag from = {writer->setup->members.items[i], writer->root.tag};
        bool arrived;
        TRY(channel_receive(writer->receiver, from, &arrived));
        if (arrived) {
            TRY(take_regardless(writer));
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
    writer->task.done = !writer->broken || all_have_left(writer);
    for (size_t i = 0; i < count && writer->task.done; i++) {
        channel_discard(writer->channel,
                        (struct peer_tag){writer->setup->members.items[i], writer->root.tag});
    }
    const bool answers = writer->owes_stats;
    writer->owes_stats = false;
    return answers ? writer_send_stats(writer, writer->command.id) : EKMAN_OK;
}
