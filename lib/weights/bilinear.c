/* Bilinear weights.
 *
 * In a mesh, the centres of the cells around a corner form a polygon, and those polygons tile the
 * sphere. That needs no indices, so seams, folds and poles are corners like any other.
 */
#include "weights/bilinear.h"

#include "sphere/barycentric.h"

/* A share below this is rounding: the point lies on the other centre. */
static const double NEGLIGIBLE_SHARE = 1e-10;

void bilinear_between(const struct axis_point axis_points[4], double place, double weights[4])
{
    double share = axis_points[2].exists ? 1 : 0;
    if (axis_points[1].exists && axis_points[2].exists) {
        share = (place - axis_points[1].place) / (axis_points[2].place - axis_points[1].place);
        share = share < NEGLIGIBLE_SHARE ? 0 : share > 1 - NEGLIGIBLE_SHARE ? 1 : share;
    }
    weights[0] = weights[3] = 0;
    weights[1] = 1 - share;
    weights[2] = share;
}

bool bilinear_at_pole(struct located_target *located)
{
    if (fabs(located->lat) < 90 || located->row.place == located->lat ||
        !zonal_is_closed(located->zonal)) {
        return false;
    }
    const struct intervals *columns = zonal_columns(located->zonal, located->row.cell);
    for (int32_t k = 0; k < columns->count; k++) {
        const double share = (intervals_edge(columns, k + 1) - intervals_edge(columns, k)) / 360;
        if (intervals_cell(columns, k) != INTERVALS_GAP) {
            links_add_terms(
                &located->thread->writer, located->target,
                zonal_index(located->zonal, located->row.cell, intervals_cell(columns, k)),
                (const double[LINKS_MAX_TERMS]){share, share},
                located->thread->writer.weights->terms);
        }
    }
    return true;
}

