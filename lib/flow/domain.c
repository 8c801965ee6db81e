/* A domain's sizes, this rank's cells of it, and where they are in the model's arrays. */
#include "flow/domain.h"

#include <inttypes.h>

#include "comm/collective.h"
#include "grid/fingerprint.h"
#include "ncio/open.h"

static const char *const TYPE_NAMES[] = {"rectilinear", "curvilinear", "unstructured gaussian"};

/* Where a domain's cells come from: the nearest node of its references that has a grid, names one,
 * or generates one. */
struct origin {
    const struct config_node *node; /* the domain */
    const struct config_node *giver;
    const ekman_grid *grid;
    const struct config_value *grid_name;
    const struct config_node *generator;
};

static struct origin origin_of(const struct atlas *atlas, const struct config_node *node)
{
    struct origin origin = {.node = node};
    const bool may_generate =
        config_get(node, "type") == NULL || config_is(node, "type", "rectilinear");
    for (; node != NULL && origin.giver == NULL; node = config_referent(node)) {
        const struct supplement *supplement = atlas_supplement(atlas, node);
        if (supplement != NULL && supplement->grid != NULL) {
            origin.grid = supplement->grid;
        } else if (config_get_near(node, "grid") != NULL) {
            origin.grid_name = config_get_near(node, "grid");
        } else if (outline_generator(node) != NULL) {
            origin.generator = may_generate ? outline_generator(node) : NULL;
        } else {
            continue;
        }
        origin.giver = node;
    }
    return origin;
}

/* An attribute that is about cells. What lies beyond the node that gives them is about others. */
static const struct config_value *get(const struct origin *origin, const char *name)
{
    const struct config_value *value = config_get(origin->node, name);
    const struct config_node *beyond =
        origin->giver != NULL ? config_referent(origin->giver) : NULL;
    return beyond != NULL && value == config_get(beyond, name) ? NULL : value;
}

static int64_t get_integer(const struct origin *origin, const char *name, int64_t otherwise)
{
    return get(origin, name) != NULL ? config_integer(origin->node, name, 0) : otherwise;
}

static const struct config_value *get_any(const struct origin *origin, const char *const *names)
{
    const struct config_value *value = NULL;
    for (; *names != NULL && value == NULL; names++) {
        value = get(origin, *names);
    }
    return value;
}

static const char *const SHARE_NAMES[] = {"ni",     "ibegin",  "i_index", "nj",
                                          "jbegin", "j_index", NULL};
static const char *const WINDOW_NAMES[] = {"data_ni",      "data_ibegin",  "data_nj", "data_jbegin",
                                           "data_i_index", "data_j_index", NULL};

static enum domain_type stated_type(const struct origin *origin, enum domain_type otherwise)
{
    for (size_t type = 0; type < COUNT_OF(TYPE_NAMES) && get(origin, "type") != NULL; type++) {
        if (config_is(origin->node, "type", TYPE_NAMES[type])) {
            return (enum domain_type)type;
        }
    }
    return otherwise;
}

static ekman_status measure_grid(const struct origin *origin, const ekman_grid *grid,
                                 struct element *element)
{
    const struct grid_shape shape = grid->shape;
    const bool has_axes =
        shape.rank == 2 &&
        (grid->on_axes || (grid->zonal == NULL && text_is_one_of(grid->kind, "rectilinear")));
    struct domain *domain = &element->domain;
    domain->type = stated_type(origin, has_axes          ? DOMAIN_RECTILINEAR
                                       : shape.rank == 2 ? DOMAIN_CURVILINEAR
                                                         : DOMAIN_UNSTRUCTURED);
    element->length = grid_shape_size(shape);
    domain->ni =
        domain->type == DOMAIN_UNSTRUCTURED ? element->length : shape.lengths[shape.rank - 1];
    domain->nj = element->length / domain->ni;

