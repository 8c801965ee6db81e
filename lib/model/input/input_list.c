/* Listing the files with mode="read", and reading the options of their fields. */
#include "model/input/input_list.h"

#include <inttypes.h>
#include <string.h>

#include "config/remap_attributes.h"
#include "flow/graph/build.h"

/* An attribute that is written on the element itself, and not inherited; or null. */
static const struct config_value *own_value(const struct config_node *node, const char *name)
{
    const struct config_value *own = config_own_value(node, name);
    return own != NULL && !own->is_reset ? own : NULL;
}

/* An entry without an id stands for the field that it refers to, as in a file that is written. */
static ekman_status find_field(struct config_node *entry, struct input *input)
{
    static const char *const CHANGES[] = {"expr", "grid_ref", "domain_ref", "axis_ref",
                                          "scalar_ref"};
    input->field = entry;
    if (entry->id != NULL) {
        return EKMAN_OK;
    }
    input->field = config_referent(entry);
    if (input->field == NULL) {
        return CONFIG_FAIL(entry, entry->place,
                           "%s is read, but has no id or field_ref by which to use it",
                           config_label(entry).text);
    }
    for (size_t i = 0; i < COUNT_OF(CHANGES); i++) {
        const char *text = config_text(entry, CHANGES[i]);
        const char *inherited = config_text(input->field, CHANGES[i]);
        if (text != NULL && text[0] != '\0' &&
            (inherited == NULL || strcmp(text, inherited) != 0)) {
            return CONFIG_FAIL(entry, entry->place,
                               "%s is read into the field that it refers to, so it cannot have "
                               "its own %s; give it an id",
                               config_label(entry).text, CHANGES[i]);
        }
    }
    return EKMAN_OK;
}

static ekman_status reject_combination(const struct input *input, const struct config_node *node,
                                       const char *name, const char *reason)
{
    return CONFIG_FAIL(node, config_place_of(node, name),
                       "%s is read from '%s' %s, so %s does not apply to it",
                       config_label(input->entry).text, input->series.name, reason, name);
}

static ekman_status read_pacing(struct input *input)
{
    const struct config_node *file = input->series.file;
    const struct config_node *entry = input->entry;
    const enum operation operation = timing_operation(entry, OPERATION_INSTANT);
    input->pacing = operation == OPERATION_ONCE               ? PACING_ONCE
                    : config_get(file, "output_freq") == NULL ? PACING_DATES
                    : operation == OPERATION_INSTANT          ? PACING_INSTANTS
                                                              : PACING_PERIODS;
    input->is_cyclic = config_flag(file, "cyclic", false);
    input->interpolates =
        config_is(entry, "time_interpolation", "linear") && input->pacing != PACING_ONCE;
    input->record_offset = config_integer(file, "record_offset", 0);

    if (input->record_offset < 0) {
        return CONFIG_FAIL(file, config_place_of(file, "record_offset"),
                           "the record_offset of %s cannot be negative", config_label(file).text);
    }
    if (input->pacing == PACING_ONCE && own_value(entry, "time_interpolation") != NULL &&
        config_is(entry, "time_interpolation", "linear")) {
        return reject_combination(input, entry, "time_interpolation", "once");
    }
    if (input->pacing == PACING_DATES && input->record_offset != 0) {
        return reject_combination(input, file, "record_offset",
                                  "by its dates (it has no output_freq)");
    }
    if (input->is_cyclic && input->series.split != NULL) {
        return reject_combination(input, file, "cyclic",
                                  "and the files that follow it (split_freq)");
    }
    return EKMAN_OK;
}

const char *input_remap_attribute(const struct input *input)
{
    const struct weight_options *weights = &input->remap.weights;
    return config_get(input->entry, "method") != NULL && !input->copies ? "method"
           : input->remap.fills                                         ? "fill"
           : input->remap.no_limit                                      ? "limit"
           : weights->mode != WEIGHTS_COMPUTE                           ? "mode"
           : weights->writes                                            ? "write_weight"
                                                                        : NULL;
}

