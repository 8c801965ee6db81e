/* Each source grid's components go to each target grid in Cartesian form, and add up there.
 * Duplicates are merged in that form too, because a fold reverses the grid's own directions. */
#include "remap/vector.h"

#include <string.h>

/* Whether a source component has a grid of its own, or is the first on its grid. */
static bool leads_source(const struct remap_vector *pair, int source)
{
    const struct remapper *remapper = pair->remappers[source][0];
    return remapper != NULL && (source == 0 || remapper != pair->remappers[0][0]);
}

static int target_count(const struct remap_vector *pair, int source)
{
    return pair->remappers[source][0] == pair->remappers[source][1] ? 1 : 2;
}

/* The three Cartesian components of a level are three levels. */
static struct remap_format cartesian(struct remap_format format)
{
    return (struct remap_format){format.type, 3 * format.levels, format.layout, (double)NAN, true};
}

static int32_t cells_of(const struct remapper *remapper, int side)
{
    return remapper->entry->sides[side].cells->count;
}

/* A file of another tool may not show which grids it is for, so one file never serves two pairs. */
static bool misuses_file(const struct remapper *remapper, const struct remapper *other)
{
    const char *path = weight_options_path(&remapper->options.weights);
    return remapper->entry != other->entry && remapper->options.weights.mode != WEIGHTS_GIVEN &&
           path[0] != '\0' && strcmp(path, weight_options_path(&other->options.weights)) == 0;
}

static ekman_status check_vector(const struct remap_vector *pair, struct remap_format format)
{
    const struct remapper *const *first = pair->remappers[!leads_source(pair, 0)];
    struct fault *fault = &first[0]->runtime->fault;
    if ((unsigned)pair->from > EKMAN_ALONG_GRID || (unsigned)pair->to > EKMAN_ALONG_GRID ||
        format.levels > INT32_MAX / 3 || format.levels < 1) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT, "a vector's directions or levels are not valid");
    }
    for (int k = 0; k < 4; k++) {
        const struct remapper *remapper = pair->remappers[k / 2][k % 2];
        if (remapper == NULL) {
            continue;
        }
        if (first[k % 2] == NULL || remapper->runtime != first[0]->runtime ||
            cells_of(remapper, REMAP_TARGET) != cells_of(first[k % 2], REMAP_TARGET)) {
            return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                        "the remappers of a vector's components must lead to the same grid");
        }
        if (remapper->entry->votes) {
            return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                        "dominant chooses among classes, so it cannot remap a vector");
        }
        if (misuses_file(remapper, first[0])) {
            return FAIL(fault, EKMAN_ERROR_INPUT,
                        "a staggered vector needs weights for each of its grids, so they cannot "
                        "all be in %s; without a weight_filename, each gets a file of its own",
                        remapper->options.weights.path);
        }
    }
    return runtime_agree(first[0]->runtime);
}

ekman_status remap_vector_prepare(const struct remap_vector *pair, struct remap_format format)
{
    const ekman_basis *basis;
    TRY(check_vector(pair, format));
    for (int source = 0; source < 2; source++) {
        const struct remapper *const *remappers = pair->remappers[source];
        if (!leads_source(pair, source)) {
            continue;
        }
        TRY(remapper_basis(remappers[0], REMAP_SOURCE, pair->from, &basis));
        for (int target = 0; target < target_count(pair, source); target++) {
            TRY(remapper_prepare(remappers[target], cartesian(format)));
            if (source == 1 || !leads_source(pair, 1)) {
                TRY(remapper_basis(remappers[target], REMAP_TARGET, pair->to, &basis));
            }
        }
    }
    return EKMAN_OK;
}

struct vector_run {
    const struct remap_vector *pair;
    struct remap_format format;
    struct remap_cache *cache; /* that has the work arrays */
    void *const *targets;
    struct strided_array source_xyz;
    struct strided_array coverage_xyz; /* its values are null unless the coverage is wanted */
};

static ekman_status view_xyz(const struct vector_run *run, int buffer, int32_t cells,
                             struct strided_array *xyz)
{
    return remap_buffer_view(run->cache->memory, &run->cache->buffers[buffer],
                             cartesian(run->format), cells, xyz);
}

static struct basis_arrays view_components(struct remap_format format, const void *u, const void *v,
                                           int32_t cells, struct strided_array xyz)
{
    return (struct basis_arrays){
        {strided_array_of(u, format.type, format.levels, format.layout, cells),
         strided_array_of(v, format.type, format.levels, format.layout, cells)},
        format.missing,
        xyz,
        (double)NAN};
}

