/* The closing report. */
#include <stdio.h>

#include "base/numbers.h"
#include "comm/collective.h"
#include "server/client/write_internal.h"

enum {
    MOST_LISTED = 24 /* series */
};

/* Writers are worth adding if they cost the model this share of its time, and a second at least. */
static const double WORTHWHILE_SHARE = 0.05;
static const double WORTHWHILE_SECONDS = 1;

struct size_text {
    char text[32];
};

static struct size_text spell_size(double bytes)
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

static void tell_tally(const struct outlet *outlet, const char *label, struct tally tally)
{
    if (tally.files > 0) {
        site_tell(outlet->site, EKMAN_EVENT_SUMMARY, "  %s: %s in %lld file%s", label,
                  spell_size((double)tally.bytes).text, (long long)tally.files,
                  text_plural(tally.files));
    }
}

static void tell_files(const struct outlet *outlet)
{
    struct tally rest = {0};
    int listed = 0;
    for (size_t s = 0; s < outlet->charter.series.count; s++) {
        const struct charter_series *series = &outlet->charter.series.items[s];
        const struct tally tally = outlet->tallies[s];
        char label[256];
        const int length = snprintf(label, sizeof label, "%.200s", series->schema->label);
        if (series->crew_size > 1) {
            (void)snprintf(label + length, sizeof label - (size_t)length, " (%d servers)",
                           series->crew_size);
        }
        if (tally.files > 0 && listed++ < MOST_LISTED) {
            tell_tally(outlet, label, tally);
        } else {
            rest = (struct tally){rest.files + tally.files, rest.bytes + tally.bytes};
        }
    }
    tell_tally(outlet, "all others", rest);
}

void outlet_note_reading(struct outlet *outlet, double seconds, bool could_share)
{
    outlet->seconds_reading = seconds;
    outlet->could_share_reading = could_share;
}

static const char *advice(const struct outlet *outlet, double lost, double reading, double running)
{
    const double worthwhile = MAX(WORTHWHILE_SHARE * running, WORTHWHILE_SECONDS);
    if (reading >= worthwhile && outlet->could_share_reading) {
        return outlet->attached ? "servers would help" : "more servers would help";
    }
    if (lost < worthwhile) {
        return outlet->attached ? "servers would not help" : "more servers would not help";
    }
    if (outlet->attached) {
        return "servers would help";
    }
    if (outlet->seconds_writing + outlet->seconds_for_others < lost / 2) {
        return "more servers would not help, as the time went in sending and not in writing";
    }
    if (outlet->seconds_for_others > outlet->seconds_writing) {
        return "more servers would help, as these were busy with other contexts";
    }
    size_t busy = 0;
    for (size_t s = 0; s < outlet->charter.series.count; s++) {
        busy += (size_t)outlet->charter.series.items[s].crew_size;
    }
    return busy >= outlet->writers.count ? "more servers would help"
                                         : "more servers would help only with more files";
}

ekman_status outlet_report(struct outlet *outlet, double seconds_inside, double seconds_running,
                           double seconds_closing)
{
    const struct pool *pool = &outlet->channel->pool;
    double most[] = {seconds_inside + seconds_closing, seconds_running + seconds_closing,
                     outlet->seconds_waited + seconds_closing, (double)pool->peak,
                     outlet->seconds_reading};
    TRY(collective_max_real(outlet->runtime, most, COUNT_OF(most)));
    if (!outlet->leads) {
        return EKMAN_OK;
    }

    const struct site *site = outlet->site;
    const double running = MAX(most[1], 1e-9);
    const double lost = outlet->attached ? outlet->seconds_writing : most[2];
    site_tell(site, EKMAN_EVENT_SUMMARY,
              "context '%s' spent %.2f s of %.2f s in Ekman (%.1f%%), %.2f s of them %s",
              outlet->charter.context, most[0], running, 100 * most[0] / running, lost,
              outlet->attached ? "writing" : "waiting for servers");
    if (most[4] > 0) {
        site_tell(site, EKMAN_EVENT_SUMMARY, "  it waited %.2f s for the records that it read",
                  most[4]);
    }
    tell_files(outlet);

    char on_servers[64] = "";
    if (!outlet->attached) {
        (void)snprintf(on_servers, sizeof on_servers, ", and %s on a server",
                       spell_size((double)outlet->writer_peak).text);
    }
    site_tell(site, EKMAN_EVENT_SUMMARY, "  buffers took at most %s of %s on a rank%s; %s",
              spell_size(most[3]).text, spell_size((double)pool->budget).text, on_servers,
              advice(outlet, lost, most[4], running));
    return EKMAN_OK;
}
