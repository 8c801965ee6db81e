/* Overlaps with rows and columns, by integrating along the polygon's edges.
 *
 * Seen from the nearer pole, a polygon's area is the integral of depth over longitude around it.
 * Clamping the depth to one row, and splitting the integral at the meridians, gives the area in
 * each cell of that row. No shape is built, so concave polygons and poles need no cases. A
 * southern polygon is mirrored, so that the pole is always the north one.
 */
#include "sphere/lonlat_overlap.h"

#include <string.h>

#include "sphere/lonlat_box.h"
#include "sphere/trig.h"

struct node {
    vector point;
    double depth;
    double lon; /* degrees, continuous along the outline */
};

/* The polygon as a closed path whose every step only rises or only falls. The last node is the
 * first again, a whole turn further if the path goes round the pole. */
struct outline {
    struct node nodes[3 * POLYGON_MAX_CORNERS + 1];
    int count;
    bool mirrored;
    bool reaches_pole;
    const struct node *top;    /* the least depth */
    const struct node *bottom; /* the greatest */
    double west;
    double east;
};

/* One row, while its areas are summed. */
struct strip {
    struct parallel top;
    struct parallel bottom;
    const struct intervals *columns;
    int64_t first_column;
    int64_t last_column;
    struct extent *sums;
    bool with_moments;
};

static double depth_of(double z, double squared_radius)
{
    return z > 0 ? squared_radius / (1 + z) : 1 - z;
}

static struct parallel parallel_at(double lat)
{
    const struct sincos turn = trig_sincos(lat);
    return (struct parallel){lat, turn.sin, turn.cos, depth_of(turn.sin, turn.cos * turn.cos)};
}

ekman_status lonlat_overlap_prepare(struct arena *arena, struct lonlat_cells *lonlat)
{
    const int32_t count = lonlat->rows.count;
    struct parallel *from_north;
    struct parallel *from_south;
    TRY(ALLOCATE(arena, from_north, count + 1));
    TRY(ALLOCATE(arena, from_south, count + 1));
    for (int32_t k = 0; k <= count; k++) {
        from_north[k] = parallel_at(lonlat->rows.edges[count - k]);
        from_south[k] = parallel_at(-lonlat->rows.edges[k]);
    }
    lonlat->parallels[0] = from_north;
    lonlat->parallels[1] = from_south;
    return EKMAN_OK;
}

static double flat_dot(vector a, vector b)
{
    return a.x * b.x + a.y * b.y;
}

/* Returns the z component of the cross product. Crossing the edge with its end nearer the pole
 * keeps the precision both on a short edge and on one that ends next to the pole. */
static double cross_z(vector a, vector b)
{
    const vector nearer = flat_dot(a, a) <= flat_dot(b, b) ? a : b;
    return nearer.x * (b.y - a.y) - nearer.y * (b.x - a.x);
}

/* Returns the degrees of longitude from a to b. */
static double lon_between(vector a, vector b)
{
    return TRIG_DEGREES * trig_atan2(cross_z(a, b), flat_dot(a, b));
}

static bool is_pole(vector point)
{
    return point.x == 0 && point.y == 0;
}

/* The pole has no longitude, so a path through it gets two nodes there: one with the longitude by
 * which it comes, and one with that by which it leaves. */
static void add_node(struct outline *outline, vector point)
{
    struct node *last = &outline->nodes[outline->count - 1];
    struct node node = {point, depth_of(point.z, flat_dot(point, point)), last->lon};
    if (is_pole(last->point)) {
        node.lon += lon_between(last[-1].point, point);
        outline->nodes[outline->count++] = (struct node){last->point, 0, node.lon};
    } else if (!is_pole(point)) {
        node.lon += lon_between(last->point, point);
    }
    outline->nodes[outline->count++] = node;
}

/* Adds an edge, and before its end the point where it turns from rising to falling or back. */
static void add_edge(struct outline *outline, vector a, vector b)
{
    const vector normal = vector_edge_normal(a, b);
    const double rise_at_a = normal.x * a.y - normal.y * a.x;
    const double rise_at_b = normal.x * b.y - normal.y * b.x;
    if (rise_at_a * rise_at_b < 0) {
        const vector apex = vector_unit(vector_between(a, b, rise_at_a / (rise_at_a - rise_at_b)));
        add_node(outline, apex);
    }
    add_node(outline, b);
}

