/* The collective calls that carry a context through its run: start, step, save and finish.
 *
 * A usage error in a step, such as a missing send, does not stop the step: everything else is
 * written first, and the error is shared last.
 *
 * An *ordinary* step has nothing to write, read or remap across ranks, and makes one collective
 * call. Each rank ends such a step by itself. One reduction then compares what the ranks have
 * called and finds whether any of them has more to do. If none has, each begins the next step. */
#include <inttypes.h>
#include <stdio.h>

#include "comm/collective.h"
#include "flow/graph/step.h"
#include "model/context.h"
#include "model/context_resolve.h"
#include "model/restart.h"

enum {
    MAX_SKIPPED_STEPS = 100000 /* each is run, so a wild step number would take for ever */
};

/* The purpose of a call is the number of the step that it begins, or one of these. */
enum {
    TO_SAVE = -1,
    TO_FINISH = -2,
};

/* What a rank has left to do in the current step. The ranks act on the greatest. */
enum remainder {
    REMAINDER_NONE,
    REMAINDER_COLLECTIVE, /* there is work to do together, or an error to share */
    REMAINDER_BROKEN,
};

/* A call of ekman_context_step, _save or _finish. */
struct call {
    ekman_context *context;
    int64_t purpose;
    const char *path; /* of the restart to save */
    struct api_call api;
    struct fault *usage_error;
    bool is_error_free; /* the ranks have agreed that none has a usage error */
};

static ekman_status warn_of_flawed_grids(const struct graph *graph, word_list *warnings)
{
    for (size_t i = 0; i < graph->registry->elements.count; i++) {
        const struct element *element = graph->registry->elements.items[i];
        if (element->grid != NULL && element->grid->flaw != NULL) {
            TRY(text_add_line(graph->runtime->scratch, warnings, "the cells of %s have %s",
                              config_label(element->definition).text, element->grid->flaw));
        }
    }
    return EKMAN_OK;
}

static ekman_status start(ekman_context *context)
{
    ekman_runtime *runtime = context->runtime;
    struct graph *graph = context->graph;
    struct dataset *restart = NULL;
    word_list warnings = {0};
    TRY(clock_read(context->config, &context->clock));
    if (context->restart != NULL) {
        TRY(restart_open(graph, runtime->scratch, context->restart, &context->clock, &restart,
                         &graph->step));
    }
    TRY(input_list_read(graph, &context->inputs));
    TRY(input_list_set_clock(&context->inputs, &context->clock));
    TRY(forcing_open(context->world->cluster, graph, &context->inputs, &context->forcing));
    TRY(context_resolve(graph, &context->endpoints, &context->files));
    TRY(input_list_reject_unused(graph, &context->inputs, &context->files));
    TRY(context_resolve_set_clock(graph, &context->endpoints, &context->files, &context->clock));
    TRY(context_resolve_compare(graph));

    TRY(graph_setup(graph));
    TRY(endpoints_setup(&context->endpoints));
    TRY(restart_resume(graph, restart, &warnings));
    TRY(forcing_setup(context->forcing));
    TRY(forcing_advance(context->forcing, graph->step));
    TRY(couple_restart_resume(&context->endpoints, restart, &warnings));
    TRY(warn_of_flawed_grids(graph, &warnings));
    TRY(output_schedule_create(context->world->cluster, graph, &context->files, &context->output));
    for (size_t i = 0; runtime->rank == 0 && i < warnings.count; i++) {
        cluster_log(context->world->cluster, EKMAN_EVENT_WARNING, "%s", warnings.items[i]);
    }
    context->saved_step = graph->step;
    step_begin(graph, graph->step, true);
    return step_provide(graph);
}

ekman_status ekman_context_start(ekman_context *context)
{
    if (context == NULL) {
        return EKMAN_ERROR_ARGUMENT;
    }
    ekman_runtime *runtime = context->runtime;
    runtime_enter(runtime);
    if (context->phase != PHASE_DEFINING) {
        fault_record(&runtime->fault, EKMAN_ERROR_ARGUMENT, "context '%s' was started before",
                     context->config->id);
    }

    /* After a failed change to the configuration, the model may correct that and try again. */
    runtime_set_task(runtime, "the start of context '%s'", context->config->id);
    TRY(runtime_agree(runtime));
    struct api_call api_call;
    context_begin_work(context, &api_call);
    context->started_at = api_call.entered_at;
    const ekman_status status = runtime_leave(runtime, start(context), NULL);
    context->phase = status == EKMAN_OK ? PHASE_IN_STEP : PHASE_OVER;
    context_end_work(context, &api_call);
    return status;
}

struct purpose_text {
    char text[48];
};

