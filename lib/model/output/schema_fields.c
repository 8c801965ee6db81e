/* The fields' variables, and the attributes of fields and files. */
#include "model/output/schema_fields.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "model/output/schema_coordinates.h"
#include "io/read/decode.h"

static ekman_status check_field(const struct output_field *output)
{
    const struct config_node *field = output->field;
    if (config_number(field, "scale_factor", 1) == 0) {
        return CONFIG_FAIL(field, config_place_of(field, "scale_factor"),
                           "a scale_factor cannot be 0");
    }
    if (!output_is_name(output->name)) {
        return CONFIG_FAIL(field, field->place,
                           "NetCDF does not allow '%s' as the name of a variable", output->name);
    }
    return EKMAN_OK;
}

ekman_status contents_check(const struct output_file *file)
{
    for (size_t i = 0; i < file->fields.count; i++) {
        TRY(check_field(&file->fields.items[i]));
    }
    return time_axis_check(file);
}

static enum output_type type_of_given(const struct config_node *given)
{
    static const struct {
        const char *names;
        enum output_type type;
    } TYPES[] = {{"double", OUTPUT_DOUBLE}, {"float", OUTPUT_FLOAT}, {"int64", OUTPUT_INT64},
                 {"int int32", OUTPUT_INT}, {"int16", OUTPUT_SHORT}, {"bool", OUTPUT_BYTE}};
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) {
        if (config_is(given, "type", TYPES[i].names)) {
            return TYPES[i].type;
        }
    }
    return OUTPUT_CHAR;
}

/* Makes a <variable> an attribute. */
static void draft_given(struct draft *draft, int owner, const struct config_node *given)
{
    const char *name = config_text(given, "name") != NULL ? config_text(given, "name") : given->id;
    const char *text = config_text(given, "value");
    double number;
    if (name == NULL || !output_is_name(name) || strcmp(name, "_FillValue") == 0) {
        config_record(given->config, given->place, EKMAN_ERROR_INPUT,
                      "a variable becomes an attribute, and cannot be named '%s'",
                      name != NULL ? name : "");
    } else if (type_of_given(given) == OUTPUT_CHAR) {
        draft_text(draft, owner, name, text != NULL ? text : "");
    } else if (config_variable_number(given, &number) == EKMAN_OK) {
        draft_number(draft, owner, name, type_of_given(given), number);
    }
}

/* The <variable>s in `parent` go to `own`. In a time series, their `ts_target` may send them to the
 * `field` or the file instead. */
static ekman_status draft_all_given(struct draft *draft, const struct output_file *file,
                                    const struct config_node *parent, int own, int field)
{
    config_nodes given = {0};
    TRY(config_list(draft->memory, parent, "variable", &given));
    for (size_t i = 0; i < given.count; i++) {
        const struct config_node *variable = given.items[i];
        if (!file->is_time_series || config_get(variable, "ts_target") == NULL) {
            draft_given(draft, own, variable);
            continue;
        }
        if (config_is(variable, "ts_target", "field both")) {
            draft_given(draft, field, variable);
        }
        if (config_is(variable, "ts_target", "file both")) {
            draft_given(draft, DRAFT_FILE, variable);
        }
    }
    return EKMAN_OK;
}

/* The default_value if the type can hold it, and else NetCDF's own mark. */
static double fill_of(const struct config_node *field, enum output_type type)
{
    const double usual = decode_default_fill((int)type);
    const double given = config_number(field, "default_value", usual);
    if (type == OUTPUT_SHORT) {
        return given >= INT16_MIN && given <= INT16_MAX ? trunc(given) : usual;
    }
    return type == OUTPUT_FLOAT && fabs(given) > (double)FLT_MAX ? usual : given;
}

/* Gives a variable the dimensions of a space, and returns the coordinates that come with them. */
static const char *add_dimensions(struct draft *draft, const struct space *space,
                                  struct schema_variable *variable)
{
    const char *coordinates = NULL;
    bool past_cells = false;
    for (int k = space->element_count - 1; k >= 0; k--) {
        const struct placed *placed = coordinates_find(draft, space->elements[k]);
        if (placed == NULL) {
            continue;
        }
        for (int d = 0; d < placed->rank; d++) {
            variable->dimensions[variable->rank++] = placed->dimensions[d];
        }
        variable->inner_rank += past_cells ? placed->rank : 0;
        if (space->elements[k]->distribution != NULL) {
            variable->cell_rank = placed->rank;
            past_cells = true;
        }
        coordinates = draft_join(draft, coordinates, placed->coordinates);
    }
    return coordinates;
}

static const char *interval_of(struct draft *draft, const struct clock *clock,
                               struct duration duration)
{
    return draft_print(
        draft, "%s", duration_cf_text(duration_without_steps(duration, clock->written_step)).text);
}

