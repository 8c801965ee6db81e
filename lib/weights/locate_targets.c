/* Locating the targets. */
#include "weights/locate_targets.h"

#include "grid/search/point_locate.h"
#include "grid/search/voronoi.h"

/* Sites are taken in tiles, because neighbouring ones search the same cells. */
enum {
    TILE_ROWS = 4,
    TILE_COLUMNS = BATCH_SIZE / TILE_ROWS,
};

struct survey {
    const struct probe_method *method;
    const ekman_grid *target;
    const struct zonal *zonal;
    struct selection sites; /* empty while the target is zonal and stays where it is */
    struct patch patch;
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

ALWAYS_INLINE bool take_site(const struct survey *survey, int32_t position, struct row_hint *hint,
                             struct site *site)
{
    const struct mesh *mesh = &survey->sites.mesh;
    const ekman_distribution *distribution = survey->target->distribution;
    if (mesh->roles != NULL) {
        *site = (struct site){mesh->indices[position], mesh->lon[position],
                              CLAMP(mesh->lat[position], -90, 90)};
        return mesh->roles[position] & MESH_SITE;
    }
    const struct zonal *zonal = survey->target->zonal;
    const struct zonal_cell cell = find_zonal_site(survey->target, position, hint);
    *site = (struct site){zonal_index(zonal, cell.row, cell.column), zonal_centre_lon(zonal, cell),
                          zonal->lat.centres[cell.row]};
    return !(distribution_flags(distribution, position) & EKMAN_CELL_COPY);
}

/* Returns the number of sites. */
static int take_tile(const struct survey *survey, int32_t tile, int64_t *indices,
                     struct batch_places *places)
{
    const int64_t first_row = tile / survey->tiles_per_row * TILE_ROWS;
    const int64_t first_column = tile % survey->tiles_per_row * TILE_COLUMNS;
    const int64_t columns = MIN(TILE_COLUMNS, survey->row_length - first_column);
    struct row_hint hint = {0};
    int count = 0;
    for (int64_t row = first_row; row < first_row + TILE_ROWS; row++) {
        const int64_t first = row * survey->row_length + first_column;
        for (int64_t at = first; at < MIN(first + columns, survey->site_count); at++) {
            struct site site;
            if (take_site(survey, (int32_t)at, &hint, &site)) {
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

static ekman_status probe_site(const struct survey *survey, struct probe *probe,
                               const struct located *located, int lane)
{
    if (survey->zonal != NULL) {
        probe->row = tick_locate(survey->zonal, probe->lon, probe->lat);
        return probe->row.exists ? survey->method->on_zonal(probe) : EKMAN_OK;
    }
    probe->cell_is_nearest = located->cells[lane] >= 0;
    if (probe->cell_is_nearest) {
        locate_open(probe->patch, located, lane, &probe->cell);
    } else {
        TRY(patch_locate(probe->patch, &probe->search, probe->point, &probe->cell));
    }
    return probe->cell.id >= 0 ? survey->method->on_mesh(probe) : EKMAN_OK;
}

static ekman_status probe_tile(struct sweeper *sweeper, int32_t tile)
{
    const struct survey *survey = sweeper->shared;
    struct probe *probe = sweeper->own;
    if (probe->sweeper == NULL) {
        *probe =
            (struct probe){.sweeper = sweeper,
                           .zonal = survey->zonal,
                           .patch = &survey->patch,
                           .cell.id = -1,
                           .search = {.tree = &survey->patch.tree, .scratch = sweeper->scratch},
                           .nearby_of = -1};
    }
    int64_t indices[BATCH_SIZE];
    struct batch_places places;
    const int count = take_tile(survey, tile, indices, &places);

    struct located located;
    TRY(survey->zonal == NULL ? locate_batch(probe->patch, &probe->search, &places, count, &located)
                              : EKMAN_OK);
    if (survey->zonal == NULL && !survey->method->by_distance) {
        batch_areas(&located.polygons, located.areas);
    }

    for (int lane = 0; lane < count; lane++) {
        probe->target = indices[lane];
        probe->lon = places.lon[lane];
        probe->lat = places.lat[lane];
        probe->point = batch_point(&places, lane);
        TRY(probe_site(survey, probe, &located, lane));
    }
    return EKMAN_OK;
}

/* The centres of a zonal grid as a mesh, so that they can be moved. */
static ekman_status list_sites(struct arena *arena, struct survey *survey)
{
    struct mesh mesh;
    TRY(mesh_allocate(arena, survey->target->distribution->count, 0, &mesh));
    TRY(mesh_allocate_labels(arena, &mesh));
    struct row_hint hint = {0};
    for (int32_t site = 0; site < mesh.count; site++) {
        struct site taken;
        mesh.roles[site] = take_site(survey, site, &hint, &taken) ? MESH_SITE : 0;
        mesh.corner_counts[site] = 0;
        mesh.indices[site] = taken.index;
        mesh.lon[site] = taken.lon;
        mesh.lat[site] = taken.lat;
    }
    survey->sites.mesh = mesh;
    return EKMAN_OK;
}

ekman_status probe_targets(const ekman_grid *source, const ekman_grid *target,
                           const struct probe_method *method, ekman_weights *weights)
{
    ekman_runtime *runtime = source->runtime;
    struct survey survey = {.method = method,
                            .target = target,
                            .zonal = source->zonal,
                            .sites = {target->mesh, MESH_SITE}};
    struct arena *scratch;
    TRY(arena_create(runtime->scratch, &scratch));

    if (source->zonal == NULL) {
        struct selection cells = {source->mesh, MESH_SOURCE};
        if (grid_corner_count(source) == 0) {
            TRY(voronoi_cells(source, scratch, &cells.mesh));
        }
        if (target->zonal != NULL && runtime->size > 1) {
            TRY(list_sites(scratch, &survey));
        }
        /* A little more, because boxes are floats. */
        TRY(near_pair(runtime, scratch, &survey.sites, &cells, method->reach + 0.01));
        TRY(patch_create(runtime, scratch, &cells, &survey.patch));
    }

    const struct grid_shape shape = target->shape;
    survey.site_count =
        survey.sites.mesh.roles != NULL ? survey.sites.mesh.count : target->distribution->count;
    survey.row_length = grid_shape_is_structured(shape) && source->zonal == NULL
                            ? shape.lengths[shape.rank - 1]
                            : TILE_COLUMNS;
    survey.tiles_per_row = numbers_divide_up(survey.row_length, TILE_COLUMNS);
    const int64_t tiles =
        survey.tiles_per_row * numbers_divide_up(survey.site_count, TILE_ROWS * survey.row_length);
    TRY(sweep_cells(weights, (int32_t)tiles, 200 * (int64_t)survey.site_count, probe_tile, &survey,
                    sizeof(struct probe)));
    arena_destroy(scratch);
    return EKMAN_OK;
}

ekman_status probe_find_nearby(struct probe *probe, double reach)
{
    if (probe->nearby_of == probe->cell.id) {
        return EKMAN_OK;
    }
    probe->nearby_of = probe->cell.id;
    return patch_nearby(probe->patch, &probe->search, probe->cell.id, reach, &probe->nearby);
}
