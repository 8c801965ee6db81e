/* A field's value is made in this order: its own values, or those of the field that it refers to;
 * its expression; the detection of its missing value; the transformations to its grid. */
#include "flow/graph/build.h"

#include <math.h>
#include <string.h>

#include "config/remap_attributes.h"
#include "flow/resolve/grid_ref.h"
#include "flow/resolve/transform_chain.h"
#include "flow/resolve/vector_ref.h"
#include "flow/transform/kind.h"

/* The fields that are being built, the innermost first. */
struct chain {
    const struct config_node *field;
    const struct chain *outer;
    int depth;
};

static ekman_status make_value(struct graph *graph, struct config_node *field,
                               const struct chain *outer, struct node **node);

ekman_status graph_field_nodes(struct graph *graph, struct config_node *field,
                               struct field_nodes **nodes)
{
    while (graph->field_nodes.count <= field->number) {
        TRY(LIST_ADD(graph->memory, graph->field_nodes, NULL));
    }
    struct field_nodes **known = &graph->field_nodes.items[field->number];
    if (*known == NULL) {
        TRY(ALLOCATE_ZEROED(graph->memory, *known, 1));
    }
    *nodes = *known;
    return EKMAN_OK;
}

static bool has_expression(const struct config_node *field)
{
    const char *expression = config_text(field, "expr");
    return expression != NULL && expression[0] != '\0';
}

/* The <file> that contains a field, or null. */
static const struct config_node *file_of(const struct config_node *field)
{
    const struct config_node *file = NULL;
    for (size_t i = 0; i < field->parents.count && file == NULL; i++) {
        const struct config_node *parent = field->parents.items[i];
        file = strcmp(parent->kind, "field") == 0  ? file_of(parent)
               : strcmp(parent->kind, "file") == 0 ? parent
                                                   : NULL;
    }
    return file;
}

ekman_status graph_build_look_up(struct graph *graph, const char *element, const char *id,
                                 struct config_place place, struct config_node **found)
{
    const ekman_status status = config_require(graph->context, element, id, place, found);
    if (status != EKMAN_ERROR_INPUT || graph->notes == NULL) {
        return status;
    }
    struct fault *fault = &graph->runtime->fault;
    *found = NULL;
    fault_clear(fault);
    return text_add_line(graph->memory, graph->notes, "%s; the model must define it",
                         fault->message);
}

ekman_status graph_build_note_gap(struct graph *graph, const struct config_node *field,
                                  bool *has_gap)
{
    *has_gap = false;
    for (int depth = 0; graph->notes != NULL && depth < GRAPH_BUILD_MAX_DEPTH; depth++) {
        const struct config_value *reference = config_get_near(field, "field_ref");
        struct config_node *referent = config_referent(field);
        if (referent == NULL) {
            *has_gap = reference != NULL;
            return *has_gap ? graph_build_look_up(graph, "field", reference->text, reference->place,
                                                  &referent)
                            : EKMAN_OK;
        }
        field = referent;
    }
    return EKMAN_OK;
}

/* Adds a placeholder for a field that only a model can define. */
static ekman_status add_unknown(struct graph *graph, const struct config_node *field,
                                struct node **node)
{
    const struct node prototype = {.kind = NODE_SOURCE, .field = field, .marker = (double)NAN};
    return graph_add(graph, prototype, NULL, NULL, node);
}

static ekman_status detect_missing(struct graph *graph, const struct config_node *field,
                                   struct node **node)
{
    const double marker = config_number(field, "default_value", (double)NAN);
    if (!config_flag(field, "detect_missing_value", false) || isnan(marker) ||
        marker == (*node)->marker) {
        return EKMAN_OK;
    }
    const struct node prototype = {
        .kind = NODE_DETECT, .field = field, .field_grid = (*node)->field_grid, .marker = marker};
    return graph_add(graph, prototype, *node, NULL, node);
}

static ekman_status own_field_grid(struct graph *graph, const struct config_node *field,
                                   const struct field_grid **field_grid)
{
    TRY(grid_ref_field_grid(graph->registry, field, field_grid));
    if (*field_grid == NULL && graph->notes == NULL) {
        return CONFIG_FAIL(field, field->place,
                           "%s has no grid_ref, domain_ref, axis_ref or scalar_ref",
                           config_label(field).text);
    }
    return *field_grid == NULL
               ? text_add_line(graph->memory, graph->notes, "%s:%d: the model must give %s a grid",
                               field->place.file, field->place.line, config_label(field).text)
               : EKMAN_OK;
}

