/* Builds weighted plans: runs the planner's steps in order, and stores the matrix. */
#include "plan/plan.h"

#include <inttypes.h>
#include <string.h>

#include "base/numbers.h"
#include "base/sort.h"
#include "plan/overlap_offsets.h"
#include "plan/rows.h"

enum {
    DROPPED = -1,  /* the column of a link whose source is masked or absent */
    LONG_ROW = 10, /* links */
};

ekman_status plan_allocate(const ekman_distribution *source, int32_t target_count,
                           struct arena *owner, ekman_plan **plan)
{
    struct arena *memory;
    TRY(arena_create(owner, &memory));
    TRY(ALLOCATE(memory, *plan, 1));
    **plan = (ekman_plan){.memory = memory,
                          .runtime = source->runtime,
                          .source_count = source->count,
                          .target_count = target_count};
    return EKMAN_OK;
}

/* Gives a row its columns among this rank's sources, unless it needs a cell from elsewhere. */
static bool resolve_locally(const ekman_distribution *source, const struct rows *rows, int32_t row,
                            int32_t *columns, size_t *hint)
{
    /* A row ascends, so a run that holds its first and its last source holds them all. */
    const int64_t first = rows->starts[row];
    const int64_t end = rows->starts[row + 1];
    const struct run *run =
        first < end ? runs_find(&source->readable, rows->sources[first], hint) : NULL;
    if (run != NULL && rows->sources[end - 1] < run_end(*run)) {
        const int64_t shift = run->value - run->first;
        for (int64_t link = first; link < end; link++) {
            columns[link] = (int32_t)(rows->sources[link] + shift);
        }
        return true;
    }

    for (int64_t link = first; link < end; link++) {
        columns[link] = runs_position(&source->readable, rows->sources[link], hint);
        size_t no_hint = 0;
        if (columns[link] == DROPPED &&
            runs_find(&source->by_index.owners, rows->sources[link], &no_hint) == NULL) {
            return false;
        }
    }
    return true;
}

/* Sums each row's weight, resolves the inner rows, and lists them before the outer ones. */
static ekman_status classify_rows(ekman_plan *plan, const ekman_distribution *source,
                                  const struct rows *rows, bool async, struct arena *scratch)
{
    bool *is_inner;
    TRY(ALLOCATE(scratch, is_inner, rows->count));
    int32_t inner_count = 0;
    int64_t longest_row = 0;
    size_t hint = 0;

#pragma omp parallel for num_threads(runtime_threads_for(plan->runtime, rows->starts[rows->count])) \
    firstprivate(hint) reduction(+ : inner_count) reduction(max : longest_row)
    for (int32_t row = 0; row < rows->count; row++) {
        double total = 0;
        for (int64_t link = rows->starts[row]; link < rows->starts[row + 1]; link++) {
            total += rows->weights[link * rows->terms];
        }
        plan->matrix.totals[row] = total;
        is_inner[row] = !async && resolve_locally(source, rows, row, plan->matrix.columns, &hint);
        inner_count += is_inner[row];
        longest_row = MAX(longest_row, rows->starts[row + 1] - rows->starts[row]);
    }

    plan->inner_count = inner_count;
    plan->longest_row = longest_row;
    int32_t next_inner = 0;
    int32_t next_outer = inner_count;
    for (int32_t row = 0; row < rows->count; row++) {
        plan->row_order[is_inner[row] ? next_inner++ : next_outer++] = row;
    }
    return EKMAN_OK;
}

/* Asks for each source of the outer rows once, and gives those rows their slots as columns. */
static ekman_status resolve_outer_rows(ekman_plan *plan, const ekman_distribution *source,
                                       const struct rows *rows, struct arena *scratch,
                                       run_list *slots)
{
    run_list wanted = {0};
    for (int32_t i = plan->inner_count; i < rows->count; i++) {
        const int32_t row = plan->row_order[i];
        for (int64_t link = rows->starts[row]; link < rows->starts[row + 1]; link++) {
            TRY(runs_include(scratch, &wanted, rows->sources[link], 1));
        }
    }
    TRY(runs_merge(scratch, &wanted));

    TRY(pattern_create(source, &wanted, plan->memory, &plan->pattern, scratch, slots));

    size_t hint = 0;
    for (int32_t i = plan->inner_count; i < rows->count; i++) {
        const int32_t row = plan->row_order[i];
        for (int64_t link = rows->starts[row]; link < rows->starts[row + 1]; link++) {
            plan->matrix.columns[link] = runs_position(slots, rows->sources[link], &hint);
        }
    }
    return EKMAN_OK;
}

