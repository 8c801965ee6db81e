/* A domain's coordinates from a grid of its shape that is spread over the ranks in another way. */
#include "flow/element/domain.h"
#include "plan/exchange.h"

ekman_status domain_borrow_coordinates(struct grid_registry *registry, struct element *domain,
                                       const ekman_grid *lender)
{
    struct domain *cells = &domain->domain;
    *cells = (struct domain){.type = cells->type, .ni = cells->ni, .nj = cells->nj};
    if (cells->type == DOMAIN_RECTILINEAR && lender->zonal != NULL) {
        return domain_coordinates_take(registry, domain, lender);
    }

    struct arena *scratch;
    struct mesh lent;
    const int width = lender->repairs[REPAIR_INFERRED] > 0 ? 0 : grid_corner_count(lender);
    TRY(arena_create(registry->runtime->scratch, &scratch));
    TRY(mesh_allocate(scratch, lender->distribution->count, width, &lent));
    for (int32_t cell = 0; cell < lender->distribution->count; cell++) {
        const int64_t first = (int64_t)cell * width;
        grid_centre(lender, cell, &lent.lon[cell], &lent.lat[cell]);
        if (width > 0) {
            grid_corners(lender, cell, lent.corner_lon + first, lent.corner_lat + first);
        }
    }

    ekman_grid moved = {0};
    ekman_distribution *unmasked;
    ekman_plan *plan;
    const int32_t count = element_count(domain);
    TRY(mesh_allocate(registry->memory, count, width, &moved.mesh));
    TRY(distribution_without_mask(lender->distribution, scratch, &unmasked));
    TRY(plan_create_copy(unmasked, &domain->distribution->order, count, scratch, &plan));
    const double *from[] = {lent.lon, lent.lat, lent.corner_lon, lent.corner_lat};
    double *to[] = {moved.mesh.lon, moved.mesh.lat, moved.mesh.corner_lon, moved.mesh.corner_lat};
    for (int k = 0; k < (width > 0 ? 4 : 2); k++) {
        TRY(exchange_once(plan, EKMAN_DOUBLE, k < 2 ? 1 : width, EKMAN_LEVELS_FASTEST, from[k],
                          to[k]));
    }
    arena_destroy(scratch);
    return domain_coordinates_take(registry, domain, &moved);
}
