/* A row that does not sum to 1 is either the mean over a partly covered cell, or a sum. The row
 * sums settle that for most maps. For the rest, the rows are sums if the sources deliver all that
 * they hold, in a way that overlapping cells could not. */
#include "io/weight_file/row_kind.h"

#include <inttypes.h>
#include <string.h>

#include "comm/collective.h"
#include "io/weight_file/link_overlap.h"
#include "plan/exchange.h"
#include "weights/flatten.h"

/* How far the weights of a mean may sum from 1, if the corners of the cells were floats. */
static const double SUM_ROUNDING = 1e-4;

/* How far a source's delivered share may be from 1, if the map's maker had other cell areas. */
static const double SHARE_ROUNDING = 5e-3;

/* The share of the weight in the rows that do not sum to 1 from which links between cells that do
 * not overlap are taken to be meant. */
static const double MIN_MOVED_SHARE = 0.05;

/* The numbers of rows of each sort, over all ranks. */
enum {
    ROWS_LINKED,
    ROWS_WHOLE,          /* they sum to 1 */
    ROWS_WHOLE_MIXED,    /* and have several links */
    ROWS_WHOLE_DECLARED, /* they sum to 1, and the file declares that fraction */
    ROWS_DECLARED,       /* they sum to the fraction that the file declares */
    ROWS_OVERFULL,
    ROWS_LARGEST, /* they have the largest sum */
    ROW_SORTS
};

/* The numbers of sources of each sort, over all ranks. */
enum {
    SOURCES_LINKED,
    SOURCES_SINGLE, /* they have one link */
    SOURCES_KEEP_TOTAL,
    SOURCES_KEEP_INTEGRAL,
    SOURCE_SORTS
};

struct survey {
    const struct weight_file *file;
    const struct weight_grid *grids;
    struct arena *scratch;
    const ekman_distribution *cells[2]; /* even blocks */
    double *sums;                       /* by target */
    int64_t rows[ROW_SORTS];
    int64_t sources[SOURCE_SORTS];
    bool has_areas;
    bool moves; /* much weight lies on links between cells that do not overlap */
};

static bool is_most(int64_t count, int64_t total)
{
    return 2 * count > total;
}

static bool is_whole(double sum)
{
    return fabs(sum - 1) <= SUM_ROUNDING;
}

static bool is_called_runoff(const struct weight_file *file)
{
    static const char *const PATTERNS[] = {"runoff", "run-off", "river", "calving"};
    const char *title = attributes_text(dataset_attributes(file->dataset), "title");
    bool is_called = false;
    for (size_t i = 0; i < COUNT_OF(PATTERNS) && title != NULL; i++) {
        is_called |= strcasestr(title, PATTERNS[i]) != NULL;
    }
    return is_called;
}

/* Collects parts of rows, each with its sum and its number of links. Files are mostly sorted by
 * target, so that a row is one part, and little has to be sent and sorted. */
static ekman_status collect_parts(const struct survey *survey, const ekman_weights *weights,
                                  struct rows *rows)
{
    ekman_weights *parts;
    TRY(links_create(weights->runtime, survey->scratch, weights->source_size, weights->target_size,
                     EKMAN_RULE_SUM, LINKS_SMOOTH, &parts));
    struct link_writer writer = {.weights = parts};
    for (size_t b = 0; b < weights->blocks.count; b++) {
        const struct link_block *block = &weights->blocks.items[b];
        for (size_t i = 0; i < block->count;) {
            const int64_t target = links_target(block, i);
            const int64_t source = links_source(block, i);
            double terms[2] = {0, 0};
            for (; i < block->count && links_target(block, i) == target; i++) {
                terms[0] += links_at(block, i)->weights[0];
                terms[1] += links_at(block, i)->weights[0] != 0;
            }
            links_add_terms(&writer, target, source, terms, 2);
        }
    }
    links_flush(&writer, false);
    TRY(rows_collect(parts, survey->cells[WEIGHT_TARGET], survey->scratch, rows));
    arena_destroy(parts->memory);
    return EKMAN_OK;
}

