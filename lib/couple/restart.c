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
static uint64_t key_of(const struct endpoint *endpoint)
{
    const struct coupling_end *receiver = &endpoint->coupling->ends[RECEIVER];
    uint64_t key = hash_text(hash_text(0, receiver->context), receiver->fields[0]);
    for (int input = 0; input < endpoint->input_count; input++) {
        key = hash_integer(key, endpoint->send_inputs[input].node->key);
    }
    return key;
}

static struct stored_name name_of_endpoint(const struct endpoint *endpoint)
{
    struct stored_name name;
    (void)snprintf(name.text, sizeof name.text, "coupling_%016" PRIx64, key_of(endpoint));
    return name;
}

static struct stored_name name_of_values(const struct endpoint *endpoint, int64_t result, int input)
{
    struct stored_name name;
    (void)snprintf(name.text, sizeof name.text, "lagged_%016" PRIx64 "_%" PRId64 "_%d",
                   key_of(endpoint), result - COUPLING_SCHEDULE_INITIAL, input);
    return name;
}

static struct stored_name name_of_receiver(const struct receive_output *receive_output)
{
    const char *field = receive_output->source->field->id;
    struct stored_name name;
    (void)snprintf(name.text, sizeof name.text, "receiver_%016" PRIx64, hash_text(0, field));
    return name;
}

static struct stored_name name_of_grid(const struct receive_output *receive_output)
{
    struct stored_name name;
    (void)snprintf(name.text, sizeof name.text, "%016" PRIx64,
                   receive_output->source->field_grid->fingerprint);
    return name;
}

/* The results that every rank has, from `*first` to `last`. */
static ekman_status find_whole(const struct endpoint *endpoint, int64_t last, int64_t *first)
{
    const int64_t oldest = sender_oldest(endpoint);
    for (*first = last + 1; *first > oldest; --*first) {
        const struct result *result = sender_find_result(endpoint, *first - 1);
        if (result == NULL || result->lacks) {
            break;
        }
    }
    return collective_max(endpoint->graph->runtime, first, 1);
}

static ekman_status save_results(const struct endpoint *endpoint, struct restart_file *restart_file)
{
    const struct nc_file *output = restart_file->output;
    const int64_t last = coupling_schedule_last_sent(&endpoint->times, endpoint_now(endpoint));
    int64_t first;
    TRY(find_whole(endpoint, last, &first));

    const struct nc_file_item item = nc_file_variable(
        output, output->root, name_of_endpoint(endpoint).text, NC_FILE_INT, 0, NULL);
    nc_file_text(output, item, "from", endpoint->coupling->ends[SENDER].name);
    nc_file_text(output, item, "to", endpoint->coupling->ends[RECEIVER].name);
    nc_file_numbers(output, item, "results", NC_FILE_INT, 1, &(double){(double)(last + 1 - first)});
    nc_file_values(output, item, &(double){0});
    for (int64_t number = first; number <= last; number++) {
        for (int input = 0; input < endpoint->input_count; input++) {
            TRY(restart_file_write(restart_file, name_of_values(endpoint, number, input).text,
                                   sender_field_grid(endpoint, input)->distribution,
                                   endpoint->levels,
                                   sender_find_result(endpoint, number)->values[input]));
        }
    }
    return EKMAN_OK;
}

static ekman_status save_grids(const struct endpoint *endpoint, const struct nc_file *output)
{
    for (int i = 0; i < endpoint->coupling->components; i++) {
        const struct receive_output *receive_output = &endpoint->receive_outputs[i];
        const struct nc_file_item item = nc_file_variable(
            output, output->root, name_of_receiver(receive_output).text, NC_FILE_INT, 0, NULL);
        nc_file_text(output, item, "field", config_label(receive_output->source->field).text);
        nc_file_text(output, item, "grid", name_of_grid(receive_output).text);
        nc_file_values(output, item, &(double){0});
    }
    return output->runtime->fault.status;
}

ekman_status endpoints_save(const struct endpoints *endpoints, struct restart_file *restart_file)
{
    for (size_t i = 0; i < endpoints->list.count; i++) {
        const struct endpoint *endpoint = endpoints->list.items[i];
        TRY(endpoint->side == SENDER ? save_results(endpoint, restart_file)
                                     : save_grids(endpoint, restart_file->output));
    }
    return endpoints->graph->runtime->fault.status;
}

/* The port's operations are in the same file, and have refused it if its grid is another. */
static ekman_status resume_results(struct endpoint *endpoint, const struct dataset *restart,
                                   word_list *warnings)
{
    const struct coupling_end *ends = endpoint->coupling->ends;
    const struct variable *stored =
        dataset_variable(restart, NULL, name_of_endpoint(endpoint).text);
    if (stored == NULL) {
        return coupling_is_lagged(endpoint->coupling)
                   ? text_add_line(endpoint->graph->runtime->scratch, warnings,
                                   "%s: it lacks the coupling of '%s' to '%s' as that is now, so "
                                   "the first values come from an initial send",
                                   restart->path, ends[SENDER].name, ends[RECEIVER].name)
                   : EKMAN_OK;
    }

    const int64_t last = coupling_schedule_last_sent(&endpoint->times, endpoint_now(endpoint));
    const double count = attributes_number(&stored->attributes, "results", 0);
    endpoint->is_resumed = true;
    for (int64_t number = last; (double)(last - number) < count; number--) {
        struct result *result;
        TRY(sender_open_result(endpoint, number, &result));
        for (int input = 0; input < endpoint->input_count; input++) {
            TRY(restart_file_read(restart, name_of_values(endpoint, number, input).text,
                                  sender_field_grid(endpoint, input)->distribution,
                                  endpoint->levels, result->values[input]));
            result->arrived |= 1U << input;
        }
    }
    return EKMAN_OK;
}

static ekman_status compare_grids(const struct endpoint *endpoint, const struct dataset *restart)
{
    for (int i = 0; i < endpoint->coupling->components; i++) {
        const struct receive_output *receive_output = &endpoint->receive_outputs[i];
        const char *grid = variable_text(
            dataset_variable(restart, NULL, name_of_receiver(receive_output).text), "grid");
        if (grid != NULL && strcmp(grid, name_of_grid(receive_output).text) != 0) {
            return FAIL(&endpoint->graph->runtime->fault, EKMAN_ERROR_INPUT,
                        "%s: %s was received on another grid or mask than that of %s",
                        restart->path, config_label(receive_output->source->field).text,
                        receive_output->source->field_grid->label);
        }
    }
    return EKMAN_OK;
}

ekman_status endpoints_resume(struct endpoints *endpoints, const struct dataset *restart,
                              word_list *warnings)
{
    for (size_t i = 0; restart != NULL && i < endpoints->list.count; i++) {
        struct endpoint *endpoint = endpoints->list.items[i];
        TRY(endpoint->side == SENDER ? resume_results(endpoint, restart, warnings)
                                     : compare_grids(endpoint, restart));
    }
    return EKMAN_OK;
}
