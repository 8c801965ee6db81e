/* The nearest value may lie on any rank. Each gap asks the ranks that have a bounding box nearer
 * than the far side of the nearest box, and takes the best of their answers. */
#include "weights/fill.h"

#include <xxhash.h>

#include "comm/collective.h"
#include "comm/sparse_exchange.h"
#include "grid/search/curve_partition.h"
#include "grid/search/rank_boxes.h"

/* The sources that this rank answers for. One without a value has an empty box. */
struct candidates {
    int32_t count;
    vector *centres;
    int64_t *indices;
    struct bbox *boxes;
};

struct moved_source {
    vector centre;
    int64_t index;
};

struct question {
    vector point;
    int64_t gap;
};

struct answer {
    int64_t index;
    int32_t gap;
    float separation;
};

static ekman_status prepare_side(struct arena *arena, const ekman_grid *grid, bool is_source,
                                 struct fill_side *side)
{
    side->distribution = grid->distribution;
    TRY(ALLOCATE(arena, side->centres, grid->distribution->count));
    TRY(ALLOCATE(arena, side->values, grid->distribution->count));
    for (int32_t position = 0; position < grid->distribution->count; position++) {
        double lon;
        double lat;
        grid_centre(grid, position, &lon, &lat);
        const bool is_masked = distribution_flags(grid->distribution, position) & EKMAN_CELL_MASKED;
        const bool takes_part =
            is_source ? grid_is_source(grid, position) : !is_masked && mesh_is_position(lon, lat);
        side->centres[position] = takes_part ? trig_point(lon, lat) : (vector){(double)NAN, 0, 0};
    }
    return EKMAN_OK;
}

ekman_status fill_create(const ekman_grid *source, const ekman_grid *target, struct arena *owner,
                         ekman_fill **fill)
{
    struct arena *memory;
    ekman_fill *made;
    TRY(REQUIRE_SAME_RUNTIME(source, target));
    TRY(arena_create(owner, &memory));
    TRY(ALLOCATE_ZEROED(memory, made, 1));
    made->memory = memory;
    made->runtime = source->runtime;
    TRY(prepare_side(memory, source, true, &made->source));
    TRY(prepare_side(memory, target, false, &made->target));
    TRY(ALLOCATE(memory, made->flags,
                 (int64_t)source->distribution->count + target->distribution->count));
    *fill = made;
    return EKMAN_OK;
}

static const uint8_t *gap_flags(const ekman_fill *fill)
{
    return fill->flags + fill->source.distribution->count;
}

static ekman_status regroup(ekman_runtime *runtime, struct arena *scratch,
                            struct candidates *sources)
{
    struct splitters split;
    struct send_lists outgoing;
    struct received incoming;
    TRY(curve_partition_create(runtime, scratch, sources->boxes, sources->count, &split));
    TRY(sparse_exchange_open(runtime, sizeof(struct moved_source), &outgoing));
    for (int32_t i = 0; i < sources->count; i++) {
        if (!bbox_is_empty(&sources->boxes[i])) {
            const struct moved_source moved = {sources->centres[i], sources->indices[i]};
            TRY(sparse_exchange_post(&outgoing, curve_partition_rank(&split, &sources->boxes[i]),
                                     &moved));
        }
    }
    TRY(sparse_exchange_deliver(&outgoing, scratch, &incoming));
    if (incoming.count > INT32_MAX) {
        return FAIL(&runtime->fault, EKMAN_ERROR_LIMIT, "too many cells meet on one rank");
    }

    const struct moved_source *arrived = incoming.items;
    sources->count = (int32_t)incoming.count;
    TRY(ALLOCATE(scratch, sources->centres, sources->count));
    TRY(ALLOCATE(scratch, sources->indices, sources->count));
    TRY(ALLOCATE(scratch, sources->boxes, sources->count));
    for (int32_t i = 0; i < sources->count; i++) {
        sources->centres[i] = arrived[i].centre;
        sources->indices[i] = arrived[i].index;
        sources->boxes[i] = bbox_around(arrived[i].centre, 0);
    }
    return EKMAN_OK;
}

/* Scattered sources are regrouped, or every gap would ask every rank. */
static ekman_status list_candidates(const ekman_fill *fill, struct arena *scratch,
                                    struct candidates *sources)
{
    const struct fill_side *source = &fill->source;
    *sources =
        (struct candidates){.count = source->distribution->count, .centres = source->centres};
    TRY(ALLOCATE(scratch, sources->indices, sources->count));
    TRY(ALLOCATE(scratch, sources->boxes, sources->count));
    TRY(ekman_distribution_indices(source->distribution, sources->indices));
    for (int32_t cell = 0; cell < sources->count; cell++) {
        sources->boxes[cell] =
            fill->flags[cell] ? bbox_around(sources->centres[cell], 0) : BBOX_EMPTY;
    }
    if (fill->runtime->size == 1) {
        return EKMAN_OK;
    }

    struct rank_boxes rank_boxes;
    bool scattered;
    TRY(rank_boxes_create(fill->runtime, scratch, sources->boxes, sources->count, &rank_boxes));
    TRY(rank_boxes_is_scattered(fill->runtime, &rank_boxes, &scattered));
    return scattered ? regroup(fill->runtime, scratch, sources) : EKMAN_OK;
}