static struct purpose_text describe_purpose(int64_t purpose)
{
    struct purpose_text call;
    if (purpose < 0) {
        (void)snprintf(call.text, sizeof call.text, purpose == TO_SAVE ? "save" : "finish");
    } else {
        (void)snprintf(call.text, sizeof call.text, "step(%" PRId64 ")", purpose);
    }
    return call;
}

/* Runs what is left of the graph's step, unless that has been done. */
static ekman_status end_graph_step(const struct call *call)
{
    ekman_context *context = call->context;
    const bool is_open = context->phase == PHASE_IN_STEP;
    context->phase = PHASE_BROKEN;
    if (is_open) {
        TRY(step_end(context->graph, call->usage_error));
        TRY(endpoints_end_step(&context->endpoints, call->usage_error));
    }
    return EKMAN_OK;
}

/* Local. Ends the step if it is an ordinary one on this rank. A failure is left in the runtime. */
static enum remainder end_ordinary_step(const struct call *call)
{
    ekman_context *context = call->context;
    if (context->phase != PHASE_IN_STEP || call->purpose != context->graph->step + 1 ||
        call->purpose > clock_last_step(&context->clock) || runtime_is_dead(context->runtime) ||
        !step_ends_locally(context->graph)) {
        return context->phase == PHASE_BROKEN ? REMAINDER_BROKEN : REMAINDER_COLLECTIVE;
    }
    bool has_errors;
    if (end_graph_step(call) != EKMAN_OK ||
        write_client_poll(context->output.write_client, &has_errors) != EKMAN_OK) {
        return REMAINDER_BROKEN;
    }
    context->phase = PHASE_BETWEEN;
    has_errors |= call->usage_error->status != EKMAN_OK;
    return has_errors || output_schedule_has_work(&context->output) ? REMAINDER_COLLECTIVE
                                                                    : REMAINDER_NONE;
}

static ekman_status end_step(struct call *call, bool sync)
{
    ekman_context *context = call->context;
    TRY(end_graph_step(call));
    int64_t has_error = call->usage_error->status != EKMAN_OK;
    TRY(collective_max(context->runtime, &has_error, 1));
    call->is_error_free = !has_error;
    TRY(output_schedule_end_step(&context->output, sync));
    context->phase = PHASE_BETWEEN;
    return EKMAN_OK;
}

/* Communicates only to read or remap an input, and then ends with an agreement. */
static ekman_status begin_next_step(ekman_context *context)
{
    struct graph *graph = context->graph;
    context->phase = PHASE_BROKEN;
    TRY(forcing_advance(context->forcing, graph->step + 1));
    step_begin(graph, graph->step + 1, false);
    TRY(step_provide(graph));
    context->phase = PHASE_IN_STEP;
    return EKMAN_OK;
}

static ekman_status advance(struct call *call)
{
    ekman_context *context = call->context;
    const struct graph *graph = context->graph;
    const int64_t step = call->purpose;
    struct fault *fault = &context->runtime->fault;
    if (step < graph->step || (step == graph->step && context->phase == PHASE_BETWEEN)) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                    "context '%s' cannot go from step %" PRId64 " back to step %" PRId64,
                    context->config->id, graph->step, step);
    }
    if (step - graph->step > MAX_SKIPPED_STEPS || step > clock_last_step(&context->clock)) {
        return FAIL(fault, EKMAN_ERROR_LIMIT,
                    "context '%s' cannot go from step %" PRId64 " to step %" PRId64
                    ": the limits are %d steps at once, and the year %d",
                    context->config->id, graph->step, step, MAX_SKIPPED_STEPS, CALENDAR_MAX_YEARS);
    }
    if (step > graph->step) {
        TRY(endpoint_require_connections(&context->endpoints));
    }
    while (graph->step < step) {
        TRY(end_step(call, false));
        TRY(begin_next_step(context));
    }
    return write_client_sync(context->output.write_client, false);
}

/* Waits for the writers. A value that did not fit its file becomes the usage error, because it must
 * not cost the restart. */
static ekman_status secure_records(const struct call *call)
{
    struct write_client *client = call->context->output.write_client;
    const ekman_status status = write_client_sync(client, true);
    if (status != EKMAN_ERROR_INPUT) {
        return status;
    }
    (void)fault_move(call->usage_error, &call->context->runtime->fault);
    return write_client_sync(client, true);
}

/* A restart is committed only when the records before it are safe. */
static ekman_status save(struct call *call)
{
    ekman_context *context = call->context;
    ekman_runtime *runtime = context->runtime;
    const char *path = call->path;
    struct restart_file restart_file;
    TRY(end_step(call, true));
    TRY(secure_records(call));
    TRY(REQUIRE(&runtime->fault, path));
    TRY(restart_file_create(runtime, runtime->scratch, path, &restart_file));
    TRY(restart_write(context->graph, &restart_file));
    TRY(couple_restart_save(&context->endpoints, &restart_file));
    TRY(nc_file_commit(restart_file.output));
    context->saved_step = context->graph->step;
    return EKMAN_OK;
}

