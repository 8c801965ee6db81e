/* <interpolate_axis> evaluates Lagrange polynomials through the levels around each target. The
 * vertical coordinate is the axis's values, or a field. */
#include <inttypes.h>
#include <omp.h>

#include "base/sort.h"
#include "flow/element/node_query.h"
#include "flow/transform/kind.h"

enum {
    MAX_ORDER = 15 /* higher orders only oscillate */
};

/* A source level and its coordinate, which is not missing. */
struct knot {
    uint64_t key;
    double position;
    size_t level;
};

/* The source levels and weights of one target level. There are none if it is missing. */
struct level_stencil {
    int count;
    size_t levels[MAX_ORDER + 1];
    double weights[MAX_ORDER + 1];
};

struct interpolation {
    ekman_runtime *runtime;
    int order;
    bool extrapolates;
    size_t inner;
    size_t outer;
    size_t source_count;
    size_t target_count;
    const double *targets;

    struct level_stencil *stencils; /* by target, if the levels are fixed */
    struct knot *knots;             /* a column for each thread, if they are not */
    int threads;
};

static ekman_status check_values(struct grid_registry *registry, const struct transform *transform,
                                 const struct element *axis)
{
    const bool is_set_up = axis->number < registry->ready_elements;
    if (is_set_up ? axis->values != NULL
                  : axis->is_unknown || axis->source != NULL || axis->length == 0 ||
                        !registry->lenient || config_get(axis->definition, "value") != NULL) {
        return EKMAN_OK;
    }
    return registry_need(registry, transform->node->place,
                         "give %s its values, which <interpolate_axis> needs",
                         node_query_label(axis).text);
}

ekman_status interpolate_axis_check(struct grid_registry *registry, struct transform *transform)
{
    const struct config_node *node = transform->node;
    const struct element *source = transform->source;
    const int64_t order = config_integer(node, "order", 1);
    if (order > MAX_ORDER) {
        return CONFIG_FAIL(node, config_place_of(node, "order"),
                           "the order of <interpolate_axis> may be at most %d", MAX_ORDER);
    }
    if (source->length > 0 && order >= source->length) {
        return CONFIG_FAIL(node, config_place_of(node, "order"),
                           "<interpolate_axis> of order %" PRId64 " needs %" PRId64
                           " levels, and %s has %" PRId64,
                           order, order + 1, node_query_label(source).text, source->length);
    }
    if (config_get(node, "coordinate") != NULL && config_get(node, "coordinate_src") != NULL) {
        return CONFIG_FAIL(node, node->place,
                           "coordinate and coordinate_src mean the same; give only one");
    }
    TRY(check_values(registry, transform, transform_target(transform)));
    return transform->coordinate == NULL ? check_values(registry, transform, source) : EKMAN_OK;
}

/* Of several levels with the same coordinate, keeps only the last. */
static size_t drop_repeats(struct knot *knots, size_t count)
{
    size_t kept = 0;
    for (size_t k = 0; k < count; k++) {
        kept -= kept > 0 && knots[kept - 1].position == knots[k].position;
        knots[kept++] = knots[k];
    }
    return kept;
}

/* Lists the levels of a column that have a coordinate, in ascending order. It sorts by insertion,
 * since a column is nearly always in order one way or the other. */
static size_t sort_column(const double *positions, size_t stride, size_t levels, struct knot *knots)
{
    size_t first = 0;
    size_t last = levels - 1;
    while (first < last && !isfinite(positions[first * stride])) {
        first++;
    }
    while (last > first && !isfinite(positions[last * stride])) {
        last--;
    }

    const bool descends = positions[first * stride] > positions[last * stride];
    size_t count = 0;
    for (size_t k = 0; k <= last - first; k++) {
        const size_t level = descends ? last - k : first + k;
        const double position = positions[level * stride];
        if (!isfinite(position)) {
            continue;
        }
        size_t at = count++;
        for (; at > 0 && knots[at - 1].position > position; at--) {
            knots[at] = knots[at - 1];
        }
        knots[at] = (struct knot){.position = position, .level = level};
    }
    return drop_repeats(knots, count);
}

/* Adds knots to the two around the target as XIOS does, each on the side whose outermost knot is
 * nearer. If there is none left below, it is taken above; if none is left above, it is left out. */
static void widen(const struct knot *knots, size_t count, int order, double target, size_t *low,
                  size_t *high)
{
    for (int k = 1; k < order; k++) {
        if (*low > 0 && target - knots[*low].position < knots[*high].position - target) {
            --*low;
        } else if (*high + 1 < count) {
            ++*high;
        }
    }
}