static ekman_status make_source(struct graph *graph, struct config_node *field, struct node **node)
{
    struct field_nodes *nodes = graph->field_nodes.items[field->number];
    if (field->id == NULL && nodes->source == NULL) {
        return CONFIG_FAIL(field, field->place,
                           "%s has no id, field_ref or expression, so nothing gives it values",
                           config_label(field).text);
    }
    if (nodes->source == NULL) {
        struct node prototype = {.kind = NODE_SOURCE, .field = field, .marker = (double)NAN};
        TRY(own_field_grid(graph, field, &prototype.field_grid));
        TRY(graph_add(graph, prototype, NULL, NULL, &nodes->source));
    }
    *node = nodes->source;
    return EKMAN_OK;
}

/* Builds what `this` stands for: the field that is referred to, or else its own source. */
static ekman_status make_this(struct graph *graph, struct config_node *field,
                              const struct chain *chain, struct node **node)
{
    const bool is_provided = graph->field_nodes.items[field->number]->source != NULL;
    struct config_node *referent = is_provided ? NULL : config_referent(field);
    TRY(referent != NULL ? make_value(graph, referent, chain, node)
                         : make_source(graph, field, node));
    return detect_missing(graph, field, node);
}

ekman_status graph_build_add_operation(struct graph *graph, const struct config_node *field,
                                       const struct timing *timing, struct node **node)
{
    const struct node prototype = {
        .kind = NODE_OPERATION,
        .field = field,
        .field_grid = (*node)->field_grid,
        .marker = (*node)->marker,
        .schedule.timing = *timing,
        .accumulator = {.operation = timing->operation, .skips_missing = timing->skips_missing}};
    return graph_add(graph, prototype, *node, NULL, node);
}

/* The period of the `@` terms in a field's expression. */
static ekman_status period_of_terms(const struct config_node *field, struct duration *period)
{
    const struct config_node *file = file_of(field);
    const struct config_value *given = config_get(field, "freq_op");
    if (given == NULL && file != NULL && config_is(field, "operation", "instant")) {
        given = config_get(file, "output_freq");
    }
    if (given == NULL) {
        return CONFIG_FAIL(field, field->place,
                           "%s has '@' in its expression, and no freq_op to say over what period",
                           config_label(field).text);
    }
    *period = given->duration;
    return EKMAN_OK;
}

static ekman_status make_operand(struct graph *graph, struct config_node *field,
                                 const struct term *term, const struct chain *chain,
                                 struct node **node)
{
    /* As in XIOS, a field's own id in its expression means `this`. */
    struct config_node *named = field;
    if (term->name != NULL) {
        TRY(graph_build_look_up(graph, "field", term->name, config_place_of(field, "expr"),
                                &named));
    }
    if (named == NULL) {
        return add_unknown(graph, field, node);
    }
    TRY(named == field ? make_this(graph, field, chain, node)
                       : make_value(graph, named, chain, node));
    if (term->kind == TERM_FIELD || (*node)->field_grid == NULL) {
        return EKMAN_OK;
    }

    const struct config_node *referent = config_referent(field);
    const struct config_node *timed = named == field && referent != NULL ? referent : named;
    struct duration period;
    struct timing timing;
    TRY(period_of_terms(field, &period));
    TRY(timing_read(timed, period, &timing));
    if (timing.operation == OPERATION_ONCE) {
        return CONFIG_FAIL(field, field->place,
                           "%s uses %s with '@', but the operation of that is once",
                           config_label(field).text, config_label(timed).text);
    }
    return graph_build_add_operation(graph, timed, &timing, node);
}

