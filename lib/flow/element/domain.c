/* Outlining and binding a domain that a grid, a generator or its attributes describe. */
#include "flow/element/domain.h"

#include <inttypes.h>

#include "comm/collective.h"
#include "flow/element/node_query.h"
#include "flow/element/domain_decomposition.h"
#include "grid/cells/fingerprint.h"
#include "io/cf/open_grid.h"

static const char *const TYPE_NAMES[] = {"rectilinear", "curvilinear", "unstructured gaussian"};

static enum domain_type stated_type(const struct origin *origin, enum domain_type otherwise)
{
    for (size_t type = 0; type < COUNT_OF(TYPE_NAMES) && origin_get(origin, "type") != NULL;
         type++) {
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
    if (origin_integer(origin, "ni_glo", domain->ni) != domain->ni ||
        origin_integer(origin, "nj_glo", domain->nj) != domain->nj) {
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
    if (origin_get(origin, "type") == NULL && origin->giver == NULL) {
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

/* A grid says which cells each rank holds and where they lie; a generator says the latter. */
static ekman_status refuse_strays(const struct origin *origin)
{
    const bool has_grid = origin->grid != NULL || origin->grid_name != NULL;
    const struct config_value *stray = has_grid ? origin_find_share(origin) : NULL;
    if (stray == NULL && (has_grid || origin->generator != NULL)) {
        stray = origin_find_coordinates(origin);
    }
    if (stray != NULL) {
        return CONFIG_FAIL(origin->node, stray->place, "%s has %s, so it cannot also have %s",
                           config_label(origin->node).text,
                           has_grid ? "a grid" : "<generate_rectilinear_domain>", stray->name);
    }

    const struct config_node *generator =
        origin->giver != NULL ? outline_generator(origin->giver) : NULL;
    if (generator != NULL && origin->generator == NULL && generator->values.count > 0) {
        return CONFIG_FAIL(generator, generator->place,
                           "%s %s, so <generate_rectilinear_domain> cannot place its cells",
                           config_label(origin->node).text,
                           has_grid ? "has a grid" : "is not rectilinear");
    }
    return EKMAN_OK;
}

ekman_status domain_outline(struct atlas *atlas, struct element *domain)
{
    const struct origin origin = origin_of(atlas, domain->definition);
    TRY(refuse_strays(&origin));
    if (origin.grid != NULL) {
        domain->grid = origin.grid;
        return measure_grid(&origin, origin.grid, domain);
    }
    if (origin.grid_name == NULL) {
        return measure_stated(atlas, &origin, domain);
    }

    /* Opening is collective, so it waits for binding unless there will be none. */
    return atlas->lenient && atlas->runtime->size == 1
               ? atlas_blame(atlas, origin.giver, open_named(atlas, &origin, domain))
               : EKMAN_OK;
}

/* The grid's own distribution serves, unless more of its cells are masked. */
static ekman_status bind_to_grid(struct atlas *atlas, struct arena *scratch,
                                 const struct origin *origin, struct element *element)
{
    const ekman_distribution *cells = element->grid->distribution;
    struct share share = {.order = cells->order,
                          .count = cells->count,
                          .row_length = share_find_block(&cells->order, element->domain.ni)};
    TRY(portion_read_holding(atlas, scratch, origin, &share, element));
    TRY(portion_read_masks(scratch, origin, element, &share));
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
    TRY(coordinates_take(atlas, element, element->grid));

    /* Which of two duplicates is the source depends on the mask, so that grid is made anew. */
    if (masks_more && element->grid->repairs[REPAIR_DUPLICATE] > 0) {
        element->grid = NULL;
    }
    return EKMAN_OK;
}

static ekman_status bind_to_attributes(struct atlas *atlas, struct arena *scratch,
                                       const struct origin *origin, struct element *element)
{
    struct share share = {0};
    TRY(portion_read_share(atlas->runtime, scratch, origin, element, &share));
    TRY(portion_read_holding(atlas, scratch, origin, &share, element));
    TRY(portion_read_masks(scratch, origin, element, &share));
    TRY(share_distribute(atlas->runtime, atlas->memory, element->length, &share,
                         &element->distribution));
    const struct supplement *supplement =
        atlas_supplement(atlas, outline_describer(atlas, origin->node));
    if (supplement != NULL && supplement->lender != NULL) {
        return coordinates_borrow(atlas, element, supplement->lender);
    }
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

/* To 0 are added, as grid/cells/fingerprint.h defines, ni and the distribution. Then come a rectilinear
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

ekman_status atlas_grid(struct atlas *atlas, const struct element *domain, const ekman_grid **grid)
{
    struct element *element = atlas->elements.items[domain->number];
    if (element->grid == NULL) {
        TRY(atlas_blame(atlas, element->definition, domain_make_grid(atlas, element)));
    }
    if (element->grid_fingerprint == 0) {
        TRY(fingerprint_grid(element->grid, &element->grid_fingerprint));
    }
    *grid = element->grid;
    return EKMAN_OK;
}
