/* Allocates meshes, and loads their cells into batches for vector instructions. */
#include "grid/cells/mesh.h"

static ekman_status allocate_coordinates(struct arena *arena, struct mesh *mesh)
{
    if (mesh->width > POLYGON_MAX_CORNERS) {
        return FAIL(arena_fault(arena), EKMAN_ERROR_LIMIT,
                    "cells with %d corners are past the limit of %d", mesh->width,
                    POLYGON_MAX_CORNERS);
    }
    const int64_t corners = mesh_start(mesh, mesh->count);
    TRY(arena_check_size(arena_fault(arena), 2.0 * sizeof(double) * (double)(corners + mesh->count),
                         "the grid's coordinates"));
    TRY(ALLOCATE(arena, mesh->lon, mesh->count));
    TRY(ALLOCATE(arena, mesh->lat, mesh->count));
    TRY(ALLOCATE(arena, mesh->corner_lon, corners));
    return ALLOCATE(arena, mesh->corner_lat, corners);
}

ekman_status mesh_allocate(struct arena *arena, int32_t count, int width, struct mesh *mesh)
{
    *mesh = (struct mesh){.count = count, .width = width};
    return allocate_coordinates(arena, mesh);
}

ekman_status mesh_allocate_ragged(struct arena *arena, int32_t count, int64_t *starts,
                                  struct mesh *mesh)
{
    *mesh = (struct mesh){.count = count};
    mesh->starts = starts;
    for (int32_t cell = 0; cell < count; cell++) {
        mesh->width = MAX(mesh->width, mesh_corner_capacity(mesh, cell));
    }
    return allocate_coordinates(arena, mesh);
}

ekman_status mesh_allocate_labels(struct arena *arena, struct mesh *mesh)
{
    TRY(ALLOCATE(arena, mesh->corner_counts, mesh->count));
    TRY(ALLOCATE(arena, mesh->roles, mesh->count));
    return ALLOCATE(arena, mesh->indices, mesh->count);
}

void mesh_free_geometry(struct mesh *mesh)
{
    void *const arrays[] = {mesh->lon,    mesh->lat,           mesh->corner_lon, mesh->corner_lat,
                            mesh->starts, mesh->corner_counts, mesh->indices};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        arena_free(arrays[i]);
    }
    *mesh = (struct mesh){.count = mesh->count, .roles = mesh->roles, .areas = mesh->areas};
}

void mesh_free(struct mesh *mesh)
{
    mesh_free_geometry(mesh);
    arena_free(mesh->roles);
    arena_free(mesh->areas);
    *mesh = (struct mesh){0};
}

ALWAYS_INLINE void transpose(const double *restrict lon, const double *restrict lat, int width,
                             struct polygon_batch *restrict batch)
{
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        for (int k = 0; k < width; k++) {
            batch->corners[k].lon[lane] = lon[lane * width + k];
            batch->corners[k].lat[lane] = lat[lane * width + k];
        }
    }
}

/* With the width a constant, the compiler makes vector shuffles of the loop. */
ALSO_FOR_AVX512 static void load_degrees(const double *lon, const double *lat, int width,
                                         struct polygon_batch *batch)
{
    if (width == 3) {
        transpose(lon, lat, 3, batch);
    } else if (width == 4) {
        transpose(lon, lat, 4, batch);
    } else {
        transpose(lon, lat, width, batch);
    }
}

void mesh_load_unrepaired(const struct mesh *mesh, int32_t first, int width,
                          struct polygon_batch *batch)
{
    const int64_t start = mesh_start(mesh, first);
    batch->width = width;
    load_degrees(mesh->corner_lon + start, mesh->corner_lat + start, width, batch);
}

/* Whether the cells fill a batch, and all have the same number of corners and no padding. */
static bool is_uniform_batch(const struct mesh *mesh, int32_t first)
{
    if (mesh->count - first < BATCH_SIZE || !mesh_fits_batch(mesh, first)) {
        return false;
    }
    const uint16_t *counts = mesh->corner_counts + first;
    unsigned differing = 0;
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        differing |= counts[lane] ^ counts[0];
    }
    return differing == 0 && mesh_start(mesh, first + BATCH_SIZE) - mesh_start(mesh, first) ==
                                 (int64_t)BATCH_SIZE * counts[0];
}

void mesh_gather_batch(const struct mesh *mesh, const int32_t cells[BATCH_SIZE],
                       struct polygon_batch *batch)
{
    int counts[BATCH_SIZE];
    int width = 1;
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        const bool fits = cells[lane] >= 0 && mesh_fits_batch(mesh, cells[lane]);
        counts[lane] = fits ? mesh->corner_counts[cells[lane]] : 0;
        width = MAX(width, counts[lane]);
    }
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        static const double ORIGIN = 0;
        const bool fits = counts[lane] > 0;
        const double *lon = fits ? mesh->corner_lon + mesh_start(mesh, cells[lane]) : &ORIGIN;
        const double *lat = fits ? mesh->corner_lat + mesh_start(mesh, cells[lane]) : &ORIGIN;
        const int last = fits ? counts[lane] - 1 : 0;
        for (int k = 0; k < width; k++) {
            batch->corners[k].lon[lane] = lon[MIN(k, last)];
            batch->corners[k].lat[lane] = lat[MIN(k, last)];
        }
    }
    batch->width = width;
    batch_convert_corners(batch);
}

void mesh_load_batch(const struct mesh *mesh, int32_t first, struct polygon_batch *batch)
{
    if (is_uniform_batch(mesh, first)) {
        mesh_load_unrepaired(mesh, first, mesh->corner_counts[first], batch);
        batch_convert_corners(batch);
        return;
    }
    int32_t cells[BATCH_SIZE];
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        cells[lane] = lane < mesh->count - first ? first + lane : -1;
    }
    mesh_gather_batch(mesh, cells, batch);
}

void mesh_set_centre(const struct mesh *mesh, int32_t cell, vector centre)
{
    mesh->lon[cell] = trig_lon(centre);
    mesh->lat[cell] = trig_lat(centre);
}

void mesh_set_corner(const struct mesh *mesh, int32_t cell, int corner, vector point)
{
    const int64_t at = mesh_start(mesh, cell) + corner;
    mesh->corner_lon[at] = trig_unwrap(trig_lon(point), mesh->lon[cell]);
    mesh->corner_lat[at] = trig_lat(point);
}
