/* Checks an axis, infers or repairs its bounds, and sorts its cells into intervals. */
#include "grid/cells/lonlat_axis.h"

#include <inttypes.h>

#include "base/sort.h"
#include "grid/cells/gauss.h"
#include "sphere/trig.h"

/* Degrees by which two values may differ and mean the same: floats near 360 are 3e-5 apart. */
static const double FLOAT_ROUNDING = 1e-4;

/* Longitudes beyond this many degrees are fill values. */
static const double MAX_LON = 1080;

/* The gap between the last cell and the first, in local spacings, below which the circle closes. */
static const double CLOSING_GAP = 1.5;

/* A step this many times as long as both of those beside it is a gap between two subsets. */
static const double GAP_STEP = 5;

/* The distance from the outer row to the pole, in local spacings, below which it reaches there.
 * Evenly spaced rows that leave out the pole's own have 1; Gaussian ones have 0.77. */
static const double POLAR_REACH = 0.9;

/* The fraction of a spacing by which the centres of half polar boxes may be rounded in a file. */
static const double HALF_BOX_ROUNDING = 0.025;

/* A distinct cell. Spans ascend, and those of longitude are moved by whole turns to do so. */
struct span {
    uint64_t key;
    int32_t cell;
    double centre;
    double low;
    double high;
};

struct axis_work {
    struct lonlat_axis *axis;
    bool is_lon;
    const char *name;
    bool descends;
    struct span *spans;
    int32_t span_count;
};

static ekman_status start(struct arena *arena, int64_t count, const double *centres,
                          struct axis_work *work)
{
    struct fault *fault = arena_fault(arena);
    const char *name = work->name;
    if (count < 1 || count > LONLAT_AXIS_MAX_CELLS) {
        return FAIL(fault, count < 1 ? EKMAN_ERROR_INPUT : EKMAN_ERROR_LIMIT,
                    "the %s axis has %" PRId64 " cells, and must have from 1 to %d", name, count,
                    LONLAT_AXIS_MAX_CELLS);
    }
    for (int64_t i = 0; i < count; i++) {
        if (!(fabs(centres[i]) <= (work->is_lon ? MAX_LON : 90 + FLOAT_ROUNDING))) {
            return FAIL(fault, EKMAN_ERROR_INPUT, "%s %g, at index %" PRId64 ", is impossible",
                        name, centres[i], i);
        }
    }

    struct lonlat_axis *axis = work->axis;
    *axis = (struct lonlat_axis){.count = (int32_t)count};
    TRY(DUPLICATE(arena, axis->centres, centres, count));
    TRY(ALLOCATE(arena, axis->bounds, 2 * count));
    TRY(ALLOCATE(arena, axis->interval_of, count));
    TRY(ALLOCATE(arena, axis->next_duplicate, count));
    TRY(ALLOCATE(arena, work->spans, count));
    for (int32_t i = 0; i < count; i++) {
        axis->centres[i] = work->is_lon ? centres[i] : CLAMP(centres[i], -90, 90);
        axis->next_duplicate[i] = -1;
    }
    return EKMAN_OK;
}

static double step_at(const struct axis_work *work, int32_t i)
{
    const double step = work->axis->centres[i + 1] - work->axis->centres[i];
    return work->is_lon ? trig_unwrap(step, 0) : step;
}

/* Sorts the cells, and chains those that coincide to the first of them. */
static ekman_status sort_cells(struct arena *arena, struct axis_work *work)
{
    struct lonlat_axis *axis = work->axis;
    double same = FLOAT_ROUNDING;
    for (int32_t i = 0; i + 1 < axis->count; i++) {
        same = MIN(same, fabs(step_at(work, i)) / 4);
    }

    /* The circle is cut just west of the lowest longitude, so that duplicates stay together. */
    double lowest = axis->centres[0];
    for (int32_t i = 0; i < axis->count; i++) {
        lowest = MIN(lowest, axis->centres[i]);
    }
    for (int32_t i = 0; i < axis->count; i++) {
        const double turns = work->is_lon ? floor((axis->centres[i] - lowest + same) / 360) : 0;
        const double centre = axis->centres[i] - 360 * turns;
        work->spans[i] = (struct span){.key = sort_key_of(centre), .cell = i, .centre = centre};
    }
    TRY(SORT(arena, work->spans, axis->count));

    for (int32_t i = 0; i < axis->count; i++) {
        struct span span = work->spans[i];
        struct span *last = work->spans + MAX(work->span_count - 1, 0);
        if (i == 0 || span.centre - last->centre > same) {
            last = &work->spans[work->span_count++];
            *last = span;
        } else {
            if (span.cell < last->cell) {
                const struct span later = *last;
                *last = span;
                span = later;
                axis->next_duplicate[last->cell] = span.cell;
            } else {
                axis->next_duplicate[span.cell] = axis->next_duplicate[last->cell];
                axis->next_duplicate[last->cell] = span.cell;
            }
            axis->duplicate_count++;
        }
        axis->interval_of[span.cell] = axis->interval_of[last->cell] = work->span_count - 1;
    }
    return EKMAN_OK;
}

