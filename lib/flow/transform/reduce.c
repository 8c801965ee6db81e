/* Computes sums, means and extremes over a domain, an axis or the ranks, skipping missing values.
 * Over cells, each rank reduces its own exactly, and the partial results are then combined. */
#include "comm/collective.h"
#include "flow/element/node_query.h"
#include "flow/transform/kind.h"

enum {
    RESULTS_AT_ONCE = 2048 /* their exact sums take 1.1 MB */
};

enum reduction {
    REDUCE_SUM,
    REDUCE_AVERAGE,
    REDUCE_MIN,
    REDUCE_MAX
};

/* Results are numbered by level, and then by the item of the profile, if there is one. */
struct reducer {
    ekman_runtime *runtime;
    enum reduction operation;

    const run_list *cells; /* this rank's cells that count; null for a reduction along an axis */
    size_t cell_count;
    int64_t row_length;
    bool along_i;
    int64_t items;
    struct extents extents;

    struct exact_sum *sums; /* this, `greatest` and `counts` hold one batch of results */
    double *greatest;
    int64_t *counts;
};

static enum reduction operation_of(const struct config_node *node)
{
    return config_is(node, "operation", "sum")       ? REDUCE_SUM
           : config_is(node, "operation", "average") ? REDUCE_AVERAGE
           : config_is(node, "operation", "min")     ? REDUCE_MIN
                                                     : REDUCE_MAX;
}

ekman_status reduce_check(struct grid_registry *registry, struct transform *transform)
{
    (void)registry;
    const struct config_node *node = transform->node;
    if (config_get(node, "operation") == NULL) {
        return CONFIG_FAIL(node, node->place, "<%s> needs an operation: sum, average, min or max",
                           node->kind);
    }
    return EKMAN_OK;
}

ekman_status reduce_domain_check(struct grid_registry *registry, struct transform *transform)
{
    TRY(reduce_check(registry, transform));
    return transform->kind->to == ELEMENT_AXIS ? profile_check(transform) : EKMAN_OK;
}

ekman_status reduce_ranks_check(struct grid_registry *registry, struct transform *transform)
{
    const struct config_node *node = transform->node;
    const struct element *source = transform->source;
    const struct element *target = transform_target(transform);
    TRY(reduce_check(registry, transform));
    if (source != NULL && source->length > 0 && target->length > 0 &&
        source->length != target->length) {
        return CONFIG_FAIL(node, node->place,
                           "<reduce_axis> in an axis combines the ranks' values, so %s and %s must "
                           "have one length; to reduce along the axis, put it in a <scalar>",
                           node_query_label(source).text, node_query_label(target).text);
    }

    const struct config_node *local = registry->lone_local_reduction;
    if (local != NULL && operation_of(node) == REDUCE_SUM &&
        field_grid_domain(transform->from) == NULL) {
        return CONFIG_FAIL(node, node->place,
                           "this <%s> sums over the ranks, but the local <reduce_domain> of %s is "
                           "global already; put the two in one element",
                           node->kind, config_label(local->parent).text);
    }
    return EKMAN_OK;
}

static ekman_status set_up_reducer(struct grid_registry *registry, struct transform *transform,
                                   struct reducer initial)
{
    struct reducer *reducer;
    initial.runtime = registry->runtime;
    initial.operation = operation_of(transform->node);
    TRY(DUPLICATE(registry->memory, reducer, &initial, 1));
    transform->state = reducer;
    if (initial.cells == NULL) {
        return EKMAN_OK;
    }

    const int64_t results =
        initial.items * (int64_t)(initial.extents.before * initial.extents.after);
    const int64_t batch = MIN(results, RESULTS_AT_ONCE);
    transform->communicates = true;
    TRY(ALLOCATE(registry->memory, reducer->counts, batch));
    return initial.operation < REDUCE_MIN ? ALLOCATE(registry->memory, reducer->sums, batch)
                                          : ALLOCATE(registry->memory, reducer->greatest, batch);
}

ekman_status reduce_domain_setup(struct grid_registry *registry, struct transform *transform)
{
    const struct element *domain = transform->source;
    const bool has_profile = transform->kind->to == ELEMENT_AXIS;
    return set_up_reducer(
        registry, transform,
        (struct reducer){.cells = &domain->distribution->readable,
                         .cell_count = (size_t)element_count(domain),
                         .row_length = has_profile ? domain->domain.ni : domain->length,
                         .along_i = has_profile && profile_is_along_i(transform->node),
                         .items = transform_target(transform)->length,
                         .extents = field_grid_extents(transform->to, transform->slot)});
}

