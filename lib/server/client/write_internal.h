/* The state of a write client, for the files that implement server/client/write_client.h. */
#ifndef SERVER_CLIENT_WRITE_INTERNAL_H
#define SERVER_CLIENT_WRITE_INTERNAL_H

#include "io/write/encode.h"
#include "server/client/write_client.h"
#include "server/writer/writer.h"

#define WRITE_WAIT_RECEIVE "to receive the records that were sent to it"

/* The pieces of a variable that were packed before their write. */
struct prepared {
    bool ready;
    struct packet_queue packets; /* in the order of their slabs */
    int64_t cost;                /* reserved for them */
    struct overflow overflow;
};

struct write_client_file {
    int number;
    int series;
    int group_size;
    char *path;
};

struct write_client_writer {
    int rank;
    bool has_commands; /* since its last statistics */
    struct peer_tag reply;
    int64_t errors_received;
};

struct write_client {
    struct arena *memory;
    ekman_runtime *runtime;
    struct cluster *cluster;
    struct channel *channel;
    struct write_setup setup;
    bool attached;
    bool is_root;
    int tag;
    struct receiver *receiver;
    LIST(struct write_client_writer) writers;
    struct assignment *assignments;       /* by series */
    struct prepared **prepared;           /* by series and variable */
    LIST(struct write_client_file) files; /* those that are open */
    int next_file;
    uint64_t history; /* a hash of the commands so far */
    bool announced;   /* the writers exist, and have not been stopped */
    bool cancelled;   /* this rank has notified them to expect no more of it */
    bool finished;

    /* These are used when there are no servers, which is called *attached*. */
    struct writer *hosted; /* the writer on this rank, or null */
    int64_t commands_due;  /* to that writer */
    int64_t *max_cells;    /* by distribution, on any rank */
    int64_t deferred;      /* the most bytes that any rank may have sent since the writers worked */
    int64_t max_deferred;

    /* These failures have yet to be shared. Only the root has error reports. */
    struct fault overflow;
    LIST(struct fault) error_reports;
    LIST(int64_t) failed_files;

    double start;
    double last_heartbeat;
    double seconds_waited;
    double seconds_reading;
    bool could_share_reading;

    /* The root has these when the writers have finished. */
    struct write_totals *totals;
    double seconds_writing; /* of the busiest */
    double seconds_for_others;
    int64_t writer_peak;
};

/* Moves a failure of the channel to the client's runtime, and calls write_client_cancel. */
static inline ekman_status write_client_move_fault(struct write_client *client, ekman_status status)
{
    return write_client_cancel(
        client, channel_move_fault(client->channel, status, &client->runtime->fault));
}

/* Lets the writer on this rank, if there is one, carry out all its commands. */
ekman_status write_client_drain(struct write_client *client);

void write_client_unprepare(struct write_client *client, struct prepared *prepared);

/* Notifies the writers to expect nothing more from this rank. It never waits. */
void write_client_abandon_writers(const struct write_client *client, bool out_of_memory);

/* Frees a client's packets, and stops any writers that it still has. It never waits: servers go on
 * to write what they have been sent. */
void write_client_abandon(void *subject);

/* Collective. Logs the closing report. */
ekman_status write_client_report(struct write_client *client, double seconds_inside,
                                 double seconds_running, double seconds_closing);

#endif