static ekman_status read_remapping(struct input *input)
{
    static const char *const NAMES[] = {"method", "fill", "limit", "mode", "write_weight"};
    const struct config_node *entry = input->entry;
    TRY(config_remap_options(entry, &input->remap));
    input->copies = input->remap.weights.method == NULL;
    input->has_own_method = own_value(entry, "method") != NULL;
    input->has_own_crs = own_value(input->series.file, "crs") != NULL;
    for (size_t k = 0; k < COUNT_OF(NAMES); k++) {
        input->has_own_remapping |= own_value(entry, NAMES[k]) != NULL;
    }

    const char *need =
        config_get(entry, "vector") != NULL ? "vector" : input_remap_attribute(input);
    if (input->copies && need != NULL) {
        return CONFIG_FAIL(entry, config_place_of(entry, "method"),
                           "%s: %s needs another method than copy", config_label(entry).text, need);
    }
    return EKMAN_OK;
}

static ekman_status add_input(struct graph *graph, struct input input, struct config_node *entry,
                              input_list *inputs)
{
    bool has_gap;
    TRY(graph_build_note_gap(graph, entry, &has_gap));
    if (has_gap) {
        return EKMAN_OK;
    }
    input.entry = entry;
    TRY(config_validate(entry));
    TRY(file_list_field_name(entry, &input.name));
    TRY(find_field(entry, &input));
    TRY(read_pacing(&input));
    if (config_is(input.series.file, "timeseries", "only both exclusive") &&
        config_flag(entry, "ts_enabled", false)) {
        return CONFIG_FAIL(entry, config_place_of(input.series.file, "timeseries"),
                           "timeseries is not supported for reading; give %s a <file> of its own",
                           config_label(entry).text);
    }
    TRY(read_remapping(&input));
    return LIST_ADD(graph->memory, *inputs, input);
}

static struct input *find_input(const input_list *inputs, const char *id)
{
    for (size_t i = 0; i < inputs->count; i++) {
        if (strcmp(inputs->items[i].field->id, id) == 0) {
            return &inputs->items[i];
        }
    }
    return NULL;
}

static const char *const DIRECTIONS[] = {"from_directions", "to_directions"};

static const char *problem_of_pair(const struct input *input, struct input *const pair[2])
{
    if (pair[0] == NULL || pair[1] == NULL || pair[0] == pair[1]) {
        return "it must name two fields that are read, as in \"u,v\"";
    }
    if (input != pair[0] && input != pair[1]) {
        return "the field is neither of them";
    }
    if (!config_same_vector(pair[0]->entry, pair[1]->entry)) {
        return "both need the same vector, from_directions and to_directions";
    }
    return input->remap.weights.method->rule == EKMAN_RULE_VOTE ? "its method is for classes"
                                                                : NULL;
}

static ekman_status find_partner(struct arena *scratch, const input_list *inputs,
                                 struct input *input)
{
    const struct config_node *entry = input->entry;
    const char *named = config_text(entry, "vector");
    for (int side = 0; side < 2; side++) {
        input->directions[side] = config_directions(config_get(entry, DIRECTIONS[side]));
        if (input->directions[side] == EKMAN_ALONG_GRID && named == NULL) {
            return CONFIG_FAIL(entry, config_place_of(entry, DIRECTIONS[side]),
                               "%s has %s, but no vector=\"u,v\" to say what it is part of",
                               config_label(entry).text, DIRECTIONS[side]);
        }
    }
    if (named == NULL) {
        return EKMAN_OK;
    }

    word_list ids = {0};
    struct input *pair[2] = {0};
    TRY(text_split(scratch, named, ", ", &ids));
    for (int k = 0; k < 2 && ids.count == 2; k++) {
        pair[k] = find_input(inputs, ids.items[k]);
    }
    const char *problem = problem_of_pair(input, pair);
    if (problem != NULL) {
        return CONFIG_FAIL(entry, config_place_of(entry, "vector"), "%s has vector=\"%s\", but %s",
                           config_label(entry).text, named, problem);
    }
    input->is_second = input == pair[1];
    input->partner = pair[!input->is_second];
    return EKMAN_OK;
}

