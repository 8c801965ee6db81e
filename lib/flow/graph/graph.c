/* Adding nodes to the graph, and setting them up with their times and cells. */
#include "flow/graph/graph.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "flow/resolve/setup.h"

ekman_status graph_create(ekman_runtime *runtime, struct arena *owner, struct config_node *context,
                          struct graph **graph)
{
    TRY(ALLOCATE(owner, *graph, 1));
    **graph = (struct graph){
        .runtime = runtime, .memory = owner, .context = context, .pool = {.memory = owner}};
    return registry_create(runtime, owner, context, &(*graph)->registry);
}

static bool computes_the_same(const struct node *node, const struct node *prototype,
                              const struct node *second)
{
    if (node->kind != prototype->kind ||
        (second != NULL && (node->inputs.count < 2 || node->inputs.items[1] != second))) {
        return false;
    }
    switch (node->kind) {
    case NODE_DETECT:
        return node->marker == prototype->marker;
    case NODE_TRANSFORM:
        return node->transform == prototype->transform;
    case NODE_VECTOR:
        return node->transform == prototype->transform &&
               node->second_transform == prototype->second_transform &&
               node->vector.from == prototype->vector.from &&
               node->vector.to == prototype->vector.to;
    case NODE_COMPONENT:
        return node->component == prototype->component && node->field_grid == prototype->field_grid;
    case NODE_OPERATION:
        return timing_equals(&node->schedule.timing, &prototype->schedule.timing);
    default:
        return false;
    }
}

ekman_status graph_link(struct graph *graph, struct node *node, struct node *input)
{
    node->pace = node->pace != NULL ? node->pace : input->pace;
    node->is_piecewise_constant &= input->is_piecewise_constant;
    node->is_nonblocking &= input->is_nonblocking;
    TRY(LIST_ADD(graph->memory, node->inputs, input));
    return LIST_ADD(graph->memory, input->users, node);
}

ekman_status graph_add(struct graph *graph, struct node prototype, struct node *input,
                       struct node *second, struct node **node)
{
    for (size_t i = 0; input != NULL && i < input->users.count; i++) {
        struct node *user = input->users.items[i];
        if (user->inputs.items[0] == input && computes_the_same(user, &prototype, second)) {
            *node = user;
            return EKMAN_OK;
        }
    }

    struct node *made;
    TRY(DUPLICATE(graph->memory, made, &prototype, 1));
    made->pace = made->kind == NODE_OPERATION ? made : NULL;
    made->is_piecewise_constant = made->kind == NODE_SOURCE
                                      ? made->provider != NULL
                                      : made->kind != NODE_OPERATION && made->kind != NODE_SINK;
    made->is_nonblocking =
        made->is_piecewise_constant && (made->provider == NULL || made->provider->is_nonblocking);
    if (input != NULL) {
        TRY(graph_link(graph, made, input));
    }
    if (second != NULL) {
        TRY(graph_link(graph, made, second));
    }
    *node = made;
    return LIST_ADD(graph->memory, graph->nodes, made);
}

ekman_status graph_add_sink(struct graph *graph, struct node *input, const struct sink_calls *calls,
                            void *subject)
{
    const struct node prototype = {.kind = NODE_SINK,
                                   .field = input->field,
                                   .field_grid = input->field_grid,
                                   .calls = calls,
                                   .subject = subject};
    struct node *sink;
    return graph_add(graph, prototype, input, NULL, &sink);
}

/* Rejects an operation whose periods are shorter than those of the `@` terms in its input. */
static ekman_status check_pace(const struct node *node, const struct clock *clock)
{
    const struct node *pace = node->inputs.items[0]->pace;
    const struct config_node *field = node->field;
    if (pace == NULL || node->schedule.timing.operation == OPERATION_ONCE) {
        return EKMAN_OK;
    }
    if (clock_is_longer(clock, pace->schedule.periods.every, node->schedule.periods.every)) {
        return CONFIG_FAIL(field, field->place,
                           "%s has a value only every %s, which leaves periods of %s without one",
                           config_label(field).text,
                           duration_text(pace->schedule.timing.period).text,
                           duration_text(node->schedule.timing.period).text);
    }
    return EKMAN_OK;
}

