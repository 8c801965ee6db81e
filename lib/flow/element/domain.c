/* Outlining and binding a domain that a grid, a generator or its attributes describe. */
#include "flow/element/domain.h"

#include <inttypes.h>

#include "comm/collective.h"
#include "flow/element/domain_decomposition.h"
#include "flow/element/node_query.h"
#include "grid/cells/fingerprint.h"
#include "io/cf/open_grid.h"

static const char *const TYPE_NAMES[] = {"rectilinear", "curvilinear", "unstructured gaussian"};

static enum domain_type stated_type(const struct domain_source *domain_source,
                                    enum domain_type otherwise)
{
    for (size_t type = 0;
         type < COUNT_OF(TYPE_NAMES) && domain_source_get(domain_source, "type") != NULL; type++) {
        if (config_is(domain_source->node, "type", TYPE_NAMES[type])) {
            return (enum domain_type)type;
        }
    }
    return otherwise;
}

static ekman_status measure_grid(const struct domain_source *domain_source, const ekman_grid *grid,
                                 struct element *element)
{
    const struct grid_shape shape = grid->shape;
    const bool has_axes =
        shape.rank == 2 &&
        (grid->on_axes || (grid->zonal == NULL && text_is_one_of(grid->kind, "rectilinear")));
    struct domain *domain = &element->domain;
    domain->type = stated_type(domain_source, has_axes          ? DOMAIN_RECTILINEAR
                                              : shape.rank == 2 ? DOMAIN_CURVILINEAR
                                                                : DOMAIN_UNSTRUCTURED);
    element->length = grid_shape_size(shape);
    domain->ni =
        domain->type == DOMAIN_UNSTRUCTURED ? element->length : shape.lengths[shape.rank - 1];
    domain->nj = element->length / domain->ni;

    const struct config_node *node = domain_source->node;
    if (domain->type != DOMAIN_UNSTRUCTURED && shape.rank == 1) {
        return CONFIG_FAIL(node, config_place_of(node, "type"),
                           "%s is %s, but its grid has no rows (%s)", config_label(node).text,
                           TYPE_NAMES[domain->type], grid->summary);
    }
    if (domain_source_integer(domain_source, "ni_glo", domain->ni) != domain->ni ||
        domain_source_integer(domain_source, "nj_glo", domain->nj) != domain->nj) {
        return CONFIG_FAIL(node, config_place_of(node, "ni_glo"),
                           "the ni_glo and nj_glo of %s are not those of its grid (%s)",
                           config_label(node).text, grid->summary);
    }
    return EKMAN_OK;
}

static ekman_status open_named(struct grid_registry *registry,
                               const struct domain_source *domain_source, struct element *element)
{
    struct arena *scratch;
    struct grid_origin opened;
    TRY(arena_create(registry->runtime->scratch, &scratch));
    TRY(open_grid(registry->runtime, scratch, domain_source->grid_name->text, &opened));
    TRY(open_grid_read(&opened, NULL, scratch));
    arena_adopt(registry->memory, opened.grid->memory);
    arena_destroy(scratch);
    element->grid = opened.grid;
    return measure_grid(domain_source, element->grid, element);
}

static ekman_status measure_stated(struct grid_registry *registry,
                                   const struct domain_source *domain_source,
                                   struct element *element)
{
    const struct config_node *node = domain_source->node;
    if (config_get(node, "ni_glo") == NULL ||
        (config_get(node, "nj_glo") == NULL && !config_is(node, "type", TYPE_NAMES[2]))) {
        return registry_need(registry, node->place,
                             "give %s a grid, or its type, ni_glo and nj_glo",
                             config_label(node).text);
    }
    if (domain_source_get(domain_source, "type") == NULL && domain_source->giver == NULL) {
        TRY(registry_need(registry, node->place, "give %s its type", config_label(node).text));
    }