ekman_status input_list_read(struct graph *graph, input_list *inputs)
{
    config_nodes files = {0};
    TRY(config_close(graph->context));
    TRY(file_list_enabled_files(graph, "read", &files));
    for (size_t f = 0; f < files.count; f++) {
        const struct config_node *file = files.items[f];
        const struct config_value *period = config_get(file, "output_freq");
        config_nodes fields = {0};
        char *name = NULL;
        TRY(file_list_enabled_fields(graph, file, &fields));
        if (fields.count > 0) {
            TRY(file_list_file_name(graph->memory, file, &name));
        }

        /* The name of a file that is read is often given with its extension. */
        char *suffix = name != NULL ? strrchr(name, '.') : NULL;
        if (suffix != NULL && strcmp(suffix, ".nc") == 0) {
            *suffix = '\0';
        }
        struct input input = {
            .series = {.file = file, .name = name, .split = config_get(file, "split_freq")}};
        input.series.has_full_name = text_is_one_of(suffix, ".nc4 .nc3 .cdf .netcdf .h5 .hdf5");
        input.series.period = period != NULL ? period->duration : input.series.period;
        for (size_t i = 0; i < fields.count; i++) {
            TRY(add_input(graph, input, fields.items[i], inputs));
        }
    }
    for (size_t i = 0; i < inputs->count; i++) {
        TRY(find_partner(graph->runtime->scratch, inputs, &inputs->items[i]));
    }
    return EKMAN_OK;
}

static ekman_status set_clock(struct input *input, const struct clock *clock)
{
    struct output_file *series = &input->series;
    const struct config_value *offset = config_get(input->entry, "freq_offset");
    series->periods.clock = series->splits.clock = clock;
    if (input->pacing == PACING_INSTANTS || input->pacing == PACING_PERIODS) {
        TRY(clock_period(clock, series->file, "output_freq", series->period,
                         &series->periods.every));
    }
    if (series->split != NULL) {
        TRY(clock_period(clock, series->file, "split_freq", series->split->duration,
                         &series->splits.every));
    }
    input->records = series->periods;
    return offset != NULL ? clock_span(clock, input->entry, "freq_offset", offset->duration,
                                       &input->records.shift)
                          : EKMAN_OK;
}

ekman_status input_list_set_clock(const input_list *inputs, const struct clock *clock)
{
    for (size_t i = 0; i < inputs->count; i++) {
        TRY(set_clock(&inputs->items[i], clock));
    }
    return EKMAN_OK;
}

static bool is_used_by_input(const input_list *inputs, const struct config_value *value)
{
    bool used = false;
    for (size_t i = 0; i < inputs->count; i++) {
        used |= config_get(inputs->items[i].entry, value->name) == value;
    }
    return used;
}

static bool is_component(const struct graph *graph, const struct config_node *field)
{
    const struct field_nodes *nodes =
        field->number < graph->field_nodes.count ? graph->field_nodes.items[field->number] : NULL;
    return nodes != NULL && nodes->is_component;
}

/* Finds whether the vector="u,v" of `field` names the field `named`, which may be null. */
static ekman_status find_in_vector(const struct graph *graph, const struct config_node *field,
                                   const struct config_node *named, bool *is_found)
{
    word_list ids = {0};
    TRY(text_split(graph->runtime->scratch, config_text(field, "vector"), ", ", &ids));
    *is_found = false;
    for (size_t i = 0; i < ids.count && named != NULL && named->id != NULL; i++) {
        *is_found |= strcmp(ids.items[i], named->id) == 0;
    }
    return EKMAN_OK;
}

/* A group asks for a rotation of this output field, which only a remapping would carry out. */
static ekman_status reject_unrotated(const struct graph *graph, const input_list *inputs,
                                     const struct config_node *field)
{
    const struct config_value *given = config_get_near(field, "vector");
    bool refers_to_component;
    TRY(find_in_vector(graph, field, config_referent(field), &refers_to_component));
    if (given != NULL && refers_to_component && !is_component(graph, field) &&
        !is_used_by_input(inputs, given) &&
        config_directions(config_get(field, "from_directions")) !=
            config_directions(config_get(field, "to_directions"))) {
        return CONFIG_FAIL(field, field->place,
                           "%s would be written unrotated, since vector=\"%s\" applies only to "
                           "fields that <interpolate_domain> remaps",
                           config_label(field).text, given->text);
    }
    return EKMAN_OK;
}

