/* Bilinear weights.
 *
 * In a mesh, the centres of the cells around a corner form a polygon, and those polygons tile the
 * sphere. That needs no indices, so seams, folds and poles are corners like any other.
 */
#include "weights/bilinear.h"

#include "sphere/blend.h"

/* A share below this is rounding: the point lies on the other centre. */
static const double NEGLIGIBLE_SHARE = 1e-10;

void bilinear_between(const struct tick ticks[4], double place, double weights[4])
{
    double share = ticks[2].exists ? 1 : 0;
    if (ticks[1].exists && ticks[2].exists) {
        share = (place - ticks[1].place) / (ticks[2].place - ticks[1].place);
        share = share < NEGLIGIBLE_SHARE ? 0 : share > 1 - NEGLIGIBLE_SHARE ? 1 : share;
    }
    weights[0] = weights[3] = 0;
    weights[1] = 1 - share;
    weights[2] = share;
}

bool bilinear_at_pole(struct probe *probe)
{
    if (fabs(probe->lat) < 90 || probe->row.place == probe->lat || !zonal_is_closed(probe->zonal)) {
        return false;
    }
    const struct ruler *columns = zonal_columns(probe->zonal, probe->row.cell);
    for (int32_t k = 0; k < columns->count; k++) {
        const double share = (ruler_edge(columns, k + 1) - ruler_edge(columns, k)) / 360;
        if (ruler_cell(columns, k) != RULER_GAP) {
            links_add_terms(&probe->sweeper->writer, probe->target,
                            zonal_index(probe->zonal, probe->row.cell, ruler_cell(columns, k)),
                            (const double[LINKS_MOST_TERMS]){share, share},
                            probe->sweeper->writer.weights->terms);
        }
    }
    return true;
}

static ekman_status on_zonal(struct probe *probe)
{
    if (bilinear_at_pole(probe)) {
        return EKMAN_OK;
    }
    struct tick rows[4];
    double row_weights[4];
    ticks_around_lat(probe->zonal, probe->row, probe->lat, 1, rows);
    bilinear_between(rows, probe->lat, row_weights);

    for (int j = 1; j <= 2; j++) {
        if (row_weights[j] == 0) {
            continue;
        }
        const double lon = probe->lon + tick_lon_shift(rows[j]);
        struct tick columns[4];
        double weights[4];
        ticks_around_lon(probe->zonal, rows[j].cell, lon, 1, columns);
        bilinear_between(columns, lon, weights);
        for (int i = 1; i <= 2; i++) {
            if (weights[i] > 0) {
                links_add(&probe->sweeper->writer, probe->target,
                          zonal_index(probe->zonal, rows[j].cell, columns[i].cell),
                          row_weights[j] * weights[i]);
            }
        }
    }
    return EKMAN_OK;
}

/* Grows with the angle of `point` about `corner`, from 0 to 4. */
static double bearing(struct frame frame, vector corner, vector point)
{
    const vector offset = vector_subtract(point, corner);
    const double x = vector_dot(offset, frame.east);
    const double y = vector_dot(offset, frame.north);
    const double ratio = x == 0 && y == 0 ? 1 : x / (fabs(x) + fabs(y));
    return y >= 0 ? 1 - ratio : 3 + ratio;
}

/* Makes `probe->fan` the nearby cells that touch a corner, anticlockwise about it. */
static void find_fan(struct probe *probe, vector corner, double tolerance, bool or_edge)
{
    const struct patch *patch = probe->patch;
    const struct frame frame = vector_frame(corner);
    int32_t *fan = probe->fan.items;
    probe->fan.count = 0;
    for (size_t i = 0; i < probe->nearby.count; i++) {
        const int32_t cell = probe->nearby.items[i];
        if (!patch_touches(patch, cell, corner, tolerance, or_edge)) {
            continue;
        }
        const double own = bearing(frame, corner, patch->centres[cell]);
        size_t place = probe->fan.count++;
        for (; place > 0 && bearing(frame, corner, patch->centres[fan[place - 1]]) > own; place--) {
            fan[place] = fan[place - 1];
        }
        fan[place] = cell;
    }
}

/* Around a pole there may be thousands. Two on either side of the point and the two opposite make
 * a quadrilateral across the pole. */
