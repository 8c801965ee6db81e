/* Running a remapper on scalars. */
#include "remap/merge.h"
#include "remap/remapper.h"
#include "remap/stale.h"

/* The fraction of its weight that a target may lose to missing sources unnoticed: cells that merely
 * touch have links of about 1e-16. */
static const double NEGLIGIBLE_LOSS = 1e-12;

/* An entry's buffers for one type, layout and number of levels. */
struct remap_exchanges {
    struct arena *memory;
    ekman_exchange *weighted;
    ekman_exchange *duplicates;   /* null if the source has none */
    struct strided_array fetched; /* the values of the duplicates */
    struct stale_search stale;
    double *coverage; /* null until a remapper needs all its sources */
};

static ekman_status add_exchanges(const struct remapper *remapper, struct remap_format format)
{
    struct remap_entry *entry = remapper->entry;
    if (remapper->cache->keeps_one_format && entry->exchanges.count > 0) {
        arena_destroy(entry->exchanges.items[--entry->exchanges.count].memory);
    }
    struct remap_exchanges made = {0};
    TRY(LIST_RESERVE(entry->memory, entry->exchanges, entry->exchanges.count + 1));
    TRY(arena_create(remapper->runtime->scratch, &made.memory));
    TRY(exchange_create(entry->plan, format.type, format.levels, format.layout, made.memory,
                        &made.weighted));
    if (entry->duplicates != NULL) {
        const int32_t count = entry->duplicates->target_count;
        made.fetched = strided_array_of(NULL, format.type, format.levels, format.layout, count);
        made.fetched.values = arena_allocate(made.memory, (size_t)count * (size_t)format.levels,
                                             strided_value_size(format.type));
        TRY(ARENA_STATUS(made.fetched.values));
        TRY(stale_prepare(entry->sides[REMAP_SOURCE].grid, format.levels, made.memory,
                          &made.stale));
        TRY(exchange_create(entry->duplicates, format.type, format.levels, format.layout,
                            made.memory, &made.duplicates));
    }
    arena_adopt(entry->memory, made.memory);
    return LIST_ADD(entry->memory, entry->exchanges, made);
}

static struct remap_exchanges *find_exchanges(const struct remap_entry *entry,
                                              struct remap_format format)
{
    for (size_t i = 0; i < entry->exchanges.count; i++) {
        const ekman_exchange *weighted = entry->exchanges.items[i].weighted;
        if (weighted->task.target.type == format.type &&
            weighted->task.target.levels == format.levels && weighted->layout == format.layout) {
            return &entry->exchanges.items[i];
        }
    }
    return NULL;
}

static ekman_status add_coverage(struct remap_entry *entry, struct remap_exchanges *exchanges)
{
    const struct csr_matrix *matrix = &entry->plan->matrix;
    const int32_t rows = entry->plan->target_count;
    if (entry->full_coverage == NULL) {
        TRY(ALLOCATE_ZEROED(entry->memory, entry->full_coverage, rows));
        for (int32_t row = 0; row < rows; row++) {
            for (int64_t link = matrix->starts[row]; link < matrix->starts[row + 1]; link++) {
                entry->full_coverage[row] += matrix->weights[link * matrix->terms];
            }
        }
    }
    TRY(ALLOCATE(exchanges->memory, exchanges->coverage,
                 (int64_t)rows * exchanges->weighted->task.target.levels));
    return runtime_agree(entry->plan->runtime);
}

ekman_status remapper_prepare(const struct remapper *remapper, struct remap_format format)
{
    TRY(remapper_plan(remapper));
    if (find_exchanges(remapper->entry, format) == NULL) {
        TRY(add_exchanges(remapper, format));
    }
    struct remap_exchanges *exchanges = find_exchanges(remapper->entry, format);
    return remapper->options.needs_all_sources && exchanges->coverage == NULL
               ? add_coverage(remapper->entry, exchanges)
               : EKMAN_OK;
}

ekman_status remap_set_rule(const struct remap_options *options, ekman_exchange *exchange)
{
    const ekman_rule own = exchange->plan->rule;
    const enum remap_normalization normalization = options->normalization;
    ekman_rule rule = own;
    if (normalization == NORMALIZE_COVERED && own == EKMAN_RULE_SUM) {
        rule = EKMAN_RULE_MEAN;
    } else if (normalization == NORMALIZE_CELL || normalization == NORMALIZE_SUM) {
        rule = own == EKMAN_RULE_VOTE ? own : EKMAN_RULE_SUM;
    }
    rule = options->votes ? EKMAN_RULE_VOTE : rule;

    const bool needs_half = normalization == NORMALIZE_CELL && own == EKMAN_RULE_HALF_MEAN;
    exchange->task.min_coverage = options->has_min_coverage ? options->min_coverage
                                  : needs_half              ? 0.5
                                                            : -1;
    TRY(ekman_exchange_set_limit(exchange, !options->no_limit));
    return ekman_exchange_set_rule(exchange, rule);
}

