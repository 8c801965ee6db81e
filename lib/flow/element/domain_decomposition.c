/* This rank's cells of a domain, their masks, and where they are in the model's arrays. */
#include "flow/element/domain_decomposition.h"

#include <inttypes.h>

#include "comm/collective.h"

static ekman_status read_range(const struct origin *origin, const char *first_name,
                               const char *count_name, int64_t size, int64_t range[2])
{
    range[0] = origin_integer(origin, first_name, 0);
    range[1] = origin_integer(origin, count_name, size - CLAMP(range[0], 0, size));
    if (range[1] < 0 || (range[1] > 0 && (range[0] < 0 || range[0] > size - range[1]))) {
        return CONFIG_FAIL(origin->node, config_place_of(origin->node, count_name),
                           "%s = %" PRId64 " and %s = %" PRId64 " do not lie within the %" PRId64
                           " of %s, which start at 0",
                           first_name, range[0], count_name, range[1], size,
                           config_label(origin->node).text);
    }
    return EKMAN_OK;
}

static ekman_status read_block(struct arena *scratch, const struct origin *origin,
                               const struct domain *domain, struct share *share)
{
    int64_t columns[2];
    int64_t rows[2] = {0, 1};
    TRY(read_range(origin, "ibegin", "ni", domain->ni, columns));
    TRY(domain->type != DOMAIN_UNSTRUCTURED ? read_range(origin, "jbegin", "nj", domain->nj, rows)
                                            : EKMAN_OK);
    for (int64_t j = rows[0]; j < rows[0] + rows[1] && columns[1] > 0; j++) {
        TRY(share_add(scratch, share, j * domain->ni + columns[0], columns[1]));
    }
    share->row_length = share->count > 0 ? (int32_t)columns[1] : 0;
    return EKMAN_OK;
}

static ekman_status read_indices(struct arena *scratch, const struct origin *origin,
                                 const struct domain *domain, struct share *share)
{
    const struct config_node *node = origin->node;
    const struct config_value *columns = origin_get(origin, "i_index");
    const struct config_value *rows = domain->nj > 1 ? origin_get(origin, "j_index") : NULL;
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
        TRY(share_add(scratch, share, (int64_t)j * domain->ni + (int64_t)i, 1));
    }

    const int64_t ni = origin_integer(origin, "ni", 0);
    const bool is_shaped =
        ni > 0 && (double)ni * (double)origin_integer(origin, "nj", 1) == share->count;
    share->row_length = is_shaped ? (int32_t)ni : share_find_block(&share->order, domain->ni);
    return EKMAN_OK;
}

/* If no rank says which cells it holds, they are dealt out. If some do, the others hold none. */
ekman_status portion_read_share(ekman_runtime *runtime, struct arena *scratch,
                                const struct origin *origin, const struct element *element,
                                struct share *share)
{
    const struct domain *domain = &element->domain;
    const bool is_stated = origin_find_share(origin) != NULL;
    int64_t anyone_states = is_stated;
    TRY(collective_max(runtime, &anyone_states, 1));
    if (origin_get(origin, "i_index") != NULL ||
        (origin_get(origin, "j_index") != NULL && domain->nj > 1)) {
        return read_indices(scratch, origin, domain, share);
    }
    if (anyone_states) {
        return is_stated ? read_block(scratch, origin, domain, share) : EKMAN_OK;
    }
    struct run block;
    TRY(distribution_share(runtime, element->length, domain->ni, &block));
    TRY(share_add(scratch, share, block.first, block.count));
    share->row_length = share_find_block(&share->order, domain->ni);
    return EKMAN_OK;
}

/* The extents of the block that the rank's cells form, which a list of cells forms too. */
static ekman_status find_block(const struct element *element, const struct share *share,
                               int64_t block[2])
{
    const bool is_list = element->domain.nj == 1 || share->count == 0;
    if (!is_list && share->row_length == 0) {
        return CONFIG_FAIL(element->definition, element->definition->place,
                           "arrays on %s have a halo, but this rank's cells are not a block of "
                           "rows and columns; list the points of the arrays instead",
                           config_label(element->definition).text);
    }
    block[0] = is_list ? share->count : share->row_length;
    block[1] = is_list ? 1 : share->count / share->row_length;
    return EKMAN_OK;
}

static ekman_status read_points(struct atlas *atlas, struct arena *scratch,
                                const struct origin *origin, const int64_t block[2],
                                const int64_t first[2], bool has_rows, struct holding *holding)
{
    const struct config_value *columns = origin_get(origin, "data_i_index");
    const struct config_value *rows = has_rows ? origin_get(origin, "data_j_index") : NULL;
    if (columns == NULL || (has_rows && (rows == NULL || rows->count != columns->count))) {
        return CONFIG_FAIL(origin->node, config_place_of(origin->node, "data_i_index"),
                           "%s needs data_i_index and data_j_index, each with one index for every "
                           "point, because its data_dim is 2",
                           config_label(origin->node).text);
    }
    int64_t *positions;
    TRY(ALLOCATE(scratch, positions, columns->count));
    for (int64_t k = 0; k < columns->count; k++) {
        const double i = columns->numbers[k] + (double)first[0];
        const double j = rows != NULL ? rows->numbers[k] + (double)first[1] : 0;
        const bool is_inside = i >= 0 && i < (double)block[0] && j >= 0 && j < (double)block[1];
        positions[k] = is_inside ? (int64_t)j * block[0] + (int64_t)i : -1;
    }
    return holding_points(atlas->memory, (int32_t)(block[0] * block[1]), positions, columns->count,
                          holding);
}