/* Each cell must be the next after the one before, all in one direction. */
static ekman_status check_order(struct fault *fault, struct axis_work *work)
{
    const struct lonlat_axis *axis = work->axis;
    const int32_t *rank = axis->interval_of;
    work->descends =
        axis->count > 1 && (work->is_lon && work->span_count > 2
                                ? numbers_wrap(rank[1] - rank[0], work->span_count) != 1
                                : axis->centres[1] < axis->centres[0]);

    for (int32_t i = 1; i < axis->count; i++) {
        const int32_t next = rank[i - 1] + (work->descends ? -1 : 1);
        if (rank[i] == rank[i - 1] ||
            rank[i] != (work->is_lon ? numbers_wrap(next, work->span_count) : next)) {
            return FAIL(fault, EKMAN_ERROR_INPUT,
                        "the %s axis is out of order: %g follows %g at index %d", work->name,
                        axis->centres[i], axis->centres[i - 1], i);
        }
    }
    return EKMAN_OK;
}

/* From one span's centre to the next, round the circle. */
static double spacing_after(const struct axis_work *work, int32_t k)
{
    const int32_t count = work->span_count;
    const int32_t from = (int32_t)numbers_wrap(k, count);
    return from + 1 < count ? work->spans[from + 1].centre - work->spans[from].centre
                            : work->spans[0].centre + 360 - work->spans[from].centre;
}

/* Makes a region's spans begin at its west edge. Sets `closed` if the axis is global. */
static ekman_status start_at_west_edge(struct arena *arena, struct axis_work *work, bool *closed)
{
    const int32_t count = work->span_count;
    int32_t widest = count - 1;
    for (int32_t k = 0; k < count; k++) {
        widest = spacing_after(work, k) > spacing_after(work, widest) ? k : widest;
    }
    const double beside = MAX(spacing_after(work, widest - 1), spacing_after(work, widest + 1));
    *closed = spacing_after(work, widest) < CLOSING_GAP * beside;
    if (*closed || widest == count - 1) {
        return EKMAN_OK;
    }

    for (int32_t k = widest + 1; k < count; k++) {
        work->spans[k].centre -= 360;
        work->spans[k].key = sort_key_of(work->spans[k].centre);
    }
    return SORT(arena, work->spans, count);
}

/* Widens a span to one cell's bounds, if those are numbers on either side of its centre. */
static bool use_bounds(const struct axis_work *work, int32_t cell, const double *bounds,
                       struct span *span)
{
    const double centre = work->axis->centres[cell];
    double a = bounds[2 * (size_t)cell];
    double b = bounds[2 * (size_t)cell + 1];
    if (!(fabs(a) <= MAX_LON && fabs(b) <= MAX_LON)) {
        return false;
    }
    if (work->is_lon && !(MIN(a, b) < centre && centre < MAX(a, b)) && fabs(a - b) != 360) {
        a = trig_unwrap(a, centre);
        b = trig_unwrap(b, centre);
    }
    if (a == b || MIN(a, b) > centre + FLOAT_ROUNDING || MAX(a, b) < centre - FLOAT_ROUNDING) {
        return false;
    }

    const double shift = 360 * rint((span->centre - centre) / 360);
    span->low = MIN(span->low, MIN(a, b) + shift);
    span->high = MAX(span->high, MAX(a, b) + shift);
    return true;
}

