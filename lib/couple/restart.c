/* A context's couplings in its restart file. A sender's results are stored on its own cells, so
 * saving waits for no other model. A receiver stores only which grid it has. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "comm/collective.h"
#include "couple/endpoint.h"
#include "grid/cells/fingerprint.h"

struct stored_name {
    char text[80];
};

/* Of how the results are computed, and for whom. Changing it makes a new format of restarts. */
static uint64_t key_of(const struct port *port)
{
    const struct coupling_end *receiver = &port->coupling->ends[RECEIVER];
    uint64_t key = fingerprint_text(fingerprint_text(0, receiver->context), receiver->fields[0]);
    for (int input = 0; input < port->input_count; input++) {
        key = fingerprint_integer(key, port->taps[input].node->key);
    }
    return key;
}

static struct stored_name name_of_port(const struct port *port)
{
    struct stored_name name;
    (void)snprintf(name.text, sizeof name.text, "coupling_%016" PRIx64, key_of(port));
    return name;
}

static struct stored_name name_of_values(const struct port *port, int64_t result, int input)
{
    struct stored_name name;
    (void)snprintf(name.text, sizeof name.text, "lagged_%016" PRIx64 "_%" PRId64 "_%d",
                   key_of(port), result - TIMETABLE_INITIAL, input);
    return name;
}

static struct stored_name name_of_receiver(const struct spout *spout)
{
    const char *field = spout->source->field->id;
    struct stored_name name;
    (void)snprintf(name.text, sizeof name.text, "receiver_%016" PRIx64, fingerprint_text(0, field));
    return name;
}

static struct stored_name name_of_grid(const struct spout *spout)
{
    struct stored_name name;
    (void)snprintf(name.text, sizeof name.text, "%016" PRIx64, spout->source->space->fingerprint);
    return name;
}

/* The results that every rank has, from `*first` to `last`. */
static ekman_status find_whole(const struct port *port, int64_t last, int64_t *first)
{
    const int64_t oldest = sender_oldest(port);
    for (*first = last + 1; *first > oldest; --*first) {
        const struct result *result = sender_find_result(port, *first - 1);
        if (result == NULL || result->lacks) {
            break;
        }
    }
    return collective_max(port->graph->runtime, first, 1);
}

static ekman_status save_results(const struct port *port, struct snapshot *snapshot)
{
    const struct output *output = snapshot->output;
    const int64_t last = timetable_last_sent(&port->times, port_now(port));
    int64_t first;
    TRY(find_whole(port, last, &first));

    const struct output_item item =
        output_variable(output, output->root, name_of_port(port).text, OUTPUT_INT, 0, NULL);
    output_text(output, item, "from", port->coupling->ends[SENDER].name);
    output_text(output, item, "to", port->coupling->ends[RECEIVER].name);
    output_numbers(output, item, "results", OUTPUT_INT, 1, &(double){(double)(last + 1 - first)});
    output_values(output, item, &(double){0});
    for (int64_t number = first; number <= last; number++) {
        for (int input = 0; input < port->input_count; input++) {
            TRY(snapshot_write(snapshot, name_of_values(port, number, input).text,
                               sender_space(port, input)->distribution, port->levels,
                               sender_find_result(port, number)->values[input]));
        }
    }
    return EKMAN_OK;
}

static ekman_status save_grids(const struct port *port, const struct output *output)
{
    for (int i = 0; i < port->coupling->components; i++) {
        const struct spout *spout = &port->spouts[i];
        const struct output_item item = output_variable(
            output, output->root, name_of_receiver(spout).text, OUTPUT_INT, 0, NULL);
        output_text(output, item, "field", config_label(spout->source->field).text);
        output_text(output, item, "grid", name_of_grid(spout).text);
        output_values(output, item, &(double){0});
    }
    return output->runtime->fault.status;
}

ekman_status ports_save(const struct ports *ports, struct snapshot *snapshot)
{
    for (size_t i = 0; i < ports->list.count; i++) {
        const struct port *port = ports->list.items[i];
        TRY(port->side == SENDER ? save_results(port, snapshot)
                                 : save_grids(port, snapshot->output));
    }
    return ports->graph->runtime->fault.status;
}

/* The port's operations are in the same file, and have refused it if its grid is another. */
static ekman_status resume_results(struct port *port, const struct dataset *restart,
                                   word_list *warnings)
{
    const struct coupling_end *ends = port->coupling->ends;
    const struct variable *stored = dataset_variable(restart, NULL, name_of_port(port).text);
    if (stored == NULL) {
        return coupling_is_lagged(port->coupling)
                   ? text_add_line(port->graph->runtime->scratch, warnings,
                                   "%s: it lacks the coupling of '%s' to '%s' as that is now, so "
                                   "the first values come from an initial send",
                                   restart->path, ends[SENDER].name, ends[RECEIVER].name)
                   : EKMAN_OK;
    }

    const int64_t last = timetable_last_sent(&port->times, port_now(port));
    const double count = attributes_number(&stored->attributes, "results", 0);
    port->is_resumed = true;
    for (int64_t number = last; (double)(last - number) < count; number--) {
        struct result *result;
        TRY(sender_open_result(port, number, &result));
        for (int input = 0; input < port->input_count; input++) {
            TRY(snapshot_read(restart, name_of_values(port, number, input).text,
                              sender_space(port, input)->distribution, port->levels,
                              result->values[input]));
            result->arrived |= 1U << input;
        }
    }
    return EKMAN_OK;
}

static ekman_status compare_grids(const struct port *port, const struct dataset *restart)
{
    for (int i = 0; i < port->coupling->components; i++) {
        const struct spout *spout = &port->spouts[i];
        const char *grid =
            variable_text(dataset_variable(restart, NULL, name_of_receiver(spout).text), "grid");
        if (grid != NULL && strcmp(grid, name_of_grid(spout).text) != 0) {
            return FAIL(&port->graph->runtime->fault, EKMAN_ERROR_INPUT,
                        "%s: %s was received on another grid or mask than that of %s",
                        restart->path, config_label(spout->source->field).text,
                        spout->source->space->label);
        }
    }
    return EKMAN_OK;
}

ekman_status ports_resume(struct ports *ports, const struct dataset *restart, word_list *warnings)
{
    for (size_t i = 0; restart != NULL && i < ports->list.count; i++) {
        struct port *port = ports->list.items[i];
        TRY(port->side == SENDER ? resume_results(port, restart, warnings)
                                 : compare_grids(port, restart));
    }
    return EKMAN_OK;
}
