/* This rank's cells of a domain, their masks, and where they are in the model's arrays. */
#include "flow/element/domain_decomposition.h"

#include <inttypes.h>

#include "comm/collective.h"

static ekman_status read_range(const struct domain_source *domain_source, const char *first_name,
                               const char *count_name, int64_t size, int64_t range[2])
{
    range[0] = domain_source_integer(domain_source, first_name, 0);
    range[1] = domain_source_integer(domain_source, count_name, size - CLAMP(range[0], 0, size));
    if (range[1] < 0 || (range[1] > 0 && (range[0] < 0 || range[0] > size - range[1]))) {
        return CONFIG_FAIL(domain_source->node, config_place_of(domain_source->node, count_name),
                           "%s = %" PRId64 " and %s = %" PRId64 " do not lie within the %" PRId64
                           " of %s, which start at 0",
                           first_name, range[0], count_name, range[1], size,
                           config_label(domain_source->node).text);
    }
    return EKMAN_OK;
}

static ekman_status read_block(struct arena *scratch, const struct domain_source *domain_source,
                               const struct domain *domain, struct local_indices *local)
{
    int64_t columns[2];
    int64_t rows[2] = {0, 1};
    TRY(read_range(domain_source, "ibegin", "ni", domain->ni, columns));
    if (domain->type != DOMAIN_UNSTRUCTURED) {
        TRY(read_range(domain_source, "jbegin", "nj", domain->nj, rows));
    }
    for (int64_t j = rows[0]; j < rows[0] + rows[1] && columns[1] > 0; j++) {
        TRY(local_indices_add(scratch, local, j * domain->ni + columns[0], columns[1]));
    }
    local->row_length = local->count > 0 ? (int32_t)columns[1] : 0;
    return EKMAN_OK;
}

static ekman_status read_indices(struct arena *scratch, const struct domain_source *domain_source,
                                 const struct domain *domain, struct local_indices *local)
{
    const struct config_node *node = domain_source->node;
    const struct config_value *columns = domain_source_get(domain_source, "i_index");
    const struct config_value *rows =
        domain->nj > 1 ? domain_source_get(domain_source, "j_index") : NULL;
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

    const int64_t ni = domain_source_integer(domain_source, "ni", 0);
    const bool is_shaped =
        ni > 0 &&
        (double)ni * (double)domain_source_integer(domain_source, "nj", 1) == local->count;
    local->row_length =
        is_shaped ? (int32_t)ni : local_indices_find_block(&local->order, domain->ni);
    return EKMAN_OK;
}

/* If no rank says which cells it holds, they are dealt out. If some do, the others hold none. */
ekman_status decomposition_read_indices(ekman_runtime *runtime, struct arena *scratch,
                                        const struct domain_source *domain_source,
                                        const struct element *element, struct local_indices *local)
{
    const struct domain *domain = &element->domain;
    const bool is_stated = domain_source_find_decomposition(domain_source) != NULL;
    int64_t anyone_states = is_stated;
    TRY(collective_max(runtime, &anyone_states, 1));
    if (domain_source_get(domain_source, "i_index") != NULL ||
        (domain_source_get(domain_source, "j_index") != NULL && domain->nj > 1)) {
        return read_indices(scratch, domain_source, domain, local);
    }
    if (anyone_states) {
        return is_stated ? read_block(scratch, domain_source, domain, local) : EKMAN_OK;
    }
    struct run block;
    TRY(distribution_even_block(runtime, element->length, domain->ni, &block));
    TRY(local_indices_add(scratch, local, block.first, block.count));
    local->row_length = local_indices_find_block(&local->order, domain->ni);
    return EKMAN_OK;
}

/* The extents of the block that the rank's cells form, which a list of cells forms too. */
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

static ekman_status read_points(struct grid_registry *registry, struct arena *scratch,
                                const struct domain_source *domain_source, const int64_t block[2],
                                const int64_t first[2], bool has_rows,
                                struct local_layout *local_layout)
{
    const struct config_value *columns = domain_source_get(domain_source, "data_i_index");
    const struct config_value *rows =
        has_rows ? domain_source_get(domain_source, "data_j_index") : NULL;
    if (columns == NULL || (has_rows && (rows == NULL || rows->count != columns->count))) {
        return CONFIG_FAIL(domain_source->node,
                           config_place_of(domain_source->node, "data_i_index"),
                           "%s needs data_i_index and data_j_index, each with one index for every "
                           "point, because its data_dim is 2",
                           config_label(domain_source->node).text);
    }
    int64_t *positions;
    TRY(ALLOCATE(scratch, positions, columns->count));
    for (int64_t k = 0; k < columns->count; k++) {
        const double i = columns->numbers[k] + (double)first[0];
        const double j = rows != NULL ? rows->numbers[k] + (double)first[1] : 0;
        const bool is_inside = i >= 0 && i < (double)block[0] && j >= 0 && j < (double)block[1];
        positions[k] = is_inside ? (int64_t)j * block[0] + (int64_t)i : -1;
    }
    return local_layout_points(registry->memory, (int32_t)(block[0] * block[1]), positions,
                               columns->count, local_layout);
}