ekman_status remap_buffer_view(struct arena *arena, struct remap_buffer *buffer,
                               struct remap_format format, int32_t cells,
                               struct strided_array *array)
{
    const size_t size = (size_t)cells * (size_t)format.levels * strided_value_size(format.type);
    if (buffer->bytes == NULL || size > buffer->size) {
        arena_free(buffer->bytes);
        buffer->size = size;
        TRY(ALLOCATE(arena, buffer->bytes, size));
    }
    *array = strided_array_of(buffer->bytes, format.type, format.levels, format.layout, cells);
    return EKMAN_OK;
}

/* The caller's array is copied only if one of its values is to be replaced, which is rare. */
static ekman_status merge_duplicates(const struct remapper *remapper,
                                     struct remap_exchanges *exchanges, struct remap_format format,
                                     struct strided_array *source)
{
    const ekman_grid *grid = remapper->entry->sides[REMAP_SOURCE].grid;
    const struct strided_array *fetched = &exchanges->fetched;
    TRY(ekman_exchange_run(exchanges->duplicates, source->values, fetched->values));
    TRY(stale_drop_duplicates(&exchanges->stale, source, format.missing, fetched));
    if (exchanges->stale.doubtful >= 0) {
        remapper->entry->duplicates_differ = true;
        remapper->entry->doubtful_source = exchanges->stale.doubtful;
    }

    if (!format.may_change_source) {
        if (!exchanges->stale.has_stale_sources &&
            !merge_values(grid->duplicates.items, grid->duplicates.count, fetched, format.missing,
                          false, source)) {
            return EKMAN_OK;
        }
        struct remap_cache *cache = remapper->cache;
        const struct strided_array given = *source;
        const int32_t cells = grid->distribution->count;
        TRY(remap_buffer_view(cache->memory, &cache->buffers[REMAP_MERGED_SOURCE], format, cells,
                              source));
        strided_move(&given, source, &(struct move){.count = cells}, 1);
    }
    stale_drop_sources(&exchanges->stale, source, format.missing);
    merge_values(grid->duplicates.items, grid->duplicates.count, fetched, format.missing, true,
                 source);
    return EKMAN_OK;
}

static void drop_incomplete(const struct remap_entry *entry, const double *coverage, double missing,
                            const struct strided_array *target)
{
    const double *full = entry->full_coverage;
    double *values = target->values;
    for (int level = 0; level < target->levels; level++) {
        for (int32_t cell = 0; cell < entry->plan->target_count; cell++) {
            const size_t at = strided_offset(target, cell, level);
            const bool has_lost = fabs(coverage[at] - full[cell]) > NEGLIGIBLE_LOSS * full[cell];
            values[at] = has_lost ? missing : values[at];
        }
    }
}

ekman_status remapper_run(const struct remapper *remapper, struct remap_format format,
                          const void *source, void *target, void *coverage)
{
    const struct remap_options *options = &remapper->options;
    const struct remap_entry *entry = remapper->entry;
    TRY(remapper_prepare(remapper, format));
    struct remap_exchanges *exchanges = find_exchanges(entry, format);
    ekman_exchange *weighted = exchanges->weighted;
    coverage = coverage == NULL && options->needs_all_sources ? exchanges->coverage : coverage;
    TRY(ekman_exchange_set_missing(weighted, format.missing));
    format.missing = weighted->task.missing; /* as the arrays' type holds it */
    if (!entry->plan->is_copy) {
        TRY(remap_set_rule(options, weighted));
        TRY(ekman_exchange_set_coverage(weighted, coverage));
    }
    if (options->votes) {
        TRY(runtime_agree(remapper->runtime)); /* a vote allocates its tables */
    }

    struct strided_array from = strided_array_of(source, format.type, format.levels, format.layout,
                                                 entry->plan->source_count);
    const struct strided_array to = strided_array_of(target, format.type, format.levels,
                                                     format.layout, entry->plan->target_count);

    /* A rank that fails to merge still runs the exchange, because others wait for its values. */
    const ekman_status merged = exchanges->duplicates != NULL
                                    ? merge_duplicates(remapper, exchanges, format, &from)
                                    : EKMAN_OK;
    TRY(ekman_exchange_run(weighted, from.values, target));
    TRY(merged);
    if (options->needs_all_sources) {
        drop_incomplete(entry, coverage, format.missing, &to);
    }
    return options->fills ? fill_run(entry->fill, &from, &to, format.missing) : EKMAN_OK;
}
