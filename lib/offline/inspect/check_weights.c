/* Each step measures one property of the map, reports it, and notes what is broken. */
#include "offline/inspect/check_weights.h"

#include <inttypes.h>
#include <string.h>

#include "comm/collective.h"
#include "offline/inspect/test_functions.h"
#include "plan/exchange.h"
#include "weights/flatten.h"

/* How far a sum of weights may be off. Ekman's own differ by rounding alone; other tools may store
 * single precision, or iterate. */
static const double OWN_TOLERANCE = 1e-10;
static const double FOREIGN_TOLERANCE = 1e-6;

/* Overlapping source cells, as in a halo, lift a few rows above 1. This share is too many. */
static const double MAX_OVERFULL_SHARE = 0.1;

/* Cells that overlap are no further apart than their radii together; curved edges add a little. */
static const double OVERLAP_REACH = 1.5;

/* In source spacings: twice what a stencil of neighbours needs. */
static const double STENCIL_REACH = 4;

/* Other tools' stencils reach further for a few targets: across a polar cap, or past a mask. */
static const double MAX_FAR_SHARE = 0.05;

/* Between the two forms of a higher order, on fields near 1. Slivers magnify their rounding. */
static const double FORMS_TOLERANCE = 1e-6;

struct audit {
    const ekman_job *job;
    struct weight_matrix map;
    double tolerance;
    bool by_area;
    bool interpolates; /* neither holds if the method is unknown */
    int64_t mapped;    /* the targets that have links */
    char *broken;      /* what is, or null */
};

/* The cells that fail one test. */
struct offenders {
    int64_t count;
    int64_t first; /* from 1, as in the file */
    double worst;  /* the largest deviation of any cell, failing or not */
};

/* Cells are offered in ascending order. A deviation that is NaN fails. */
static void offer(struct offenders *offenders, const struct matrix_side *side, int32_t cell,
                  double deviation, double tolerance)
{
    offenders->worst = fmax(offenders->worst, deviation);
    if (!(deviation <= tolerance) && offenders->count++ == 0) {
        offenders->first = distribution_index(side->cells, cell) + 1;
    }
}

static ekman_status combine(ekman_runtime *runtime, struct offenders *offenders)
{
    int64_t negated = offenders->count > 0 ? -offenders->first : -INT64_MAX;
    TRY(collective_max(runtime, &negated, 1));
    offenders->first = -negated;
    TRY(collective_add(runtime, &offenders->count, 1));
    return collective_max_real(runtime, &offenders->worst, 1);
}

static ekman_status condemn(struct audit *audit, const char *fault, enum weight_side side,
                            struct offenders offenders)
{
    return offenders.count == 0
               ? EKMAN_OK
               : text_append(audit->map.runtime->scratch, &audit->broken,
                             "%s%s (%" PRId64 " %s%s, the first being %" PRId64 ")",
                             audit->broken != NULL ? "; " : "", fault, offenders.count,
                             weight_side_name(side), text_plural(offenders.count), offenders.first);
}

static void log_unchecked(const struct audit *audit, const char *what, const char *lacking)
{
    job_log(audit->job, EKMAN_EVENT_SUMMARY, "not checked:   %s, as the file gives no %s", what,
            lacking);
}

static void log_contents(const struct audit *audit)
{
    const struct weight_file *file = &audit->map.file;
    job_log(audit->job, EKMAN_EVENT_SUMMARY, "layout:        %s%s", file->layout->name,
            file->is_own ? ", written by Ekman" : "");
    job_log(audit->job, EKMAN_EVENT_SUMMARY, "method:        %s",
            file->method != NULL ? file->method->name : "not stated");
    job_log(audit->job, EKMAN_EVENT_SUMMARY,
            "sizes:         %" PRId64 " sources, %" PRId64 " targets%s", file->sizes[WEIGHT_SOURCE],
            file->sizes[WEIGHT_TARGET], audit->map.sizes_inferred ? " (the largest indices)" : "");
    job_log(audit->job, EKMAN_EVENT_SUMMARY, "links:         %" PRId64, file->link_count);
    if (audit->map.sizes_inferred) {
        log_unchecked(audit, "indices past the end of a grid", "sizes");
    }
    if (file->caveat != NULL) {
        job_log(audit->job, EKMAN_EVENT_WARNING, "%s", file->caveat);
    }
}

static bool has_links(const struct rows *rows, int32_t row)
{
    return rows->starts[row + 1] > rows->starts[row];
}

