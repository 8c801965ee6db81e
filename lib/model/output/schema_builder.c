/* Adds dimensions, variables and attributes to the schema of an output file. */
#include "model/output/schema_builder.h"

#include <inttypes.h>
#include <string.h>

#include "flow/element/node_query.h"
const char *schema_builder_print(struct schema_builder *builder, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const ekman_status status = text_append_list(builder->memory, &text, format, arguments);
    va_end(arguments);
    return status == EKMAN_OK && text != NULL ? text : "";
}

const char *schema_builder_join(struct schema_builder *builder, const char *first,
                                const char *second)
{
    if (first == NULL || second == NULL) {
        return first != NULL ? first : second;
    }
    return schema_builder_print(builder, "%s %s", first, second);
}

int schema_builder_dimension(struct schema_builder *builder, const char *name, int64_t length)
{
    struct schema *schema = &builder->schema;
    for (size_t i = 0; i < schema->dimensions.count; i++) {
        const struct schema_dimension *known = &schema->dimensions.items[i];
        if (strcmp(known->name, name) != 0) {
            continue;
        }
        if (known->length != length) {
            config_record(builder->file->config, builder->file->place, EKMAN_ERROR_INPUT,
                          "file '%s' would have two dimensions named '%s', of lengths %" PRId64
                          " and %" PRId64,
                          schema->label, name, known->length, length);
        }
        return (int)i;
    }
    (void)LIST_ADD(builder->memory, schema->dimensions, (struct schema_dimension){name, length});
    return (int)schema->dimensions.count - 1;
}

int schema_builder_variable(struct schema_builder *builder, const struct config_node *cause,
                            struct schema_variable variable)
{
    struct schema *schema = &builder->schema;
    const struct config_place place = (cause != NULL ? cause : builder->file)->place;
    if (!nc_file_is_name(variable.name)) {
        config_record(builder->file->config, place, EKMAN_ERROR_INPUT,
                      "NetCDF does not allow '%s' as the name of a variable", variable.name);
    }
    for (size_t i = 0; i < schema->variables.count; i++) {
        if (strcmp(schema->variables.items[i].name, variable.name) == 0) {
            config_record(builder->file->config, place, EKMAN_ERROR_INPUT,
                          "file '%s' would have two variables named '%s'; give one another name",
                          schema->label, variable.name);
        }
    }
    variable.scale = variable.scale != 0 ? variable.scale : 1;
    (void)LIST_ADD(builder->memory, schema->variables, variable);
    return (int)schema->variables.count - 1;
}

static void add_attribute(struct schema_builder *builder, int variable, struct attribute attribute)
{
    if (builder->runtime->fault.status != EKMAN_OK) {
        return;
    }
    attribute_list *list = variable == SCHEMA_BUILDER_FILE
                               ? &builder->schema.attributes
                               : &builder->schema.variables.items[variable].attributes;
    const struct attribute *known = attributes_find(list, attribute.name);
    if (known != NULL) {
        list->items[known - list->items] = attribute;
    } else {
        (void)LIST_ADD(builder->memory, *list, attribute);
    }
}

void schema_builder_text(struct schema_builder *builder, int variable, const char *name,
                         const char *text)
{
    if (text != NULL) {
        add_attribute(builder, variable,
                      (struct attribute){.name = name, .text = text, .type = NC_FILE_CHAR});
    }
}

void schema_builder_number(struct schema_builder *builder, int variable, const char *name,
                           enum nc_file_type type, double number)
{
    const double *kept = arena_duplicate(builder->memory, &number, 1, sizeof number);
    add_attribute(builder, variable,
                  (struct attribute){.name = name, .numbers = kept, .count = 1, .type = (int)type});
}

void schema_builder_copy(struct schema_builder *builder, int variable, const char *name,
                         const struct config_node *node, const char *xml_name)
{
    schema_builder_text(builder, variable, name, schema_builder_text_or(node, xml_name, NULL));
}

void schema_builder_names(struct schema_builder *builder, int variable,
                          const struct config_node *node)
{
    schema_builder_copy(builder, variable, "standard_name", node, "standard_name");
    schema_builder_copy(builder, variable, "long_name", node, "long_name");
    schema_builder_copy(builder, variable, "units", node, "unit");
    schema_builder_copy(builder, variable, "comment", node, "comment");
}

int schema_builder_static_variable(struct schema_builder *builder, const struct config_node *cause,
                                   struct schema_variable variable, int width, const double *values)
{
    variable.role = SCHEMA_DISTRIBUTED;
    variable.inner_rank = variable.rank - variable.cell_rank;
    variable.deflate = (int)config_integer(builder->file, "compression_level", 0);
    const struct move all = {.count = variable.distribution->count};
    const struct array_layout by_cell = {
        .array_cells = all.count,
        .inner_levels = width,
        .moves = {.items = arena_duplicate(builder->memory, &all, 1, sizeof all), .count = 1}};
    struct static_variable added = {schema_builder_variable(builder, cause, variable),
                                    array_view_of(values, all.count, width)};
    added.values.array_layout = arena_duplicate(builder->memory, &by_cell, 1, sizeof by_cell);
    (void)LIST_ADD(builder->memory, builder->static_variables, added);
    return added.variable;
}

ekman_status schema_builder_all_cells(struct schema_builder *builder, const struct element *domain,
                                      const ekman_distribution **cells)
{
    for (size_t i = 0; i < builder->cache->unmasked.count; i++) {
        if (builder->cache->unmasked.items[i].domain == domain) {
            *cells = builder->cache->unmasked.items[i].cells;
            return EKMAN_OK;
        }
    }
    struct unmasked made = {domain, NULL};
    TRY(distribution_without_mask(domain->distribution, builder->memory, &made.cells));
    *cells = made.cells;
    return LIST_ADD(builder->memory, builder->cache->unmasked, made);
}

enum nc_file_type schema_builder_type(const struct config_node *node, enum nc_file_type otherwise)
{
    switch (node != NULL ? config_integer(node, "prec", 0) : 0) {
    case 2:
        return NC_FILE_SHORT;
    case 4:
        return NC_FILE_FLOAT;
    case 8:
        return NC_FILE_DOUBLE;
    default:
        return otherwise;
    }
}

const char *schema_builder_text_or(const struct config_node *node, const char *name,
                                   const char *otherwise)
{
    const char *text = node != NULL ? config_text(node, name) : NULL;
    return text != NULL ? text : otherwise;
}

const char *schema_builder_own_name(const struct element *element)
{
    const char *id = element->id != NULL ? element->id : node_query_kind_name(element->kind);
    return schema_builder_text_or(element->node, "name", id);
}
