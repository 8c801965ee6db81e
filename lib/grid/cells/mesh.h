/* Some cells of a grid, each with its own centre and corners, in degrees.
 *
 * Degrees are the only stored form: they are what files hold, so a grid that is written and read
 * back has the same bits, and they are smaller than vectors. Points are made when they are needed.
 */
#ifndef GRID_CELLS_MESH_H
#define GRID_CELLS_MESH_H

#include "base/arena.h"
#include "sphere/polygon_batch.h"
#include "sphere/trig.h"

/* A cell's roles in remapping. A halo copy has none, because its owner has them. */
enum mesh_role {
    MESH_SOURCE = 1,     /* it has an area, and is not a duplicate */
    MESH_TARGET = 2,     /* it has an area */
    MESH_HAS_CENTRE = 4, /* it has a centre, to interpolate to */
    MESH_DUPLICATE = 8,  /* another cell in the same place is the source */
};

struct mesh {
    int32_t count;
    int width; /* corners allocated for a cell, or the most that any has; 0 without cell bounds */
    double *lon;
    double *lat;
    double *corner_lon;
    double *corner_lat;
    int64_t *starts; /* where each cell's corners begin; null if that is cell * width */

    /* Once repaired, a cell's first corners are distinct and anticlockwise; the rest repeat. */
    uint16_t *corner_counts;
    uint8_t *roles;
    int64_t *indices; /* global */
    double *areas;    /* as polygon_area gives them; only a grid's own mesh has these */
};

/* Allocates the coordinates, and nothing else. */
ekman_status mesh_allocate(struct arena *arena, int32_t count, int width, struct mesh *mesh);

/* Allocates the coordinates of cells with differing numbers of corners. The mesh keeps `starts`,
 * which has count + 1 entries. */
ekman_status mesh_allocate_ragged(struct arena *arena, int32_t count, int64_t *starts,
                                  struct mesh *mesh);

/* Allocates the counts, roles and indices. */
ekman_status mesh_allocate_labels(struct arena *arena, struct mesh *mesh);

void mesh_free(struct mesh *mesh);

/* Frees everything but the roles and the areas. */
void mesh_free_geometry(struct mesh *mesh);

static inline int64_t mesh_start(const struct mesh *mesh, int32_t cell)
{
    return mesh->starts != NULL ? mesh->starts[cell] : (int64_t)cell * mesh->width;
}

static inline int mesh_corner_capacity(const struct mesh *mesh, int32_t cell)
{
    return (int)(mesh_start(mesh, cell + 1) - mesh_start(mesh, cell));
}

static inline vector mesh_centre(const struct mesh *mesh, int32_t cell)
{
    return trig_point(mesh->lon[cell], mesh->lat[cell]);
}

/* A repaired cell's polygon, with its corners in `corners`. */
static inline struct polygon mesh_polygon(const struct mesh *mesh, int32_t cell, vector *corners)
{
    const int64_t start = mesh_start(mesh, cell);
    trig_points(mesh->corner_lon + start, mesh->corner_lat + start, mesh->corner_counts[cell],
                corners);
    return (struct polygon){corners, mesh->corner_counts[cell]};
}

/* The number of batches that a mesh's cells fill. */
static inline int32_t mesh_batch_count(const struct mesh *mesh)
{
    return (int32_t)numbers_divide_up(mesh->count, BATCH_SIZE);
}

/* Fills a batch with the polygons of the repaired cells from `first` on. Lanes past the last cell,
 * and those of cells that do not fit, hold a point. */
void mesh_load_batch(const struct mesh *mesh, int32_t first, struct polygon_batch *batch);

/* Fills a batch with the polygons of any repaired cells. A lane whose cell is -1 holds a point. */
void mesh_gather_batch(const struct mesh *mesh, const int32_t cells[BATCH_SIZE],
                       struct polygon_batch *batch);

static inline bool mesh_fits_batch(const struct mesh *mesh, int32_t cell)
{
    return mesh->corner_counts[cell] > 0 && mesh->corner_counts[cell] <= BATCH_MAX_CORNERS;
}

/* Fills a batch with the unconverted degrees of BATCH_SIZE cells, of `width` corners each. */
void mesh_load_unrepaired(const struct mesh *mesh, int32_t first, int width,
                          struct polygon_batch *batch);

void mesh_set_centre(const struct mesh *mesh, int32_t cell, vector centre);
void mesh_set_corner(const struct mesh *mesh, int32_t cell, int corner, vector point);

#define MESH_MAX_LON 900

/* Whether a longitude and a latitude are valid, and not fill values or otherwise out of range. */
static inline bool mesh_is_position(double lon, double lat)
{
    return fabs(lon) <= MESH_MAX_LON && fabs(lat) <= 90.001;
}

#endif
