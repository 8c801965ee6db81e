/* Checking an axis, finding its bounds, and laying its cells end to end. */
#include "grid/cells/lonlat_axis.h"

#include <inttypes.h>

#include "base/sort.h"
#include "grid/cells/gauss.h"
#include "sphere/trig.h"

/* Degrees by which two values may differ and mean the same: floats near 360 are 3e-5 apart. */
static const double FLOAT_ROUNDING = 1e-4;

/* Longitudes beyond this are fill values, not a matter of range. */
static const double WILDEST_LON = 1080;

/* The gap between the last cell and the first, in local spacings, below which the circle closes. */
static const double CLOSING_GAP = 1.5;

/* A step this many times as long as both of those beside it is a gap between two subsets. */
static const double GAP_STEP = 5;

/* The distance from the outer row to the pole, in local spacings, below which it reaches there.
 * Evenly spaced rows that leave out the pole's own have 1; Gaussian ones have 0.77. */
static const double POLAR_REACH = 0.9;

/* A distinct cell. Spans ascend, and those of longitude are moved by whole turns to do so. */
struct span {
    uint64_t key;
    int32_t cell;
    double centre;
    double low;
    double high;
};

struct dimension_roles {
    struct lonlat_axis *axis;
    bool is_lon;
    struct span *spans;
    int32_t span_count;
};

static ekman_status start(struct arena *arena, int64_t count, const double *centres,
                          struct dimension_roles *layout)
{
    struct fault *fault = arena_fault(arena);
    const char *name = layout->is_lon ? "longitude" : "latitude";
    if (count < 1 || count > LONLAT_AXIS_MAX_CELLS) {
        return FAIL(fault, count < 1 ? EKMAN_ERROR_INPUT : EKMAN_ERROR_LIMIT,
                    "the %s axis has %" PRId64 " cells, and must have from 1 to %d", name, count,
                    LONLAT_AXIS_MAX_CELLS);
    }
    for (int64_t i = 0; i < count; i++) {
        if (!(fabs(centres[i]) <= (layout->is_lon ? WILDEST_LON : 90 + FLOAT_ROUNDING))) {
            return FAIL(fault, EKMAN_ERROR_INPUT, "%s %g, at index %" PRId64 ", is impossible",
                        name, centres[i], i);
        }
    }

    struct lonlat_axis *axis = layout->axis;
    *axis = (struct lonlat_axis){.count = (int32_t)count};
    TRY(DUPLICATE(arena, axis->centres, centres, count));
    TRY(ALLOCATE(arena, axis->bounds, 2 * count));
    TRY(ALLOCATE(arena, axis->interval_of, count));
    TRY(ALLOCATE(arena, axis->next_duplicate, count));
    TRY(ALLOCATE(arena, layout->spans, count));
    for (int32_t i = 0; i < count; i++) {
        axis->centres[i] = layout->is_lon ? centres[i] : CLAMP(centres[i], -90, 90);
        axis->next_duplicate[i] = -1;
    }
    return EKMAN_OK;
}

static double step_at(const struct dimension_roles *layout, int32_t i)
{
    const double step = layout->axis->centres[i + 1] - layout->axis->centres[i];
    return layout->is_lon ? trig_unwrap(step, 0) : step;
}