static void trace_outline(struct polygon polygon, struct outline *outline)
{
    double height = 0;
    for (int k = 0; k < polygon.count; k++) {
        height += polygon.corners[k].z;
    }
    outline->mirrored = height < 0;

    /* A mirror image runs clockwise, so it is walked backwards. */
    int corner = is_pole(polygon.corners[0]) ? 1 : 0;
    vector from = polygon.corners[corner];
    from.z = outline->mirrored ? -from.z : from.z;
    outline->nodes[0] = (struct node){from, depth_of(from.z, flat_dot(from, from)), trig_lon(from)};
    outline->count = 1;
    for (int k = 0; k < polygon.count; k++) {
        corner += outline->mirrored ? -1 : 1;
        corner = corner < 0 ? polygon.count - 1 : corner == polygon.count ? 0 : corner;
        vector to = polygon.corners[corner];
        to.z = outline->mirrored ? -to.z : to.z;
        add_edge(outline, from, to);
        from = to;
    }

    struct node *first = outline->nodes;
    struct node *last = &outline->nodes[outline->count - 1];
    last->lon = trig_unwrap(first->lon, last->lon);
    outline->top = outline->bottom = first;
    outline->west = outline->east = first->lon;
    for (const struct node *node = first + 1; node <= last; node++) {
        outline->top = node->depth < outline->top->depth ? node : outline->top;
        outline->bottom = node->depth > outline->bottom->depth ? node : outline->bottom;
        outline->west = MIN(outline->west, node->lon);
        outline->east = MAX(outline->east, node->lon);
    }
    outline->reaches_pole = last->lon != first->lon || outline->top->depth == 0;
}

/* Returns the node at which a rising or falling step crosses a parallel. */
static struct node cross_parallel(const struct node *a, const struct node *b,
                                  const struct parallel *parallel)
{
    if (is_pole(a->point) || is_pole(b->point)) {
        const struct node *other = is_pole(a->point) ? b : a;
        const double scale = parallel->radius / sqrt(flat_dot(other->point, other->point));
        return (struct node){{scale * other->point.x, scale * other->point.y, parallel->z},
                             parallel->depth,
                             other->lon};
    }

    /* The great circle reaches z = tilt. On it, the point is z / tilt of the way towards that apex,
     * and the rest along the line in which it cuts the equator. */
    const vector n = vector_unit(vector_edge_normal(a->point, b->point));
    const double squared_tilt = flat_dot(n, n);
    const double z = parallel->z;
    const double discriminant =
        fabs(z) > 0.7 ? (parallel->radius - n.z) * (parallel->radius + n.z) : squared_tilt - z * z;
    const double along = (b->depth < a->depth ? 1 : -1) * sqrt(MAX(discriminant, 0));
    const double scale = 1 / squared_tilt;
    const vector point = {(-z * n.z * n.x - along * n.y) * scale,
                          (-z * n.z * n.y + along * n.x) * scale, z};
    if (!(discriminant > 0)) {
        /* The step only touches the parallel, at the end that is nearer to it. */
        const bool at_a = fabs(a->depth - parallel->depth) < fabs(b->depth - parallel->depth);
        return at_a ? *a : *b;
    }
    /* Where the step is very short or very flat, rounding can put the crossing beyond its ends. */
    const double length = vector_squared_distance(a->point, b->point);
    const double from_a = vector_squared_distance(point, a->point);
    const double from_b = vector_squared_distance(point, b->point);
    if (MAX(from_a, from_b) > length) {
        return from_a < from_b ? *a : *b;
    }
    const struct node *far = a->depth > b->depth ? a : b;
    return (struct node){point, parallel->depth, far->lon + lon_between(far->point, point)};
}

static vector cross_meridian(vector a, vector b, double lon)
{
    const struct sincos meridian = trig_sincos(lon);
    const double from = meridian.cos * a.y - meridian.sin * a.x;
    const double to = meridian.cos * b.y - meridian.sin * b.x;
    const double fraction = from != to ? from / (from - to) : 0;
    return vector_unit(vector_between(a, b, CLAMP(fraction, 0, 1)));
}