/* Most plans drop no link. This test runs on threads, whereas the removal is serial. */
static bool drops_links(const ekman_plan *plan)
{
    const int64_t count = plan->matrix.starts[plan->target_count];
    const int32_t *columns = plan->matrix.columns;
    int32_t min = 0;
#pragma omp parallel for num_threads(runtime_threads_for(plan->runtime, count / 4))                \
    reduction(min                                                                                  \
              : min)
    for (int64_t link = 0; link < count; link++) {
        min = MIN(min, columns[link]);
    }
    return min == DROPPED;
}

static void remove_dropped_links(struct csr_matrix *matrix, int32_t row_count)
{
    int64_t kept = 0;
    int64_t link = 0;
    for (int32_t row = 0; row < row_count; row++) {
        for (; link < matrix->starts[row + 1]; link++) {
            if (matrix->columns[link] == DROPPED) {
                matrix->lost_links[row] = true;
                continue;
            }
            if (kept < link) {
                matrix->columns[kept] = matrix->columns[link];
                memcpy(&matrix->weights[kept * matrix->terms],
                       &matrix->weights[link * matrix->terms],
                       (size_t)matrix->terms * sizeof(double));
            }
            kept++;
        }
        matrix->starts[row + 1] = kept;
    }
}

/* Creates a distribution of the received sources, as copies in the order of their slots. */
static ekman_status distribute_slots(const ekman_plan *plan, const run_list *slots,
                                     int64_t global_size, struct arena *scratch,
                                     ekman_distribution **distribution)
{
    struct keyed *by_slot;
    TRY(ALLOCATE(scratch, by_slot, slots->count));
    for (size_t i = 0; i < slots->count; i++) {
        by_slot[i] = (struct keyed){(uint64_t)slots->items[i].value, (int64_t)i};
    }
    TRY(SORT(scratch, by_slot, slots->count));

    run_list order = {0};
    for (size_t i = 0; i < slots->count; i++) {
        TRY(runs_append(scratch, &order, slots->items[by_slot[i].value]));
    }
    uint8_t *flags;
    TRY(ALLOCATE(scratch, flags, plan->pattern.receives.slot_count));
    memset(flags, EKMAN_CELL_COPY, (size_t)plan->pattern.receives.slot_count);
    return distribution_create(plan->runtime, scratch, global_size, &order, flags, distribution);
}

/* Where rows are long, reading the sources is most of the work. So the inner rows are taken in the
 * order of their sources in memory, which for a mesh is far from the order of the targets. */
static ekman_status order_rows_by_source(const ekman_plan *plan, struct arena *scratch)
{
    const struct csr_matrix *matrix = &plan->matrix;
    if (matrix->starts[plan->target_count] < LONG_ROW * (int64_t)plan->target_count) {
        return EKMAN_OK;
    }
    struct keyed *order;
    TRY(ALLOCATE(scratch, order, plan->inner_count));
    for (int32_t i = 0; i < plan->inner_count; i++) {
        const int32_t row = plan->row_order[i];
        const int64_t middle = (matrix->starts[row] + matrix->starts[row + 1]) / 2;
        const bool is_empty = matrix->starts[row] == matrix->starts[row + 1];
        order[i] = (struct keyed){is_empty ? 0 : (uint64_t)matrix->columns[middle], row};
    }
    TRY(SORT(scratch, order, plan->inner_count));
    for (int32_t i = 0; i < plan->inner_count; i++) {
        plan->row_order[i] = (int32_t)order[i].value;
    }
    return EKMAN_OK;
}

/* A plan for one set of links, with what the plan that runs before it needs to know. */
struct stage {
    ekman_plan *plan;
    const ekman_distribution *sources; /* where the plan reads its sources */
    ekman_weights *offsets;            /* for sloped links: where their overlaps lie */
};

/* All of the stage but its plan lies in `temporary`. */
static ekman_status create_stage(const ekman_weights *weights, const ekman_distribution *source,
                                 const ekman_distribution *target, bool async, struct arena *owner,
                                 struct arena *temporary, struct stage *stage)
{
    ekman_plan *made;
    struct arena *scratch;
    struct rows rows;
    run_list slots;
    TRY(plan_allocate(source, target->count, owner, &made));
    TRY(arena_create(weights->runtime->scratch, &scratch));
    TRY(rows_collect(weights, target, made->memory, &rows));
    arena_adopt(scratch, rows.sources);
    *stage = (struct stage){.plan = made, .sources = source};
    if (weights->form == LINKS_SLOPED) {
        TRY(overlap_offsets_link(&rows, target, source->global_size, temporary, &stage->offsets));
    }

