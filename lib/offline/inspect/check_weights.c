/* Checks a weight file. Each step measures one property, reports it, and notes any failure. */
#include "offline/inspect/check_weights.h"

#include <inttypes.h>
#include <string.h>

#include "comm/collective.h"
#include "io/weight_file/row_kind.h"
#include "offline/inspect/test_functions.h"
#include "plan/exchange.h"
#include "weights/flatten.h"

/* How far a sum of weights may be off. Ekman's own differ by rounding alone; other tools may store
 * single precision, or iterate. */
static const double OWN_TOLERANCE = 1e-10;
static const double FOREIGN_TOLERANCE = 1e-6;

/* This is in source spacings, and is twice what a stencil of neighbours needs. */
static const double INTERPOLATION_REACH = 4;

/* Points in clusters reach across the gaps of their network: up to this fraction of its extent, and
 * at most this many radians. */
static const double NETWORK_REACH = 0.25;
static const double MAX_NETWORK_REACH = 20 * TRIG_RADIANS;

/* Other tools' stencils reach further for a few targets: across a polar cap, or past a mask. */
static const double MAX_FAR_FRACTION = 0.05;

/* The most that the two forms of a higher order may differ: slivers magnify their rounding. */
static const double FORMS_TOLERANCE = 1e-6;

struct check {
    const ekman_job *job;
    struct weight_matrix map;
    double tolerance;
    bool by_area;
    bool interpolates;   /* neither this nor by_area holds if the method is unknown */
    bool routes;         /* as a runoff map does; then neither of those two holds */
    double *link_counts; /* by source */
    int64_t mapped;      /* the targets that have links */
    char *broken;        /* the failures so far, or null */
};

/* The cells that fail one test. */
struct failures {
    int64_t count;
    int64_t first; /* from 1, as in the file */
    double worst;  /* the largest deviation of any cell, failing or not */
};

/* Cells are tested in ascending order. A deviation that is NaN fails. */
static void test_cell(struct failures *failures, const struct matrix_side *side, int32_t cell,
                      double deviation, double tolerance)
{
    failures->worst = fmax(failures->worst, deviation);
    if (!(deviation <= tolerance) && failures->count++ == 0) {
        failures->first = distribution_index(side->cells, cell) + 1;
    }
}

static ekman_status combine(ekman_runtime *runtime, struct failures *failures)
{
    int64_t negated = failures->count > 0 ? -failures->first : -INT64_MAX;
    TRY(collective_max(runtime, &negated, 1));
    failures->first = -negated;
    TRY(collective_add(runtime, &failures->count, 1));
    return collective_max_real(runtime, &failures->worst, 1);
}

static ekman_status add_failure(struct check *check, const char *fault, enum weight_side side,
                                struct failures failures)
{
    if (failures.count == 0) {
        return EKMAN_OK;
    }
    return text_append(check->map.runtime->scratch, &check->broken,
                       "%s%s (%" PRId64 " %s%s, the first being %" PRId64 ")",
                       check->broken != NULL ? "; " : "", fault, failures.count,
                       weight_side_name(side), text_plural(failures.count), failures.first);
}

static void log_unchecked(const struct check *check, const char *what, const char *absent)
{
    JOB_SUMMARY(check->job, "not checked:   %s, as the file gives no %s", what, absent);
}

static void log_contents(const struct check *check)
{
    const struct weight_file *file = &check->map.file;
    JOB_SUMMARY(check->job, "layout:        %s%s", file->layout->name,
                file->is_own ? ", written by Ekman" : "");
    JOB_SUMMARY(check->job, "method:        %s",
                file->method != NULL ? file->method->name : "not stated");
    JOB_SUMMARY(check->job, "sizes:         %" PRId64 " sources, %" PRId64 " targets%s",
                file->sizes[WEIGHT_SOURCE], file->sizes[WEIGHT_TARGET],
                check->map.sizes_inferred ? " (the largest indices)" : "");
    JOB_SUMMARY(check->job, "links:         %" PRId64, file->link_count);
    if (check->map.sizes_inferred) {
        log_unchecked(check, "indices past the end of a grid", "sizes");
    }
    if (file->has_gradient_terms) {
        job_log(check->job, EKMAN_EVENT_WARNING,
                "only the first of each link's three weights is checked, and Ekman cannot apply "
                "the other two; for second order, use --method conservative2");
    }
}

