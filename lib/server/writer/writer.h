/* The task that writes one context's files on one rank, a server or one of the context's own.
 *
 * It takes an order, gathers a batch of slabs if it is one to write, *prepares* what may fail
 * locally, votes if the file is shared, and *acts*. A file that fails is closed, and later orders
 * for it are taken and dropped. If the context breaks off or contradicts itself, the writer closes
 * all files and drops whatever else comes. */
#ifndef SERVER_WRITER_WRITER_H
#define SERVER_WRITER_WRITER_H

#include "io/write/record_file.h"
#include "plan/slab_gather.h"
#include "server/writer/group_vote.h"

enum writer_stage {
    WRITER_SETUP,
    WRITER_RUNS,
    WRITER_COMMANDS,
    WRITER_GATHERING,
    WRITER_VOTING,
    WRITER_STOPPING,
    WRITER_STOPPED,
};

struct writer_file {
    int number;
    int series;
    int group_size;
    int place; /* this writer's among them */
    struct arena *memory;
    const struct opening *opening;
    struct record_file *records;
    bool failed;       /* here; the crew may have yet to hear of it */
    bool lost;         /* it is closed because of a failure */
    int64_t synced_at; /* on the clock of the pulses */
};

struct writer {
    struct task task;
    ekman_runtime *runtime; /* serial; it has the threads, and the failure of a file */
    struct arena *memory;
    struct channel *channel;
    struct peer_tag root;
    struct receiver *receiver;
    const struct write_setup *setup; /* blank until it has come */
    struct slab_gather *gathers;
    struct writer_group *group; /* null unless it shares a series */
    struct chunks *coders;
    LIST(struct writer_file) files;
    struct writer_stats *stats;
    double seconds_before; /* that its rank had written when it was created */

    enum writer_stage stage;
    int64_t commands_done;
    int64_t clock;
    struct header command;
    enum write_command action; /* the order's type, or COMMAND_SYNC for a sync that comes first */
    struct writer_file *file;  /* the action's */
    bool broken;
    bool owes_stats;

    /* Where gathering has got to; in set-up, `gather` and `member` tell whose runs come next. */
    int gather;
    size_t member;
    struct slabs slabs;
    size_t first_slab; /* of the batch, among those of all sharers */
    size_t slot;       /* in the batch */
    struct slab_batch batch;
    size_t max_slots;
    int32_t *counts; /* by member: its cells in the slab */
    LIST(unsigned char) buffer;
};

/* Local. Adds the writer to the site's tasks. It lasts as `owner`, and then closes its files. */
ekman_status writer_create(struct cluster *cluster, struct arena *owner, struct peer_tag root,
                           struct writer **writer);

/* Between orders, on a writer without a crew: does at once what an COMMAND_HEARTBEAT would. */
ekman_status writer_heartbeat(struct writer *writer, int64_t milliseconds);

/* Between the files that implement this. */

/* Each of these sets the next stage. The first four deal with the letter that has arrived. */
ekman_status writer_take_setup(struct writer *writer);
ekman_status writer_take_runs(struct writer *writer);
ekman_status writer_take_piece(struct writer *writer);
ekman_status writer_refuse_receiver(struct writer *writer);
ekman_status writer_begin_batch(struct writer *writer);
ekman_status writer_begin_vote(struct writer *writer, enum write_command action);
ekman_status writer_break_off_unfinished(struct writer *writer, int rank);
ekman_status writer_break_off_starved(struct writer *writer, int rank);
ekman_status writer_end_stopping(struct writer *writer);

/* What a writer does from WRITER_STOPPING on. */
ekman_status writer_wind_down(struct writer *writer, bool *moved);

ekman_status writer_send_stats(struct writer *writer, int32_t id);

/* That of an order to write. */
const struct schema_variable *writer_variable(const struct writer *writer);

struct writer_file *writer_find_file(const struct writer *writer, int64_t number);
ekman_status writer_add_file(struct writer *writer);
struct writer_file *writer_find_unsynced(const struct writer *writer);

/* Failures of the file are sent as news, and are not those of the calls. */
ekman_status writer_prepare(struct writer *writer);
ekman_status writer_act(struct writer *writer, int vote_result);
ekman_status writer_close_all(struct writer *writer);

/* Sends the fault of the writer's runtime to the leader, and clears it. */
ekman_status writer_send_error(struct writer *writer, int file);

#endif
