/* The methods that go by distance: the nearest centre, or the four nearest by inverse distance. */
#include "weights/locate_targets.h"

enum {
    IDW_NEIGHBOURS = 4
};

/* The fraction of the distance to the next centre within which a target lies on a centre. */
static const double ON_CENTRE = 1e-10;

struct neighbour {
    float separation;
    int64_t index;
    vector centre;
};

/* The nearest centres so far, in order of distance. */
struct closest {
    int wanted;
    int count;
    struct neighbour list[IDW_NEIGHBOURS + 1];
};

static void consider(struct closest *closest, vector point, int64_t index, vector centre)
{
    const struct neighbour candidate = {vector_separation(centre, point), index, centre};
    for (int k = 0; k < closest->count; k++) {
        if (closest->list[k].index == index) {
            return;
        }
    }

    int place = closest->count;
    for (; place > 0; place--) {
        const struct neighbour *before = &closest->list[place - 1];
        if (before->separation < candidate.separation ||
            (before->separation == candidate.separation && before->index < index)) {
            break;
        }
        closest->list[place] = *before;
    }
    closest->list[place] = candidate;
    closest->count = MIN(closest->count + 1, closest->wanted);
}

static bool could_improve(const struct closest *closest, float separation)
{
    return closest->count < closest->wanted ||
           separation <= closest->list[closest->count - 1].separation;
}

static void add_links(struct located_target *located, const struct closest *closest)
{
    double distances[IDW_NEIGHBOURS] = {0};
    for (int k = 0; k < closest->count && closest->count > 1; k++) {
        distances[k] = vector_distance(closest->list[k].centre, located->point);
    }
    if (distances[0] <= ON_CENTRE * distances[1]) {
        links_add(&located->thread->writer, located->target, closest->list[0].index, 1);
        return;
    }

    double total = 0;
    for (int k = 0; k < closest->count; k++) {
        total += 1 / distances[k];
    }
    for (int k = 0; k < closest->count; k++) {
        links_add(&located->thread->writer, located->target, closest->list[k].index,
                  1 / distances[k] / total);
    }
}

static void consider_row(const struct located_target *located, struct closest *closest,
                         struct axis_point row)
{
    /* A cell that goes round the globe, as in a zonal mean, has no centre in longitude. */
    const bool is_ring = located->zonal->lon.count == 1 && located->zonal->lon.closed;
    struct axis_point columns[4];
    zonal_stencil_around_lon(located->zonal, row.cell, located->lon, closest->wanted > 1 ? 2 : 1,
                             columns);
    for (int k = 0; k < 4; k++) {
        /* On a pole all of a row's centres are one, and the target's own column stands for them. */
        const bool counts =
            fabs(row.place) < 90 ||
            columns[k].cell == zonal_stencil_at_lon(located->zonal, row.cell, located->lon).cell;
        if (columns[k].exists && counts) {
            consider(closest, located->point,
                     zonal_index(located->zonal, row.cell, columns[k].cell),
                     trig_point(is_ring ? located->lon : columns[k].place, row.place));
        }
    }
}

/* Goes out from the target's row until the latitude alone is too far. */
static ekman_status search_zonal(struct located_target *located, int wanted)
{
    struct closest closest = {.wanted = wanted};
    consider_row(located, &closest, located->row);
    for (int direction = -1; direction <= 1; direction += 2) {
        struct axis_point row = zonal_stencil_next_lat(located->zonal, located->row, direction);
        while (row.exists && fabs(row.place) <= 90 &&
               could_improve(&closest, vector_separation(trig_point(located->lon, row.place),
                                                         located->point))) {
            consider_row(located, &closest, row);
            row = zonal_stencil_next_lat(located->zonal, row, direction);
        }
    }
    add_links(located, &closest);
    return EKMAN_OK;
}

static ekman_status search_within(struct located_target *located, struct closest *closest,
                                  double radius)
{
    const struct search_mesh *searched = located->searched;
    const struct bbox box = bbox_around(located->point, radius);
    TRY(bvh_find(&located->search, &box));
    for (size_t i = 0; i < located->search.found.count; i++) {
        const int32_t cell = located->search.found.items[i];
        if (vector_squared_distance(searched->centres[cell], located->point) <= radius * radius) {
            consider(closest, located->point, searched->mesh.indices[cell],
                     searched->centres[cell]);
        }
    }
    return EKMAN_OK;
}

static ekman_status nearest_on_zonal(struct located_target *located)
{
    return search_zonal(located, 1);
}

/* No centre can be nearer that is not within the distance of the located cell's own. */
static ekman_status nearest_on_mesh(struct located_target *located)
{
    const struct search_mesh *searched = located->searched;
    int32_t nearest = located->cell.id;
    if (!located->cell_is_nearest) {
        const double radius =
            (1 + 1e-6) * vector_distance(searched->centres[nearest], located->point);
        const struct bbox box = bbox_around(located->point, radius);
        const id_list *found = &located->search.found;
        TRY(bvh_find(&located->search, &box));
        search_mesh_bring_nearest(searched, located->point, found->items, found->count);
        nearest = found->items[0];
    }
    links_add(&located->thread->writer, located->target, searched->mesh.indices[nearest], 1);
    return EKMAN_OK;
}

static ekman_status idw_on_zonal(struct located_target *located)
{
    return search_zonal(located, IDW_NEIGHBOURS);
}

static const double IDW_REACH = 2;

static ekman_status idw_on_mesh(struct located_target *located)
{
    const double size = bbox_diagonal(&located->searched->boxes[located->cell.id]);
    struct closest closest = {.wanted = IDW_NEIGHBOURS};
    TRY(search_within(located, &closest, size));
    if (closest.count < closest.wanted) {
        TRY(search_within(located, &closest, IDW_REACH * size));
    }
    add_links(located, &closest);
    return EKMAN_OK;
}

ekman_status nearest_compute(const ekman_grid *source, const ekman_grid *target,
                             ekman_weights *weights)
{
    const struct point_method method = {nearest_on_zonal, nearest_on_mesh, 1, true};
    return locate_targets(source, target, &method, weights);
}

ekman_status idw_compute(const ekman_grid *source, const ekman_grid *target, ekman_weights *weights)
{
    const struct point_method method = {idw_on_zonal, idw_on_mesh, IDW_REACH, true};
    return locate_targets(source, target, &method, weights);
}
