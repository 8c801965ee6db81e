/* Loading the records that a step needs, and giving their values to the graph. */
#include <string.h>

#include "flow/graph/build.h"
#include "model/input/domain_from_file.h"
#include "model/input/forcing_internal.h"

/* The field whose records give an input its first contribution, or its second. */
static struct forcing_field *contributor(const struct input *input, int part)
{
    return (part == 0 ? input : input->partner)->forcing_field;
}

/* The component that has no value decides a vector's availability, or else one with a new value. */
static const struct forcing_field *deciding_field(const struct input *input)
{
    const struct forcing_field *own = input->forcing_field;
    const struct forcing_field *other = contributor(input, own->contribution_count - 1);
    return own->selected.count > 0 && other->availability != AVAILABILITY_SAME ? other : own;
}

static enum availability availability(void *subject, int64_t step)
{
    (void)step;
    return deciding_field(subject)->availability;
}

static ekman_status explain(void *subject, int64_t step, struct arena *arena, char **text)
{
    (void)step;
    return text_append(arena, text, "%s", deciding_field(subject)->selected.why.message);
}

/* The first contribution sets the values, and the second adds to them. */
static void add_contribution(const struct forcing_field *field, int part, int64_t size,
                             double *values)
{
    const bool interpolates = field->selected.count == 2;
    const double *first = field->loaded[0].contributions[part]->values;
    const double *second = field->loaded[interpolates].contributions[part]->values;
    const double weight = field->selected.weight;
#pragma omp parallel for simd num_threads(runtime_threads_for(field->forcing->graph->runtime, size))
    for (int64_t i = 0; i < size; i++) {
        const double value = interpolates ? first[i] + weight * (second[i] - first[i]) : first[i];
        values[i] = part == 0 ? value : values[i] + value;
    }
}

/* Only these inputs may use a record again. The others release it when it is fetched, which ranks
 * may do in different steps. */
static bool keeps_records(const struct input *input)
{
    return input->interpolates || input->forcing_field->contribution_count == 2;
}

static ekman_status fetch(void *subject, int64_t step, double *values)
{
    (void)step;
    const struct input *input = subject;
    for (int part = 0; part < input->forcing_field->contribution_count; part++) {
        add_contribution(contributor(input, part), part, node_size(input->source), values);
    }
    field_grid_apply_mask(input->source->field_grid, values);
    if (!keeps_records(input)) {
        /* The graph caches the value from here on. */
        array_pool_release(&input->forcing_field->loaded[0].contributions[0]);
    }
    return EKMAN_OK;
}

static const struct provider_calls FILE_CALLS = {
    .availability = availability, .explain = explain, .fetch = fetch, .is_nonblocking = true};

ekman_status forcing_resolve(struct graph *graph, const input_list *inputs)
{
    for (size_t i = 0; i < inputs->count && graph->notes != NULL; i++) {
        TRY(domain_from_file_expect(graph, &inputs->items[i]));
    }
    for (size_t i = 0; i < inputs->count; i++) {
        struct input *input = &inputs->items[i];
        TRY(graph_build_provided(graph, input->field, &FILE_CALLS, input, &input->source));
    }
    return EKMAN_OK;
}

static ekman_status name_record(struct forcing_field *field, struct record_id id,
                                struct record_name *name)
{
    const struct series_file *series_file;
    TRY(file_index_get(&field->file_index, id.split, &series_file));
    *name = (struct record_name){series_file->path, id.record};
    return EKMAN_OK;
}

static ekman_status read_record(const struct input *input, struct loaded_record *loaded)
{
    struct forcing_field *field = input->forcing_field;
    struct array_pool *pool = &field->forcing->graph->pool;
    const int64_t size = (int64_t)field->remaps[0]->count * input->source->field_grid->levels;
    const bool is_last = input->pacing == PACING_ONCE || field->file_index.roles.record < 0;
    struct record_name name;
    struct pooled_array *block;
    TRY(name_record(field, loaded->id, &name));
    TRY(array_pool_take(pool, size, &block));

    field->hinted.record = -1;
    TRY(read_client_read(field->forcing->read_client, field->read_variable, name, is_last,
                         block->values));
    for (int part = 0; part < field->contribution_count; part++) {
        TRY(input_remap_set_record(field->remaps[part], loaded->id.record));
    }
    struct treated_arrays arrays = {
        .source = strided_array_of(block->values, EKMAN_DOUBLE, input->source->field_grid->levels,
                                   EKMAN_LEVELS_SLOWEST, field->remaps[0]->count)};
    TRY(input_treatment_apply(input, name, &arrays));
    if (is_last) {
        record_reader_close(&field->companion_file);
    }
    for (int64_t i = 0; (field->scale != 1 || field->offset != 0) && i < size; i++) {
        block->values[i] = block->values[i] * field->scale + field->offset;
    }
    TRY(field->contribution_count == 2 ? input_vector_run(input, &arrays, loaded)
                                       : input_remap_run(field->remaps[0], &field->treatment, block,
                                                         &arrays, &loaded->contributions[0]));
    arena_free(arrays.parts);
    array_pool_release(&block);
    return EKMAN_OK;
}