/* Counts the targets with links, and the unmasked cells of each side that have none. */
static ekman_status check_reach(struct audit *audit)
{
    const struct weight_matrix *map = &audit->map;
    const struct matrix_side *source = &map->sides[WEIGHT_SOURCE];
    const struct matrix_side *target = &map->sides[WEIGHT_TARGET];
    const int64_t link_count = map->rows.starts[map->rows.count];
    struct arena *scratch;
    struct rows pattern = map->rows;
    double *ones;
    double *uses;
    TRY(arena_create(map->runtime->scratch, &scratch));
    TRY(ALLOCATE(scratch, ones, MAX(link_count, pattern.count)));
    TRY(ALLOCATE(scratch, uses, source->cells->count));
    for (int64_t i = 0; i < MAX(link_count, pattern.count); i++) {
        ones[i] = 1;
    }
    pattern.weights = ones;
    TRY(flatten_column_sums(&pattern, target->cells, ones, source->cells, uses));

    int64_t counts[] = {0, 0, 0};
    for (int32_t row = 0; row < pattern.count; row++) {
        counts[0] += has_links(&pattern, row);
        counts[1] += !has_links(&pattern, row) && !matrix_side_is_masked(target, row);
    }
    for (int32_t cell = 0; cell < source->cells->count; cell++) {
        counts[2] += uses[cell] == 0 && !matrix_side_is_masked(source, cell);
    }
    arena_destroy(scratch);
    TRY(collective_add(map->runtime, counts, 3));
    audit->mapped = counts[0];
    job_log(audit->job, EKMAN_EVENT_SUMMARY, "unmapped:      %" PRId64 " unmasked target%s",
            counts[1], text_plural(counts[1]));
    job_log(audit->job, EKMAN_EVENT_SUMMARY, "unused:        %" PRId64 " unmasked source%s",
            counts[2], text_plural(counts[2]));
    return EKMAN_OK;
}

/* What a row should sum to, or NaN if nothing says. Other tools' fractions are only trusted for
 * areas, and not on masked cells. */
static double expected_sum(const struct audit *audit, int32_t row)
{
    const struct matrix_side *target = &audit->map.sides[WEIGHT_TARGET];
    const bool linked = has_links(&audit->map.rows, row);
    if (audit->interpolates && linked) {
        return 1;
    }
    const bool trusted = audit->by_area || (audit->interpolates && audit->map.file.is_own);
    return trusted && target->fractions != NULL && (linked || !matrix_side_is_masked(target, row))
               ? target->fractions[row]
               : (double)NAN;
}

static ekman_status check_rows(struct audit *audit)
{
    ekman_runtime *runtime = audit->map.runtime;
    const struct rows *rows = &audit->map.rows;
    const struct matrix_side *target = &audit->map.sides[WEIGHT_TARGET];
    struct offenders wrong = {0};
    struct offenders overfull = {0};
    double extremes[] = {-HUGE_VAL, -HUGE_VAL};
    for (int32_t row = 0; row < rows->count; row++) {
        double sum = 0;
        for (int64_t link = rows->starts[row]; link < rows->starts[row + 1]; link++) {
            sum += rows->weights[link];
        }
        const double expected = expected_sum(audit, row);
        offer(&wrong, target, row, isnan(expected) ? 0 : fabs(sum - expected), audit->tolerance);
        offer(&overfull, target, row, sum - 1, FOREIGN_TOLERANCE);
        if (has_links(rows, row)) {
            extremes[0] = MAX(extremes[0], -sum);
            extremes[1] = MAX(extremes[1], sum);
        }
    }
    TRY(combine(runtime, &wrong));
    TRY(combine(runtime, &overfull));
    TRY(collective_max_real(runtime, extremes, 2));

    job_log(audit->job, EKMAN_EVENT_SUMMARY, "row sums:      %.12g to %.12g; %" PRId64 " above 1",
            -extremes[0], extremes[1], overfull.count);
    if (audit->interpolates || (audit->by_area && target->fractions != NULL)) {
        job_log(audit->job, EKMAN_EVENT_SUMMARY, "consistency:   rows are within %.1e of %s",
                wrong.worst, audit->by_area ? "the targets' fractions" : "1");
    } else {
        log_unchecked(audit, "rows that sum to less than 1",
                      audit->by_area ? "fractions" : "method");
    }
    TRY(condemn(audit,
                audit->by_area ? "row sums disagree with the declared fractions"
                               : "rows do not sum to 1",
                WEIGHT_TARGET, wrong));
    return (double)overfull.count > MAX_OVERFULL_SHARE * (double)audit->mapped
               ? condemn(audit, "many rows sum to more than 1", WEIGHT_TARGET, overfull)
               : EKMAN_OK;
}

