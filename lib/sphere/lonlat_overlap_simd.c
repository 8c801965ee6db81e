/* The integral of lonlat_overlap.c, for a polygon that one parallel and one meridian divide.
 *
 * With depth measured from that parallel, neither line adds to the integral. So a quarter's area is
 * the integral along the parts of the edges that lie in it, and an edge has at most three parts.
 */
#include "sphere/lonlat_overlap_simd.h"

/* Within these limits in degrees, trig_atan_small suffices and no polygon is near a pole. */
static const double WIDEST = 3.5;
static const double TALLEST = 2;
static const double HIGHEST = 89;

/* This z stands for a parallel beyond the first or the last row. */
static const double BEYOND = 2;

/* The degrees that each polygon's corners span. */
struct spans {
    double west[BATCH_SIZE];
    double east[BATCH_SIZE];
    double south[BATCH_SIZE];
    double north[BATCH_SIZE];
};

/* The lines around and through each polygon. A southern one is mirrored. */
struct lines {
    double mirror[BATCH_SIZE]; /* 1 or -1 */
    double top[BATCH_SIZE];    /* z of the three parallels */
    double middle[BATCH_SIZE];
    double bottom[BATCH_SIZE];
    double depth[BATCH_SIZE];     /* that the integral is measured from */
    double meridian[BATCH_SIZE];  /* degrees */
    double divides[BATCH_SIZE];   /* 1 if the meridian divides the polygon, else 0 */
    double clearance[BATCH_SIZE]; /* of the corners from the parallels, beyond what they need */
};

ALSO_FOR_AVX512 static void find_spans(const struct polygon_batch *restrict batch,
                                       struct spans *restrict spans)
{
    const struct batch_points *first = &batch->corners[0];
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        spans->west[lane] = spans->east[lane] = first->lon[lane];
        spans->south[lane] = spans->north[lane] = first->lat[lane];
    }
    for (int k = 1; k < batch->width; k++) {
        const struct batch_points *corner = &batch->corners[k];
        for (int lane = 0; lane < BATCH_SIZE; lane++) {
            const double turns = (corner->lon[lane] - first->lon[lane]) * (1.0 / 360);
            const double lon = corner->lon[lane] - 360 * (turns + TRIG_ROUNDER - TRIG_ROUNDER);
            spans->west[lane] = MIN(spans->west[lane], lon);
            spans->east[lane] = MAX(spans->east[lane], lon);
            spans->south[lane] = MIN(spans->south[lane], corner->lat[lane]);
            spans->north[lane] = MAX(spans->north[lane], corner->lat[lane]);
        }
    }
}

/* Returns the interval that holds a latitude: -1 before the first, and `count` after the last. */
static int32_t find_row(const struct intervals *rows, double lat, int32_t hint)
{
    if (hint >= 0 && hint < rows->count && rows->edges[hint] <= lat &&
        lat < rows->edges[hint + 1]) {
        return hint;
    }
    return lat < rows->edges[0]              ? -1
           : lat >= rows->edges[rows->count] ? rows->count
                                             : intervals_find_lat(rows, lat);
}

static int32_t row_cell(const struct intervals *rows, int32_t interval)
{
    return interval >= 0 && interval < rows->count ? intervals_cell(rows, interval) : INTERVALS_GAP;
}

static double parallel_z(const struct parallel *parallels, int32_t count, int32_t k)
{
    return k < 0 ? BEYOND : k > count ? -BEYOND : parallels[k].z;
}

/* Chooses a lane's rows, and returns whether they have the same columns. */
static bool choose_rows(const struct lonlat_cells *lonlat, const struct polygon_batch *batch,
                        const struct spans *spans, int lane, int32_t *hint, struct lines *lines,
                        struct lonlat_overlap_simd *simd)
{
    const struct intervals *rows = &lonlat->rows;
    const bool mirrored = spans->south[lane] + spans->north[lane] < 0;
    const int32_t interval = *hint =
        find_row(rows, mirrored ? spans->south[lane] : spans->north[lane], *hint);
    const int32_t k = mirrored ? interval : rows->count - 1 - interval;
    const struct parallel *parallels = lonlat->parallels[mirrored];
    lines->mirror[lane] = mirrored ? -1 : 1;
    lines->top[lane] = parallel_z(parallels, rows->count, k);
    lines->middle[lane] = parallel_z(parallels, rows->count, k + 1);
    lines->bottom[lane] = parallel_z(parallels, rows->count, k + 2);