static ekman_status count_rows(struct survey *survey, const ekman_weights *weights,
                               const ekman_weights *unmapped)
{
    const struct weight_file *file = survey->file;
    const ekman_distribution *targets = survey->cells[WEIGHT_TARGET];
    const bool has_fractions = file->method == NULL || file->method->by_area;
    struct rows parts;
    struct rows marks;
    double *fractions;
    TRY(collect_parts(survey, weights, &parts));
    TRY(rows_collect(unmapped, targets, survey->scratch, &marks));
    TRY(weight_file_cells(file, has_fractions ? file->layout->sides[WEIGHT_TARGET].fraction : NULL,
                          targets, survey->scratch, &fractions));
    TRY(ALLOCATE_ZEROED(survey->scratch, survey->sums, targets->count));

    double largest = 0;
    for (int32_t row = 0; row < parts.count; row++) {
        double links = 0;
        for (int64_t part = parts.starts[row]; part < parts.starts[row + 1]; part++) {
            survey->sums[row] += parts.weights[2 * part];
            links += parts.weights[2 * part + 1];
        }
        if (links == 0) {
            continue;
        }
        if (marks.starts[row + 1] > marks.starts[row]) {
            return FAIL(&targets->runtime->fault, EKMAN_ERROR_INPUT,
                        "one of the weights of target %" PRId64 " is missing or not finite",
                        distribution_index(targets, row) + 1);
        }
        const double sum = survey->sums[row];
        const bool is_declared = fractions != NULL && fabs(sum - fractions[row]) <= SUM_ROUNDING;
        survey->rows[ROWS_LINKED]++;
        survey->rows[ROWS_WHOLE] += is_whole(sum);
        survey->rows[ROWS_WHOLE_MIXED] += is_whole(sum) && links > 1;
        survey->rows[ROWS_WHOLE_DECLARED] += is_whole(sum) && is_declared;
        survey->rows[ROWS_DECLARED] += is_declared;
        survey->rows[ROWS_OVERFULL] += sum > 1 + SUM_ROUNDING;
        largest = MAX(largest, sum);
    }
    TRY(collective_max_real(targets->runtime, &largest, 1));
    for (int32_t row = 0; row < parts.count; row++) {
        survey->rows[ROWS_LARGEST] += survey->sums[row] > largest * (1 - SUM_ROUNDING);
    }
    return collective_add(targets->runtime, survey->rows, ROW_SORTS);
}

static bool are_plainly_means(const struct survey *survey)
{
    const int64_t *rows = survey->rows;
    if (rows[ROWS_WHOLE] == rows[ROWS_LINKED]) {
        return true;
    }

    /* Overlaps that were computed from corrupt corners look like sums. */
    const ekman_grid *source = survey->grids[WEIGHT_SOURCE].grid;
    const bool had_corrupt_corners = source != NULL && is_most(source->repairs[REPAIR_CORNERS],
                                                               source->distribution->global_size);
    return !is_called_runoff(survey->file) &&
           (had_corrupt_corners ||
            (survey->file->method != NULL && rows[ROWS_DECLARED] == rows[ROWS_LINKED] &&
             is_most(rows[ROWS_WHOLE_DECLARED], rows[ROWS_LINKED])) ||
            (is_most(rows[ROWS_WHOLE_MIXED], rows[ROWS_LINKED]) && rows[ROWS_OVERFULL] == 0));
}

static ekman_status create_ones(struct arena *arena, int64_t count, double **ones)
{
    TRY(ALLOCATE(arena, *ones, count));
    for (int64_t i = 0; i < count; i++) {
        (*ones)[i] = 1;
    }
    return EKMAN_OK;
}

ekman_status row_kind_delivered(const struct rows *rows, const ekman_distribution *const cells[2],
                                const double *const areas[2], struct arena *arena, double **shares)
{
    double *ones = NULL;
    if (areas == NULL) {
        TRY(create_ones(arena, rows->count, &ones));
    }
    TRY(ALLOCATE(arena, *shares, cells[WEIGHT_SOURCE]->count));
    TRY(flatten_column_sums(rows, cells[WEIGHT_TARGET], areas != NULL ? areas[WEIGHT_TARGET] : ones,
                            cells[WEIGHT_SOURCE], *shares));
    for (int32_t cell = 0; cell < cells[WEIGHT_SOURCE]->count && areas != NULL; cell++) {
        (*shares)[cell] /= areas[WEIGHT_SOURCE][cell];
    }
    arena_free(ones);
    return EKMAN_OK;
}