static ekman_status translate(struct graph *graph, struct config_node *field,
                              const struct term *term, const struct chain *chain,
                              node_list *operands, struct instruction *instruction)
{
    *instruction = (struct instruction){.kind = term->kind, .number = term->number};
    if (term->kind == TERM_VARIABLE) {
        struct config_node *variable;
        instruction->kind = TERM_NUMBER;
        TRY(graph_build_look_up(graph, "variable", term->name, config_place_of(field, "expr"),
                                &variable));
        return variable != NULL ? config_variable_number(variable, &instruction->number) : EKMAN_OK;
    }
    if (term->kind != TERM_FIELD && term->kind != TERM_OVER_TIME) {
        return EKMAN_OK;
    }

    struct node *operand;
    TRY(make_operand(graph, field, term, chain, &operand));
    instruction->kind = TERM_FIELD;
    while ((size_t)instruction->operand < operands->count &&
           operands->items[instruction->operand] != operand) {
        instruction->operand++;
    }
    return (size_t)instruction->operand == operands->count
               ? LIST_ADD(graph->memory, *operands, operand)
               : EKMAN_OK;
}

static ekman_status make_formula(struct graph *graph, struct config_node *field,
                                 const struct chain *chain, struct node **node)
{
    struct node prototype = {.kind = NODE_FORMULA,
                             .field = field,
                             .marker = (double)NAN,
                             .expression = config_text(field, "expr")};
    term_list terms = {0};
    const struct config_place place = config_place_of(field, "expr");
    TRY(config_add_context(field->config, place,
                           expression_parse(graph->memory, prototype.expression, &terms)));

    node_list operands = {0};
    for (size_t i = 0; i < terms.count; i++) {
        struct instruction instruction;
        TRY(translate(graph, field, &terms.items[i], chain, &operands, &instruction));
        TRY(LIST_ADD(graph->memory, prototype.instructions, instruction));
    }
    /* As in XIOS, the result lies on the field's own grid, unless transformations lead to that. */
    if (config_referent(field) == NULL) {
        TRY(grid_ref_plain_field_grid(graph->registry, field, &prototype.field_grid));
    }
    for (size_t i = 0; i < operands.count && prototype.field_grid == NULL; i++) {
        prototype.field_grid = operands.items[i]->field_grid;
    }
    if (operands.count == 0) {
        TRY(own_field_grid(graph, field, &prototype.field_grid));
    }

    TRY(graph_add(graph, prototype, NULL, NULL, node));
    for (size_t i = 0; i < operands.count; i++) {
        TRY(graph_link(graph, *node, operands.items[i]));
    }
    return EKMAN_OK;
}

static ekman_status add_transform(struct graph *graph, const struct config_node *field,
                                  struct transform *transform, const struct chain *chain,
                                  struct node **node)
{
    struct config_node *named = NULL;
    struct node *coordinate = NULL;
    if (transform->coordinate != NULL) {
        TRY(graph_build_look_up(graph, "field", transform->coordinate, transform->node->place,
                                &named));
    }
    if (named != NULL) {
        TRY(make_value(graph, named, chain, &coordinate));
    }
    if (coordinate != NULL && coordinate->field_grid != NULL &&
        !field_grid_matches(coordinate->field_grid, transform->from)) {
        return CONFIG_FAIL(field, transform->node->place,
                           "the coordinate '%s' is on %s, but %s comes from %s",
                           transform->coordinate, coordinate->field_grid->label,
                           config_label(field).text, transform->from->label);
    }

    const struct node prototype = {.kind = NODE_TRANSFORM,
                                   .field = field,
                                   .field_grid = transform->to,
                                   .marker = (*node)->marker,
                                   .transform = transform};
    return graph_add(graph, prototype, *node, coordinate, node);
}

/* Lists the steps from a node to a field's grid, and adds those before the first
 * <interpolate_domain>. `*next` counts them. */
static ekman_status add_first_steps(struct graph *graph, const struct config_node *field,
                                    const struct chain *chain, transform_list *steps, size_t *next,
                                    struct node **node)
{
    if ((*node)->field_grid != NULL) {
        TRY(transform_chain_resolve(graph->registry, (*node)->field_grid, field, steps));
    }
    for (; *next < steps->count && !transform_remaps(steps->items[*next]); ++*next) {
        TRY(add_transform(graph, field, steps->items[*next], chain, node));
    }
    return EKMAN_OK;
}

/* Without a model, a renaming stands in for the steps to or from a grid that only it can define. */
static bool has_unknown_steps(const struct graph *graph, const struct node *node)
{
    const bool renames =
        node->transform != NULL && node->transform->kind == &TRANSFORM_KIND_RENAMING;
    return graph->notes != NULL && (node->field_grid == NULL || renames);
}