/* The area that a source hands to its targets must be its declared share of its own. */
static ekman_status check_columns(struct audit *audit)
{
    ekman_runtime *runtime = audit->map.runtime;
    const struct matrix_side *source = &audit->map.sides[WEIGHT_SOURCE];
    const struct matrix_side *target = &audit->map.sides[WEIGHT_TARGET];
    if (audit->interpolates) {
        job_log(audit->job, EKMAN_EVENT_SUMMARY, "conservation:  not promised by this method");
        return EKMAN_OK;
    }
    if (!audit->by_area || source->areas == NULL || target->areas == NULL ||
        source->fractions == NULL) {
        log_unchecked(audit, "conservation", audit->by_area ? "areas or fractions" : "method");
        return EKMAN_OK;
    }

    double *handed;
    struct offenders wrong = {0};
    struct exact_sum sums[2] = {0}; /* the area gained, and the area declared */
    TRY(ALLOCATE(runtime->scratch, handed, source->cells->count));
    TRY(flatten_column_sums(&audit->map.rows, target->cells, target->areas, source->cells, handed));
    for (int32_t cell = 0; cell < source->cells->count; cell++) {
        const double area = source->areas[cell];
        if (handed[cell] != 0 || (area > 0 && !matrix_side_is_masked(source, cell))) {
            const double declared = area * source->fractions[cell];
            offer(&wrong, source, cell, fabs((handed[cell] - declared) / area), audit->tolerance);
            exact_sum_add(&sums[0], handed[cell] - declared);
            exact_sum_add(&sums[1], declared);
        }
    }
    TRY(combine(runtime, &wrong));
    TRY(collective_sum(runtime, sums, 2));
    job_log(audit->job, EKMAN_EVENT_SUMMARY,
            "conservation:  columns are within %.1e of the sources' fractions; global error %.1e",
            wrong.worst, exact_sum_value(sums[0]) / exact_sum_value(sums[1]));
    return condemn(audit,
                   "it does not conserve, as column sums disagree with the declared fractions",
                   WEIGHT_SOURCE, wrong);
}

static ekman_status check_signs(struct audit *audit)
{
    const struct weight_matrix *map = &audit->map;
    struct offenders negative = {0};
    int64_t count = 0;
    for (int32_t row = 0; row < map->rows.count; row++) {
        double min = 0;
        for (int64_t link = map->rows.starts[row]; link < map->rows.starts[row + 1]; link++) {
            min = MIN(min, map->rows.weights[link]);
            count += map->rows.weights[link] < 0;
        }
        offer(&negative, &map->sides[WEIGHT_TARGET], row, -min, audit->tolerance);
    }
    TRY(combine(map->runtime, &negative));
    TRY(collective_add(map->runtime, &count, 1));

    if (count == 0) {
        job_log(audit->job, EKMAN_EVENT_SUMMARY, "negative:      none");
    } else {
        job_log(audit->job, EKMAN_EVENT_SUMMARY,
                "negative:      %" PRId64 " weight%s, down to %.3g", count, text_plural(count),
                -negative.worst);
    }
    return map->file.method != NULL && !map->file.may_be_negative
               ? condemn(audit, "weights are negative", WEIGHT_TARGET, negative)
               : EKMAN_OK;
}

/* The longest chord that a link between two cells can have. */
static double link_limit(const struct audit *audit, struct disc source, struct disc target)
{
    const struct matrix_side *sides = audit->map.sides;
    const double stencil = STENCIL_REACH * fmax(source.radius, sides[WEIGHT_SOURCE].spacing);
    if (!audit->by_area) {
        return stencil;
    }
    const bool overlaps = source.radius > 0 && !audit->map.file.may_be_negative;
    return (overlaps ? OVERLAP_REACH * source.radius : stencil) +
           (target.radius > 0 ? OVERLAP_REACH * target.radius
                              : STENCIL_REACH * sides[WEIGHT_TARGET].spacing);
}

static bool is_bilinear(const struct audit *audit)
{
    return strcmp(audit->map.file.method->name, "bilinear") == 0;
}

