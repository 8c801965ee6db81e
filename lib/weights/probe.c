/* Locating the targets. */
#include "weights/probe.h"

#include "grid/voronoi.h"

struct survey {
    const struct probe_method *method;
    const ekman_grid *target;
    const struct zonal *zonal;
    struct selection sites; /* empty while the target is zonal and stays where it is */
    struct patch patch;
};

static bool take_site(const struct survey *survey, int32_t site, struct probe *probe)
{
    const struct mesh *mesh = &survey->sites.mesh;
    const ekman_distribution *distribution = survey->target->distribution;
    if (mesh->roles != NULL) {
        probe->target = mesh->indices[site];
        probe->lon = mesh->lon[site];
        probe->lat = CLAMP(mesh->lat[site], -90, 90);
        return mesh->roles[site] & MESH_SITE;
    }
    probe->target = distribution_index(distribution, site);
    grid_centre(survey->target, site, &probe->lon, &probe->lat);
    return !(distribution_flags(distribution, site) & EKMAN_CELL_COPY);
}

static ekman_status probe_site(struct sweeper *sweeper, int32_t site)
{
    const struct survey *survey = sweeper->shared;
    struct probe *probe = sweeper->own;
    if (probe->sweeper == NULL) {
        const struct tree_search search = {.tree = &survey->patch.tree,
                                           .scratch = sweeper->scratch};
        *probe = (struct probe){.sweeper = sweeper,
                                .zonal = survey->zonal,
                                .patch = &survey->patch,
                                .locating = search,
                                .searching = search,
                                .nearby_of = -1};
    }
    if (!take_site(survey, site, probe)) {
        return EKMAN_OK;
    }
    probe->point = trig_point(probe->lon, probe->lat);

    if (survey->zonal != NULL) {
        probe->row = tick_locate(survey->zonal, probe->lon, probe->lat);
        return probe->row.exists ? survey->method->on_zonal(probe) : EKMAN_OK;
    }
    TRY(patch_locate(probe->patch, &probe->locating, probe->point, &probe->cell));
    return probe->cell >= 0 ? survey->method->on_mesh(probe) : EKMAN_OK;
}

/* The centres of a zonal grid as a mesh, so that they can be moved. */
static ekman_status list_sites(struct arena *arena, struct survey *survey)
{
    struct mesh mesh;
    TRY(mesh_allocate(arena, survey->target->distribution->count, 0, &mesh));
    TRY(mesh_allocate_labels(arena, &mesh));
    for (int32_t site = 0; site < mesh.count; site++) {
        struct probe probe;
        mesh.roles[site] = take_site(survey, site, &probe) ? MESH_SITE : 0;
        mesh.corner_counts[site] = 0;
        mesh.indices[site] = probe.target;
        mesh.lon[site] = probe.lon;
        mesh.lat[site] = probe.lat;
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

    const int32_t count =
        survey.sites.mesh.roles != NULL ? survey.sites.mesh.count : target->distribution->count;
    TRY(sweep_cells(weights, count, 200 * (int64_t)count, probe_site, &survey,
                    sizeof(struct probe)));
    arena_destroy(scratch);
    return EKMAN_OK;
}

ekman_status probe_find_nearby(struct probe *probe, double reach)
{
    if (probe->nearby_of == probe->cell) {
        return EKMAN_OK;
    }
    probe->nearby_of = probe->cell;
    return patch_nearby(probe->patch, &probe->searching, probe->cell, reach, &probe->nearby);
}