/* A `vector` that is inherited from a field that is read describes the reading, and no more. */
static ekman_status find_vector(struct graph *graph, struct config_node *field,
                                struct vector_ref *ref)
{
    struct field_nodes *nodes[2];
    TRY(vector_ref_read(graph->registry, field, ref));
    if (ref->value == NULL) {
        return EKMAN_OK;
    }
    TRY(graph_field_nodes(graph, ref->components[0], &nodes[0]));
    TRY(graph_field_nodes(graph, ref->components[1], &nodes[1]));
    if (ref->is_inherited && nodes[0]->source != NULL && nodes[0]->source->provider != NULL) {
        ref->value = NULL;
        return EKMAN_OK;
    }
    if (ref->is_inherited && !config_same_vector(ref->components[0], ref->components[1])) {
        return vector_ref_reject(field, ref,
                                 "both need the same vector, from_directions and to_directions");
    }
    graph->field_nodes.items[field->number]->is_component = true;
    nodes[0]->is_component = nodes[1]->is_component = true;
    return EKMAN_OK;
}

/* Takes both components as far as their <interpolate_domain>, and gives `*node` the result for the
 * one that the field refers to. That step, `*next`, is then done. */
static ekman_status add_vector(struct graph *graph, const struct config_node *field,
                               const struct vector_ref *ref, const struct chain *chain,
                               size_t *next, struct node **node)
{
    const struct config_node *referent = has_expression(field) ? NULL : config_referent(field);
    struct node *inputs[2];
    TRY(make_value(graph, ref->components[0], chain, &inputs[0]));
    TRY(make_value(graph, ref->components[1], chain, &inputs[1]));
    const struct node *own =
        referent != NULL ? graph->field_nodes.items[referent->number]->value : NULL;
    const int component = own == inputs[1];
    if ((own == inputs[0]) == (own == inputs[1])) {
        return vector_ref_reject(field, ref,
                                 "it must refer to just one of them, and have no expression; "
                                 "vector=\"_reset_\" remaps it as a scalar");
    }

    struct transform *transforms[2];
    for (int k = 0; k < 2; k++) {
        transform_list steps = {0};
        size_t at = 0;
        TRY(detect_missing(graph, field, &inputs[k]));
        TRY(add_first_steps(graph, field, chain, &steps, &at, &inputs[k]));
        if (at == steps.count) {
            return has_unknown_steps(graph, inputs[k])
                       ? EKMAN_OK
                       : vector_ref_reject(field, ref, "only one of them is remapped to its grid");
        }
        transforms[k] = steps.items[at];
    }
    struct remap_options options;
    TRY(config_remap_options(transforms[0]->node, &options));
    if (options.weights.method->rule == EKMAN_RULE_VOTE) {
        return vector_ref_reject(field, ref, "its method is for classes");
    }

    const struct node both = {.kind = NODE_VECTOR,
                              .field = field,
                              .field_grid = transforms[0]->to,
                              .transform = transforms[0],
                              .second_transform = transforms[1],
                              .vector = {.from = ref->from, .to = ref->to}};
    const struct node one = {.kind = NODE_COMPONENT,
                             .field = field,
                             .field_grid = transforms[component]->to,
                             .marker = (*node)->marker,
                             .component = component};
    ++*next;
    TRY(graph_add(graph, both, inputs[0], inputs[1], node));
    return graph_add(graph, one, *node, NULL, node);
}

static ekman_status add_steps(struct graph *graph, struct config_node *field,
                              const struct chain *chain, struct node **node)
{
    transform_list steps = {0};
    size_t next = 0;
    struct vector_ref ref = {0};
    TRY(add_first_steps(graph, field, chain, &steps, &next, node));
    if (next < steps.count || has_unknown_steps(graph, *node)) {
        TRY(find_vector(graph, field, &ref));
    }
    if (next < steps.count && ref.value != NULL) {
        TRY(add_vector(graph, field, &ref, chain, &next, node));
    }
    for (; next < steps.count; next++) {
        TRY(add_transform(graph, field, steps.items[next], chain, node));
    }
    return EKMAN_OK;
}

static ekman_status make_field(struct graph *graph, struct config_node *field,
                               const struct chain *chain, struct node **node)
{
    bool has_gap;
    TRY(graph_build_note_gap(graph, field, &has_gap));
    if (has_gap) {
        return add_unknown(graph, field, node);
    }
    TRY(config_validate(field));

    if (has_expression(field)) {
        TRY(make_formula(graph, field, chain, node));
        TRY(detect_missing(graph, field, node));
    } else {
        TRY(make_this(graph, field, chain, node));
    }
    return add_steps(graph, field, chain, node);
}

