/* Bilinear weights.
 *
 * In a mesh, the centres of the cells around a corner form a polygon, and those polygons tile the
 * sphere. That needs no indices, so seams, folds and poles are corners like any other.
 */
#include "weights/bilinear.h"

#include "sphere/barycentric.h"

/* A fraction below this is rounding: the point lies on the other centre. */
static const double NEGLIGIBLE = 1e-10;

void bilinear_between(const struct axis_point points[4], double place, double weights[4])
{
    double fraction = points[2].exists ? 1 : 0;
    if (points[1].exists && points[2].exists) {
        fraction = (place - points[1].place) / (points[2].place - points[1].place);
        fraction = fraction < NEGLIGIBLE ? 0 : fraction > 1 - NEGLIGIBLE ? 1 : fraction;
    }
    weights[0] = weights[3] = 0;
    weights[1] = 1 - fraction;
    weights[2] = fraction;
}

bool bilinear_at_pole(struct located_target *located)
{
    if (fabs(located->lat) < 90 || located->row.place == located->lat ||
        !zonal_is_closed(located->zonal)) {
        return false;
    }
    struct link_writer *writer = &located->thread->writer;
    const struct intervals *columns = zonal_columns(located->zonal, located->row.cell);
    for (int32_t k = 0; k < columns->count; k++) {
        const double fraction = (intervals_edge(columns, k + 1) - intervals_edge(columns, k)) / 360;
        const int32_t column = intervals_cell(columns, k);
        if (column != INTERVALS_GAP) {
            links_add_terms(
                writer, located->target, zonal_index(located->zonal, located->row.cell, column),
                (const double[LINKS_MAX_TERMS]){fraction, fraction}, writer->weights->terms);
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

/* A cheap measure, from 0 to 4, that grows with the angle of `point` about `corner`. */
static double bearing(struct frame frame, vector corner, vector point)
{
    const vector offset = vector_subtract(point, corner);
    const double x = vector_dot(offset, frame.east);
    const double y = vector_dot(offset, frame.north);
    const double ratio = x == 0 && y == 0 ? 1 : x / (fabs(x) + fabs(y));
    return y >= 0 ? 1 - ratio : 3 + ratio;
}

static bool comes_after(const struct search_mesh *searched, struct corner_cell a,
                        struct corner_cell b)
{
    return a.bearing > b.bearing || (a.bearing == b.bearing && searched->mesh.indices[a.cell] >
                                                                   searched->mesh.indices[b.cell]);
}

/* Lists in `located->around` the cells that touch a corner of the located cell, anticlockwise. */
static ekman_status find_corner_cells(struct located_target *located, int corner, double tolerance,
                                      bool or_edge)
{
    const struct search_mesh *searched = located->searched;
    const vector point = located->cell.corners[corner];
    const struct frame frame = vector_frame(point);
    const struct bbox box = bbox_around(point, tolerance);
    TRY(bvh_find(&located->search, &box));
    TRY(LIST_RESERVE(located->thread->scratch, located->around, located->search.found.count));

    struct corner_cell *around = located->around.items;
    size_t count = 0;
    for (size_t i = 0; i < located->search.found.count; i++) {
        const int32_t cell = located->search.found.items[i];
        if (search_mesh_touches(searched, cell, &located->cell, corner, tolerance, or_edge)) {
            around[count++] =
                (struct corner_cell){bearing(frame, point, searched->centres[cell]), cell};
        }
    }
    for (size_t i = 1; i < count; i++) {
        const struct corner_cell next = around[i];
        size_t place = i;
        for (; place > 0 && comes_after(searched, around[place - 1], next); place--) {
            around[place] = around[place - 1];
        }
        around[place] = next;
    }
    located->around.count = count;
    return EKMAN_OK;
}

/* Thousands of cells may touch a pole. The two on either side of the point and the two opposite
 * them make a quadrilateral across it. */
static void choose_across_pole(const struct located_target *located, vector corner,
                               struct bilinear_stencil *stencil)
{
    const struct frame frame = vector_frame(corner);
    const double own = bearing(frame, corner, located->point);
    const size_t count = located->around.count;
    size_t after = 0;
    while (after < count && located->around.items[after].bearing <= own) {
        after++;
    }
    const size_t chosen[] = {after + count - 1, after, after + count / 2 - 1,
                             after + count / 2 + count % 2};
    stencil->count = 4;
    for (int k = 0; k < 4; k++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): there are many cells */
        stencil->cells[k] = located->around.items[chosen[k] % count].cell;
    }
}

static bool weigh_corner_cells(const struct located_target *located, vector corner,
                               struct bilinear_stencil *stencil)
{
    if (located->around.count > BILINEAR_MAX_CELLS) {
        choose_across_pole(located, corner, stencil);
    } else {
        for (stencil->count = 0; (size_t)stencil->count < located->around.count; stencil->count++) {
            stencil->cells[stencil->count] = located->around.items[stencil->count].cell;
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

/* Beyond the outermost centres, the value is that of the nearest point on the line through them. */
static ekman_status project_to_edge(struct located_target *located,
                                    struct bilinear_stencil *stencil)
{
    const vector centre = located->searched->centres[located->cell.id];
    double min = vector_squared_distance(centre, located->point);
    *stencil = (struct bilinear_stencil){1, {located->cell.id}, {1}};
    TRY(locate_nearby(located, 0));
    for (size_t i = 0; i < located->nearby.count; i++) {
        const int32_t other = located->nearby.items[i];
        const double fraction =
            barycentric_segment(centre, located->searched->centres[other], located->point);
        const double squared = vector_squared_distance(
            vector_between(centre, located->searched->centres[other], fraction), located->point);
        if (squared < min && touches_located_cell(located, other)) {
            min = squared;
            *stencil =
                (struct bilinear_stencil){2, {located->cell.id, other}, {1 - fraction, fraction}};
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
        TRY(find_corner_cells(located, corner, tolerance, attempt >= cell->count));
        if (weigh_corner_cells(located, cell->corners[corner], stencil)) {
            return EKMAN_OK;
        }
        corner = (corner + 1) % cell->count;
    }
    return project_to_edge(located, stencil);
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