/* Scrambled indices leave the sums of an interpolation as they were, but not its distances. */
static ekman_status check_distances(struct audit *audit)
{
    const struct weight_matrix *map = &audit->map;
    const struct rows *rows = &map->rows;
    const struct matrix_side *source = &map->sides[WEIGHT_SOURCE];
    const struct matrix_side *target = &map->sides[WEIGHT_TARGET];
    struct disc *linked;
    TRY(ALLOCATE(map->runtime->scratch, linked, rows->starts[rows->count]));
    TRY(exchange_fetch(source->cells, (const double *)source->discs,
                       sizeof *linked / sizeof(double), rows->sources, rows->starts[rows->count],
                       (double *)linked));

    struct offenders far = {0};
    for (int32_t row = 0; row < rows->count; row++) {
        const struct disc here = target->discs[row];
        double excess = 0;
        for (int64_t link = rows->starts[row]; link < rows->starts[row + 1]; link++) {
            if (fabs(rows->weights[link]) > audit->tolerance) {
                excess = fmax(excess, vector_distance(linked[link].centre, here.centre) -
                                          link_limit(audit, linked[link], here));
            }
        }
        offer(&far, target, row, excess, 0);
    }
    arena_free(linked);
    TRY(combine(map->runtime, &far));

    job_log(audit->job, EKMAN_EVENT_SUMMARY, "far links:     at %" PRId64 " target%s", far.count,
            text_plural(far.count));
    const bool is_strict = audit->by_area || (map->file.is_own && is_bilinear(audit));
    return is_strict || (double)far.count > MAX_FAR_SHARE * (double)audit->mapped
               ? condemn(audit, "links join cells that are far apart", WEIGHT_TARGET, far)
               : EKMAN_OK;
}

static ekman_status check_accuracy(struct audit *audit)
{
    struct test_function_errors errors;
    TRY(test_function_measure(&audit->map, &errors));
    for (int field = 0; field < TEST_FUNCTION_FIELDS; field++) {
        const struct test_function_error *error = &errors.fields[field];
        job_log(audit->job, EKMAN_EVENT_SUMMARY, "error:         %-7s L1 %.3e  L2 %.3e  max %.3e",
                TEST_FUNCTION_NAMES[field], error->l1, error->l2, error->max);
    }
    return errors.between_forms > FORMS_TOLERANCE
               ? text_append(audit->map.runtime->scratch, &audit->broken,
                             "%sits matrix and its %s give results that differ by %.1e",
                             audit->broken != NULL ? "; " : "", WEIGHT_OWN_LINKS.weights,
                             errors.between_forms)
               : EKMAN_OK;
}

static ekman_status check_geometry(struct audit *audit)
{
    const struct weight_matrix *map = &audit->map;
    if (map->sides[WEIGHT_SOURCE].discs == NULL || map->sides[WEIGHT_TARGET].discs == NULL) {
        log_unchecked(audit, "far links and accuracy", "coordinates");
        return EKMAN_OK;
    }
    if (map->file.method == NULL) {
        log_unchecked(audit, "far links", "method");
    } else if (audit->by_area || map->file.is_own || is_bilinear(audit)) {
        TRY(check_distances(audit));
    } else {
        job_log(audit->job, EKMAN_EVENT_SUMMARY,
                "not checked:   far links, as other tools extrapolate with this method");
    }
    return check_accuracy(audit);
}

ekman_status check_weights(const ekman_job *job, const char *path)
{
    struct fault *fault = &job->runtime->fault;
    struct audit audit = {.job = job};
    TRY(weight_matrix_open(job->runtime, path, &audit.map));
    const struct weight_file *file = &audit.map.file;
    audit.tolerance = file->is_own ? OWN_TOLERANCE : FOREIGN_TOLERANCE;
    audit.by_area = file->method != NULL && file->method->by_area;
    audit.interpolates = file->method != NULL && !file->method->by_area;
    log_contents(&audit);

    if (file->link_count > 0) {
        TRY(weight_matrix_read(&audit.map));
        TRY(check_reach(&audit));
    }
    if (audit.mapped == 0) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "the map is broken: it has no links");
    }
    TRY(check_rows(&audit));
    TRY(check_columns(&audit));
    TRY(check_signs(&audit));
    TRY(check_geometry(&audit));
    if (audit.broken != NULL) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "the map is broken: %s", audit.broken);
    }
    job_log(job, EKMAN_EVENT_SUMMARY, "verdict:       no fault found");
    return EKMAN_OK;
}
