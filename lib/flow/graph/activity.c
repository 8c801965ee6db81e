/* Finding which nodes can have a value in a step, and which are needed. */
#include "flow/graph/activity.h"

moment activity_now(const struct graph *graph)
{
    return clock_time(graph->clock, graph->step);
}

bool activity_reads(const struct node *node)
{
    return node->active && !node->is_cached &&
           (node->kind != NODE_OPERATION || node->schedule.takes);
}

static void find_available(const struct graph *graph, struct node *node)
{
    node->available = true;
    node->renewed = graph->opening;
    node->unavailable_source = NULL;
    for (size_t i = 0; i < node->inputs.count; i++) {
        const struct node *input = node->inputs.items[i];
        node->available &= input->available;
        node->renewed |= input->renewed;
        node->unavailable_source =
            node->unavailable_source != NULL ? node->unavailable_source : input->unavailable_source;
    }
    if (node->kind == NODE_OPERATION) {
        const bool waits =
            node->unavailable_source != NULL && node->accumulator.operation == OPERATION_ONCE;
        schedule_plan(&node->schedule, activity_now(graph), node->available && !waits,
                      node->inputs.items[0]->pace == NULL);
        node->available = node->renewed = node->schedule.gives;
        node->unavailable_source = NULL;
    }
}

static void find_needed(const struct graph *graph, struct node *node)
{
    const bool is_late = node->kind == NODE_SINK && node->calls->is_for_start && !graph->opening;
    const bool may_be_asked =
        node->is_receivable && node->available && node->unavailable_source == NULL;
    node->needed |= node->kind == NODE_OPERATION ? node->schedule.takes || node->schedule.gives
                    : node->kind == NODE_SINK    ? node->available && !is_late
                                                 : may_be_asked && node->pace != NULL;
    node->readers += may_be_asked;
    node->active = node->needed || node->readers > 0;
    for (size_t k = 0; activity_reads(node) && k < node->inputs.count; k++) {
        node->inputs.items[k]->readers++;
        node->inputs.items[k]->needed |= node->needed;
    }
}

void activity_plan(struct graph *graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        struct node *node = graph->nodes.items[i];
        node->readers = 0;
        node->needed = false;
        if (node->kind != NODE_SOURCE) {
            find_available(graph, node);
        }
        if (node->renewed && node->available && !graph->opening) {
            array_pool_release(&node->cached);
        }
        node->is_cached = node->is_piecewise_constant && node->cached != NULL;
    }
    for (size_t i = graph->nodes.count; i-- > 0;) {
        find_needed(graph, graph->nodes.items[i]);
    }
}
