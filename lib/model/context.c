/* Creates and destroys contexts, and begins and ends their public calls. */
#include "model/context.h"

#include <string.h>

/* Gives a context its own configuration: a copy of what the XML has, or else an empty one. */
static ekman_status create_config(ekman_context *context, const char *id, bool may_be_new)
{
    const config_nodes *contexts = config_contexts(context->world->config);
    struct guess guess = {.word = id};
    for (size_t i = 0; i < contexts->count; i++) {
        if (strcmp(contexts->items[i]->id, id) == 0) {
            return config_copy_context(context->memory, contexts->items[i], &context->config);
        }
        text_offer(&guess, contexts->items[i]->id);
    }
    if (may_be_new) {
        return config_create_context(context->memory, id, &context->config);
    }
    return FAIL(&context->runtime->fault, EKMAN_ERROR_INPUT,
                "the configuration has no context '%s'%s", id, text_hint(&guess));
}

static void unlink_context(void *subject)
{
    ekman_context *context = subject;
    ekman_context **link = &context->world->contexts;
    while (*link != context) {
        link = &(*link)->next;
    }
    *link = context->next;
}

static ekman_status create(ekman_world *world, ekman_runtime *runtime, const char *id,
                           bool may_be_new, ekman_context **context)
{
    TRY(REQUIRE(&runtime->fault, id));
    for (const ekman_context *other = world->contexts; other != NULL; other = other->next) {
        if (other->phase != PHASE_OVER && strcmp(other->config->id, id) == 0) {
            return FAIL(&runtime->fault, EKMAN_ERROR_ARGUMENT, "context '%s' exists already", id);
        }
    }

    struct arena *memory;
    ekman_context *made;
    TRY(arena_create(runtime->scratch, &memory));
    TRY(ALLOCATE(memory, made, 1));
    *made = (ekman_context){
        .memory = memory, .runtime = runtime, .world = world, .next = world->contexts};
    TRY(create_config(made, id, may_be_new));
    TRY(graph_create(runtime, memory, made->config, &made->graph));
    made->endpoints = (struct endpoints){.graph = made->graph, .couplings = world->couplings};
    world->contexts = *context = made;
    return arena_defer(memory, unlink_context, made);
}

static ekman_status create_on(ekman_world *world, ekman_runtime *runtime, const char *id,
                              bool may_be_new, ekman_context **context)
{
    RETURN_NEW_HANDLE(runtime, context, create(world, runtime, id, may_be_new, context));
}

ekman_status context_create(ekman_world *world, const char *id, bool may_be_new, MPI_Comm comm,
                            ekman_context **context)
{
    if (context != NULL) {
        *context = NULL;
    }
    TRY(world_check(world));
    if (world->config == NULL) {
        return WORLD_FAIL(world, "a server has no contexts");
    }
    ekman_runtime *runtime;
    TRY(world_copy_fault(world, world->cluster->runtime,
                         cluster_runtime(world->cluster, comm, &runtime)));
    return world_copy_fault(world, runtime, create_on(world, runtime, id, may_be_new, context));
}

ekman_status ekman_context_create(ekman_world *world, const char *id, MPI_Comm comm,
                                  ekman_context **context)
{
    return context_create(world, id, false, comm, context);
}

void ekman_context_destroy(ekman_context **context)
{
    DESTROY_HANDLE(context);
}

ekman_runtime *ekman_context_runtime(const ekman_context *context)
{
    return RUNTIME_OF(context);
}

const char *ekman_context_message(const ekman_context *context)
{
    return context != NULL ? ekman_runtime_message(context->runtime) : "there is no context";
}

ekman_status context_require_defining(const ekman_context *context)
{
    if (context->phase != PHASE_DEFINING) {
        return FAIL(&context->runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "the configuration of context '%s' cannot change after its start",
                    context->config->id);
    }
    return EKMAN_OK;
}

ekman_status context_require_step(const ekman_context *context, const char *what)
{
    static const char *const REASONS[] = {
        [PHASE_DEFINING] = "has not started",
        [PHASE_BETWEEN] = "has ended its step by saving, and not begun the next",
        [PHASE_BROKEN] = "has failed, and can only finish",
        [PHASE_OVER] = "has finished, or failed to start"};
    if (context->phase != PHASE_IN_STEP) {
        return FAIL(&context->runtime->fault, EKMAN_ERROR_ARGUMENT, "cannot %s: context '%s' %s",
                    what, context->config->id, REASONS[context->phase]);
    }
    return EKMAN_OK;
}

void context_enter(const ekman_context *context, struct api_call *api_call)
{
    struct fault *fault = runtime_local_fault(context->runtime);
    fault_clear(&api_call->earlier);
    (void)fault_move(&api_call->earlier, fault);
}

ekman_status context_leave(const ekman_context *context, const struct api_call *api_call,
                           ekman_status status)
{
    if (status == EKMAN_OK && api_call->earlier.status != EKMAN_OK) {
        context->runtime->fault = api_call->earlier;
    }
    return status;
}

/* Missing values are NaN and halos may hold anything, and many models trap on those. Other threads
 * keep the traps that they were created with, so only one thread is used if any trap is on. */
void context_suspend_traps(ekman_runtime *runtime, struct api_call *api_call)
{
    api_call->threads = runtime->threads;
    if (fegetexcept() != 0) {
        runtime->threads = 1;
    }
    (void)feholdexcept(&api_call->environment);
}

void context_restore_traps(ekman_runtime *runtime, const struct api_call *api_call)
{
    (void)fesetenv(&api_call->environment);
    runtime->threads = api_call->threads;
}

void context_begin_work(ekman_context *context, struct api_call *api_call)
{
    api_call->entered_at = MPI_Wtime();
    context_suspend_traps(context->runtime, api_call);
}

void context_end_work(ekman_context *context, const struct api_call *api_call)
{
    context_restore_traps(context->runtime, api_call);
    context->seconds_inside += MPI_Wtime() - api_call->entered_at;
}