static ekman_status reject_cycle(struct graph *graph, const struct config_node *field,
                                 const struct chain *chain)
{
    char *path = NULL;
    TRY(text_append(graph->memory, &path, "'%s'", field->id));
    for (bool closed = false; chain != NULL && !closed; chain = chain->outer) {
        closed = chain->field == field;
        char *longer = NULL;
        TRY(text_append(graph->memory, &longer, "'%s' needs %s", chain->field->id, path));
        path = longer;
    }
    return CONFIG_FAIL(field, field->place, "fields depend on each other in a cycle: %s", path);
}

static ekman_status make_value(struct graph *graph, struct config_node *field,
                               const struct chain *outer, struct node **node)
{
    struct field_nodes *nodes;
    TRY(graph_field_nodes(graph, field, &nodes));
    const struct chain chain = {field, outer, outer != NULL ? outer->depth + 1 : 1};
    if (nodes->under_way) {
        return reject_cycle(graph, field, outer);
    }
    if (chain.depth > GRAPH_BUILD_MAX_DEPTH) {
        config_record(field->config, field->place, EKMAN_ERROR_LIMIT,
                      "fields are made from fields more than %d deep, which is the limit",
                      GRAPH_BUILD_MAX_DEPTH);
        return EKMAN_ERROR_LIMIT;
    }

    if (nodes->value == NULL) {
        nodes->under_way = true;
        TRY(make_field(graph, field, &chain, node));
        nodes->under_way = false;
        nodes->value = *node;
    }
    *node = nodes->value;
    return EKMAN_OK;
}

ekman_status graph_build_value(struct graph *graph, struct config_node *field, struct node **node)
{
    return make_value(graph, field, NULL, node);
}

ekman_status graph_build_provided(struct graph *graph, struct config_node *field,
                                  const struct provider_calls *calls, void *subject,
                                  struct node **source)
{
    struct field_nodes *nodes;
    TRY(graph_field_nodes(graph, field, &nodes));
    if (nodes->source != NULL || nodes->value != NULL) {
        return CONFIG_FAIL(field, field->place, "%s gets its values from two files or couplings",
                           config_label(field).text);
    }
    struct node prototype = {.kind = NODE_SOURCE,
                             .field = field,
                             .marker = (double)NAN,
                             .provider = calls,
                             .subject = subject};
    TRY(config_validate(field));
    TRY(own_field_grid(graph, field, &prototype.field_grid));
    TRY(graph_add(graph, prototype, NULL, NULL, &nodes->source));
    *source = nodes->source;
    return EKMAN_OK;
}

ekman_status graph_build_open_to_model(struct graph *graph)
{
    config_nodes fields = {0};
    TRY(config_list(graph->memory, config_find(graph->context, "field_definition", NULL), "field",
                    &fields));
    config_nodes files = {0};
    TRY(config_list(graph->memory, config_find(graph->context, "file_definition", NULL), "file",
                    &files));
    for (size_t i = 0; i < files.count; i++) {
        if (config_flag(files.items[i], "enabled", true)) {
            TRY(config_list(graph->memory, files.items[i], "field", &fields));
        }
    }

    for (size_t i = 0; i < fields.count; i++) {
        struct config_node *field = fields.items[i];
        struct field_nodes *nodes;
        struct node *node;
        TRY(graph_field_nodes(graph, field, &nodes));
        const bool is_provided = nodes->source != NULL && nodes->source->provider != NULL;
        if (field->id != NULL && (is_provided || (config_flag(field, "read_access", false) &&
                                                  config_flag(field, "enabled", true)))) {
            TRY(make_value(graph, field, NULL, &node));
            nodes->is_receivable = node->is_receivable = true;
        }
    }
    arena_free(fields.items);
    arena_free(files.items);
    return EKMAN_OK;
}

ekman_status graph_build_over_time(struct graph *graph, struct config_node *field,
                                   const struct timing *timing, struct node **node)
{
    TRY(make_value(graph, field, NULL, node));
    return graph_build_add_operation(graph, field, timing, node);
}
