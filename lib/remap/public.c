/* The public remapper: it checks a caller's arguments, and runs the remapper that Ekman uses. */
#include <string.h>

#include "base/hash.h"
#include "comm/collective.h"
#include "ekman/remapper.h"
#include "io/weight_file/weight_file.h"
#include "remap/saved_weights.h"
#include "remap/vector.h"

struct ekman_remapper {
    struct arena *memory;
    ekman_runtime *runtime;
    int id; /* the same on all ranks, so that they can check that they run the same remapper */
    struct remap_cache cache;
    struct remapper *shared;
};

/* The options of the first release that had them end with this member. */
static const size_t MIN_OPTIONS_SIZE =
    offsetof(ekman_remapper_options, min_coverage) + sizeof(double);

/* A program built for an earlier release has fewer members, and the others keep their defaults. One
 * built for a later release may not use those that this library does not know. */
static ekman_status copy_options(struct fault *fault, const void *given, size_t size,
                                 ekman_remapper_options *options)
{
    if (size < MIN_OPTIONS_SIZE) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                    "'options_size' must be sizeof(ekman_remapper_options), not %zu", size);
    }
    for (size_t i = sizeof *options; i < size; i++) {
        if (((const char *)given)[i] != 0) {
            return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                        "'options' sets a member that Ekman " EKMAN_VERSION " does not have");
        }
    }
    memcpy(options, given, MIN(size, sizeof *options));
    return EKMAN_OK;
}

static ekman_status convert_options(struct arena *memory, const ekman_remapper_options *given,
                                    struct remap_options *options)
{
    struct fault *fault = arena_fault(memory);
    if ((unsigned)given->normalize > EKMAN_NORMALIZE_CELL ||
        (unsigned)given->fill > EKMAN_FILL_NEAREST) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT, "unknown value of 'normalize' or 'fill'");
    }
    if (given->method != NULL && given->weights != NULL) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                    "give 'method' or 'weights', not both: weights have their method");
    }

    *options = (struct remap_options){
        .normalization =
            given->normalize == EKMAN_NORMALIZE_CELL ? NORMALIZE_CELL : NORMALIZE_AS_WEIGHTS,
        .has_min_coverage = given->has_min_coverage || given->min_coverage != 0,
        .min_coverage = given->min_coverage,
        .fills = given->fill == EKMAN_FILL_NEAREST,
        .no_limit = given->no_limit};
    if (given->weights != NULL) {
        options->weights.mode = WEIGHTS_GIVEN;
        return DUPLICATE(memory, options->weights.path, given->weights, strlen(given->weights) + 1);
    }
    return method_find(fault, given->method != NULL ? given->method : "conservative",
                       &options->weights.method);
}

static ekman_status create(ekman_runtime *runtime, const ekman_grid *source,
                           const ekman_grid *target, const ekman_remapper_options *given,
                           size_t size, ekman_remapper **remapper)
{
    ekman_remapper_options known = {0};
    TRY(REQUIRE(&runtime->fault, source));
    TRY(REQUIRE_SAME_RUNTIME(source, target));
    if (given != NULL) {
        TRY(copy_options(&runtime->fault, given, size, &known));
    }

    struct arena *memory;
    struct remap_options options;
    TRY(arena_create(runtime->scratch, &memory));
    TRY(convert_options(memory, &known, &options));
    TRY(ALLOCATE(memory, *remapper, 1));
    TRY(runtime_agree(runtime));
    **remapper =
        (ekman_remapper){memory, runtime, runtime_take_tag(runtime), .cache = {.memory = memory}};

    const struct remap_side sides[] = {remap_side_of(source), remap_side_of(target)};
    TRY(remapper_create(&(*remapper)->cache, sides, &options, &(*remapper)->shared));
    return remapper_plan((*remapper)->shared);
}

ekman_status ekman_remapper_create(const ekman_grid *source, const ekman_grid *target,
                                   const ekman_remapper_options *options, size_t options_size,
                                   ekman_remapper **remapper)
{
    ekman_runtime *runtime = source != NULL ? source->runtime : RUNTIME_OF(target);
    RETURN_NEW_HANDLE(runtime, remapper,
                      create(runtime, source, target, options, options_size, remapper));
}

void ekman_remapper_destroy(ekman_remapper **remapper)
{
    DESTROY_HANDLE(remapper);
}

struct array_argument {
    const char *name;
    const void *values;
    const ekman_remapper *remapper;
    int side;
};

/* The sources come first, and the coverage, which alone is optional, last. */
static ekman_status check_arrays(const struct array_argument *arrays, int count)
{
    struct fault *fault = &arrays[0].remapper->runtime->fault;
    for (int i = 0; i < count; i++) {
        const struct array_argument *array = &arrays[i];
        if (array->remapper->shared->entry->sides[array->side].cells->count == 0) {
            continue;
        }
        if (array->values == NULL && i < count - 1) {
            return FAIL(fault, EKMAN_ERROR_ARGUMENT, "'%s' is null on a rank that has cells",
                        array->name);
        }
        for (int k = 0; k < i && array->side == REMAP_TARGET && array->values != NULL; k++) {
            if (array->values == arrays[k].values) {
                return FAIL(fault, EKMAN_ERROR_ARGUMENT, "'%s' and '%s' are the same array",
                            arrays[k].name, array->name);
            }
        }
    }
    return EKMAN_OK;
}

