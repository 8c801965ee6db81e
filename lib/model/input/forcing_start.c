/* Opening the files that a context reads, and planning how their records reach its fields. */
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "comm/collective.h"
#include "grid/cells/fingerprint.h"
#include "model/files/paths.h"
#include "model/input/domain_from_file.h"
#include "model/input/forcing_internal.h"

/* The relative difference within which two packings are equal: a file may store them as floats. */
static const double SAME_PACKING = 1e-6;

/* Collective. */
static ekman_status file_exists(const struct graph *graph, const struct output_file *series,
                                int64_t split, bool *exists)
{
    char *path;
    struct stat status;
    TRY(paths_make(graph->runtime->scratch, series, split, &path));
    int64_t found =
        graph->runtime->rank == 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    TRY(collective_max(graph->runtime, &found, 1));
    *exists = found;
    return EKMAN_OK;
}

/* The first file is that of the next step, or that of this step if a run is continued past its
 * last file. Each is tried without an extension too, since some models name their files so. */
static ekman_status find_first_file(const struct graph *graph, struct input *input, int64_t *split)
{
    const bool is_once = input->pacing == PACING_ONCE;
    const int64_t splits[] = {is_once ? 0 : record_select_split(input, graph->step + 1),
                              is_once ? 0 : record_select_split(input, graph->step)};
    struct output_file series = input->series;
    bool exists = false;
    for (int attempt = 0; attempt < 4 && !exists; attempt++) {
        series.has_full_name |= attempt >= 2;
        *split = splits[attempt % 2];
        TRY(file_exists(graph, &series, *split, &exists));
    }
    *split = exists ? *split : splits[0];
    input->series.has_full_name |= exists && series.has_full_name;
    return EKMAN_OK;
}

static ekman_status open_field(struct forcing *forcing, struct input *input)
{
    struct forcing_field *field;
    TRY(ALLOCATE(forcing->memory, field, 1));
    *field = (struct forcing_field){
        .forcing = forcing,
        .file_index = {.input = input, .datasets = &forcing->datasets, .memory = forcing->memory},
        .contribution_count = 1,
        .hinted.record = -1};
    input->forcing_field = field;
    TRY(find_first_file(forcing->graph, input, &field->first_split));
    TRY(metadata_cache_variable(&forcing->metadata, input, field->first_split, &field->match));
    return domain_from_file_complete(&forcing->metadata, input, &field->match, &field->completed);
}

static ekman_status reject_unused_crs(const input_list *inputs, const struct input *input)
{
    const struct config_node *file = input->series.file;
    bool is_unused = input->has_own_crs;
    for (size_t i = 0; i < inputs->count; i++) {
        const struct input *other = &inputs->items[i];
        is_unused &= other->series.file != file || other->forcing_field->match.crs == NULL;
    }
    return is_unused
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
                          struct forcing **forcing)
{
    *forcing = NULL;
    TRY(compare_inputs(graph, inputs));
    if (inputs->count == 0) {
        return EKMAN_OK;
    }

    /* Until it is set up, it belongs to the scratch arena, so that a failure closes its files. */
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
    TRY(arena_create(memory, &made->companion_memory));
    TRY(arena_create(memory, &made->metadata.memory));
    TRY(arena_create(memory, &made->metadata.context_memory));
    for (size_t i = 0; i < inputs->count; i++) {
        TRY(open_field(made, &inputs->items[i]));
    }
    for (size_t i = 0; i < inputs->count; i++) {
        TRY(reject_unused_crs(inputs, &inputs->items[i]));
    }
    *forcing = made;
    return forcing_resolve(graph, inputs);
}

/* XIOS unpacks only as the XML says. Ekman follows the file's own attributes, if it has them. */
static ekman_status find_packing(const struct input *input, const struct decoding *decoding)
{
    struct forcing_field *field = input->forcing_field;
    const struct config_node *entry = input->entry;
    field->scale = config_number(entry, "scale_factor", decoding->packed ? decoding->scale : 1);
    field->offset = config_number(entry, "add_offset", decoding->packed ? decoding->offset : 0);
    if (!decoding->packed) {
        return EKMAN_OK;
    }
    if (fabs(field->scale - decoding->scale) > SAME_PACKING * fabs(decoding->scale) ||
        fabs(field->offset - decoding->offset) > SAME_PACKING * fabs(decoding->offset)) {
        return CONFIG_FAIL(entry, entry->place,
                           "%s has another scale_factor or add_offset than %s gives it",
                           config_label(entry).text, field->match.variable->dataset->path);
    }
    field->scale = 1;
    field->offset = 0;
    return EKMAN_OK;
}