ekman_status row_kind_count_links(const struct rows *rows, const ekman_distribution *const cells[2],
                                  struct arena *arena, double **counts)
{
    struct rows pattern = *rows;
    TRY(ALLOCATE(arena, pattern.weights, rows->starts[rows->count]));
    for (int64_t link = 0; link < rows->starts[rows->count]; link++) {
        pattern.weights[link] = rows->weights[link] != 0;
    }
    TRY(row_kind_delivered(&pattern, cells, NULL, arena, counts));
    arena_free(pattern.weights);
    return EKMAN_OK;
}

/* Gives the file's areas of both grids, or else the grids' own. */
static ekman_status find_areas(struct survey *survey, double *areas[2])
{
    const struct weight_file *file = survey->file;
    for (int side = 0; side < 2; side++) {
        TRY(weight_file_nonzero_cells(file, file->layout->sides[side].area, survey->cells[side],
                                      survey->scratch, &areas[side]));
    }
    survey->has_areas = areas[WEIGHT_SOURCE] != NULL && areas[WEIGHT_TARGET] != NULL;
    if (survey->has_areas || !weight_grid_has_corners(&survey->grids[WEIGHT_SOURCE]) ||
        !weight_grid_has_corners(&survey->grids[WEIGHT_TARGET])) {
        return EKMAN_OK;
    }

    for (int side = 0; side < 2; side++) {
        const ekman_grid *grid = survey->grids[side].grid;
        ekman_distribution *unmasked;
        ekman_plan *plan;
        double *own;
        TRY(ALLOCATE(survey->scratch, own, grid->distribution->count));
        TRY(ALLOCATE(survey->scratch, areas[side], survey->cells[side]->count));
        grid_areas(grid, own);
        TRY(distribution_without_mask(grid->distribution, survey->scratch, &unmasked));
        TRY(plan_create_copy(unmasked, &survey->cells[side]->order, survey->cells[side]->count,
                             survey->scratch, &plan));
        TRY(exchange_once(plan, EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, own, areas[side]));
    }
    survey->has_areas = true;
    return EKMAN_OK;
}

static ekman_status count_sources(struct survey *survey, const struct rows *rows)
{
    const ekman_distribution *sources = survey->cells[WEIGHT_SOURCE];
    double *areas[2];
    double *links;
    double *of_total;
    double *of_integral = NULL;
    TRY(find_areas(survey, areas));
    TRY(row_kind_count_links(rows, survey->cells, survey->scratch, &links));
    TRY(row_kind_delivered(rows, survey->cells, NULL, survey->scratch, &of_total));
    if (survey->has_areas) {
        TRY(row_kind_delivered(rows, survey->cells, (const double *const[]){areas[0], areas[1]},
                               survey->scratch, &of_integral));
    }
    for (int32_t cell = 0; cell < sources->count; cell++) {
        survey->sources[SOURCES_LINKED] += links[cell] > 0;
        survey->sources[SOURCES_SINGLE] += links[cell] == 1;
        survey->sources[SOURCES_KEEP_TOTAL] += fabs(of_total[cell] - 1) <= SHARE_ROUNDING;
        survey->sources[SOURCES_KEEP_INTEGRAL] +=
            of_integral != NULL && fabs(of_integral[cell] - 1) <= SHARE_ROUNDING;
    }
    return collective_add(sources->runtime, survey->sources, SOURCE_SORTS);
}

static ekman_status find_moves(struct survey *survey, const struct rows *rows)
{
    struct exact_sum weights[2] = {0}; /* on links that are no overlaps, and on all */
    bool *are_overlaps;
    TRY(link_overlap_test(survey->grids, survey->cells, rows, survey->scratch, &are_overlaps));
    for (int32_t row = 0; row < rows->count; row++) {
        double moved = 0;
        double all = 0;
        for (int64_t link = rows->starts[row]; link < rows->starts[row + 1]; link++) {
            moved += are_overlaps[link] ? 0 : fabs(rows->weights[link]);
            all += fabs(rows->weights[link]);
        }
        if (!is_whole(survey->sums[row])) {
            exact_sum_add(&weights[0], moved);
            exact_sum_add(&weights[1], all);
        }
    }
    TRY(collective_sum(survey->cells[WEIGHT_TARGET]->runtime, weights, 2));
    survey->moves = exact_sum_value(weights[0]) > MIN_MOVED_SHARE * exact_sum_value(weights[1]);
    return EKMAN_OK;
}

