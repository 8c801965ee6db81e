/* Opening a context's inputs, and planning their way to its fields. */
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "comm/collective.h"
#include "flow/element/registry.h"
#include "grid/cells/fingerprint.h"
#include "model/files/paths.h"
#include "model/input/domain_from_file.h"
#include "model/input/forcing_internal.h"

/* Relative; a file has the packing of floats as floats. */
static const double SAME_PACKING = 1e-6;

/* Collective. */
static ekman_status is_there(const struct graph *graph, const struct output_file *series,
                             int64_t split, bool *exists)
{
    char *path;
    struct stat facts;
    TRY(paths_make(graph->runtime->scratch, series, split, &path));
    int64_t found = graph->runtime->rank == 0 && stat(path, &facts) == 0 && S_ISREG(facts.st_mode);
    TRY(collective_max(graph->runtime, &found, 1));
    *exists = found;
    return EKMAN_OK;
}

/* That of the next step; or of this one, if a run is continued past its last file. Some models name
 * their files without any extension. */
static ekman_status find_first_file(const struct graph *graph, struct input *input, int64_t *split)
{
    const bool is_once = input->pacing == PACING_ONCE;
    const int64_t splits[] = {is_once ? 0 : record_select_split(input, graph->step + 1),
                              is_once ? 0 : record_select_split(input, graph->step)};
    struct output_file series = input->series;
    bool exists = false;
    for (int attempt = 0; attempt < 4 && !exists; attempt++) {
        series.is_named_whole |= attempt >= 2;
        *split = splits[attempt % 2];
        TRY(is_there(graph, &series, *split, &exists));
    }
    *split = exists ? *split : splits[0];
    input->series.is_named_whole |= exists && series.is_named_whole;
    return EKMAN_OK;
}

static ekman_status open_forcing_field(struct forcing *line, struct input *input)
{
    struct forcing_field *forcing_field;
    TRY(ALLOCATE(line->memory, forcing_field, 1));
    *forcing_field = (struct forcing_field){
        .line = line,
        .file_index = {.input = input, .datasets = &line->datasets, .memory = line->memory},
        .hinted.record = -1};
    input->forcing_field = forcing_field;
    TRY(find_first_file(line->graph, input, &forcing_field->first_split));
    TRY(metadata_cache_variable(&line->metadata, input, forcing_field->first_split,
                                &forcing_field->match));
    return domain_from_file_take(&line->metadata, input, &forcing_field->match,
                                 &forcing_field->completed);
}

static ekman_status refuse_idle_crs(const input_list *inputs, const struct input *input)
{
    const struct config_node *file = input->series.file;
    bool is_idle = input->has_own_crs;
    for (size_t i = 0; i < inputs->count; i++) {
        const struct input *other = &inputs->items[i];
        is_idle &= other->series.file != file || other->forcing_field->match.crs == NULL;
    }
    return is_idle
               ? CONFIG_FAIL(file, config_place_of(file, "crs"),
                             "crs is for coordinates on a map, and what is read from %s has none",
                             input->forcing_field->match.variable->dataset->path)
               : EKMAN_OK;
}

/* Ranks that read different things would meet in different collective calls. */
static ekman_status compare_inputs(const struct graph *graph, const input_list *inputs)
{
    uint64_t digest = hash_integer(0, (uint64_t)graph->step);
    for (size_t i = 0; i < inputs->count; i++) {
        digest = hash_text(hash_text(digest, inputs->items[i].series.name), inputs->items[i].name);
    }
    return collective_check_same(graph->runtime, inputs->count > 0 ? (int64_t)(digest >> 1) : 0,
                                 "the files and fields that they read");
}

ekman_status forcing_open(struct cluster *cluster, struct graph *graph, const input_list *inputs,
                          struct forcing **line)
{
    *line = NULL;
    TRY(compare_inputs(graph, inputs));
    if (inputs->count == 0) {
        return EKMAN_OK;
    }

