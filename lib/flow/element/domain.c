/* Resolves and sets up a domain that a grid, a generator or its own attributes describe. */
#include "flow/element/domain.h"

#include <inttypes.h>

#include "comm/collective.h"
#include "flow/element/domain_decomposition.h"
#include "flow/element/node_query.h"
#include "grid/cells/fingerprint.h"
#include "grid/create/finish.h"
#include "io/cf/open_grid.h"

static const char *const TYPE_NAMES[] = {"rectilinear", "curvilinear", "unstructured gaussian"};

static enum domain_type stated_type(const struct domain_source *source, enum domain_type otherwise)
{
    for (size_t type = 0; type < COUNT_OF(TYPE_NAMES) && domain_source_get(source, "type") != NULL;
         type++) {
        if (config_is(source->node, "type", TYPE_NAMES[type])) {
            return (enum domain_type)type;
        }
    }
    return otherwise;
}

static ekman_status measure_grid(const struct domain_source *source, struct element *element)
{
    const ekman_grid *grid = element->grid;
    const struct grid_shape shape = grid->shape;
    const bool has_axes =
        shape.rank == 2 &&
        (grid->on_axes || (grid->zonal == NULL && text_is_one_of(grid->kind, "rectilinear")));
    struct domain *domain = &element->domain;
    domain->type = stated_type(source, has_axes          ? DOMAIN_RECTILINEAR
                                       : shape.rank == 2 ? DOMAIN_CURVILINEAR
                                                         : DOMAIN_UNSTRUCTURED);
    element->length = grid_shape_size(shape);
    domain->ni =
        domain->type == DOMAIN_UNSTRUCTURED ? element->length : shape.lengths[shape.rank - 1];
    domain->nj = element->length / domain->ni;

    const struct config_node *node = source->node;
    if (domain->type != DOMAIN_UNSTRUCTURED && shape.rank == 1) {
        return CONFIG_FAIL(node, config_place_of(node, "type"),
                           "%s is %s, but its grid has no rows (%s)", config_label(node).text,
                           TYPE_NAMES[domain->type], grid->summary);
    }
    if (domain_source_integer(source, "ni_glo", domain->ni) != domain->ni ||
        domain_source_integer(source, "nj_glo", domain->nj) != domain->nj) {
        return CONFIG_FAIL(node, config_place_of(node, "ni_glo"),
                           "the ni_glo and nj_glo of %s are not those of its grid (%s)",
                           config_label(node).text, grid->summary);
    }
    return EKMAN_OK;
}

static ekman_status open_named_grid(struct grid_registry *registry,
                                    const struct domain_source *source, struct element *element)
{
    struct arena *scratch;
    struct grid_origin opened;
    TRY(arena_create(registry->runtime->scratch, &scratch));
    TRY(open_grid(registry->runtime, scratch, source->grid_name->text, &opened));
    TRY(open_grid_read(&opened, NULL, scratch));
    arena_adopt(registry->memory, opened.grid->memory);
    arena_destroy(scratch);
    element->grid = opened.grid;
    return measure_grid(source, element);
}

static ekman_status measure_stated(struct grid_registry *registry,
                                   const struct domain_source *source, struct element *element)
{
    const struct config_node *node = source->node;
    if (config_get(node, "ni_glo") == NULL ||
        (config_get(node, "nj_glo") == NULL && !config_is(node, "type", TYPE_NAMES[2]))) {
        return registry_need(registry, node->place,
                             "give %s a grid, or its type, ni_glo and nj_glo",
                             config_label(node).text);
    }
    if (domain_source_get(source, "type") == NULL && source->cells_node == NULL) {
        TRY(registry_need(registry, node->place, "give %s its type", config_label(node).text));
    }

    struct domain *domain = &element->domain;
    const enum domain_type type = stated_type(source, DOMAIN_RECTILINEAR);
    const int64_t ni = config_integer(node, "ni_glo", 0);
    const int64_t nj = type == DOMAIN_UNSTRUCTURED ? 1 : config_integer(node, "nj_glo", 0);
    const int64_t max = type == DOMAIN_RECTILINEAR ? LONLAT_AXIS_MAX_CELLS : DISTRIBUTION_MAX_CELLS;
    if (ni < 1 || nj < 1 || ni > max || nj > max || ni > DISTRIBUTION_MAX_CELLS / nj) {
        return CONFIG_FAIL(node, config_place_of(node, "ni_glo"),
                           "%s cannot have %" PRId64 " x %" PRId64 " cells: the minimum is 1, and "
                           "the maximum 2^48, or 2^24 along a rectilinear axis",
                           config_label(node).text, ni, nj);
    }
    *domain = (struct domain){.type = type, .ni = ni, .nj = nj};
    element->length = ni * nj;
    if (source->generator != NULL) {
        return domain_generate_axes(registry->memory, element, source->generator);
    }
    return EKMAN_OK;
}