/* Rejects inputs that would not have their values in the same steps. */
static ekman_status check_terms(const struct node *node)
{
    const struct config_node *field = node->field;
    for (size_t i = 0; i < node->inputs.count; i++) {
        const struct node *pace = node->inputs.items[i]->pace;
        if (pace != NULL && schedule_is_shifted(&pace->schedule)) {
            return CONFIG_FAIL(field, field->place,
                               "%s uses %s with '@', so the freq_offset of that must be shorter "
                               "than its freq_op",
                               config_label(field).text, config_label(pace->field).text);
        }
    }
    return EKMAN_OK;
}

ekman_status graph_set_clock(struct graph *graph, const struct clock *clock)
{
    graph->clock = clock;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        struct node *node = graph->nodes.items[i];
        if (node->kind == NODE_OPERATION) {
            TRY(schedule_setup(&node->schedule, clock, node->field));
            TRY(check_pace(node, clock));
        } else if (node->kind == NODE_FORMULA || node->kind == NODE_VECTOR) {
            TRY(check_terms(node));
        }
    }
    return EKMAN_OK;
}

static bool masks_more(const ekman_distribution *cells, const ekman_distribution *other)
{
    bool does = false;
    for (int32_t i = 0; cells->flags != NULL && i < cells->count && !does; i++) {
        does = cells->flags[i] & ~distribution_flags(other, i) & EKMAN_CELL_MASKED;
    }
    return does;
}

/* Fields on different grids may be combined, as the staggered grids of one model are. */
static ekman_status set_up_formula(struct graph *graph, struct node *node)
{
    TRY(ALLOCATE_ZEROED(graph->memory, node->operands, node->inputs.count));
    for (size_t i = 0; i < node->inputs.count; i++) {
        const struct node *input = node->inputs.items[i];
        if (!field_grid_has_layout_of(input->field_grid, node->field_grid)) {
            return CONFIG_FAIL(node->field, node->field->place,
                               "%s is on %s, and cannot be computed from %s on %s, which has other "
                               "cells or levels",
                               config_label(node->field).text, node->field_grid->label,
                               config_label(input->field).text, input->field_grid->label);
        }
        if (masks_more(input->field_grid->distribution, node->field_grid->distribution)) {
            node->operands[i].flags = input->field_grid->distribution->flags;
        }
    }
    return EKMAN_OK;
}

static ekman_status set_up_vector(struct graph *graph, struct node *node)
{
    const struct transform *transforms[] = {node->transform, node->second_transform};
    const int levels = node->field_grid->levels;
    if (transforms[1]->to->levels != levels) {
        return CONFIG_FAIL(node->field, node->field->place,
                           "%s is part of a vector whose components have %d and %d levels",
                           config_label(node->field).text, levels, transforms[1]->to->levels);
    }
    for (int k = 0; k < 2; k++) {
        /* Components on one domain share an exchange, even if their axes or masks differ. */
        const bool is_staggered = transforms[k]->source != transforms[0]->source;
        const struct remapper *remapper = transforms[is_staggered]->remapper;
        node->vector.remappers[k][0] = node->vector.remappers[k][1] = remapper;
    }
    return registry_add_context(
        graph->registry, node->field,
        remap_vector_prepare(&node->vector, remap_format_of(EKMAN_DOUBLE, levels)));
}

static ekman_status describe_span(struct arena *arena, char **text, struct span span)
{
    return text_append(arena, text, " %" PRId64 ",%" PRId64, span.months, span.rest);
}

