/* <interpolate_domain>: one plan for each pair of domains and method, and one exchange for each
 * number of levels, whatever the fields and their rules. */
#include "comm/collective.h"
#include "flow/element/domain.h"
#include "flow/element/equivalence.h"
#include "flow/transform/kind.h"
#include "flow/transform/weight_store.h"
#include "grid/cells/fingerprint.h"

/* The share of its weight that a target may lose to missing sources unnoticed: cells that merely
 * touch have links of about 1e-16. */
static const double NEGLIGIBLE_LOSS = 1e-12;

struct level_exchange {
    ekman_exchange *exchange;
    double *coverage; /* null until a transform needs it */
};

struct remapping {
    struct weight_request request;
    bool of_quantity;
    ekman_plan *plan;
    double *full_coverage; /* by target, when no source is missing; null until it is needed */
    LIST(struct level_exchange *) level_exchanges;
};

struct use {
    const struct remapping *remapping;
    const struct level_exchange *level_exchange;
    ekman_rule rule;
    bool skips_missing;
};

static ekman_status find_method(const struct config_node *node, const struct method **method)
{
    const char *name = config_text(node, "method");
    const int64_t order = config_integer(node, "order", 2);
    const struct method *by_order = method_named(order == 1 ? "conservative" : "conservative2");
    struct fault unknown = {0};
    *method = by_order;
    if (name != NULL && method_find(&unknown, name, method) != EKMAN_OK) {
        return CONFIG_FAIL(node, config_place_of(node, "method"), "%s", unknown.message);
    }
    if (config_get(node, "order") != NULL && *method != by_order) {
        return CONFIG_FAIL(node, node->place,
                           "order=\"%d\" means the method %s, not %s; give only one", (int)order,
                           by_order->name, (*method)->name);
    }
    return EKMAN_OK;
}

ekman_status interpolate_domain_check(struct grid_registry *registry, struct transform *transform)
{
    const struct config_node *node = transform->node;
    const struct method *method;
    (void)registry;
    TRY(find_method(node, &method));
    if (config_flag(node, "quantity", false) && (!method->by_area || method->keeps_values)) {
        return CONFIG_FAIL(node, config_place_of(node, "quantity"),
                           "a quantity needs a conservative method, not %s", method->name);
    }
    if (method->rule == EKMAN_RULE_VOTE && config_get(node, "renormalize") != NULL) {
        return CONFIG_FAIL(node, config_place_of(node, "renormalize"),
                           "renormalize means nothing to the method %s", method->name);
    }
    return EKMAN_OK;
}

static ekman_status read_request(struct grid_registry *registry, const struct transform *transform,
                                 struct weight_request *request)
{
    const struct config_node *node = transform->node;
    const struct method *method;
    TRY(find_method(node, &method));
    *request = weight_request_read(node, transform->source, transform_target(transform), method);
    request->takes_any_method &= config_get(node, "order") == NULL;

    const uint64_t digest = hash_text(2 * (uint64_t)request->mode + request->writes,
                                      request->path != NULL ? request->path : "");
    TRY(collective_check_same(registry->runtime, (int64_t)(digest >> 1), "its weight file"));
    for (int side = 0; side < 2; side++) {
        const ekman_grid *grid;
        TRY(domain_grid(registry, request->domains[side], &grid));
    }
    return EKMAN_OK;
}

static ekman_status serves(const struct remapping *known, const struct remapping *wanted,
                           bool *does)
{
    const struct weight_request *a = &known->request;
    const struct weight_request *b = &wanted->request;
    *does = known->of_quantity == wanted->of_quantity && weight_request_serves(a, b);
    for (int side = 0; side < 2 && *does; side++) {
        *does = a->domains[side]->grid_fingerprint == b->domains[side]->grid_fingerprint;
        if (*does && a->domains[side] != b->domains[side]) {
            TRY(equivalence_of_decompositions(a->domains[side]->distribution,
                                              b->domains[side]->distribution, does));
        }
    }
    return EKMAN_OK;
}

/* The area of the cell at one end of each link, in the order of the links. */
static ekman_status fetch_areas(const ekman_weights *weights, const ekman_grid *grid,
                                bool of_sources, struct arena *scratch, double **fetched)
{
    LIST(int64_t) indices = {0};
    for (size_t b = 0; b < weights->blocks.count; b++) {
        for (size_t i = 0; i < weights->blocks.items[b].count; i++) {
            const struct link_block *block = &weights->blocks.items[b];
            TRY(LIST_ADD(scratch, indices,
                         of_sources ? links_source(block, i) : links_target(block, i)));
        }
    }
    double *areas;
    TRY(ALLOCATE(scratch, areas, grid->distribution->count));
    TRY(ALLOCATE(scratch, *fetched, indices.count));
    grid_areas(grid, areas);
    TRY(exchange_fetch(grid->distribution, areas, 1, indices.items, (int64_t)indices.count,
                       *fetched));
    arena_free(indices.items);
    return EKMAN_OK;
}

/* Turns shares of the target's area into shares of the source's. */
static ekman_status weigh_quantities(const struct weight_request *request, struct arena *scratch,
                                     const ekman_weights *weights)
{
    double *sources;
    double *targets;
    TRY(fetch_areas(weights, request->domains[0]->grid, true, scratch, &sources));
    TRY(fetch_areas(weights, request->domains[1]->grid, false, scratch, &targets));
    for (size_t b = 0; b < weights->blocks.count; b++) {
        for (size_t i = 0; i < weights->blocks.items[b].count; i++, sources++, targets++) {
            double *terms = links_at(&weights->blocks.items[b], i)->weights;
            for (int term = 0; term < weights->terms; term++) {
                terms[term] *= *sources > 0 && *targets > 0 ? *targets / *sources : 0;
            }
        }
    }
    return EKMAN_OK;
}