/* Returns half the integral of x cross dx up a meridian, from a point to a parallel. */
static vector meridian_moment(vector point, const struct parallel *top)
{
    const double radius = sqrt(flat_dot(point, point));
    const double angle = trig_atan2(top->z * radius - top->radius * point.z,
                                    top->radius * radius + top->z * point.z);
    return vector_scale(radius > 0 ? angle / (2 * radius) : 0, (vector){point.y, -point.x, 0});
}

/* Returns the moment of the region between an arc and the top of the strip, from its four sides. */
static vector arc_moment(vector a, vector b, double radians, const struct parallel *top)
{
    const struct sincos middle = trig_sincos(trig_lon(a) + TRIG_DEGREES * radians / 2);
    const double outward = top->z * top->radius * trig_sincos(TRIG_DEGREES * radians / 2).sin;
    const vector back_along_top = {outward * middle.cos, outward * middle.sin,
                                   -top->radius * top->radius * radians / 2};
    return vector_add(vector_add(polygon_edge_moment(a, b), back_along_top),
                      vector_subtract(meridian_moment(b, top), meridian_moment(a, top)));
}

/* Adds the region between an arc and the top of the strip: the arc's triangle with the pole, less
 * the cap's sector. Both use the same cross product, so that its rounding error cancels. */
static void add_arc(const struct strip *strip, struct extent *sum, vector a, vector b)
{
    const double swept = cross_z(a, b);
    const double flat = flat_dot(a, b);
    const double radians = trig_atan2(swept, flat);
    sum->area += 2 * trig_atan2(swept, (1 + a.z) * (1 + b.z) + flat) - strip->top.depth * radians;
    if (strip->with_moments) {
        sum->moment = vector_add(sum->moment, arc_moment(a, b, radians, &strip->top));
    }
}

static int64_t column_at(const struct strip *strip, double lon)
{
    if (strip->first_column == strip->last_column) {
        return strip->first_column;
    }
    const int64_t column = intervals_find_lon(strip->columns, lon);
    return CLAMP(column, strip->first_column, strip->last_column);
}

/* Adds a step that lies within the strip, split at the meridians. */
static void add_inside(const struct strip *strip, const struct node *a, const struct node *b)
{
    const int64_t last = column_at(strip, b->lon);
    int64_t column = column_at(strip, a->lon);
    vector from = a->point;
    while (column != last) {
        const bool eastward = column < last;
        const vector to =
            cross_meridian(a->point, b->point, intervals_edge(strip->columns, column + eastward));
        add_arc(strip, &strip->sums[column - strip->first_column], from, to);
        from = to;
        column += eastward ? 1 : -1;
    }
    add_arc(strip, &strip->sums[column - strip->first_column], from, b->point);
}

/* A step that passes below the strip counts with the strip's whole height. */
static void add_below(const struct strip *strip, double from, double to)
{
    const double west = MIN(from, to);
    const double east = MAX(from, to);
    const double sign = from < to ? 1 : -1;
    const double height = (strip->bottom.depth - strip->top.depth) * TRIG_RADIANS;

    const int64_t last = column_at(strip, east);
    double start = west;
    for (int64_t column = column_at(strip, west); column <= last; column++) {
        const double end = column < last ? intervals_edge(strip->columns, column + 1) : east;
        struct extent *sum = &strip->sums[column - strip->first_column];
        sum->area += sign * height * (end - start);
        if (strip->with_moments) {
            const vector moment = lonlat_box_moment(start, end, strip->bottom.lat, strip->top.lat);
            sum->moment = vector_add(sum->moment, vector_scale(sign, moment));
        }
        start = end;
    }
}

static void add_step(const struct strip *strip, const struct node *a, const struct node *b)
{
    if (MAX(a->depth, b->depth) <= strip->top.depth && MIN(a->depth, b->depth) < strip->top.depth) {
        return;
    }
    if (MIN(a->depth, b->depth) >= strip->bottom.depth) {
        add_below(strip, a->lon, b->lon);
        return;
    }

    struct node from = *a;
    struct node to = *b;
    if (a->depth < strip->top.depth) {
        from = cross_parallel(a, b, &strip->top);
    } else if (a->depth > strip->bottom.depth) {
        from = cross_parallel(a, b, &strip->bottom);
        add_below(strip, a->lon, from.lon);
    }
    if (b->depth < strip->top.depth) {
        to = cross_parallel(a, b, &strip->top);
    } else if (b->depth > strip->bottom.depth) {
        to = cross_parallel(a, b, &strip->bottom);
        add_below(strip, to.lon, b->lon);
    }
    add_inside(strip, &from, &to);
}