    const struct config_node *node = origin->node;
    if (domain->type != DOMAIN_UNSTRUCTURED && shape.rank == 1) {
        return CONFIG_FAIL(node, config_place_of(node, "type"),
                           "%s is %s, but its grid has no rows (%s)", config_label(node).text,
                           TYPE_NAMES[domain->type], grid->summary);
    }
    if (get_integer(origin, "ni_glo", domain->ni) != domain->ni ||
        get_integer(origin, "nj_glo", domain->nj) != domain->nj) {
        return CONFIG_FAIL(node, config_place_of(node, "ni_glo"),
                           "the ni_glo and nj_glo of %s are not those of its grid (%s)",
                           config_label(node).text, grid->summary);
    }
    return EKMAN_OK;
}

static ekman_status open_named(struct atlas *atlas, const struct origin *origin,
                               struct element *element)
{
    struct arena *scratch;
    struct grid_origin opened;
    TRY(arena_create(atlas->runtime->scratch, &scratch));
    TRY(open_origin(atlas->runtime, scratch, origin->grid_name->text, &opened));
    TRY(open_chosen(&opened, NULL, scratch));
    arena_adopt(atlas->memory, opened.grid->memory);
    arena_destroy(scratch);
    element->grid = opened.grid;
    return measure_grid(origin, element->grid, element);
}

static ekman_status measure_stated(struct atlas *atlas, const struct origin *origin,
                                   struct element *element)
{
    const struct config_node *node = origin->node;
    if (config_get(node, "ni_glo") == NULL ||
        (config_get(node, "nj_glo") == NULL && !config_is(node, "type", TYPE_NAMES[2]))) {
        return atlas_need(atlas, node->place, "give %s a grid, or its type, ni_glo and nj_glo",
                          config_label(node).text);
    }
    if (get(origin, "type") == NULL && origin->generator == NULL) {
        TRY(atlas_need(atlas, node->place, "give %s its type", config_label(node).text));
    }

    struct domain *domain = &element->domain;
    const enum domain_type type = stated_type(origin, DOMAIN_RECTILINEAR);
    const int64_t ni = config_integer(node, "ni_glo", 0);
    const int64_t nj = type == DOMAIN_UNSTRUCTURED ? 1 : config_integer(node, "nj_glo", 0);
    const int64_t most = type == DOMAIN_RECTILINEAR ? AXIS_MOST_CELLS : DISTRIBUTION_MOST_CELLS;
    if (ni < 1 || nj < 1 || ni > most || nj > most || ni > DISTRIBUTION_MOST_CELLS / nj) {
        return CONFIG_FAIL(node, config_place_of(node, "ni_glo"),
                           "%s cannot have %" PRId64 " x %" PRId64 " cells: the least is 1, and "
                           "the most 2^48, or 2^24 along a rectilinear axis",
                           config_label(node).text, ni, nj);
    }
    *domain = (struct domain){.type = type, .ni = ni, .nj = nj};
    element->length = ni * nj;
    return origin->generator != NULL ? generate_axes(atlas, element, origin->generator) : EKMAN_OK;
}

ekman_status domain_outline(struct atlas *atlas, struct element *domain)
{
    const struct origin origin = origin_of(atlas, domain->definition);
    if (origin.grid != NULL) {
        domain->grid = origin.grid;
        return measure_grid(&origin, origin.grid, domain);
    }
    if (origin.grid_name == NULL) {
        return measure_stated(atlas, &origin, domain);
    }

    const struct config_value *stray = get_any(&origin, SHARE_NAMES);
    if (stray != NULL || outline_generator(origin.giver) != NULL) {
        return CONFIG_FAIL(origin.node, origin.grid_name->place,
                           "%s names a grid, so it cannot also have %s",
                           config_label(origin.node).text,
                           stray != NULL ? stray->name : "<generate_rectilinear_domain>");
    }
    /* Opening is collective, so it waits for binding unless there will be none. */
    return atlas->lenient && atlas->runtime->size == 1
               ? atlas_blame(atlas, origin.giver, open_named(atlas, &origin, domain))
               : EKMAN_OK;
}

