/* Hearing from the writers: at the end of a step, and at the end of the run. */
#include <string.h>

#include "base/numbers.h"
#include "comm/collective.h"
#include "comm/backoff.h"
#include "server/client/write_internal.h"

/* Seconds between the pulses that tell servers that the model is alive, and between steps. */
static const double PULSE_INTERVAL = 1;

/* The sharers of a file may each report its failure. */
static ekman_status take_news(struct outlet *outlet)
{
    const struct letter *letter = outlet->letter;
    for (size_t w = 0; w < outlet->writers.count; w++) {
        outlet->writers.items[w].news_heard += outlet->writers.items[w].rank == letter->peer;
    }
    const int64_t file = letter->heading.numbers[ORDER_FILE];
    for (size_t i = 0; i < outlet->failed_files.count; i++) {
        if (outlet->failed_files.items[i] == file) {
            return EKMAN_OK;
        }
    }
    struct fault news = {0};
    fault_record(&news, (ekman_status)letter->heading.type, "%s", (const char *)letter->bytes);
    TRY(LIST_ADD(outlet->memory, outlet->failed_files, file));
    return LIST_ADD(outlet->memory, outlet->news, news);
}

static ekman_status hear_news(struct outlet *outlet)
{
    const struct address from = {CHANNEL_ANY, outlet->stream + ORDERS_NEWS};
    for (;;) {
        bool arrived;
        TRY(channel_receive(outlet->letter, from, &arrived));
        if (!arrived && !outlet->letter->begun) {
            return EKMAN_OK;
        }
        TRY(arrived ? EKMAN_OK : channel_await(outlet->letter, from, "to report a failure"));
        TRY(take_news(outlet));
    }
}

static ekman_status take_account(struct outlet *outlet, struct outlet_writer *writer,
                                 enum order request)
{
    TRY(channel_await(outlet->letter, writer->reply,
                      request == ORDER_FINISH ? "to close its files"
                                              : "to write what was sent to it"));
    const struct account *account = outlet->letter->bytes;
    const int64_t news_count = account->news_count;
    outlet->seconds_writing = MAX(outlet->seconds_writing, account->seconds_writing);
    outlet->seconds_for_others = MAX(outlet->seconds_for_others, account->seconds_for_others);
    outlet->writer_peak = MAX(outlet->writer_peak, account->peak_bytes);
    for (size_t s = 0; s < outlet->charter.series.count && request == ORDER_FINISH; s++) {
        outlet->tallies[s].files += account->series[s].files;
        outlet->tallies[s].bytes += account->series[s].bytes;
    }

    const struct address from = {writer->rank, outlet->stream + ORDERS_NEWS};
    while (writer->news_heard < news_count) {
        TRY(channel_await(outlet->letter, from, "to report a failure"));
        TRY(take_news(outlet));
    }
    return EKMAN_OK;
}

/* Has the writers carry out all their orders, and hears how that went. */
static ekman_status call_to_account(struct outlet *outlet, enum order request)
{
    for (size_t w = 0; w < outlet->writers.count; w++) {
        struct outlet_writer *writer = &outlet->writers.items[w];
        writer->has_orders |= request == ORDER_FINISH;
        outlet->orders_due += writer->has_orders && writer->rank == outlet->channel->rank;
        if (writer->has_orders && outlet->leads) {
            TRY(channel_ask(outlet->channel, (struct address){writer->rank, outlet->stream},
                            (struct heading){.type = (int32_t)request}, NULL, 0,
                            "to take the records that were sent to it", &writer->reply));
        }
    }
    TRY(outlet_drain(outlet));

    for (size_t w = 0; w < outlet->writers.count; w++) {
        struct outlet_writer *writer = &outlet->writers.items[w];
        TRY(writer->has_orders && outlet->leads ? take_account(outlet, writer, request) : EKMAN_OK);
        writer->has_orders = false;
    }
    return EKMAN_OK;
}