static uint64_t bits_of(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static ekman_status describe_formula(struct arena *arena, char **text, const struct node *node)
{
    for (const char *letter = node->expression; *letter != '\0'; letter++) {
        if (!isspace((unsigned char)*letter)) {
            TRY(text_append(arena, text, "%c", *letter));
        }
    }
    for (size_t i = 0; i < node->instructions.count; i++) {
        if (node->instructions.items[i].kind == TERM_NUMBER) {
            TRY(text_append(arena, text, " %" PRIx64, bits_of(node->instructions.items[i].number)));
        }
    }
    return EKMAN_OK;
}

/* A node's key is the hash of this text. Changing the text makes a new format of restart files. */
static ekman_status describe(struct arena *arena, char **text, const struct node *node)
{
    TRY(text_append(arena, text, "%s", ""));
    for (size_t i = 0; i < node->inputs.count; i++) {
        TRY(text_append(arena, text, "%" PRIx64 " ", node->inputs.items[i]->key));
    }
    switch (node->kind) {
    case NODE_SOURCE:
        return text_append(arena, text, "field %s", node->field->id != NULL ? node->field->id : "");
    case NODE_DETECT:
        return text_append(arena, text, "missing %" PRIx64, bits_of(node->marker));
    case NODE_FORMULA:
        return describe_formula(arena, text, node);
    case NODE_TRANSFORM:
        return text_append(arena, text, "transform %" PRIx64, node->transform->fingerprint);
    case NODE_VECTOR:
        return text_append(arena, text, "vector %" PRIx64 " %" PRIx64 " %d %d",
                           node->transform->fingerprint, node->second_transform->fingerprint,
                           (int)node->vector.from, (int)node->vector.to);
    case NODE_COMPONENT:
        return text_append(arena, text, "component %d", node->component);
    case NODE_OPERATION:
        TRY(text_append(arena, text, "%s %d", operation_name(node->accumulator.operation),
                        node->accumulator.skips_missing));
        TRY(describe_span(arena, text, node->schedule.periods.every));
        TRY(describe_span(arena, text, node->schedule.samples.every));
        return describe_span(arena, text, node->schedule.samples.shift);
    default:
        return EKMAN_OK;
    }
}

/* Sums and extremes keep their memory for the whole run, so a shortage should show at the start.
 * That needs a first touch of the memory, which would otherwise slow the first step. */
static ekman_status reserve_accumulator(struct graph *graph, struct node *node)
{
    const enum operation operation = node->accumulator.operation;
    const struct schedule *schedule = &node->schedule;
    if (operation != OPERATION_INSTANT && operation != OPERATION_ONCE &&
        clock_is_longer(graph->clock, schedule->periods.every, schedule->samples.every)) {
        TRY(graph_allocate_accumulator(graph, node));
        memset(node->accumulator.values, 0, (size_t)node_size(node) * sizeof(double));
    }
    return EKMAN_OK;
}

ekman_status graph_setup(struct graph *graph)
{
    TRY(setup_registry(graph->registry));
    for (size_t i = 0; i < graph->nodes.count; i++) {
        struct node *node = graph->nodes.items[i];
        if (node->kind == NODE_FORMULA) {
            TRY(set_up_formula(graph, node));
        } else if (node->kind == NODE_VECTOR) {
            TRY(set_up_vector(graph, node));
        } else if (node->kind == NODE_OPERATION) {
            TRY(reserve_accumulator(graph, node));
        }

        char *text = NULL;
        TRY(describe(graph->runtime->scratch, &text, node));
        node->key = XXH64(text, strlen(text), 0);
        arena_free(text);
    }
    return EKMAN_OK;
}

ekman_status graph_allocate_accumulator(struct graph *graph, struct node *operation)
{
    struct accumulator *accumulator = &operation->accumulator;
    if (operation->held == NULL) {
        TRY(array_pool_take(&graph->pool, node_size(operation), &operation->held));
        accumulator->values = operation->held->values;
    }
    return accumulator_needs_counts(accumulator) && accumulator->counts == NULL
               ? ALLOCATE_ZEROED(graph->memory, accumulator->counts, node_size(operation))
               : EKMAN_OK;
}
