/* The whole job: which ranks are which model, which are servers, and the channel between them. */
#ifndef CLUSTER_CLUSTER_H
#define CLUSTER_CLUSTER_H

#include <signal.h>

#include "comm/channel/channel.h"
#include "ekman/listener.h"

enum {
    SITE_STREAM_CALLS, /* short messages that begin something on a server; see server/serve.c */
    SITE_STREAM_CREW,
    SITE_FIRST_FREE_STREAM,
};

/* The types of those messages. */
enum site_call {
    SITE_CALL_PLACE,
    SITE_CALL_VACATE,
    SITE_CALL_WRITE,
    SITE_CALL_READ,
    SITE_CALLS
};

/* Parting words. */
enum {
    SITE_FINISHED = 1,
    SITE_ENDED_EARLY = 2,
};

/* Ranks are the site's unless something else is said. */
typedef LIST(int) rank_list;

struct site_group {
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
    struct site *site;
    struct task *next;
};

struct site {
    ekman_runtime *runtime; /* spans all ranks, and has the message of a failed call on the site */
    const char *model;      /* this rank's; null on a server */
    MPI_Comm model_comm;    /* the ranks of that model, or the servers */
    ekman_listener *listener;
    void *listener_subject;

    struct arena *memory;
    struct channel *channel;
    LIST(struct site_group) groups; /* the servers, who may be none, and then the models */
    int *group_of;                  /* by rank */
    int *told;                      /* room for those who hear its farewell, which must not fail */
    struct arena *shared;           /* owns the runtimes */
    LIST(ekman_runtime *) runtimes;
    int64_t folder; /* a hash of the one in which all ranks began, or 0 if they differ */
    bool limit_was_set;
    int next_stream;
    struct task *tasks;
    struct fault failure; /* the first of a task, or of a file on a server */
    struct placement *placement;
    double seconds_writing; /* of all writers on this rank */
    volatile sig_atomic_t interrupted;
};

static inline const rank_list *site_servers(const struct site *site)
{
    return &site->groups.items[0].ranks;
}

/* Collective over `comm`. Unless there was no memory for it, `*site` is set after a failure too,
 * for the sake of its message. EKMAN_MEMORY and EKMAN_TIME_LIMIT replace the defaults. */
ekman_status site_create(MPI_Comm comm, const char *model, struct site **site);

/* Local, and before the first outlet. */
ekman_status site_set_memory(struct site *site, int64_t bytes);
ekman_status site_set_time_limit(struct site *site, double seconds);

/* Collective over `comm`. A runtime for some of this model's ranks, with the site's time limit and
 * this rank's share of the node's cores. The same ranks get the same one. It lasts as the site. */
ekman_status site_runtime(struct site *site, MPI_Comm comm, ekman_runtime **runtime);

/* Local. The site's ranks for those of such a runtime. */
ekman_status site_ranks_of(const struct site *site, const ekman_runtime *runtime,
                           struct arena *arena, rank_list *ranks);

/* Collective over such a runtime. `count` streams in a row that none of its ranks uses. */
ekman_status site_take_streams(struct site *site, ekman_runtime *runtime, int count, int *first);

/* Local. A model's path as its servers must spell it: in full, unless all work in one folder. */
ekman_status site_locate(const struct site *site, struct arena *arena, const char *path,
                         char **located);

/* Hands a line to the listener, on the rank that calls it. */
void site_tell(const struct site *site, ekman_event event, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Local. The task is advanced until it is done, or its arena is destroyed. */
ekman_status site_add_task(struct site *site, struct task *task);

/* Local. Advances each task once. A failure is in `site->failure`. */
ekman_status site_advance(struct site *site, bool *moved);

/* On a server: writes and reads for the models until all of them have finished. */
ekman_status site_serve(struct site *site);

/* On a model's ranks, after their last outlet has finished: lets the servers go. */
ekman_status site_finish(struct site *site);

/* A rank that has not finished tells the others that it ends early, as it does in MPI_Finalize.
 * Outlets are destroyed before their site, unless its arena or one of its runtimes owns them. */
void site_destroy(struct site *site);

/* Between the files that implement this. */

enum {
    SITE_LEAST_PACKETS = 16 /* in a budget: a writer holds several slabs at once */
};

/* The limit is needed before there is a runtime to fail in, so the second call checks it too. */
double site_read_time_limit(struct site *site);
ekman_status site_read_settings(struct site *site, int64_t *bytes);

/* Collective. */
ekman_status site_compare_folders(struct site *site);

/* site_advance, as a chore. */
bool site_do_tasks(void *site);

#endif