static ekman_status reject_unused_options(const struct graph *graph, const input_list *inputs,
                                          const struct config_node *field)
{
    static const char VECTOR[] = "vector from_directions to_directions";
    static const char READING[] =
        "method fill mode weight_filename write_weight time_interpolation";

    /* On one of its own components, `vector` only describes the field. */
    bool names_itself;
    TRY(find_in_vector(graph, field, field, &names_itself));
    for (size_t i = 0; i < field->values.count; i++) {
        const struct config_value *value = &field->values.items[i];
        const bool is_lone_vector =
            text_is_one_of(value->name, VECTOR) && !names_itself && !is_component(graph, field);
        if ((is_lone_vector || text_is_one_of(value->name, READING)) && !value->is_reset &&
            !text_is_one_of(value->text, "none") && !is_used_by_input(inputs, value)) {
            return CONFIG_FAIL(
                field, value->place, "%s is not read from a file%s, so %s does not apply to it",
                config_label(field).text,
                is_lone_vector ? ", nor remapped as a vector by <interpolate_domain>" : "",
                value->name);
        }
    }
    return EKMAN_OK;
}

static ekman_status reject_overwriting(const input_list *inputs, const struct output_file *file)
{
    for (size_t i = 0; i < inputs->count; i++) {
        const struct output_file *read = &inputs->items[i].series;
        if (strcmp(read->name, file->name) == 0 && !read->has_full_name &&
            (read->split == NULL) == (file->split == NULL)) {
            return CONFIG_FAIL(file->file, file->file->place,
                               "'%s' would be written over, though the file on line %d reads it",
                               file->name, read->file->place.line);
        }
    }
    return EKMAN_OK;
}

static ekman_status reject_for_writing(const struct config_node *file, const char *name)
{
    return CONFIG_FAIL(file, config_place_of(file, name),
                       "%s is written, so %s does not apply to it", config_label(file).text, name);
}

ekman_status input_list_reject_unused(const struct graph *graph, const input_list *inputs,
                                      const output_files *written)
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        TRY(reject_unused_options(graph, inputs, graph->nodes.items[i]->field));
    }
    for (size_t f = 0; f < written->count; f++) {
        const struct output_file *file = &written->items[f];
        if (own_value(file->file, "cyclic") != NULL && config_flag(file->file, "cyclic", false)) {
            return reject_for_writing(file->file, "cyclic");
        }
        if (own_value(file->file, "crs") != NULL) {
            return reject_for_writing(file->file, "crs");
        }
        TRY(reject_overwriting(inputs, file));
        for (size_t i = 0; i < file->fields.count; i++) {
            TRY(reject_unused_options(graph, inputs, file->fields.items[i].field));
            TRY(reject_unrotated(graph, inputs, file->fields.items[i].field));
        }
    }
    return EKMAN_OK;
}

ekman_status input_list_describe(struct arena *arena, const struct input *input, char **text)
{
    const struct duration_text period = duration_text(input->series.period);
    const struct config_value *offset = config_get(input->entry, "freq_offset");
    TRY(input->pacing == PACING_ONCE       ? text_append(arena, text, "once")
        : input->pacing == PACING_DATES    ? text_append(arena, text, "by the file's dates")
        : input->pacing == PACING_INSTANTS ? text_append(arena, text, "every %s", period.text)
                                           : text_append(arena, text, "for each %s", period.text));
    if (input->record_offset > 0) {
        TRY(text_append(arena, text, " from record %" PRId64, input->record_offset));
    }
    if (offset != NULL) {
        TRY(text_append(arena, text, ", delayed by %s", duration_text(offset->duration).text));
    }
    if (input->partner != NULL) {
        TRY(text_append(arena, text, ", a vector with %s%s", input->partner->name,
                        input->directions[1] == EKMAN_ALONG_GRID ? " along the grid" : ""));
    }
    TRY(text_append(arena, text, "%s%s%s", input->is_cyclic ? ", in a cycle" : "",
                    input->interpolates ? ", interpolated in time" : "",
                    input->copies ? ", copied by index" : ""));
    const struct weight_options *weights = &input->remap.weights;
    if (config_get(input->entry, "method") != NULL && !input->copies) {
        TRY(text_append(arena, text, ", remapped by %s", weights->method->name));
    }
    if (weight_options_use_file(weights)) {
        TRY(text_append(arena, text, ", with weights in %s",
                        weights->path != NULL ? weights->path : "a file"));
    }
    return text_append(arena, text, "%s", input->remap.fills ? ", gaps filled" : "");
}