/* Gives the spans the bounds that the caller passed. Those with invalid bounds are left empty. */
static void use_given_bounds(struct axis_work *work, const double *bounds)
{
    for (int32_t k = 0; k < work->span_count; k++) {
        struct span *span = &work->spans[k];
        span->low = INFINITY;
        span->high = -INFINITY;
        bool any = false;
        for (int32_t cell = span->cell; cell >= 0 && bounds != NULL;
             cell = work->axis->next_duplicate[cell]) {
            any |= use_bounds(work, cell, bounds, span);
        }
        work->axis->repaired_count += bounds != NULL && !any;
    }
    work->axis->inferred = bounds == NULL;
}

/* Whether the outer row, the southern for a `direction` of -1 and the northern for 1, is half as
 * tall as the evenly spaced others and ends on the pole, as in GEOS-Chem's grids. Its centre is
 * then a quarter of a spacing from the pole. */
static bool is_half_polar_box(const struct axis_work *work, int direction)
{
    if (work->is_lon || work->span_count < 3) {
        return false;
    }
    const struct span *outer = &work->spans[direction < 0 ? 0 : work->span_count - 1];
    const struct span *next = outer - direction;
    const double spacing = fabs(next->centre - (next - direction)->centre);
    return fabs(90 - direction * outer->centre - spacing / 4) < HALF_BOX_ROUNDING * spacing &&
           fabs(90 - direction * next->centre - spacing) < HALF_BOX_ROUNDING * spacing;
}

/* The edge before span k: half way between two centres, or half a spacing beyond the outer one. */
static double inferred_edge(const struct axis_work *work, int32_t k, bool is_closed)
{
    const struct span *spans = work->spans;
    const int32_t last = work->span_count - 1;
    if (k == 1 && is_half_polar_box(work, -1)) {
        return spans[1].centre - (spans[2].centre - spans[1].centre) / 2;
    }
    if (k == last && is_half_polar_box(work, 1)) {
        return spans[k - 1].centre + (spans[k - 1].centre - spans[k - 2].centre) / 2;
    }
    if (k > 0 && k <= last) {
        return (spans[k - 1].centre + spans[k].centre) / 2;
    }
    if (work->is_lon && is_closed) {
        return spans[0].centre - spacing_after(work, last) / 2 + (k == 0 ? 0 : 360);
    }
    const double outer = spans[k == 0 ? 0 : last].centre;
    const double outward = outer - spans[k == 0 ? 1 : last - 1].centre;
    const double pole = k == 0 ? -90 : 90;
    const bool reaches_pole = is_closed && fabs(pole - outer) < POLAR_REACH * fabs(outward);
    return reaches_pole ? pole : outer + outward / 2;
}

/* The edge of span k on one side, 0 or 1. Beside a gap it is as at the end of the axis. */
static double inferred_side(const struct axis_work *work, int32_t k, int side, bool is_closed)
{
    const struct span *spans = work->spans;
    const int32_t edge = k + side;
    if (edge >= 2 && edge + 1 < work->span_count) {
        const double beside[] = {spans[edge - 1].centre - spans[edge - 2].centre,
                                 spans[edge + 1].centre - spans[edge].centre};
        if (spans[edge].centre - spans[edge - 1].centre > GAP_STEP * MAX(beside[0], beside[1])) {
            return spans[k].centre + (side == 1 ? beside[0] : -beside[1]) / 2;
        }
    }
    return inferred_edge(work, edge, is_closed);
}

static ekman_status infer_bounds(struct arena *arena, struct axis_work *work, bool is_closed)
{
    const int32_t count = work->span_count;
    double *gaussian = NULL;
    if (work->axis->gaussian && work->axis->inferred) {
        TRY(ALLOCATE(arena, gaussian, 2 * count + 1));
        gauss_latitudes(count, gaussian + count + 1, gaussian);
    }

    for (int32_t k = 0; k < count; k++) {
        struct span *span = &work->spans[k];
        if (span->low < span->high) {
            continue;
        }
        if (count == 1) {
            return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT,
                        "a single %s needs bounds to make a cell", work->name);
        }
        span->low = gaussian != NULL ? gaussian[count - k] : inferred_side(work, k, 0, is_closed);
        span->high =
            gaussian != NULL ? gaussian[count - k - 1] : inferred_side(work, k, 1, is_closed);
    }
    arena_free(gaussian);
    return EKMAN_OK;
}

