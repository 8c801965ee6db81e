/* Locating the targets. */
#include "weights/locate_targets.h"

#include "grid/search/point_locate.h"
#include "grid/search/voronoi.h"

/* Sites are taken in tiles, because neighbouring ones search the same cells. */
enum {
    TILE_ROWS = 4,
    TILE_COLUMNS = BATCH_SIZE / TILE_ROWS,
};

struct metadata {
    const struct point_method *method;
    const ekman_grid *target;
    const struct zonal *zonal;
    struct selection sites; /* empty while the target is zonal and stays where it is */
    struct search_mesh searched;
    int32_t site_count;
    int64_t row_length; /* from a site to the one that probably lies next to it in the next row */
    int64_t tiles_per_row;
};

struct site {
    int64_t index;
    double lon;
    double lat;
};

/* The row of a zonal target that the last site lay in, which saves looking up the next. */
struct row_hint {
    int32_t first; /* positions, from `first` to before `end` */
    int32_t end;
    struct zonal_cell cell; /* at `first` */
};

static struct zonal_cell find_zonal_site(const ekman_grid *target, int32_t position,
                                         struct row_hint *hint)
{
    if (position < hint->first || position >= hint->end) {
        const ekman_distribution *distribution = target->distribution;
        const int64_t index = distribution_index(distribution, position);
        const struct zonal_cell cell = zonal_cell_at(target->zonal, index);
        const int64_t in_row = zonal_index(target->zonal, cell.row + 1, 0) - index;
        const int64_t known =
            distribution->order.count == 1 ? MIN(in_row, distribution->count - position) : 1;
        *hint = (struct row_hint){position, position + (int32_t)known, cell};
    }
    return (struct zonal_cell){hint->cell.row, hint->cell.column + position - hint->first};
}

ALWAYS_INLINE bool take_site(const struct metadata *metadata, int32_t position,
                             struct row_hint *hint, struct site *site)
{
    const struct mesh *mesh = &metadata->sites.mesh;
    const ekman_distribution *distribution = metadata->target->distribution;
    if (mesh->roles != NULL) {
        *site = (struct site){mesh->indices[position], mesh->lon[position],
                              CLAMP(mesh->lat[position], -90, 90)};
        return mesh->roles[position] & MESH_HAS_CENTRE;
    }
    const struct zonal *zonal = metadata->target->zonal;
    const struct zonal_cell cell = find_zonal_site(metadata->target, position, hint);
    *site = (struct site){zonal_index(zonal, cell.row, cell.column), zonal_centre_lon(zonal, cell),
                          zonal->lat.centres[cell.row]};
    return !(distribution_flags(distribution, position) & EKMAN_CELL_COPY);
}

/* Returns the number of sites. */
static int take_tile(const struct metadata *metadata, int32_t tile, int64_t *indices,
                     struct batch_points *places)
{
    const int64_t first_row = tile / metadata->tiles_per_row * TILE_ROWS;
    const int64_t first_column = tile % metadata->tiles_per_row * TILE_COLUMNS;
    const int64_t columns = MIN(TILE_COLUMNS, metadata->row_length - first_column);
    struct row_hint hint = {0};
    int count = 0;
    for (int64_t row = first_row; row < first_row + TILE_ROWS; row++) {
        const int64_t first = row * metadata->row_length + first_column;
        for (int64_t at = first; at < MIN(first + columns, metadata->site_count); at++) {
            struct site site;
            if (take_site(metadata, (int32_t)at, &hint, &site)) {
                indices[count] = site.index;
                places->lon[count] = site.lon;
                places->lat[count++] = site.lat;
            }
        }
    }
    for (int lane = count; lane < BATCH_SIZE; lane++) {
        places->lon[lane] = places->lat[lane] = 0;
    }
    batch_convert(places);
    return count;
}

static ekman_status locate_target(const struct metadata *metadata, struct located_target *located,
                                  const struct located_batch *batch_found, int lane)
{
    if (metadata->zonal != NULL) {
        located->row = zonal_stencil_locate(metadata->zonal, located->lon, located->lat);
        return located->row.exists ? metadata->method->on_zonal(located) : EKMAN_OK;
    }
    located->cell_is_nearest = batch_found->cells[lane] >= 0;
    if (located->cell_is_nearest) {
        point_locate_open(located->searched, batch_found, lane, &located->cell);
    } else {
        TRY(search_mesh_locate(located->searched, &located->search, located->point,
                               &located->cell));
    }
    return located->cell.id >= 0 ? metadata->method->on_mesh(located) : EKMAN_OK;
}

