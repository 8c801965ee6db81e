/* <interpolate_axis>: Lagrange polynomials through the levels around each target, placed by the
 * axis's values or by a field. */
#include <inttypes.h>
#include <omp.h>

#include "base/sort.h"
#include "flow/element/node_query.h"
#include "flow/transform/kind.h"

enum {
    MAX_ORDER = 15 /* higher ones only oscillate */
};

/* A level that has a place. */
struct knot {
    uint64_t key;
    double place;
    size_t level;
};

/* The levels that make one target; none if it is missing. */
struct bilinear_stencil {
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

    struct bilinear_stencil *stencils; /* by target, if the levels are fixed */
    struct knot *knots;                /* otherwise: a column for each thread */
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

/* Of levels at one place, the last in order stands for all. */
static size_t drop_repeats(struct knot *knots, size_t count)
{
    size_t kept = 0;
    for (size_t k = 0; k < count; k++) {
        kept -= kept > 0 && knots[kept - 1].place == knots[k].place;
        knots[kept++] = knots[k];
    }
    return kept;
}

/* Lists the levels of a column that have a place, in ascending order: by insertion, since a
 * column is nearly always in order one way or the other. */
static size_t sort_column(const double *places, size_t stride, size_t levels, struct knot *knots)
{
    size_t first = 0;
    size_t last = levels - 1;
    while (first < last && !isfinite(places[first * stride])) {
        first++;
    }
    while (last > first && !isfinite(places[last * stride])) {
        last--;
    }

    const bool descends = places[first * stride] > places[last * stride];
    size_t count = 0;
    for (size_t k = 0; k <= last - first; k++) {
        const size_t level = descends ? last - k : first + k;
        const double place = places[level * stride];
        if (!isfinite(place)) {
            continue;
        }
        size_t at = count++;
        for (; at > 0 && knots[at - 1].place > place; at--) {
            knots[at] = knots[at - 1];
        }
        knots[at] = (struct knot){.place = place, .level = level};
    }
    return drop_repeats(knots, count);
}

/* As XIOS does: from the two knots around the target, each further one is taken on the side whose
 * outermost is nearer. If that is below and there is none, it is taken above; if above, it is done
 * without. */
static void widen(const struct knot *knots, size_t count, int order, double target, size_t *low,
                  size_t *high)
{
    for (int k = 1; k < order; k++) {
        if (*low > 0 && target - knots[*low].place < knots[*high].place - target) {
            --*low;
        } else if (*high + 1 < count) {
            ++*high;
        }
    }
}

static void make_stencil(const struct interpolation *interpolation, const struct knot *knots,
                         size_t count, double target, struct bilinear_stencil *stencil)
{
    size_t above = 0;
    for (size_t end = count; above < end;) {
        const size_t middle = above + (end - above) / 2;
        if (knots[middle].place <= target) {
            above = middle + 1;
        } else {
            end = middle;
        }
    }

    size_t low = above - 1;
    size_t high = above;
    const size_t reach = MIN((size_t)interpolation->order, count - 1);
    stencil->count = 0;
    if (above > 0 && knots[low].place == target) {
        high = low;
    } else if (above > 0 && above < count) {
        widen(knots, count, interpolation->order, target, &low, &high);
    } else if (interpolation->extrapolates && count > 1) {
        low = above == 0 ? 0 : count - 1 - reach;
        high = low + reach;
    } else {
        return;
    }

    for (size_t k = low; k <= high; k++) {
        double weight = 1;
        for (size_t other = low; other <= high; other++) {
            if (other != k) {
                weight *= (target - knots[other].place) / (knots[k].place - knots[other].place);
            }
        }
        stencil->levels[stencil->count] = knots[k].level;
        stencil->weights[stencil->count++] = weight;
    }
}

static ekman_status fix_stencils(struct grid_registry *registry, const struct element *source,
                                 struct interpolation *interpolation)
{
    struct knot *knots;
    size_t count = 0;
    TRY(ALLOCATE(registry->runtime->scratch, knots, source->length));
    for (size_t level = 0; level < interpolation->source_count; level++) {
        const double place = source->values[level] + 0.0;
        if (isfinite(place) && (source->mask == NULL || source->mask[level])) {
            knots[count++] = (struct knot){sort_key_of(place), place, level};
        }
    }
    TRY(SORT(registry->runtime->scratch, knots, count));
    count = drop_repeats(knots, count);

