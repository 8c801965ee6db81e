/* Each input's feed holds the one or two records that the current step needs. */
#include "model/supply.h"

#include <math.h>
#include <netcdf.h>
#include <string.h>
#include <sys/stat.h>

#include "comm/collective.h"
#include "flow/outline.h"
#include "flow/recipe.h"
#include "grid/fingerprint.h"
#include "model/paths.h"
#include "model/route.h"
#include "model/timeline.h"
#include "server/inlet.h"

/* Relative; a file has the packing of floats as floats. */
static const double SAME_PACKING = 1e-6;

struct held {
    struct bookmark mark;
    struct loan *shares[2]; /* as in model/route.h; null if none is held */
};

struct feed {
    struct supply_line *line;
    struct catalogue catalogue;
    struct route route;
    int track;
    double scale; /* that the XML gives, and the file does not */
    double offset;

    /* While the context starts: */
    int64_t first_split;
    bool has_floats;
    struct fitting fitting;
    struct config_node *completed; /* the domain, if it took anything from the file */

    struct choice choice;
    enum supply supply;
    struct held held[2];
    struct bookmark hinted; /* its record is -1 if there is none */
    bool has_warned;
};

struct supply_line {
    struct arena *memory;
    struct site *site;
    struct graph *graph;
    const input_list *inputs;
    struct shelf shelf;
    struct inlet *inlet;
    struct input_survey survey; /* while the context starts */
    gangway_list gangways;
};

/* The graph's side. */

/* The feed that gives an input's field a share. */
static struct feed *giver(const struct input *input, int share)
{
    return (share == 0 ? input : input->partner)->feed;
}

/* Of those, the one that lacks a value, or else one whose value is new. */
static const struct feed *deciding_feed(const struct input *input)
{
    const struct feed *own = input->feed;
    const struct feed *other = giver(input, own->route.share_count - 1);
    return own->choice.count > 0 && other->supply != SUPPLY_SAME ? other : own;
}

static enum supply foresee(void *subject, int64_t step)
{
    (void)step;
    return deciding_feed(subject)->supply;
}

static ekman_status explain(void *subject, int64_t step, struct arena *arena, char **text)
{
    (void)step;
    return text_append(arena, text, "%s", deciding_feed(subject)->choice.why.message);
}

/* The first share sets the values, and the second adds to them. */
static void take_share(const struct feed *feed, int share, int64_t size, double *values)
{
    const bool blends = feed->choice.count == 2;
    const double *first = feed->held[0].shares[share]->values;
    const double *second = feed->held[blends].shares[share]->values;
    const double weight = feed->choice.weight;
#pragma omp parallel for simd num_threads(runtime_threads_for(feed->line->graph->runtime, size))
    for (int64_t i = 0; i < size; i++) {
        const double value = blends ? first[i] + weight * (second[i] - first[i]) : first[i];
        values[i] = share == 0 ? value : values[i] + value;
    }
}

/* Only such a feed holds its records alike on all ranks, and may use them again. */
static bool keeps_records(const struct input *input)
{
    return input->interpolates || input->feed->route.share_count == 2;
}

static ekman_status fetch(void *subject, int64_t step, double *values)
{
    (void)step;
    const struct input *input = subject;
    for (int share = 0; share < input->feed->route.share_count; share++) {
        take_share(giver(input, share), share, node_size(input->source), values);
    }
    space_apply_mask(input->source->space, values);
    if (!keeps_records(input)) {
        stock_return(&input->feed->held[0].shares[0]); /* the graph has it from here on */
    }
    return EKMAN_OK;
}

static const struct supplier_calls FILE_CALLS = {
    .foresee = foresee, .explain = explain, .fetch = fetch, .is_prompt = true};

ekman_status supply_outline(struct graph *graph, const input_list *inputs)
{
    for (size_t i = 0; i < inputs->count && graph->notes != NULL; i++) {
        TRY(survey_promise(graph, &inputs->items[i]));
    }
    for (size_t i = 0; i < inputs->count; i++) {
        struct input *input = &inputs->items[i];
        TRY(recipe_supply(graph, input->field, &FILE_CALLS, input, &input->source));
    }
    return EKMAN_OK;
}

/* Starting. */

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
    return survey_complete(&line->survey, input, &feed->fitting, &feed->completed);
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
    feed->has_floats = decoding.type == NC_FLOAT && !decoding.packed && input->series.split == NULL;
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
            TRY(survey_publish(input->feed->completed, space_domain(input->source->space),
                               line->survey.memory));
        }
    }
    tell_warnings(line);
    arena_destroy(line->survey.memory);
    arena_adopt(line->graph->memory, line->memory);
    return inlet_start(line->inlet);
}

void supply_finish(struct supply_line *line)
{
    if (line != NULL) {
        arena_clear(line->survey.lasting);
        inlet_finish(line->inlet);
    }
}

/* Running. */

static ekman_status name_record(struct feed *feed, struct bookmark mark, struct record_name *name)
{
    const struct volume *volume;
    TRY(catalogue_get(&feed->catalogue, mark.split, &volume));
    *name = (struct record_name){volume->path, mark.record};
    return EKMAN_OK;
}

