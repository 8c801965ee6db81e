/* Makes elements that are subsets of others: windows, reorderings and choices of levels. Cells stay
 * on their ranks and only get new indices, so nothing is sent. */
#include <inttypes.h>
#include <string.h>

#include "flow/element/node_query.h"
#include "flow/transform/kind.h"

struct range {
    int64_t first;
    int64_t count; /* 0 if it runs to an end that is not yet known */
};

static struct range range_of(const struct config_node *subset, const char *first_name,
                             const char *count_name, int64_t size)
{
    const int64_t first = config_integer(subset, first_name, 0);
    return (struct range){first, config_integer(subset, count_name, size - CLAMP(first, 0, size))};
}

static ekman_status measure_range(const struct element *element, const char *first_name,
                                  const char *count_name, int64_t size, int64_t *count)
{
    const struct config_node *subset = element->subset;
    const struct range range = range_of(subset, first_name, count_name, size);
    const bool is_empty = range.count < 1 && (size > 0 || config_get(subset, count_name) != NULL);
    if (range.first < 0 || is_empty) {
        return CONFIG_FAIL(subset, subset->place,
                           "<%s> with %s = %" PRId64 " and %s = %" PRId64 " keeps nothing of %s, "
                           "or begins before its index 0",
                           subset->kind, first_name, range.first, count_name, range.count,
                           node_query_label(element->source).text);
    }
    if (size > 0 && range.first > size - range.count) {
        return CONFIG_FAIL(subset, subset->place,
                           "<%s> with %s = %" PRId64 " and %s = %" PRId64 " goes past the %" PRId64
                           " of %s, which start at 0",
                           subset->kind, first_name, range.first, count_name, range.count, size,
                           node_query_label(element->source).text);
    }
    *count = range.count;
    return EKMAN_OK;
}

ekman_status window_measure(struct element *element)
{
    const struct domain *source = &element->source->domain;
    struct domain *domain = &element->domain;
    domain->type = source->type;
    TRY(measure_range(element, "ibegin", "ni", source->ni, &domain->ni));
    TRY(measure_range(element, "jbegin", "nj", source->nj, &domain->nj));
    element->length = domain->ni * domain->nj;
    return EKMAN_OK;
}

/* Copies the `count` items of `size` bytes that a subset keeps. Returns null if `items` is null, or
 * if the allocation fails, which the arena's fault then records. */
static void *select_items(struct arena *arena, const struct element *element, int64_t count,
                          const void *items, size_t size)
{
    char *selected = items != NULL ? arena_allocate(arena, (size_t)count * size, 1) : NULL;
    for (size_t i = 0; i < element->subset_moves.count && selected != NULL; i++) {
        const struct move move = element->subset_moves.items[i];
        memcpy(selected + (size_t)move.to * size, (const char *)items + (size_t)move.from * size,
               (size_t)move.count * size);
    }
    return selected;
}

/* Keeps consecutive cells of the source, which get the indices from `first` on. */
static ekman_status keep_cells(struct grid_registry *registry, struct element *element,
                               struct local_indices *local, int32_t position, int64_t first,
                               int64_t count)
{
    TRY(moves_append(registry->memory, &element->subset_moves,
                     (struct move){position, local->count, (int32_t)count}));
    return local_indices_add(registry->runtime->scratch, local, first, count);
}

static ekman_status distribute(struct grid_registry *registry, struct element *element,
                               struct local_indices *local)
{
    const uint8_t *flags = element->source->distribution->flags;
    local->flags = select_items(registry->runtime->scratch, element, local->count, flags, 1);
    TRY(registry->runtime->fault.status);

    ekman_distribution *made;
    TRY(distribution_create(registry->runtime, registry->memory, element->length, &local->order,
                            local->flags, &made));
    arena_free(local->flags);
    arena_free(local->order.items);
    element->distribution = made;
    element->domain.has_centres = element->source->domain.has_centres;
    element->domain.corner_count = element->source->domain.corner_count;
    return local_layout_plain(registry->memory, made->count,
                              local_indices_find_block(&made->order, element->domain.ni),
                              &element->local_layout);
}