/* Each cell of a domain has one owner, so a field on a domain needs no reducer and is copied. */
ekman_status reduce_ranks_setup(struct grid_registry *registry, struct transform *transform)
{
    static struct run only_cell = {0, 1, 0};
    static const run_list ONE_CELL = {.items = &only_cell, .count = 1};
    const struct element *distributed = transform->from->distributed;
    if (distributed != NULL && distributed->kind == ELEMENT_AXIS) {
        return CONFIG_FAIL(transform->node, transform->node->place,
                           "<%s> combines what the ranks hold, and cannot while %s is distributed",
                           transform->node->kind, node_query_label(distributed).text);
    }
    if (distributed != NULL) {
        return EKMAN_OK;
    }
    return set_up_reducer(registry, transform,
                          (struct reducer){.cells = &ONE_CELL,
                                           .cell_count = 1,
                                           .row_length = 1,
                                           .items = 1,
                                           .extents = field_grid_extents(transform->to, -1)});
}

/* Adds values to the result `slot` or, with a `step` of 1, to consecutive results from there. A
 * minimum is the negative of a maximum. Adding 0 makes a zero's sign independent of the order. */
static void accumulate(const struct reducer *reducer, const double *values, int64_t count,
                       int64_t slot, int64_t step)
{
    const double sign = reducer->operation == REDUCE_MIN ? -1 : 1;
    for (int64_t k = 0; k < count; k++, slot += step) {
        if (isnan(values[k])) {
            continue;
        }
        reducer->counts[slot]++;
        if (reducer->sums != NULL) {
            exact_sum_add(&reducer->sums[slot], values[k]);
        } else {
            reducer->greatest[slot] = MAX(sign * values[k] + 0.0, reducer->greatest[slot]);
        }
    }
}

/* Accumulates the cells of one level that belong to the items from `first` to before `end`. */
static void accumulate_level(const struct reducer *reducer, const double *values, int64_t first,
                             int64_t end, int64_t slot_of_item_0)
{
    const int64_t ni = reducer->row_length;
    for (size_t r = 0; r < reducer->cells->count; r++) {
        const struct run run = reducer->cells->items[r];
        for (int64_t j = run.first / ni; j * ni < run_end(run); j++) {
            const int64_t west = MAX(j * ni + (reducer->along_i ? first : 0), run.first);
            const int64_t east = MIN(j * ni + (reducer->along_i ? end : ni), run_end(run));
            if (west < east && (reducer->along_i || (j >= first && j < end))) {
                accumulate(reducer, values + run.value + (west - run.first), east - west,
                           slot_of_item_0 + (reducer->along_i ? west - j * ni : j),
                           reducer->along_i);
            }
        }
    }
}

static double finish(const struct reducer *reducer, int slot)
{
    if (reducer->counts[slot] == 0) {
        return (double)NAN;
    }
    if (reducer->sums == NULL) {
        return reducer->operation == REDUCE_MIN ? 0.0 - reducer->greatest[slot]
                                                : reducer->greatest[slot];
    }
    const double sum = exact_sum_value(reducer->sums[slot]);
    return reducer->operation == REDUCE_SUM ? sum : sum / (double)reducer->counts[slot];
}

static ekman_status reduce_batch(const struct reducer *reducer, const double *source, int64_t first,
                                 int count, double *target)
{
    ekman_runtime *runtime = reducer->runtime;
    const int64_t items = reducer->items;
    for (int slot = 0; slot < count; slot++) {
        reducer->counts[slot] = 0;
        if (reducer->sums != NULL) {
            reducer->sums[slot] = (struct exact_sum){0};
        } else {
            reducer->greatest[slot] = -(double)INFINITY;
        }
    }

    const int64_t end_level = numbers_divide_up(first + count, items);
    const int64_t work = (int64_t)reducer->cell_count * (end_level - first / items);
#pragma omp parallel for num_threads(runtime_threads_for(runtime, work))
    for (int64_t level = first / items; level < end_level; level++) {
        const int64_t slot = level * items - first;
        if (reducer->cell_count > 0) {
            accumulate_level(reducer, source + (size_t)level * reducer->cell_count, MAX(-slot, 0),
                             MIN(count - slot, items), slot);
        }
    }

    TRY(collective_add(runtime, reducer->counts, count));
    if (reducer->sums != NULL) {
        TRY(collective_sum(runtime, reducer->sums, count));
    } else {
        TRY(collective_max_real(runtime, reducer->greatest, count));
    }
    const int64_t before = (int64_t)reducer->extents.before;
    for (int slot = 0; slot < count; slot++) {
        const int64_t level = (first + slot) / items;
        const int64_t item = (first + slot) % items;
        target[(level / before * items + item) * before + level % before] = finish(reducer, slot);
    }
    return EKMAN_OK;
}