/* The position of a record among the selected ones, or -1. */
static int position_in(const struct selected_records *selected, struct record_id id)
{
    for (int k = 0; k < selected->count; k++) {
        if (record_ids_are_equal(selected->ids[k], id)) {
            return k;
        }
    }
    return -1;
}

static ekman_status load_selected(const struct input *input)
{
    struct forcing_field *field = input->forcing_field;
    const struct selected_records *selected = &field->selected;
    struct loaded_record kept[2] = {{.id = selected->ids[0]}, {.id = selected->ids[1]}};
    for (int k = 0; k < 2; k++) {
        struct loaded_record *loaded = &field->loaded[k];
        const int position = keeps_records(input) ? position_in(selected, loaded->id) : -1;
        for (int part = 0; part < 2; part++) {
            if (position >= 0 && loaded->contributions[part] != NULL) {
                kept[position].contributions[part] = array_pool_retain(loaded->contributions[part]);
            }
            array_pool_release(&loaded->contributions[part]);
        }
    }
    memcpy(field->loaded, kept, sizeof kept);
    for (int k = 0; k < selected->count; k++) {
        if (field->loaded[k].contributions[0] == NULL) {
            TRY(read_record(input, &field->loaded[k]));
        }
    }
    return EKMAN_OK;
}

/* Has a server read ahead the record that the next step will need, or else the one that follows
 * those that are loaded. */
static ekman_status look_ahead(const struct input *input, int64_t step)
{
    struct forcing_field *field = input->forcing_field;
    const struct selected_records *present = &field->selected;
    struct selected_records next;
    TRY(record_select(&field->file_index, step + 1, &next));
    int k = 0;
    while (k < next.count && position_in(present, next.ids[k]) >= 0) {
        k++;
    }

    bool exists = k < next.count;
    struct record_id id = exists ? next.ids[k] : present->ids[MAX(present->count - 1, 0)];
    if (!exists && present->count > 0 && input->pacing != PACING_ONCE) {
        TRY(record_select_move(&field->file_index, 1, &id, &exists));
    }
    if (!exists || record_ids_are_equal(id, field->hinted) || position_in(present, id) >= 0) {
        return EKMAN_OK;
    }
    struct record_name name;
    field->hinted = id;
    TRY(name_record(field, id, &name));
    read_client_hint(field->forcing->read_client, field->read_variable, name);
    return EKMAN_OK;
}

static bool is_same_selection(const struct selected_records *a, const struct selected_records *b)
{
    return a->count == b->count && record_ids_are_equal(a->ids[0], b->ids[0]) &&
           record_ids_are_equal(a->ids[1], b->ids[1]) && a->weight == b->weight;
}

static ekman_status advance_field(const struct input *input, int64_t step)
{
    struct forcing_field *field = input->forcing_field;
    struct selected_records selected;
    TRY(record_select(&field->file_index, step, &selected));
    field->availability = selected.count == 0
                              ? (selected.is_early ? AVAILABILITY_NOT_YET : AVAILABILITY_OVER)
                          : is_same_selection(&selected, &field->selected) ? AVAILABILITY_SAME
                                                                           : AVAILABILITY_NEW;
    field->selected = selected;
    if (selected.has_no_neighbour && !field->has_warned &&
        field->forcing->graph->runtime->rank == 0) {
        const struct clock *clock = input->records.clock;
        cluster_log(field->forcing->cluster, EKMAN_EVENT_WARNING,
                    "'%s' has no record of %s to interpolate towards at %s, so the nearest is held",
                    input->series.name, input->name,
                    calendar_text(clock->calendar, clock_time(clock, step)).text);
    }
    field->has_warned = selected.has_no_neighbour;
    return field->availability != AVAILABILITY_SAME ? load_selected(input) : EKMAN_OK;
}

ekman_status forcing_advance(struct forcing *forcing, int64_t step)
{
    if (forcing == NULL) {
        return EKMAN_OK;
    }
    ekman_runtime *runtime = forcing->graph->runtime;
    const int64_t agreements = runtime->agreements;
    for (size_t i = 0; i < forcing->inputs->count; i++) {
        TRY(advance_field(&forcing->inputs->items[i], step));
    }

    /* A server that read ahead any sooner would keep the later fields waiting. */
    for (size_t i = 0; i < forcing->inputs->count && cluster_servers(forcing->cluster)->count > 0;
         i++) {
        TRY(look_ahead(&forcing->inputs->items[i], step));
    }
    dataset_cache_close_unused(&forcing->datasets);

    /* Unless a file was opened or read, nothing can have failed on only some of the ranks. */
    return runtime->agreements != agreements ? runtime_agree(runtime) : EKMAN_OK;
}

void forcing_finish(struct forcing *forcing, struct write_client *write_client)
{
    if (forcing != NULL) {
        arena_clear(forcing->companion_memory);
        arena_clear(forcing->metadata.context_memory);
        read_client_report(forcing->read_client, write_client);
        read_client_finish(forcing->read_client);
    }
}