static ekman_status pulse(struct outlet *outlet)
{
    const double now = patience_clock() - outlet->start;
    if (now - outlet->last_pulse < MIN(PULSE_INTERVAL, outlet->channel->time_limit / 4)) {
        return EKMAN_OK;
    }
    outlet->last_pulse = now;
    const struct heading order = {.type = ORDER_PULSE, .numbers = {(int64_t)(1e3 * now)}};
    TRY(outlet->hosted != NULL ? writer_pulse(outlet->hosted, order.numbers[0]) : EKMAN_OK);
    for (size_t w = 0; w < outlet->writers.count && outlet->leads && !outlet->attached; w++) {
        TRY(channel_send(outlet->channel,
                         (struct address){outlet->writers.items[w].rank, outlet->stream}, order,
                         NULL, 0, "to take the records that were sent to it"));
    }
    return channel_progress(outlet->channel);
}

static ekman_status listen(struct outlet *outlet, bool thorough)
{
    const double before = outlet->channel->seconds_waited;
    TRY(thorough || outlet->attached ? call_to_account(outlet, ORDER_REPORT) : EKMAN_OK);
    TRY(pulse(outlet));
    TRY(outlet->leads ? hear_news(outlet) : EKMAN_OK);
    outlet->seconds_waited += outlet->channel->seconds_waited - before;
    return EKMAN_OK;
}

/* Shares one failure. Those that lose to it are kept for the next time. */
static ekman_status share_failure(struct outlet *outlet)
{
    struct fault *fault = &outlet->runtime->fault;
    const struct fault *own = outlet->news.count > 0 ? &outlet->news.items[0] : &outlet->misfit;
    if (own->status != EKMAN_OK) {
        fault_record(fault, own->status, "%s", own->message);
    }
    const ekman_status status = runtime_agree(outlet->runtime);

    if (outlet->news.count > 0 && strcmp(fault->message, own->message) == 0) {
        memmove(outlet->news.items, outlet->news.items + 1, --outlet->news.count * sizeof *own);
    }
    if (status == EKMAN_ERROR_INPUT) {
        outlet->misfit.status = EKMAN_OK;
    }
    return status;
}

ekman_status outlet_settle(struct outlet *outlet, bool thorough)
{
    if (!outlet->finished && !runtime_is_dead(outlet->runtime)) {
        (void)outlet_pass(outlet, listen(outlet, thorough));
    }
    return share_failure(outlet);
}

static ekman_status dismiss_writers(struct outlet *outlet)
{
    TRY(call_to_account(outlet, ORDER_FINISH));
    outlet->announced = false;
    if (outlet->attached || !outlet->leads) {
        return EKMAN_OK;
    }
    return channel_notify(outlet->channel,
                          (struct address){outlet->writers.items[0].rank, SITE_STREAM_CALLS},
                          (struct heading){.type = SITE_CALL_VACATE}, outlet->assignments,
                          outlet->charter.series.count * sizeof *outlet->assignments);
}

static ekman_status finish(struct outlet *outlet, double seconds_inside, double seconds_running)
{
    ekman_runtime *runtime = outlet->runtime;
    const double start = patience_clock();
    TRY(runtime_agree(runtime));
    TRY(outlet_pass(outlet, dismiss_writers(outlet)));
    TRY(outlet_report(outlet, seconds_inside, seconds_running, patience_clock() - start));

    /* A rank that sent more than the writers were told of must not wait for them to take it. */
    const ekman_status status =
        collective_check_same(runtime, (int64_t)outlet->history, "what they have written");
    if (status != EKMAN_OK) {
        channel_forget(outlet->channel, outlet->stream);
    }
    return status;
}

ekman_status outlet_finish(struct outlet *outlet, double seconds_inside, double seconds_running)
{
    if (outlet->finished) {
        return runtime_agree(outlet->runtime);
    }
    runtime_enter(outlet->runtime);
    const bool is_orderly = finish(outlet, seconds_inside, seconds_running) == EKMAN_OK;
    if (outlet->attached && (!is_orderly || outlet->deserted)) {
        channel_forget(outlet->channel, outlet->stream);
        channel_forget(outlet->channel, outlet->stream + ORDERS_NEWS);
    }
    outlet_abandon(outlet);
    const ekman_status status = share_failure(outlet);

    for (size_t i = 0; i < outlet->news.count; i++) {
        site_tell(outlet->site, EKMAN_EVENT_WARNING, "%s", outlet->news.items[i].message);
    }
    if (outlet->misfit.status != EKMAN_OK) {
        site_tell(outlet->site, EKMAN_EVENT_WARNING, "%s", outlet->misfit.message);
    }
    outlet->news.count = 0;
    outlet->misfit.status = EKMAN_OK;
    return status;
}
