/* Reads which cells of a domain this rank holds, their mask, and their layout in arrays. */
#include "flow/element/domain_decomposition.h"

#include <inttypes.h>

#include "comm/collective.h"

static ekman_status read_range(const struct domain_source *source, const char *first_name,
                               const char *count_name, int64_t size, int64_t range[2])
{
    range[0] = domain_source_integer(source, first_name, 0);
    range[1] = domain_source_integer(source, count_name, size - CLAMP(range[0], 0, size));
    if (range[1] < 0 || (range[1] > 0 && (range[0] < 0 || range[0] > size - range[1]))) {
        return CONFIG_FAIL(source->node, config_place_of(source->node, count_name),
                           "%s = %" PRId64 " and %s = %" PRId64 " do not lie within the %" PRId64
                           " of %s, which start at 0",
                           first_name, range[0], count_name, range[1], size,
                           config_label(source->node).text);
    }
    return EKMAN_OK;
}

static ekman_status read_block(struct arena *scratch, const struct domain_source *source,
                               const struct domain *domain, struct local_indices *local)
{
    int64_t columns[2];
    int64_t rows[2] = {0, 1};
    TRY(read_range(source, "ibegin", "ni", domain->ni, columns));
    if (domain->type != DOMAIN_UNSTRUCTURED) {
        TRY(read_range(source, "jbegin", "nj", domain->nj, rows));
    }
    for (int64_t j = rows[0]; j < rows[0] + rows[1] && columns[1] > 0; j++) {
        TRY(local_indices_add(scratch, local, j * domain->ni + columns[0], columns[1]));
    }
    local->row_length = local->count > 0 ? (int32_t)columns[1] : 0;
    return EKMAN_OK;
}

static ekman_status read_indices(struct arena *scratch, const struct domain_source *source,
                                 const struct domain *domain, struct local_indices *local)
{
    const struct config_node *node = source->node;
    const struct config_value *columns = domain_source_get(source, "i_index");
    const struct config_value *rows = domain->nj > 1 ? domain_source_get(source, "j_index") : NULL;
    if (columns == NULL || (domain->nj > 1 && (rows == NULL || rows->count != columns->count))) {
        return CONFIG_FAIL(node, config_place_of(node, "i_index"),
                           "%s needs i_index and j_index, each with one index for every cell",
                           config_label(node).text);
    }
    for (int64_t k = 0; k < columns->count; k++) {
        const double i = columns->numbers[k];
        const double j = rows != NULL ? rows->numbers[k] : 0;
        if (!(i >= 0 && i < (double)domain->ni && j >= 0 && j < (double)domain->nj)) {
            return CONFIG_FAIL(node, columns->place,
                               "the cell (%g, %g) is not among the %" PRId64 " x %" PRId64
                               " of %s, which start at 0",
                               i, j, domain->ni, domain->nj, config_label(node).text);
        }
        TRY(local_indices_add(scratch, local, (int64_t)j * domain->ni + (int64_t)i, 1));
    }

    const int64_t ni = domain_source_integer(source, "ni", 0);
    const bool is_shaped =
        ni > 0 && (double)ni * (double)domain_source_integer(source, "nj", 1) == local->count;
    local->row_length =
        is_shaped ? (int32_t)ni : local_indices_find_block(&local->order, domain->ni);
    return EKMAN_OK;
}

/* If no rank states its cells, they are distributed evenly. If some do, the others hold none. */
ekman_status decomposition_read_indices(ekman_runtime *runtime, struct arena *scratch,
                                        const struct domain_source *source,
                                        const struct element *element, struct local_indices *local)
{
    const struct domain *domain = &element->domain;
    const bool is_stated = domain_source_find(source, DOMAIN_DECOMPOSITION) != NULL;
    int64_t any_rank_states = is_stated;
    TRY(collective_max(runtime, &any_rank_states, 1));
    if (domain_source_get(source, "i_index") != NULL ||
        (domain_source_get(source, "j_index") != NULL && domain->nj > 1)) {
        return read_indices(scratch, source, domain, local);
    }
    if (any_rank_states) {
        return is_stated ? read_block(scratch, source, domain, local) : EKMAN_OK;
    }
    struct run block;
    TRY(distribution_even_block(runtime, element->length, domain->ni, &block));
    TRY(local_indices_add(scratch, local, block.first, block.count));
    local->row_length = local_indices_find_block(&local->order, domain->ni);
    return EKMAN_OK;
}

/* Finds the extents of the block of this rank's cells. A list of cells is a block of one row. */
static ekman_status find_block(const struct element *element, const struct local_indices *local,
                               int64_t block[2])
{
    const bool is_list = element->domain.nj == 1 || local->count == 0;
    if (!is_list && local->row_length == 0) {
        return CONFIG_FAIL(element->definition, element->definition->place,
                           "arrays on %s have a halo, but this rank's cells are not a block of "
                           "rows and columns; list the points of the arrays instead",
                           config_label(element->definition).text);
    }
    block[0] = is_list ? local->count : local->row_length;
    block[1] = is_list ? 1 : local->count / local->row_length;
    return EKMAN_OK;
}

