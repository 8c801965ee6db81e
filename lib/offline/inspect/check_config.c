/* Resolves each context as a model's start does, without the grids' cells, and reports on it. */
#include "offline/inspect/check_config.h"

#include <string.h>

#include "model/context_resolve.h"
#include "model/files/paths.h"
#include "model/input/forcing.h"
#include "offline/inspect/check_coupling.h"

/* A context, as far as it is known without its model. */
struct check {
    const ekman_job *job;
    struct arena *memory;
    struct graph *graph;
    struct clock clock; /* with a step of 0 if the model has yet to give it */
    input_list inputs;
    output_files files;
    struct endpoints endpoints;
    word_list notes;
};

static ekman_status set_clock(struct check *check)
{
    const struct config_node *context = check->graph->context;
    if (clock_is_given(context)) {
        TRY(clock_read(context, &check->clock));
        TRY(input_list_set_clock(&check->inputs, &check->clock));
        return context_resolve_set_clock(check->graph, &check->endpoints, &check->files,
                                         &check->clock);
    }
    const struct config_node *calendar = config_find(context, "calendar", NULL);
    const bool has_type = config_get(calendar, "type") != NULL;
    const bool has_step = config_get(calendar, "timestep") != NULL;
    return text_add_line(check->memory, &check->notes,
                         "the model must give the calendar its %s%s%s, so periods are not checked",
                         has_type ? "" : "type", has_type || has_step ? "" : " and ",
                         has_step ? "" : "timestep");
}

static ekman_status resolve(struct check *check, const struct config_node *original)
{
    struct config_node *context;
    TRY(config_copy_context(check->memory, original, &context));
    TRY(graph_create(check->job->runtime, check->memory, context, &check->graph));
    check->graph->notes = &check->notes;
    check->endpoints.graph = check->graph;
    registry_set_lenient(check->graph->registry);
    TRY(input_list_read(check->graph, &check->inputs));
    TRY(forcing_resolve(check->graph, &check->inputs));
    TRY(context_resolve(check->graph, &check->endpoints, &check->files));
    TRY(input_list_reject_unused(check->graph, &check->inputs, &check->files));
    TRY(set_clock(check));
    return registry_list_needs(check->graph->registry, check->memory, &check->notes);
}

static void log_context(const struct check *check)
{
    const struct config_node *context = check->graph->context;
    const struct clock *clock = &check->clock;
    if (clock->step == 0) {
        job_log(check->job, EKMAN_EVENT_SUMMARY, "context %s", context->id);
        return;
    }
    job_log(check->job, EKMAN_EVENT_SUMMARY, "context %s: steps of %s from %s, %s calendar",
            context->id, duration_text(clock->written_step).text,
            calendar_text(clock->calendar, clock->start).text,
            config_text(config_find(context, "calendar", NULL), "type"));
}

static ekman_status log_field(const struct check *check, const struct output_field *field,
                              int name_width)
{
    const struct timing *timing = &field->node->schedule.timing;
    const struct timing plain = timing_plain(timing->operation, timing->period);
    const struct duration_text every = duration_text(timing->every);
    const struct field_grid *grid = field->node->field_grid;
    char *line = NULL;
    TRY(text_append(check->memory, &line, "    %-*s  %s", name_width, field->name,
                    operation_name(timing->operation)));
    if (strcmp(every.text, duration_text(plain.every).text) != 0) {
        TRY(text_append(check->memory, &line, ", sampled every %s", every.text));
    }
    if (grid != NULL) {
        TRY(text_append(check->memory, &line, ", on %s", grid->label));
    }
    job_log(check->job, EKMAN_EVENT_SUMMARY, "%s", line);
    return EKMAN_OK;
}

/* Logs the path of the first file, what `period` says, and how often a new file begins. */
static ekman_status log_path(const struct check *check, const char *verb,
                             const struct output_file *file, const char *period)
{
    char *path = NULL;
    if (file->split == NULL || check->clock.step > 0) {
        TRY(paths_make(check->memory, file, 0, &path));
    } else {
        TRY(text_append(check->memory, &path, "%s%s%s", file->name,
                        strstr(file->name, "_date%") != NULL ? "" : "_<dates>",
                        file->has_full_name ? "" : ".nc"));
    }
    TRY(text_append(check->memory, &path, "%s", period));
    if (file->split != NULL) {
        TRY(text_append(check->memory, &path, ", and a new file every %s",
                        duration_text(file->split->duration).text));
    }
    job_log(check->job, EKMAN_EVENT_SUMMARY, "  %s %s", verb, path);
    return EKMAN_OK;
}

