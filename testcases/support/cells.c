/* Making grids as plain arrays, and remapping between them through the public calls. */
#include "support/cells.h"

#include "sphere/trig.h"
#include "support/shapes.h"

/* Steps in column and row from a cell's first corner to each of its four. */
static const int CORNER_STEPS[4][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}};

static struct cells new_quadrilaterals(int count, int columns)
{
    return (struct cells){.count = count,
                          .columns = columns,
                          .width = 4,
                          .lon = NEW(double, count),
                          .lat = NEW(double, count),
                          .corner_lon = NEW(double, 4 * count),
                          .corner_lat = NEW(double, 4 * count)};
}

static void set_place(double *lon, double *lat, int at, vector point)
{
    lon[at] = trig_lon(point);
    lat[at] = trig_lat(point);
}

struct cells cells_of_boxes(int columns, int rows)
{
    struct cells cells = new_quadrilaterals(columns * rows, columns);
    cells.lon_axis = NEW(double, columns);
    cells.lat_axis = NEW(double, rows);
    for (int cell = 0; cell < cells.count; cell++) {
        const int i = cell % columns;
        const int j = cell / columns;
        cells.lon[cell] = cells.lon_axis[i] = 360 * (i + 0.5) / columns;
        cells.lat[cell] = cells.lat_axis[j] = 180 * (j + 0.5) / rows - 90;
        for (int k = 0; k < 4; k++) {
            cells.corner_lon[4 * cell + k] = 360.0 * (i + CORNER_STEPS[k][0]) / columns;
            cells.corner_lat[4 * cell + k] = 180.0 * (j + CORNER_STEPS[k][1]) / rows - 90;
        }
    }
    return cells;
}

static void rotate_points(double *lon, double *lat, int count)
{
    for (int i = 0; i < count; i++) {
        set_place(lon, lat, i, shape_rotate(trig_point(lon[i], lat[i]), 53, 11));
    }
}

struct cells cells_of_rotated_boxes(int columns, int rows)
{
    struct cells cells = cells_of_boxes(columns, rows);
    cells.lon_axis = cells.lat_axis = NULL;
    rotate_points(cells.lon, cells.lat, cells.count);
    rotate_points(cells.corner_lon, cells.corner_lat, 4 * cells.count);
    return cells;
}

struct cells cells_of_cube(int side)
{
    const struct cells cells = new_quadrilaterals(6 * side * side, 0);
    for (int cell = 0; cell < cells.count; cell++) {
        const struct polygon polygon = shape_cube_cell(side, cell, 31, 17);
        set_place(cells.lon, cells.lat, cell, vector_unit(polygon_moment(polygon)));
        for (int k = 0; k < 4; k++) {
            set_place(cells.corner_lon, cells.corner_lat, 4 * cell + k, polygon.corners[k]);
        }
    }
    return cells;
}

/* Elliptic coordinates in the stereographic plane, whose foci are the two poles. */
static vector cap_point(double turns, double from_fold)
{
    const struct sincos angle = trig_sincos(360 * turns);
    const double x = 0.4 * cosh(1.8 * from_fold) * angle.cos;
    const double y = 0.4 * sinh(1.8 * from_fold) * angle.sin;
    return vector_unit((vector){2 * x, 2 * y, 1 - x * x - y * y});
}

struct cells cells_of_folded_cap(int columns, int rows, int period, double fold)
{
    const struct cells cells = new_quadrilaterals(columns * rows, columns);
    const double shift = fold - floor(fold); /* a fold through a row has centres on its poles */
    for (int cell = 0; cell < cells.count; cell++) {
        const int row = cell / columns;
        const double x = cell % columns - shift;
        const double y = fold - row;
        set_place(cells.lon, cells.lat, cell, cap_point((x + 0.5) / period, (y - 0.5) / fold));
        for (int k = 0; k < 4; k++) {
            set_place(
                cells.corner_lon, cells.corner_lat, 4 * cell + k,
                cap_point((x + CORNER_STEPS[k][0]) / period, (y - CORNER_STEPS[k][1]) / fold));
        }
    }
    return cells;
}

vector cells_centre(const struct cells *cells, int cell)
{
    return trig_point(cells->lon[cell], cells->lat[cell]);
}

double *cells_smooth_field(const struct cells *cells)
{
    double *field = NEW(double, cells->count);
    for (int cell = 0; cell < cells->count; cell++) {
        const vector p = cells_centre(cells, cell);
        field[cell] = 2 + p.x * p.y + sin(2 * p.z + p.x);
    }
    return field;
}

double *cells_random_field(const struct cells *cells)
{
    double *field = NEW(double, cells->count);
    for (int cell = 0; cell < cells->count; cell++) {
        field[cell] = random_between(1, 2);
    }
    return field;
}

struct decomposed_grid cells_decompose(struct cells cells, struct local_cells local)
{
    const double *lon = local_cells_pick(&local, cells.lon, 1);
    const double *lat = local_cells_pick(&local, cells.lat, 1);
    const double *corner_lon = local_cells_pick(&local, cells.corner_lon, cells.width);
    const double *corner_lat = local_cells_pick(&local, cells.corner_lat, cells.width);
    const int rows = cells.columns > 0 ? cells.count / cells.columns : 0;
    ekman_grid *grid;
    if (cells.lon_axis != NULL) {
        MUST(ekman_grid_create_rectilinear(local.distribution, cells.columns, rows, cells.lon_axis,
                                           cells.lat_axis, NULL, NULL, &grid));
    } else if (cells.columns > 0) {
        MUST(ekman_grid_create_curvilinear(local.distribution, cells.columns, rows, lon, lat,
                                           corner_lon, corner_lat, &grid));
    } else {
        MUST(ekman_grid_create_unstructured(local.distribution, cells.width, lon, lat, corner_lon,
                                            corner_lat, &grid));
    }
    return (struct decomposed_grid){cells, local, grid};
}

struct decomposed_grid cells_grid(struct cells cells)
{
    return cells_decompose(cells, decompose_blocks(cells.count, NULL));
}

double *cells_areas(const struct decomposed_grid *grid)
{
    double *areas = NEW(double, grid->local.count);
    MUST(ekman_grid_areas(grid->grid, areas));
    return areas;
}

struct remapped cells_remap(const struct decomposed_grid *source,
                            const struct decomposed_grid *target, const char *method,
                            const double *field)
{
    const struct remapped result = {NEW(double, target->local.count),
                                    NEW(double, target->local.count)};
    ekman_weights *weights;
    ekman_plan *plan;
    ekman_exchange *exchange;
    MUST(ekman_weights_compute(source->grid, target->grid, method, &weights));
    MUST(ekman_plan_create(weights, ekman_grid_distribution(source->grid),
                           ekman_grid_distribution(target->grid), &plan));
    MUST(ekman_exchange_create(plan, EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, &exchange));
    MUST(ekman_exchange_set_coverage(exchange, result.coverage));
    MUST(ekman_exchange_run(exchange, local_cells_pick(&source->local, field, 1), result.values));

    ekman_weights_destroy(&weights);
    ekman_plan_destroy(&plan);
    ekman_exchange_destroy(&exchange);
    return result;
}
