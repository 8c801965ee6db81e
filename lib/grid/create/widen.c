/* Extends a grid to more ranks. No cell moves: the group's first rank sends the others what all
 * ranks must know of a grid. */
#include "grid/create/widen.h"

#include <stdio.h>
#include <string.h>

#include "comm/collective.h"
#include "grid/create/finish.h"

struct header {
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
static ekman_status broadcast(const ekman_grid *grid, const void *items, size_t count, size_t size,
                              struct gathered *all)
{
    return collective_gather(grid->runtime, grid->memory, items, count, size, all);
}

/* `axis` is that of the rank that sends, and empty on the others. */
static ekman_status broadcast_axis(const ekman_grid *grid, const struct lonlat_axis *axis,
                                   struct given_axis *given)
{
    struct gathered centres;
    struct gathered bounds;
    TRY(broadcast(grid, axis->centres, (size_t)axis->count, sizeof(double), &centres));
    TRY(broadcast(grid, axis->bounds, 2 * (size_t)axis->count, sizeof(double), &bounds));
    *given = (struct given_axis){centres.starts[grid->runtime->size], centres.items, bounds.items};
    return EKMAN_OK;
}

static ekman_status broadcast_reduced(const ekman_grid *grid, const struct zonal *sent,
                                      struct given_axis lat, struct zonal **zonal)
{
    const size_t rows = (size_t)sent->lat.count;
    struct gathered starts;
    struct gathered first_lons;
    TRY(broadcast(grid, sent->row_starts, rows + (rows > 0), sizeof(int64_t), &starts));
    TRY(broadcast(grid, sent->first_lons, rows, sizeof(double), &first_lons));

    int64_t *lengths = starts.items;
    for (int64_t row = 0; row < lat.count; row++) {
        lengths[row] = lengths[row + 1] - lengths[row];
    }
    return zonal_create_reduced(grid->memory, lat, lengths, first_lons.items, zonal);
}

static ekman_status broadcast_zonal(ekman_grid *grid, const struct zonal *sent, bool is_reduced)
{
    struct given_axis lat;
    struct given_axis lon;
    struct zonal *zonal;
    TRY(broadcast_axis(grid, &sent->lat, &lat));
    if (is_reduced) {
        TRY(broadcast_reduced(grid, sent, lat, &zonal));
    } else {
        TRY(broadcast_axis(grid, &sent->lon, &lon));
        TRY(zonal_create(grid->memory, lon, lat, &zonal));
    }
    return grid_finish_zonal(grid, zonal);
}

static void describe(const ekman_grid *grid, struct header *header)
{
    header->shape = grid->shape;
    header->width = grid->mesh.width;
    header->has_curved_edges = grid->has_curved_edges;
    header->on_axes = grid->on_axes;
    header->is_zonal = grid->zonal != NULL;
    header->is_reduced = grid->zonal != NULL && zonal_is_reduced(grid->zonal);
    memcpy(header->repairs, grid->repairs, sizeof header->repairs);
    (void)snprintf(header->kind, sizeof header->kind, "%s", grid->kind);
    (void)snprintf(header->summary, sizeof header->summary, "%s", grid->summary);
}

ekman_status widen_grid(const ekman_grid *grid, const ekman_distribution *cells,
                        struct arena *owner, const ekman_grid **widened)
{
    const bool is_root = grid != NULL && grid->runtime->rank == 0;
    struct header own = {0};
    if (is_root) {
        describe(grid, &own);
    }
    ekman_grid *made;
    struct gathered all;
    TRY(ALLOCATE(owner, made, 1));
    *made = (ekman_grid){.memory = owner, .runtime = cells->runtime, .distribution = cells};
    TRY(broadcast(made, &own, is_root, sizeof own, &all));

    struct header *header = all.items;
    made->shape = header->shape;
    made->on_axes = header->on_axes;
    *widened = made;
    if (header->is_zonal) {
        return broadcast_zonal(made, is_root ? grid->zonal : &(struct zonal){0},
                               header->is_reduced);
    }

    made->kind = header->kind;
    made->summary = header->summary;
    made->has_curved_edges = header->has_curved_edges;
    memcpy(made->repairs, header->repairs, sizeof made->repairs);
    if (grid == NULL) {
        TRY(mesh_allocate(owner, 0, header->width, &made->mesh));
        return mesh_allocate_labels(owner, &made->mesh);
    }
    made->mesh = grid->mesh;
    made->edge_steps = grid->edge_steps;
    made->duplicates = grid->duplicates;
    made->borrowed = grid->borrowed;
    return EKMAN_OK;
}