static ekman_status find_remapping(struct grid_registry *registry, const struct remapping *wanted,
                                   struct remapping **remapping)
{
    for (size_t i = 0; i < registry->remappings.count; i++) {
        bool does;
        *remapping = registry->remappings.items[i];
        TRY(serves(*remapping, wanted, &does));
        if (does) {
            return EKMAN_OK;
        }
    }

    const struct weight_request *request = &wanted->request;
    struct arena *scratch;
    ekman_weights *weights;
    bool are_xios; /* which has weighed for quantities already */
    TRY(DUPLICATE(registry->memory, *remapping, wanted, 1));
    TRY(arena_create(registry->runtime->scratch, &scratch));
    TRY(weight_store_get(request, scratch, &weights, &are_xios));
    if (wanted->of_quantity && !are_xios) {
        TRY(weigh_quantities(request, scratch, weights));
    }
    TRY(plan_create(weights, request->domains[0]->distribution, request->domains[1]->distribution,
                    registry->memory, &(*remapping)->plan));
    arena_destroy(scratch);
    return LIST_ADD(registry->memory, registry->remappings, *remapping);
}

static ekman_status find_level_exchange(struct arena *arena, struct remapping *remapping,
                                        int levels, struct level_exchange **level_exchange)
{
    for (size_t i = 0; i < remapping->level_exchanges.count; i++) {
        *level_exchange = remapping->level_exchanges.items[i];
        if ((*level_exchange)->exchange->task.target.levels == levels) {
            return EKMAN_OK;
        }
    }
    TRY(ALLOCATE_ZEROED(arena, *level_exchange, 1));
    TRY(exchange_create(remapping->plan, EKMAN_DOUBLE, levels, EKMAN_LEVELS_SLOWEST, arena,
                        &(*level_exchange)->exchange));
    return LIST_ADD(arena, remapping->level_exchanges, *level_exchange);
}

static ekman_status prepare_coverage(struct arena *arena, struct remapping *remapping,
                                     struct level_exchange *level_exchange, int levels)
{
    const struct csr_matrix *matrix = &remapping->plan->matrix;
    const int32_t rows = remapping->plan->target_count;
    if (remapping->full_coverage == NULL) {
        TRY(ALLOCATE_ZEROED(arena, remapping->full_coverage, rows));
        for (int32_t row = 0; row < rows; row++) {
            for (int64_t link = matrix->starts[row]; link < matrix->starts[row + 1]; link++) {
                remapping->full_coverage[row] += matrix->weights[link * matrix->terms];
            }
        }
    }
    return level_exchange->coverage == NULL
               ? ALLOCATE(arena, level_exchange->coverage, (int64_t)rows * levels)
               : EKMAN_OK;
}

/* Without `method`, all is as in XIOS: nothing is divided, and nothing skipped, unless it says so.
 */
static ekman_rule rule_of(const struct config_node *node, ekman_rule own)
{
    const bool divides =
        config_flag(node, "renormalize",
                    config_get(node, "method") != NULL && !config_flag(node, "quantity", false));
    return own == EKMAN_RULE_VOTE  ? own
           : !divides              ? EKMAN_RULE_SUM
           : own == EKMAN_RULE_SUM ? EKMAN_RULE_MEAN
                                   : own;
}

ekman_status interpolate_domain_setup(struct grid_registry *registry, struct transform *transform)
{
    const struct config_node *node = transform->node;
    const int levels = transform->to->levels;
    struct remapping wanted = {.of_quantity = config_flag(node, "quantity", false)};
    struct remapping *remapping;
    struct level_exchange *level_exchange;
    TRY(read_request(registry, transform, &wanted.request));
    TRY(find_remapping(registry, &wanted, &remapping));
    TRY(find_level_exchange(registry->memory, remapping, levels, &level_exchange));

    struct use *use;
    TRY(ALLOCATE(registry->memory, use, 1));
    *use =
        (struct use){remapping, level_exchange, rule_of(node, remapping->plan->rule),
                     config_flag(node, "detect_missing_value", config_get(node, "method") != NULL)};
    transform->state = use;
    transform->communicates = true;
    return use->skips_missing
               ? EKMAN_OK
               : prepare_coverage(registry->memory, remapping, level_exchange, levels);
}

ekman_status interpolate_domain_run(struct transform *transform, const double *source,
                                    const double *coordinate, double *target)
{
    (void)coordinate;
    const struct use *use = transform->state;
    ekman_exchange *exchange = use->level_exchange->exchange;
    const double *coverage = use->skips_missing ? NULL : use->level_exchange->coverage;
    TRY(ekman_exchange_set_rule(exchange, use->rule));
    TRY(ekman_exchange_set_coverage(exchange,
                                    use->skips_missing ? NULL : use->level_exchange->coverage));
    TRY(ekman_exchange_run(exchange, source, target));

    const size_t cells = (size_t)transform->to->cells;
    const double *full = use->remapping->full_coverage;
    for (size_t level = 0; level < (size_t)transform->to->levels && coverage != NULL; level++) {
        for (size_t cell = 0; cell < cells; cell++) {
            const size_t at = level * cells + cell;
            const bool has_lost = fabs(coverage[at] - full[cell]) > NEGLIGIBLE_LOSS * full[cell];
            target[at] = has_lost ? (double)NAN : target[at];
        }
    }
    return EKMAN_OK;
}