ekman_status reduce_cells_run(struct transform *transform, const double *source,
                              const double *coordinate, double *target)
{
    const struct reducer *reducer = transform->state;
    if (reducer == NULL) {
        return renaming_run(transform, source, coordinate, target);
    }
    const int64_t results =
        reducer->items * (int64_t)(reducer->extents.before * reducer->extents.after);
    for (int64_t first = 0; first < results; first += RESULTS_AT_ONCE) {
        TRY(reduce_batch(reducer, source, first, (int)MIN(results - first, RESULTS_AT_ONCE),
                         target));
    }
    return EKMAN_OK;
}

ekman_status reduce_axis_setup(struct grid_registry *registry, struct transform *transform)
{
    return set_up_reducer(
        registry, transform,
        (struct reducer){.items = transform->source->length,
                         .extents = field_grid_extents(transform->to, transform->slot)});
}

/* Every rank sums the whole axis in order, so plain sums are reproducible. */
ALWAYS_INLINE void reduce_columns_by(enum reduction operation, const double *source, size_t stride,
                                     size_t items, size_t count, double *restrict results)
{
    double counts[ARRAY_VIEW_TILE];
    for (size_t i = 0; i < count; i++) {
        counts[i] = 0;
        results[i] = operation < REDUCE_MIN    ? 0
                     : operation == REDUCE_MIN ? (double)INFINITY
                                               : -(double)INFINITY;
    }
    for (size_t item = 0; item < items; item++) {
        for (size_t i = 0; i < count; i++) {
            const double value = source[item * stride + i];
            counts[i] += isnan(value) ? 0 : 1;
            results[i] = operation < REDUCE_MIN    ? results[i] + (isnan(value) ? 0 : value)
                         : operation == REDUCE_MIN ? MIN(value, results[i])
                                                   : MAX(value, results[i]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        results[i] = counts[i] == 0                ? (double)NAN
                     : operation == REDUCE_AVERAGE ? results[i] / counts[i]
                                                   : results[i];
    }
}

ALSO_FOR_AVX2 static void reduce_columns(enum reduction operation, const double *source,
                                         size_t stride, size_t items, size_t count, double *results)
{
    if (operation == REDUCE_SUM) {
        reduce_columns_by(REDUCE_SUM, source, stride, items, count, results);
    } else if (operation == REDUCE_AVERAGE) {
        reduce_columns_by(REDUCE_AVERAGE, source, stride, items, count, results);
    } else if (operation == REDUCE_MIN) {
        reduce_columns_by(REDUCE_MIN, source, stride, items, count, results);
    } else {
        reduce_columns_by(REDUCE_MAX, source, stride, items, count, results);
    }
}

ekman_status reduce_axis_run(struct transform *transform, const double *source,
                             const double *coordinate, double *target)
{
    (void)coordinate;
    const struct reducer *reducer = transform->state;
    const size_t inner = reducer->extents.before * reducer->extents.cells;
    const size_t items = (size_t)reducer->items;
    const int64_t work = (int64_t)(inner * items * reducer->extents.after);
#pragma omp parallel for collapse(2) num_threads(runtime_threads_for(reducer->runtime, work))
    for (size_t outer = 0; outer < reducer->extents.after; outer++) {
        for (size_t first = 0; first < inner; first += ARRAY_VIEW_TILE) {
            reduce_columns(reducer->operation, source + outer * items * inner + first, inner, items,
                           MIN(inner - first, (size_t)ARRAY_VIEW_TILE),
                           target + outer * inner + first);
        }
    }
    return EKMAN_OK;
}