static ekman_status read_range(const struct origin *origin, const char *first_name,
                               const char *count_name, int64_t size, int64_t range[2])
{
    range[0] = get_integer(origin, first_name, 0);
    range[1] = get_integer(origin, count_name, size - CLAMP(range[0], 0, size));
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
    const struct config_value *columns = get(origin, "i_index");
    const struct config_value *rows = domain->nj > 1 ? get(origin, "j_index") : NULL;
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

    const int64_t ni = get_integer(origin, "ni", 0);
    const bool is_shaped =
        ni > 0 && (double)ni * (double)get_integer(origin, "nj", 1) == share->count;
    share->row_length = is_shaped ? (int32_t)ni : share_find_block(&share->order, domain->ni);
    return EKMAN_OK;
}

/* If no rank says which cells it holds, they are dealt out. If some do, the others hold none. */
static ekman_status read_share(ekman_runtime *runtime, struct arena *scratch,
                               const struct origin *origin, const struct element *element,
                               struct share *share)
{
    const struct domain *domain = &element->domain;
    const bool is_stated = get_any(origin, SHARE_NAMES) != NULL;
    int64_t anyone_states = is_stated;
    TRY(collective_max(runtime, &anyone_states, 1));
    if (get(origin, "i_index") != NULL || (get(origin, "j_index") != NULL && domain->nj > 1)) {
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
    const struct config_value *columns = get(origin, "data_i_index");
    const struct config_value *rows = has_rows ? get(origin, "data_j_index") : NULL;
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
    const bool speaks_of_rows = get(origin, "data_nj") != NULL ||
                                get(origin, "data_jbegin") != NULL ||
                                get(origin, "data_j_index") != NULL;
    const int64_t dimensions = get_integer(origin, "data_dim", speaks_of_rows ? 2 : 1);
    if (dimensions != 1 && dimensions != 2) {
        return CONFIG_FAIL(origin->node, config_place_of(origin->node, "data_dim"),
                           "the data_dim of %s must be 1 or 2", config_label(origin->node).text);
    }
    const bool has_rows = dimensions == 2;
    int64_t block[2] = {share->count, 1};
    TRY(has_rows ? find_block(element, share, block) : EKMAN_OK);
    const int64_t first[] = {get_integer(origin, "data_ibegin", 0),
                             has_rows ? get_integer(origin, "data_jbegin", 0) : 0};
    if (get(origin, "data_i_index") != NULL || (has_rows && get(origin, "data_j_index") != NULL)) {
        return read_points(atlas, scratch, origin, block, first, has_rows, &element->holding);
    }

    const int64_t extents[] = {get_integer(origin, "data_ni", block[0]),
                               has_rows ? get_integer(origin, "data_nj", block[1]) : 1};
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
static ekman_status read_holding(struct atlas *atlas, struct arena *scratch,
                                 const struct origin *origin, const struct share *share,
                                 struct element *element)
{
    const struct config_value *window = get_any(origin, WINDOW_NAMES);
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

static ekman_status read_masks(struct arena *scratch, const struct origin *origin,
                               const struct element *element, struct share *share)
{
    const struct config_value *mask = get(origin, "mask_2d");
    if (mask != NULL && mask->rank == 2 && mask->count == share->count && share->row_length > 0 &&
        mask->shape[0] != share->row_length) {
        return CONFIG_FAIL(origin->node, mask->place,
                           "the mask_2d of %s has rows of %" PRId64 " cells, not %" PRId32,
                           config_label(origin->node).text, mask->shape[0], share->row_length);
    }
    TRY(share_mask(scratch, share, origin->node, mask));
    TRY(share_mask(scratch, share, origin->node, get(origin, "mask_1d")));
    return share_mask_absent(scratch, share, &element->holding);
}

/* The grid's own distribution serves, unless more of its cells are masked. */
static ekman_status bind_to_grid(struct atlas *atlas, struct arena *scratch,
                                 const struct origin *origin, struct element *element)
{
    const ekman_distribution *cells = element->grid->distribution;
    struct share share = {.order = cells->order,
                          .count = cells->count,
                          .row_length = share_find_block(&cells->order, element->domain.ni)};
    TRY(read_holding(atlas, scratch, origin, &share, element));
    TRY(read_masks(scratch, origin, element, &share));
    int64_t masks_more = share.flags != NULL;
    TRY(collective_max(atlas->runtime, &masks_more, 1));
    if (masks_more) {
        for (int32_t cell = 0; cell < cells->count && cells->flags != NULL; cell++) {
            TRY(share_flag(scratch, &share, cell, 1, cells->flags[cell]));
        }
        ekman_distribution *masked;
        ekman_grid *grid;
        TRY(distribution_create(atlas->runtime, atlas->memory, element->length, &share.order,
                                share.flags, &masked));
        TRY(DUPLICATE(atlas->memory, grid, element->grid, 1));
        grid->distribution = masked;
        element->grid = grid;
    }
    element->distribution = element->grid->distribution;
    return coordinates_take(atlas, element, element->grid);
}

static ekman_status bind_to_attributes(struct atlas *atlas, struct arena *scratch,
                                       const struct origin *origin, struct element *element)
{
    struct share share = {0};
    TRY(read_share(atlas->runtime, scratch, origin, element, &share));
    TRY(read_holding(atlas, scratch, origin, &share, element));
    TRY(read_masks(scratch, origin, element, &share));
    TRY(share_distribute(atlas->runtime, atlas->memory, element->length, &share,
                         &element->distribution));
    return origin->generator != NULL ? EKMAN_OK
                                     : coordinates_read(atlas, element, share.row_length);
}

ekman_status domain_bind(struct atlas *atlas, struct element *domain)
{
    ekman_runtime *runtime = atlas->runtime;
    const struct origin origin = origin_of(atlas, domain->definition);
    const int source = origin.grid != NULL        ? 3
                       : origin.grid_name != NULL ? 2
                                                  : origin.generator != NULL;
    TRY(collective_check_same(runtime, source, "whether it has a grid"));
    TRY(origin.grid_name != NULL ? open_named(atlas, &origin, domain) : EKMAN_OK);
    TRY(collective_check_same(runtime, 4 * domain->domain.ni + domain->domain.type,
                              "its type or ni_glo"));
    TRY(collective_check_same(runtime, domain->domain.nj, "its nj_glo"));

    struct arena *scratch;
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(domain->grid != NULL ? bind_to_grid(atlas, scratch, &origin, domain)
                             : bind_to_attributes(atlas, scratch, &origin, domain));
    arena_destroy(scratch);
    return EKMAN_OK;
}

static uint64_t describe_cell(const void *subject, int32_t position, uint64_t mark)
{
    const struct domain *domain = subject;
    if (domain->has_centres) {
        mark = fingerprint_numbers(mark, domain->lon + position, 1);
        mark = fingerprint_numbers(mark, domain->lat + position, 1);
    }
    if (domain->corner_count > 0) {
        const int64_t first = (int64_t)position * domain->corner_count;
        mark = fingerprint_numbers(mark, domain->corner_lon + first, domain->corner_count);
        mark = fingerprint_numbers(mark, domain->corner_lat + first, domain->corner_count);
    }
    return mark;
}

/* To 0 are added, as grid/fingerprint.h defines, ni and the distribution. Then come a rectilinear
 * domain's longitudes, latitudes and written bounds, or else the same for each cell, as in a mesh.
 */
ekman_status domain_take_fingerprint(struct element *domain)
{
    const struct domain *cells = &domain->domain;
    uint64_t *fingerprint = &domain->fingerprint;
    *fingerprint = fingerprint_integer(0, (uint64_t)cells->ni);
    TRY(fingerprint_distribution(domain->distribution, fingerprint));
    if (cells->type != DOMAIN_RECTILINEAR) {
        return fingerprint_cells(domain->distribution, describe_cell, cells, fingerprint);
    }
    *fingerprint = fingerprint_numbers(*fingerprint, cells->lon, cells->ni);
    *fingerprint = fingerprint_numbers(*fingerprint, cells->lat, cells->nj);
    *fingerprint = fingerprint_numbers(*fingerprint, cells->corner_lon, 2 * cells->ni);
    *fingerprint = fingerprint_numbers(*fingerprint, cells->corner_lat, 2 * cells->nj);
    return EKMAN_OK;
}
