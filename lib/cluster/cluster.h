/* The whole job: which ranks are which model, which are servers, and the channel between them. */
#ifndef CLUSTER_CLUSTER_H
#define CLUSTER_CLUSTER_H

#include <signal.h>

#include "comm/channel/channel.h"
#include "ekman/listener.h"

enum {
    CLUSTER_TAG_CALLS, /* messages that start something on a server; see server/serve.c */
    CLUSTER_TAG_GROUP,
    CLUSTER_FIRST_FREE_TAG,
};

/* The types of those messages. */
enum cluster_call {
    CLUSTER_CALL_PLACE,
    CLUSTER_CALL_RELEASE,
    CLUSTER_CALL_WRITE,
    CLUSTER_CALL_READ,
};

/* The reasons in a close notice. */
enum {
    CLUSTER_FINISHED = 1,
    CLUSTER_ENDED_EARLY = 2,
};

/* Ranks count within the whole cluster, unless something else is said. */
typedef LIST(int) rank_list;

struct cluster_group {
    const char *model; /* null for the servers */
    rank_list ranks;
};

/* Work that a rank does in small pieces: a server all the time, and others while they wait. */
struct task {
    struct arena *memory;      /* its own; a server destroys it when the task is done */
    const struct fault *fault; /* where it fails, if neither in that arena nor in the channel */

    /* Never waits, and does about a slab's work at most. A failure ends the task, and a server. */
    ekman_status (*advance)(struct task *task, bool *moved);

    /* Returns the rank that it needs a message from, with the end of the sentence "A waited 9 s for
     * B ...", or returns -1 if it is merely idle. */
    int (*awaits)(const struct task *task, char *what, size_t size);

    bool done;
    double last_moved;
    struct cluster *cluster;
    struct task *next;
};

struct cluster {
    ekman_runtime *runtime; /* spans all ranks, and has the message of a failed call */
    const char *model;      /* this rank's; null on a server */
    MPI_Comm model_comm;    /* the ranks of that model, or the servers */
    ekman_listener *listener;
    void *listener_subject;

    struct arena *memory;
    struct channel *channel;
    LIST(struct cluster_group) groups; /* the servers, if any, and then the models */
    int *group_of;                     /* by rank */
    int *to_notify;       /* space for the peers of its close notice, which must not fail */
    struct arena *shared; /* owns the runtimes */
    LIST(ekman_runtime *) runtimes;
    int64_t folder; /* a hash of all ranks' first working folder, or 0 if those differ */
    bool limit_was_set;
    int next_tag;
    struct task *tasks;
    struct fault failure; /* the first of a task, or of a file on a server */
    struct placement *placement;
    double seconds_writing; /* of all writers on this rank */
    volatile sig_atomic_t interrupted;
};

static inline const rank_list *cluster_servers(const struct cluster *cluster)
{
    return &cluster->groups.items[0].ranks;
}

/* Collective over `comm`. Unless there was no memory for it, `*cluster` is set after a failure too,
 * for the sake of its message. EKMAN_MEMORY and EKMAN_TIME_LIMIT replace the defaults. */
ekman_status cluster_create(MPI_Comm comm, const char *model, struct cluster **cluster);

/* Local. The memory must be set before the first context starts. */
ekman_status cluster_set_memory(struct cluster *cluster, int64_t bytes);
ekman_status cluster_set_time_limit(struct cluster *cluster, double seconds);

/* Collective over `comm`. Gives a runtime for some of this model's ranks, with the cluster's time
 * limit and threads. The same ranks get the same runtime, which lasts as long as the cluster. */
ekman_status cluster_runtime(struct cluster *cluster, MPI_Comm comm, ekman_runtime **runtime);

/* Local. Gives the rank in the cluster of each rank of such a runtime. */
ekman_status cluster_ranks_of(const struct cluster *cluster, const ekman_runtime *runtime,
                              struct arena *arena, rank_list *ranks);

/* Collective over such a runtime. Takes `count` consecutive tags that none of its ranks uses. */
ekman_status cluster_take_tags(struct cluster *cluster, ekman_runtime *runtime, int count,
                               int *first);

/* Local. Gives a model's path for its servers: in full, unless all ranks work in one folder. */
ekman_status cluster_locate(const struct cluster *cluster, struct arena *arena, const char *path,
                            char **located);

/* Hands a line to the listener, on the rank that calls it. */
void cluster_log(const struct cluster *cluster, ekman_event event, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Local. The task is advanced until it is done, or its arena is destroyed. */
ekman_status cluster_add_task(struct cluster *cluster, struct task *task);

/* Local. Gives a task a serial runtime, so that the failure of a file is not that of the rank. */
ekman_status cluster_task_runtime(const struct cluster *cluster, struct task *task,
                                  ekman_runtime **runtime);

/* Local. Advances each task once. A failure is in `cluster->failure`. */
ekman_status cluster_advance(struct cluster *cluster, bool *moved);

/* Writes and reads for the models, on a server, until all of them have finished. */
ekman_status cluster_serve(struct cluster *cluster);

/* Lets the servers go. A model's ranks call it after their last context has finished. */
ekman_status cluster_finish(struct cluster *cluster);

/* A rank that has not finished notifies the others that it ends early, as it does in MPI_Finalize.
 * Destroy write clients first, unless the cluster's arena or one of its runtimes owns them. */
void cluster_destroy(struct cluster *cluster);

/* The rest is for the files of this folder. */

enum {
    CLUSTER_MIN_PACKETS = 16 /* in a budget: a writer holds several slabs at once */
};

/* The limit is needed before there is a runtime to fail in, so the second call validates it. */
double cluster_read_time_limit(struct cluster *cluster);
ekman_status cluster_read_settings(struct cluster *cluster, int64_t *bytes);

/* Collective. Finds whether all ranks have the same working folder. */
ekman_status cluster_compare_folders(struct cluster *cluster);

/* Calls cluster_advance, as a progress hook. */
bool cluster_do_tasks(void *cluster);

#endif