static bool has_links(const struct rows *rows, int32_t row)
{
    return rows->starts[row + 1] > rows->starts[row];
}

/* Counts the targets with links, and the unmasked cells of each side that have none. */
static ekman_status count_unlinked(struct check *check)
{
    const struct weight_matrix *map = &check->map;
    const struct matrix_side *source = &map->sides[WEIGHT_SOURCE];
    const struct matrix_side *target = &map->sides[WEIGHT_TARGET];
    TRY(row_kind_count_links(&map->rows,
                             (const ekman_distribution *const[]){source->cells, target->cells},
                             map->runtime->scratch, &check->link_counts));

    int64_t counts[] = {0, 0, 0};
    for (int32_t row = 0; row < map->rows.count; row++) {
        counts[0] += has_links(&map->rows, row);
        counts[1] += !has_links(&map->rows, row) && !matrix_side_is_masked(target, row);
    }
    for (int32_t cell = 0; cell < source->cells->count; cell++) {
        counts[2] += check->link_counts[cell] == 0 && !matrix_side_is_masked(source, cell);
    }
    TRY(collective_add(map->runtime, counts, 3));
    check->mapped = counts[0];
    JOB_SUMMARY(check->job, "unmapped:      %" PRId64 " unmasked target%s", counts[1],
                text_plural(counts[1]));
    JOB_SUMMARY(check->job, "unused:        %" PRId64 " unmasked source%s", counts[2],
                text_plural(counts[2]));
    return EKMAN_OK;
}

/* What a row should sum to, or NaN if nothing says. Other tools' fractions are only trusted for
 * areas, and not on masked cells. */
static double expected_sum(const struct check *check, int32_t row)
{
    const struct matrix_side *target = &check->map.sides[WEIGHT_TARGET];
    const bool linked = has_links(&check->map.rows, row);
    if (check->interpolates && linked) {
        return 1;
    }
    const bool trusted = check->by_area || (check->interpolates && check->map.file.is_own);
    return trusted && target->fractions != NULL && (linked || !matrix_side_is_masked(target, row))
               ? target->fractions[row]
               : (double)NAN;
}

static ekman_status check_rows(struct check *check)
{
    ekman_runtime *runtime = check->map.runtime;
    const struct rows *rows = &check->map.rows;
    const struct matrix_side *target = &check->map.sides[WEIGHT_TARGET];
    struct failures wrong = {0};
    struct failures overfull = {0};
    double extremes[] = {-HUGE_VAL, -HUGE_VAL};
    for (int32_t row = 0; row < rows->count; row++) {
        double sum = 0;
        for (int64_t link = rows->starts[row]; link < rows->starts[row + 1]; link++) {
            sum += rows->weights[link];
        }
        const double expected = expected_sum(check, row);
        test_cell(&wrong, target, row, isnan(expected) ? 0 : fabs(sum - expected),
                  check->tolerance);
        test_cell(&overfull, target, row, sum - 1, FOREIGN_TOLERANCE);
        if (has_links(rows, row)) {
            extremes[0] = MAX(extremes[0], -sum);
            extremes[1] = MAX(extremes[1], sum);
        }
    }
    TRY(combine(runtime, &wrong));
    TRY(combine(runtime, &overfull));
    TRY(collective_max_real(runtime, extremes, 2));

    JOB_SUMMARY(check->job, "row sums:      %.12g to %.12g; %" PRId64 " above 1", -extremes[0],
                extremes[1], overfull.count);
    if (check->map.weights->rule == EKMAN_RULE_SUM) {
        JOB_SUMMARY(check->job, "rows:          sums, as in a runoff map; they are not normalised");
    }
    if (check->routes || (check->map.file.is_own && check->map.weights->rule == EKMAN_RULE_SUM)) {
        return EKMAN_OK;
    }
    if (check->interpolates || (check->by_area && target->fractions != NULL)) {
        JOB_SUMMARY(check->job, "consistency:   rows are within %.1e of %s", wrong.worst,
                    check->by_area ? "the targets' fractions" : "1");
    } else {
        log_unchecked(check, "rows that sum to less than 1",
                      check->by_area ? "fractions" : "method");
    }
    TRY(add_failure(check,
                    check->by_area ? "row sums disagree with the declared fractions"
                                   : "rows do not sum to 1",
                    WEIGHT_TARGET, wrong));
    return (double)overfull.count > WEIGHT_MAX_OVERFULL * (double)check->mapped
               ? add_failure(check, "many rows sum to more than 1", WEIGHT_TARGET, overfull)
               : EKMAN_OK;
}