    made->rule = weights->rule;
    made->matrix = (struct csr_matrix){
        .form = weights->form, .terms = rows.terms, .starts = rows.starts, .weights = rows.weights};
    TRY(ALLOCATE(made->memory, made->matrix.columns, rows.starts[rows.count]));
    TRY(ALLOCATE(made->memory, made->matrix.totals, rows.count));
    TRY(ALLOCATE_ZEROED(made->memory, made->matrix.lost_links, rows.count));
    TRY(ALLOCATE(made->memory, made->row_order, rows.count));
    TRY(classify_rows(made, source, &rows, async, scratch));
    TRY(resolve_outer_rows(made, source, &rows, scratch, &slots));
    if (drops_links(made)) {
        remove_dropped_links(&made->matrix, rows.count);
    }
    TRY(order_rows_by_source(made, scratch));

    if (async && (weights->form == LINKS_SLOPED || weights->form == LINKS_GRADIENT)) {
        ekman_distribution *received;
        TRY(distribute_slots(made, &slots, source->global_size, temporary, &received));
        stage->sources = received;
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

/* Adds the two plans that run before sloped links. Both link each source to its neighbours. They
 * have the same matrix unless they are asynchronous: the fits are then made one ring further out.
 */
static ekman_status add_slope_plans(const ekman_weights *neighbours,
                                    const ekman_distribution *source, bool async,
                                    struct arena *temporary, const struct stage *sloped)
{
    struct arena *memory = sloped->plan->memory;
    struct overlap_offsets overlaps;
    TRY(overlap_offsets_collect(sloped->offsets, sloped->sources, memory, &overlaps));
    arena_destroy(sloped->offsets->memory);

    struct stage limit;
    struct stage fit;
    TRY(create_stage(neighbours, source, sloped->sources, async, memory, temporary, &limit));
    if (async) {
        TRY(create_stage(neighbours, source, limit.sources, async, memory, temporary, &fit));
    } else {
        TRY(DUPLICATE(memory, fit.plan, limit.plan, 1));
    }
    limit.plan->matrix.form = LINKS_LIMITER;
    limit.plan->matrix.overlaps = overlaps;
    limit.plan->slopes = fit.plan;
    sloped->plan->slopes = limit.plan;
    return EKMAN_OK;
}

static ekman_status create(const ekman_weights *weights, const ekman_distribution *source,
                           const ekman_distribution *target, bool async, struct arena *owner,
                           ekman_plan **plan)
{
    ekman_runtime *runtime = weights->runtime;
    TRY(REQUIRE_SAME_RUNTIME(weights, source));
    TRY(REQUIRE_SAME_RUNTIME(weights, target));
    if (weights->source_size != source->global_size ||
        weights->target_size != target->global_size) {
        return FAIL(&runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "the weights lead from %" PRId64 " cells to %" PRId64
                    ", but the distributions have %" PRId64 " and %" PRId64,
                    weights->source_size, weights->target_size, source->global_size,
                    target->global_size);
    }

    struct arena *temporary;
    struct stage stage;
    TRY(arena_create(runtime->scratch, &temporary));
    TRY(create_stage(weights, source, target, async, owner, temporary, &stage));
    if (weights->form == LINKS_SLOPED) {
        TRY(add_slope_plans(weights->gradients, source, async, temporary, &stage));
    }
    arena_destroy(temporary);
    *plan = stage.plan;
    return EKMAN_OK;
}

ekman_status plan_create(const ekman_weights *weights, const ekman_distribution *source,
                         const ekman_distribution *target, struct arena *owner, ekman_plan **plan)
{
    return create(weights, source, target, false, owner, plan);
}

ekman_status plan_create_async(const ekman_weights *weights, const ekman_distribution *source,
                               const ekman_distribution *target, struct arena *owner,
                               ekman_plan **plan)
{
    return create(weights, source, target, true, owner, plan);
}

ekman_status ekman_plan_create(const ekman_weights *weights, const ekman_distribution *source,
                               const ekman_distribution *target, ekman_plan **plan)
{
    RETURN_NEW_HANDLE(RUNTIME_OF(weights), plan,
                      plan_create(weights, source, target, weights->runtime->scratch, plan));
}

void ekman_plan_destroy(ekman_plan **plan)
{
    DESTROY_HANDLE(plan);
}

ekman_status ekman_plan_reached(const ekman_plan *plan, uint8_t *reached)
{
    if (plan == NULL) {
        return EKMAN_ERROR_ARGUMENT;
    }
    if (plan->target_count == 0) {
        return EKMAN_OK;
    }
    TRY(REQUIRE(runtime_local_fault(plan->runtime), reached));
    for (int32_t row = 0; row < plan->target_count; row++) {
        reached[row] = plan->is_copy || plan->matrix.starts[row + 1] > plan->matrix.starts[row];
    }
    for (size_t i = 0; i < plan->gaps.count; i++) {
        memset(reached + plan->gaps.items[i].to, 0, (size_t)plan->gaps.items[i].count);
    }
    return EKMAN_OK;
}
