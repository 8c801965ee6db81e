/* Adds a variable for each field of an output file, and the attributes of fields and files. */
#include "model/output/schema_fields.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "io/read/decode.h"
#include "model/output/schema_coordinates.h"

ekman_status schema_fields_check(const struct output_file *file)
{
    for (size_t i = 0; i < file->fields.count; i++) {
        const struct config_node *field = file->fields.items[i].field;
        const char *name = file->fields.items[i].name;
        if (config_number(field, "scale_factor", 1) == 0) {
            return CONFIG_FAIL(field, config_place_of(field, "scale_factor"),
                               "a scale_factor cannot be 0");
        }
        if (!nc_file_is_name(name)) {
            return CONFIG_FAIL(field, field->place,
                               "NetCDF does not allow '%s' as the name of a variable", name);
        }
    }
    return schema_time_check(file);
}

static enum nc_file_type type_of(const struct config_node *given)
{
    static const struct {
        const char *names;
        enum nc_file_type type;
    } TYPES[] = {{"double", NC_FILE_DOUBLE}, {"float", NC_FILE_FLOAT}, {"int64", NC_FILE_INT64},
                 {"int int32", NC_FILE_INT}, {"int16", NC_FILE_SHORT}, {"bool", NC_FILE_BYTE}};
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) {
        if (config_is(given, "type", TYPES[i].names)) {
            return TYPES[i].type;
        }
    }
    return NC_FILE_CHAR;
}

/* Adds an XML <variable> as a NetCDF attribute of `owner`. */
static void add_xml_variable(struct schema_builder *builder, int owner,
                             const struct config_node *given)
{
    const char *name = schema_builder_text_or(given, "name", given->id);
    double number;
    if (name == NULL || !nc_file_is_name(name) || strcmp(name, "_FillValue") == 0) {
        config_record(given->config, given->place, EKMAN_ERROR_INPUT,
                      "a variable becomes an attribute, and cannot be named '%s'",
                      name != NULL ? name : "");
    } else if (type_of(given) == NC_FILE_CHAR) {
        schema_builder_text(builder, owner, name, schema_builder_text_or(given, "value", ""));
    } else if (config_variable_number(given, &number) == EKMAN_OK) {
        schema_builder_number(builder, owner, name, type_of(given), number);
    }
}

/* Adds the <variable>s in `parent` as attributes of `own`. In a time series, their `ts_target` may
 * put them on the `field` or the file instead. */
static ekman_status add_xml_variables(struct schema_builder *builder,
                                      const struct output_file *file,
                                      const struct config_node *parent, int own, int field)
{
    config_nodes given = {0};
    TRY(config_list(builder->memory, parent, "variable", &given));
    for (size_t i = 0; i < given.count; i++) {
        const struct config_node *variable = given.items[i];
        if (!file->is_time_series || config_get(variable, "ts_target") == NULL) {
            add_xml_variable(builder, own, variable);
            continue;
        }
        if (config_is(variable, "ts_target", "field both")) {
            add_xml_variable(builder, field, variable);
        }
        if (config_is(variable, "ts_target", "file both")) {
            add_xml_variable(builder, SCHEMA_BUILDER_FILE, variable);
        }
    }
    return EKMAN_OK;
}

/* The fill value is the default_value if the type can hold it, and else NetCDF's default. */
static double fill_of(const struct config_node *field, enum nc_file_type type)
{
    const double usual = decode_default_fill((int)type);
    const double given = config_number(field, "default_value", usual);
    if (type == NC_FILE_SHORT) {
        return given >= INT16_MIN && given <= INT16_MAX ? trunc(given) : usual;
    }
    return type == NC_FILE_FLOAT && fabs(given) > (double)FLT_MAX ? usual : given;
}

/* Gives a variable the dimensions of a grid, and returns the names of their coordinates. */
static const char *add_dimensions(struct schema_builder *builder, const struct field_grid *grid,
                                  struct schema_variable *variable)
{
    const char *coordinates = NULL;
    bool past_cells = false;
    for (int k = grid->element_count - 1; k >= 0; k--) {
        const struct file_element *entry = schema_coordinates_find(builder, grid->elements[k]);
        if (entry == NULL) {
            continue;
        }
        for (int d = 0; d < entry->rank; d++) {
            variable->dimensions[variable->rank++] = entry->dimensions[d];
        }
        variable->inner_rank += past_cells ? entry->rank : 0;
        if (grid->elements[k]->distribution != NULL) {
            variable->cell_rank = entry->rank;
            past_cells = true;
        }
        coordinates = schema_builder_join(builder, coordinates, entry->coordinates);
    }
    return coordinates;
}

static const char *interval_of(struct schema_builder *builder, const struct clock *clock,
                               struct duration duration)
{
    return schema_builder_print(
        builder, "%s",
        duration_cf_text(duration_without_steps(duration, clock->written_step)).text);
}

