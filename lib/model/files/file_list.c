/* Lists the enabled files and fields of a context, and makes a file for each time series. */
#include "model/files/file_list.h"

#include <string.h>

#include "flow/graph/build.h"

/* These are XIOS's defaults for the attributes level and output_level. */
enum {
    DEFAULT_LEVEL = 1,
    DEFAULT_OUTPUT_LEVEL = 5,
};

ekman_status file_list_enabled_files(struct graph *graph, const char *mode, config_nodes *files)
{
    config_nodes all = {0};
    TRY(config_list(graph->memory, config_find(graph->context, "file_definition", NULL), "file",
                    &all));
    for (size_t i = 0; i < all.count; i++) {
        const char *its_mode = config_is(all.items[i], "mode", "read") ? "read" : "write";
        if (config_flag(all.items[i], "enabled", true) && strcmp(its_mode, mode) == 0) {
            TRY(LIST_ADD(graph->memory, *files, all.items[i]));
        }
    }
    return EKMAN_OK;
}

ekman_status file_list_enabled_fields(struct graph *graph, const struct config_node *file,
                                      config_nodes *fields)
{
    config_nodes all = {0};
    TRY(config_list(graph->memory, file, "field", &all));
    const int64_t max = config_integer(file, "output_level", DEFAULT_OUTPUT_LEVEL);
    for (size_t i = 0; i < all.count; i++) {
        if (config_flag(all.items[i], "enabled", true) &&
            config_integer(all.items[i], "level", DEFAULT_LEVEL) <= max) {
            TRY(LIST_ADD(graph->memory, *fields, all.items[i]));
        }
    }

    /* A group with an unknown group_ref has no field to report that, so it is reported here. */
    if (file->broken != NULL && graph->notes != NULL) {
        const struct config_value *reference = config_get_near(file->broken, "group_ref");
        struct config_node *group;
        TRY(graph_build_look_up(graph, "field_group", reference->text, reference->place, &group));
        if (group == NULL) {
            return EKMAN_OK;
        }
    }
    return fields->count > 0 || file->broken != NULL ? config_validate(file) : EKMAN_OK;
}

ekman_status file_list_file_name(struct arena *arena, const struct config_node *file, char **name)
{
    const char *stem = config_text(file, "name") != NULL ? config_text(file, "name") : file->id;
    const char *suffix = config_text(file, "name_suffix");
    if (stem == NULL) {
        return CONFIG_FAIL(file, file->place, "a file has neither a name nor an id");
    }
    *name = NULL;
    return text_append(arena, name, "%s%s", stem, suffix != NULL ? suffix : "");
}

ekman_status file_list_field_name(const struct config_node *field, const char **name)
{
    *name = config_text(field, "name");
    *name = *name != NULL ? *name : field->id;
    *name = *name != NULL ? *name : config_text(field, "field_ref");
    return *name != NULL ? EKMAN_OK
                         : CONFIG_FAIL(field, field->place, "a field has no name, id or field_ref");
}

static ekman_status add_field(struct graph *graph, struct output_file *file,
                              struct config_node *field)
{
    struct output_field added = {.field = field};
    struct timing timing;
    bool has_gap;
    TRY(file_list_field_name(field, &added.name));
    for (size_t i = 0; i < file->fields.count; i++) {
        if (strcmp(file->fields.items[i].name, added.name) == 0) {
            return CONFIG_FAIL(field, field->place,
                               "file '%s' has two fields named '%s'; the other is on line %d",
                               file->name, added.name, file->fields.items[i].field->place.line);
        }
    }

    TRY(graph_build_note_gap(graph, field, &has_gap));
    if (has_gap) {
        return EKMAN_OK;
    }
    TRY(config_validate(field));
    TRY(timing_read(field, file->period, &timing));
    TRY(graph_build_over_time(graph, field, &timing, &added.node));
    return LIST_ADD(graph->memory, file->fields, added);
}

static bool have_same_paths(const struct output_file *file, const struct output_file *other)
{
    return strcmp(other->name, file->name) == 0 &&
           (file->split == NULL || other->split == NULL
                ? file->split == other->split
                : strcmp(duration_text(file->split->duration).text,
                         duration_text(other->split->duration).text) == 0);
}

