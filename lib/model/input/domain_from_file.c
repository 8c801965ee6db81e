/* Completes domains and axes from a file. As in XIOS, what the XML gives takes precedence. */
#include "model/input/domain_from_file.h"

#include <math.h>
#include <stdlib.h>

#include "comm/collective.h"
#include "flow/element/axis.h"
#include "flow/element/domain_source.h"
#include "flow/element/node_query.h"
#include "flow/resolve/grid_ref.h"
#include "flow/transform/kind.h"

/* The node that receives a slot's sizes and coordinates; null for a scalar or a subset. */
static struct config_node *node_to_complete(const struct grid_registry *registry,
                                            const struct slot *slot)
{
    if (slot->node == NULL || slot->kind == ELEMENT_SCALAR) {
        return NULL;
    }
    const struct config_node *root = node_query_root(slot->node);
    const struct config_node *step;
    for (size_t next = 0; (step = node_query_next_step(root, &next)) != NULL;) {
        if (transform_kind_of(step)->keeps_items) {
            return NULL;
        }
    }
    const struct config_node *describer = node_query_defining_node(registry, slot->node);
    const bool has_size =
        config_get(describer, slot->kind == ELEMENT_DOMAIN ? "ni_glo" : "n_glo") != NULL;
    return (struct config_node *)(has_size ? describer : root);
}

static ekman_status set_number(struct config_node *node, const char *name, int64_t number)
{
    if (config_get(node, name) != NULL) {
        return EKMAN_OK;
    }
    return config_set_numbers(node, name, 0, NULL, &(double){(double)number});
}

static ekman_status set_list(struct config_node *node, const char *name, int64_t width,
                             int64_t count, const double *numbers)
{
    if (numbers == NULL || config_get(node, name) != NULL) {
        return EKMAN_OK;
    }
    for (int64_t i = 0; i < MAX(width, 1) * count; i++) {
        if (!isfinite(numbers[i])) {
            return EKMAN_OK;
        }
    }
    const int64_t shape[] = {width, count};
    return config_set_numbers(node, name, width > 0 ? 2 : 1, shape + (width == 0), numbers);
}

static ekman_status complete_axis(struct metadata_cache *metadata, struct config_node *node,
                                  const struct dimension *dimension)
{
    const struct variable *coordinate = dimension->coordinate;
    int64_t has_values = config_get(node, "value") != NULL || config_get(node, "label") != NULL;
    TRY(collective_max(metadata->graph->runtime, &has_values, 1));
    if (!axis_has_length(node)) {
        TRY(set_number(node, "n_glo", dimension->length));
    }
    if (has_values || coordinate == NULL || !variable_is_numeric(coordinate)) {
        return EKMAN_OK;
    }

    const struct variable *bounds = variable_named_in(coordinate, "bounds");
    const double *values;
    TRY(reader_read_all(coordinate, metadata->memory, &values));
    TRY(set_list(node, "value", 0, dimension->length, values));
    if (bounds == NULL || bounds->rank != 2 || bounds->dimensions[0] != dimension ||
        bounds->dimensions[1]->length != 2) {
        return EKMAN_OK;
    }
    TRY(reader_read_all(bounds, metadata->memory, &values));
    return set_list(node, "bounds", 2, dimension->length, values);
}

static ekman_status set_sizes(struct config_node *node, int64_t ni, int64_t size, bool on_axes)
{
    const char *type = size == ni ? "unstructured" : on_axes ? "rectilinear" : "curvilinear";
    if (config_get(node, "type") == NULL) {
        TRY(config_set(node, "type", type, (struct config_place){0}));
    }
    const bool is_list = config_is(node, "type", "unstructured gaussian");
    TRY(set_number(node, "ni_glo", is_list ? size : ni));
    return set_number(node, "nj_glo", is_list ? 1 : size / ni);
}

/* A domain that has its own decomposition takes only the coordinates. One that has coordinates, or
 * another size, stays as it is, and the field is remapped to it. */
