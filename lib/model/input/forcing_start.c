/* Opening a context's inputs, and planning their way to its fields. */
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "comm/collective.h"
#include "flow/element/registry.h"
#include "grid/cells/fingerprint.h"
#include "model/input/domain_from_file.h"
#include "model/files/paths.h"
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
    const int64_t splits[] = {is_once ? 0 : timeline_split(input, graph->step + 1),
                              is_once ? 0 : timeline_split(input, graph->step)};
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

static ekman_status open_feed(struct supply_line *line, struct input *input)
{
    struct feed *feed;
    TRY(ALLOCATE(line->memory, feed, 1));
    *feed =
        (struct feed){.line = line,
                      .catalogue = {.input = input, .shelf = &line->shelf, .memory = line->memory},
                      .hinted.record = -1};
    input->feed = feed;
    TRY(find_first_file(line->graph, input, &feed->first_split));
    TRY(survey_variable(&line->survey, input, feed->first_split, &feed->fitting));
    return completion_take(&line->survey, input, &feed->fitting, &feed->completed);
}

static ekman_status refuse_idle_crs(const input_list *inputs, const struct input *input)
{
    const struct config_node *file = input->series.file;
    bool is_idle = input->has_own_crs;
    for (size_t i = 0; i < inputs->count; i++) {
        const struct input *other = &inputs->items[i];
        is_idle &= other->series.file != file || other->feed->fitting.crs == NULL;
    }
    return is_idle
               ? CONFIG_FAIL(file, config_place_of(file, "crs"),
                             "crs is for coordinates on a map, and what is read from %s has none",
                             input->feed->fitting.variable->dataset->path)
               : EKMAN_OK;
}

/* Ranks that read different things would meet in different collective calls. */
static ekman_status compare_inputs(const struct graph *graph, const input_list *inputs)
{
    uint64_t digest = fingerprint_integer(0, (uint64_t)graph->step);
    for (size_t i = 0; i < inputs->count; i++) {
        digest = fingerprint_text(fingerprint_text(digest, inputs->items[i].series.name),
                                  inputs->items[i].name);
    }
    return collective_check_same(graph->runtime, inputs->count > 0 ? (int64_t)(digest >> 1) : 0,
                                 "the files and fields that they read");
}

ekman_status supply_open(struct site *site, struct graph *graph, const input_list *inputs,
                         struct supply_line **line)
{
    *line = NULL;
    TRY(compare_inputs(graph, inputs));
    if (inputs->count == 0) {
        return EKMAN_OK;
    }

    /* Until it is bound, it goes with the scratch arena, and so its files close on a failure. */
    struct arena *memory;
    struct supply_line *made;
    TRY(arena_create(graph->runtime->scratch, &memory));
    TRY(ALLOCATE(memory, made, 1));
    *made = (struct supply_line){.memory = memory,
                                 .site = site,
                                 .graph = graph,
                                 .inputs = inputs,
                                 .shelf.runtime = graph->runtime,
                                 .survey = {.graph = graph, .shelf = &made->shelf}};
    TRY(arena_create(memory, &made->shelf.memory));
    TRY(arena_create(memory, &made->survey.memory));
    TRY(arena_create(memory, &made->survey.lasting));
    for (size_t i = 0; i < inputs->count; i++) {
        TRY(open_feed(made, &inputs->items[i]));
    }
    for (size_t i = 0; i < inputs->count; i++) {
        TRY(refuse_idle_crs(inputs, &inputs->items[i]));
    }
    *line = made;
    return supply_outline(graph, inputs);
}

/* XIOS unpacks by the XML alone, and Ekman by the file wherever that says how. */
static ekman_status find_packing(const struct input *input, const struct decoding *decoding)
{
    struct feed *feed = input->feed;
    const struct config_node *entry = input->entry;
    feed->scale = config_number(entry, "scale_factor", decoding->packed ? decoding->scale : 1);
    feed->offset = config_number(entry, "add_offset", decoding->packed ? decoding->offset : 0);
    if (!decoding->packed) {
        return EKMAN_OK;
    }
    if (fabs(feed->scale - decoding->scale) > SAME_PACKING * fabs(decoding->scale) ||
        fabs(feed->offset - decoding->offset) > SAME_PACKING * fabs(decoding->offset)) {
        return CONFIG_FAIL(entry, entry->place,
                           "%s has another scale_factor or add_offset than %s gives it",
                           config_label(entry).text, feed->fitting.variable->dataset->path);
    }
    feed->scale = 1;
    feed->offset = 0;
    return EKMAN_OK;
}

