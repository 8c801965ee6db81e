/* Bicubic weights, from four centres in each direction. Every link carries its bilinear weight too,
 * which takes over wherever one of the sixteen is absent or has a missing value. */
#include "sphere/barycentric.h"
#include "weights/bilinear.h"

enum {
    NEWTON_STEPS = 6 /* each gains as many digits as the grid lines are straight */
};

static const double REACH = 2;

/* A slope is not carried across an interval more than this many times as wide as its own. */
static const double MAX_UNEVEN = 4;

static void cubic_between(const struct axis_point points[4], double place, double linear[4],
                          double cubic[4])
{
    bilinear_between(points, place, linear);
    const bool on_centre = linear[1] == 0 || linear[2] == 0;
    const double places[] = {points[0].place, points[1].place, points[2].place, points[3].place};
    if (!on_centre && points[0].exists && points[3].exists &&
        places[2] - places[1] <= MAX_UNEVEN * MIN(places[1] - places[0], places[3] - places[2])) {
        barycentric_cubic(places, place, cubic);
    } else {
        bilinear_between(points, place, cubic);
    }
}

static void add_link(struct located_target *located, int64_t source, double linear, double cubic)
{
    if (linear != 0 || cubic != 0) {
        links_add_terms(&located->thread->writer, located->target, source,
                        (const double[]){linear, cubic}, 2);
    }
}

static ekman_status on_zonal(struct located_target *located)
{
    if (bilinear_at_pole(located)) {
        return EKMAN_OK;
    }
    struct axis_point rows[4];
    double row_linear[4];
    double row_cubic[4];
    zonal_stencil_around_lat(located->zonal, located->row, located->lat, 2, rows);
    cubic_between(rows, located->lat, row_linear, row_cubic);

    for (int j = 0; j < 4; j++) {
        if (!rows[j].exists) {
            continue;
        }
        const double lon = located->lon + zonal_stencil_lon_shift(rows[j]);
        struct axis_point columns[4];
        double linear[4];
        double cubic[4];
        zonal_stencil_around_lon(located->zonal, rows[j].cell, lon, 2, columns);
        cubic_between(columns, lon, linear, cubic);
        for (int i = 0; i < 4; i++) {
            add_link(located, zonal_index(located->zonal, rows[j].cell, columns[i].cell),
                     row_linear[j] * linear[i], row_cubic[j] * cubic[i]);
        }
    }
    return EKMAN_OK;
}

/* The cell that continues the grid line from `before` through `last`, or -1. `across` is a step
 * along the other grid line; the cell must lie within half a step of its place in both. */
static int32_t continue_line(const struct located_target *located, int32_t before, int32_t last,
                             vector across)
{
    const vector *centres = located->searched->centres;
    const vector along = vector_subtract(centres[last], centres[before]);
    const vector expected = vector_add(centres[last], along);
    const vector along_measure = vector_cross(across, centres[last]);
    const vector across_measure = vector_cross(along, centres[last]);
    const double area = fabs(vector_dot(along, along_measure));

    int32_t best = -1;
    double min = 0.5 * area;
    for (size_t i = 0; i < located->nearby.count; i++) {
        const vector offset = vector_subtract(centres[located->nearby.items[i]], expected);
        const double miss =
            MAX(fabs(vector_dot(offset, along_measure)), fabs(vector_dot(offset, across_measure)));
        if (miss < min) {
            min = miss;
            best = located->nearby.items[i];
        }
    }
    return best;
}

/* Grows the middle four cells of a block to all sixteen. Going by place and not by index, it needs
 * to know nothing of seams, folds and halos. */
