/* Saves and restores time operations. Each is stored under its key, so the XML may change between
 * runs: an operation that is computed as before continues, whatever its name and file. */
#include "model/restart.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "comm/collective.h"

struct state_name {
    char text[48];
};

static struct state_name name_of(const char *part, uint64_t key)
{
    struct state_name name;
    (void)snprintf(name.text, sizeof name.text, "%s%016" PRIx64, part, key);
    return name;
}

/* Two fields may spell one operation differently, so two nodes may have the same key. */
static bool is_first_with_key(const struct graph *graph, size_t index)
{
    const struct node *node = graph->nodes.items[index];
    for (size_t i = 0; i < index; i++) {
        if (graph->nodes.items[i]->key == node->key) {
            return false;
        }
    }
    return true;
}

static ekman_status write_counts(struct restart_file *restart, const struct node *node)
{
    double *counts;
    TRY(ALLOCATE(restart->output->memory, counts, node_size(node)));
    for (int64_t i = 0; i < node_size(node); i++) {
        counts[i] = node->accumulator.counts[i];
    }
    TRY(restart_file_write(restart, name_of("counts_", node->key).text,
                           node->field_grid->distribution, node->field_grid->levels, counts));
    arena_free(counts);
    return EKMAN_OK;
}

static ekman_status write_operation(struct restart_file *restart, const struct node *node,
                                    bool missed)
{
    const struct nc_file *output = restart->output;
    const struct accumulator *accumulator = &node->accumulator;
    const struct nc_file_item item = nc_file_variable(
        output, output->root, name_of("operation_", node->key).text, NC_FILE_INT, 0, NULL);
    const double state[] = {missed ? 0 : (double)accumulator->taken,
                            (double)node->schedule.next_sample, missed};
    nc_file_text(output, item, "field", config_label(node->field).text);
    nc_file_text(output, item, "operation", operation_name(accumulator->operation));
    nc_file_text(output, item, "grid", name_of("", node->field_grid->fingerprint).text);
    nc_file_numbers(output, item, "samples", NC_FILE_INT64, 1, &state[0]);
    nc_file_numbers(output, item, "next_sample", NC_FILE_INT64, 1, &state[1]);
    nc_file_numbers(output, item, "lacks_sample", NC_FILE_INT, 1, &state[2]);
    nc_file_values(output, item, &(double){0});
    if (missed || accumulator->taken == 0) {
        return EKMAN_OK;
    }
    TRY(restart_file_write(restart, name_of("values_", node->key).text,
                           node->field_grid->distribution, node->field_grid->levels,
                           accumulator->values));
    return accumulator_needs_counts(accumulator) ? write_counts(restart, node) : EKMAN_OK;
}

ekman_status restart_write(const struct graph *graph, struct restart_file *restart)
{
    const struct nc_file *output = restart->output;
    const struct nc_file_item file = {output->root, NC_FILE_GROUP};
    const struct clock *clock = graph->clock;
    nc_file_numbers(output, file, "ekman_restart_format", NC_FILE_INT, 1,
                    &(double){RESTART_VERSION});
    nc_file_text(output, file, "context", graph->context->id);
    nc_file_text(output, file, "calendar", calendar_cf_name(clock->calendar, 0));
    nc_file_text(output, file, "date",
                 calendar_text(clock->calendar, clock_time(clock, graph->step)).text);
    nc_file_text(output, file, "first_start_date",
                 calendar_text(clock->calendar, clock->epoch).text);

    /* A sample that only some ranks missed makes the saved period invalid on all of them. */
    int64_t *missed;
    TRY(ALLOCATE(graph->runtime->scratch, missed, graph->nodes.count));
    for (size_t i = 0; i < graph->nodes.count; i++) {
        missed[i] = graph->nodes.items[i]->is_sample_missing;
    }
    TRY(collective_max(graph->runtime, missed, (int)graph->nodes.count));

    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = graph->nodes.items[i];
        if (node->kind == NODE_OPERATION && is_first_with_key(graph, i)) {
            TRY(write_operation(restart, node, missed[i]));
        }
    }
    return output->runtime->fault.status;
}

static ekman_status read_date(const struct dataset *dataset, const char *name,
                              const struct clock *clock, moment *when)
{
    const char *text = attributes_text(dataset_attributes(dataset), name);
    struct fault *fault = &dataset->runtime->fault;
    return fault_add_context(
        fault, duration_date(fault, text != NULL ? text : "", clock->calendar, clock->step, when),
        dataset->path);
}

static ekman_status check_same(const struct dataset *dataset, const char *name, const char *wanted)
{
    const char *text = attributes_text(dataset_attributes(dataset), name);
    if (text == NULL || strcmp(text, wanted) != 0) {
        return FAIL(&dataset->runtime->fault, EKMAN_ERROR_INPUT,
                    "%s: it is a restart for the %s '%s', not '%s'", dataset->path, name,
                    text != NULL ? text : "", wanted);
    }
    return EKMAN_OK;
}

