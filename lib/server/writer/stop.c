/* How a writer ends: when it is told to, or when its context breaks off or contradicts itself. */
#include "server/writer/writer.h"

ekman_status writer_send_account(struct writer *writer, int32_t id)
{
    writer->account->peak_bytes = writer->channel->pool.peak + (int64_t)writer->buffer.capacity;
    writer->account->seconds_for_others = writer->task.site->seconds_writing -
                                          writer->seconds_before - writer->account->seconds_writing;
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

ekman_status writer_break_off_unfinished(struct writer *writer, int rank)
{
    fault_record(&writer->runtime->fault, EKMAN_ERROR_ARGUMENT,
                 "%s ended without finishing context '%s'; its files have what was written so far",
                 channel_name(writer->channel, rank).text, writer->charter->context);
    return break_off(writer);
}

ekman_status writer_break_off_starved(struct writer *writer, int rank)
{
    writer->runtime->fault.status = EKMAN_OK;
    fault_record(&writer->runtime->fault, EKMAN_ERROR_MEMORY,
                 "%s ran out of memory; the files of context '%s' have what was written so far",
                 channel_name(writer->channel, rank).text, writer->charter->context);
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
    return heading->type == ORDER_REPORT ? writer_send_account(writer, heading->id) : EKMAN_OK;
}

ekman_status writer_refuse_letter(struct writer *writer)
{
    const struct letter *letter = writer->letter;
    if (letter->heading.type == ORDER_ABANDON) {
        return letter->heading.numbers[0] ? writer_break_off_starved(writer, letter->peer)
                                          : writer_break_off_unfinished(writer, letter->peer);
    }
    fault_record(
        &writer->runtime->fault, EKMAN_ERROR_ARGUMENT,
        "the ranks of context '%s' disagree about what is to be written: %s is out of step",
        writer->charter->context, channel_name(writer->channel, letter->peer).text);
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
    const rank_list *members = &writer->charter->members;
    for (size_t i = 0; i < members->count; i++) {
        if (!channel_farewell(writer->channel, members->items[i])) {
            return false;
        }
    }
    return channel_farewell(writer->channel, writer->leader.peer);
}

ekman_status writer_wind_down(struct writer *writer, bool *moved)
{
    /* Another context may have the same stream, so each rank is asked by name. */
    const size_t count = writer->charter->members.count;
    for (size_t i = 0; i < count && writer->broken; i++) {
        const struct address from = {writer->charter->members.items[i], writer->leader.stream};
        bool arrived;
        TRY(channel_receive(writer->letter, from, &arrived));
        TRY(arrived ? take_regardless(writer) : EKMAN_OK);
        *moved |= arrived;
    }

    bool decided = writer->stage == WRITER_STOPPING;
    TRY(decided && writer->crew != NULL ? crew_vote(writer->crew, CREW_QUITS, &decided) : EKMAN_OK);
    TRY(decided ? writer_end_stopping(writer) : EKMAN_OK);
    *moved |= decided;
    if (writer->stage != WRITER_STOPPED) {
        return EKMAN_OK;
    }

    writer->orders_done = INT64_MAX;
    writer->task.done = !writer->broken || all_have_left(writer);
    for (size_t i = 0; i < count && writer->task.done; i++) {
        channel_discard(writer->channel,
                        (struct address){writer->charter->members.items[i], writer->leader.stream});
    }
    const bool answers = writer->owes_account;
    writer->owes_account = false;
    return answers ? writer_send_account(writer, writer->order.id) : EKMAN_OK;
}