/* Rejects attributes that a grid (decomposition, coordinates) or a generator (coordinates) sets. */
static ekman_status reject_conflicts(const struct domain_source *source)
{
    const bool has_grid = source->grid != NULL || source->grid_name != NULL;
    const struct config_value *conflict =
        has_grid ? domain_source_find(source, DOMAIN_DECOMPOSITION) : NULL;
    if (conflict == NULL && (has_grid || source->generator != NULL)) {
        conflict = domain_source_find(source, DOMAIN_COORDINATES);
    }
    if (conflict != NULL) {
        return CONFIG_FAIL(source->node, conflict->place, "%s has %s, so it cannot also have %s",
                           config_label(source->node).text,
                           has_grid ? "a grid" : "<generate_rectilinear_domain>", conflict->name);
    }

    const struct config_node *generator =
        source->cells_node != NULL ? node_query_generator(source->cells_node) : NULL;
    if (generator != NULL && source->generator == NULL && generator->values.count > 0) {
        return CONFIG_FAIL(generator, generator->place,
                           "%s %s, so <generate_rectilinear_domain> cannot place its cells",
                           config_label(source->node).text,
                           has_grid ? "has a grid" : "is not rectilinear");
    }
    return EKMAN_OK;
}

ekman_status domain_resolve(struct grid_registry *registry, struct element *domain)
{
    const struct domain_source source = domain_source_of(registry, domain->definition);
    TRY(reject_conflicts(&source));
    if (source.grid != NULL) {
        domain->grid = source.grid;
        return measure_grid(&source, domain);
    }
    if (source.grid_name == NULL) {
        return measure_stated(registry, &source, domain);
    }

    /* Opening a grid is collective, so it is left to set-up, unless there will be no set-up. */
    if (!registry->lenient || registry->runtime->size > 1) {
        return EKMAN_OK;
    }
    return registry_add_context(registry, source.cells_node,
                                open_named_grid(registry, &source, domain));
}

/* The domain uses the grid's distribution, or a copy of it if the domain masks more cells. */
static ekman_status set_up_from_grid(struct grid_registry *registry, struct arena *scratch,
                                     const struct domain_source *source, struct element *element)
{
    const ekman_distribution *cells = element->grid->distribution;
    struct local_indices local = {.order = cells->order, .count = cells->count};
    local.row_length = local_indices_find_block(&cells->order, element->domain.ni);
    TRY(decomposition_read_layout(registry, scratch, source, &local, element));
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

    /* The mask decides which of two duplicate cells is used, so such a grid is made again. */
    if (masks_more && element->grid->repairs[REPAIR_DUPLICATE] > 0) {
        element->grid = NULL;
    }
    return EKMAN_OK;
}

static ekman_status set_up_from_attributes(struct grid_registry *registry, struct arena *scratch,
                                           const struct domain_source *source,
                                           struct element *element)
{
    struct local_indices local = {0};
    TRY(decomposition_read_indices(registry->runtime, scratch, source, element, &local));
    TRY(decomposition_read_layout(registry, scratch, source, &local, element));
    TRY(local_indices_distribute(registry->runtime, registry->memory, element->length, &local,
                                 &element->distribution));
    const struct domain_overrides *overrides =
        registry_overrides(registry, node_query_defining_node(registry, source->node));
    if (overrides != NULL && overrides->coordinate_grid != NULL) {
        return domain_coordinates_copy(registry, element, overrides->coordinate_grid);
    }
    if (source->generator != NULL) {
        return EKMAN_OK;
    }
    return domain_coordinates_read(registry, element, local.row_length);
}