static ekman_status complete_domain(struct metadata_cache *metadata, struct config_node *node,
                                    const struct dimension_match *match,
                                    const struct matched_element *matched, bool *is_completed)
{
    struct grid_registry *registry = metadata->graph->registry;
    const struct domain_source source = domain_source_of(registry, node);
    int64_t given[] = {source.grid != NULL || source.grid_name != NULL ||
                           domain_source_find(&source, DOMAIN_COORDINATES) != NULL ||
                           (source.generator != NULL && source.generator->values.count > 0),
                       domain_source_find(&source, DOMAIN_DECOMPOSITION) != NULL};
    TRY(collective_max(metadata->graph->runtime, given, COUNT_OF(given)));
    int64_t ni = 1;
    int64_t size = 1;
    for (int k = 0; k < matched->rank; k++) {
        ni = match->variable->dimensions[matched->places[k]]->length;
        size *= ni;
    }
    const bool is_same = matched->length == size && (matched->is_list || matched->ni == ni);
    if (given[0] || size == 0 || (matched->length != 0 && !is_same)) {
        return EKMAN_OK;
    }

    const struct cached_grid *found = &(struct cached_grid){0};
    if (match->grid != NULL) {
        TRY(metadata_cache_grid(metadata, match, &found));
    }
    const ekman_grid *grid = found->grid;
    *is_completed = true;
    if (grid != NULL && !given[1]) {
        return registry_set_grid(registry, node, grid);
    }
    if (found->fault.status != EKMAN_OK) {
        TRY(text_add_line(metadata->memory, &metadata->warnings, "%s; so %s gets no coordinates",
                          found->fault.message, config_label(node).text));
    }
    TRY(set_sizes(node, ni, size, grid != NULL && grid->on_axes));
    return grid != NULL ? registry_set_coordinates(registry, node, grid) : EKMAN_OK;
}

static struct matched_element stated_sizes(const struct slot *slot, const struct config_node *node)
{
    struct matched_element matched = {.kind = slot->kind};
    if (node != NULL && slot->kind == ELEMENT_AXIS) {
        matched.length = config_integer(node, "n_glo", 0);
    } else if (node != NULL) {
        matched.is_list = config_is(node, "type", "unstructured gaussian");
        matched.ni = config_integer(node, "ni_glo", 0);
        matched.length = matched.ni * (matched.is_list ? 1 : config_integer(node, "nj_glo", 0));
    }
    return matched;
}

ekman_status domain_from_file_complete(struct metadata_cache *metadata, const struct input *input,
                                       struct dimension_match *match, struct config_node **domain)
{
    struct grid_ref grid_ref;
    struct config_node *nodes[FIELD_GRID_MAX_ELEMENTS];
    TRY(grid_ref_read(metadata->graph->registry, input->field, &grid_ref));
    match->count = grid_ref.count;
    for (int e = 0; e < grid_ref.count; e++) {
        nodes[e] = node_to_complete(metadata->graph->registry, &grid_ref.slots[e]);
        match->matched[e] = stated_sizes(&grid_ref.slots[e], nodes[e]);
    }

    /* A mismatch is reported later, when the sizes are known or are found to be absent. */
    int64_t mismatch = !dimension_match_elements(match, input);
    TRY(collective_max(metadata->graph->runtime, &mismatch, 1));
    for (int e = 0; e < grid_ref.count; e++) {
        const struct matched_element *matched = &match->matched[e];
        bool is_completed = false;
        if (nodes[e] == NULL) {
            continue;
        }
        if (matched->kind == ELEMENT_AXIS && !mismatch && matched->rank > 0) {
            TRY(complete_axis(metadata, nodes[e], match->variable->dimensions[matched->places[0]]));
        } else if (matched->kind == ELEMENT_DOMAIN && (!mismatch || match->grid != NULL)) {
            TRY(complete_domain(metadata, nodes[e], match, matched, &is_completed));
        } else if (matched->kind == ELEMENT_AXIS && !axis_has_length(nodes[e])) {
            return FAIL(arena_fault(metadata->memory), EKMAN_ERROR_INPUT,
                        "%s: the %d dimensions of %s do not pair up with the grid of %s, so they "
                        "give %s no size",
                        match->variable->dataset->path, match->variable->rank,
                        match->variable->path, config_label(input->field).text,
                        config_label(nodes[e]).text);
        }
        *domain = is_completed ? nodes[e] : *domain;
    }
    return EKMAN_OK;
}