    /* Measuring from the polygon's own corner keeps a small one precise in a tall row. */
    const double lowest = mirrored ? -spans->north[lane] : spans->south[lane];
    const bool divided = k < rows->count && lowest < parallels[k + 1].lat;
    lines->depth[lane] =
        divided ? parallels[k + 1].depth : 1 - lines->mirror[lane] * batch->corners[0].z[lane];
    simd->rows[0][lane] = row_cell(rows, interval);
    simd->rows[1][lane] = divided ? row_cell(rows, interval + (mirrored ? 1 : -1)) : INTERVALS_GAP;
    return !lonlat->ragged || (!divided && simd->rows[0][lane] != INTERVALS_GAP);
}

/* Chooses a lane's columns, and returns whether two suffice. */
static bool choose_columns(const struct lonlat_cells *lonlat, const struct spans *spans, int lane,
                           struct lines *lines, struct lonlat_overlap_simd *simd)
{
    const struct intervals *columns = &lonlat->columns[lonlat->ragged ? simd->rows[0][lane] : 0];
    const double noise = POLYGON_NOISE * TRIG_DEGREES;
    const double east = spans->east[lane] - noise;
    const int64_t column = intervals_find_lon(columns, spans->west[lane] + noise);
    lines->meridian[lane] = intervals_edge(columns, column + 1);
    lines->divides[lane] = east > lines->meridian[lane];
    simd->columns[0][lane] = intervals_cell(columns, column);
    simd->columns[1][lane] = intervals_cell(columns, column + 1);
    return east <= intervals_edge(columns, column + 2) && columns->count > 1;
}

/* Returns the fraction of the chord at which an arc rises `height` to a parallel at `z`. Over the
 * chord at t, the arc has risen t * rise + t (1 - t) * bulge, where bulge hardly depends on t. */
ALWAYS_INLINE double parallel_crossing(double height, double rise, double z, double squared_length)
{
    double t = 0;
    for (int round = 0; round < 2; round++) {
        const double bulge = z * squared_length * (0.5 + t * (1 - t) * squared_length / 8);
        const double slope = rise + bulge;
        const double root = sqrt(fabs(slope * slope - 4 * bulge * height));
        t = 2 * fabs(height) / (fabs(slope) + root);
    }
    return t;
}

ALWAYS_INLINE vector point_on_arc(vector a, vector b, double t)
{
    const vector point = vector_unit(vector_between(a, b, t));
    const bool ends = t >= 1;
    return (vector){batch_choose(ends, b.x, point.x), batch_choose(ends, b.y, point.y),
                    batch_choose(ends, b.z, point.z)};
}

/* Returns the area of the arc's triangle with the pole, less the cap's sector down to `depth`. */
ALWAYS_INLINE double area_over_arc(vector a, vector b, double depth)
{
    const double swept = a.x * (b.y - a.y) - a.y * (b.x - a.x);
    const double flat = a.x * b.x + a.y * b.y;
    return 2 * trig_atan_small(swept / ((1 + a.z) * (1 + b.z) + flat)) -
           depth * trig_atan_small(swept / flat);
}

ALWAYS_INLINE void add_to_quarter(double (*areas)[2][BATCH_SIZE], int lane, bool below, bool east,
                                  double area)
{
    const double upper = batch_choose(below, 0, area);
    const double lower = batch_choose(below, area, 0);
    areas[0][0][lane] += batch_choose(east, 0, upper);
    areas[0][1][lane] += batch_choose(east, upper, 0);
    areas[1][0][lane] += batch_choose(east, 0, lower);
    areas[1][1][lane] += batch_choose(east, lower, 0);
}

ALWAYS_INLINE double clearance_of(const struct lines *lines, int lane, double z)
{
    const double outer = MIN(lines->top[lane] - z, z - lines->bottom[lane]);
    return MIN(outer, fabs(z - lines->middle[lane]));
}