ekman_status domain_setup(struct grid_registry *registry, struct element *domain)
{
    ekman_runtime *runtime = registry->runtime;
    const struct domain_source source = domain_source_of(registry, domain->definition);
    const int kind = source.grid != NULL        ? 3
                     : source.grid_name != NULL ? 2
                                                : source.generator != NULL;
    TRY(collective_check_same(runtime, kind, "whether it has a grid"));
    if (source.grid_name != NULL) {
        TRY(open_named_grid(registry, &source, domain));
    }
    TRY(collective_check_same(runtime, 4 * domain->domain.ni + domain->domain.type,
                              "its type or ni_glo"));
    TRY(collective_check_same(runtime, domain->domain.nj, "its nj_glo"));

    struct arena *scratch;
    TRY(arena_create(runtime->scratch, &scratch));
    if (domain->grid != NULL) {
        TRY(set_up_from_grid(registry, scratch, &source, domain));
    } else {
        TRY(set_up_from_attributes(registry, scratch, &source, domain));
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

static uint64_t hash_cell(const void *subject, int32_t position, uint64_t hash)
{
    const struct domain *domain = subject;
    if (domain->has_centres) {
        hash = hash_numbers(hash, domain->lon + position, 1);
        hash = hash_numbers(hash, domain->lat + position, 1);
    }
    if (domain->corner_count > 0) {
        const int64_t first = (int64_t)position * domain->corner_count;
        hash = hash_numbers(hash, domain->corner_lon + first, domain->corner_count);
        hash = hash_numbers(hash, domain->corner_lat + first, domain->corner_count);
    }
    return hash;
}

/* Hashes ni and the distribution, from 0, as grid/cells/fingerprint.h defines. Then come the
 * longitudes, latitudes and written bounds: of the axes if rectilinear, else of each cell. */
ekman_status domain_set_fingerprint(struct element *domain)
{
    const struct domain *cells = &domain->domain;
    uint64_t *fingerprint = &domain->fingerprint;
    *fingerprint = hash_integer(0, (uint64_t)cells->ni);
    TRY(fingerprint_distribution(domain->distribution, fingerprint));
    if (cells->type != DOMAIN_RECTILINEAR) {
        return fingerprint_cells(domain->distribution, hash_cell, cells, fingerprint);
    }
    *fingerprint = hash_numbers(*fingerprint, cells->lon, cells->ni);
    *fingerprint = hash_numbers(*fingerprint, cells->lat, cells->nj);
    *fingerprint = hash_numbers(*fingerprint, cells->corner_lon, 2 * cells->ni);
    *fingerprint = hash_numbers(*fingerprint, cells->corner_lat, 2 * cells->nj);
    return EKMAN_OK;
}

static void copy_or_nan(double *to, const double *from, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        to[i] = from != NULL ? from[i] : (double)NAN;
    }
}

static ekman_status make_grid(ekman_runtime *runtime, struct arena *arena,
                              const struct element *domain, ekman_grid **grid)
{
    const struct domain *cells = &domain->domain;
    const int width = cells->corner_count > 2 ? cells->corner_count : 0; /* a polygon needs 3 */
    if (!cells->has_centres && width == 0) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                    "it has no longitudes and latitudes, which remapping needs");
    }
    if (cells->type == DOMAIN_RECTILINEAR) {
        const struct given_axis lon = {cells->ni, cells->lon, domain->edges[0]};
        const struct given_axis lat = {cells->nj, cells->lat, domain->edges[1]};
        return grid_create_on_axes(runtime, arena, domain->distribution, lon, lat, grid);
    }

    const struct grid_shape shape = cells->type == DOMAIN_CURVILINEAR
                                        ? (struct grid_shape){2, {cells->nj, cells->ni}}
                                        : (struct grid_shape){1, {cells->ni}};
    const int64_t count = element_count(domain);
    TRY(grid_begin(runtime, arena, shape, domain->distribution, grid));
    struct mesh *mesh = &(*grid)->mesh;
    TRY(mesh_allocate((*grid)->memory, (int32_t)count, width, mesh));
    copy_or_nan(mesh->lon, cells->lon, count);
    copy_or_nan(mesh->lat, cells->lat, count);
    copy_or_nan(mesh->corner_lon, cells->corner_lon, count * width);
    copy_or_nan(mesh->corner_lat, cells->corner_lat, count * width);
    return grid_finish_mesh(*grid);
}

ekman_status domain_grid(struct grid_registry *registry, const struct element *domain,
                         const ekman_grid **grid)
{
    struct element *element = registry->elements.items[domain->number];
    if (element->grid == NULL) {
        ekman_grid *made = NULL;
        TRY(registry_add_context(registry, element->definition,
                                 make_grid(registry->runtime, registry->memory, element, &made)));
        element->grid = made;
    }
    if (element->grid_fingerprint == 0) {
        TRY(fingerprint_grid(element->grid, &element->grid_fingerprint));
    }
    *grid = element->grid;
    return EKMAN_OK;
}