static void use_edges_as_bounds(struct element *element)
{
    if (element->domain.corner_count > 0) {
        element->domain.corner_lon = element->edges[0];
        element->domain.corner_lat = element->edges[1];
    }
}

static const double *shifted(const double *numbers, int64_t by)
{
    return numbers != NULL ? numbers + by : NULL;
}

static ekman_status subset_coordinates(struct arena *arena, struct element *element,
                                       struct range columns, struct range rows)
{
    const struct domain *source = &element->source->domain;
    struct domain *domain = &element->domain;
    if (domain->type == DOMAIN_RECTILINEAR) {
        domain->lon = shifted(source->lon, columns.first);
        domain->lat = shifted(source->lat, rows.first);
        element->edges[0] = shifted(element->source->edges[0], 2 * columns.first);
        element->edges[1] = shifted(element->source->edges[1], 2 * rows.first);
        use_edges_as_bounds(element);
        return EKMAN_OK;
    }
    const int32_t count = element_count(element);
    const size_t size = (size_t)domain->corner_count * sizeof(double);
    domain->lon = select_items(arena, element, count, source->lon, sizeof(double));
    domain->lat = select_items(arena, element, count, source->lat, sizeof(double));
    domain->corner_lon = select_items(arena, element, count, source->corner_lon, size);
    domain->corner_lat = select_items(arena, element, count, source->corner_lat, size);
    return arena_fault(arena)->status;
}

ekman_status window_subset(struct grid_registry *registry, struct element *element)
{
    const struct domain *source = &element->source->domain;
    const run_list *order = &element->source->distribution->order;
    const struct range columns = range_of(element->subset, "ibegin", "ni", source->ni);
    const struct range rows = range_of(element->subset, "jbegin", "nj", source->nj);
    struct local_indices local = {0};
    for (size_t k = 0; k < order->count; k++) {
        const struct run run = order->items[k];
        const int64_t end_row = MIN((run_end(run) - 1) / source->ni + 1, rows.first + rows.count);
        for (int64_t j = MAX(run.first / source->ni, rows.first); j < end_row; j++) {
            const int64_t west = j * source->ni + columns.first;
            const int64_t first = MAX(west, run.first);
            const int64_t count = MIN(west + columns.count, run_end(run)) - first;
            if (count > 0) {
                TRY(keep_cells(registry, element, &local, run.value + (int32_t)(first - run.first),
                               (j - rows.first) * columns.count + (first - west), count));
            }
        }
    }
    TRY(distribute(registry, element, &local));
    return subset_coordinates(registry->memory, element, columns, rows);
}

ekman_status reorder_measure(struct element *element)
{
    const struct config_node *subset = element->subset;
    const struct element *source = element->source;
    const bool has_min = config_get(subset, "min_lon") != NULL;
    if (has_min != (config_get(subset, "max_lon") != NULL) ||
        !(config_number(subset, "min_lon", 0) < config_number(subset, "max_lon", 1))) {
        return CONFIG_FAIL(subset, subset->place,
                           "<reorder_domain> needs both min_lon and a greater max_lon, or neither");
    }
    if (source->length > 0 && source->domain.type != DOMAIN_RECTILINEAR) {
        return CONFIG_FAIL(subset, subset->place,
                           "<reorder_domain> needs a rectilinear domain, and %s is not one",
                           node_query_label(source).text);
    }
    element->domain = (struct domain){.ni = source->domain.ni, .nj = source->domain.nj};
    element->length = source->length;
    return EKMAN_OK;
}

/* The offset that brings a longitude between min_lon and max_lon, both included. */
static double find_offset(const struct config_node *subset, double lon)
{
    const double min = config_number(subset, "min_lon", -(double)INFINITY);
    const double max = config_number(subset, "max_lon", (double)INFINITY);
    const double span = max - min;
    return lon > max   ? -span * ceil((lon - max) / span)
           : lon < min ? span * ceil((min - lon) / span)
                       : 0;
}