    struct domain *domain = &element->domain;
    const enum domain_type type = stated_type(domain_source, DOMAIN_RECTILINEAR);
    const int64_t ni = config_integer(node, "ni_glo", 0);
    const int64_t nj = type == DOMAIN_UNSTRUCTURED ? 1 : config_integer(node, "nj_glo", 0);
    const int64_t max = type == DOMAIN_RECTILINEAR ? LONLAT_AXIS_MAX_CELLS : DISTRIBUTION_MAX_CELLS;
    if (ni < 1 || nj < 1 || ni > max || nj > max || ni > DISTRIBUTION_MAX_CELLS / nj) {
        return CONFIG_FAIL(node, config_place_of(node, "ni_glo"),
                           "%s cannot have %" PRId64 " x %" PRId64 " cells: the least is 1, and "
                           "the most 2^48, or 2^24 along a rectilinear axis",
                           config_label(node).text, ni, nj);
    }
    *domain = (struct domain){.type = type, .ni = ni, .nj = nj};
    element->length = ni * nj;
    return domain_source->generator != NULL
               ? domain_generate_axes(registry, element, domain_source->generator)
               : EKMAN_OK;
}

/* A grid says which cells each rank holds and where they lie; a generator says the latter. */
static ekman_status refuse_strays(const struct domain_source *domain_source)
{
    const bool has_grid = domain_source->grid != NULL || domain_source->grid_name != NULL;
    const struct config_value *stray =
        has_grid ? domain_source_find_decomposition(domain_source) : NULL;
    if (stray == NULL && (has_grid || domain_source->generator != NULL)) {
        stray = domain_source_find_coordinates(domain_source);
    }
    if (stray != NULL) {
        return CONFIG_FAIL(domain_source->node, stray->place,
                           "%s has %s, so it cannot also have %s",
                           config_label(domain_source->node).text,
                           has_grid ? "a grid" : "<generate_rectilinear_domain>", stray->name);
    }

    const struct config_node *generator =
        domain_source->giver != NULL ? node_query_generator(domain_source->giver) : NULL;
    if (generator != NULL && domain_source->generator == NULL && generator->values.count > 0) {
        return CONFIG_FAIL(generator, generator->place,
                           "%s %s, so <generate_rectilinear_domain> cannot place its cells",
                           config_label(domain_source->node).text,
                           has_grid ? "has a grid" : "is not rectilinear");
    }
    return EKMAN_OK;
}

ekman_status domain_resolve(struct grid_registry *registry, struct element *domain)
{
    const struct domain_source domain_source = domain_source_of(registry, domain->definition);
    TRY(refuse_strays(&domain_source));
    if (domain_source.grid != NULL) {
        domain->grid = domain_source.grid;
        return measure_grid(&domain_source, domain_source.grid, domain);
    }
    if (domain_source.grid_name == NULL) {
        return measure_stated(registry, &domain_source, domain);
    }

    /* Opening is collective, so it waits for binding unless there will be none. */
    return registry->lenient && registry->runtime->size == 1
               ? registry_add_context(registry, domain_source.giver,
                                      open_named(registry, &domain_source, domain))
               : EKMAN_OK;
}

/* The grid's own distribution serves, unless more of its cells are masked. */
static ekman_status set_up_to_grid(struct grid_registry *registry, struct arena *scratch,
                                   const struct domain_source *domain_source,
                                   struct element *element)
{
    const ekman_distribution *cells = element->grid->distribution;
    struct local_indices local = {.order = cells->order,
                                  .count = cells->count,
                                  .row_length =
                                      local_indices_find_block(&cells->order, element->domain.ni)};
    TRY(decomposition_read_layout(registry, scratch, domain_source, &local, element));
    TRY(decomposition_read_masks(scratch, domain_source, element, &local));
    int64_t masks_more = local.flags != NULL;
    TRY(collective_max(registry->runtime, &masks_more, 1));
    if (masks_more) {
        for (int32_t cell = 0; cell < cells->count && cells->flags != NULL; cell++) {
            TRY(local_indices_flag(scratch, &local, cell, 1, cells->flags[cell]));
        }
        ekman_distribution *masked;
        ekman_grid *grid;
        TRY(distribution_create(registry->runtime, registry->memory, element->length, &local.order,
                                local.flags, &masked));
        TRY(DUPLICATE(registry->memory, grid, element->grid, 1));
        grid->distribution = masked;
        element->grid = grid;
    }
    element->distribution = element->grid->distribution;
    TRY(domain_coordinates_take(registry, element, element->grid));

    /* Which of two duplicates is the source depends on the mask, so that grid is made anew. */
    if (masks_more && element->grid->repairs[REPAIR_DUPLICATE] > 0) {
        element->grid = NULL;
    }
    return EKMAN_OK;
}