    /* Until it is bound, it goes with the scratch arena, and so its files close on a failure. */
    struct arena *memory;
    struct forcing *made;
    TRY(arena_create(graph->runtime->scratch, &memory));
    TRY(ALLOCATE(memory, made, 1));
    *made = (struct forcing){.memory = memory,
                             .cluster = cluster,
                             .graph = graph,
                             .inputs = inputs,
                             .datasets.runtime = graph->runtime,
                             .metadata = {.graph = graph, .datasets = &made->datasets}};
    TRY(arena_create(memory, &made->datasets.memory));
    TRY(arena_create(memory, &made->metadata.memory));
    TRY(arena_create(memory, &made->metadata.lasting));
    for (size_t i = 0; i < inputs->count; i++) {
        TRY(open_forcing_field(made, &inputs->items[i]));
    }
    for (size_t i = 0; i < inputs->count; i++) {
        TRY(refuse_idle_crs(inputs, &inputs->items[i]));
    }
    *line = made;
    return forcing_resolve(graph, inputs);
}

/* XIOS unpacks by the XML alone, and Ekman by the file wherever that says how. */
static ekman_status find_packing(const struct input *input, const struct decoding *decoding)
{
    struct forcing_field *forcing_field = input->forcing_field;
    const struct config_node *entry = input->entry;
    forcing_field->scale =
        config_number(entry, "scale_factor", decoding->packed ? decoding->scale : 1);
    forcing_field->offset =
        config_number(entry, "add_offset", decoding->packed ? decoding->offset : 0);
    if (!decoding->packed) {
        return EKMAN_OK;
    }
    if (fabs(forcing_field->scale - decoding->scale) > SAME_PACKING * fabs(decoding->scale) ||
        fabs(forcing_field->offset - decoding->offset) > SAME_PACKING * fabs(decoding->offset)) {
        return CONFIG_FAIL(entry, entry->place,
                           "%s has another scale_factor or add_offset than %s gives it",
                           config_label(entry).text, forcing_field->match.variable->dataset->path);
    }
    forcing_field->scale = 1;
    forcing_field->offset = 0;
    return EKMAN_OK;
}

/* Counting ignores dates, as XIOS does, and that is not always meant. */
static ekman_status doubt_times(const struct input *input, const struct series_file *series_file,
                                struct metadata_cache *metadata)
{
    static const char REMEDY[] = "without an output_freq they are read by their dates";
    const struct cadence *periods = &input->series.periods;
    const enum calendar own = input->forcing_field->file_index.calendar;
    if (own != periods->clock->calendar) {
        const bool is_dated = input->pacing == PACING_DATES;
        return is_dated || (periods->every.months == 0 && series_file->count > 1)
                   ? text_add_line(metadata->memory, &metadata->warnings,
                                   "%s: its calendar is %s and the model's is %s, %s",
                                   series_file->path, calendar_cf_name(own, MOMENT_MAX),
                                   calendar_cf_name(periods->clock->calendar, MOMENT_MAX),
                                   is_dated ? "so days that only the file has are passed over, and "
                                              "for those that it lacks the day before is read"
                                            : "and its records are counted regardless")
                   : EKMAN_OK;
    }
    if (input->pacing == PACING_INSTANTS && series_file->bounds != NULL &&
        series_file->split == 0 && series_file->bounds[1] == cadence_at(periods, 1) &&
        input->record_offset == 0 && config_get(input->entry, "freq_offset") == NULL) {
        return text_add_line(metadata->memory, &metadata->warnings,
                             "%s: its records are counted from step 0, though the first ends at "
                             "%s; %s",
                             series_file->path,
                             calendar_text(periods->clock->calendar, series_file->bounds[1]).text,
                             REMEDY);
    }
    return EKMAN_OK;
}

