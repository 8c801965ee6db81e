/* The collective calls that carry a context through its run: start, step, save and finish.
 *
 * A model's mistakes in a step, such as a send that is missing, do not stop the step: all else is
 * written first, and the mistake is shared last. */
#include <inttypes.h>
#include <stdio.h>

#include "comm/collective.h"
#include "flow/graph/step.h"
#include "model/context_resolve.h"
#include "model/context.h"
#include "model/restart.h"

enum {
    MOST_SKIPPED_STEPS = 100000 /* each is run, so a wild step number would take for ever */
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
    TRY(context->restart != NULL ? restart_open(graph, runtime->scratch, context->restart,
                                                &context->clock, &restart, &graph->step)
                                 : EKMAN_OK);
    TRY(inputs_list(graph, &context->inputs));
    TRY(inputs_set_clock(&context->inputs, &context->clock));
    TRY(supply_open(context->world->site, graph, &context->inputs, &context->supply));
    TRY(blueprint_create(graph, &context->ports, &context->files));
    TRY(inputs_refuse_strays(graph, &context->inputs, &context->files));
    TRY(blueprint_set_clock(graph, &context->ports, &context->files, &context->clock));
    TRY(blueprint_compare(graph));

    TRY(graph_bind(graph));
    TRY(ports_bind(&context->ports));
    TRY(restart_resume(graph, restart, &warnings));
    TRY(supply_bind(context->supply));
    TRY(supply_advance(context->supply, graph->step));
    TRY(ports_resume(&context->ports, restart, &warnings));
    TRY(recorder_create(context->world->site, graph, &context->files, &context->recorder));
    for (size_t i = 0; runtime->rank == 0 && i < warnings.count; i++) {
        site_tell(context->world->site, EKMAN_EVENT_WARNING, "%s", warnings.items[i]);
    }
    context->saved_step = graph->step;
    step_begin(graph, graph->step, true);
    return step_supply(graph);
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
    struct visit visit;
    context_begin_work(context, &visit);
    context->started_at = visit.entered_at;
    const ekman_status status = runtime_leave(runtime, start(context), NULL);
    context->phase = status == EKMAN_OK ? PHASE_IN_STEP : PHASE_OVER;
    context_end_work(context, &visit);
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

/* Gives the least of what the ranks have come to do. That they differ is a `mistake`. */
static ekman_status compare_purposes(ekman_context *context, int64_t *purpose, bool *same,
                                     struct fault *mistake)
{
    int64_t extremes[] = {-*purpose, *purpose};
    runtime_set_task(context->runtime, "the end of step %" PRId64 " of context '%s'",
                     context->graph->step, context->config->id);
    TRY(collective_max(context->runtime, extremes, 2));
    *purpose = -extremes[0];
    *same = *purpose == extremes[1];
    if (!*same) {
        fault_record(mistake, EKMAN_ERROR_ARGUMENT,
                     "the ranks of context '%s' disagree after step %" PRId64
                     ": some come to %s, and some to %s",
                     context->config->id, context->graph->step, describe_purpose(*purpose).text,
                     describe_purpose(extremes[1]).text);
    }
    return EKMAN_OK;
}

static ekman_status end_step(ekman_context *context, bool sync, struct fault *mistake)
{
    const bool is_open = context->phase == PHASE_IN_STEP;
    context->phase = PHASE_BROKEN;
    TRY(is_open ? step_end(context->graph, mistake) : EKMAN_OK);
    TRY(is_open ? ports_end_step(&context->ports, mistake) : EKMAN_OK);
    TRY(runtime_agree(context->runtime));
    TRY(recorder_end_step(&context->recorder, sync));
    context->phase = PHASE_BETWEEN;
    return EKMAN_OK;
}

static ekman_status advance(ekman_context *context, int64_t step, struct fault *mistake)
{
    struct graph *graph = context->graph;
    struct fault *fault = &context->runtime->fault;
    if (step < graph->step || (step == graph->step && context->phase == PHASE_BETWEEN)) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                    "context '%s' cannot go from step %" PRId64 " back to step %" PRId64,
                    context->config->id, graph->step, step);
    }
    if (step - graph->step > MOST_SKIPPED_STEPS || step > clock_last_step(&context->clock)) {
        return FAIL(fault, EKMAN_ERROR_LIMIT,
                    "context '%s' cannot go from step %" PRId64 " to step %" PRId64
                    ": the limits are %d steps at once, and the year %d",
                    context->config->id, graph->step, step, MOST_SKIPPED_STEPS,
                    CALENDAR_MOST_YEARS);
    }
    TRY(step > graph->step ? ports_require_connection(&context->ports) : EKMAN_OK);
    while (graph->step < step) {
        TRY(end_step(context, false, mistake));
        context->phase = PHASE_BROKEN;
        TRY(supply_advance(context->supply, graph->step + 1));
        step_begin(graph, graph->step + 1, false);
        TRY(step_supply(graph));
        context->phase = PHASE_IN_STEP;
    }
    return outlet_settle(context->recorder.outlet, false);
}