static ekman_status read_record(const struct input *input, struct held *held)
{
    struct feed *feed = input->feed;
    struct stock *stock = &feed->line->graph->stock;
    const int64_t size =
        (int64_t)feed->route.gangways[0]->blocks->count * input->source->space->levels;
    const bool is_last = input->pacing == PACING_ONCE || feed->catalogue.layout.record < 0;
    struct record_name name;
    struct loan *block;
    TRY(name_record(feed, held->mark, &name));
    TRY(stock_take(stock, size, &block));

    feed->hinted.record = -1;
    TRY(inlet_read(feed->line->inlet, feed->track, name, is_last, block->values));
    for (int64_t i = 0; (feed->scale != 1 || feed->offset != 0) && i < size; i++) {
        block->values[i] = block->values[i] * feed->scale + feed->offset;
    }
    return route_follow(&feed->route, stock, held->mark.record, block, held->shares);
}

/* Where a choice has a record, or -1. */
static int place_in(const struct choice *choice, struct bookmark mark)
{
    for (int k = 0; k < choice->count; k++) {
        if (marks_are_equal(choice->marks[k], mark)) {
            return k;
        }
    }
    return -1;
}

static ekman_status hold_chosen(const struct input *input)
{
    struct feed *feed = input->feed;
    const struct choice *choice = &feed->choice;
    struct held kept[2] = {{.mark = choice->marks[0]}, {.mark = choice->marks[1]}};
    for (int k = 0; k < 2; k++) {
        struct held *held = &feed->held[k];
        const int place = keeps_records(input) ? place_in(choice, held->mark) : -1;
        for (int share = 0; share < 2; share++) {
            if (place >= 0 && held->shares[share] != NULL) {
                kept[place].shares[share] = stock_share(held->shares[share]);
            }
            stock_return(&held->shares[share]);
        }
    }
    memcpy(feed->held, kept, sizeof kept);
    for (int k = 0; k < choice->count; k++) {
        TRY(feed->held[k].shares[0] == NULL ? read_record(input, &feed->held[k]) : EKMAN_OK);
    }
    return EKMAN_OK;
}

/* Tells of the record that the next step will need, or else of the one that follows those held. */
static ekman_status look_ahead(const struct input *input, int64_t step)
{
    struct feed *feed = input->feed;
    const struct choice *present = &feed->choice;
    struct choice next;
    TRY(timeline_choose(&feed->catalogue, step + 1, &next));
    int k = 0;
    while (k < next.count && place_in(present, next.marks[k]) >= 0) {
        k++;
    }

    bool exists = k < next.count;
    struct bookmark mark = exists ? next.marks[k] : present->marks[MAX(present->count - 1, 0)];
    if (!exists && present->count > 0 && input->pacing != PACING_ONCE) {
        TRY(timeline_move(&feed->catalogue, 1, &mark, &exists));
    }
    if (!exists || marks_are_equal(mark, feed->hinted) || place_in(present, mark) >= 0) {
        return EKMAN_OK;
    }
    struct record_name name;
    feed->hinted = mark;
    TRY(name_record(feed, mark, &name));
    return inlet_hint(feed->line->inlet, feed->track, name);
}

static bool is_same_choice(const struct choice *a, const struct choice *b)
{
    return a->count == b->count && marks_are_equal(a->marks[0], b->marks[0]) &&
           marks_are_equal(a->marks[1], b->marks[1]) && a->weight == b->weight;
}

static ekman_status advance_feed(const struct input *input, int64_t step)
{
    struct feed *feed = input->feed;
    struct choice choice;
    TRY(timeline_choose(&feed->catalogue, step, &choice));
    feed->supply = choice.count == 0 ? (choice.is_early ? SUPPLY_NOT_YET : SUPPLY_OVER)
                   : is_same_choice(&choice, &feed->choice) ? SUPPLY_SAME
                                                            : SUPPLY_NEW;
    feed->choice = choice;
    if (choice.lacks_neighbour && !feed->has_warned && feed->line->graph->runtime->rank == 0) {
        const struct clock *clock = input->records.clock;
        site_tell(feed->line->site, EKMAN_EVENT_WARNING,
                  "'%s' has no record of %s to interpolate towards at %s, so the nearest is held",
                  input->series.name, input->name,
                  calendar_text(clock->calendar, clock_time(clock, step)).text);
    }
    feed->has_warned = choice.lacks_neighbour;
    return feed->supply != SUPPLY_SAME ? hold_chosen(input) : EKMAN_OK;
}

ekman_status supply_advance(struct supply_line *line, int64_t step)
{
    if (line == NULL) {
        return EKMAN_OK;
    }
    for (size_t i = 0; i < line->inputs->count; i++) {
        TRY(advance_feed(&line->inputs->items[i], step));
    }

    /* A server that read ahead any sooner would keep the later fields waiting. */
    for (size_t i = 0; i < line->inputs->count && site_servers(line->site)->count > 0; i++) {
        TRY(look_ahead(&line->inputs->items[i], step));
    }
    shelf_tidy(&line->shelf);
    return runtime_agree(line->graph->runtime);
}
