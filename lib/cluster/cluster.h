/* The whole job: which ranks are which model, which are servers, and the channel between them. */
#ifndef CLUSTER_CLUSTER_H
#define CLUSTER_CLUSTER_H

#include <signal.h>

#include "comm/channel/channel.h"
#include "ekman/listener.h"

enum {
    CLUSTER_TAG_CALLS, /* short messages that begin something on a server; see server/serve.c */
    CLUSTER_TAG_GROUP,
    CLUSTER_FIRST_FREE_TAG,
};

/* The types of those messages. */
enum cluster_call {
    CLUSTER_CALL_PLACE,
    CLUSTER_CALL_VACATE,
    CLUSTER_CALL_WRITE,
    CLUSTER_CALL_READ,
    CLUSTER_CALLS
};

/* Parting words. */
enum {
    CLUSTER_FINISHED = 1,
    CLUSTER_ENDED_EARLY = 2,
};

/* Ranks are the site's unless something else is said. */
typedef LIST(int) rank_list;

struct cluster_group {
    const char *model; /* null for the servers */
    rank_list ranks;
};

/* Something that a rank does bit by bit: a server all the time, and others while they wait. */
struct task {
    struct arena *memory;      /* its own; a server destroys it when the task is done */
    const struct fault *fault; /* where it fails, if neither in that arena nor in the channel */

    /* Never waits, and does about a slab's work at most. A failure ends the task, and a server. */
    ekman_status (*advance)(struct task *task, bool *moved);

    /* The rank that is holding it up in the middle of something, with the end of the sentence "A
     * waited 9 s for B ..."; or -1 if it is merely idle. */
    int (*awaits)(const struct task *task, char *what, size_t size);

    bool done;
    double last_moved;
    struct cluster *cluster;
    struct task *next;
};

struct cluster {
    ekman_runtime *runtime; /* spans all ranks, and has the message of a failed call on the site */
    const char *model;      /* this rank's; null on a server */
    MPI_Comm model_comm;    /* the ranks of that model, or the servers */
    ekman_listener *listener;
    void *listener_subject;

    struct arena *memory;
    struct channel *channel;
    LIST(struct cluster_group) groups; /* the servers, who may be none, and then the models */
    int *group_of;                     /* by rank */
    int *told;            /* room for those who hear its farewell, which must not fail */
    struct arena *shared; /* owns the runtimes */
    LIST(ekman_runtime *) runtimes;
    int64_t folder; /* a hash of the one in which all ranks began, or 0 if they differ */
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

/* Local, and before the first outlet. */
ekman_status cluster_set_memory(struct cluster *cluster, int64_t bytes);
ekman_status cluster_set_time_limit(struct cluster *cluster, double seconds);

/* Collective over `comm`. A runtime for some of this model's ranks, with the site's time limit and
 * this rank's share of the node's cores. The same ranks get the same one. It lasts as the site. */
ekman_status cluster_runtime(struct cluster *cluster, MPI_Comm comm, ekman_runtime **runtime);

/* Local. The site's ranks for those of such a runtime. */
ekman_status cluster_ranks_of(const struct cluster *cluster, const ekman_runtime *runtime,
                              struct arena *arena, rank_list *ranks);

/* Collective over such a runtime. `count` streams in a row that none of its ranks uses. */
ekman_status cluster_take_tags(struct cluster *cluster, ekman_runtime *runtime, int count,
                               int *first);

/* Local. A model's path as its servers must spell it: in full, unless all work in one folder. */
ekman_status cluster_locate(const struct cluster *cluster, struct arena *arena, const char *path,
                            char **located);

/* Hands a line to the listener, on the rank that calls it. */
void cluster_log(const struct cluster *cluster, ekman_event event, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Local. The task is advanced until it is done, or its arena is destroyed. */
ekman_status cluster_add_task(struct cluster *cluster, struct task *task);

/* Local. Advances each task once. A failure is in `cluster->failure`. */
ekman_status cluster_advance(struct cluster *cluster, bool *moved);

/* On a server: writes and reads for the models until all of them have finished. */
ekman_status cluster_serve(struct cluster *cluster);

/* On a model's ranks, after their last outlet has finished: lets the servers go. */
ekman_status cluster_finish(struct cluster *cluster);

/* A rank that has not finished tells the others that it ends early, as it does in MPI_Finalize.
 * Outlets are destroyed before their site, unless its arena or one of its runtimes owns them. */
void cluster_destroy(struct cluster *cluster);

/* Between the files that implement this. */

enum {
    CLUSTER_MIN_PACKETS = 16 /* in a budget: a writer holds several slabs at once */
};

/* The limit is needed before there is a runtime to fail in, so the second call checks it too. */
double cluster_read_time_limit(struct cluster *cluster);
ekman_status cluster_read_settings(struct cluster *cluster, int64_t *bytes);

/* Collective. */
ekman_status cluster_compare_folders(struct cluster *cluster);

/* cluster_advance, as a chore. */
bool cluster_do_tasks(void *cluster);

#endif