/* Each source of a runoff map that has links must deliver all that it holds. */
static ekman_status check_delivery(struct check *check)
{
    const struct weight_matrix *map = &check->map;
    const struct matrix_side *source = &map->sides[WEIGHT_SOURCE];
    const struct matrix_side *target = &map->sides[WEIGHT_TARGET];
    const bool per_area = map->kind == ROW_KIND_INTEGRAL;
    const double *const areas[] = {source->areas, target->areas};
    if (per_area && (source->areas == NULL || target->areas == NULL)) {
        log_unchecked(check, "conservation", "areas");
        return EKMAN_OK;
    }

    double *shares;
    struct failures wrong = {0};
    TRY(row_kind_delivered(&map->rows,
                           (const ekman_distribution *const[]){source->cells, target->cells},
                           per_area ? areas : NULL, map->runtime->scratch, &shares));
    for (int32_t cell = 0; cell < source->cells->count; cell++) {
        if (check->link_counts[cell] > 0) {
            const double declared = source->fractions != NULL ? source->fractions[cell] : 1;
            test_cell(&wrong, source, cell,
                      fmin(fabs(shares[cell] - 1), fabs(shares[cell] - declared)),
                      check->tolerance);
        }
    }
    TRY(combine(map->runtime, &wrong));
    JOB_SUMMARY(check->job, "conservation:  each linked source's %s is delivered to within %.1e",
                per_area ? "value times its area" : "value", wrong.worst);
    return add_failure(check,
                       "it does not conserve, as sources deliver more or less than they hold",
                       WEIGHT_SOURCE, wrong);
}

/* The area that a source gives its targets must be the declared fraction of its own area. */
static ekman_status check_columns(struct check *check)
{
    ekman_runtime *runtime = check->map.runtime;
    const struct matrix_side *source = &check->map.sides[WEIGHT_SOURCE];
    const struct matrix_side *target = &check->map.sides[WEIGHT_TARGET];
    if (check->interpolates) {
        JOB_SUMMARY(check->job, "conservation:  not promised by this method");
        return EKMAN_OK;
    }
    if (!check->by_area || source->areas == NULL || target->areas == NULL ||
        source->fractions == NULL) {
        log_unchecked(check, "conservation", check->by_area ? "areas or fractions" : "method");
        return EKMAN_OK;
    }

    double *column_sums;
    double *counted_areas;
    struct failures wrong = {0};
    struct exact_sum sums[2] = {0}; /* the area gained, and the area declared */
    TRY(ALLOCATE(runtime->scratch, column_sums, source->cells->count));
    TRY(ALLOCATE(runtime->scratch, counted_areas, target->cells->count));
    for (int32_t cell = 0; cell < target->cells->count; cell++) {
        const bool is_duplicate = target->duplicates != NULL && target->duplicates[cell] != 0;
        counted_areas[cell] = is_duplicate ? 0 : target->areas[cell];
    }
    TRY(flatten_column_sums(&check->map.rows, target->cells, counted_areas, source->cells,
                            column_sums));
    for (int32_t cell = 0; cell < source->cells->count; cell++) {
        const double area = source->areas[cell];
        if (column_sums[cell] != 0 || (area > 0 && !matrix_side_is_masked(source, cell))) {
            const double declared = area * source->fractions[cell];
            test_cell(&wrong, source, cell, fabs((column_sums[cell] - declared) / area),
                      check->tolerance);
            exact_sum_add(&sums[0], column_sums[cell] - declared);
            exact_sum_add(&sums[1], declared);
        }
    }
    TRY(combine(runtime, &wrong));
    TRY(collective_sum(runtime, sums, 2));
    JOB_SUMMARY(
        check->job,
        "conservation:  columns are within %.1e of the sources' fractions; global error %.1e",
        wrong.worst, exact_sum_value(sums[0]) / exact_sum_value(sums[1]));
    return add_failure(check,
                       "it does not conserve, as column sums disagree with the declared fractions",
                       WEIGHT_SOURCE, wrong);
}

