/* A job of two models and their servers. Each rank of a model sends records to one server, through
 * a budget that holds few of them, and asks for the sum of what arrived. Then all finish. */
#include <string.h>

#include "cluster/cluster.h"
#include "meter.h"
#include "parts.h"

enum {
    RANKS_PER_SERVER = 32, /* itself included */
    RECORDS = 3,
    RECORD_LENGTH = 768,
    MEMORY_LIMIT = 16 << 10, /* bytes; a record is then two packets */
    TYPE_RECORD = 1,
    TYPE_QUESTION = 2,
};

/* About a third more than docs/scale.md reports. */
static const struct bound JOINING = {1024, {23, 0, 20, 58}};
static const struct bound RECORDING = {4096, {0, 210, 780, 16}};
static const struct bound LEAVING = {1024, {2, 1320, 65, 18}};

static void check(struct cluster *cluster, ekman_status status)
{
    meter_check(cluster->runtime,
                channel_move_fault(cluster->channel, status, &cluster->runtime->fault));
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

static void send_records(struct cluster *cluster, struct receiver *receiver)
{
    const int rank = meter_rank();
    const struct peer_tag server = {rank - rank % RANKS_PER_SERVER, CLUSTER_FIRST_FREE_TAG};
    int64_t *record = meter_allocate(RECORD_LENGTH, sizeof *record);
    struct tally sent = {0};
    for (int number = 0; number < RECORDS; number++) {
        for (int i = 0; i < RECORD_LENGTH; i++) {
            record[i] = rank + number * i;
        }
        add_record(&sent, record, RECORD_LENGTH);
        check(cluster, channel_send(cluster->channel, server, (struct header){.type = TYPE_RECORD},
                                    record, RECORD_LENGTH * sizeof *record, "to take a record"));
    }
    meter_free(record);

    struct peer_tag reply;
    check(cluster, channel_ask(cluster->channel, server, (struct header){.type = TYPE_QUESTION},
                               NULL, 0, "to take a question", &reply));
    check(cluster, channel_await(receiver, reply, "to answer"));
    meter_require(receiver->size == sizeof sent && memcmp(receiver->bytes, &sent, sizeof sent) == 0,
                  "the server received something else");
}

static void take_records(struct cluster *cluster, struct receiver *receiver)
{
    struct tally tallies[RANKS_PER_SERVER] = {0};
    for (int answered = 0; answered < RANKS_PER_SERVER - 1;) {
        check(cluster,
              channel_await(receiver, (struct peer_tag){CHANNEL_ANY, CLUSTER_FIRST_FREE_TAG},
                            "to send"));
        struct tally *tally = &tallies[receiver->peer % RANKS_PER_SERVER];
        add_record(tally, receiver->bytes, receiver->size / sizeof(int64_t));
        if (receiver->header.type == TYPE_QUESTION) {
            check(cluster, channel_reply(cluster->channel, receiver->peer, receiver->header.id,
                                         tally, sizeof *tally));
            answered++;
        }
    }
}

static void await_models(struct cluster *cluster)
{
    struct channel *channel = cluster->channel;
    for (int rank = 0; rank < channel->size; rank++) {
        struct wait_state wait = {.peer = CHANNEL_ANY, .what = "to finish"};
        while (cluster->group_of[rank] != 0 &&
               channel_close_notice(channel, rank) != CLUSTER_FINISHED) {
            check(cluster, channel_wait(channel, &wait));
        }
    }
    check(cluster, channel_finish(channel, NULL, 0, 0, CLUSTER_FINISHED));
}

void serving_run(int side)
{
    const bool serves = meter_rank() % RANKS_PER_SERVER == 0;
    const char *model = meter_rank() < side * side / 4 ? "ocean" : "atmosphere";
    struct cluster *cluster;
    meter_start();
    const ekman_status status = cluster_create(MPI_COMM_WORLD, serves ? NULL : model, &cluster);
    meter_require(cluster != NULL, "out of memory");
    meter_check(cluster->runtime, status);
    meter_stop("joining", JOINING);
    meter_require((int)cluster_servers(cluster)->count == meter_size() / RANKS_PER_SERVER,
                  "the site has other servers");

    struct receiver *receiver;
    meter_start();
    channel_set_memory_limit(cluster->channel, MEMORY_LIMIT, 2);
    check(cluster, channel_create_receiver(cluster->channel, cluster->shared, &receiver));
    (serves ? take_records : send_records)(cluster, receiver);
    meter_stop("records", RECORDING);

    meter_start();
    if (serves) {
        await_models(cluster);
    } else {
        check(cluster, cluster_finish(cluster));
    }
    meter_stop("leaving", LEAVING);
    cluster_destroy(cluster);
}