static ekman_status add_overlaps(struct lonlat_overlap_scan *scan, const struct outline *outline,
                                 const struct strip *strip, int32_t row)
{
    /* Columns a whole turn apart are the same one. */
    const int64_t per_turn = strip->columns->count;
    int64_t count = strip->last_column - strip->first_column + 1;
    for (; count > per_turn; count--) {
        struct extent *same = &strip->sums[count - 1 - per_turn];
        same->area += strip->sums[count - 1].area;
        same->moment = vector_add(same->moment, strip->sums[count - 1].moment);
    }

    /* Rounding noise is at most a sliver along the height and the width of the overlap. */
    const double radius = MAX(strip->top.radius, strip->bottom.radius);
    const double height =
        (MIN(strip->bottom.depth, outline->bottom->depth) - strip->top.depth) / MAX(radius, 1e-8);
    for (int64_t k = 0; k < count; k++) {
        const int64_t column = strip->first_column + k;
        const double width =
            intervals_edge(strip->columns, column + 1) - intervals_edge(strip->columns, column);
        const double sides = MIN(height, TRIG_PI) +
                             TRIG_RADIANS * radius * MIN(width, outline->east - outline->west);
        struct lonlat_overlap overlap = {row, intervals_cell(strip->columns, column),
                                         strip->sums[k]};
        if (overlap.column != INTERVALS_GAP && overlap.extent.area > POLYGON_NOISE * sides) {
            overlap.extent.moment.z *= outline->mirrored ? -1 : 1;
            TRY(LIST_ADD(scan->scratch, scan->overlaps, overlap));
        }
    }
    return EKMAN_OK;
}

static ekman_status scan_row(struct lonlat_overlap_scan *scan, const struct outline *outline,
                             const struct parallel *top, int32_t row)
{
    const struct intervals *columns = &scan->lonlat->columns[scan->lonlat->ragged ? row : 0];
    struct strip strip = {.top = top[0],
                          .bottom = top[1],
                          .columns = columns,
                          .first_column = intervals_find_lon(columns, outline->west),
                          .last_column = intervals_find_lon(columns, outline->east),
                          .with_moments = scan->with_moments};

    /* Measuring from the polygon's own top keeps a small one precise in a tall row. */
    if (!outline->reaches_pole && outline->top->depth > strip.top.depth) {
        const vector point = outline->top->point;
        strip.top = (struct parallel){scan->with_moments ? trig_lat(point) : 0, point.z,
                                      sqrt(flat_dot(point, point)), outline->top->depth};
    }

    const size_t count = (size_t)(strip.last_column - strip.first_column + 1);
    TRY(LIST_RESERVE(scan->scratch, scan->sums, count));
    strip.sums = memset(scan->sums.items, 0, count * sizeof *strip.sums);
    for (int k = 1; k < outline->count; k++) {
        add_step(&strip, &outline->nodes[k - 1], &outline->nodes[k]);
    }
    return add_overlaps(scan, outline, &strip, row);
}

/* Returns the first row, counted from the pole, that goes below `depth`. */
static int32_t first_row_below(const struct parallel *parallels, int32_t row_count, double depth)
{
    int32_t row = 0;
    for (int32_t count = row_count; count > 1; count -= count / 2) {
        row += parallels[row + count / 2].depth <= depth ? count / 2 : 0;
    }
    return parallels[row + 1].depth > depth ? row : row_count;
}

ekman_status lonlat_overlap_scan(struct lonlat_overlap_scan *scan, struct polygon polygon)
{
    struct outline outline;
    trace_outline(polygon, &outline);

    const struct intervals *rows = &scan->lonlat->rows;
    const struct parallel *parallels = scan->lonlat->parallels[outline.mirrored];
    const double min_depth = outline.reaches_pole ? 0 : outline.top->depth;
    scan->overlaps.count = 0;
    for (int32_t k = first_row_below(parallels, rows->count, min_depth);
         k < rows->count && parallels[k].depth < outline.bottom->depth; k++) {
        const int32_t row = intervals_cell(rows, outline.mirrored ? k : rows->count - 1 - k);
        if (row != INTERVALS_GAP) {
            TRY(scan_row(scan, &outline, &parallels[k], row));
        }
    }
    return EKMAN_OK;
}
