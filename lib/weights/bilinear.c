/* Bilinear weights.
 *
 * In a mesh, the centres of the cells around a corner form a polygon, and those polygons tile the
 * sphere. That needs no indices, so seams, folds and poles are corners like any other.
 */
#include "weights/bilinear.h"

#include "sphere/barycentric.h"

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

static bool comes_after(const struct patch *patch, struct spoke a, struct spoke b)
{
    return a.bearing > b.bearing ||
           (a.bearing == b.bearing && patch->mesh.indices[a.cell] > patch->mesh.indices[b.cell]);
}

/* Makes `probe->fan` the cells that touch a corner of the located one, anticlockwise about it. */
static ekman_status find_fan(struct probe *probe, int corner, double tolerance, bool or_edge)
{
    const struct patch *patch = probe->patch;
    const vector point = probe->cell.corners[corner];
    const struct frame frame = vector_frame(point);
    const struct box box = box_around(point, tolerance);
    TRY(tree_find(&probe->search, &box));
    TRY(LIST_RESERVE(probe->sweeper->scratch, probe->fan, probe->search.found.count));

    struct spoke *fan = probe->fan.items;
    size_t count = 0;
    for (size_t i = 0; i < probe->search.found.count; i++) {
        const int32_t cell = probe->search.found.items[i];
        if (patch_touches(patch, cell, &probe->cell, corner, tolerance, or_edge)) {
            fan[count++] = (struct spoke){bearing(frame, point, patch->centres[cell]), cell};
        }
    }
    for (size_t i = 1; i < count; i++) {
        const struct spoke spoke = fan[i];
        size_t place = i;
        for (; place > 0 && comes_after(patch, fan[place - 1], spoke); place--) {
            fan[place] = fan[place - 1];
        }
        fan[place] = spoke;
    }
    probe->fan.count = count;
    return EKMAN_OK;
}

/* Around a pole there may be thousands. Two on either side of the point and the two opposite make
 * a quadrilateral across the pole. */
static void thin_out_fan(const struct probe *probe, vector corner, struct stencil *stencil)
{
    const struct frame frame = vector_frame(corner);
    const double own = bearing(frame, corner, probe->point);
    const size_t count = probe->fan.count;
    size_t after = 0;
    while (after < count && probe->fan.items[after].bearing <= own) {
        after++;
    }
    const size_t picks[] = {after + count - 1, after, after + count / 2 - 1,
                            after + count / 2 + count % 2};
    stencil->count = 4;
    for (int k = 0; k < 4; k++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): only a large fan comes here */
        stencil->cells[k] = probe->fan.items[picks[k] % count].cell;
    }
}

static bool blend_fan(const struct probe *probe, vector corner, struct stencil *stencil)
{
    if (probe->fan.count > BILINEAR_MOST_CELLS) {
        thin_out_fan(probe, corner, stencil);
    } else {
        for (stencil->count = 0; (size_t)stencil->count < probe->fan.count; stencil->count++) {
            stencil->cells[stencil->count] = probe->fan.items[stencil->count].cell;
        }
    }

    vector centres[BILINEAR_MOST_CELLS];
    for (int k = 0; k < stencil->count; k++) {
        centres[k] = probe->patch->centres[stencil->cells[k]];
    }
    return stencil->count > 1 &&
           blend_polygon((struct polygon){centres, stencil->count}, probe->point, stencil->weights);
}

static int nearest_corner(const struct patch_cell *cell, vector point)
{
    int nearest = 0;
    double least = INFINITY;
    for (int k = 0; k < cell->count; k++) {
        const double squared = vector_squared_distance(cell->corners[k], point);
        nearest += (k - nearest) & -(squared < least); /* a branch would be mispredicted */
        least = MIN(squared, least);
    }
    return nearest;
}

static bool touches_located_cell(const struct probe *probe, int32_t other)
{
    const double tolerance = patch_tolerance(probe->patch, &probe->cell);
    for (int k = 0; k < probe->cell.count; k++) {
        if (patch_touches(probe->patch, other, &probe->cell, k, tolerance, true)) {
            return true;
        }
    }
    return false;
}

/* Outside the outermost centres, the value is that of the nearest point on the line through them.
 */
static ekman_status hold_edge(struct probe *probe, struct stencil *stencil)
{
    const vector centre = probe->patch->centres[probe->cell.id];
    double least = vector_squared_distance(centre, probe->point);
    *stencil = (struct stencil){1, {probe->cell.id}, {1}};
    TRY(probe_find_nearby(probe, 0));
    for (size_t i = 0; i < probe->nearby.count; i++) {
        const int32_t other = probe->nearby.items[i];
        const double share = blend_segment(centre, probe->patch->centres[other], probe->point);
        const double squared = vector_squared_distance(
            vector_between(centre, probe->patch->centres[other], share), probe->point);
        if (squared < least && touches_located_cell(probe, other)) {
            least = squared;
            *stencil = (struct stencil){2, {probe->cell.id, other}, {1 - share, share}};
        }
    }
    return EKMAN_OK;
}

/* Tries each corner of the located cell, beginning with the one nearest to the point. */
ekman_status bilinear_stencil(struct probe *probe, struct stencil *stencil)
{
    const struct patch_cell *cell = &probe->cell;
    const double tolerance = patch_tolerance(probe->patch, cell);
    int corner = nearest_corner(cell, probe->point);
    for (int attempt = 0; attempt < 2 * cell->count; attempt++) {
        /* A corner may also lie on a neighbour's edge, where a mesh is refined. */
        TRY(find_fan(probe, corner, tolerance, attempt >= cell->count));
        if (blend_fan(probe, cell->corners[corner], stencil)) {
            return EKMAN_OK;
        }
        corner = (corner + 1) % cell->count;
    }
    return hold_edge(probe, stencil);
}

static ekman_status on_mesh(struct probe *probe)
{
    struct stencil stencil;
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
    const struct probe_method method = {on_zonal, on_mesh, 0, false};
    return probe_targets(source, target, &method, weights);
}