static void thin_out_fan(const struct probe *probe, vector corner, struct stencil *stencil)
{
    const struct frame frame = vector_frame(corner);
    const double own = bearing(frame, corner, probe->point);
    const size_t count = probe->fan.count;
    size_t after = 0;
    while (after < count &&
           bearing(frame, corner, probe->patch->centres[probe->fan.items[after]]) <= own) {
        after++;
    }
    const size_t picks[] = {after + count - 1, after, after + count / 2 - 1,
                            after + count / 2 + count % 2};
    stencil->count = 4;
    for (int k = 0; k < 4; k++) {
        stencil->cells[k] = probe->fan.items[picks[k] % count];
    }
}

static bool try_corner(struct probe *probe, vector corner, double tolerance, bool or_edge,
                       struct stencil *stencil)
{
    find_fan(probe, corner, tolerance, or_edge);
    if (probe->fan.count > BILINEAR_MOST_CELLS) {
        thin_out_fan(probe, corner, stencil);
    } else {
        for (stencil->count = 0; (size_t)stencil->count < probe->fan.count; stencil->count++) {
            stencil->cells[stencil->count] = probe->fan.items[stencil->count];
        }
    }

    vector centres[BILINEAR_MOST_CELLS];
    for (int k = 0; k < stencil->count; k++) {
        centres[k] = probe->patch->centres[stencil->cells[k]];
    }
    return stencil->count > 1 &&
           blend_polygon((struct polygon){centres, stencil->count}, probe->point, stencil->weights);
}

/* Tries each corner of a cell, beginning with the one nearest to the point. */
static bool try_corners(struct probe *probe, int32_t cell, bool or_edge, struct stencil *stencil)
{
    const struct polygon polygon = patch_polygon(probe->patch, cell);
    int nearest = 0;
    for (int k = 1; k < polygon.count; k++) {
        if (vector_squared_distance(polygon.corners[k], probe->point) <
            vector_squared_distance(polygon.corners[nearest], probe->point)) {
            nearest = k;
        }
    }

    const double tolerance = patch_tolerance(probe->patch, cell);
    for (int k = 0; k < polygon.count; k++) {
        if (try_corner(probe, polygon.corners[(nearest + k) % polygon.count], tolerance, or_edge,
                       stencil)) {
            return true;
        }
    }
    return false;
}

static bool touches_located_cell(const struct probe *probe, int32_t other)
{
    const struct polygon polygon = patch_polygon(probe->patch, probe->cell);
    const double tolerance = patch_tolerance(probe->patch, probe->cell);
    for (int k = 0; k < polygon.count; k++) {
        if (patch_touches(probe->patch, other, polygon.corners[k], tolerance, true)) {
            return true;
        }
    }
    return false;
}

/* Outside the outermost centres, the value is that of the nearest point on the line through them.
 */
static void hold_edge(const struct probe *probe, struct stencil *stencil)
{
    const vector centre = probe->patch->centres[probe->cell];
    double least = vector_squared_distance(centre, probe->point);
    *stencil = (struct stencil){1, {probe->cell}, {1}};
    for (size_t i = 0; i < probe->nearby.count; i++) {
        const int32_t other = probe->nearby.items[i];
        const double share = blend_segment(centre, probe->patch->centres[other], probe->point);
        const double squared = vector_squared_distance(
            vector_between(centre, probe->patch->centres[other], share), probe->point);
        if (squared < least && touches_located_cell(probe, other)) {
            least = squared;
            *stencil = (struct stencil){2, {probe->cell, other}, {1 - share, share}};
        }
    }
}

ekman_status bilinear_stencil(struct probe *probe, struct stencil *stencil)
{
    TRY(LIST_RESERVE(probe->sweeper->scratch, probe->fan, probe->nearby.count));

    /* A corner may also lie on a neighbour's edge, where a mesh is refined. */
    if (!try_corners(probe, probe->cell, false, stencil) &&
        !try_corners(probe, probe->cell, true, stencil)) {
        hold_edge(probe, stencil);
    }
    return EKMAN_OK;
}

static ekman_status on_mesh(struct probe *probe)
{
    struct stencil stencil;
    TRY(probe_find_nearby(probe, 0));
    TRY(bilinear_stencil(probe, &stencil));
    for (int k = 0; k < stencil.count; k++) {
        if (stencil.weights[k] != 0) {
            links_add(&probe->sweeper->writer, probe->target,
                      probe->patch->mesh.indices[stencil.cells[k]], stencil.weights[k]);
        }
    }
    return EKMAN_OK;
}

ekman_status bilinear_compute(const ekman_grid *source, const ekman_grid *target,
                              ekman_weights *weights)
{
    const struct probe_method method = {on_zonal, on_mesh, 0};
    return probe_targets(source, target, &method, weights);
}
