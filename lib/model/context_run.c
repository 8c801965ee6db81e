/* The collective calls that carry a context through its run: start, step, save and finish.
 *
 * A model's mistakes in a step, such as a send that is missing, do not stop the step: all else is
 * written first, and the mistake is shared last. */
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

/* What a rank has come to do, if not to begin a step. */
enum {
    TO_SAVE = -1,
    TO_FINISH = -2,
};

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
    TRY(input_list_list(graph, &context->inputs));
    TRY(input_list_set_clock(&context->inputs, &context->clock));
    TRY(forcing_open(context->world->cluster, graph, &context->inputs, &context->forcing));
    TRY(context_resolve(graph, &context->endpoints, &context->files));
    TRY(input_list_refuse_strays(graph, &context->inputs, &context->files));
    TRY(context_resolve_set_clock(graph, &context->endpoints, &context->files, &context->clock));
    TRY(context_resolve_compare(graph));

    TRY(graph_setup(graph));
    TRY(endpoints_setup(&context->endpoints));
    TRY(restart_resume(graph, restart, &warnings));
    TRY(forcing_setup(context->forcing));
    TRY(forcing_advance(context->forcing, graph->step));
    TRY(endpoints_resume(&context->endpoints, restart, &warnings));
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

    /* After a failed change to the configuration, the model may mend that and try again. */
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
    struct purpose_text said;
    if (purpose < 0) {
        (void)snprintf(said.text, sizeof said.text, purpose == TO_SAVE ? "save" : "finish");
    } else {
        (void)snprintf(said.text, sizeof said.text, "begin step %" PRId64, purpose);
    }
    return said;
}

/* Gives the least of what the ranks have come to do. That they differ is a `usage_error`. */
static ekman_status compare_purposes(ekman_context *context, int64_t *purpose, bool *same,
                                     struct fault *usage_error)
{
    int64_t extremes[] = {-*purpose, *purpose};
    runtime_set_task(context->runtime, "the end of step %" PRId64 " of context '%s'",
                     context->graph->step, context->config->id);
    TRY(collective_max(context->runtime, extremes, 2));
    *purpose = -extremes[0];
    *same = *purpose == extremes[1];
    if (!*same) {
        fault_record(usage_error, EKMAN_ERROR_ARGUMENT,
                     "the ranks of context '%s' disagree after step %" PRId64
                     ": some come to %s, and some to %s",
                     context->config->id, context->graph->step, describe_purpose(*purpose).text,
                     describe_purpose(extremes[1]).text);
    }
    return EKMAN_OK;
}

static ekman_status end_step(ekman_context *context, bool sync, struct fault *usage_error)
{
    const bool is_open = context->phase == PHASE_IN_STEP;
    context->phase = PHASE_BROKEN;
    if (is_open) {
        TRY(step_end(context->graph, usage_error));
    }
    if (is_open) {
        TRY(endpoints_end_step(&context->endpoints, usage_error));
    }
    TRY(runtime_agree(context->runtime));
    TRY(output_schedule_end_step(&context->output, sync));
    context->phase = PHASE_BETWEEN;
    return EKMAN_OK;
}

static ekman_status advance(ekman_context *context, int64_t step, struct fault *usage_error)
{
    struct graph *graph = context->graph;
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
        TRY(endpoints_require_connection(&context->endpoints));
    }
    while (graph->step < step) {
        TRY(end_step(context, false, usage_error));
        context->phase = PHASE_BROKEN;
        TRY(forcing_advance(context->forcing, graph->step + 1));
        step_begin(graph, graph->step + 1, false);
        TRY(step_provide(graph));
        context->phase = PHASE_IN_STEP;
    }
    return write_client_sync(context->output.write_client, false);
}

/* A value that did not fit its file is a `usage_error`, which must not cost the restart. */
static ekman_status secure_records(ekman_context *context, struct fault *usage_error)
{
    const ekman_status status = write_client_sync(context->output.write_client, true);
    if (status != EKMAN_ERROR_INPUT) {
        return status;
    }
    (void)fault_move(usage_error, &context->runtime->fault);
    return write_client_sync(context->output.write_client, true);
}