static ekman_status reorder_axis(struct arena *arena, struct element *element, int side,
                                 int64_t shift, bool inverts)
{
    const struct domain *source = &element->source->domain;
    const double *values = side == 0 ? source->lon : source->lat;
    const double *edges = element->source->edges[side];
    const int64_t count = side == 0 ? source->ni : source->nj;
    double *centres;
    double *bounds;
    TRY(ALLOCATE(arena, centres, count));
    TRY(ALLOCATE(arena, bounds, 2 * count));
    for (int64_t i = 0; i < count; i++) {
        const int64_t to = inverts ? count - 1 - i : (i + shift) % count;
        const double offset = side == 0 ? find_offset(element->subset, values[i]) : 0;
        centres[to] = values[i] + offset;
        for (int end = 0; end < 2 && edges != NULL; end++) {
            bounds[2 * to + (inverts ? 1 - end : end)] = edges[2 * i + end] + offset;
        }
    }
    *(side == 0 ? &element->domain.lon : &element->domain.lat) = centres;
    element->edges[side] = edges != NULL ? bounds : NULL;
    return EKMAN_OK;
}

ekman_status reorder_subset(struct grid_registry *registry, struct element *element)
{
    const int64_t ni = element->domain.ni;
    const double columns =
        (double)ni * fmod(config_number(element->subset, "shift_lon_fraction", 0), 1);
    const int64_t shift = numbers_wrap((int64_t)columns, ni);
    const bool inverts = config_flag(element->subset, "invert_lat", false);
    const run_list *order = &element->source->distribution->order;
    struct local_indices local = {0};
    for (size_t k = 0; k < order->count; k++) {
        for (struct run rest = order->items[k]; rest.count > 0;) {
            const int64_t i = rest.first % ni;
            const int64_t j = inverts ? element->domain.nj - 1 - rest.first / ni : rest.first / ni;
            const int64_t to = (i + shift) % ni;
            const int32_t count = (int32_t)MIN(rest.count, ni - MAX(i, to));
            TRY(keep_cells(registry, element, &local, rest.value, j * ni + to, count));
            rest = (struct run){rest.first + count, rest.count - count, rest.value + count};
        }
    }
    TRY(distribute(registry, element, &local));
    if (element->domain.has_centres) {
        TRY(reorder_axis(registry->memory, element, 0, shift, false));
        TRY(reorder_axis(registry->memory, element, 1, 0, inverts));
        use_edges_as_bounds(element);
    }
    return EKMAN_OK;
}

ekman_status levels_measure(struct element *element)
{
    const struct config_node *subset = element->subset;
    const struct config_value *index = config_get(subset, "index");
    const int64_t size = element->source->length;
    if (index == NULL) {
        return measure_range(element, "begin", "n", size, &element->length);
    }
    if (config_get(subset, "begin") != NULL ||
        config_integer(subset, "n", index->count) != index->count || index->count == 0) {
        return CONFIG_FAIL(subset, subset->place, "<%s> needs either some indices, or begin and n",
                           subset->kind);
    }
    for (int64_t k = 0; k < index->count; k++) {
        if (index->numbers[k] < 0 || (size > 0 && index->numbers[k] >= (double)size)) {
            return CONFIG_FAIL(subset, index->place,
                               "<%s> has the index %g, which is not in %s; its indices start at 0",
                               subset->kind, index->numbers[k],
                               node_query_label(element->source).text);
        }
    }
    element->length = index->count;
    return EKMAN_OK;
}

