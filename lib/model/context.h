/* A context, and what its public calls share. */
#ifndef MODEL_CONTEXT_H
#define MODEL_CONTEXT_H

#include <fenv.h>

#include "model/input/forcing.h"
#include "model/output/schedule.h"
#include "model/world.h"

enum phase {
    PHASE_DEFINING,
    PHASE_IN_STEP,
    PHASE_BETWEEN, /* the step has ended, and the next has not begun */
    PHASE_BROKEN,  /* a step failed half way, so the files can only be closed */
    PHASE_OVER,    /* it has finished, or failed to start */
};

struct ekman_context {
    struct arena *memory;
    ekman_runtime *runtime;
    ekman_world *world;
    ekman_context *next;

    enum phase phase;
    struct config_node *config; /* its own copy */
    const char *restart;        /* a path, or null */
    struct clock clock;
    struct graph *graph;
    input_list inputs;
    struct forcing *forcing; /* null if there are none */
    output_files files;
    struct output_schedule output;
    struct endpoints endpoints;
    int64_t saved_step; /* the last whose unfinished periods are in a restart */

    double started_at; /* by MPI_Wtime */
    double seconds_inside;
};

static inline bool context_is_running(const ekman_context *context)
{
    return context->phase != PHASE_DEFINING && context->phase != PHASE_OVER;
}

/* Refuses a call, which the message names as `what`, unless the context is in a step. */
ekman_status context_require_step(const ekman_context *context, const char *what);

/* A public call that is under way. It works with a clear fault, so that it is not stopped by an
 * earlier local error and has a message of its own. */
struct api_call {
    struct fault earlier; /* only its status is set if there is none */
    fenv_t environment;
    int threads;
    double entered_at;
};

/* Bracket a local call. The earlier error is put back, for the next collective call to share,
 * unless there is a new one. */
void context_enter(const ekman_context *context, struct api_call *api_call);
ekman_status context_leave(const ekman_context *context, const struct api_call *api_call,
                           ekman_status status);

/* The body of a local public call. */
#define RETURN_API_CALL(context, call)                                                             \
    do {                                                                                           \
        if ((context) == NULL) {                                                                   \
            return EKMAN_ERROR_ARGUMENT;                                                           \
        }                                                                                          \
        struct api_call api_call;                                                                  \
        context_enter(context, &api_call);                                                         \
        return context_leave(context, &api_call, call);                                            \
    } while (0)

/* Bracket work on fields, within a visit: it is timed, and free of floating-point traps. */
void context_begin_work(ekman_context *context, struct api_call *api_call);
void context_end_work(ekman_context *context, const struct api_call *api_call);

/* The half of those that needs no context. */
void context_lift_traps(ekman_runtime *runtime, struct api_call *api_call);
void context_restore_traps(ekman_runtime *runtime, const struct api_call *api_call);

#endif