/* A restart is committed only when the records before it are safe. */
static ekman_status save(ekman_context *context, const char *path, struct fault *usage_error)
{
    ekman_runtime *runtime = context->runtime;
    struct restart_file restart_file;
    TRY(end_step(context, true, usage_error));
    TRY(secure_records(context, usage_error));
    TRY(REQUIRE(&runtime->fault, path));
    TRY(restart_file_create(runtime, runtime->scratch, path, &restart_file));
    TRY(restart_write(context->graph, &restart_file));
    TRY(endpoints_save(&context->endpoints, &restart_file));
    TRY(nc_file_commit(restart_file.output));
    context->saved_step = context->graph->step;
    return EKMAN_OK;
}

static ekman_status end_last_step(ekman_context *context, struct fault *usage_error)
{
    TRY(end_step(context, false, usage_error));
    return endpoints_log_unused(&context->endpoints);
}

static ekman_status finish(ekman_context *context, const struct api_call *api_call,
                           struct fault *usage_error)
{
    ekman_runtime *runtime = context->runtime;

    /* The very end of a step may have failed on one rank alone. */
    int64_t is_broken = context->phase == PHASE_BROKEN;
    TRY(collective_max(runtime, &is_broken, 1));
    if (!is_broken) {
        const ekman_status status =
            runtime_leave(runtime, end_last_step(context, usage_error), NULL);
        if (status != EKMAN_OK) {
            (void)fault_move(usage_error, &runtime->fault);
        } else if (runtime->rank == 0 && context->saved_step != context->graph->step) {
            output_schedule_log_unfinished(&context->output);
        }
    }
    context->phase = PHASE_OVER;
    forcing_finish(context->forcing, context->output.write_client);
    endpoints_close(&context->endpoints, context->saved_step == context->graph->step);
    const double now = MPI_Wtime();
    return write_client_finish(context->output.write_client,
                               context->seconds_inside + (now - api_call->entered_at),
                               now - context->started_at);
}

/* If one rank has come to finish, all do: it will not be there for anything else. */
static ekman_status act(ekman_context *context, struct api_call *api_call, int64_t purpose,
                        const char *path)
{
    struct fault *usage_error = &api_call->earlier;
    if (!context_is_running(context)) {
        return purpose == TO_FINISH ? EKMAN_OK : context_require_step(context, "go on");
    }
    bool same;
    TRY(coupler_meet(context->world->coupler, context->runtime));
    TRY(compare_purposes(context, &purpose, &same, usage_error));
    if (purpose == TO_FINISH) {
        return finish(context, api_call, usage_error);
    }
    if (!same) {
        return EKMAN_OK;
    }
    if (context->phase == PHASE_BROKEN) {
        TRY(context_require_step(context, "go on"));
    }
    return purpose == TO_SAVE ? save(context, path, usage_error)
                              : advance(context, purpose, usage_error);
}

static ekman_status visit_to(ekman_context *context, int64_t purpose, const char *path)
{
    if (context == NULL) {
        return EKMAN_ERROR_ARGUMENT;
    }
    ekman_runtime *runtime = context->runtime;
    const bool is_over = context->phase == PHASE_OVER;
    struct api_call api_call;
    context_enter(context, &api_call);
    context_begin_work(context, &api_call);

    /* A failure of the call itself, such as a full disk, comes before the model's mistakes. */
    ekman_status status = act(context, &api_call, purpose, path);
    if (status == EKMAN_OK) {
        status = fault_copy(&runtime->fault, &api_call.earlier);
    }

    /* When it is over, some ranks may have gone. */
    if (is_over) {
        runtime->fault.shared = true;
    } else {
        status = runtime_leave(runtime, status, NULL);
    }
    context_end_work(context, &api_call);
    return status;
}

ekman_status ekman_context_step(ekman_context *context, int64_t step)
{
    if (context != NULL && step < 0) {
        fault_record(runtime_local_fault(context->runtime), EKMAN_ERROR_ARGUMENT,
                     "there is no step %" PRId64, step);
        step = context->graph->step;
    }
    return visit_to(context, step, NULL);
}

ekman_status ekman_context_save(ekman_context *context, const char *path)
{
    return visit_to(context, TO_SAVE, path);
}

ekman_status ekman_context_finish(ekman_context *context)
{
    return visit_to(context, TO_FINISH, NULL);
}