/* With a data_dim of 1, the attributes count along all the rank's cells. */
static ekman_status read_window(struct atlas *atlas, struct arena *scratch,
                                const struct origin *origin, const struct share *share,
                                struct element *element)
{
    const bool speaks_of_rows = origin_get(origin, "data_nj") != NULL ||
                                origin_get(origin, "data_jbegin") != NULL ||
                                origin_get(origin, "data_j_index") != NULL;
    const int64_t dimensions = origin_integer(origin, "data_dim", speaks_of_rows ? 2 : 1);
    if (dimensions != 1 && dimensions != 2) {
        return CONFIG_FAIL(origin->node, config_place_of(origin->node, "data_dim"),
                           "the data_dim of %s must be 1 or 2", config_label(origin->node).text);
    }
    const bool has_rows = dimensions == 2;
    int64_t block[2] = {share->count, 1};
    TRY(has_rows ? find_block(element, share, block) : EKMAN_OK);
    const int64_t first[] = {origin_integer(origin, "data_ibegin", 0),
                             has_rows ? origin_integer(origin, "data_jbegin", 0) : 0};
    if (origin_get(origin, "data_i_index") != NULL ||
        (has_rows && origin_get(origin, "data_j_index") != NULL)) {
        return read_points(atlas, scratch, origin, block, first, has_rows, &element->holding);
    }

    const int64_t extents[] = {origin_integer(origin, "data_ni", block[0]),
                               has_rows ? origin_integer(origin, "data_nj", block[1]) : 1};
    TRY(holding_window(atlas->memory, block, extents, first, &element->holding));
    if (!has_rows) {
        const bool is_plain = holding_is_plain(&element->holding, share->count);
        element->holding.row_length = is_plain ? share->row_length : 0;
    }
    return EKMAN_OK;
}

static ekman_status take_margins(struct atlas *atlas, const struct supplement *margins,
                                 const struct share *share, struct element *element)
{
    if (margins->points != NULL) {
        return holding_points(atlas->memory, share->count, margins->points, margins->point_count,
                              &element->holding);
    }
    const int *halo = margins->halo;
    if (halo[0] == 0 && halo[1] == 0 && halo[2] == 0 && halo[3] == 0) {
        return holding_plain(atlas->memory, share->count, share->row_length, &element->holding);
    }
    int64_t block[2];
    TRY(find_block(element, share, block));
    return holding_window(atlas->memory, block,
                          (int64_t[]){block[0] + halo[0] + halo[1], block[1] + halo[2] + halo[3]},
                          (int64_t[]){-halo[0], -halo[2]}, &element->holding);
}

/* The nearest node that says anything about arrays decides, and a call comes before attributes. */
ekman_status portion_read_holding(struct atlas *atlas, struct arena *scratch,
                                  const struct origin *origin, const struct share *share,
                                  struct element *element)
{
    const struct config_value *window = origin_find_window(origin);
    for (const struct config_node *node = origin->node; node != NULL;
         node = node != origin->giver ? config_referent(node) : NULL) {
        const struct supplement *margins = atlas_supplement(atlas, node);
        if (margins != NULL && (margins->has_halo || margins->points != NULL)) {
            return take_margins(atlas, margins, share, element);
        }
        if (window != NULL && config_get_near(node, window->name) == window) {
            return read_window(atlas, scratch, origin, share, element);
        }
    }
    return holding_plain(atlas->memory, share->count, share->row_length, &element->holding);
}

ekman_status portion_read_masks(struct arena *scratch, const struct origin *origin,
                                const struct element *element, struct share *share)
{
    const struct config_value *mask = origin_get(origin, "mask_2d");
    const int64_t row_length =
        mask != NULL && mask->count == share->count ? share->row_length : element->domain.ni;
    if (mask != NULL && mask->rank == 2 && row_length > 0 && mask->shape[0] != row_length &&
        (mask->count == share->count || mask->count == element->length)) {
        return CONFIG_FAIL(origin->node, mask->place,
                           "the mask_2d of %s has rows of %" PRId64 " cells, not %" PRId64,
                           config_label(origin->node).text, mask->shape[0], row_length);
    }
    TRY(share_mask(scratch, share, element->length, origin->node, mask));
    TRY(share_mask(scratch, share, element->length, origin->node, origin_get(origin, "mask_1d")));
    return share_mask_absent(scratch, share, &element->holding);
}
