/* An outlet's insides, for the files that implement server/client/write_client.h. */
#ifndef SERVER_CLIENT_WRITE_INTERNAL_H
#define SERVER_CLIENT_WRITE_INTERNAL_H

#include "server/client/write_client.h"
#include "io/write/encode.h"
#include "server/writer/writer.h"

/* The pieces of a variable that were packed before their write. */
struct prepared {
    bool ready;
    struct packet *first; /* in the order of their slabs */
    int64_t cost;         /* reserved for them */
    struct misfit misfit;
};

struct outlet_file {
    int number;
    int series;
    int sharers;
    char *path;
};

struct outlet_writer {
    int rank;
    bool has_orders; /* since its last account */
    struct address reply;
    int64_t news_heard;
};

struct outlet {
    struct arena *memory;
    ekman_runtime *runtime;
    struct site *site;
    struct channel *channel;
    struct charter charter;
    bool attached;
    bool leads;
    int stream;
    struct letter *letter;
    LIST(struct outlet_writer) writers;
    struct assignment *assignments; /* by series */
    struct prepared **prepared;     /* by series and variable */
    LIST(struct outlet_file) files; /* those that are open */
    int next_file;
    uint64_t history; /* a hash of the orders so far */
    bool announced;   /* the writers exist, and have not been dismissed */
    bool deserted;    /* this rank has told them to expect no more of it */
    bool finished;

    /* Attached. */
    struct writer *hosted; /* or null */
    int64_t orders_due;    /* to that writer */
    int64_t *most_cells;   /* by distribution, on any rank */
    int64_t deferred;      /* the most bytes that any rank may have sent since the writers worked */
    int64_t most_deferred;

    /* What has yet to be reported. Only the leader has news. */
    struct fault misfit;
    LIST(struct fault) news;
    LIST(int64_t) failed_files;

    double start;
    double last_pulse;
    double seconds_waited;
    double seconds_reading;
    bool could_share_reading;

    /* On the leader, when the writers have finished. */
    struct tally *tallies;
    double seconds_writing; /* of the busiest */
    double seconds_for_others;
    int64_t writer_peak;
};

/* Moves a failure of the channel to the outlet's runtime, and sees to outlet_excuse. */
static inline ekman_status outlet_pass(struct outlet *outlet, ekman_status status)
{
    return outlet_excuse(outlet, channel_pass(outlet->channel, status, &outlet->runtime->fault));
}

/* Lets the writer on this rank, if there is one, carry out all its orders. */
ekman_status outlet_drain(struct outlet *outlet);

void outlet_unprepare(struct outlet *outlet, struct prepared *prepared);

/* Tells the writers to expect nothing more from this rank. It never waits. */
void outlet_abandon_writers(const struct outlet *outlet, bool lacks_memory);

/* Given an outlet, frees what it has of the channel, and dismisses any writers that it still has.
 * It never waits: servers go on to write what they have been sent. */
void outlet_abandon(void *subject);

/* Collective. Tells the closing report. */
ekman_status outlet_report(struct outlet *outlet, double seconds_inside, double seconds_running,
                           double seconds_closing);

#endif