static ekman_status on_zonal(struct located_target *located)
{
    if (bilinear_at_pole(located)) {
        return EKMAN_OK;
    }
    struct axis_point rows[4];
    double row_weights[4];
    zonal_stencil_around_lat(located->zonal, located->row, located->lat, 1, rows);
    bilinear_between(rows, located->lat, row_weights);

    for (int j = 1; j <= 2; j++) {
        if (row_weights[j] == 0) {
            continue;
        }
        const double lon = located->lon + zonal_stencil_lon_shift(rows[j]);
        struct axis_point columns[4];
        double weights[4];
        zonal_stencil_around_lon(located->zonal, rows[j].cell, lon, 1, columns);
        bilinear_between(columns, lon, weights);
        for (int i = 1; i <= 2; i++) {
            if (weights[i] > 0) {
                links_add(&located->thread->writer, located->target,
                          zonal_index(located->zonal, rows[j].cell, columns[i].cell),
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

static bool comes_after(const struct search_mesh *searched, struct spoke a, struct spoke b)
{
    return a.bearing > b.bearing || (a.bearing == b.bearing && searched->mesh.indices[a.cell] >
                                                                   searched->mesh.indices[b.cell]);
}

/* Makes `located->fan` the cells that touch a corner of the located one, anticlockwise about it. */
static ekman_status find_fan(struct located_target *located, int corner, double tolerance,
                             bool or_edge)
{
    const struct search_mesh *searched = located->searched;
    const vector point = located->cell.corners[corner];
    const struct frame frame = vector_frame(point);
    const struct bbox box = bbox_around(point, tolerance);
    TRY(bvh_find(&located->search, &box));
    TRY(LIST_RESERVE(located->thread->scratch, located->fan, located->search.found.count));

    struct spoke *fan = located->fan.items;
    size_t count = 0;
    for (size_t i = 0; i < located->search.found.count; i++) {
        const int32_t cell = located->search.found.items[i];
        if (search_mesh_touches(searched, cell, &located->cell, corner, tolerance, or_edge)) {
            fan[count++] = (struct spoke){bearing(frame, point, searched->centres[cell]), cell};
        }
    }
    for (size_t i = 1; i < count; i++) {
        const struct spoke spoke = fan[i];
        size_t place = i;
        for (; place > 0 && comes_after(searched, fan[place - 1], spoke); place--) {
            fan[place] = fan[place - 1];
        }
        fan[place] = spoke;
    }
    located->fan.count = count;
    return EKMAN_OK;
}

/* Around a pole there may be thousands. Two on either side of the point and the two opposite make
 * a quadrilateral across the pole. */
static void thin_out_fan(const struct located_target *located, vector corner,
                         struct bilinear_stencil *stencil)
{
    const struct frame frame = vector_frame(corner);
    const double own = bearing(frame, corner, located->point);
    const size_t count = located->fan.count;
    size_t after = 0;
    while (after < count && located->fan.items[after].bearing <= own) {
        after++;
    }
    const size_t subset_moves[] = {after + count - 1, after, after + count / 2 - 1,
                                   after + count / 2 + count % 2};
    stencil->count = 4;
    for (int k = 0; k < 4; k++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): only a large fan comes here */
        stencil->cells[k] = located->fan.items[subset_moves[k] % count].cell;
    }
}

static bool barycentric_fan(const struct located_target *located, vector corner,
                            struct bilinear_stencil *stencil)
{
    if (located->fan.count > BILINEAR_MAX_CELLS) {
        thin_out_fan(located, corner, stencil);
    } else {
        for (stencil->count = 0; (size_t)stencil->count < located->fan.count; stencil->count++) {
            stencil->cells[stencil->count] = located->fan.items[stencil->count].cell;
        }
    }

    vector centres[BILINEAR_MAX_CELLS];
    for (int k = 0; k < stencil->count; k++) {
        centres[k] = located->searched->centres[stencil->cells[k]];
    }
    return stencil->count > 1 && barycentric_polygon((struct polygon){centres, stencil->count},
                                                     located->point, stencil->weights);
}

static int nearest_corner(const struct search_cell *cell, vector point)
{
    int nearest = 0;
    double min = INFINITY;
    for (int k = 0; k < cell->count; k++) {
        const double squared = vector_squared_distance(cell->corners[k], point);
        nearest += (k - nearest) & -(squared < min); /* a branch would be mispredicted */
        min = MIN(squared, min);
    }
    return nearest;
}

static bool touches_located_cell(const struct located_target *located, int32_t other)
{
    const double tolerance = search_mesh_tolerance(located->searched, &located->cell);
    for (int k = 0; k < located->cell.count; k++) {
        if (search_mesh_touches(located->searched, other, &located->cell, k, tolerance, true)) {
            return true;
        }
    }
    return false;
}

/* Outside the outermost centres, the value is that of the nearest point on the line through them.
 */
static ekman_status hold_edge(struct located_target *located, struct bilinear_stencil *stencil)
{
    const vector centre = located->searched->centres[located->cell.id];
    double min = vector_squared_distance(centre, located->point);
    *stencil = (struct bilinear_stencil){1, {located->cell.id}, {1}};
    TRY(locate_nearby(located, 0));
    for (size_t i = 0; i < located->nearby.count; i++) {
        const int32_t other = located->nearby.items[i];
        const double share =
            barycentric_segment(centre, located->searched->centres[other], located->point);
        const double squared = vector_squared_distance(
            vector_between(centre, located->searched->centres[other], share), located->point);
        if (squared < min && touches_located_cell(located, other)) {
            min = squared;
            *stencil = (struct bilinear_stencil){2, {located->cell.id, other}, {1 - share, share}};
        }
    }
    return EKMAN_OK;
}

/* Tries each corner of the located cell, beginning with the one nearest to the point. */
ekman_status bilinear_stencil(struct located_target *located, struct bilinear_stencil *stencil)
{
    const struct search_cell *cell = &located->cell;
    const double tolerance = search_mesh_tolerance(located->searched, cell);
    int corner = nearest_corner(cell, located->point);
    for (int attempt = 0; attempt < 2 * cell->count; attempt++) {
        /* A corner may also lie on a neighbour's edge, where a mesh is refined. */
        TRY(find_fan(located, corner, tolerance, attempt >= cell->count));
        if (barycentric_fan(located, cell->corners[corner], stencil)) {
            return EKMAN_OK;
        }
        corner = (corner + 1) % cell->count;
    }
    return hold_edge(located, stencil);
}

static ekman_status on_mesh(struct located_target *located)
{
    struct bilinear_stencil stencil;
    TRY(bilinear_stencil(located, &stencil));
    for (int k = 0; k < stencil.count; k++) {
        if (stencil.weights[k] != 0) {
            links_add(&located->thread->writer, located->target,
                      located->searched->mesh.indices[stencil.cells[k]], stencil.weights[k]);
        }
    }
    return EKMAN_OK;
}

ekman_status bilinear_compute(const ekman_grid *source, const ekman_grid *target,
                              ekman_weights *weights)
{
    const struct point_method method = {on_zonal, on_mesh, 0, false};
    return locate_targets(source, target, &method, weights);
}
