/* The fields' variables, and the attributes of fields and files. */
#include "model/output/schema_fields.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "io/read/decode.h"
#include "model/output/schema_coordinates.h"

static ekman_status check_field(const struct output_field *output)
{
    const struct config_node *field = output->field;
    if (config_number(field, "scale_factor", 1) == 0) {
        return CONFIG_FAIL(field, config_place_of(field, "scale_factor"),
                           "a scale_factor cannot be 0");
    }
    if (!nc_file_is_name(output->name)) {
        return CONFIG_FAIL(field, field->place,
                           "NetCDF does not allow '%s' as the name of a variable", output->name);
    }
    return EKMAN_OK;
}

ekman_status schema_fields_check(const struct output_file *file)
{
    for (size_t i = 0; i < file->fields.count; i++) {
        TRY(check_field(&file->fields.items[i]));
    }
    return schema_time_check(file);
}

static enum nc_file_type type_of_given(const struct config_node *given)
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

/* Makes a <variable> an attribute. */
static void add_given(struct schema_builder *builder, int owner, const struct config_node *given)
{
    const char *name = config_text(given, "name") != NULL ? config_text(given, "name") : given->id;
    const char *text = config_text(given, "value");
    double number;
    if (name == NULL || !nc_file_is_name(name) || strcmp(name, "_FillValue") == 0) {
        config_record(given->config, given->place, EKMAN_ERROR_INPUT,
                      "a variable becomes an attribute, and cannot be named '%s'",
                      name != NULL ? name : "");
    } else if (type_of_given(given) == NC_FILE_CHAR) {
        schema_builder_text(builder, owner, name, text != NULL ? text : "");
    } else if (config_variable_number(given, &number) == EKMAN_OK) {
        schema_builder_number(builder, owner, name, type_of_given(given), number);
    }
}

/* The <variable>s in `parent` go to `own`. In a time series, their `ts_target` may send them to the
 * `field` or the file instead. */
static ekman_status add_all_given(struct schema_builder *builder, const struct output_file *file,
                                  const struct config_node *parent, int own, int field)
{
    config_nodes given = {0};
    TRY(config_list(builder->memory, parent, "variable", &given));
    for (size_t i = 0; i < given.count; i++) {
        const struct config_node *variable = given.items[i];
        if (!file->is_time_series || config_get(variable, "ts_target") == NULL) {
            add_given(builder, own, variable);
            continue;
        }
        if (config_is(variable, "ts_target", "field both")) {
            add_given(builder, field, variable);
        }
        if (config_is(variable, "ts_target", "file both")) {
            add_given(builder, SCHEMA_BUILDER_FILE, variable);
        }
    }
    return EKMAN_OK;
}

/* The default_value if the type can hold it, and else NetCDF's own mark. */
static double fill_of(const struct config_node *field, enum nc_file_type type)
{
    const double usual = decode_default_fill((int)type);
    const double given = config_number(field, "default_value", usual);
    if (type == NC_FILE_SHORT) {
        return given >= INT16_MIN && given <= INT16_MAX ? trunc(given) : usual;
    }
    return type == NC_FILE_FLOAT && fabs(given) > (double)FLT_MAX ? usual : given;
}

/* Gives a variable the dimensions of a space, and returns the coordinates that come with them. */
static const char *add_dimensions(struct schema_builder *builder,
                                  const struct field_grid *field_grid,
                                  struct schema_variable *variable)
{
    const char *coordinates = NULL;
    bool past_cells = false;
    for (int k = field_grid->element_count - 1; k >= 0; k--) {
        const struct placed *placed = schema_coordinates_find(builder, field_grid->elements[k]);
        if (placed == NULL) {
            continue;
        }
        for (int d = 0; d < placed->rank; d++) {
            variable->dimensions[variable->rank++] = placed->dimensions[d];
        }
        variable->inner_rank += past_cells ? placed->rank : 0;
        if (field_grid->elements[k]->distribution != NULL) {
            variable->cell_rank = placed->rank;
            past_cells = true;
        }
        coordinates = schema_builder_join(builder, coordinates, placed->coordinates);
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

static ekman_status add_field(struct schema_fields *contents, const struct output_file *file,
                              const struct output_field *output)
{
    static const char *const NUMBERS[] = {"valid_min", "valid_max", "scale_factor", "add_offset"};
    struct schema_builder *builder = &contents->builder;
    const struct config_node *field = output->field;
    const struct field_grid *field_grid = output->node->field_grid;
    const enum nc_file_type type = schema_builder_type(field, NC_FILE_FLOAT);
    struct schema_variable made = {
        .name = output->name,
        .role = SCHEMA_DISTRIBUTED,
        .type = type,
        .distribution = field_grid->distribution,
        .deflate = (int)config_integer(field, "compression_level",
                                       config_integer(file->file, "compression_level", 0)),
        .offset = config_number(field, "add_offset", 0),
        .scale = config_number(field, "scale_factor", 1),
        .fill = fill_of(field, type)};
    const char *time = NULL;
    if (output_field_is_timed(output)) {
        made.dimensions[made.rank++] = contents->time.dimension;
        time = contents->time.names[schema_time_kind_of(output)];
        contents->record_bytes += (double)config_integer(field, "prec", 4) * field_grid->levels *
                                  (double)field_grid->distribution->global_size;
    }
    const char *coordinates =
        schema_builder_join(builder, time, add_dimensions(builder, field_grid, &made));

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
    schema_coordinates_name_mesh(builder, variable, field_grid);
    return add_all_given(builder, file, field, variable, variable);
}

ekman_status schema_fields_add(struct graph *graph, const struct output_file *file,
                               struct schema_cache *cache, struct schema_fields *contents)
{
    *contents = (struct schema_fields){.builder = {.runtime = graph->runtime,
                                                   .memory = graph->memory,
                                                   .cache = cache,
                                                   .file = file->file,
                                                   .schema.label = file->name}};
    struct schema_builder *builder = &contents->builder;
    const char *description = config_text(file->file, "description");
    const char *conventions = config_text(file->file, "convention_str");
    const char *usual =
        config_is(file->file, "convention", "UGRID") ? "CF-1.6 UGRID-1.0" : "CF-1.6";
    description = description != NULL ? description : "Created by Ekman";
    schema_builder_text(builder, SCHEMA_BUILDER_FILE, "description", description);
    schema_builder_text(builder, SCHEMA_BUILDER_FILE, "title", description);
    schema_builder_text(builder, SCHEMA_BUILDER_FILE, "comment",
                        config_text(file->file, "comment"));
    schema_builder_text(builder, SCHEMA_BUILDER_FILE, "Conventions",
                        conventions != NULL ? conventions : usual);

    TRY(schema_coordinates_add(builder, file));
    schema_time_add(builder, file, &contents->time);
    contents->first_field = (int)builder->schema.variables.count;
    for (size_t i = 0; i < file->fields.count; i++) {
        TRY(add_field(contents, file, &file->fields.items[i]));
    }
    TRY(add_all_given(builder, file, file->file, SCHEMA_BUILDER_FILE, contents->first_field));
    return graph->runtime->fault.status;
}
