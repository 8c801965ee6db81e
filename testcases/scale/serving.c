/* A job of two models and their servers. Each rank of a model sends records to one server, through
 * a budget that holds few of them, and asks for the sum of what arrived. Then all take leave. */
#include <string.h>

#include "meter.h"
#include "parts.h"
#include "cluster/cluster.h"

enum {
    RANKS_PER_SERVER = 32, /* itself included */
    RECORDS = 3,
    RECORD_LENGTH = 768,
    BUDGET = 16 << 10, /* bytes; a record is then two packets */
    TYPE_RECORD = 1,
    TYPE_QUESTION = 2,
};

/* About a third more than docs/scale.md reports. */
static const struct bound JOINING = {1024, {23, 0, 20, 58}};
static const struct bound RECORDING = {4096, {0, 210, 780, 16}};
static const struct bound LEAVING = {1024, {2, 1320, 65, 18}};

static void check(struct site *site, ekman_status status)
{
    meter_check(site->runtime, channel_pass(site->channel, status, &site->runtime->fault));
}

/* Each number counts by its place among all that a rank sends, so the order matters too. */
struct tally {
    int64_t count;
    int64_t sum;
};

static void add_record(struct tally *tally, const int64_t *record, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        tally->sum += ++tally->count * record[i];
    }
}

static void send_records(struct site *site, struct letter *letter)
{
    const int rank = meter_rank();
    const struct address server = {rank - rank % RANKS_PER_SERVER, SITE_FIRST_FREE_STREAM};
    int64_t *record = meter_allocate(RECORD_LENGTH, sizeof *record);
    struct tally sent = {0};
    for (int number = 0; number < RECORDS; number++) {
        for (int i = 0; i < RECORD_LENGTH; i++) {
            record[i] = rank + number * i;
        }
        add_record(&sent, record, RECORD_LENGTH);
        check(site, channel_send(site->channel, server, (struct heading){.type = TYPE_RECORD},
                                 record, RECORD_LENGTH * sizeof *record, "to take a record"));
    }
    meter_free(record);

    struct address reply;
    check(site, channel_ask(site->channel, server, (struct heading){.type = TYPE_QUESTION}, NULL, 0,
                            "to take a question", &reply));
    check(site, channel_await(letter, reply, "to answer"));
    meter_require(letter->size == sizeof sent && memcmp(letter->bytes, &sent, sizeof sent) == 0,
                  "the server received something else");
}

static void take_records(struct site *site, struct letter *letter)
{
    struct tally tallies[RANKS_PER_SERVER] = {0};
    for (int answered = 0; answered < RANKS_PER_SERVER - 1;) {
        check(site, channel_await(letter, (struct address){CHANNEL_ANY, SITE_FIRST_FREE_STREAM},
                                  "to send"));
        struct tally *tally = &tallies[letter->peer % RANKS_PER_SERVER];
        add_record(tally, letter->bytes, letter->size / sizeof(int64_t));
        if (letter->heading.type == TYPE_QUESTION) {
            check(site, channel_reply(site->channel, letter->peer, letter->heading.id, tally,
                                      sizeof *tally));
            answered++;
        }
    }
}

static void see_models_off(struct site *site)
{
    struct channel *channel = site->channel;
    for (int rank = 0; rank < channel->size; rank++) {
        struct vigil vigil = {.peer = CHANNEL_ANY, .what = "to finish"};
        while (site->group_of[rank] != 0 && channel_farewell(channel, rank) != SITE_FINISHED) {
            check(site, channel_wait(channel, &vigil));
        }
    }
    check(site, channel_finish(channel, NULL, 0, SITE_FINISHED));
}

void serving_run(int side)
{
    const bool serves = meter_rank() % RANKS_PER_SERVER == 0;
    const char *model = meter_rank() < side * side / 4 ? "ocean" : "atmosphere";
    struct site *site;
    meter_start();
    const ekman_status status = site_create(MPI_COMM_WORLD, serves ? NULL : model, &site);
    meter_require(site != NULL, "out of memory");
    meter_check(site->runtime, status);
    meter_stop("joining", JOINING);
    meter_require((int)site_servers(site)->count == meter_size() / RANKS_PER_SERVER,
                  "the site has other servers");

    struct letter *letter;
    meter_start();
    channel_set_budget(site->channel, BUDGET, 2);
    check(site, channel_create_letter(site->channel, site->shared, &letter));
    (serves ? take_records : send_records)(site, letter);
    meter_stop("records", RECORDING);

    meter_start();
    if (serves) {
        see_models_off(site);
    } else {
        check(site, site_finish(site));
    }
    meter_stop("leaving", LEAVING);
    site_destroy(site);
}