/* With a data_dim of 1, the attributes count along all the rank's cells. */
static ekman_status read_window(struct grid_registry *registry, struct arena *scratch,
                                const struct domain_source *domain_source,
                                const struct local_indices *local, struct element *element)
{
    const bool speaks_of_rows = domain_source_get(domain_source, "data_nj") != NULL ||
                                domain_source_get(domain_source, "data_jbegin") != NULL ||
                                domain_source_get(domain_source, "data_j_index") != NULL;
    const int64_t dimensions =
        domain_source_integer(domain_source, "data_dim", speaks_of_rows ? 2 : 1);
    if (dimensions != 1 && dimensions != 2) {
        return CONFIG_FAIL(domain_source->node, config_place_of(domain_source->node, "data_dim"),
                           "the data_dim of %s must be 1 or 2",
                           config_label(domain_source->node).text);
    }
    const bool has_rows = dimensions == 2;
    int64_t block[2] = {local->count, 1};
    if (has_rows) {
        TRY(find_block(element, local, block));
    }
    const int64_t first[] = {domain_source_integer(domain_source, "data_ibegin", 0),
                             has_rows ? domain_source_integer(domain_source, "data_jbegin", 0) : 0};
    if (domain_source_get(domain_source, "data_i_index") != NULL ||
        (has_rows && domain_source_get(domain_source, "data_j_index") != NULL)) {
        return read_points(registry, scratch, domain_source, block, first, has_rows,
                           &element->local_layout);
    }

    const int64_t extents[] = {domain_source_integer(domain_source, "data_ni", block[0]),
                               has_rows ? domain_source_integer(domain_source, "data_nj", block[1])
                                        : 1};
    TRY(local_layout_window(registry->memory, block, extents, first, &element->local_layout));
    if (!has_rows) {
        const bool is_plain = local_layout_is_plain(&element->local_layout, local->count);
        element->local_layout.row_length = is_plain ? local->row_length : 0;
    }
    return EKMAN_OK;
}

static ekman_status take_margins(struct grid_registry *registry,
                                 const struct domain_overrides *margins,
                                 const struct local_indices *local, struct element *element)
{
    if (margins->points != NULL) {
        return local_layout_points(registry->memory, local->count, margins->points,
                                   margins->point_count, &element->local_layout);
    }
    const int *halo = margins->halo;
    if (halo[0] == 0 && halo[1] == 0 && halo[2] == 0 && halo[3] == 0) {
        return local_layout_plain(registry->memory, local->count, local->row_length,
                                  &element->local_layout);
    }
    int64_t block[2];
    TRY(find_block(element, local, block));
    return local_layout_window(
        registry->memory, block,
        (int64_t[]){block[0] + halo[0] + halo[1], block[1] + halo[2] + halo[3]},
        (int64_t[]){-halo[0], -halo[2]}, &element->local_layout);
}

/* The nearest node that says anything about arrays decides, and a call comes before attributes. */
ekman_status decomposition_read_layout(struct grid_registry *registry, struct arena *scratch,
                                       const struct domain_source *domain_source,
                                       const struct local_indices *local, struct element *element)
{
    const struct config_value *window = domain_source_find_window(domain_source);
    for (const struct config_node *node = domain_source->node; node != NULL;
         node = node != domain_source->giver ? config_referent(node) : NULL) {
        const struct domain_overrides *margins = registry_overrides(registry, node);
        if (margins != NULL && (margins->has_halo || margins->points != NULL)) {
            return take_margins(registry, margins, local, element);
        }
        if (window != NULL && config_get_near(node, window->name) == window) {
            return read_window(registry, scratch, domain_source, local, element);
        }
    }
    return local_layout_plain(registry->memory, local->count, local->row_length,
                              &element->local_layout);
}

ekman_status decomposition_read_masks(struct arena *scratch,
                                      const struct domain_source *domain_source,
                                      const struct element *element, struct local_indices *local)
{
    const struct config_value *mask = domain_source_get(domain_source, "mask_2d");
    const int64_t row_length =
        mask != NULL && mask->count == local->count ? local->row_length : element->domain.ni;
    if (mask != NULL && mask->rank == 2 && row_length > 0 && mask->shape[0] != row_length &&
        (mask->count == local->count || mask->count == element->length)) {
        return CONFIG_FAIL(domain_source->node, mask->place,
                           "the mask_2d of %s has rows of %" PRId64 " cells, not %" PRId64,
                           config_label(domain_source->node).text, mask->shape[0], row_length);
    }
    TRY(local_indices_mask(scratch, local, element->length, domain_source->node, mask));
    TRY(local_indices_mask(scratch, local, element->length, domain_source->node,
                           domain_source_get(domain_source, "mask_1d")));
    return local_indices_mask_absent(scratch, local, &element->local_layout);
}
