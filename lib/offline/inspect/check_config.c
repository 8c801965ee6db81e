/* Each context is outlined as a model's start would do it, and stops short of the grids' cells. */
#include "offline/inspect/check_config.h"

#include <string.h>

#include "model/context_resolve.h"
#include "model/files/paths.h"
#include "model/input/forcing.h"
#include "offline/inspect/check_coupling.h"

/* A context, as far as it is known without its model. */
struct survey {
    const ekman_job *job;
    struct arena *memory;
    struct graph *graph;
    struct clock clock; /* with a step of 0 if the model has yet to give it */
    input_list inputs;
    output_files files;
    struct ports ports;
    word_list notes;
};

static ekman_status set_clock(struct survey *survey)
{
    const struct config_node *context = survey->graph->context;
    if (clock_is_given(context)) {
        TRY(clock_read(context, &survey->clock));
        TRY(inputs_set_clock(&survey->inputs, &survey->clock));
        return blueprint_set_clock(survey->graph, &survey->ports, &survey->files, &survey->clock);
    }
    const struct config_node *calendar = config_find(context, "calendar", NULL);
    const bool has_type = config_get(calendar, "type") != NULL;
    const bool has_step = config_get(calendar, "timestep") != NULL;
    return text_add_line(survey->memory, &survey->notes,
                         "the model must give the calendar its %s%s%s, so periods are not checked",
                         has_type ? "" : "type", has_type || has_step ? "" : " and ",
                         has_step ? "" : "timestep");
}

static ekman_status outline(struct survey *survey, const struct config_node *original)
{
    struct config_node *context;
    TRY(config_copy_context(survey->memory, original, &context));
    TRY(graph_create(survey->job->runtime, survey->memory, context, &survey->graph));
    survey->graph->notes = &survey->notes;
    survey->ports.graph = survey->graph;
    atlas_expect_model(survey->graph->atlas);
    TRY(inputs_list(survey->graph, &survey->inputs));
    TRY(supply_outline(survey->graph, &survey->inputs));
    TRY(blueprint_create(survey->graph, &survey->ports, &survey->files));
    TRY(inputs_refuse_strays(survey->graph, &survey->inputs, &survey->files));
    TRY(set_clock(survey));
    return atlas_list_needs(survey->graph->atlas, survey->memory, &survey->notes);
}

static void tell_context(const struct survey *survey)
{
    const struct config_node *context = survey->graph->context;
    const struct clock *clock = &survey->clock;
    if (clock->step == 0) {
        job_tell(survey->job, EKMAN_EVENT_SUMMARY, "context %s", context->id);
        return;
    }
    job_tell(survey->job, EKMAN_EVENT_SUMMARY, "context %s: steps of %s from %s, %s calendar",
             context->id, duration_text(clock->written_step).text,
             calendar_text(clock->calendar, clock->start).text,
             config_text(config_find(context, "calendar", NULL), "type"));
}

static ekman_status tell_field(const struct survey *survey, const struct output_field *field,
                               int name_width)
{
    const struct timing *timing = &field->node->schedule.timing;
    const struct timing plain = timing_plain(timing->operation, timing->period);
    const struct duration_text every = duration_text(timing->every);
    const struct space *space = field->node->space;
    char *line = NULL;
    TRY(text_append(survey->memory, &line, "    %-*s  %s", name_width, field->name,
                    operation_name(timing->operation)));
    if (strcmp(every.text, duration_text(plain.every).text) != 0) {
        TRY(text_append(survey->memory, &line, ", sampled every %s", every.text));
    }
    TRY(space != NULL ? text_append(survey->memory, &line, ", on %s", space->label) : EKMAN_OK);
    job_tell(survey->job, EKMAN_EVENT_SUMMARY, "%s", line);
    return EKMAN_OK;
}

static ekman_status first_path(const struct survey *survey, const struct output_file *file,
                               char **line)
{
    return file->split == NULL || survey->clock.step > 0
               ? paths_make(survey->memory, file, 0, line)
               : text_append(survey->memory, line, "%s%s%s", file->name,
                             strstr(file->name, "_date%") != NULL ? "" : "_<dates>",
                             file->is_named_whole ? "" : ".nc");
}

