/* Holding the records that a step needs, and handing their values to the graph. */
#include <string.h>

#include "flow/graph/build.h"
#include "model/input/domain_from_file.h"
#include "model/input/forcing_internal.h"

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
        TRY(completion_promise(graph, &inputs->items[i]));
    }
    for (size_t i = 0; i < inputs->count; i++) {
        struct input *input = &inputs->items[i];
        TRY(recipe_supply(graph, input->field, &FILE_CALLS, input, &input->source));
    }
    return EKMAN_OK;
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

void supply_finish(struct supply_line *line, struct outlet *outlet)
{
    if (line != NULL) {
        arena_clear(line->survey.lasting);
        inlet_report(line->inlet, outlet);
        inlet_finish(line->inlet);
    }
}