/* Whether more rows sum to over 1 than a halo of the source, or the file's fractions, explain. */
static bool has_many_sums(const struct survey *survey)
{
    const int64_t *rows = survey->rows;
    const ekman_grid *source = survey->grids[WEIGHT_SOURCE].grid;
    const bool has_halo = source != NULL && source->repairs[REPAIR_DUPLICATE] > 0;
    return (double)rows[ROWS_OVERFULL] > WEIGHT_MAX_OVERFULL * (double)rows[ROWS_LINKED] &&
           !(has_halo && is_most(rows[ROWS_WHOLE], rows[ROWS_LINKED])) &&
           (is_called_runoff(survey->file) || !is_most(rows[ROWS_DECLARED], rows[ROWS_LINKED]));
}

static enum row_kind decide(const struct survey *survey)
{
    const int64_t *rows = survey->rows;
    const int64_t *sources = survey->sources;
    const bool has_method = survey->file->method != NULL;
    const bool is_runoff = is_called_runoff(survey->file);
    const bool many_sums = has_many_sums(survey);
    const bool keeps_integral = is_most(sources[SOURCES_KEEP_INTEGRAL], sources[SOURCES_LINKED]);
    const bool keeps_total = is_most(sources[SOURCES_KEEP_TOTAL], sources[SOURCES_LINKED]);

    /* The overlaps of cells keep the integral, so a map that keeps only the total has others. */
    const bool keeps_total_alone = survey->has_areas && keeps_total && !keeps_integral &&
                                   !is_most(rows[ROWS_WHOLE], rows[ROWS_LINKED]);
    const bool by_area = has_method && survey->file->method->by_area;
    const bool is_no_overlap =
        survey->moves || many_sums || keeps_total_alone || (is_runoff && !by_area);
    if (is_no_overlap && (keeps_integral || keeps_total)) {
        return sources[SOURCES_KEEP_INTEGRAL] >= sources[SOURCES_KEEP_TOTAL] ? ROW_KIND_INTEGRAL
                                                                             : ROW_KIND_TOTAL;
    }

    /* If most rows have one sum, they are means that were multiplied by a constant. */
    const bool is_scaled = rows[ROWS_LARGEST] > 1 && is_most(rows[ROWS_LARGEST], rows[ROWS_LINKED]);
    if (!survey->has_areas && many_sums &&
        (is_runoff || (!is_scaled && sources[SOURCES_SINGLE] == sources[SOURCES_LINKED]))) {
        return ROW_KIND_INTEGRAL;
    }
    if (is_runoff && survey->moves && !has_method) {
        return ROW_KIND_INTEGRAL;
    }
    return many_sums && !has_method ? ROW_KIND_OTHER_SUMS : ROW_KIND_MEANS;
}

ekman_status row_kind_find(const struct weight_file *file, const struct weight_grid grids[2],
                           const ekman_weights *weights, const ekman_weights *unmapped,
                           enum row_kind *kind)
{
    ekman_runtime *runtime = weights->runtime;
    struct survey survey = {.file = file, .grids = grids};
    TRY(arena_create(runtime->scratch, &survey.scratch));
    for (int side = 0; side < 2; side++) {
        ekman_distribution *block;
        TRY(distribution_create_even(runtime, survey.scratch, file->sizes[side], &block));
        survey.cells[side] = block;
    }

    *kind = ROW_KIND_MEANS;
    TRY(count_rows(&survey, weights, unmapped));
    if (weights->rule != EKMAN_RULE_VOTE && !are_plainly_means(&survey)) {
        struct rows rows;
        TRY(rows_collect(weights, survey.cells[WEIGHT_TARGET], survey.scratch, &rows));
        TRY(count_sources(&survey, &rows));
        TRY(find_moves(&survey, &rows));
        *kind = decide(&survey);
    }
    arena_destroy(survey.scratch);
    return EKMAN_OK;
}
