/* The closing report of a context: its time, files and buffers, and advice on servers. */
#include <stdio.h>

#include "base/numbers.h"
#include "comm/collective.h"
#include "server/client/write_internal.h"

enum {
    MAX_LISTED = 24 /* series */
};

/* Writers are worth adding if they cost the model this fraction of its time, and a second. */
static const double WORTHWHILE_FRACTION = 0.05;
static const double WORTHWHILE_SECONDS = 1;

struct size_text {
    char text[32];
};

static struct size_text format_size(double bytes)
{
    static const char *const UNITS[] = {"bytes", "kB", "MB", "GB", "TB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < COUNT_OF(UNITS); unit++) {
        bytes /= 1000;
    }
    struct size_text size;
    (void)snprintf(size.text, sizeof size.text, "%.3g %s", bytes, UNITS[unit]);
    return size;
}

static void log_totals(const struct write_client *client, const char *label,
                       struct write_totals totals)
{
    if (totals.files > 0) {
        cluster_log(client->cluster, EKMAN_EVENT_SUMMARY, "  %s: %s in %lld file%s", label,
                    format_size((double)totals.bytes).text, (long long)totals.files,
                    text_plural(totals.files));
    }
}

static void log_files(const struct write_client *client)
{
    struct write_totals rest = {0};
    int listed = 0;
    for (size_t s = 0; s < client->setup.series.count; s++) {
        const struct write_setup_series *series = &client->setup.series.items[s];
        const struct write_totals totals = client->totals[s];
        char label[256];
        const int length = snprintf(label, sizeof label, "%.200s", series->schema->label);
        if (series->group_size > 1) {
            (void)snprintf(label + length, sizeof label - (size_t)length, " (%d servers)",
                           series->group_size);
        }
        if (totals.files > 0 && listed++ < MAX_LISTED) {
            log_totals(client, label, totals);
        } else {
            rest = (struct write_totals){rest.files + totals.files, rest.bytes + totals.bytes};
        }
    }
    log_totals(client, "all others", rest);
}

void write_client_note_reading(struct write_client *client, double seconds, bool could_share)
{
    client->seconds_reading = seconds;
    client->could_share_reading = could_share;
}

static const char *advice(const struct write_client *client, double lost, double reading,
                          double running)
{
    const double worthwhile = MAX(WORTHWHILE_FRACTION * running, WORTHWHILE_SECONDS);
    if (reading >= worthwhile && client->could_share_reading) {
        return client->attached ? "servers would help" : "more servers would help";
    }
    if (lost < worthwhile) {
        return client->attached ? "servers would not help" : "more servers would not help";
    }
    if (client->attached) {
        return "servers would help";
    }
    if (client->seconds_writing + client->seconds_for_others < lost / 2) {
        return "more servers would not help, as the time went in sending and not in writing";
    }
    if (client->seconds_for_others > client->seconds_writing) {
        return "more servers would help, as these were busy with other contexts";
    }
    size_t busy = 0;
    for (size_t s = 0; s < client->setup.series.count; s++) {
        busy += (size_t)client->setup.series.items[s].group_size;
    }
    return busy >= client->writers.count ? "more servers would help"
                                         : "more servers would help only with more files";
}

ekman_status write_client_report(struct write_client *client, double seconds_inside,
                                 double seconds_running, double seconds_closing)
{
    const struct packet_pool *pool = &client->channel->pool;
    double max[] = {seconds_inside + seconds_closing, seconds_running + seconds_closing,
                    client->seconds_waited + seconds_closing, (double)pool->peak,
                    client->seconds_reading};
    TRY(collective_max_real(client->runtime, max, COUNT_OF(max)));
    if (!client->is_root) {
        return EKMAN_OK;
    }

    const struct cluster *cluster = client->cluster;
    const double running = MAX(max[1], 1e-9);
    const double lost = client->attached ? client->seconds_writing : max[2];
    cluster_log(cluster, EKMAN_EVENT_SUMMARY,
                "context '%s' spent %.2f s of %.2f s in Ekman (%.1f%%), %.2f s of them %s",
                client->setup.context, max[0], running, 100 * max[0] / running, lost,
                client->attached ? "writing" : "waiting for servers");
    if (max[4] > 0) {
        cluster_log(cluster, EKMAN_EVENT_SUMMARY, "  it waited %.2f s for the records that it read",
                    max[4]);
    }
    log_files(client);

    char on_servers[64] = "";
    if (!client->attached) {
        (void)snprintf(on_servers, sizeof on_servers, ", and %s on a server",
                       format_size((double)client->writer_peak).text);
    }
    cluster_log(cluster, EKMAN_EVENT_SUMMARY, "  buffers took at most %s of %s on a rank%s; %s",
                format_size(max[3]).text, format_size((double)pool->memory_limit).text, on_servers,
                advice(client, lost, max[4], running));
    return EKMAN_OK;
}
