/* Holding the records that a step needs, and handing their values to the graph. */
#include <string.h>

#include "flow/graph/build.h"
#include "model/input/domain_from_file.h"
#include "model/input/forcing_internal.h"

/* The graph's side. */

/* The feed that gives an input's field a share. */
static struct forcing_field *giver(const struct input *input, int share)
{
    return (share == 0 ? input : input->partner)->forcing_field;
}

/* Of those, the one that lacks a value, or else one whose value is new. */
static const struct forcing_field *deciding_forcing_field(const struct input *input)
{
    const struct forcing_field *own = input->forcing_field;
    const struct forcing_field *other = giver(input, own->vector_input.contribution_count - 1);
    return own->selected.count > 0 && other->forcing != AVAILABILITY_SAME ? other : own;
}

static enum availability availability(void *subject, int64_t step)
{
    (void)step;
    return deciding_forcing_field(subject)->forcing;
}

static ekman_status explain(void *subject, int64_t step, struct arena *arena, char **text)
{
    (void)step;
    return text_append(arena, text, "%s", deciding_forcing_field(subject)->selected.why.message);
}

/* The first share sets the values, and the second adds to them. */
static void take_share(const struct forcing_field *forcing_field, int share, int64_t size,
                       double *values)
{
    const bool blends = forcing_field->selected.count == 2;
    const double *first = forcing_field->held[0].contributions[share]->values;
    const double *second = forcing_field->held[blends].contributions[share]->values;
    const double weight = forcing_field->selected.weight;
#pragma omp parallel for simd num_threads(                                                         \
    runtime_threads_for(forcing_field->line->graph->runtime, size))
    for (int64_t i = 0; i < size; i++) {
        const double value = blends ? first[i] + weight * (second[i] - first[i]) : first[i];
        values[i] = share == 0 ? value : values[i] + value;
    }
}

/* Only such a feed holds its records alike on all ranks, and may use them again. */
static bool keeps_records(const struct input *input)
{
    return input->interpolates || input->forcing_field->vector_input.contribution_count == 2;
}

static ekman_status fetch(void *subject, int64_t step, double *values)
{
    (void)step;
    const struct input *input = subject;
    for (int share = 0; share < input->forcing_field->vector_input.contribution_count; share++) {
        take_share(giver(input, share), share, node_size(input->source), values);
    }
    field_grid_apply_mask(input->source->field_grid, values);
    if (!keeps_records(input)) {
        array_pool_release(
            &input->forcing_field->held[0].contributions[0]); /* the graph has it from here on */
    }
    return EKMAN_OK;
}

static const struct provider_calls FILE_CALLS = {
    .availability = availability, .explain = explain, .fetch = fetch, .is_nonblocking = true};

ekman_status forcing_resolve(struct graph *graph, const input_list *inputs)
{
    for (size_t i = 0; i < inputs->count && graph->notes != NULL; i++) {
        TRY(domain_from_file_promise(graph, &inputs->items[i]));
    }
    for (size_t i = 0; i < inputs->count; i++) {
        struct input *input = &inputs->items[i];
        TRY(graph_build_provided(graph, input->field, &FILE_CALLS, input, &input->source));
    }
    return EKMAN_OK;
}

/* Running. */

static ekman_status name_record(struct forcing_field *forcing_field, struct record_id mark,
                                struct record_name *name)
{
    const struct series_file *series_file;
    TRY(file_index_get(&forcing_field->file_index, mark.split, &series_file));
    *name = (struct record_name){series_file->path, mark.record};
    return EKMAN_OK;
}

static ekman_status read_record(const struct input *input, struct loaded_record *held)
{
    struct forcing_field *forcing_field = input->forcing_field;
    struct array_pool *pool = &forcing_field->line->graph->pool;
    const int64_t size = (int64_t)forcing_field->vector_input.input_remaps[0]->block.count *
                         input->source->field_grid->levels;
    const bool is_last = input->pacing == PACING_ONCE || forcing_field->file_index.roles.record < 0;
    struct record_name name;
    struct pooled_array *block;
    TRY(name_record(forcing_field, held->mark, &name));
    TRY(array_pool_take(pool, size, &block));

    forcing_field->hinted.record = -1;
    TRY(read_client_read(forcing_field->line->read_client, forcing_field->read_variable, name,
                         is_last, block->values));
    for (int64_t i = 0; (forcing_field->scale != 1 || forcing_field->offset != 0) && i < size;
         i++) {
        block->values[i] = block->values[i] * forcing_field->scale + forcing_field->offset;
    }
    return input_vector_apply(&forcing_field->vector_input, pool, held->mark.record, block,
                              held->contributions);
}

/* Where a choice has a record, or -1. */
static int place_in(const struct selected_records *selected, struct record_id mark)
{
    for (int k = 0; k < selected->count; k++) {
        if (record_ids_are_equal(selected->marks[k], mark)) {
            return k;
        }
    }
    return -1;
}