/* Takes `run->source_xyz` to one target grid. After the last source, the sum is rotated. */
static ekman_status reach_target(const struct vector_run *run, int source, int target)
{
    const struct remap_vector *pair = run->pair;
    const struct remapper *remapper = pair->remappers[source][target];
    const struct remap_format format = cartesian(run->format);
    const int32_t cells = cells_of(remapper, REMAP_TARGET);
    const bool is_staggered = leads_source(pair, 0) && leads_source(pair, 1);
    const bool adds = is_staggered && source == 1;
    struct strided_array sum;
    TRY(view_xyz(run, REMAP_TARGET_XYZ + (is_staggered ? target : 0), cells, &sum));
    struct strided_array part = sum;
    if (adds) {
        TRY(view_xyz(run, REMAP_PARTIAL_XYZ, cells, &part));
    }

    /* Limiting each Cartesian component would make the result depend on where the axes point. */
    struct remapper linear = *remapper;
    linear.options.no_limit = true;
    TRY(runtime_agree(remapper->runtime));
    TRY(remapper_run(&linear, format, run->source_xyz.values, part.values,
                     adds || target > 0 ? NULL : run->coverage_xyz.values));
    for (size_t i = 0; adds && i < (size_t)cells * (size_t)format.levels; i++) {
        strided_store(sum.values, sum.type, i,
                      strided_load(sum.values, sum.type, i) +
                          strided_load(part.values, sum.type, i));
    }
    if (is_staggered && !adds) {
        return EKMAN_OK;
    }

    const bool has_both = target_count(pair, source) == 1;
    const struct basis_arrays arrays =
        view_components(run->format, target == 0 ? run->targets[0] : NULL,
                        target == 1 || has_both ? run->targets[1] : NULL, cells, sum);
    const ekman_basis *basis;
    TRY(remapper_basis(remapper, REMAP_TARGET, pair->to, &basis));
    basis_from_cartesian(basis, arrays);
    return EKMAN_OK;
}

/* The three Cartesian components have one coverage. */
static void take_coverage(const struct vector_run *run, int32_t cells, void *coverage)
{
    const struct remap_format format = run->format;
    const struct basis_arrays arrays =
        view_components(format, run->targets[0], coverage, cells, run->coverage_xyz);
    const double missing =
        format.type == EKMAN_FLOAT ? (double)(float)format.missing : format.missing;
    for (int level = 0; level < format.levels; level++) {
        for (int32_t cell = 0; cell < cells; cell++) {
            const bool has_value =
                kernel_is_valid(strided_get(&arrays.components[0], cell, level), missing);
            strided_set(&arrays.components[1], cell, level,
                        has_value ? strided_get(&arrays.xyz, cell, 3 * level) : 0);
        }
    }
}

ekman_status remap_vector_run(const struct remap_vector *pair, struct remap_format format,
                              const void *const sources[2], void *const targets[2], void *coverage)
{
    const struct remapper *first = pair->remappers[!leads_source(pair, 0)][0];
    struct vector_run run = {pair, format, first->cache, .targets = targets};
    if (coverage != NULL) {
        TRY(view_xyz(&run, REMAP_COVERAGE_XYZ, cells_of(first, REMAP_TARGET), &run.coverage_xyz));
    }

    for (int source = 0; source < 2; source++) {
        if (!leads_source(pair, source)) {
            continue;
        }
        const struct remapper *remapper = pair->remappers[source][0];
        const int32_t cells = cells_of(remapper, REMAP_SOURCE);
        const bool has_v = remapper == pair->remappers[1][0];
        const ekman_basis *basis;
        TRY(remapper_basis(remapper, REMAP_SOURCE, pair->from, &basis));
        TRY(view_xyz(&run, REMAP_SOURCE_XYZ, cells, &run.source_xyz));
        basis_to_cartesian(basis,
                           view_components(format, source == 0 ? sources[0] : NULL,
                                           has_v ? sources[1] : NULL, cells, run.source_xyz));
        for (int target = 0; target < target_count(pair, source); target++) {
            TRY(reach_target(&run, source, target));
        }
    }
    if (coverage != NULL) {
        take_coverage(&run, cells_of(first, REMAP_TARGET), coverage);
    }
    return EKMAN_OK;
}
