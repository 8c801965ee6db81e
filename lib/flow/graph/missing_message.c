/* The messages about values that a step needs and does not have. */
#include "flow/graph/missing_message.h"

#include <inttypes.h>
#include <stdio.h>

#include "flow/graph/activity.h"

void missing_message_unavailable(const struct graph *graph, const struct node *source,
                                 struct fault *usage_error)
{
    char *reason = NULL;
    if (source->provider->explain(source->subject, graph->step, graph->memory, &reason) ==
        EKMAN_OK) {
        fault_record(usage_error, EKMAN_ERROR_INPUT, "%s has no value in step %" PRId64 " (%s): %s",
                     config_label(source->field).text, graph->step,
                     calendar_text(graph->clock->calendar, activity_now(graph)).text, reason);
    }
    arena_free(reason);
}

/* Finds the operation that is waiting for a node. */
static const struct node *find_waiting(const struct node *node)
{
    for (size_t i = 0; node->kind != NODE_OPERATION && i < node->users.count; i++) {
        if (node->users.items[i]->needed && activity_reads(node->users.items[i])) {
            return find_waiting(node->users.items[i]);
        }
    }
    return node;
}

static struct config_label name_output(const struct node *operation)
{
    struct config_label label = config_label(operation->field);
    for (size_t i = 0; i < operation->users.count; i++) {
        const struct node *user = operation->users.items[i];
        if (user->kind == NODE_SINK && user->calls->name != NULL) {
            user->calls->name(user->subject, label.text, sizeof label.text);
        }
    }
    return label;
}

void missing_message_unsent(const struct graph *graph, const struct node *source,
                            struct fault *usage_error)
{
    const struct node *waiting = find_waiting(source);
    const struct timing *timing = &waiting->schedule.timing;
    const struct config_place place = waiting->field->place;
    char rank[32] = "";
    char where[FAULT_MESSAGE_SIZE / 2] = "";
    char need[FAULT_MESSAGE_SIZE / 2] = "once";
    if (graph->runtime->size > 1) {
        (void)snprintf(rank, sizeof rank, " by rank %d", graph->runtime->rank);
    }
    if (place.file != NULL) {
        (void)snprintf(where, sizeof where, "%s:%d: ", place.file, place.line);
    }
    if (timing->operation != OPERATION_ONCE) {
        (void)snprintf(need, sizeof need, "every %s (its freq_op), so this period of %s is missing",
                       duration_text(timing->every).text, duration_text(timing->period).text);
    }
    fault_record(usage_error, EKMAN_ERROR_ARGUMENT,
                 "%sfield '%s' was not sent%s in step %" PRId64 " (%s), and %s needs it %s", where,
                 source->field->id, rank, graph->step,
                 calendar_text(graph->clock->calendar, activity_now(graph)).text,
                 name_output(waiting).text, need);
}