static ekman_status append_split(const struct survey *survey, const struct output_file *file,
                                 char **line)
{
    return file->split != NULL ? text_append(survey->memory, line, ", and a new file every %s",
                                             duration_text(file->split->duration).text)
                               : EKMAN_OK;
}

static ekman_status tell_file(const struct survey *survey, const struct output_file *file)
{
    int name_width = 0;
    bool is_timed = false;
    for (size_t i = 0; i < file->fields.count; i++) {
        name_width = MAX(name_width, (int)strlen(file->fields.items[i].name));
        is_timed |= output_field_is_timed(&file->fields.items[i]);
    }

    char *line = NULL;
    TRY(first_path(survey, file, &line));
    TRY(is_timed
            ? text_append(survey->memory, &line, ", every %s", duration_text(file->period).text)
            : text_append(survey->memory, &line, ", once"));
    TRY(append_split(survey, file, &line));
    job_tell(survey->job, EKMAN_EVENT_SUMMARY, "  writes %s", line);
    for (size_t i = 0; i < file->fields.count; i++) {
        TRY(tell_field(survey, &file->fields.items[i], name_width));
    }
    return EKMAN_OK;
}

/* The files need not be there yet, so they are not opened. */
static ekman_status tell_inputs(const struct survey *survey)
{
    for (size_t i = 0; i < survey->inputs.count; i++) {
        const struct input *input = &survey->inputs.items[i];
        const struct output_file *file = &input->series;
        const struct space *space = input->source->space;
        char *line = NULL;
        if (i == 0 || file->file != survey->inputs.items[i - 1].series.file) {
            TRY(first_path(survey, file, &line));
            TRY(append_split(survey, file, &line));
            job_tell(survey->job, EKMAN_EVENT_SUMMARY, "  reads %s", line);
            line = NULL;
        }
        TRY(inputs_describe(survey->memory, input, &line));
        job_tell(survey->job, EKMAN_EVENT_SUMMARY, "    %s  as %s, %s%s%s", input->name,
                 config_label(input->field).text, line, space != NULL ? ", on " : "",
                 space != NULL ? space->label : "");
    }
    return EKMAN_OK;
}

/* Several fields may run into one gap. */
static void tell_notes(const struct survey *survey)
{
    const word_list *notes = &survey->notes;
    for (size_t i = 0; i < notes->count; i++) {
        size_t first = 0;
        while (strcmp(notes->items[first], notes->items[i]) != 0) {
            first++;
        }
        if (first == i) {
            job_tell(survey->job, EKMAN_EVENT_SUMMARY, "  note: %s", notes->items[i]);
        }
    }
}

static ekman_status check_context(const ekman_job *job, const struct config_node *context,
                                  const coupling_list *couplings)
{
    struct survey survey = {.job = job, .ports.couplings = couplings};
    TRY(arena_create(job->runtime->scratch, &survey.memory));
    TRY(outline(&survey, context));
    tell_context(&survey);
    TRY(tell_inputs(&survey));
    for (size_t i = 0; i < survey.files.count; i++) {
        TRY(tell_file(&survey, &survey.files.items[i]));
    }
    if (survey.files.count == 0) {
        job_tell(job, EKMAN_EVENT_SUMMARY, "  writes nothing");
    }
    tell_notes(&survey);
    arena_destroy(survey.memory);
    return EKMAN_OK;
}

ekman_status config_check(const ekman_job *job, struct config *config, const char *path)
{
    const word_list *remarks = config_remarks(config);
    for (size_t i = 0; i < remarks->count; i++) {
        job_tell(job, EKMAN_EVENT_WARNING, "%s", remarks->items[i]);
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
    TRY(coupling_check(job, config, &couplings));
    job_tell(job, EKMAN_EVENT_SUMMARY, "no fault found");
    return EKMAN_OK;
}
