/* A group of ranks, and how they agree on a failure.
 *
 * Every collective operation begins with runtime_agree, and does nothing that can fail between
 * that and its messages. So a rank that fails simply returns, all the way to the public call,
 * whose runtime_leave meets the runtime_agree of whatever the others were about to do. They fail
 * with its message, and from then on nobody communicates.
 *
 * Under a time limit, an agreement fails if a rank stays away, and the runtime is *dead*:
 * every later one fails at once. Any other shared EKMAN_ERROR_TIMEOUT has the same effect. */
#ifndef COMM_RUNTIME_H
#define COMM_RUNTIME_H

#include <stdint.h>

#include "base/arena.h"
#include "ekman/runtime.h"

enum {
    RUNTIME_TAG_CONNECT = 1,
    RUNTIME_TAG_SPARSE = 2,
    RUNTIME_TAG_GIVE_UP = 3,
    RUNTIME_FIRST_FREE_TAG = 16,
    RUNTIME_LAST_TAG = 32767, /* the most that MPI promises */
};

/* An agreement is one reduction, which finds the minimum of each of these numbers. */
enum {
    ERROR_FLAG_FAILED, /* the first rank that has failed, or else the number of ranks */
    ERROR_FLAG_LEAVES, /* likewise, the first that is ending */
    ERROR_FLAG_STAYS,  /* likewise, the first that is not */
    ERROR_FLAG_VALUES, /* from here on, the complements of the values of runtime_agree_max */
    RUNTIME_MAX_VALUES = 3,
    ERROR_FLAG_COUNT = ERROR_FLAG_VALUES + RUNTIME_MAX_VALUES
};

/* The work that a rank does while it waits. It never blocks, and returns whether it progressed. */
struct progress_hook {
    bool (*call)(void *subject);
    void *subject;
};

struct ekman_runtime {
    struct fault fault;
    MPI_Comm comm; /* MPI_COMM_NULL if serial. With one rank, nothing is ever sent on it */
    int rank;
    int size;
    int threads;
    int next_tag;
    int64_t max_gathered_peers; /* see comm/sparse_exchange.c */
    struct arena *handles;      /* the objects that callers hold */
    struct arena *scratch;      /* emptied whenever a collective public call ends */

    double time_limit; /* seconds; 0, on all ranks or none, for no limit */
    char group[80];    /* what messages call these ranks, such as "model 'ocean'" */
    char task[168];    /* where they are, such as ", at step 7 of context 'ocean'" */
    struct progress_hook hook;
    struct fault fatal;
    int64_t agreements; /* how many there have been, which is the same on all ranks */
    int64_t error_flags[ERROR_FLAG_COUNT];
    MPI_Request reduction;
};

/* These begin and end a collective public call, which builds its result in the scratch arena. On
 * success the arena `result`, if not null, is kept. The status is the same on all ranks. */
void runtime_enter(ekman_runtime *runtime);
ekman_status runtime_leave(ekman_runtime *runtime, ekman_status status, struct arena *result);

/* Begins a local public call that may fail. */
struct fault *runtime_local_fault(ekman_runtime *runtime);

/* Collective. Fails on every rank if any has recorded a fault. */
ekman_status runtime_agree(ekman_runtime *runtime);

/* Collective. Agrees, and in the same reduction replaces up to RUNTIME_MAX_VALUES values by their
 * maxima over the ranks. It does that even if a rank has failed, unless the runtime is dead. */
ekman_status runtime_agree_max(ekman_runtime *runtime, int64_t *values, int count);

/* Describes where the ranks are, for the message of a time-out: "step 7 of context 'ocean'". */
void runtime_set_task(ekman_runtime *runtime, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

static inline bool runtime_is_dead(const ekman_runtime *runtime)
{
    return runtime->fatal.status != EKMAN_OK;
}

/* These begin and end a rank's last agreement, under a time limit. If it meets an ordinary one, the
 * runtime dies with a message that names this rank, and the second returns that status. */
void runtime_begin_leaving(ekman_runtime *runtime);
ekman_status runtime_end_leaving(ekman_runtime *runtime);

bool runtime_mpi_is_running(void);

/* Calls `action(subject)` if MPI_Finalize begins while `arena` exists. The newest action runs
 * first, and MPI still works during it. */
ekman_status runtime_at_finalize(struct arena *arena, void (*action)(void *), void *subject);

/* Converts the result of an MPI call to a status. */
ekman_status runtime_check_mpi(ekman_runtime *runtime, int result);
#define TRY_MPI(runtime, call) TRY(runtime_check_mpi(runtime, call))

/* Returns a tag for one long-lived series of messages. All ranks ask in the same order. */
int runtime_take_tag(ekman_runtime *runtime);

/* Returns how many threads are worth waking for about `work` simple operations. */
int runtime_threads_for(const ekman_runtime *runtime, int64_t work);

/* Fails, naming the parameter, if `pointer` is null. */
#define REQUIRE(fault, pointer)                                                                    \
    ((pointer) != NULL ? EKMAN_OK : FAIL(fault, EKMAN_ERROR_ARGUMENT, "'%s' is null", #pointer))

/* Fails unless two handles, neither of them null, belong to one runtime. */
#define REQUIRE_SAME_RUNTIME(known, other)                                                         \
    ((other) != NULL && (other)->runtime == (known)->runtime                                       \
         ? EKMAN_OK                                                                                \
         : FAIL(&(known)->runtime->fault, EKMAN_ERROR_ARGUMENT,                                    \
                "'%s' is null or belongs to another runtime", #other))

#define RUNTIME_OF(handle) ((handle) != NULL ? (handle)->runtime : NULL)

/* The body of a public call that makes a handle. `build` stores it in `*handle`, in an arena of
 * its own (the member `memory`) under the scratch arena. */
#define RETURN_NEW_HANDLE(its_runtime, handle, build)                                              \
    do {                                                                                           \
        ekman_runtime *const entered = (its_runtime);                                              \
        if ((handle) != NULL) {                                                                    \
            *(handle) = NULL;                                                                      \
        }                                                                                          \
        if (entered == NULL) {                                                                     \
            return EKMAN_ERROR_ARGUMENT;                                                           \
        }                                                                                          \
        runtime_enter(entered);                                                                    \
        if ((handle) == NULL) {                                                                    \
            return runtime_leave(entered, REQUIRE(&entered->fault, handle), NULL);                 \
        }                                                                                          \
        ekman_status built = (build);                                                              \
        built = runtime_leave(                                                                     \
            entered, built, built == EKMAN_OK && *(handle) != NULL ? (*(handle))->memory : NULL);  \
        *(handle) = built == EKMAN_OK ? *(handle) : NULL;                                          \
        return built;                                                                              \
    } while (0)

#define DESTROY_HANDLE(handle)                                                                     \
    do {                                                                                           \
        if ((handle) != NULL && *(handle) != NULL) {                                               \
            arena_destroy((*(handle))->memory);                                                    \
            *(handle) = NULL;                                                                      \
        }                                                                                          \
    } while (0)

#endif
