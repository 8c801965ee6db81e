/* The task that writes one context's files on one rank, which is a server or one of the clients.
 *
 * It receives a command, gathers a batch of slabs if that is one to write, *prepares* what may fail
 * locally, votes if a group writes the file, and *acts*. A file that fails is closed, and later
 * commands for it are dropped. If the clients end early or disagree, the writer closes all files
 * and drops whatever else arrives. */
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
    int place; /* this writer's in the group */
    struct arena *memory;
    const struct opening *opening;
    struct record_file *records;
    bool failed;       /* on this writer; the group may not know yet */
    bool lost;         /* it is closed because of a failure */
    int64_t synced_at; /* on the clock of the heartbeats */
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
    struct writer_group *group; /* null unless it is in a group */
    struct chunks *coders;
    LIST(struct writer_file) files;
    struct writer_stats *stats;
    double seconds_before; /* that its rank had written when it was created */

    enum writer_stage stage;
    int64_t commands_done;
    int64_t clock;
    struct header command;
    enum write_command action; /* the command's type, or COMMAND_SYNC for a sync before it */
    struct writer_file *file;  /* the action's */
    bool broken;
    bool owes_stats;

    /* The progress of gathering. In set-up, `gather` and `client` give the runs that come next. */
    int gather;
    size_t client;
    struct slabs slabs;
    size_t first_slab; /* of the batch, among those of the whole group */
    size_t slot;       /* in the batch */
    struct slab_batch batch;
    size_t max_slots;
    int32_t *counts; /* by client: its cells in the slab */
    LIST(unsigned char) buffer;
};

/* Local. Adds the writer to the cluster's tasks. When `owner` is destroyed, it closes its files. */
ekman_status writer_create(struct cluster *cluster, struct arena *owner, struct peer_tag root,
                           struct writer **writer);

/* Does at once what COMMAND_HEARTBEAT would. The writer is between commands, and in no group. */
ekman_status writer_heartbeat(struct writer *writer, int64_t milliseconds);

/* The rest is for the files of this folder. */

/* Each of these sets the next stage. The first four deal with the message that has arrived. */
ekman_status writer_take_setup(struct writer *writer);
ekman_status writer_take_runs(struct writer *writer);
ekman_status writer_take_piece(struct writer *writer);
ekman_status writer_reject_message(struct writer *writer);
ekman_status writer_begin_batch(struct writer *writer);
ekman_status writer_begin_vote(struct writer *writer, enum write_command action);
ekman_status writer_lose_client(struct writer *writer, int rank, bool out_of_memory);
ekman_status writer_end_stopping(struct writer *writer);

/* Advances a writer from WRITER_STOPPING on. */
ekman_status writer_advance_stopping(struct writer *writer, bool *moved);

ekman_status writer_send_stats(struct writer *writer, int32_t id);

/* Returns the variable of the current command to write. */
const struct schema_variable *writer_variable(const struct writer *writer);

struct writer_file *writer_find_file(const struct writer *writer, int64_t number);
ekman_status writer_add_file(struct writer *writer);
struct writer_file *writer_find_unsynced(const struct writer *writer);

/* These send a failure of the file to the root as an error report, and do not return it. */
ekman_status writer_prepare(struct writer *writer);
ekman_status writer_act(struct writer *writer, int vote_result);
ekman_status writer_close_all(struct writer *writer);

/* Sends the fault of the writer's runtime to the root, and clears it. */
ekman_status writer_send_error(struct writer *writer, int file);

#endif
