/* Storage of cells. */
#include "grid/mesh.h"

static ekman_status allocate_coordinates(struct arena *arena, struct mesh *mesh)
{
    if (mesh->width > POLYGON_MOST_CORNERS) {
        return FAIL(arena_fault(arena), EKMAN_ERROR_LIMIT,
                    "cells with %d corners are past the limit of %d", mesh->width,
                    POLYGON_MOST_CORNERS);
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
        mesh->width = MAX(mesh->width, mesh_room(mesh, cell));
    }
    return allocate_coordinates(arena, mesh);
}

ekman_status mesh_allocate_labels(struct arena *arena, struct mesh *mesh)
{
    TRY(ALLOCATE(arena, mesh->corner_counts, mesh->count));
    TRY(ALLOCATE(arena, mesh->roles, mesh->count));
    return ALLOCATE(arena, mesh->indices, mesh->count);
}

void mesh_free(struct mesh *mesh)
{
    void *const arrays[] = {mesh->lon,    mesh->lat,           mesh->corner_lon, mesh->corner_lat,
                            mesh->starts, mesh->corner_counts, mesh->roles,      mesh->indices};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        arena_free(arrays[i]);
    }
    *mesh = (struct mesh){0};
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