/* A value that did not fit its file is a `mistake`, which must not cost the restart. */
static ekman_status secure_records(ekman_context *context, struct fault *mistake)
{
    const ekman_status status = outlet_settle(context->recorder.outlet, true);
    if (status != EKMAN_ERROR_INPUT) {
        return status;
    }
    fault_record(mistake, status, "%s", context->runtime->fault.message);
    runtime_enter(context->runtime);
    return outlet_settle(context->recorder.outlet, true);
}

/* A restart is committed only when the records before it are safe. */
static ekman_status save(ekman_context *context, const char *path, struct fault *mistake)
{
    ekman_runtime *runtime = context->runtime;
    struct snapshot snapshot;
    TRY(end_step(context, true, mistake));
    TRY(secure_records(context, mistake));
    TRY(REQUIRE(&runtime->fault, path));
    TRY(snapshot_create(runtime, runtime->scratch, path, &snapshot));
    TRY(restart_write(context->graph, &snapshot));
    TRY(ports_save(&context->ports, &snapshot));
    TRY(output_commit(snapshot.output));
    context->saved_step = context->graph->step;
    return EKMAN_OK;
}

static ekman_status end_last_step(ekman_context *context, struct fault *mistake)
{
    TRY(end_step(context, false, mistake));
    return ports_tell_unused(&context->ports);
}

static ekman_status finish(ekman_context *context, const struct visit *visit, struct fault *mistake)
{
    ekman_runtime *runtime = context->runtime;

    /* The very end of a step may have failed on one rank alone. */
    int64_t is_broken = context->phase == PHASE_BROKEN;
    TRY(collective_max(runtime, &is_broken, 1));
    if (!is_broken) {
        const ekman_status status = runtime_leave(runtime, end_last_step(context, mistake), NULL);
        if (status != EKMAN_OK) {
            fault_record(mistake, status, "%s", runtime->fault.message);
            runtime_enter(runtime);
        } else if (runtime->rank == 0 && context->saved_step != context->graph->step) {
            recorder_tell_unfinished(&context->recorder);
        }
    }
    context->phase = PHASE_OVER;
    supply_finish(context->supply, context->recorder.outlet);
    ports_close(&context->ports, context->saved_step == context->graph->step);
    const double now = MPI_Wtime();
    return outlet_finish(context->recorder.outlet,
                         context->seconds_inside + (now - visit->entered_at),
                         now - context->started_at);
}

/* If one rank has come to finish, all do: it will not be there for anything else. */
static ekman_status act(ekman_context *context, struct visit *visit, int64_t purpose,
                        const char *path)
{
    struct fault *mistake = &visit->earlier;
    if (!context_is_running(context)) {
        return purpose == TO_FINISH ? EKMAN_OK : context_require_step(context, "go on");
    }
    bool same;
    TRY(coupler_meet(context->world->coupler, context->runtime));
    TRY(compare_purposes(context, &purpose, &same, mistake));
    if (purpose == TO_FINISH) {
        return finish(context, visit, mistake);
    }
    if (!same) {
        return EKMAN_OK;
    }
    TRY(context->phase == PHASE_BROKEN ? context_require_step(context, "go on") : EKMAN_OK);
    return purpose == TO_SAVE ? save(context, path, mistake) : advance(context, purpose, mistake);
}

static ekman_status visit_to(ekman_context *context, int64_t purpose, const char *path)
{
    if (context == NULL) {
        return EKMAN_ERROR_ARGUMENT;
    }
    ekman_runtime *runtime = context->runtime;
    const bool is_over = context->phase == PHASE_OVER;
    struct visit visit;
    context_enter(context, &visit);
    context_begin_work(context, &visit);

    /* A failure of the call itself, such as a full disk, comes before the model's mistakes. */
    ekman_status status = act(context, &visit, purpose, path);
    if (status == EKMAN_OK && visit.earlier.status != EKMAN_OK) {
        status = FAIL(&runtime->fault, visit.earlier.status, "%s", visit.earlier.message);
    }

    /* When it is over, some ranks may have gone. */
    if (is_over) {
        runtime->fault.shared = true;
    } else {
        status = runtime_leave(runtime, status, NULL);
    }
    context_end_work(context, &visit);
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