static ekman_status set_up_forcing_field(struct forcing *line, const struct input *input)
{
    struct forcing_field *forcing_field = input->forcing_field;
    struct metadata_cache *metadata = &line->metadata;
    const struct field_grid *field_grid = input->source->field_grid;
    const struct series_file *series_file;
    struct decoding decoding;
    TRY(dimension_match_pair_field_grid(&forcing_field->match, input));
    TRY(dimension_match_check_axes(&forcing_field->match, input, metadata->memory,
                                   &metadata->warnings));
    TRY(decode_prepare(forcing_field->match.variable, DECODE_DATA, &decoding));
    TRY(find_packing(input, &decoding));

    forcing_field->file_index.roles = dimension_match_roles(&forcing_field->match, field_grid);
    TRY(file_index_get(&forcing_field->file_index, forcing_field->first_split, &series_file));
    if (series_file->count == 0) {
        return fault_copy(arena_fault(line->memory), &series_file->fault);
    }
    TRY(doubt_times(input, series_file, metadata));

    /* A later file of a series may be stored more precisely. */
    forcing_field->has_floats =
        decoding.type == NC_FILE_FLOAT && !decoding.packed && input->series.split == NULL;
    return input_vector_plan(metadata, input, &forcing_field->match, &line->input_remaps,
                             &forcing_field->vector_input);
}

/* A vector's first component plans for both. */
static ekman_status pair_forcing_field(struct forcing *line, const struct input *input)
{
    if (input->partner == NULL || input->is_second) {
        return EKMAN_OK;
    }
    struct input_vector *pair[] = {&input->forcing_field->vector_input,
                                   &input->partner->forcing_field->vector_input};
    return input_vector_pair(&line->metadata, &line->input_remaps, pair);
}

static ekman_status add_read_variable(struct forcing *line, const struct input *input)
{
    struct forcing_field *forcing_field = input->forcing_field;
    const struct read_variable read_variable = {.variable = input->name,
                                                .roles = forcing_field->file_index.roles,
                                                .levels = input->source->field_grid->levels,
                                                .type = forcing_field->has_floats ? EKMAN_FLOAT
                                                                                  : EKMAN_DOUBLE};
    return read_client_add(line->read_client, read_variable,
                           forcing_field->vector_input.input_remaps[0]->block,
                           &forcing_field->read_variable);
}

/* The fields of one file often earn the same warning. */
static void log_warnings(const struct forcing *line)
{
    const word_list *warnings = &line->metadata.warnings;
    for (size_t i = 0; i < warnings->count && line->graph->runtime->rank == 0; i++) {
        size_t first = 0;
        while (strcmp(warnings->items[first], warnings->items[i]) != 0) {
            first++;
        }
        if (first == i) {
            cluster_log(line->cluster, EKMAN_EVENT_WARNING, "%s", warnings->items[i]);
        }
    }
}

ekman_status forcing_setup(struct forcing *line)
{
    if (line == NULL) {
        return EKMAN_OK;
    }
    const input_list *inputs = line->inputs;
    TRY(read_client_create(line->cluster, &line->datasets, line->memory, &line->read_client));
    for (size_t i = 0; i < inputs->count; i++) {
        TRY(set_up_forcing_field(line, &inputs->items[i]));
    }
    for (size_t i = 0; i < inputs->count; i++) {
        TRY(pair_forcing_field(line, &inputs->items[i]));
    }
    for (size_t i = 0; i < inputs->count; i++) {
        const struct input *input = &inputs->items[i];
        TRY(add_read_variable(line, input));
        if (input->forcing_field->completed != NULL) {
            TRY(domain_from_file_publish(input->forcing_field->completed,
                                         field_grid_domain(input->source->field_grid),
                                         line->metadata.memory));
        }
    }
    log_warnings(line);
    arena_destroy(line->metadata.memory);
    arena_adopt(line->graph->memory, line->memory);
    return read_client_start(line->read_client);
}