static ekman_status hold_chosen(const struct input *input)
{
    struct forcing_field *forcing_field = input->forcing_field;
    const struct selected_records *selected = &forcing_field->selected;
    struct loaded_record kept[2] = {{.mark = selected->marks[0]}, {.mark = selected->marks[1]}};
    for (int k = 0; k < 2; k++) {
        struct loaded_record *held = &forcing_field->held[k];
        const int place = keeps_records(input) ? place_in(selected, held->mark) : -1;
        for (int share = 0; share < 2; share++) {
            if (place >= 0 && held->contributions[share] != NULL) {
                kept[place].contributions[share] = array_pool_retain(held->contributions[share]);
            }
            array_pool_release(&held->contributions[share]);
        }
    }
    memcpy(forcing_field->held, kept, sizeof kept);
    for (int k = 0; k < selected->count; k++) {
        if (forcing_field->held[k].contributions[0] == NULL) {
            TRY(read_record(input, &forcing_field->held[k]));
        }
    }
    return EKMAN_OK;
}

/* Tells of the record that the next step will need, or else of the one that follows those held. */
static ekman_status look_ahead(const struct input *input, int64_t step)
{
    struct forcing_field *forcing_field = input->forcing_field;
    const struct selected_records *present = &forcing_field->selected;
    struct selected_records next;
    TRY(record_select(&forcing_field->file_index, step + 1, &next));
    int k = 0;
    while (k < next.count && place_in(present, next.marks[k]) >= 0) {
        k++;
    }

    bool exists = k < next.count;
    struct record_id mark = exists ? next.marks[k] : present->marks[MAX(present->count - 1, 0)];
    if (!exists && present->count > 0 && input->pacing != PACING_ONCE) {
        TRY(record_select_move(&forcing_field->file_index, 1, &mark, &exists));
    }
    if (!exists || record_ids_are_equal(mark, forcing_field->hinted) ||
        place_in(present, mark) >= 0) {
        return EKMAN_OK;
    }
    struct record_name name;
    forcing_field->hinted = mark;
    TRY(name_record(forcing_field, mark, &name));
    read_client_hint(forcing_field->line->read_client, forcing_field->read_variable, name);
    return EKMAN_OK;
}

static bool is_same_choice(const struct selected_records *a, const struct selected_records *b)
{
    return a->count == b->count && record_ids_are_equal(a->marks[0], b->marks[0]) &&
           record_ids_are_equal(a->marks[1], b->marks[1]) && a->weight == b->weight;
}

static ekman_status advance_forcing_field(const struct input *input, int64_t step)
{
    struct forcing_field *forcing_field = input->forcing_field;
    struct selected_records selected;
    TRY(record_select(&forcing_field->file_index, step, &selected));
    forcing_field->forcing =
        selected.count == 0 ? (selected.is_early ? AVAILABILITY_NOT_YET : AVAILABILITY_OVER)
        : is_same_choice(&selected, &forcing_field->selected) ? AVAILABILITY_SAME
                                                              : AVAILABILITY_NEW;
    forcing_field->selected = selected;
    if (selected.lacks_neighbour && !forcing_field->has_warned &&
        forcing_field->line->graph->runtime->rank == 0) {
        const struct clock *clock = input->records.clock;
        cluster_log(forcing_field->line->cluster, EKMAN_EVENT_WARNING,
                    "'%s' has no record of %s to interpolate towards at %s, so the nearest is held",
                    input->series.name, input->name,
                    calendar_text(clock->calendar, clock_time(clock, step)).text);
    }
    forcing_field->has_warned = selected.lacks_neighbour;
    return forcing_field->forcing != AVAILABILITY_SAME ? hold_chosen(input) : EKMAN_OK;
}

ekman_status forcing_advance(struct forcing *line, int64_t step)
{
    if (line == NULL) {
        return EKMAN_OK;
    }
    ekman_runtime *runtime = line->graph->runtime;
    const int64_t agreements = runtime->agreements;
    for (size_t i = 0; i < line->inputs->count; i++) {
        TRY(advance_forcing_field(&line->inputs->items[i], step));
    }

    /* A server that read ahead any sooner would keep the later fields waiting. */
    for (size_t i = 0; i < line->inputs->count && cluster_servers(line->cluster)->count > 0; i++) {
        TRY(look_ahead(&line->inputs->items[i], step));
    }
    dataset_cache_close_unused(&line->datasets);

    /* Unless a file was opened or read, nothing can have failed on only some of the ranks. */
    return runtime->agreements != agreements ? runtime_agree(runtime) : EKMAN_OK;
}

void forcing_finish(struct forcing *line, struct write_client *write_client)
{
    if (line != NULL) {
        arena_clear(line->metadata.lasting);
        read_client_report(line->read_client, write_client);
        read_client_finish(line->read_client);
    }
}
