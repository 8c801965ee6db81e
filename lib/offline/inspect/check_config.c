/* Each context is outlined as a model's start would do it, and stops short of the grids' cells. */
#include "offline/inspect/check_config.h"

#include <string.h>

#include "model/context_resolve.h"
#include "model/files/paths.h"
#include "model/input/forcing.h"
#include "offline/inspect/check_coupling.h"

/* A context, as far as it is known without its model. */
struct metadata {
    const ekman_job *job;
    struct arena *memory;
    struct graph *graph;
    struct clock clock; /* with a step of 0 if the model has yet to give it */
    input_list inputs;
    output_files files;
    struct endpoints endpoints;
    word_list notes;
};

static ekman_status set_clock(struct metadata *metadata)
{
    const struct config_node *context = metadata->graph->context;
    if (clock_is_given(context)) {
        TRY(clock_read(context, &metadata->clock));
        TRY(input_list_set_clock(&metadata->inputs, &metadata->clock));
        return context_resolve_set_clock(metadata->graph, &metadata->endpoints, &metadata->files,
                                         &metadata->clock);
    }
    const struct config_node *calendar = config_find(context, "calendar", NULL);
    const bool has_type = config_get(calendar, "type") != NULL;
    const bool has_step = config_get(calendar, "timestep") != NULL;
    return text_add_line(metadata->memory, &metadata->notes,
                         "the model must give the calendar its %s%s%s, so periods are not checked",
                         has_type ? "" : "type", has_type || has_step ? "" : " and ",
                         has_step ? "" : "timestep");
}

static ekman_status resolve(struct metadata *metadata, const struct config_node *original)
{
    struct config_node *context;
    TRY(config_copy_context(metadata->memory, original, &context));
    TRY(graph_create(metadata->job->runtime, metadata->memory, context, &metadata->graph));
    metadata->graph->notes = &metadata->notes;
    metadata->endpoints.graph = metadata->graph;
    registry_expect_model(metadata->graph->registry);
    TRY(input_list_list(metadata->graph, &metadata->inputs));
    TRY(forcing_resolve(metadata->graph, &metadata->inputs));
    TRY(context_resolve(metadata->graph, &metadata->endpoints, &metadata->files));
    TRY(input_list_refuse_strays(metadata->graph, &metadata->inputs, &metadata->files));
    TRY(set_clock(metadata));
    return registry_list_needs(metadata->graph->registry, metadata->memory, &metadata->notes);
}

static void log_context(const struct metadata *metadata)
{
    const struct config_node *context = metadata->graph->context;
    const struct clock *clock = &metadata->clock;
    if (clock->step == 0) {
        job_log(metadata->job, EKMAN_EVENT_SUMMARY, "context %s", context->id);
        return;
    }
    job_log(metadata->job, EKMAN_EVENT_SUMMARY, "context %s: steps of %s from %s, %s calendar",
            context->id, duration_text(clock->written_step).text,
            calendar_text(clock->calendar, clock->start).text,
            config_text(config_find(context, "calendar", NULL), "type"));
}

static ekman_status log_field(const struct metadata *metadata, const struct output_field *field,
                              int name_width)
{
    const struct timing *timing = &field->node->schedule.timing;
    const struct timing plain = timing_plain(timing->operation, timing->period);
    const struct duration_text every = duration_text(timing->every);
    const struct field_grid *field_grid = field->node->field_grid;
    char *line = NULL;
    TRY(text_append(metadata->memory, &line, "    %-*s  %s", name_width, field->name,
                    operation_name(timing->operation)));
    if (strcmp(every.text, duration_text(plain.every).text) != 0) {
        TRY(text_append(metadata->memory, &line, ", sampled every %s", every.text));
    }
    if (field_grid != NULL) {
        TRY(text_append(metadata->memory, &line, ", on %s", field_grid->label));
    }
    job_log(metadata->job, EKMAN_EVENT_SUMMARY, "%s", line);
    return EKMAN_OK;
}

