/* Adding dimensions, variables and attributes to a schema. */
#include "model/output/schema_builder.h"

#include <inttypes.h>
#include <string.h>

bool draft_is_sound(const struct draft *draft)
{
    return draft->runtime->fault.status == EKMAN_OK;
}

const char *draft_print(struct draft *draft, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const ekman_status status = text_append_list(draft->memory, &text, format, arguments);
    va_end(arguments);
    return status == EKMAN_OK && text != NULL ? text : "";
}

const char *draft_join(struct draft *draft, const char *first, const char *second)
{
    if (first == NULL || second == NULL) {
        return first != NULL ? first : second;
    }
    return draft_print(draft, "%s %s", first, second);
}

int draft_dimension(struct draft *draft, const char *name, int64_t length)
{
    struct schema *schema = &draft->schema;
    for (size_t i = 0; i < schema->dimensions.count; i++) {
        const struct schema_dimension *known = &schema->dimensions.items[i];
        if (strcmp(known->name, name) != 0) {
            continue;
        }
        if (known->length != length) {
            config_record(draft->file->config, draft->file->place, EKMAN_ERROR_INPUT,
                          "file '%s' would have two dimensions named '%s', of lengths %" PRId64
                          " and %" PRId64,
                          schema->label, name, known->length, length);
        }
        return (int)i;
    }
    (void)LIST_ADD(draft->memory, schema->dimensions, (struct schema_dimension){name, length});
    return (int)schema->dimensions.count - 1;
}

int draft_variable(struct draft *draft, const struct config_node *cause,
                   struct schema_variable variable)
{
    struct schema *schema = &draft->schema;
    const struct config_place place = (cause != NULL ? cause : draft->file)->place;
    if (!output_is_name(variable.name)) {
        config_record(draft->file->config, place, EKMAN_ERROR_INPUT,
                      "NetCDF does not allow '%s' as the name of a variable", variable.name);
    }
    for (size_t i = 0; i < schema->variables.count; i++) {
        if (strcmp(schema->variables.items[i].name, variable.name) == 0) {
            config_record(draft->file->config, place, EKMAN_ERROR_INPUT,
                          "file '%s' would have two variables named '%s'; give one another name",
                          schema->label, variable.name);
        }
    }
    variable.scale = variable.scale != 0 ? variable.scale : 1;
    (void)LIST_ADD(draft->memory, schema->variables, variable);
    return (int)schema->variables.count - 1;
}

static void add_attribute(struct draft *draft, int variable, struct attribute attribute)
{
    if (!draft_is_sound(draft)) {
        return;
    }
    attribute_list *list = variable == DRAFT_FILE
                               ? &draft->schema.attributes
                               : &draft->schema.variables.items[variable].attributes;
    const struct attribute *known = attributes_find(list, attribute.name);
    if (known != NULL) {
        list->items[known - list->items] = attribute;
    } else {
        (void)LIST_ADD(draft->memory, *list, attribute);
    }
}

void draft_text(struct draft *draft, int variable, const char *name, const char *text)
{
    if (text != NULL) {
        add_attribute(draft, variable,
                      (struct attribute){.name = name, .text = text, .type = OUTPUT_CHAR});
    }
}

void draft_number(struct draft *draft, int variable, const char *name, enum output_type type,
                  double number)
{
    const double *kept = arena_duplicate(draft->memory, &number, 1, sizeof number);
    add_attribute(draft, variable,
                  (struct attribute){.name = name, .numbers = kept, .count = 1, .type = (int)type});
}

void draft_names(struct draft *draft, int variable, const struct config_node *node)
{
    draft_text(draft, variable, "standard_name", config_text(node, "standard_name"));
    draft_text(draft, variable, "long_name", config_text(node, "long_name"));
    draft_text(draft, variable, "units", config_text(node, "unit"));
    draft_text(draft, variable, "comment", config_text(node, "comment"));
}

void draft_fixture(struct draft *draft, int variable, int32_t cells, int width,
                   const double *values)
{
    const struct move all = {.count = cells};
    const struct arrangement by_cell = {
        .array_cells = cells,
        .inner_levels = width,
        .moves = {.items = arena_duplicate(draft->memory, &all, 1, sizeof all), .count = 1}};
    struct fixture fixture = {variable, view_of(values, cells, width)};
    fixture.values.arrangement = arena_duplicate(draft->memory, &by_cell, 1, sizeof by_cell);
    (void)LIST_ADD(draft->memory, draft->fixtures, fixture);
}

ekman_status draft_all_cells(struct draft *draft, const struct element *domain,
                             const ekman_distribution **cells)
{
    for (size_t i = 0; i < draft->commons->unmasked.count; i++) {
        if (draft->commons->unmasked.items[i].domain == domain) {
            *cells = draft->commons->unmasked.items[i].cells;
            return EKMAN_OK;
        }
    }
    struct unmasked made = {domain, NULL};
    TRY(distribution_without_mask(domain->distribution, draft->memory, &made.cells));
    *cells = made.cells;
    return LIST_ADD(draft->memory, draft->commons->unmasked, made);
}

enum output_type draft_type(const struct config_node *node, enum output_type otherwise)
{
    switch (node != NULL ? config_integer(node, "prec", 0) : 0) {
    case 2:
        return OUTPUT_SHORT;
    case 4:
        return OUTPUT_FLOAT;
    case 8:
        return OUTPUT_DOUBLE;
    default:
        return otherwise;
    }
}

const char *draft_text_or(const struct element *element, const char *name, const char *otherwise)
{
    const char *text = element->node != NULL ? config_text(element->node, name) : NULL;
    return text != NULL ? text : otherwise;
}

const char *coordinates_own_name(const struct element *element)
{
    static const char *const UNNAMED[] = {"domain", "axis", "scalar"};
    return draft_text_or(element, "name",
                         element->id != NULL ? element->id : UNNAMED[element->kind]);
}