/* Counting records ignores their dates, as XIOS does, and that is not always what is meant. */
static ekman_status warn_of_times(const struct input *input, const struct series_file *file,
                                  struct metadata_cache *metadata)
{
    static const char ADVICE[] = "without an output_freq they are read by their dates";
    const struct cadence *periods = &input->series.periods;
    const enum calendar own = input->forcing_field->file_index.calendar;
    if (own != periods->clock->calendar) {
        const bool is_dated = input->pacing == PACING_DATES;
        return is_dated || (periods->every.months == 0 && file->count > 1)
                   ? text_add_line(metadata->memory, &metadata->warnings,
                                   "%s: its calendar is %s and the model's is %s, %s", file->path,
                                   calendar_cf_name(own, MOMENT_MAX),
                                   calendar_cf_name(periods->clock->calendar, MOMENT_MAX),
                                   is_dated
                                       ? "so days that only the file has are skipped, and "
                                         "for those that it does not have, the day before is read"
                                       : "and its records are counted regardless")
                   : EKMAN_OK;
    }
    if (input->pacing == PACING_INSTANTS && file->bounds != NULL && file->split == 0 &&
        file->bounds[1] == cadence_at(periods, 1) && input->record_offset == 0 &&
        config_get(input->entry, "freq_offset") == NULL) {
        return text_add_line(metadata->memory, &metadata->warnings,
                             "%s: its records are counted from step 0, though the first ends at "
                             "%s; %s",
                             file->path,
                             calendar_text(periods->clock->calendar, file->bounds[1]).text, ADVICE);
    }
    return EKMAN_OK;
}

static ekman_status set_up_field(struct forcing *forcing, const struct input *input)
{
    struct forcing_field *field = input->forcing_field;
    struct metadata_cache *metadata = &forcing->metadata;
    const struct field_grid *field_grid = input->source->field_grid;
    const struct series_file *file;
    struct decoding decoding;
    TRY(dimension_match_field_grid(&field->match, input));
    TRY(dimension_match_check_axes(&field->match, input, metadata->memory, &metadata->warnings));
    TRY(decode_prepare(field->match.variable, DECODE_DATA, &decoding));
    TRY(find_packing(input, &decoding));

    field->file_index.roles = dimension_match_roles(&field->match, field_grid);
    TRY(file_index_get(&field->file_index, field->first_split, &file));
    if (file->count == 0) {
        return fault_copy(arena_fault(forcing->memory), &file->fault);
    }
    TRY(warn_of_times(input, file, metadata));

    /* A later file of a series may be stored more precisely. */
    field->has_floats =
        decoding.type == NC_FILE_FLOAT && !decoding.packed && input->series.split == NULL;
    const struct input_remap_request request = {input, &field->match, field_grid, false};
    return input_treatment_plan(&request, &field->remaps[0]);
}

static ekman_status add_read_variable(struct forcing *forcing, const struct input *input)
{
    struct forcing_field *field = input->forcing_field;
    const struct read_variable read_variable = {.variable = input->name,
                                                .roles = field->file_index.roles,
                                                .levels = input->source->field_grid->levels,
                                                .type =
                                                    field->has_floats ? EKMAN_FLOAT : EKMAN_DOUBLE};
    return read_client_add(forcing->read_client, read_variable, input_remap_cells(field->remaps[0]),
                           &field->read_variable);
}

/* The fields of one file often cause the same warning, which is logged once. */
static void log_warnings(const struct forcing *forcing)
{
    const word_list *warnings = &forcing->metadata.warnings;
    for (size_t i = 0; i < warnings->count && forcing->graph->runtime->rank == 0; i++) {
        size_t first = 0;
        while (strcmp(warnings->items[first], warnings->items[i]) != 0) {
            first++;
        }
        if (first == i) {
            cluster_log(forcing->cluster, EKMAN_EVENT_WARNING, "%s", warnings->items[i]);
        }
    }
}

ekman_status forcing_setup(struct forcing *forcing)
{
    if (forcing == NULL) {
        return EKMAN_OK;
    }
    const input_list *inputs = forcing->inputs;
    TRY(read_client_create(forcing->cluster, &forcing->datasets, forcing->memory,
                           &forcing->read_client));
    for (size_t i = 0; i < inputs->count; i++) {
        TRY(set_up_field(forcing, &inputs->items[i]));
    }
    for (size_t i = 0; i < inputs->count; i++) {
        if (inputs->items[i].partner != NULL && !inputs->items[i].is_second) {
            TRY(input_vector_set_up(&inputs->items[i]));
        }
    }
    for (size_t i = 0; i < inputs->count; i++) {
        const struct input *input = &inputs->items[i];
        TRY(add_read_variable(forcing, input));
        if (input->forcing_field->completed != NULL) {
            TRY(domain_from_file_publish(input->forcing_field->completed,
                                         field_grid_domain(input->source->field_grid),
                                         forcing->metadata.memory));
        }
    }
    log_warnings(forcing);
    arena_destroy(forcing->metadata.memory);
    arena_adopt(forcing->graph->memory, forcing->memory);
    return read_client_start(forcing->read_client);
}