/* Makes `below` end where `above` begins, `shift` further on, unless a real gap lies between. */
static void join_spans(struct lonlat_axis *axis, struct span *below, struct span *above,
                       double shift)
{
    const double width = MIN(below->high - below->low, above->high - above->low);
    const double gap = above->low + shift - below->high;
    if (gap < -MIN(FLOAT_ROUNDING, width / 4)) {
        const double middle = below->high + gap / 2;
        above->low = CLAMP(middle, below->centre, above->centre + shift) - shift;
        axis->repaired_count++;
    }
    if (gap <= MIN(FLOAT_ROUNDING, width / 4)) {
        below->high = above->low + shift;
    }
}

static ekman_status make_intervals(struct arena *arena, const struct axis_work *work)
{
    struct lonlat_axis *axis = work->axis;
    struct span *spans = work->spans;
    const int32_t last = work->span_count - 1;
    for (int32_t k = 0; k < last; k++) {
        join_spans(axis, &spans[k], &spans[k + 1], 0);
    }
    if (work->is_lon) {
        join_spans(axis, &spans[last], &spans[0], 360);
        axis->closed = spans[last].high == spans[0].low + 360;
    } else {
        spans[0].low = spans[0].low < -90 + FLOAT_ROUNDING ? -90 : spans[0].low;
        spans[last].high = spans[last].high > 90 - FLOAT_ROUNDING ? 90 : spans[last].high;
    }

    double *edges;
    int32_t *cells;
    TRY(ALLOCATE(arena, edges, 2 * work->span_count + 1));
    TRY(ALLOCATE(arena, cells, 2 * work->span_count));
    int32_t count = 0;
    edges[0] = spans[0].low;
    for (int32_t k = 0; k <= last; k++) {
        if (spans[k].low > edges[count]) {
            cells[count] = INTERVALS_GAP;
            edges[++count] = spans[k].low;
        }
        for (int32_t cell = spans[k].cell; cell >= 0; cell = axis->next_duplicate[cell]) {
            axis->interval_of[cell] = count;
        }
        cells[count] = spans[k].cell;
        edges[++count] = spans[k].high;
    }
    if (work->is_lon && !axis->closed) {
        cells[count] = INTERVALS_GAP;
        edges[++count] = edges[0] + 360;
    }
    axis->intervals = (struct intervals){count, edges, cells, edges[0]};
    return EKMAN_OK;
}

static ekman_status finish(struct arena *arena, struct axis_work *work, const double *bounds,
                           bool is_closed)
{
    struct lonlat_axis *axis = work->axis;
    use_given_bounds(work, bounds);
    TRY(infer_bounds(arena, work, is_closed));
    TRY(make_intervals(arena, work));
    for (int32_t cell = 0; cell < axis->count; cell++) {
        const double *edges = &axis->intervals.edges[axis->interval_of[cell]];
        const double shift = 360 * rint((axis->centres[cell] - (edges[0] + edges[1]) / 2) / 360);
        axis->bounds[2 * (size_t)cell] = edges[work->descends ? 1 : 0] + shift;
        axis->bounds[2 * (size_t)cell + 1] = edges[work->descends ? 0 : 1] + shift;
    }
    arena_free(work->spans);
    return EKMAN_OK;
}

ekman_status lonlat_axis_create_lon(struct arena *arena, struct given_axis given,
                                    struct lonlat_axis *axis)
{
    struct axis_work work = {.axis = axis, .is_lon = true, .name = "longitude"};
    bool is_closed;
    TRY(start(arena, given.count, given.centres, &work));
    TRY(sort_cells(arena, &work));
    TRY(check_order(arena_fault(arena), &work));
    TRY(start_at_west_edge(arena, &work, &is_closed));
    return finish(arena, &work, given.bounds, is_closed);
}

ekman_status lonlat_axis_create_lat(struct arena *arena, struct given_axis given, bool is_closed,
                                    struct lonlat_axis *axis)
{
    struct axis_work work = {.axis = axis, .name = "latitude"};
    TRY(start(arena, given.count, given.centres, &work));
    TRY(sort_cells(arena, &work));
    TRY(check_order(arena_fault(arena), &work));
    axis->gaussian = gauss_matches(axis->count, axis->centres);
    return finish(arena, &work, given.bounds, is_closed);
}