static ekman_status probe_tile(struct cell_loop_thread *thread, int32_t tile)
{
    const struct metadata *metadata = thread->shared;
    struct located_target *located = thread->own;
    if (located->thread == NULL) {
        *located = (struct located_target){
            .thread = thread,
            .zonal = metadata->zonal,
            .searched = &metadata->searched,
            .cell.id = -1,
            .search = {.bvh = &metadata->searched.bvh, .scratch = thread->scratch},
            .nearby_of = -1};
    }
    int64_t indices[BATCH_SIZE];
    struct batch_points places;
    const int count = take_tile(metadata, tile, indices, &places);

    struct located_batch batch_found;
    if (metadata->zonal == NULL) {
        TRY(point_locate_batch(located->searched, &located->search, &places, count, &batch_found));
    }
    if (metadata->zonal == NULL && !metadata->method->by_distance) {
        batch_areas(&batch_found.polygons, batch_found.areas);
    }

    for (int lane = 0; lane < count; lane++) {
        located->target = indices[lane];
        located->lon = places.lon[lane];
        located->lat = places.lat[lane];
        located->point = batch_point(&places, lane);
        TRY(locate_target(metadata, located, &batch_found, lane));
    }
    return EKMAN_OK;
}

/* The centres of a zonal grid as a mesh, so that they can be moved. */
static ekman_status list_sites(struct arena *arena, struct metadata *metadata)
{
    struct mesh mesh;
    TRY(mesh_allocate(arena, metadata->target->distribution->count, 0, &mesh));
    TRY(mesh_allocate_labels(arena, &mesh));
    struct row_hint hint = {0};
    for (int32_t site = 0; site < mesh.count; site++) {
        struct site taken;
        mesh.roles[site] = take_site(metadata, site, &hint, &taken) ? MESH_HAS_CENTRE : 0;
        mesh.corner_counts[site] = 0;
        mesh.indices[site] = taken.index;
        mesh.lon[site] = taken.lon;
        mesh.lat[site] = taken.lat;
    }
    metadata->sites.mesh = mesh;
    return EKMAN_OK;
}

ekman_status locate_targets(const ekman_grid *source, const ekman_grid *target,
                            const struct point_method *method, ekman_weights *weights)
{
    ekman_runtime *runtime = source->runtime;
    struct metadata metadata = {.method = method,
                                .target = target,
                                .zonal = source->zonal,
                                .sites = {target->mesh, MESH_HAS_CENTRE}};
    struct arena *scratch;
    TRY(arena_create(runtime->scratch, &scratch));

    if (source->zonal == NULL) {
        struct selection cells = {source->mesh, MESH_SOURCE};
        if (grid_corner_count(source) == 0) {
            TRY(voronoi_cells(source, scratch, &cells.mesh));
        }
        if (target->zonal != NULL && runtime->size > 1) {
            TRY(list_sites(scratch, &metadata));
        }
        /* A little more, because boxes are floats. */
        TRY(overlap_fetch_pair(runtime, scratch, &metadata.sites, &cells, method->reach + 0.01));
        TRY(search_mesh_create(runtime, scratch, &cells, &metadata.searched));
    }

    const struct grid_shape shape = target->shape;
    metadata.site_count =
        metadata.sites.mesh.roles != NULL ? metadata.sites.mesh.count : target->distribution->count;
    metadata.row_length = grid_shape_is_structured(shape) && source->zonal == NULL
                              ? shape.lengths[shape.rank - 1]
                              : TILE_COLUMNS;
    metadata.tiles_per_row = numbers_divide_up(metadata.row_length, TILE_COLUMNS);
    const int64_t tiles = metadata.tiles_per_row *
                          numbers_divide_up(metadata.site_count, TILE_ROWS * metadata.row_length);
    TRY(cell_loop_run(weights, (int32_t)tiles, 200 * (int64_t)metadata.site_count, probe_tile,
                      &metadata, sizeof(struct located_target)));
    arena_destroy(scratch);
    return EKMAN_OK;
}

ekman_status locate_nearby(struct located_target *located, double reach)
{
    if (located->nearby_of == located->cell.id) {
        return EKMAN_OK;
    }
    located->nearby_of = located->cell.id;
    return search_mesh_nearby(located->searched, &located->search, located->cell.id, reach,
                              &located->nearby);
}