static ekman_status check_signs(struct check *check)
{
    const struct weight_matrix *map = &check->map;
    struct failures negative = {0};
    int64_t count = 0;
    for (int32_t row = 0; row < map->rows.count; row++) {
        double min = 0;
        for (int64_t link = map->rows.starts[row]; link < map->rows.starts[row + 1]; link++) {
            min = MIN(min, map->rows.weights[link]);
            count += map->rows.weights[link] < 0;
        }
        test_cell(&negative, &map->sides[WEIGHT_TARGET], row, -min, check->tolerance);
    }
    TRY(combine(map->runtime, &negative));
    TRY(collective_add(map->runtime, &count, 1));

    if (count == 0) {
        JOB_SUMMARY(check->job, "negative:      none");
    } else {
        JOB_SUMMARY(check->job, "negative:      %" PRId64 " weight%s, down to %.3g", count,
                    text_plural(count), -negative.worst);
    }
    return (check->routes || map->file.method != NULL) && !map->file.may_be_negative
               ? add_failure(check, "weights are negative", WEIGHT_TARGET, negative)
               : EKMAN_OK;
}

/* The longest chord that a link between two cells can have. */
static double link_limit(const struct check *check, struct disc source, struct disc target)
{
    const struct matrix_side *sides = check->map.sides;
    const double stencil = INTERPOLATION_REACH * fmax(source.radius, sides[WEIGHT_SOURCE].spacing);
    if (!check->by_area && check->map.file.is_own && source.radius == 0) {
        return fmax(stencil, fmin(NETWORK_REACH * sides[WEIGHT_SOURCE].extent, MAX_NETWORK_REACH));
    }
    if (!check->by_area) {
        return stencil;
    }
    const bool overlaps = source.radius > 0 && !check->map.file.may_be_negative;
    return (overlaps ? DISC_OVERLAP_REACH * source.radius : stencil) +
           (target.radius > 0 ? DISC_OVERLAP_REACH * target.radius
                              : INTERPOLATION_REACH * sides[WEIGHT_TARGET].spacing);
}

static bool is_bilinear(const struct check *check)
{
    return strcmp(check->map.file.method->name, "bilinear") == 0;
}

