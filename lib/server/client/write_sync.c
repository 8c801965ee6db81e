/* Receiving errors and statistics from the writers, at the end of a step and of the run. */
#include <string.h>

#include "base/numbers.h"
#include "comm/backoff.h"
#include "comm/collective.h"
#include "server/client/write_internal.h"

/* A heartbeat shows the servers that the model is alive and between steps. This is in seconds. */
static const double HEARTBEAT_INTERVAL = 1;

/* Several writers of one file may each report its failure, and the first report is kept. */
static ekman_status note_error(struct write_client *client)
{
    const struct receiver *receiver = client->receiver;
    for (size_t w = 0; w < client->writers.count; w++) {
        client->writers.items[w].errors_received += client->writers.items[w].rank == receiver->peer;
    }
    const int64_t file = receiver->header.numbers[COMMAND_FILE];
    for (size_t i = 0; i < client->failed_files.count; i++) {
        if (client->failed_files.items[i] == file) {
            return EKMAN_OK;
        }
    }
    struct fault report = {0};
    fault_record(&report, (ekman_status)receiver->header.type, "%s", (const char *)receiver->bytes);
    TRY(LIST_ADD(client->memory, client->failed_files, file));
    return LIST_ADD(client->memory, client->error_reports, report);
}

static ekman_status receive_errors(struct write_client *client)
{
    const struct peer_tag from = {CHANNEL_ANY, client->tag + WRITE_TAG_ERRORS};
    for (;;) {
        bool arrived;
        TRY(channel_receive(client->receiver, from, &arrived));
        if (!arrived && !client->receiver->begun) {
            return EKMAN_OK;
        }
        if (!arrived) {
            TRY(channel_await(client->receiver, from, "to report a failure"));
        }
        TRY(note_error(client));
    }
}

static ekman_status receive_stats(struct write_client *client, struct write_client_writer *writer,
                                  enum write_command request)
{
    TRY(channel_await(client->receiver, writer->reply,
                      request == COMMAND_FINISH ? "to close its files"
                                                : "to write what was sent to it"));
    const struct writer_stats *stats = client->receiver->bytes;
    const int64_t error_count = stats->error_count;
    client->seconds_writing = MAX(client->seconds_writing, stats->seconds_writing);
    client->seconds_for_others = MAX(client->seconds_for_others, stats->seconds_for_others);
    client->writer_peak = MAX(client->writer_peak, stats->peak_bytes);
    for (size_t s = 0; s < client->setup.series.count && request == COMMAND_FINISH; s++) {
        client->totals[s].files += stats->series[s].files;
        client->totals[s].bytes += stats->series[s].bytes;
    }

    const struct peer_tag from = {writer->rank, client->tag + WRITE_TAG_ERRORS};
    while (writer->errors_received < error_count) {
        TRY(channel_await(client->receiver, from, "to report a failure"));
        TRY(note_error(client));
    }
    return EKMAN_OK;
}

/* Makes the writers carry out all their commands, and receives their statistics. */
static ekman_status request_stats(struct write_client *client, enum write_command request)
{
    for (size_t w = 0; w < client->writers.count; w++) {
        struct write_client_writer *writer = &client->writers.items[w];
        writer->has_commands |= request == COMMAND_FINISH;
        client->commands_due += writer->has_commands && writer->rank == client->channel->rank;
        if (writer->has_commands && client->is_root) {
            TRY(channel_ask(client->channel, (struct peer_tag){writer->rank, client->tag},
                            (struct header){.type = (int32_t)request}, NULL, 0, WRITE_WAIT_RECEIVE,
                            &writer->reply));
        }
    }
    TRY(write_client_drain(client));

    for (size_t w = 0; w < client->writers.count; w++) {
        struct write_client_writer *writer = &client->writers.items[w];
        if (writer->has_commands && client->is_root) {
            TRY(receive_stats(client, writer, request));
        }
        writer->has_commands = false;
    }
    return EKMAN_OK;
}

static ekman_status heartbeat(struct write_client *client)
{
    const double now = backoff_clock() - client->start;
    if (now - client->last_heartbeat < MIN(HEARTBEAT_INTERVAL, client->channel->time_limit / 4)) {
        return EKMAN_OK;
    }
    client->last_heartbeat = now;
    const struct header command = {.type = COMMAND_HEARTBEAT, .numbers = {(int64_t)(1e3 * now)}};
    if (client->hosted != NULL) {
        TRY(writer_heartbeat(client->hosted, command.numbers[0]));
    }
    for (size_t w = 0; w < client->writers.count && client->is_root && !client->attached; w++) {
        TRY(channel_send(client->channel,
                         (struct peer_tag){client->writers.items[w].rank, client->tag}, command,
                         NULL, 0, WRITE_WAIT_RECEIVE));
    }
    return channel_progress(client->channel);
}

