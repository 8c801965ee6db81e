/* The state of a context, and the steps that all its public calls have in common. */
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
    struct forcing *forcing; /* null if there are no inputs */
    output_files files;
    struct output_schedule output;
    struct endpoints endpoints;
    int64_t saved_step; /* the last step whose unfinished periods are in a restart */

    double started_at; /* by MPI_Wtime */
    double seconds_inside;
};

static inline bool context_is_running(const ekman_context *context)
{
    return context->phase != PHASE_DEFINING && context->phase != PHASE_OVER;
}

/* Collective over `comm`. Does what ekman_context_create does, but if `may_be_new` is set, an id
 * that is not in the XML gives an empty context, which is then defined through
 * model/context_node.h. */
ekman_status context_create(ekman_world *world, const char *id, bool may_be_new, MPI_Comm comm,
                            ekman_context **context);

/* Rejects a change to the configuration if the context has started. */
ekman_status context_require_defining(const ekman_context *context);

/* Rejects a call, which the message names as `what`, unless the context is in a step. */
ekman_status context_require_step(const ekman_context *context, const char *what);

/* The state that is saved during a public call. The call starts with a clear fault, so that an
 * earlier local error does not stop it or hide its message. */
struct api_call {
    struct fault earlier; /* only its status is set if there is none */
    fenv_t environment;
    int threads;
    double entered_at;
};

/* These begin and end a local call. Unless it fails, the earlier error is restored, so that the
 * next collective call reports it to all ranks. */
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

/* These begin and end work on fields, which is timed and has no floating-point traps. */
void context_begin_work(ekman_context *context, struct api_call *api_call);
void context_end_work(ekman_context *context, const struct api_call *api_call);

/* These turn the floating-point traps of the model off, and on again. */
void context_suspend_traps(ekman_runtime *runtime, struct api_call *api_call);
void context_restore_traps(ekman_runtime *runtime, const struct api_call *api_call);

#endif