static ekman_status first_path(const struct metadata *metadata, const struct output_file *file,
                               char **line)
{
    return file->split == NULL || metadata->clock.step > 0
               ? paths_make(metadata->memory, file, 0, line)
               : text_append(metadata->memory, line, "%s%s%s", file->name,
                             strstr(file->name, "_date%") != NULL ? "" : "_<dates>",
                             file->is_named_whole ? "" : ".nc");
}

static ekman_status append_split(const struct metadata *metadata, const struct output_file *file,
                                 char **line)
{
    return file->split != NULL ? text_append(metadata->memory, line, ", and a new file every %s",
                                             duration_text(file->split->duration).text)
                               : EKMAN_OK;
}

static ekman_status log_file(const struct metadata *metadata, const struct output_file *file)
{
    int name_width = 0;
    bool is_timed = false;
    for (size_t i = 0; i < file->fields.count; i++) {
        name_width = MAX(name_width, (int)strlen(file->fields.items[i].name));
        is_timed |= output_field_is_timed(&file->fields.items[i]);
    }

    char *line = NULL;
    TRY(first_path(metadata, file, &line));
    TRY(is_timed
            ? text_append(metadata->memory, &line, ", every %s", duration_text(file->period).text)
            : text_append(metadata->memory, &line, ", once"));
    TRY(append_split(metadata, file, &line));
    job_log(metadata->job, EKMAN_EVENT_SUMMARY, "  writes %s", line);
    for (size_t i = 0; i < file->fields.count; i++) {
        TRY(log_field(metadata, &file->fields.items[i], name_width));
    }
    return EKMAN_OK;
}

/* The files need not be there yet, so they are not opened. */
static ekman_status log_inputs(const struct metadata *metadata)
{
    for (size_t i = 0; i < metadata->inputs.count; i++) {
        const struct input *input = &metadata->inputs.items[i];
        const struct output_file *file = &input->series;
        const struct field_grid *field_grid = input->source->field_grid;
        char *line = NULL;
        if (i == 0 || file->file != metadata->inputs.items[i - 1].series.file) {
            TRY(first_path(metadata, file, &line));
            TRY(append_split(metadata, file, &line));
            job_log(metadata->job, EKMAN_EVENT_SUMMARY, "  reads %s", line);
            line = NULL;
        }
        TRY(input_list_describe(metadata->memory, input, &line));
        job_log(metadata->job, EKMAN_EVENT_SUMMARY, "    %s  as %s, %s%s%s", input->name,
                config_label(input->field).text, line, field_grid != NULL ? ", on " : "",
                field_grid != NULL ? field_grid->label : "");
    }
    return EKMAN_OK;
}

/* Several fields may run into one gap. */
static void log_notes(const struct metadata *metadata)
{
    const word_list *notes = &metadata->notes;
    for (size_t i = 0; i < notes->count; i++) {
        size_t first = 0;
        while (strcmp(notes->items[first], notes->items[i]) != 0) {
            first++;
        }
        if (first == i) {
            job_log(metadata->job, EKMAN_EVENT_SUMMARY, "  note: %s", notes->items[i]);
        }
    }
}

static ekman_status check_context(const ekman_job *job, const struct config_node *context,
                                  const coupling_list *couplings)
{
    struct metadata metadata = {.job = job, .endpoints.couplings = couplings};
    TRY(arena_create(job->runtime->scratch, &metadata.memory));
    TRY(resolve(&metadata, context));
    log_context(&metadata);
    TRY(log_inputs(&metadata));
    for (size_t i = 0; i < metadata.files.count; i++) {
        TRY(log_file(&metadata, &metadata.files.items[i]));
    }
    if (metadata.files.count == 0) {
        job_log(job, EKMAN_EVENT_SUMMARY, "  writes nothing");
    }
    log_notes(&metadata);
    arena_destroy(metadata.memory);
    return EKMAN_OK;
}

ekman_status check_config(const ekman_job *job, struct config *config, const char *path)
{
    const word_list *remarks = config_remarks(config);
    for (size_t i = 0; i < remarks->count; i++) {
        job_log(job, EKMAN_EVENT_WARNING, "%s", remarks->items[i]);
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