static ekman_status read_points(struct arena *arena, struct arena *scratch,
                                const struct domain_source *source, const int64_t block[2],
                                const int64_t first[2], bool has_rows, struct local_layout *layout)
{
    const struct config_value *columns = domain_source_get(source, "data_i_index");
    const struct config_value *rows = has_rows ? domain_source_get(source, "data_j_index") : NULL;
    if (columns == NULL || (has_rows && (rows == NULL || rows->count != columns->count))) {
        return CONFIG_FAIL(source->node, config_place_of(source->node, "data_i_index"),
                           "%s needs data_i_index and data_j_index, each with one index for every "
                           "point, because its data_dim is 2",
                           config_label(source->node).text);
    }
    int64_t *positions;
    TRY(ALLOCATE(scratch, positions, columns->count));
    for (int64_t k = 0; k < columns->count; k++) {
        const double i = columns->numbers[k] + (double)first[0];
        const double j = rows != NULL ? rows->numbers[k] + (double)first[1] : 0;
        const bool is_inside = i >= 0 && i < (double)block[0] && j >= 0 && j < (double)block[1];
        positions[k] = is_inside ? (int64_t)j * block[0] + (int64_t)i : -1;
    }
    return local_layout_points(arena, (int32_t)(block[0] * block[1]), positions, columns->count,
                               layout);
}

/* With a data_dim of 1, the data_i attributes count along all this rank's cells. */
static ekman_status read_window(struct arena *arena, struct arena *scratch,
                                const struct domain_source *source,
                                const struct local_indices *local, struct element *element)
{
    const bool mentions_rows = domain_source_get(source, "data_nj") != NULL ||
                               domain_source_get(source, "data_jbegin") != NULL ||
                               domain_source_get(source, "data_j_index") != NULL;
    const int64_t dimensions = domain_source_integer(source, "data_dim", mentions_rows ? 2 : 1);
    if (dimensions != 1 && dimensions != 2) {
        return CONFIG_FAIL(source->node, config_place_of(source->node, "data_dim"),
                           "the data_dim of %s must be 1 or 2", config_label(source->node).text);
    }
    const bool has_rows = dimensions == 2;
    int64_t block[2] = {local->count, 1};
    if (has_rows) {
        TRY(find_block(element, local, block));
    }
    const int64_t first[] = {domain_source_integer(source, "data_ibegin", 0),
                             has_rows ? domain_source_integer(source, "data_jbegin", 0) : 0};
    if (domain_source_get(source, "data_i_index") != NULL ||
        (has_rows && domain_source_get(source, "data_j_index") != NULL)) {
        return read_points(arena, scratch, source, block, first, has_rows, &element->local_layout);
    }

    const int64_t extents[] = {domain_source_integer(source, "data_ni", block[0]),
                               has_rows ? domain_source_integer(source, "data_nj", block[1]) : 1};
    struct local_layout *layout = &element->local_layout;
    TRY(local_layout_window(arena, block, extents, first, layout));
    if (!has_rows) {
        layout->row_length = local_layout_is_plain(layout, local->count) ? local->row_length : 0;
    }
    return EKMAN_OK;
}

static ekman_status apply_overrides(struct arena *arena, const struct domain_overrides *overrides,
                                    const struct local_indices *local, struct element *element)
{
    struct local_layout *layout = &element->local_layout;
    if (overrides->points != NULL) {
        return local_layout_points(arena, local->count, overrides->points, overrides->point_count,
                                   layout);
    }
    const int *halo = overrides->halo;
    if (halo[0] == 0 && halo[1] == 0 && halo[2] == 0 && halo[3] == 0) {
        return local_layout_plain(arena, local->count, local->row_length, layout);
    }
    int64_t block[2];
    TRY(find_block(element, local, block));
    const int64_t extents[] = {block[0] + halo[0] + halo[1], block[1] + halo[2] + halo[3]};
    return local_layout_window(arena, block, extents, (int64_t[]){-halo[0], -halo[2]}, layout);
}

/* The nearest node with a halo, points or data_ attributes decides; a call overrides attributes. */
static ekman_status read_layout(struct grid_registry *registry, struct arena *scratch,
                                const struct domain_source *source,
                                const struct local_indices *local, struct element *element)
{
    struct arena *arena = registry->memory;
    const struct config_value *window = domain_source_find(source, DOMAIN_LAYOUT);
    for (const struct config_node *node = source->node; node != NULL;
         node = node != source->cells_node ? config_referent(node) : NULL) {
        const struct domain_overrides *overrides = registry_overrides(registry, node);
        if (overrides != NULL && (overrides->has_halo || overrides->points != NULL)) {
            return apply_overrides(arena, overrides, local, element);
        }
        if (window != NULL && config_get_near(node, window->name) == window) {
            return read_window(arena, scratch, source, local, element);
        }
    }
    return local_layout_plain(arena, local->count, local->row_length, &element->local_layout);
}

ekman_status decomposition_read_layout(struct grid_registry *registry, struct arena *scratch,
                                       const struct domain_source *source,
                                       struct local_indices *local, struct element *element)
{
    TRY(read_layout(registry, scratch, source, local, element));
    const struct config_node *node = source->node;
    const struct config_value *mask = domain_source_get(source, "mask_2d");
    const int64_t row_length =
        mask != NULL && mask->count == local->count ? local->row_length : element->domain.ni;
    if (mask != NULL && mask->rank == 2 && row_length > 0 && mask->shape[0] != row_length &&
        (mask->count == local->count || mask->count == element->length)) {
        return CONFIG_FAIL(node, mask->place,
                           "the mask_2d of %s has rows of %" PRId64 " cells, not %" PRId64,
                           config_label(node).text, mask->shape[0], row_length);
    }
    TRY(local_indices_mask(scratch, local, element->length, node, mask));
    TRY(local_indices_mask(scratch, local, element->length, node,
                           domain_source_get(source, "mask_1d")));
    return local_indices_mask_absent(scratch, local, &element->local_layout);
}