/* Scrambled indices leave the sums of an interpolation as they were, but not its distances. */
static ekman_status check_distances(struct check *check)
{
    const struct weight_matrix *map = &check->map;
    const struct rows *rows = &map->rows;
    const struct matrix_side *source = &map->sides[WEIGHT_SOURCE];
    const struct matrix_side *target = &map->sides[WEIGHT_TARGET];
    struct disc *linked;
    TRY(ALLOCATE(map->runtime->scratch, linked, rows->starts[rows->count]));
    TRY(exchange_fetch(source->cells, (const double *)source->discs,
                       sizeof *linked / sizeof(double), rows->sources, rows->starts[rows->count],
                       (double *)linked));

    struct failures far = {0};
    for (int32_t row = 0; row < rows->count; row++) {
        const struct disc here = target->discs[row];
        double excess = 0;
        for (int64_t link = rows->starts[row]; link < rows->starts[row + 1]; link++) {
            if (fabs(rows->weights[link]) > check->tolerance) {
                excess = fmax(excess, vector_distance(linked[link].centre, here.centre) -
                                          link_limit(check, linked[link], here));
            }
        }
        test_cell(&far, target, row, excess, 0);
    }
    arena_free(linked);
    TRY(combine(map->runtime, &far));

    JOB_SUMMARY(check->job, "far links:     at %" PRId64 " target%s", far.count,
                text_plural(far.count));
    const bool is_strict = check->by_area || (map->file.is_own && is_bilinear(check));
    return is_strict || (double)far.count > MAX_FAR_FRACTION * (double)check->mapped
               ? add_failure(check, "links join cells that are far apart", WEIGHT_TARGET, far)
               : EKMAN_OK;
}

static ekman_status check_accuracy(struct check *check)
{
    struct test_function_errors errors;
    TRY(test_function_measure(&check->map, &errors));
    for (int field = 0; field < TEST_FUNCTION_COUNT; field++) {
        const struct test_function_error *error = &errors.fields[field];
        JOB_SUMMARY(check->job, "error:         %-7s L1 %.3e  L2 %.3e  max %.3e",
                    TEST_FUNCTION_NAMES[field], error->l1, error->l2, error->max);
    }
    if (errors.between_forms <= FORMS_TOLERANCE) {
        return EKMAN_OK;
    }
    return text_append(check->map.runtime->scratch, &check->broken,
                       "%sits matrix and its %s give results that differ by %.1e",
                       check->broken != NULL ? "; " : "", WEIGHT_OWN_LINKS.weights,
                       errors.between_forms);
}

static ekman_status check_geometry(struct check *check)
{
    const struct weight_matrix *map = &check->map;
    if (map->sides[WEIGHT_SOURCE].discs == NULL || map->sides[WEIGHT_TARGET].discs == NULL) {
        log_unchecked(check, "far links and accuracy", "coordinates");
        return EKMAN_OK;
    }
    if (map->file.method == NULL) {
        log_unchecked(check, "far links", "method");
    } else if (check->by_area || map->file.is_own || is_bilinear(check)) {
        TRY(check_distances(check));
    } else {
        JOB_SUMMARY(check->job,
                    "not checked:   far links, as other tools extrapolate with this method");
    }
    return check_accuracy(check);
}

ekman_status check_weights(const ekman_job *job, const char *path)
{
    struct fault *fault = &job->runtime->fault;
    struct check check = {.job = job};
    TRY(weight_matrix_open(job->runtime, path, &check.map));
    const struct weight_file *file = &check.map.file;
    check.tolerance = file->is_own ? OWN_TOLERANCE : FOREIGN_TOLERANCE;
    log_contents(&check);

    if (file->link_count > 0) {
        TRY(weight_matrix_read(&check.map));
        TRY(count_unlinked(&check));
    }
    if (check.mapped == 0) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "the map is broken: it has no links");
    }
    check.routes = check.map.kind == ROW_KIND_INTEGRAL || check.map.kind == ROW_KIND_TOTAL;
    check.by_area = !check.routes && file->method != NULL && file->method->by_area;
    check.interpolates = !check.routes && file->method != NULL && !file->method->by_area;
    TRY(check_rows(&check));
    TRY(check.routes ? check_delivery(&check) : check_columns(&check));
    TRY(check_signs(&check));
    if (!check.routes) {
        TRY(check_geometry(&check));
    }
    if (check.broken != NULL) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "the map is broken: %s", check.broken);
    }
    JOB_SUMMARY(job, "verdict:       no fault found");
    return EKMAN_OK;
}
