/* No cell moves. The group's first rank tells the others what every rank knows of a grid. */
#include "grid/create/widen.h"

#include <stdio.h>
#include <string.h>

#include "comm/collective.h"
#include "grid/create/finish.h"

struct outline {
    struct grid_shape shape;
    int64_t repairs[REPAIR_KINDS];
    char kind[64];
    char summary[512];
    int width;
    bool has_curved_edges;
    bool on_axes;
    bool is_zonal;
    bool is_reduced;
};

ekman_status widen_distribution(ekman_runtime *wider, const ekman_distribution *distribution,
                                struct arena *owner, const ekman_distribution **widened)
{
    const ekman_distribution none = {0};
    const ekman_distribution *own = distribution != NULL ? distribution : &none;
    int64_t size = own->global_size;
    ekman_distribution *made;
    TRY(collective_max(wider, &size, 1));
    TRY(distribution_create(wider, owner, size, &own->order, own->flags, &made));
    *widened = made;
    return EKMAN_OK;
}

/* Gives every rank the items of the one rank that has any. */
static ekman_status hear(const ekman_grid *grid, const void *items, size_t count, size_t size,
                         struct gathered *heard)
{
    return collective_gather(grid->runtime, grid->memory, items, count, size, heard);
}

/* `axis` is that of the rank that tells, and empty on the others. */
static ekman_status hear_axis(const ekman_grid *grid, const struct lonlat_axis *axis,
                              struct given_axis *given)
{
    struct gathered centres;
    struct gathered bounds;
    TRY(hear(grid, axis->centres, (size_t)axis->count, sizeof(double), &centres));
    TRY(hear(grid, axis->bounds, 2 * (size_t)axis->count, sizeof(double), &bounds));
    *given = (struct given_axis){centres.starts[grid->runtime->size], centres.items, bounds.items};
    return EKMAN_OK;
}

static ekman_status hear_reduced(const ekman_grid *grid, const struct zonal *told,
                                 struct given_axis lat, struct zonal **zonal)
{
    const size_t rows = (size_t)told->lat.count;
    struct gathered starts;
    struct gathered first_lons;
    TRY(hear(grid, told->row_starts, rows + (rows > 0), sizeof(int64_t), &starts));
    TRY(hear(grid, told->first_lons, rows, sizeof(double), &first_lons));

    int64_t *lengths = starts.items;
    for (int64_t row = 0; row < lat.count; row++) {
        lengths[row] = lengths[row + 1] - lengths[row];
    }
    return zonal_create_reduced(grid->memory, lat, lengths, first_lons.items, zonal);
}

static ekman_status hear_zonal(ekman_grid *grid, const struct zonal *told, bool is_reduced)
{
    struct given_axis lat;
    struct given_axis lon;
    struct zonal *zonal;
    TRY(hear_axis(grid, &told->lat, &lat));
    if (is_reduced) {
        TRY(hear_reduced(grid, told, lat, &zonal));
    } else {
        TRY(hear_axis(grid, &told->lon, &lon));
        TRY(zonal_create(grid->memory, lon, lat, &zonal));
    }
    return grid_finish_zonal(grid, zonal);
}

static void draw_outline(const ekman_grid *grid, struct outline *outline)
{
    outline->shape = grid->shape;
    outline->width = grid->mesh.width;
    outline->has_curved_edges = grid->has_curved_edges;
    outline->on_axes = grid->on_axes;
    outline->is_zonal = grid->zonal != NULL;
    outline->is_reduced = grid->zonal != NULL && zonal_is_reduced(grid->zonal);
    memcpy(outline->repairs, grid->repairs, sizeof outline->repairs);
    (void)snprintf(outline->kind, sizeof outline->kind, "%s", grid->kind);
    (void)snprintf(outline->summary, sizeof outline->summary, "%s", grid->summary);
}

ekman_status widen_grid(const ekman_grid *grid, const ekman_distribution *cells,
                        struct arena *owner, const ekman_grid **widened)
{
    const bool logs = grid != NULL && grid->runtime->rank == 0;
    struct outline own = {0};
    if (logs) {
        draw_outline(grid, &own);
    }
    ekman_grid *made;
    struct gathered heard;
    TRY(ALLOCATE(owner, made, 1));
    *made = (ekman_grid){.memory = owner, .runtime = cells->runtime, .distribution = cells};
    TRY(hear(made, &own, logs, sizeof own, &heard));

    struct outline *outline = heard.items;
    made->shape = outline->shape;
    made->on_axes = outline->on_axes;
    *widened = made;
    if (outline->is_zonal) {
        return hear_zonal(made, logs ? grid->zonal : &(struct zonal){0}, outline->is_reduced);
    }

    made->kind = outline->kind;
    made->summary = outline->summary;
    made->has_curved_edges = outline->has_curved_edges;
    memcpy(made->repairs, outline->repairs, sizeof made->repairs);
    if (grid == NULL) {
        TRY(mesh_allocate(owner, 0, outline->width, &made->mesh));
        return mesh_allocate_labels(owner, &made->mesh);
    }
    made->mesh = grid->mesh;
    made->edge_steps = grid->edge_steps;
    made->duplicates = grid->duplicates;
    return EKMAN_OK;
}