/* Sorts the cells, and chains those that coincide to the first of them. */
static ekman_status sort_cells(struct arena *arena, struct dimension_roles *layout)
{
    struct lonlat_axis *axis = layout->axis;
    double same = FLOAT_ROUNDING;
    for (int32_t i = 0; i + 1 < axis->count; i++) {
        same = MIN(same, fabs(step_at(layout, i)) / 4);
    }

    /* The circle is cut just west of the lowest longitude, so that twins stay together. */
    double lowest = axis->centres[0];
    for (int32_t i = 0; i < axis->count; i++) {
        lowest = MIN(lowest, axis->centres[i]);
    }
    for (int32_t i = 0; i < axis->count; i++) {
        const double turns = layout->is_lon ? floor((axis->centres[i] - lowest + same) / 360) : 0;
        const double centre = axis->centres[i] - 360 * turns;
        layout->spans[i] = (struct span){.key = sort_key_of(centre), .cell = i, .centre = centre};
    }
    TRY(SORT(arena, layout->spans, axis->count));

    for (int32_t i = 0; i < axis->count; i++) {
        struct span span = layout->spans[i];
        struct span *last = layout->spans + MAX(layout->span_count - 1, 0);
        if (i == 0 || span.centre - last->centre > same) {
            last = &layout->spans[layout->span_count++];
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
        axis->interval_of[span.cell] = axis->interval_of[last->cell] = layout->span_count - 1;
    }
    return EKMAN_OK;
}

/* Each cell must be the next after the one before, all in one direction. */
static ekman_status check_order(struct fault *fault, const struct dimension_roles *layout,
                                bool *descends)
{
    const struct lonlat_axis *axis = layout->axis;
    const int32_t *rank = axis->interval_of;
    *descends = axis->count > 1 && (layout->is_lon && layout->span_count > 2
                                        ? numbers_wrap(rank[1] - rank[0], layout->span_count) != 1
                                        : axis->centres[1] < axis->centres[0]);

    for (int32_t i = 1; i < axis->count; i++) {
        const int32_t next = rank[i - 1] + (*descends ? -1 : 1);
        if (rank[i] == rank[i - 1] ||
            rank[i] != (layout->is_lon ? numbers_wrap(next, layout->span_count) : next)) {
            return FAIL(fault, EKMAN_ERROR_INPUT,
                        "the %s axis is out of order: %g follows %g at index %d",
                        layout->is_lon ? "longitude" : "latitude", axis->centres[i],
                        axis->centres[i - 1], i);
        }
    }
    return EKMAN_OK;
}

/* From one span's centre to the next, round the circle. */
static double spacing_after(const struct dimension_roles *layout, int32_t k)
{
    const int32_t count = layout->span_count;
    const int32_t from = (int32_t)numbers_wrap(k, count);
    return from + 1 < count ? layout->spans[from + 1].centre - layout->spans[from].centre
                            : layout->spans[0].centre + 360 - layout->spans[from].centre;
}

/* Makes the spans begin after the outside of a region, and tells whether there is none. */
static ekman_status start_after_outside(struct arena *arena, struct dimension_roles *layout,
                                        bool *closed)
{
    const int32_t count = layout->span_count;
    int32_t widest = count - 1;
    for (int32_t k = 0; k < count; k++) {
        widest = spacing_after(layout, k) > spacing_after(layout, widest) ? k : widest;
    }
    const double beside = MAX(spacing_after(layout, widest - 1), spacing_after(layout, widest + 1));
    *closed = spacing_after(layout, widest) < CLOSING_GAP * beside;
    if (*closed || widest == count - 1) {
        return EKMAN_OK;
    }

    for (int32_t k = widest + 1; k < count; k++) {
        layout->spans[k].centre -= 360;
        layout->spans[k].key = sort_key_of(layout->spans[k].centre);
    }
    return SORT(arena, layout->spans, count);
}

/* Widens a span to one cell's bounds, if those are numbers on either side of its centre. */
static bool take_bounds(const struct dimension_roles *layout, int32_t cell, const double *bounds,
                        struct span *span)
{
    const double centre = layout->axis->centres[cell];
    double a = bounds[2 * (size_t)cell];
    double b = bounds[2 * (size_t)cell + 1];
    if (!(fabs(a) <= WILDEST_LON && fabs(b) <= WILDEST_LON)) {
        return false;
    }
    if (layout->is_lon && !(MIN(a, b) < centre && centre < MAX(a, b)) && fabs(a - b) != 360) {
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

/* Gives the spans the bounds that the caller passed. Those with junk are left empty. */
static void take_all_bounds(struct dimension_roles *layout, const double *bounds)
{
    for (int32_t k = 0; k < layout->span_count; k++) {
        struct span *span = &layout->spans[k];
        span->low = INFINITY;
        span->high = -INFINITY;
        bool any = false;
        for (int32_t cell = span->cell; cell >= 0 && bounds != NULL;
             cell = layout->axis->next_duplicate[cell]) {
            any |= take_bounds(layout, cell, bounds, span);
        }
        layout->axis->repaired_count += bounds != NULL && !any;
    }
    layout->axis->inferred = bounds == NULL;
}

/* Half way to the next centre, or as far beyond the outer one as the bound before it. */
static double inferred_edge(const struct dimension_roles *layout, int32_t k, bool round)
{
    const struct span *spans = layout->spans;
    const int32_t last = layout->span_count - 1;
    if (k > 0 && k <= last) {
        return (spans[k - 1].centre + spans[k].centre) / 2;
    }
    if (layout->is_lon && round) {
        return spans[0].centre - spacing_after(layout, last) / 2 + (k == 0 ? 0 : 360);
    }
    const double outer = spans[k == 0 ? 0 : last].centre;
    const double outward = outer - spans[k == 0 ? 1 : last - 1].centre;
    const double pole = k == 0 ? -90 : 90;
    const bool reaches_pole = round && fabs(pole - outer) < POLAR_REACH * fabs(outward);
    return reaches_pole ? pole : outer + outward / 2;
}

/* The edge of span k on one side, 0 or 1. Beside a gap it is as at the end of the axis. */
static double inferred_side(const struct dimension_roles *layout, int32_t k, int side, bool round)
{
    const struct span *spans = layout->spans;
    const int32_t edge = k + side;
    if (edge >= 2 && edge + 1 < layout->span_count) {
        const double beside[] = {spans[edge - 1].centre - spans[edge - 2].centre,
                                 spans[edge + 1].centre - spans[edge].centre};
        if (spans[edge].centre - spans[edge - 1].centre > GAP_STEP * MAX(beside[0], beside[1])) {
            return spans[k].centre + (side == 1 ? beside[0] : -beside[1]) / 2;
        }
    }
    return inferred_edge(layout, edge, round);
}

static ekman_status infer_bounds(struct arena *arena, struct dimension_roles *layout, bool round)
{
    const int32_t count = layout->span_count;
    double *gaussian = NULL;
    if (layout->axis->gaussian && layout->axis->inferred) {
        TRY(ALLOCATE(arena, gaussian, 2 * count + 1));
        gauss_latitudes(count, gaussian + count + 1, gaussian);
    }

    for (int32_t k = 0; k < count; k++) {
        struct span *span = &layout->spans[k];
        if (span->low < span->high) {
            continue;
        }
        if (count == 1) {
            return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT,
                        "a single %s needs bounds to make a cell",
                        layout->is_lon ? "longitude" : "latitude");
        }
        span->low = gaussian != NULL ? gaussian[count - k] : inferred_side(layout, k, 0, round);
        span->high =
            gaussian != NULL ? gaussian[count - k - 1] : inferred_side(layout, k, 1, round);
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

static ekman_status make_intervals(struct arena *arena, const struct dimension_roles *layout)
{
    struct lonlat_axis *axis = layout->axis;
    struct span *spans = layout->spans;
    const int32_t last = layout->span_count - 1;
    for (int32_t k = 0; k < last; k++) {
        join_spans(axis, &spans[k], &spans[k + 1], 0);
    }
    if (layout->is_lon) {
        join_spans(axis, &spans[last], &spans[0], 360);
        axis->closed = spans[last].high == spans[0].low + 360;
    } else {
        spans[0].low = spans[0].low < -90 + FLOAT_ROUNDING ? -90 : spans[0].low;
        spans[last].high = spans[last].high > 90 - FLOAT_ROUNDING ? 90 : spans[last].high;
    }

    double *edges;
    int32_t *cells;
    TRY(ALLOCATE(arena, edges, 2 * layout->span_count + 1));
    TRY(ALLOCATE(arena, cells, 2 * layout->span_count));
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
    if (layout->is_lon && !axis->closed) {
        cells[count] = INTERVALS_GAP;
        edges[++count] = edges[0] + 360;
    }
    axis->intervals = (struct intervals){count, edges, cells, edges[0]};
    return EKMAN_OK;
}

static ekman_status finish(struct arena *arena, const struct dimension_roles *layout, bool descends)
{
    struct lonlat_axis *axis = layout->axis;
    TRY(make_intervals(arena, layout));
    for (int32_t cell = 0; cell < axis->count; cell++) {
        const double *edges = &axis->intervals.edges[axis->interval_of[cell]];
        const double shift = 360 * rint((axis->centres[cell] - (edges[0] + edges[1]) / 2) / 360);
        axis->bounds[2 * (size_t)cell] = edges[descends ? 1 : 0] + shift;
        axis->bounds[2 * (size_t)cell + 1] = edges[descends ? 0 : 1] + shift;
    }
    arena_free(layout->spans);
    return EKMAN_OK;
}

ekman_status lonlat_axis_create_lon(struct arena *arena, int64_t count, const double *centres,
                                    const double *bounds, struct lonlat_axis *axis)
{
    struct dimension_roles layout = {.axis = axis, .is_lon = true};
    bool descends;
    bool round;
    TRY(start(arena, count, centres, &layout));
    TRY(sort_cells(arena, &layout));
    TRY(check_order(arena_fault(arena), &layout, &descends));
    TRY(start_after_outside(arena, &layout, &round));
    take_all_bounds(&layout, bounds);
    TRY(infer_bounds(arena, &layout, round));
    return finish(arena, &layout, descends);
}

ekman_status lonlat_axis_create_lat(struct arena *arena, int64_t count, const double *centres,
                                    const double *bounds, bool round, struct lonlat_axis *axis)
{
    struct dimension_roles layout = {.axis = axis, .is_lon = false};
    bool descends;
    TRY(start(arena, count, centres, &layout));
    TRY(sort_cells(arena, &layout));
    TRY(check_order(arena_fault(arena), &layout, &descends));
    axis->gaussian = gauss_matches(axis->count, axis->centres);
    take_all_bounds(&layout, bounds);
    TRY(infer_bounds(arena, &layout, round));
    return finish(arena, &layout, descends);
}