static void make_stencil(const struct interpolation *state, const struct knot *knots, size_t count,
                         double target, struct level_stencil *stencil)
{
    size_t above = 0;
    for (size_t end = count; above < end;) {
        const size_t middle = above + (end - above) / 2;
        if (knots[middle].position <= target) {
            above = middle + 1;
        } else {
            end = middle;
        }
    }

    size_t low = above - 1;
    size_t high = above;
    const size_t order = MIN((size_t)state->order, count - 1);
    stencil->count = 0;
    if (above > 0 && knots[low].position == target) {
        high = low;
    } else if (above > 0 && above < count) {
        widen(knots, count, state->order, target, &low, &high);
    } else if (state->extrapolates && count > 1) {
        low = above == 0 ? 0 : count - 1 - order;
        high = low + order;
    } else {
        return;
    }

    for (size_t k = low; k <= high; k++) {
        double weight = 1;
        for (size_t other = low; other <= high; other++) {
            if (other != k) {
                weight *=
                    (target - knots[other].position) / (knots[k].position - knots[other].position);
            }
        }
        stencil->levels[stencil->count] = knots[k].level;
        stencil->weights[stencil->count++] = weight;
    }
}

static ekman_status make_fixed_stencils(struct grid_registry *registry,
                                        const struct element *source, struct interpolation *state)
{
    struct knot *knots;
    size_t count = 0;
    TRY(ALLOCATE(registry->runtime->scratch, knots, source->length));
    for (size_t level = 0; level < state->source_count; level++) {
        const double position = source->values[level] + 0.0;
        if (isfinite(position) && (source->mask == NULL || source->mask[level])) {
            knots[count++] = (struct knot){sort_key_of(position), position, level};
        }
    }
    TRY(SORT(registry->runtime->scratch, knots, count));
    count = drop_repeats(knots, count);

    TRY(ALLOCATE(registry->memory, state->stencils, state->target_count));
    for (size_t k = 0; k < state->target_count; k++) {
        make_stencil(state, knots, count, state->targets[k], &state->stencils[k]);
    }
    arena_free(knots);
    return EKMAN_OK;
}

ekman_status interpolate_axis_setup(struct grid_registry *registry, struct transform *transform)
{
    const struct extents extents = field_grid_extents(transform->to, transform->slot);
    const struct interpolation initial = {
        .runtime = registry->runtime,
        .order = (int)config_integer(transform->node, "order", 1),
        .extrapolates = config_flag(transform->node, "extrapolate", false),
        .inner = extents.before * extents.cells,
        .outer = extents.after,
        .source_count = (size_t)transform->source->length,
        .target_count = (size_t)transform_target(transform)->length,
        .targets = transform_target(transform)->values,
        .threads = registry->runtime->threads};
    struct interpolation *state;
    TRY(DUPLICATE(registry->memory, state, &initial, 1));
    transform->state = state;
    if (transform->coordinate == NULL) {
        return make_fixed_stencils(registry, transform->source, state);
    }
    return ALLOCATE(registry->memory, state->knots, (size_t)state->threads * state->source_count);
}

/* Applies a stencil to `count` neighbouring columns. A missing level makes the result missing. */
ALWAYS_INLINE void apply(const struct level_stencil *stencil, const double *source, size_t stride,
                         size_t count, double *restrict target)
{
    for (size_t i = 0; i < count; i++) {
        target[i] = stencil->count > 0
                        ? stencil->weights[0] * source[stencil->levels[0] * stride + i]
                        : (double)NAN;
    }
    for (int k = 1; k < stencil->count; k++) {
        for (size_t i = 0; i < count; i++) {
            target[i] += stencil->weights[k] * source[stencil->levels[k] * stride + i];
        }
    }
}

static void interpolate_columns(const struct interpolation *state, const double *source,
                                const double *coordinate, size_t count, double *target)
{
    const size_t stride = state->inner;
    if (state->stencils != NULL) {
        for (size_t k = 0; k < state->target_count; k++) {
            apply(&state->stencils[k], source, stride, count, target + k * stride);
        }
        return;
    }

    struct knot *knots = state->knots + (size_t)omp_get_thread_num() * state->source_count;
    for (size_t i = 0; i < count; i++) {
        const size_t known = sort_column(coordinate + i, stride, state->source_count, knots);
        for (size_t k = 0; k < state->target_count; k++) {
            struct level_stencil stencil;
            make_stencil(state, knots, known, state->targets[k], &stencil);
            apply(&stencil, source + i, stride, 1, target + k * stride + i);
        }
    }
}

ekman_status interpolate_axis_run(struct transform *transform, const double *source,
                                  const double *coordinate, double *target)
{
    const struct interpolation *state = transform->state;
    const size_t inner = state->inner;
    const size_t source_size = state->source_count * inner;
    const int wanted = runtime_threads_for(state->runtime, (int64_t)(source_size * state->outer));
#pragma omp parallel for collapse(2) num_threads(MIN(wanted, state->threads))
    for (size_t outer = 0; outer < state->outer; outer++) {
        for (size_t first = 0; first < inner; first += ARRAY_VIEW_TILE) {
            const size_t at = outer * source_size + first;
            interpolate_columns(state, source + at,
                                state->stencils == NULL ? coordinate + at : source,
                                MIN(inner - first, (size_t)ARRAY_VIEW_TILE),
                                target + outer * state->target_count * inner + first);
        }
    }
    return EKMAN_OK;
}