static ekman_status add_file(struct graph *graph, output_files *files, struct output_file file)
{
    if (file.fields.count == 0) {
        return EKMAN_OK;
    }

    /* Without a model, a name may hold placeholders such as @expname@, which it would replace. */
    const bool is_final = graph->notes == NULL || strchr(file.name, '@') == NULL;
    for (size_t i = 0; is_final && i < files->count; i++) {
        if (have_same_paths(&file, &files->items[i])) {
            return CONFIG_FAIL(file.file, file.file->place,
                               "two files are named '%s'; the other is on line %d", file.name,
                               files->items[i].file->place.line);
        }
    }
    return LIST_ADD(graph->memory, *files, file);
}

static ekman_status add_time_series(struct graph *graph, output_files *files,
                                    struct output_file file, struct config_node *field)
{
    const char *prefix = config_text(file.file, "ts_prefix");
    const struct config_value *split = config_get(field, "ts_split_freq");
    const char *field_name;
    char *name = NULL;
    TRY(file_list_field_name(field, &field_name));
    TRY(text_append(graph->memory, &name, "%s_%s", prefix != NULL ? prefix : file.name,
                    field_name));
    file.name = name;
    file.split = split != NULL ? split : file.split;
    file.is_time_series = true;
    TRY(add_field(graph, &file, field));
    return add_file(graph, files, file);
}

static ekman_status resolve_file(struct graph *graph, const struct config_node *node,
                                 output_files *files)
{
    config_nodes fields = {0};
    TRY(file_list_enabled_fields(graph, node, &fields));
    if (fields.count == 0) {
        return EKMAN_OK;
    }

    char *name;
    TRY(file_list_file_name(graph->memory, node, &name));
    const struct config_value *period = config_get(node, "output_freq");
    if (period == NULL) {
        return CONFIG_FAIL(node, node->place, "%s has no output_freq", config_label(node).text);
    }
    if (config_integer(node, "record_offset", 0) != 0) {
        return CONFIG_FAIL(node, config_place_of(node, "record_offset"),
                           "record_offset is not built for files that are written; use append");
    }

    const struct output_file empty = {.file = node,
                                      .name = name,
                                      .period = period->duration,
                                      .split = config_get(node, "split_freq")};
    struct output_file whole = empty;
    for (size_t i = 0; i < fields.count; i++) {
        const bool has_series = config_is(node, "timeseries", "only both exclusive") &&
                                config_flag(fields.items[i], "ts_enabled", false);
        if (has_series) {
            TRY(add_time_series(graph, files, empty, fields.items[i]));
        }
        if (!config_is(node, "timeseries", has_series ? "only exclusive" : "only")) {
            TRY(add_field(graph, &whole, fields.items[i]));
        }
    }
    return add_file(graph, files, whole);
}

ekman_status file_list_resolve(struct graph *graph, output_files *files)
{
    config_nodes nodes = {0};
    TRY(file_list_enabled_files(graph, "write", &nodes));
    for (size_t i = 0; i < nodes.count; i++) {
        TRY(resolve_file(graph, nodes.items[i], files));
    }
    return EKMAN_OK;
}

static ekman_status set_clock(struct output_file *file, const struct clock *clock)
{
    const struct config_value *sync = config_get(file->file, "sync_freq");
    file->periods.clock = clock;
    TRY(clock_period(clock, file->file, "output_freq", file->period, &file->periods.every));
    if (file->split != NULL) {
        file->splits.clock = clock;
        TRY(clock_period(clock, file->file, "split_freq", file->split->duration,
                         &file->splits.every));
    }
    if (sync != NULL) {
        /* A sync that is more frequent than the steps comes after each. */
        struct span *every = &file->syncs.every;
        file->syncs.clock = clock;
        TRY(clock_span(clock, file->file, "sync_freq", sync->duration, every));
        *every = every->months > 0 ? (struct span){every->months, MAX(every->rest, 0)}
                                   : (struct span){0, MAX(every->rest, clock->step)};
    }
    return EKMAN_OK;
}

ekman_status file_list_set_clock(const output_files *files, const struct clock *clock)
{
    for (size_t i = 0; i < files->count; i++) {
        TRY(set_clock(&files->items[i], clock));
    }
    return EKMAN_OK;
}
