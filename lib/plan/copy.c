/* Builds copy plans. They hold runs of cells and no matrix, so a plan for blocks is small. */
#include <inttypes.h>

#include "base/sort.h"
#include "plan/plan.h"

/* A move from the receive buffer to the target, keyed by its slot. */
struct placement {
    int64_t slot;
    int32_t position;
    int32_t count;
};

typedef LIST(struct placement) placement_list;

static ekman_status add_gap(ekman_plan *plan, int32_t first, int32_t end)
{
    const struct move gap = {.to = first, .count = end - first};
    return gap.count > 0 ? LIST_ADD(plan->memory, plan->gaps, gap) : EKMAN_OK;
}

static ekman_status find_placements(ekman_plan *plan, const run_list *wanted, const run_list *slots,
                                    struct arena *scratch, placement_list *placements)
{
    int32_t filled_to = 0;
    for (size_t i = 0; i < wanted->count; i++) {
        const struct run run = wanted->items[i];
        for (struct run_walk walk = runs_walk(slots, run); runs_step(&walk);) {
            const struct placement placement = {walk.part.value + walk.skipped,
                                                run.value + (int32_t)(walk.part.first - run.first),
                                                walk.part.count};
            TRY(LIST_ADD(scratch, *placements, placement));
            TRY(add_gap(plan, filled_to, placement.position));
            filled_to = placement.position + placement.count;
        }
    }
    TRY(add_gap(plan, filled_to, plan->target_count));
    return SORT(scratch, placements->items, placements->count);
}

static ekman_status assign_to_messages(ekman_plan *plan, const placement_list *placements)
{
    struct messages *receives = &plan->pattern.receives;
    size_t next = 0;
    for (size_t i = 0; i < receives->list.count; i++) {
        struct message *message = &receives->list.items[i];
        const int32_t end_slot = message->first_slot + message->slot_count;
        message->first_move = next;
        for (; next < placements->count && placements->items[next].slot < end_slot; next++) {
            const struct placement *placement = &placements->items[next];
            const struct move move = {(int32_t)placement->slot - message->first_slot,
                                      placement->position, placement->count};
            TRY(LIST_ADD(plan->memory, receives->moves, move));
        }
        message->move_count = next - message->first_move;
    }
    return EKMAN_OK;
}

ekman_status plan_create_copy(const ekman_distribution *source, const run_list *wanted,
                              int32_t count, struct arena *owner, ekman_plan **plan)
{
    ekman_plan *made;
    struct arena *scratch;
    TRY(plan_allocate(source, count, owner, &made));
    TRY(arena_create(source->runtime->scratch, &scratch));
    made->is_copy = true;

    run_list distinct = {0};
    for (size_t i = 0; i < wanted->count; i++) {
        TRY(runs_include(scratch, &distinct, wanted->items[i].first, wanted->items[i].count));
    }
    TRY(runs_merge(scratch, &distinct));

    run_list slots;
    placement_list placements = {0};
    TRY(pattern_create(source, &distinct, made->memory, &made->pattern, scratch, &slots));
    TRY(find_placements(made, wanted, &slots, scratch, &placements));
    TRY(assign_to_messages(made, &placements));

    arena_destroy(scratch);
    *plan = made;
    return EKMAN_OK;
}

ekman_status plan_create_by_index(const ekman_distribution *source,
                                  const ekman_distribution *target, struct arena *owner,
                                  ekman_plan **plan)
{
    struct arena *scratch = source->runtime->scratch;
    run_list unmasked = {0};
    for (size_t i = 0; i < target->order.count; i++) {
        const struct run run = target->order.items[i];
        const int32_t length = target->flags != NULL ? 1 : run.count;
        for (int32_t k = 0; k < run.count; k += length) {
            if (!(distribution_flags(target, run.value + k) & EKMAN_CELL_MASKED)) {
                const struct run cells = {run.first + k, length, run.value + k};
                TRY(runs_append(scratch, &unmasked, cells));
            }
        }
    }
    TRY(plan_create_copy(source, &unmasked, target->count, owner, plan));
    arena_free(unmasked.items);
    return EKMAN_OK;
}

static ekman_status create_between(const ekman_distribution *source,
                                   const ekman_distribution *target, ekman_plan **plan)
{
    ekman_runtime *runtime = source->runtime;
    TRY(REQUIRE_SAME_RUNTIME(source, target));
    if (source->global_size != target->global_size) {
        return FAIL(&runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "a copy needs one index space, but the sizes are %" PRId64 " and %" PRId64,
                    source->global_size, target->global_size);
    }
    return plan_create_by_index(source, target, runtime->scratch, plan);
}

ekman_status ekman_plan_create_copy(const ekman_distribution *source,
                                    const ekman_distribution *target, ekman_plan **plan)
{
    RETURN_NEW_HANDLE(RUNTIME_OF(source), plan, create_between(source, target, plan));
}