    TRY(ALLOCATE(registry->memory, interpolation->stencils, interpolation->target_count));
    for (size_t k = 0; k < interpolation->target_count; k++) {
        make_stencil(interpolation, knots, count, interpolation->targets[k],
                     &interpolation->stencils[k]);
    }
    arena_free(knots);
    return EKMAN_OK;
}

ekman_status interpolate_axis_setup(struct grid_registry *registry, struct transform *transform)
{
    const struct extents extents = extents_around(transform->to, transform->slot);
    struct interpolation *interpolation;
    TRY(ALLOCATE(registry->memory, interpolation, 1));
    *interpolation =
        (struct interpolation){.runtime = registry->runtime,
                               .order = (int)config_integer(transform->node, "order", 1),
                               .extrapolates = config_flag(transform->node, "extrapolate", false),
                               .inner = extents.before * extents.cells,
                               .outer = extents.after,
                               .source_count = (size_t)transform->source->length,
                               .target_count = (size_t)transform_target(transform)->length,
                               .targets = transform_target(transform)->values,
                               .threads = registry->runtime->threads};
    transform->state = interpolation;
    if (transform->coordinate == NULL) {
        return fix_stencils(registry, transform->source, interpolation);
    }
    return ALLOCATE(registry->memory, interpolation->knots,
                    (size_t)interpolation->threads * interpolation->source_count);
}

/* Applies a stencil to `count` neighbouring columns. A missing level makes the result missing. */
ALWAYS_INLINE void apply(const struct bilinear_stencil *stencil, const double *source,
                         size_t stride, size_t count, double *restrict target)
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

static void interpolate_columns(const struct interpolation *interpolation, const double *source,
                                const double *coordinate, size_t count, double *target)
{
    const size_t stride = interpolation->inner;
    if (interpolation->stencils != NULL) {
        for (size_t k = 0; k < interpolation->target_count; k++) {
            apply(&interpolation->stencils[k], source, stride, count, target + k * stride);
        }
        return;
    }

    struct knot *knots =
        interpolation->knots + (size_t)omp_get_thread_num() * interpolation->source_count;
    for (size_t i = 0; i < count; i++) {
        const size_t known =
            sort_column(coordinate + i, stride, interpolation->source_count, knots);
        for (size_t k = 0; k < interpolation->target_count; k++) {
            struct bilinear_stencil stencil;
            make_stencil(interpolation, knots, known, interpolation->targets[k], &stencil);
            apply(&stencil, source + i, stride, 1, target + k * stride + i);
        }
    }
}

ekman_status interpolate_axis_run(struct transform *transform, const double *source,
                                  const double *coordinate, double *target)
{
    const struct interpolation *interpolation = transform->state;
    const size_t inner = interpolation->inner;
    const size_t source_size = interpolation->source_count * inner;
    const int wanted =
        runtime_threads_for(interpolation->runtime, (int64_t)(source_size * interpolation->outer));
#pragma omp parallel for collapse(2) num_threads(MIN(wanted, interpolation->threads))
    for (size_t outer = 0; outer < interpolation->outer; outer++) {
        for (size_t first = 0; first < inner; first += ARRAY_VIEW_TILE) {
            const size_t at = outer * source_size + first;
            interpolate_columns(interpolation, source + at,
                                interpolation->stencils == NULL ? coordinate + at : source,
                                MIN(inner - first, (size_t)ARRAY_VIEW_TILE),
                                target + outer * interpolation->target_count * inner + first);
        }
    }
    return EKMAN_OK;
}