static ekman_status log_file(const struct check *check, const struct output_file *file)
{
    int name_width = 0;
    bool is_timed = false;
    for (size_t i = 0; i < file->fields.count; i++) {
        name_width = MAX(name_width, (int)strlen(file->fields.items[i].name));
        is_timed |= output_field_is_timed(&file->fields.items[i]);
    }

    char *period = NULL;
    if (is_timed) {
        TRY(text_append(check->memory, &period, ", every %s", duration_text(file->period).text));
    }
    TRY(log_path(check, "writes", file, is_timed ? period : ", once"));
    for (size_t i = 0; i < file->fields.count; i++) {
        TRY(log_field(check, &file->fields.items[i], name_width));
    }
    return EKMAN_OK;
}

/* The files need not exist yet, so they are not opened. */
static ekman_status log_inputs(const struct check *check)
{
    for (size_t i = 0; i < check->inputs.count; i++) {
        const struct input *input = &check->inputs.items[i];
        const struct output_file *file = &input->series;
        const struct field_grid *grid = input->source->field_grid;
        char *line = NULL;
        if (i == 0 || file->file != check->inputs.items[i - 1].series.file) {
            TRY(log_path(check, "reads", file, ""));
        }
        TRY(input_list_describe(check->memory, input, &line));
        job_log(check->job, EKMAN_EVENT_SUMMARY, "    %s  as %s, %s%s%s", input->name,
                config_label(input->field).text, line, grid != NULL ? ", on " : "",
                grid != NULL ? grid->label : "");
    }
    return EKMAN_OK;
}

/* Several fields may give the same note, which is logged once. */
static void log_notes(const struct check *check)
{
    const word_list *notes = &check->notes;
    for (size_t i = 0; i < notes->count; i++) {
        size_t first = 0;
        while (strcmp(notes->items[first], notes->items[i]) != 0) {
            first++;
        }
        if (first == i) {
            job_log(check->job, EKMAN_EVENT_SUMMARY, "  note: %s", notes->items[i]);
        }
    }
}

static ekman_status check_context(const ekman_job *job, const struct config_node *context,
                                  const coupling_list *couplings)
{
    struct check check = {.job = job, .endpoints.couplings = couplings};
    TRY(arena_create(job->runtime->scratch, &check.memory));
    TRY(resolve(&check, context));
    log_context(&check);
    TRY(log_inputs(&check));
    for (size_t i = 0; i < check.files.count; i++) {
        TRY(log_file(&check, &check.files.items[i]));
    }
    if (check.files.count == 0) {
        job_log(job, EKMAN_EVENT_SUMMARY, "  writes nothing");
    }
    log_notes(&check);
    arena_destroy(check.memory);
    return EKMAN_OK;
}

ekman_status check_config(const ekman_job *job, struct config *config, const char *path)
{
    const word_list *warnings = config_warnings(config);
    for (size_t i = 0; i < warnings->count; i++) {
        job_log(job, EKMAN_EVENT_WARNING, "%s", warnings->items[i]);
    }

    coupling_list couplings = {0};
    TRY(coupling_read_all(job->runtime->scratch, config, &couplings));
    const config_nodes *contexts = config_contexts(config);
    size_t checked = 0;
    for (size_t i = 0; i < contexts->count; i++) {
        if (strcmp(contexts->items[i]->id, "xios") != 0) {
            TRY(check_context(job, contexts->items[i], &couplings));
            checked++;
        }
    }
    if (checked == 0) {
        return FAIL(&job->runtime->fault, EKMAN_ERROR_INPUT, "%s: it has no context for a model",
                    path);
    }
    TRY(check_coupling(job, config, &couplings));
    job_log(job, EKMAN_EVENT_SUMMARY, "no fault found");
    return EKMAN_OK;
}