static void add_methods(struct schema_builder *builder, int variable,
                        const struct output_field *output)
{
    const struct config_node *field = output->field;
    const struct schedule *schedule = &output->node->schedule;
    const struct timing *timing = &schedule->timing;
    const char *methods = NULL;
    schema_builder_text(builder, variable, "online_operation", operation_name(timing->operation));
    if (output_field_is_timed(output)) {
        const struct clock *clock = schedule->periods.clock;
        const char *every = interval_of(builder, clock, timing->every);
        schema_builder_text(builder, variable, "interval_operation", every);
        schema_builder_text(builder, variable, "interval_write",
                            interval_of(builder, clock, timing->period));
        methods = schema_builder_print(builder, "time: %s", operation_cf_name(timing->operation));
        if (schedule->samples.every.months != schedule->periods.every.months ||
            schedule->samples.every.rest != schedule->periods.every.rest) {
            methods = schema_builder_print(builder, "%s (interval: %s)", methods, every);
        }
    }

    const char *given = config_text(field, "cell_methods");
    if (config_is(field, "cell_methods_mode", "prefix")) {
        methods = schema_builder_join(builder, given, methods);
    } else if (config_is(field, "cell_methods_mode", "suffix")) {
        methods = schema_builder_join(builder, methods, given);
    } else if (given != NULL && !config_is(field, "cell_methods_mode", "none")) {
        methods = given;
    }
    schema_builder_text(builder, variable, "cell_methods", methods);
}

static ekman_status add_field(struct schema_fields *fields, const struct output_file *file,
                              const struct output_field *output)
{
    static const char *const NUMBERS[] = {"valid_min", "valid_max", "scale_factor", "add_offset"};
    struct schema_builder *builder = &fields->builder;
    const struct config_node *field = output->field;
    const struct field_grid *grid = output->node->field_grid;
    const enum nc_file_type type = schema_builder_type(field, NC_FILE_FLOAT);
    struct schema_variable made = {
        .name = output->name,
        .role = SCHEMA_DISTRIBUTED,
        .type = type,
        .distribution = grid->distribution,
        .deflate = (int)config_integer(field, "compression_level",
                                       config_integer(file->file, "compression_level", 0)),
        .offset = config_number(field, "add_offset", 0),
        .scale = config_number(field, "scale_factor", 1),
        .fill = fill_of(field, type)};
    const char *time = NULL;
    if (output_field_is_timed(output)) {
        made.dimensions[made.rank++] = fields->time.dimension;
        time = fields->time.names[schema_time_kind_of(output)];
        fields->record_bytes += (double)config_integer(field, "prec", 4) * grid->levels *
                                (double)grid->distribution->global_size;
    }
    const char *coordinates =
        schema_builder_join(builder, time, add_dimensions(builder, grid, &made));

    const int variable = schema_builder_variable(builder, field, made);
    schema_builder_names(builder, variable, field);
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++) {
        if (config_get(field, NUMBERS[i]) != NULL) {
            schema_builder_number(builder, variable, NUMBERS[i], NC_FILE_DOUBLE,
                                  config_number(field, NUMBERS[i], 0));
        }
    }
    add_methods(builder, variable, output);
    schema_builder_number(builder, variable, "_FillValue", type, made.fill);
    if (config_get(field, "default_value") != NULL) {
        schema_builder_number(builder, variable, "missing_value", type, made.fill);
    }
    schema_builder_text(builder, variable, "coordinates", coordinates);
    if (grid->distributed != NULL) {
        const struct file_element *entry = schema_coordinates_find(builder, grid->distributed);
        schema_builder_text(builder, variable, "mesh", entry->mesh);
        schema_builder_text(builder, variable, "location", entry->location);
    }
    return add_xml_variables(builder, file, field, variable, variable);
}

ekman_status schema_fields_add(struct graph *graph, const struct output_file *file,
                               struct schema_cache *cache, struct schema_fields *fields)
{
    *fields = (struct schema_fields){.builder = {.runtime = graph->runtime,
                                                 .memory = graph->memory,
                                                 .cache = cache,
                                                 .file = file->file,
                                                 .schema.label = file->name}};
    struct schema_builder *builder = &fields->builder;
    const struct config_node *node = file->file;
    const char *description = schema_builder_text_or(node, "description", "Created by Ekman");
    const char *usual = config_is(node, "convention", "UGRID") ? "CF-1.6 UGRID-1.0" : "CF-1.6";
    schema_builder_text(builder, SCHEMA_BUILDER_FILE, "description", description);
    schema_builder_text(builder, SCHEMA_BUILDER_FILE, "title", description);
    schema_builder_copy(builder, SCHEMA_BUILDER_FILE, "comment", node, "comment");
    schema_builder_text(builder, SCHEMA_BUILDER_FILE, "Conventions",
                        schema_builder_text_or(node, "convention_str", usual));

    TRY(schema_coordinates_add(builder, file));
    schema_time_add(builder, file, &fields->time);
    fields->first_field = (int)builder->schema.variables.count;
    for (size_t i = 0; i < file->fields.count; i++) {
        TRY(add_field(fields, file, &file->fields.items[i]));
    }
    TRY(add_xml_variables(builder, file, file->file, SCHEMA_BUILDER_FILE, fields->first_field));
    return graph->runtime->fault.status;
}