/* Selects values, bounds, mask and labels. An axis's own values serve if its source has none. */
static ekman_status select_values(struct arena *arena, struct element *axis)
{
    const struct element *source = axis->source;
    axis->values = select_items(arena, axis, axis->length, source->values, sizeof(double));
    axis->bounds = select_items(arena, axis, axis->length, source->bounds, 2 * sizeof(double));
    axis->mask = select_items(arena, axis, axis->length, source->mask, 1);
    if (source->labels.count > 0) {
        axis->labels.items =
            select_items(arena, axis, axis->length, source->labels.items, sizeof(const char *));
        axis->labels.count = axis->labels.capacity = (size_t)axis->length;
    }
    TRY(arena_fault(arena)->status);

    const struct config_value *own = config_get(axis->definition, "value");
    if (axis->values == NULL && own != NULL && own->count == axis->length) {
        axis->values = own->numbers;
    }
    return local_layout_plain(arena, (int32_t)axis->length, 0, &axis->local_layout);
}

ekman_status levels_subset(struct grid_registry *registry, struct element *element)
{
    const struct config_value *index = config_get(element->subset, "index");
    const int64_t begin = config_integer(element->subset, "begin", 0);
    for (int32_t k = 0; k < element->length; k++) {
        const int32_t from = index != NULL ? (int32_t)index->numbers[k] : (int32_t)begin + k;
        TRY(moves_append(registry->memory, &element->subset_moves, (struct move){from, k, 1}));
    }
    return select_values(registry->memory, element);
}

ekman_status inverse_measure(struct element *element)
{
    element->length = element->source->length;
    return EKMAN_OK;
}

ekman_status inverse_subset(struct grid_registry *registry, struct element *element)
{
    const int32_t length = (int32_t)element->length;
    for (int32_t k = 0; k < length; k++) {
        TRY(LIST_ADD(registry->memory, element->subset_moves, (struct move){length - 1 - k, k, 1}));
    }
    TRY(select_values(registry->memory, element));

    /* Each value's two bounds are swapped, so that its second is still the next value's first. */
    double *bounds = NULL;
    if (element->bounds != NULL) {
        TRY(ALLOCATE(registry->memory, bounds, 2 * element->length));
    }
    for (int64_t i = 0; i < 2 * element->length && bounds != NULL; i++) {
        bounds[i] = element->bounds[i ^ 1];
    }
    element->bounds = bounds;
    return EKMAN_OK;
}

bool profile_is_along_i(const struct config_node *node)
{
    return config_is(node, "direction", strcmp(node->kind, "reduce_domain") == 0 ? "jDir" : "iDir");
}

static ekman_status measure_profile(const struct config_node *node, const struct element *domain,
                                    int64_t *length)
{
    if (config_get(node, "direction") == NULL) {
        return CONFIG_FAIL(node, node->place, "<%s> to an axis needs a direction, iDir or jDir",
                           node->kind);
    }
    *length = profile_is_along_i(node) ? domain->domain.ni : domain->domain.nj;
    if (*length > INT32_MAX) {
        return CONFIG_FAIL(node, node->place, "an axis has at most 2^31 - 1 values");
    }
    return EKMAN_OK;
}

ekman_status profile_measure(struct element *element)
{
    return measure_profile(element->subset, element->source, &element->length);
}

ekman_status profile_subset(struct grid_registry *registry, struct element *element)
{
    const struct domain *domain = &element->source->domain;
    const bool along_i = profile_is_along_i(element->subset);
    if (domain->type == DOMAIN_RECTILINEAR) {
        element->values = along_i ? domain->lon : domain->lat;
        element->bounds = along_i ? domain->corner_lon : domain->corner_lat;
    }
    return local_layout_plain(registry->memory, (int32_t)element->length, 0,
                              &element->local_layout);
}

ekman_status profile_check(const struct transform *transform)
{
    const struct config_node *node = transform->node;
    const struct element *axis = transform_target(transform);
    int64_t length;
    TRY(measure_profile(node, transform->source, &length));
    if (length > 0 && axis->length > 0 && length != axis->length) {
        return CONFIG_FAIL(node, node->place,
                           "<%s> in the direction %s leaves the %" PRId64
                           " %s of %s, but %s has %" PRId64 " values",
                           node->kind, config_text(node, "direction"), length,
                           profile_is_along_i(node) ? "columns" : "rows",
                           node_query_label(transform->source).text, node_query_label(axis).text,
                           axis->length);
    }
    return EKMAN_OK;
}