/* Ranks that differ would wait for each other in different calls, or misread each other's values.
 * This is also the agreement with which a run begins. */
static ekman_status check_same_call(const ekman_remapper *remapper, struct remap_format format,
                                    uint64_t vector_digest)
{
    const double numbers[] = {remapper->id, format.type, format.levels, format.layout,
                              format.missing};
    const uint64_t digest = hash_numbers(vector_digest, numbers, COUNT_OF(numbers));
    return collective_check_same(
        remapper->runtime, (int64_t)(digest >> 1),
        "the remapper, type, levels, layout, missing value or directions of a run");
}

static ekman_status run(const ekman_remapper *remapper, struct remap_format format,
                        const void *source, void *target, void *coverage)
{
    const struct array_argument arrays[] = {{"source", source, remapper, REMAP_SOURCE},
                                            {"target", target, remapper, REMAP_TARGET},
                                            {"coverage", coverage, remapper, REMAP_TARGET}};
    TRY(check_arrays(arrays, COUNT_OF(arrays)));
    TRY(check_same_call(remapper, format, 0));
    return remapper_run(remapper->shared, format, source, target, coverage);
}

ekman_status ekman_remapper_run(ekman_remapper *remapper, ekman_type type, int levels,
                                ekman_layout layout, double missing, const void *source,
                                void *target, void *coverage)
{
    if (remapper == NULL) {
        return EKMAN_ERROR_ARGUMENT;
    }
    const struct remap_format format = {type, levels, layout, missing, false};
    runtime_enter(remapper->runtime);
    return runtime_leave(remapper->runtime, run(remapper, format, source, target, coverage), NULL);
}

static ekman_status run_vector(ekman_runtime *runtime, const ekman_remapper *u,
                               const ekman_remapper *v, ekman_directions from, ekman_directions to,
                               struct remap_format format, const void *const sources[2],
                               void *const targets[2], void *coverage)
{
    TRY(REQUIRE(&runtime->fault, sources));
    TRY(REQUIRE(&runtime->fault, targets));
    if (u == NULL || v == NULL ||
        u->shared->entry->sides[REMAP_TARGET].grid != v->shared->entry->sides[REMAP_TARGET].grid) {
        return FAIL(&runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "a vector needs a remapper for each component, both to the same target grid");
    }
    const struct array_argument arrays[] = {{"sources[0]", sources[0], u, REMAP_SOURCE},
                                            {"sources[1]", sources[1], v, REMAP_SOURCE},
                                            {"targets[0]", targets[0], u, REMAP_TARGET},
                                            {"targets[1]", targets[1], u, REMAP_TARGET},
                                            {"coverage", coverage, u, REMAP_TARGET}};
    TRY(check_arrays(arrays, COUNT_OF(arrays)));
    TRY(check_same_call(u, format, hash_numbers(0, (const double[]){v->id, from, to}, 3)));

    const struct remap_vector pair = {{{u->shared, u->shared}, {v->shared, v->shared}}, from, to};
    TRY(remap_vector_prepare(&pair, format));
    return remap_vector_run(&pair, format, sources, targets, coverage);
}

ekman_status ekman_remapper_run_vector(ekman_remapper *const remappers[2], ekman_directions from,
                                       ekman_directions to, ekman_type type, int levels,
                                       ekman_layout layout, double missing,
                                       const void *const sources[2], void *const targets[2],
                                       void *coverage)
{
    if (remappers == NULL || (remappers[0] == NULL && remappers[1] == NULL)) {
        return EKMAN_ERROR_ARGUMENT;
    }
    ekman_runtime *runtime = remappers[remappers[0] != NULL ? 0 : 1]->runtime;
    const struct remap_format format = {type, levels, layout, missing, false};
    runtime_enter(runtime);
    const ekman_status status = run_vector(runtime, remappers[0], remappers[1], from, to, format,
                                           sources, targets, coverage);
    return runtime_leave(runtime, status, NULL);
}

/* The arguments are checked first, because the weights may take long to compute. */
static ekman_status write_weights(const ekman_remapper *remapper, const char *layout,
                                  const char *path)
{
    ekman_runtime *runtime = remapper->runtime;
    const struct weight_layout *found;
    TRY(REQUIRE(&runtime->fault, path));
    TRY(REQUIRE(&runtime->fault, layout));
    TRY(weight_layout_find(&runtime->fault, layout, &found));
    TRY(collective_check_same(runtime, (int64_t)(hash_text((uint64_t)remapper->id, layout) >> 1),
                              "the remapper or the layout of its weight file"));

    const struct remap_entry *entry = remapper->shared->entry;
    ekman_weights *weights;
    TRY(saved_weights_get(entry->sides, &entry->options, runtime->scratch, &weights));
    return ekman_weights_write(weights, entry->sides[REMAP_SOURCE].grid,
                               entry->sides[REMAP_TARGET].grid, layout, path);
}

ekman_status ekman_remapper_write(const ekman_remapper *remapper, const char *layout,
                                  const char *path)
{
    if (remapper == NULL) {
        return EKMAN_ERROR_ARGUMENT;
    }
    runtime_enter(remapper->runtime);
    return runtime_leave(remapper->runtime, write_weights(remapper, layout, path), NULL);
}