static void draft_methods(struct draft *draft, int variable, const struct output_field *output)
{
    const struct config_node *field = output->field;
    const struct schedule *schedule = &output->node->schedule;
    const struct timing *timing = &schedule->timing;
    const char *methods = NULL;
    draft_text(draft, variable, "online_operation", operation_name(timing->operation));
    if (output_field_is_timed(output)) {
        const struct clock *clock = schedule->periods.clock;
        const char *every = interval_of(draft, clock, timing->every);
        draft_text(draft, variable, "interval_operation", every);
        draft_text(draft, variable, "interval_write", interval_of(draft, clock, timing->period));
        methods = draft_print(draft, "time: %s", operation_cf_name(timing->operation));
        if (schedule->samples.every.months != schedule->periods.every.months ||
            schedule->samples.every.rest != schedule->periods.every.rest) {
            methods = draft_print(draft, "%s (interval: %s)", methods, every);
        }
    }

    const char *given = config_text(field, "cell_methods");
    if (config_is(field, "cell_methods_mode", "prefix")) {
        methods = draft_join(draft, given, methods);
    } else if (config_is(field, "cell_methods_mode", "suffix")) {
        methods = draft_join(draft, methods, given);
    } else if (given != NULL && !config_is(field, "cell_methods_mode", "none")) {
        methods = given;
    }
    draft_text(draft, variable, "cell_methods", methods);
}

static ekman_status draft_field(struct contents *contents, const struct output_file *file,
                                const struct output_field *output)
{
    static const char *const NUMBERS[] = {"valid_min", "valid_max", "scale_factor", "add_offset"};
    struct draft *draft = &contents->draft;
    const struct config_node *field = output->field;
    const struct space *space = output->node->space;
    const enum output_type type = draft_type(field, OUTPUT_FLOAT);
    struct schema_variable made = {
        .name = output->name,
        .role = SCHEMA_SPREAD,
        .type = type,
        .distribution = space->distribution,
        .deflate = (int)config_integer(field, "compression_level",
                                       config_integer(file->file, "compression_level", 0)),
        .offset = config_number(field, "add_offset", 0),
        .scale = config_number(field, "scale_factor", 1),
        .fill = fill_of(field, type)};
    const char *time = NULL;
    if (output_field_is_timed(output)) {
        made.dimensions[made.rank++] = contents->time.dimension;
        time = contents->time.names[time_axis_kind_of(output)];
        contents->record_bytes += (double)config_integer(field, "prec", 4) * space->levels *
                                  (double)space->distribution->global_size;
    }
    const char *coordinates = draft_join(draft, time, add_dimensions(draft, space, &made));

    const int variable = draft_variable(draft, field, made);
    draft_names(draft, variable, field);
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++) {
        if (config_get(field, NUMBERS[i]) != NULL) {
            draft_number(draft, variable, NUMBERS[i], OUTPUT_DOUBLE,
                         config_number(field, NUMBERS[i], 0));
        }
    }
    draft_methods(draft, variable, output);
    draft_number(draft, variable, "_FillValue", type, made.fill);
    if (config_get(field, "default_value") != NULL) {
        draft_number(draft, variable, "missing_value", type, made.fill);
    }
    draft_text(draft, variable, "coordinates", coordinates);
    coordinates_name_mesh(draft, variable, space);
    return draft_all_given(draft, file, field, variable, variable);
}

ekman_status contents_draft(struct graph *graph, const struct output_file *file,
                            struct commons *commons, struct contents *contents)
{
    *contents = (struct contents){.draft = {.runtime = graph->runtime,
                                            .memory = graph->memory,
                                            .commons = commons,
                                            .file = file->file,
                                            .schema.label = file->name}};
    struct draft *draft = &contents->draft;
    const char *description = config_text(file->file, "description");
    const char *conventions = config_text(file->file, "convention_str");
    const char *usual =
        config_is(file->file, "convention", "UGRID") ? "CF-1.6 UGRID-1.0" : "CF-1.6";
    description = description != NULL ? description : "Created by Ekman";
    draft_text(draft, DRAFT_FILE, "description", description);
    draft_text(draft, DRAFT_FILE, "title", description);
    draft_text(draft, DRAFT_FILE, "comment", config_text(file->file, "comment"));
    draft_text(draft, DRAFT_FILE, "Conventions", conventions != NULL ? conventions : usual);

    TRY(coordinates_draft(draft, file));
    time_axis_draft(draft, file, &contents->time);
    contents->first_field = (int)draft->schema.variables.count;
    for (size_t i = 0; i < file->fields.count; i++) {
        TRY(draft_field(contents, file, &file->fields.items[i]));
    }
    TRY(draft_all_given(draft, file, file->file, DRAFT_FILE, contents->first_field));
    return graph->runtime->fault.status;
}
