/* Saving and reading the endpoints' state. A sender's fields are stored on its own cells, so saving
 * waits for no other model. A receiver stores only which grid it has. */
#include "couple/restart.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "comm/collective.h"
#include "couple/sender.h"

struct stored_name {
    char text[80];
};

/* A hash of how the fields are computed, and for whom. It is part of the format of restarts. */
static uint64_t key_of(const struct endpoint *endpoint)
{
    const struct coupling_end *receiver = &endpoint->coupling->ends[RECEIVER];
    uint64_t key = hash_text(hash_text(0, receiver->context), receiver->fields[0]);
    for (int input = 0; input < endpoint->input_count; input++) {
        key = hash_integer(key, endpoint->inputs[input].node->key);
    }
    return key;
}

static struct stored_name name_of(const char *prefix, uint64_t key)
{
    struct stored_name name;
    (void)snprintf(name.text, sizeof name.text, "%s%016" PRIx64, prefix, key);
    return name;
}

static struct stored_name name_of_values(const struct endpoint *endpoint, int64_t period, int input)
{
    struct stored_name name;
    (void)snprintf(name.text, sizeof name.text, "lagged_%016" PRIx64 "_%" PRId64 "_%d",
                   key_of(endpoint), period - COUPLING_SCHEDULE_INITIAL, input);
    return name;
}

static struct stored_name name_of_receiver(const struct node *source)
{
    return name_of("receiver_", hash_text(0, source->field->id));
}

/* Finds the periods, from `*first` to `last`, whose fields every rank has. */
static ekman_status find_complete(const struct endpoint *endpoint, int64_t last, int64_t *first)
{
    const int64_t oldest = sender_oldest(endpoint);
    for (*first = last + 1; *first > oldest; --*first) {
        const struct stored_field *field = sender_find_field(endpoint, *first - 1);
        if (field == NULL || field->is_invalid) {
            break;
        }
    }
    return collective_max(endpoint->graph->runtime, first, 1);
}

static ekman_status save_fields(const struct endpoint *endpoint, struct restart_file *file)
{
    const struct nc_file *output = file->output;
    const int64_t last = endpoint_last_sent(endpoint);
    int64_t first;
    TRY(find_complete(endpoint, last, &first));

    const struct nc_file_item item = nc_file_variable(
        output, output->root, name_of("coupling_", key_of(endpoint)).text, NC_FILE_INT, 0, NULL);
    nc_file_text(output, item, "from", endpoint->coupling->ends[SENDER].name);
    nc_file_text(output, item, "to", endpoint->coupling->ends[RECEIVER].name);
    nc_file_numbers(output, item, "results", NC_FILE_INT, 1, &(double){(double)(last + 1 - first)});
    nc_file_values(output, item, &(double){0});
    for (int64_t period = first; period <= last; period++) {
        for (int input = 0; input < endpoint->input_count; input++) {
            TRY(restart_file_write(file, name_of_values(endpoint, period, input).text,
                                   endpoint->inputs[input].node->field_grid->distribution,
                                   endpoint->levels,
                                   sender_find_field(endpoint, period)->values[input]));
        }
    }
    return EKMAN_OK;
}

static void save_grids(const struct endpoint *endpoint, const struct nc_file *file)
{
    for (int i = 0; i < endpoint->coupling->components; i++) {
        const struct node *source = endpoint->outputs[i].source;
        const struct nc_file_item item =
            nc_file_variable(file, file->root, name_of_receiver(source).text, NC_FILE_INT, 0, NULL);
        nc_file_text(file, item, "field", config_label(source->field).text);
        nc_file_text(file, item, "grid", name_of("", source->field_grid->fingerprint).text);
        nc_file_values(file, item, &(double){0});
    }
}

ekman_status couple_restart_save(const struct endpoints *endpoints, struct restart_file *file)
{
    for (size_t i = 0; i < endpoints->list.count; i++) {
        if (endpoints->list.items[i]->side == SENDER) {
            TRY(save_fields(endpoints->list.items[i], file));
        } else {
            save_grids(endpoints->list.items[i], file->output);
        }
    }
    return endpoints->graph->runtime->fault.status;
}

/* If the sender's grid has changed, its time operations have rejected the restart already. */
static ekman_status resume_fields(struct endpoint *endpoint, const struct dataset *restart,
                                  word_list *warnings)
{
    const struct variable *stored =
        dataset_variable(restart, NULL, name_of("coupling_", key_of(endpoint)).text);
    if (stored == NULL) {
        return coupling_is_lagged(endpoint->coupling)
                   ? text_add_line(endpoint->graph->runtime->scratch, warnings,
                                   "%s: the restart has no data for %s with its present settings, "
                                   "so the first values come from an initial send",
                                   restart->path, endpoint->coupling->label)
                   : EKMAN_OK;
    }

    const int64_t last = endpoint_last_sent(endpoint);
    const double count = attributes_number(&stored->attributes, "results", 0);
    endpoint->is_resumed = true;
    for (int64_t period = last; (double)(last - period) < count; period--) {
        struct stored_field *field;
        TRY(sender_open_field(endpoint, period, &field));
        for (int input = 0; input < endpoint->input_count; input++) {
            TRY(restart_file_read(restart, name_of_values(endpoint, period, input).text,
                                  endpoint->inputs[input].node->field_grid->distribution,
                                  endpoint->levels, field->values[input]));
            field->arrived |= 1U << input;
        }
    }
    return EKMAN_OK;
}

static ekman_status compare_grids(const struct endpoint *endpoint, const struct dataset *restart)
{
    for (int i = 0; i < endpoint->coupling->components; i++) {
        const struct node *source = endpoint->outputs[i].source;
        const char *grid =
            variable_text(dataset_variable(restart, NULL, name_of_receiver(source).text), "grid");
        if (grid != NULL && strcmp(grid, name_of("", source->field_grid->fingerprint).text) != 0) {
            return FAIL(endpoint->fault, EKMAN_ERROR_INPUT,
                        "%s: %s was received on another grid or mask than that of %s",
                        restart->path, config_label(source->field).text, source->field_grid->label);
        }
    }
    return EKMAN_OK;
}

ekman_status couple_restart_resume(struct endpoints *endpoints, const struct dataset *restart,
                                   word_list *warnings)
{
    for (size_t i = 0; restart != NULL && i < endpoints->list.count; i++) {
        if (endpoints->list.items[i]->side == SENDER) {
            TRY(resume_fields(endpoints->list.items[i], restart, warnings));
        } else {
            TRY(compare_grids(endpoints->list.items[i], restart));
        }
    }
    return EKMAN_OK;
}