static ekman_status ask(const ekman_fill *fill, struct arena *scratch,
                        const struct remote_boxes *remote, struct received *questions,
                        int32_t *gap_count)
{
    vector *middles;
    int64_t *precedence;
    TRY(ALLOCATE(scratch, middles, remote->count));
    TRY(ALLOCATE_ZEROED(scratch, precedence, remote->count));
    for (int i = 0; i < remote->count; i++) {
        const struct bbox *box = &remote->boxes[i];
        middles[i] = (vector){(double)(box->low[0] + box->high[0]) / 2,
                              (double)(box->low[1] + box->high[1]) / 2,
                              (double)(box->low[2] + box->high[2]) / 2};
    }

    struct send_lists outgoing;
    struct bvh_search search = {.bvh = &remote->bvh, .scratch = scratch};
    TRY(sparse_exchange_open(fill->runtime, sizeof(struct question), &outgoing));
    *gap_count = 0;
    for (int32_t cell = 0; cell < fill->target.distribution->count; cell++) {
        if (!gap_flags(fill)[cell]) {
            continue;
        }
        const struct question question = {fill->target.centres[cell], (*gap_count)++};
        const int32_t nearest = bvh_nearest(&remote->bvh, middles, precedence, question.point);
        if (nearest >= 0) {
            const struct bbox reach =
                bbox_around(question.point, vector_distance(middles[nearest], question.point) +
                                                bbox_diagonal(&remote->boxes[nearest]) / 2);
            TRY(rank_boxes_find_ranks(remote, &search, &reach));
        }
        for (size_t i = 0; i < search.found.count; i++) {
            TRY(sparse_exchange_post(&outgoing, search.found.items[i], &question));
        }
    }
    return sparse_exchange_deliver(&outgoing, scratch, questions);
}

static ekman_status answer(const ekman_fill *fill, struct arena *scratch,
                           const struct candidates *sources, const struct received *questions,
                           struct received *answers)
{
    struct bvh bvh;
    struct send_lists outgoing;
    TRY(bvh_build(scratch, sources->boxes, sources->count, &bvh));
    TRY(sparse_exchange_open(fill->runtime, sizeof(struct answer), &outgoing));

    for (size_t s = 0; s < questions->senders.count; s++) {
        const struct sparse_sender *sender = &questions->senders.items[s];
        const struct question *asked = (const struct question *)questions->items + sender->first;
        struct answer *replies = sparse_exchange_append(&outgoing, sender->rank, sender->count);
        TRY(ARENA_STATUS(replies));
#pragma omp parallel for schedule(dynamic, 64)                                                     \
    num_threads(runtime_threads_for(fill->runtime, 500 * (int64_t)sender->count))
        for (size_t i = 0; i < sender->count; i++) {
            const int32_t cell =
                bvh_nearest(&bvh, sources->centres, sources->indices, asked[i].point);
            replies[i] = (struct answer){sources->indices[cell], (int32_t)asked[i].gap,
                                         vector_separation(sources->centres[cell], asked[i].point)};
        }
    }
    return sparse_exchange_deliver(&outgoing, scratch, answers);
}

static ekman_status choose(struct arena *scratch, const struct received *answers, int32_t gap_count,
                           run_list *wanted)
{
    struct answer *best;
    TRY(ALLOCATE(scratch, best, gap_count));
    for (int32_t gap = 0; gap < gap_count; gap++) {
        best[gap] = (struct answer){-1, gap, INFINITY};
    }
    for (size_t i = 0; i < answers->count; i++) {
        const struct answer given = ((const struct answer *)answers->items)[i];
        struct answer *known = &best[given.gap];
        if (given.separation < known->separation ||
            (given.separation == known->separation && given.index < known->index)) {
            *known = given;
        }
    }
    for (int32_t gap = 0; gap < gap_count; gap++) {
        if (best[gap].index >= 0) {
            TRY(runs_append(scratch, wanted, (struct run){best[gap].index, 1, gap}));
        }
    }
    return EKMAN_OK;
}

static ekman_status make_plan(const ekman_fill *fill, ekman_plan **plan)
{
    struct arena *scratch;
    struct candidates sources;
    TRY(arena_create(fill->runtime->scratch, &scratch));
    TRY(list_candidates(fill, scratch, &sources));

    struct remote_boxes remote;
    struct received questions;
    struct received answers;
    int32_t gap_count;
    run_list wanted = {0};
    TRY(rank_boxes_gather(fill->runtime, scratch, sources.boxes, sources.count, &remote));
    TRY(ask(fill, scratch, &remote, &questions, &gap_count));
    TRY(answer(fill, scratch, &sources, &questions, &answers));
    TRY(choose(scratch, &answers, gap_count, &wanted));
    TRY(plan_create_copy(fill->source.distribution, &wanted, gap_count, fill->memory, plan));
    arena_destroy(scratch);
    return EKMAN_OK;
}