ekman_status restart_open(const struct graph *graph, struct arena *owner, const char *path,
                          struct clock *clock, struct dataset **dataset, int64_t *step)
{
    struct fault *fault = &graph->runtime->fault;
    TRY(dataset_open(graph->runtime, owner, path, dataset));
    const double version =
        attributes_number(dataset_attributes(*dataset), "ekman_restart_format", 0);
    if (version != RESTART_VERSION) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "%s: %s", path,
                    version == 0 ? "it is not one of Ekman's restart files"
                                 : "it is a restart from a later version of Ekman");
    }
    TRY(check_same(*dataset, "context", graph->context->id));
    TRY(check_same(*dataset, "calendar", calendar_cf_name(clock->calendar, 0)));

    /* A model counts its steps either from the first run's start or from the restart. */
    moment saved;
    TRY(read_date(*dataset, "date", clock, &saved));
    TRY(read_date(*dataset, "first_start_date", clock, &clock->epoch));
    if ((clock->start != clock->epoch && clock->start != saved) || saved < clock->epoch ||
        (saved - clock->start) % clock->step != 0) {
        return FAIL(fault, EKMAN_ERROR_INPUT,
                    "%s: it was saved at %s, in a run from %s; a start_date of %s with steps of %s "
                    "does not continue that",
                    path, calendar_text(clock->calendar, saved).text,
                    calendar_text(clock->calendar, clock->epoch).text,
                    calendar_text(clock->calendar, clock->start).text,
                    duration_text(clock->written_step).text);
    }
    *step = (saved - clock->start) / clock->step;
    return EKMAN_OK;
}

static ekman_status read_values(struct graph *graph, const struct dataset *dataset,
                                struct node *node)
{
    const struct field_grid *grid = node->field_grid;
    struct accumulator *accumulator = &node->accumulator;
    TRY(graph_allocate_accumulator(graph, node));
    if (accumulator_needs_counts(accumulator)) {
        TRY(restart_file_read(dataset, name_of("counts_", node->key).text, grid->distribution,
                              grid->levels, accumulator->values));
        for (int64_t i = 0; i < node_size(node); i++) {
            const double count = accumulator->values[i];
            accumulator->counts[i] = count >= 0 && count <= INT32_MAX ? (int32_t)count : 0;
        }
    }
    return restart_file_read(dataset, name_of("values_", node->key).text, grid->distribution,
                             grid->levels, accumulator->values);
}

static ekman_status read_operation(struct graph *graph, const struct variable *stored,
                                   struct node *node)
{
    const char *grid = variable_text(stored, "grid");
    const double taken = attributes_number(&stored->attributes, "samples", -1);
    const double next_sample = attributes_number(&stored->attributes, "next_sample", -1);
    if (grid == NULL || strcmp(grid, name_of("", node->field_grid->fingerprint).text) != 0) {
        return FAIL(&graph->runtime->fault, EKMAN_ERROR_INPUT,
                    "%s: %s was saved on another grid or mask than that of %s",
                    stored->dataset->path, config_label(node->field).text, node->field_grid->label);
    }
    if (!(taken >= 0 && taken <= INT32_MAX && next_sample >= 0)) {
        return FAIL(&graph->runtime->fault, EKMAN_ERROR_INPUT, "%s: %s is damaged",
                    stored->dataset->path, stored->name);
    }

    node->accumulator.taken = (int64_t)taken;
    node->is_sample_missing = attributes_number(&stored->attributes, "lacks_sample", 0) != 0;
    if (node->accumulator.operation == OPERATION_ONCE) {
        node->schedule.period = taken > 0;
        node->is_sample_missing = false;
    } else if (next_sample < (double)node->schedule.next_sample) {
        schedule_set_next_sample(&node->schedule, (int64_t)next_sample);
    }
    return taken > 0 ? read_values(graph, stored->dataset, node) : EKMAN_OK;
}

static ekman_status warn_of_unused(struct graph *graph, const struct dataset *dataset,
                                   word_list *warnings)
{
    for (size_t v = 0; v < dataset->variables.count; v++) {
        const struct variable *stored = &dataset->variables.items[v];
        const char *operation = variable_text(stored, "operation");
        const char *field = variable_text(stored, "field");
        bool is_lost = attributes_number(&stored->attributes, "samples", 0) > 0 && field != NULL &&
                       operation != NULL && strcmp(operation, operation_name(OPERATION_ONCE)) != 0;
        for (size_t i = 0; is_lost && i < graph->nodes.count; i++) {
            is_lost =
                strcmp(stored->name, name_of("operation_", graph->nodes.items[i]->key).text) != 0;
        }
        if (is_lost) {
            TRY(text_add_line(graph->runtime->scratch, warnings,
                              "%s: it holds an unfinished %s of %s, which no output uses now",
                              dataset->path, operation, field));
        }
    }
    return EKMAN_OK;
}

ekman_status restart_resume(struct graph *graph, const struct dataset *dataset, word_list *warnings)
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        struct node *node = graph->nodes.items[i];
        if (node->kind != NODE_OPERATION) {
            continue;
        }
        node->is_sample_missing =
            schedule_seek(&node->schedule, clock_time(graph->clock, graph->step));
        const struct variable *stored =
            dataset != NULL ? dataset_variable(dataset, NULL, name_of("operation_", node->key).text)
                            : NULL;
        if (stored != NULL) {
            TRY(read_operation(graph, stored, node));
        } else if (dataset != NULL && node->is_sample_missing) {
            TRY(text_add_line(graph->runtime->scratch, warnings,
                              "%s: it has no data for the beginning of the %s of %s over %s, so "
                              "that period gets missing values",
                              dataset->path, operation_name(node->accumulator.operation),
                              config_label(node->field).text,
                              duration_text(node->schedule.timing.period).text));
        }
    }
    return dataset != NULL ? warn_of_unused(graph, dataset, warnings) : EKMAN_OK;
}