static ekman_status set_up_to_attributes(struct grid_registry *registry, struct arena *scratch,
                                         const struct domain_source *domain_source,
                                         struct element *element)
{
    struct local_indices local = {0};
    TRY(decomposition_read_indices(registry->runtime, scratch, domain_source, element, &local));
    TRY(decomposition_read_layout(registry, scratch, domain_source, &local, element));
    TRY(decomposition_read_masks(scratch, domain_source, element, &local));
    TRY(local_indices_distribute(registry->runtime, registry->memory, element->length, &local,
                                 &element->distribution));
    const struct domain_overrides *overrides =
        registry_overrides(registry, node_query_describer(registry, domain_source->node));
    if (overrides != NULL && overrides->lender != NULL) {
        return domain_borrow_coordinates(registry, element, overrides->lender);
    }
    return domain_source->generator != NULL
               ? EKMAN_OK
               : domain_coordinates_read(registry, element, local.row_length);
}

ekman_status domain_setup(struct grid_registry *registry, struct element *domain)
{
    ekman_runtime *runtime = registry->runtime;
    const struct domain_source domain_source = domain_source_of(registry, domain->definition);
    const int source = domain_source.grid != NULL        ? 3
                       : domain_source.grid_name != NULL ? 2
                                                         : domain_source.generator != NULL;
    TRY(collective_check_same(runtime, source, "whether it has a grid"));
    if (domain_source.grid_name != NULL) {
        TRY(open_named(registry, &domain_source, domain));
    }
    TRY(collective_check_same(runtime, 4 * domain->domain.ni + domain->domain.type,
                              "its type or ni_glo"));
    TRY(collective_check_same(runtime, domain->domain.nj, "its nj_glo"));

    struct arena *scratch;
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(domain->grid != NULL ? set_up_to_grid(registry, scratch, &domain_source, domain)
                             : set_up_to_attributes(registry, scratch, &domain_source, domain));
    arena_destroy(scratch);
    return EKMAN_OK;
}

static uint64_t describe_cell(const void *subject, int32_t position, uint64_t mark)
{
    const struct domain *domain = subject;
    if (domain->has_centres) {
        mark = hash_numbers(mark, domain->lon + position, 1);
        mark = hash_numbers(mark, domain->lat + position, 1);
    }
    if (domain->corner_count > 0) {
        const int64_t first = (int64_t)position * domain->corner_count;
        mark = hash_numbers(mark, domain->corner_lon + first, domain->corner_count);
        mark = hash_numbers(mark, domain->corner_lat + first, domain->corner_count);
    }
    return mark;
}

/* To 0 are added, as grid/cells/fingerprint.h defines, ni and the distribution. Then come a
 * rectilinear domain's longitudes, latitudes and written bounds, or else the same for each cell, as
 * in a mesh.
 */
ekman_status domain_take_fingerprint(struct element *domain)
{
    const struct domain *cells = &domain->domain;
    uint64_t *fingerprint = &domain->fingerprint;
    *fingerprint = hash_integer(0, (uint64_t)cells->ni);
    TRY(fingerprint_distribution(domain->distribution, fingerprint));
    if (cells->type != DOMAIN_RECTILINEAR) {
        return fingerprint_cells(domain->distribution, describe_cell, cells, fingerprint);
    }
    *fingerprint = hash_numbers(*fingerprint, cells->lon, cells->ni);
    *fingerprint = hash_numbers(*fingerprint, cells->lat, cells->nj);
    *fingerprint = hash_numbers(*fingerprint, cells->corner_lon, 2 * cells->ni);
    *fingerprint = hash_numbers(*fingerprint, cells->corner_lat, 2 * cells->nj);
    return EKMAN_OK;
}

ekman_status domain_grid(struct grid_registry *registry, const struct element *domain,
                         const ekman_grid **grid)
{
    struct element *element = registry->elements.items[domain->number];
    if (element->grid == NULL) {
        TRY(registry_add_context(registry, element->definition,
                                 domain_make_grid(registry, element)));
    }
    if (element->grid_fingerprint == 0) {
        TRY(fingerprint_grid(element->grid, &element->grid_fingerprint));
    }
    *grid = element->grid;
    return EKMAN_OK;
}