/* Adds the edge from a to b, given how far east of the meridian each lies. */
ALWAYS_INLINE void add_edge(struct lines *lines, int lane, vector a, vector b, double a_east,
                            double b_east, struct lonlat_overlap_simd *simd)
{
    /* An edge whose ends are clear of the parallels by more than its bulge crosses once at most. */
    const double squared_length = vector_squared_distance(a, b);
    const double ends = MIN(clearance_of(lines, lane, a.z), clearance_of(lines, lane, b.z));
    lines->clearance[lane] = MIN(lines->clearance[lane], ends - squared_length / 2 - POLYGON_NOISE);
    simd->noise[lane] = MAX(simd->noise[lane], squared_length);

    /* A line that the edge does not cross is met at its end. */
    const double z = lines->middle[lane];
    const double a_height = z - a.z;
    const double b_height = z - b.z;
    const bool descends = (a_height > 0) != (b_height > 0);
    const double at_parallel =
        parallel_crossing(batch_choose(descends, a_height, 1), batch_choose(descends, b.z - a.z, 1),
                          batch_choose(descends, z, 0), squared_length);
    const bool passes = (a_east > 0) != (b_east > 0);
    const double at_meridian =
        batch_choose(passes, a_east, 1) / batch_choose(passes, a_east - b_east, 1);

    const bool parallel_first = at_parallel < at_meridian;
    const vector first = point_on_arc(a, b, batch_choose(parallel_first, at_parallel, at_meridian));
    const vector second =
        point_on_arc(a, b, batch_choose(parallel_first, at_meridian, at_parallel));
    const double between_height = batch_choose(parallel_first, b_height, a_height);
    const double between_east = batch_choose(parallel_first, a_east, b_east);
    const double depth = lines->depth[lane];
    const double sign = lines->mirror[lane];
    add_to_quarter(simd->areas, lane, a_height > 0, a_east > 0,
                   sign * area_over_arc(a, first, depth));
    add_to_quarter(simd->areas, lane, between_height > 0, between_east > 0,
                   sign * area_over_arc(first, second, depth));
    add_to_quarter(simd->areas, lane, b_height > 0, b_east > 0,
                   sign * area_over_arc(second, b, depth));
}

ALSO_FOR_AVX512 static void integrate(const struct polygon_batch *restrict batch,
                                      struct lines *restrict lines,
                                      struct lonlat_overlap_simd *restrict simd)
{
    double cos[BATCH_SIZE];
    double sin[BATCH_SIZE];
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        const struct sincos meridian = trig_sincos_inline(lines->meridian[lane]);
        cos[lane] = lines->divides[lane] * meridian.cos;
        sin[lane] = lines->divides[lane] * meridian.sin;
        lines->clearance[lane] = 1;
        simd->noise[lane] = 0; /* the longest edge, squared, until the end */
        simd->areas[0][0][lane] = simd->areas[0][1][lane] = 0;
        simd->areas[1][0][lane] = simd->areas[1][1][lane] = 0;
    }

    for (int k = 0; k < batch->width; k++) {
        const struct batch_points *from = &batch->corners[k];
        const struct batch_points *to = &batch->corners[k + 1 < batch->width ? k + 1 : 0];
        for (int lane = 0; lane < BATCH_SIZE; lane++) {
            const vector a = {from->x[lane], from->y[lane], lines->mirror[lane] * from->z[lane]};
            const vector b = {to->x[lane], to->y[lane], lines->mirror[lane] * to->z[lane]};
            add_edge(lines, lane, a, b, cos[lane] * a.y - sin[lane] * a.x,
                     cos[lane] * b.y - sin[lane] * b.x, simd);
        }
    }
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        simd->noise[lane] = 2 * POLYGON_NOISE * sqrt(simd->noise[lane]);
    }
}

/* Replaces the polygon of a lane by a point, so that the lane causes no division by zero. */
static void clear_lane(struct polygon_batch *batch, int lane, struct lines *lines)
{
    for (int k = 0; k < batch->width; k++) {
        batch->corners[k].x[lane] = 1;
        batch->corners[k].y[lane] = batch->corners[k].z[lane] = 0;
    }
    lines->mirror[lane] = lines->top[lane] = lines->middle[lane] = lines->bottom[lane] = 1;
    lines->depth[lane] = lines->meridian[lane] = lines->divides[lane] = 0;
}

void lonlat_overlap_simd_find(const struct lonlat_cells *lonlat, struct polygon_batch *batch,
                              struct lonlat_overlap_simd *simd)
{
    struct spans spans;
    struct lines lines;
    int32_t hint = 0;
    bool any = false;
    find_spans(batch, &spans);
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        simd->found[lane] = spans.east[lane] - spans.west[lane] < WIDEST &&
                            spans.north[lane] - spans.south[lane] < TALLEST &&
                            MAX(spans.north[lane], -spans.south[lane]) < HIGHEST &&
                            choose_rows(lonlat, batch, &spans, lane, &hint, &lines, simd) &&
                            choose_columns(lonlat, &spans, lane, &lines, simd);
        if (!simd->found[lane]) {
            clear_lane(batch, lane, &lines);
        }
        any |= simd->found[lane];
    }
    if (any) {
        integrate(batch, &lines, simd);
        for (int lane = 0; lane < BATCH_SIZE; lane++) {
            simd->found[lane] &= lines.clearance[lane] > 0;
        }
    }
}
