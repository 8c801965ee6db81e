/* Transformations that only move values: subsets, reorderings, duplicates and renamings. */
#include <inttypes.h>
#include <string.h>

#include "flow/element/node_query.h"
#include "flow/transform/kind.h"

/* The moves between two fields, each of which is [outer][item][inner]. */
struct selection {
    move_list moves;
    size_t outer;
    size_t inner;
    size_t source_items;
    size_t target_items;
};

static ekman_status set_up_moves(struct grid_registry *registry, struct transform *transform,
                                 move_list moves)
{
    const struct element *source = transform->source;
    const struct element *target = transform_target(transform);
    const struct extents extents = field_grid_extents(transform->to, transform->slot);
    struct selection *selection;
    TRY(ALLOCATE(registry->memory, selection, 1));
    if (target->kind == ELEMENT_DOMAIN) {
        *selection =
            (struct selection){moves, extents.before * extents.after, 1,
                               (size_t)element_count(source), (size_t)element_count(target)};
    } else {
        *selection =
            (struct selection){moves, extents.after, extents.before * extents.cells,
                               source != NULL ? (size_t)source->length : 1, (size_t)target->length};
    }
    transform->state = selection;
    return EKMAN_OK;
}

ekman_status subset_values_run(struct transform *transform, const double *source,
                               const double *coordinate, double *target)
{
    (void)coordinate;
    const struct selection *selection = transform->state;
    const size_t inner = selection->inner;
    for (size_t outer = 0; outer < selection->outer && inner > 0; outer++) {
        for (size_t i = 0; i < selection->moves.count; i++) {
            const struct move move = selection->moves.items[i];
            memcpy(target + (outer * selection->target_items + (size_t)move.to) * inner,
                   source + (outer * selection->source_items + (size_t)move.from) * inner,
                   (size_t)move.count * inner * sizeof *target);
        }
    }
    return EKMAN_OK;
}

ekman_status subset_values_setup(struct grid_registry *registry, struct transform *transform)
{
    return set_up_moves(registry, transform, transform_target(transform)->subset_moves);
}

/* Checks the attribute `position` against `size`, which is 0 if it is not yet known. */
static ekman_status check_position(struct grid_registry *registry,
                                   const struct transform *transform, int64_t size)
{
    const struct config_node *node = transform->node;
    const int64_t position = config_integer(node, "position", 0);
    if (config_get(node, "position") == NULL) {
        return registry_need(registry, node->place, "give the <%s> of %s its position", node->kind,
                             config_label(node->parent).text);
    }
    if (position < 0 || (size > 0 && position >= size)) {
        return CONFIG_FAIL(node, config_place_of(node, "position"),
                           "<%s> has the position %" PRId64
                           ", which is not in %s; its indices start at 0",
                           node->kind, position, node_query_label(transform->source).text);
    }
    return EKMAN_OK;
}

ekman_status position_check(struct grid_registry *registry, struct transform *transform)
{
    return check_position(registry, transform, transform->source->length);
}

ekman_status position_setup(struct grid_registry *registry, struct transform *transform)
{
    const int32_t position = (int32_t)config_integer(transform->node, "position", 0);
    move_list moves = {0};
    TRY(LIST_ADD(registry->memory, moves, (struct move){position, 0, 1}));
    return set_up_moves(registry, transform, moves);
}

ekman_status duplicate_setup(struct grid_registry *registry, struct transform *transform)
{
    move_list moves = {0};
    for (int32_t k = 0; k < transform_target(transform)->length; k++) {
        TRY(LIST_ADD(registry->memory, moves, (struct move){0, k, 1}));
    }
    return set_up_moves(registry, transform, moves);
}

ekman_status row_check(struct grid_registry *registry, struct transform *transform)
{
    const struct domain *domain = &transform->source->domain;
    TRY(profile_check(transform));
    return check_position(registry, transform,
                          profile_is_along_i(transform->node) ? domain->nj : domain->ni);
}

ekman_status row_setup(struct grid_registry *registry, struct transform *transform)
{
    const int64_t ni = transform->source->domain.ni;
    const int64_t position = config_integer(transform->node, "position", 0);
    const int32_t count = (int32_t)transform_target(transform)->length;
    const bool along_i = profile_is_along_i(transform->node);
    run_list wanted = {0};
    for (int32_t k = 0; k < count; k++) {
        const int64_t index = along_i ? position * ni + k : k * ni + position;
        TRY(runs_append(registry->runtime->scratch, &wanted, (struct run){index, 1, k}));
    }

    struct allgather_axis *allgather;
    TRY(allgather_axis_create(registry->memory, transform->source->distribution, &wanted, count,
                              field_grid_extents(transform->to, transform->slot), &allgather));
    transform->state = allgather;
    transform->communicates = true;
    return EKMAN_OK;
}

ekman_status row_run(struct transform *transform, const double *source, const double *coordinate,
                     double *target)
{
    (void)coordinate;
    return allgather_axis_run(transform->state, source, target);
}

/* A renaming's state is an exchange, or null if each rank holds the same cells of both grids. */
ekman_status renaming_setup(struct grid_registry *registry, struct transform *transform)
{
    const struct field_grid *from = transform->from;
    const struct field_grid *to = transform->to;
    bool stays = true;
    if (field_grid_domain(to) != NULL) {
        TRY(distribution_compare(from->distribution, to->distribution, &stays));
    }
    if (stays) {
        return EKMAN_OK;
    }

    ekman_plan *plan;
    ekman_exchange *exchange;
    TRY(plan_create_copy(from->distribution, &to->distribution->order, to->cells, registry->memory,
                         &plan));
    TRY(exchange_create(plan, EKMAN_DOUBLE, to->levels, EKMAN_LEVELS_SLOWEST, registry->memory,
                        &exchange));
    transform->state = exchange;
    transform->communicates = true;
    return EKMAN_OK;
}

ekman_status renaming_run(struct transform *transform, const double *source,
                          const double *coordinate, double *target)
{
    (void)coordinate;
    if (transform->state != NULL) {
        return ekman_exchange_run(transform->state, source, target);
    }
    const struct extents extents = field_grid_extents(transform->to, -1);
    if (extents.cells > 0) {
        memcpy(target, source, extents.cells * extents.after * sizeof *target);
    }
    return EKMAN_OK;
}