/* Sets the attributes of this rank's subdomain. If it is a block, `first` and `count` get its
 * columns and rows. */
static ekman_status publish_subdomain(struct config_node *node, const struct element *element,
                                      struct arena *scratch, int64_t first[2], int64_t count[2])
{
    const run_list *order = &element->distribution->order;
    const int64_t ni = element->domain.ni;
    const int32_t cells = element_count(element);
    const int32_t row = local_indices_find_block(order, ni);
    count[0] = row > 0 ? row : cells;
    count[1] = cells / MAX(count[0], 1);
    TRY(set_number(node, "ni", count[0]));
    TRY(set_number(node, "nj", count[1]));
    if (row > 0 || cells == 0) {
        first[0] = cells > 0 ? order->items[0].first % ni : 0;
        first[1] = cells > 0 ? order->items[0].first / ni : 0;
        TRY(set_number(node, "ibegin", first[0]));
        return set_number(node, "jbegin", first[1]);
    }

    double *indices;
    TRY(ALLOCATE(scratch, indices, 2 * (int64_t)cells));
    for (int32_t cell = 0; cell < cells; cell++) {
        const lldiv_t place = lldiv(distribution_index(element->distribution, cell), ni);
        indices[cell] = (double)place.rem;
        indices[(int64_t)cells + cell] = (double)place.quot;
    }
    TRY(set_list(node, "i_index", 0, cells, indices));
    return set_list(node, "j_index", 0, cells, indices + cells);
}

ekman_status domain_from_file_publish(struct config_node *node, const struct element *domain,
                                      struct arena *scratch)
{
    static const char *const NAMES[2][2] = {{"lonvalue_1d", "bounds_lon_1d"},
                                            {"latvalue_1d", "bounds_lat_1d"}};
    const struct domain *cells = &domain->domain;
    const bool has_lines = cells->type == DOMAIN_RECTILINEAR;
    int64_t first[] = {-1, -1};
    int64_t count[2];
    TRY(set_sizes(node, cells->ni, domain->length, has_lines));
    TRY(publish_subdomain(node, domain, scratch, first, count));
    if (cells->corner_count > 0) {
        TRY(set_number(node, "nvertex", cells->corner_count));
    }

    for (int side = 0; side < 2 && cells->has_centres; side++) {
        const int64_t skipped = has_lines ? MAX(first[side], 0) : 0;
        const int64_t length = !has_lines         ? element_count(domain)
                               : first[side] >= 0 ? count[side]
                               : side == 0        ? cells->ni
                                                  : cells->nj;
        const double *centres = side == 0 ? cells->lon : cells->lat;
        const double *corners = side == 0 ? cells->corner_lon : cells->corner_lat;
        const int width = cells->corner_count;
        if (length > 0) {
            TRY(set_list(node, NAMES[side][0], 0, length, centres + skipped));
        }
        if (length > 0 && width > 0) {
            TRY(set_list(node, NAMES[side][1], width, length, corners + skipped * width));
        }
    }
    return EKMAN_OK;
}

ekman_status domain_from_file_expect(struct graph *graph, const struct input *input)
{
    struct grid_ref grid_ref;
    TRY(grid_ref_read(graph->registry, input->field, &grid_ref));
    for (int e = 0; e < grid_ref.count; e++) {
        if (node_to_complete(graph->registry, &grid_ref.slots[e]) != NULL) {
            TRY(registry_leave_to_file(graph->registry, grid_ref.slots[e].node));
        }
    }
    return EKMAN_OK;
}