/* Counting ignores dates, as XIOS does, and that is not always meant. */
static ekman_status doubt_times(const struct input *input, const struct volume *volume,
                                struct input_survey *survey)
{
    static const char REMEDY[] = "without an output_freq they are read by their dates";
    const struct cadence *periods = &input->series.periods;
    const enum calendar own = input->feed->catalogue.calendar;
    if (own != periods->clock->calendar) {
        const bool is_dated = input->pacing == PACING_DATES;
        return is_dated || (periods->every.months == 0 && volume->count > 1)
                   ? text_add_line(survey->memory, &survey->warnings,
                                   "%s: its calendar is %s and the model's is %s, %s", volume->path,
                                   calendar_cf_name(own, MOMENT_MOST),
                                   calendar_cf_name(periods->clock->calendar, MOMENT_MOST),
                                   is_dated ? "so days that only the file has are passed over, and "
                                              "for those that it lacks the day before is read"
                                            : "and its records are counted regardless")
                   : EKMAN_OK;
    }
    if (input->pacing == PACING_INSTANTS && volume->bounds != NULL && volume->split == 0 &&
        volume->bounds[1] == cadence_at(periods, 1) && input->record_offset == 0 &&
        config_get(input->entry, "freq_offset") == NULL) {
        return text_add_line(
            survey->memory, &survey->warnings,
            "%s: its records are counted from step 0, though the first ends at "
            "%s; %s",
            volume->path, calendar_text(periods->clock->calendar, volume->bounds[1]).text, REMEDY);
    }
    return EKMAN_OK;
}

static ekman_status bind_feed(struct supply_line *line, const struct input *input)
{
    struct feed *feed = input->feed;
    struct input_survey *survey = &line->survey;
    const struct space *space = input->source->space;
    const struct volume *volume;
    struct decoding decoding;
    TRY(fitting_pair_space(&feed->fitting, input));
    TRY(fitting_check_axes(&feed->fitting, input, survey->memory, &survey->warnings));
    TRY(decode_prepare(feed->fitting.variable, DECODE_DATA, &decoding));
    TRY(find_packing(input, &decoding));

    feed->catalogue.layout = fitting_layout(&feed->fitting, space);
    TRY(catalogue_get(&feed->catalogue, feed->first_split, &volume));
    if (volume->count == 0) {
        return FAIL(arena_fault(line->memory), volume->fault.status, "%s", volume->fault.message);
    }
    TRY(doubt_times(input, volume, survey));

    /* A later file of a series may be stored more precisely. */
    feed->has_floats =
        decoding.type == OUTPUT_FLOAT && !decoding.packed && input->series.split == NULL;
    return route_plan(survey, input, &feed->fitting, &line->gangways, &feed->route);
}

/* A vector's first component plans for both. */
static ekman_status pair_feed(struct supply_line *line, const struct input *input)
{
    if (input->partner == NULL || input->is_second) {
        return EKMAN_OK;
    }
    struct route *pair[] = {&input->feed->route, &input->partner->feed->route};
    return route_pair(&line->survey, &line->gangways, pair);
}

static ekman_status add_track(struct supply_line *line, const struct input *input)
{
    struct feed *feed = input->feed;
    const struct track track = {.variable = input->name,
                                .layout = feed->catalogue.layout,
                                .levels = input->source->space->levels,
                                .type = feed->has_floats ? EKMAN_FLOAT : EKMAN_DOUBLE};
    return inlet_add(line->inlet, track, distribution_block(feed->route.gangways[0]->blocks),
                     &feed->track);
}

/* The fields of one file often earn the same warning. */
static void tell_warnings(const struct supply_line *line)
{
    const word_list *warnings = &line->survey.warnings;
    for (size_t i = 0; i < warnings->count && line->graph->runtime->rank == 0; i++) {
        size_t first = 0;
        while (strcmp(warnings->items[first], warnings->items[i]) != 0) {
            first++;
        }
        if (first == i) {
            site_tell(line->site, EKMAN_EVENT_WARNING, "%s", warnings->items[i]);
        }
    }
}

ekman_status supply_bind(struct supply_line *line)
{
    if (line == NULL) {
        return EKMAN_OK;
    }
    const input_list *inputs = line->inputs;
    TRY(inlet_create(line->site, &line->shelf, line->memory, &line->inlet));
    for (size_t i = 0; i < inputs->count; i++) {
        TRY(bind_feed(line, &inputs->items[i]));
    }
    for (size_t i = 0; i < inputs->count; i++) {
        TRY(pair_feed(line, &inputs->items[i]));
    }
    for (size_t i = 0; i < inputs->count; i++) {
        const struct input *input = &inputs->items[i];
        TRY(add_track(line, input));
        if (input->feed->completed != NULL) {
            TRY(completion_publish(input->feed->completed, space_domain(input->source->space),
                                   line->survey.memory));
        }
    }
    tell_warnings(line);
    arena_destroy(line->survey.memory);
    arena_adopt(line->graph->memory, line->memory);
    return inlet_start(line->inlet);
}