static bool grow_block(const struct located_target *located, int32_t block[4][4])
{
    const vector *centres = located->searched->centres;
    const vector up = vector_subtract(centres[block[2][1]], centres[block[1][1]]);
    for (int j = 1; j <= 2; j++) {
        block[j][0] = continue_line(located, block[j][2], block[j][1], up);
        block[j][3] = continue_line(located, block[j][1], block[j][2], up);
        if (block[j][0] < 0 || block[j][3] < 0) {
            return false;
        }
    }
    for (int i = 0; i < 4; i++) {
        const int other = i < 2 ? i + 1 : i - 1;
        const vector below = vector_subtract(centres[block[1][other]], centres[block[1][i]]);
        const vector above = vector_subtract(centres[block[2][other]], centres[block[2][i]]);
        block[0][i] = continue_line(located, block[2][i], block[1][i], below);
        block[3][i] = continue_line(located, block[1][i], block[2][i], above);
        if (block[0][i] < 0 || block[3][i] < 0) {
            return false;
        }
    }
    return true;
}

/* Finds where the bicubic surface through the centres meets the point, starting from the bilinear
 * place (s, t). Without this the error would stay of second order on a curved grid. */
static bool fit_block(const struct located_target *located, int32_t block[4][4], double s, double t,
                      double weights[2][4])
{
    static const double PLACES[] = {-1, 0, 1, 2};
    const vector *centres = located->searched->centres;
    const vector diagonal = vector_subtract(centres[block[2][2]], centres[block[1][1]]);
    const vector other = vector_subtract(centres[block[1][2]], centres[block[2][1]]);
    const vector s_measure = vector_cross(vector_subtract(diagonal, other), located->point);
    const vector t_measure = vector_cross(located->point, vector_add(diagonal, other));
    const double area = vector_dot(vector_add(diagonal, other), s_measure) / 2;

    for (int step = 0; step <= NEWTON_STEPS && fabs(s - 0.5) < 1 && fabs(t - 0.5) < 1; step++) {
        barycentric_cubic(PLACES, s, weights[0]);
        barycentric_cubic(PLACES, t, weights[1]);
        vector miss = {0};
        for (int k = 0; k < 16; k++) {
            const vector offset = vector_subtract(centres[block[k / 4][k % 4]], located->point);
            miss = vector_add(miss, vector_scale(weights[1][k / 4] * weights[0][k % 4], offset));
        }
        const double ds = vector_dot(miss, s_measure) / area;
        const double dt = vector_dot(miss, t_measure) / area;
        if (fabs(ds) + fabs(dt) < (step < NEWTON_STEPS ? 1e-10 : 1e-3)) {
            return true;
        }
        s -= ds;
        t -= dt;
    }
    return false;
}

static ekman_status on_mesh(struct located_target *located)
{
    struct bilinear_stencil stencil = {0};
    TRY(locate_nearby(located, REACH));
    TRY(bilinear_stencil(located, &stencil));
    const int64_t *indices = located->searched->mesh.indices;
    const int32_t *cells = stencil.cells;
    const double *w = stencil.weights;

    double cubic[2][4];
    int32_t block[4][4] = {{0}, {0, cells[0], cells[1]}, {0, cells[3], cells[2]}};
    if (stencil.count == 4 && grow_block(located, block) &&
        fit_block(located, block, w[1] + w[2], w[2] + w[3], cubic)) {
        const double linear[4][4] = {{0}, {0, w[0], w[1]}, {0, w[3], w[2]}};
        for (int k = 0; k < 16; k++) {
            add_link(located, indices[block[k / 4][k % 4]], linear[k / 4][k % 4],
                     cubic[1][k / 4] * cubic[0][k % 4]);
        }
        return EKMAN_OK;
    }
    for (int k = 0; k < stencil.count; k++) {
        add_link(located, indices[cells[k]], w[k], w[k]);
    }
    return EKMAN_OK;
}

ekman_status bicubic_compute(const ekman_grid *source, const ekman_grid *target,
                             ekman_weights *weights)
{
    if (source->zonal == NULL && !grid_shape_is_structured(source->shape)) {
        return FAIL(&source->runtime->fault, EKMAN_ERROR_INPUT,
                    "the bicubic method needs a source with rows and columns, and this one is %s; "
                    "use bilinear",
                    source->kind);
    }
    const struct point_method method = {on_zonal, on_mesh, REACH, false};
    return locate_targets(source, target, &method, weights);
}