static ekman_status check_writers(struct write_client *client, bool wait)
{
    const double before = client->channel->seconds_waited;
    if (wait || client->attached) {
        TRY(request_stats(client, COMMAND_REPORT));
    }
    TRY(heartbeat(client));
    if (client->is_root) {
        TRY(receive_errors(client));
    }
    client->seconds_waited += client->channel->seconds_waited - before;
    return EKMAN_OK;
}

/* Shares one failure. The others are kept for later calls. */
static ekman_status share_failure(struct write_client *client)
{
    struct fault *fault = &client->runtime->fault;
    const struct fault *own =
        client->error_reports.count > 0 ? &client->error_reports.items[0] : &client->overflow;

    /* Only the first rank has reports, and an agreement shares the failure of the first rank. */
    const bool shares_report = client->error_reports.count > 0 && fault->status == EKMAN_OK;
    (void)fault_copy(fault, own);
    const ekman_status status = runtime_agree(client->runtime);

    if (shares_report) {
        memmove(client->error_reports.items, client->error_reports.items + 1,
                --client->error_reports.count * sizeof *own);
    }
    if (status == EKMAN_ERROR_INPUT) {
        fault_clear(&client->overflow);
    }
    return status;
}

ekman_status write_client_sync(struct write_client *client, bool wait)
{
    if (!client->finished && !runtime_is_dead(client->runtime)) {
        (void)write_client_move_fault(client, check_writers(client, wait));
    }
    return share_failure(client);
}

ekman_status write_client_poll(struct write_client *client, bool *has_errors)
{
    TRY(write_client_move_fault(client, check_writers(client, false)));
    *has_errors = client->error_reports.count > 0 || client->overflow.status != EKMAN_OK;
    return EKMAN_OK;
}

static ekman_status stop_writers(struct write_client *client)
{
    TRY(request_stats(client, COMMAND_FINISH));
    client->announced = false;
    if (client->attached || !client->is_root) {
        return EKMAN_OK;
    }
    return channel_notify(client->channel,
                          (struct peer_tag){client->writers.items[0].rank, CLUSTER_TAG_CALLS},
                          (struct header){.type = CLUSTER_CALL_RELEASE}, client->assignments,
                          client->setup.series.count * sizeof *client->assignments);
}

static ekman_status finish(struct write_client *client, double seconds_inside,
                           double seconds_running)
{
    ekman_runtime *runtime = client->runtime;
    const double start = backoff_clock();
    TRY(runtime_agree(runtime));
    TRY(write_client_move_fault(client, stop_writers(client)));
    TRY(write_client_report(client, seconds_inside, seconds_running, backoff_clock() - start));

    /* A rank that sent more than the writers expect must not wait for them to receive it. */
    const ekman_status status =
        collective_check_same(runtime, (int64_t)client->history, "what they have written");
    if (status != EKMAN_OK) {
        channel_forget(client->channel, client->tag);
    }
    return status;
}

ekman_status write_client_finish(struct write_client *client, double seconds_inside,
                                 double seconds_running)
{
    if (client->finished) {
        return runtime_agree(client->runtime);
    }
    runtime_enter(client->runtime);
    const bool is_orderly = finish(client, seconds_inside, seconds_running) == EKMAN_OK;
    if (client->attached && (!is_orderly || client->cancelled)) {
        channel_forget(client->channel, client->tag);
        channel_forget(client->channel, client->tag + WRITE_TAG_ERRORS);
    }
    write_client_abandon(client);
    const ekman_status status = share_failure(client);

    for (size_t i = 0; i < client->error_reports.count; i++) {
        cluster_log(client->cluster, EKMAN_EVENT_WARNING, "%s",
                    client->error_reports.items[i].message);
    }
    if (client->overflow.status != EKMAN_OK) {
        cluster_log(client->cluster, EKMAN_EVENT_WARNING, "%s", client->overflow.message);
    }
    client->error_reports.count = 0;
    fault_clear(&client->overflow);
    return status;
}