/* `*plan` is null if no rank has a gap. */
static ekman_status find_plan(ekman_fill *fill, int64_t gap_count, const ekman_plan **plan)
{
    const size_t size =
        (size_t)fill->source.distribution->count + (size_t)fill->target.distribution->count;
    const XXH128_hash_t hash =
        XXH3_128bits_withSeed(fill->flags, size, (XXH64_hash_t)fill->runtime->rank);

    /* The sums of 44 bits from each rank cannot overflow. */
    int64_t sums[] = {(int64_t)(hash.low64 >> 20), (int64_t)(hash.high64 >> 20), gap_count};
    TRY(collective_add(fill->runtime, sums, 3));
    *plan = NULL;
    for (size_t i = 0; i < MIN(fill->made_count, FILL_PATTERNS); i++) {
        const struct fill_pattern *known = &fill->patterns[i];
        *plan = known->fingerprint[0] == sums[0] && known->fingerprint[1] == sums[1] ? known->plan
                                                                                     : *plan;
    }
    if (*plan != NULL || sums[2] == 0) {
        return EKMAN_OK;
    }

    ekman_plan *made;
    TRY(make_plan(fill, &made));
    TRY(runtime_agree(fill->runtime));
    struct fill_pattern *oldest = &fill->patterns[fill->made_count++ % FILL_PATTERNS];
    ekman_plan_destroy(&oldest->plan);
    *oldest = (struct fill_pattern){{sums[0], sums[1]}, made};
    *plan = made;
    return EKMAN_OK;
}

static ekman_status fill_level(ekman_fill *fill, const struct strided_array *source,
                               const struct strided_array *target, int level, double missing)
{
    const int32_t source_count = fill->source.distribution->count;
    const int32_t target_count = fill->target.distribution->count;
    for (int32_t cell = 0; cell < source_count; cell++) {
        fill->source.values[cell] = strided_get(source, cell, level);
        fill->flags[cell] = kernel_is_valid(fill->source.values[cell], missing) &&
                            !isnan(fill->source.centres[cell].x);
    }
    int64_t gap_count = 0;
    for (int32_t cell = 0; cell < target_count; cell++) {
        const bool is_gap = !kernel_is_valid(strided_get(target, cell, level), missing) &&
                            !isnan(fill->target.centres[cell].x);
        fill->flags[source_count + cell] = is_gap;
        gap_count += is_gap;
    }

    const ekman_plan *plan;
    TRY(find_plan(fill, gap_count, &plan));
    if (plan == NULL) {
        return EKMAN_OK;
    }
    TRY(exchange_once(plan, EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, fill->source.values,
                      fill->target.values));
    const double *value = fill->target.values;
    for (int32_t cell = 0; cell < target_count; cell++) {
        if (gap_flags(fill)[cell]) {
            strided_set(target, cell, level, isnan(*value) ? missing : *value);
            value++;
        }
    }
    return EKMAN_OK;
}

ekman_status fill_run(ekman_fill *fill, const struct strided_array *source,
                      const struct strided_array *target, double missing)
{
    for (int level = 0; level < target->levels; level++) {
        TRY(fill_level(fill, source, target, level, missing));
    }
    return EKMAN_OK;
}

static ekman_status create_for_caller(const ekman_grid *source, const ekman_grid *target,
                                      ekman_fill **fill)
{
    TRY(fill_create(source, target, source->runtime->scratch, fill));
    TRY(arena_keep((*fill)->memory, source->memory));
    return arena_keep((*fill)->memory, target->memory);
}

ekman_status ekman_fill_create(const ekman_grid *source, const ekman_grid *target,
                               ekman_fill **fill)
{
    RETURN_NEW_HANDLE(RUNTIME_OF(source), fill, create_for_caller(source, target, fill));
}

static ekman_status run_for_caller(ekman_fill *fill, const ekman_exchange *exchange,
                                   const void *source, void *target)
{
    TRY(REQUIRE_SAME_RUNTIME(fill, exchange));
    const ekman_plan *plan = exchange->plan;
    if (plan->source_count != fill->source.distribution->count ||
        plan->target_count != fill->target.distribution->count ||
        (source == NULL && plan->source_count > 0) || (target == NULL && plan->target_count > 0)) {
        return FAIL(&fill->runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "filling needs an exchange between its own grids, and both of its arrays");
    }
    const struct strided_array *shape = &exchange->task.target;
    const struct strided_array from =
        strided_array_of(source, shape->type, shape->levels, exchange->layout, plan->source_count);
    const struct strided_array to =
        strided_array_of(target, shape->type, shape->levels, exchange->layout, plan->target_count);
    return fill_run(fill, &from, &to, exchange->task.missing);
}

ekman_status ekman_fill_run(ekman_fill *fill, const ekman_exchange *exchange, const void *source,
                            void *target)
{
    if (fill == NULL) {
        return EKMAN_ERROR_ARGUMENT;
    }
    runtime_enter(fill->runtime);
    return runtime_leave(fill->runtime, run_for_caller(fill, exchange, source, target), NULL);
}

void ekman_fill_destroy(ekman_fill **fill)
{
    DESTROY_HANDLE(fill);
}