static ekman_status end_last_step(struct call *call)
{
    TRY(end_step(call, false));
    return endpoints_log_unused(&call->context->endpoints);
}

static ekman_status finish(struct call *call)
{
    ekman_context *context = call->context;
    ekman_runtime *runtime = context->runtime;
    const bool has_saved = context->saved_step == context->graph->step;
    if (context->phase != PHASE_BROKEN &&
        runtime_leave(runtime, end_last_step(call), NULL) == EKMAN_OK && runtime->rank == 0 &&
        !has_saved) {
        output_schedule_log_unfinished(&context->output);
    }
    (void)fault_move(call->usage_error, &runtime->fault);

    context->phase = PHASE_OVER;
    forcing_finish(context->forcing, context->output.write_client);
    endpoints_close(&context->endpoints, has_saved);
    const double now = MPI_Wtime();
    return write_client_finish(context->output.write_client,
                               context->seconds_inside + (now - call->api.entered_at),
                               now - context->started_at);
}

static ekman_status act(struct call *call)
{
    ekman_context *context = call->context;
    ekman_runtime *runtime = context->runtime;
    if (!context_is_running(context)) {
        return call->purpose == TO_FINISH ? EKMAN_OK : context_require_step(context, "go on");
    }
    TRY(coupler_meet(context->world->coupler, runtime));

    runtime_set_task(runtime, "the end of step %" PRId64 " of context '%s'", context->graph->step,
                     context->config->id);
    int64_t maxima[] = {-call->purpose, call->purpose, end_ordinary_step(call)};
    const ekman_status status = runtime_agree_max(runtime, maxima, COUNT_OF(maxima));
    const int64_t lowest = -maxima[0];
    const int64_t highest = maxima[1];
    const int64_t remainder = maxima[2];
    if (remainder == REMAINDER_BROKEN) {
        context->phase = PHASE_BROKEN;
    }
    if (lowest != highest) {
        fault_record(call->usage_error, EKMAN_ERROR_ARGUMENT,
                     "the ranks of context '%s' disagree after step %" PRId64
                     ": some called ekman_context_%s, and some ekman_context_%s",
                     context->config->id, context->graph->step, describe_purpose(lowest).text,
                     describe_purpose(highest).text);
    }

    /* If one rank finishes, all do, because it will not be there for anything else. */
    if (lowest == TO_FINISH && !runtime_is_dead(runtime)) {
        return finish(call);
    }
    TRY(status);
    if (remainder == REMAINDER_BROKEN) {
        return lowest == highest ? context_require_step(context, "go on") : EKMAN_OK;
    }

    /* Some of the ranks that disagree may have ended the step, so all end it. */
    if (lowest != highest) {
        TRY(end_step(call, false));
        return write_client_sync(context->output.write_client, false);
    }
    if (remainder == REMAINDER_COLLECTIVE) {
        return call->purpose == TO_SAVE ? save(call) : advance(call);
    }
    call->is_error_free = true;
    TRY(output_schedule_end_step(&context->output, false));
    return begin_next_step(context);
}

static ekman_status run_call(ekman_context *context, int64_t purpose, const char *path)
{
    if (context == NULL) {
        return EKMAN_ERROR_ARGUMENT;
    }
    ekman_runtime *runtime = context->runtime;
    const bool is_over = context->phase == PHASE_OVER;
    struct call call = {.context = context, .purpose = purpose, .path = path};
    call.usage_error = &call.api.earlier;
    context_enter(context, &call.api);
    context_begin_work(context, &call.api);

    /* A failure of the call itself, such as a full disk, comes before any usage error. */
    ekman_status status = act(&call);
    if (status == EKMAN_OK) {
        status = fault_copy(&runtime->fault, call.usage_error);
    }

    if (is_over) {
        runtime->fault.shared = true; /* some ranks may have gone */
    } else if (status == EKMAN_OK && purpose >= 0 && call.is_error_free) {
        arena_clear(runtime->scratch); /* a step that succeeds has made its last agreement */
    } else {
        status = runtime_leave(runtime, status, NULL);
    }
    context_end_work(context, &call.api);
    return status;
}

ekman_status ekman_context_step(ekman_context *context, int64_t step)
{
    if (context != NULL && step < 0) {
        fault_record(runtime_local_fault(context->runtime), EKMAN_ERROR_ARGUMENT,
                     "there is no step %" PRId64, step);
        step = context->graph->step;
    }
    return run_call(context, step, NULL);
}

ekman_status ekman_context_save(ekman_context *context, const char *path)
{
    return run_call(context, TO_SAVE, path);
}

ekman_status ekman_context_finish(ekman_context *context)
{
    return run_call(context, TO_FINISH, NULL);
}
