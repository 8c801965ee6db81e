/* Random plans, and the serial loop that judges them. */
#include "support/random_plan.h"

#include <stdlib.h>

/* In cells that must not be read, and in targets before they are written. */
static const double UNUSED_VALUE = 7e7;

static int compare_links(const void *first, const void *second)
{
    const struct random_link *a = first;
    const struct random_link *b = second;
    if (a->source != b->source) {
        return a->source < b->source ? -1 : 1;
    }
    return (a->weight > b->weight) - (a->weight < b->weight);
}

static void draw_row(struct random_plan *random_plan, int target, int length)
{
    struct random_link *row = random_plan->links + random_plan->row_starts[target];
    const int size = random_plan->source.size;
    const bool nearby = random_chance(0.5); /* so that some rows need no other rank */
    for (int k = 0; k < length; k++) {
        const int source = nearby
                               ? (target * size / random_plan->target.size + random_below(4)) % size
                               : random_below(size);
        /* Coarse weights make ties in a vote. */
        const double weight = random_plan->rule == EKMAN_RULE_VOTE  ? (1 + random_below(3)) / 16.0
                              : random_plan->rule == EKMAN_RULE_SUM ? random_between(-0.2, 0.4)
                                                                    : random_between(0.01, 0.4);
        row[k] = (struct random_link){source, target, weight};
    }
    qsort(row, (size_t)length, sizeof *row, compare_links);
    random_plan->row_starts[target + 1] = random_plan->row_starts[target] + length;
}

static void give_links(struct random_plan *random_plan)
{
    const int total = random_plan->row_starts[random_plan->target.size];
    const int *order = random_order(total);
    const int first_giver = random_below(test_runtime->size);
    int64_t *sources = NEW(int64_t, total);
    int64_t *targets = NEW(int64_t, total);
    double *weights = NEW(double, total);
    int count = 0;
    for (int i = 0; i < total; i++) {
        if (first_giver + random_below(test_runtime->size - first_giver) == test_runtime->rank) {
            sources[count] = random_plan->links[order[i]].source;
            targets[count] = random_plan->links[order[i]].target;
            weights[count++] = random_plan->links[order[i]].weight;
        }
    }
    MUST(ekman_weights_create(test_runtime, random_plan->source.size, random_plan->target.size,
                              count, sources, targets, weights, random_plan->rule,
                              &random_plan->weights));
}

struct random_plan random_plan_of_weights(struct local_cells source, struct local_cells target,
                                          int longest_row, ekman_rule rule)
{
    struct random_plan random_plan = {.source = source,
                                      .target = target,
                                      .row_starts = NEW(int, target.size + 1),
                                      .links = NEW(struct random_link, target.size * longest_row),
                                      .rule = rule};
    for (int row = 0; row < target.size; row++) {
        draw_row(&random_plan, row, source.size > 0 ? random_below(longest_row + 1) : 0);
    }
    give_links(&random_plan);
    MUST(ekman_plan_create(random_plan.weights, source.distribution, target.distribution,
                           &random_plan.plan));
    return random_plan;
}

struct random_plan random_plan_of_copy(struct local_cells source, struct local_cells target)
{
    struct random_plan random_plan = {.source = source, .target = target};
    MUST(ekman_plan_create_copy(source.distribution, target.distribution, &random_plan.plan));
    return random_plan;
}

static double rounded(const struct exchange_case *test_case, double value)
{
    return test_case->type == EKMAN_FLOAT ? (float)value : value;
}

static int place_of(const struct exchange_case *test_case, const struct local_cells *local,
                    int cell, int level)
{
    return test_case->layout == EKMAN_LEVELS_FASTEST ? cell * test_case->levels + level
                                                     : level * local->count + cell;
}

static void put(const struct exchange_case *test_case, void *array, int place, double value)
{
    if (test_case->type == EKMAN_FLOAT) {
        ((float *)array)[place] = (float)value;
    } else {
        ((double *)array)[place] = value;
    }
}

static double get(const struct exchange_case *test_case, const void *array, int place)
{
    return test_case->type == EKMAN_FLOAT ? ((const float *)array)[place]
                                          : ((const double *)array)[place];
}

/* Of the exact size, so that a sanitizer sees any overrun, and null on an empty rank. */
static void *new_array(const struct exchange_case *test_case, const struct local_cells *local)
{
    const size_t size = test_case->type == EKMAN_FLOAT ? sizeof(float) : sizeof(double);
    return local->count > 0 ? harness_allocate((size_t)local->count * test_case->levels, size)
                            : NULL;
}

struct exchange_case exchange_case_create(const struct random_plan *random_plan, ekman_type type,
                                          int levels, ekman_layout layout)
{
    struct exchange_case test_case = {.random_plan = random_plan,
                                      .type = type,
                                      .levels = levels,
                                      .layout = layout,
                                      .rule = random_plan->rule,
                                      .missing = NAN,
                                      .min_coverage = -1,
                                      .global = NEW(double, random_plan->source.size *levels)};
    test_case.source = new_array(&test_case, &random_plan->source);
    test_case.target = new_array(&test_case, &random_plan->target);
    MUST(ekman_exchange_create(random_plan->plan, type, levels, layout, &test_case.exchange));
    exchange_case_draw(&test_case);
    return test_case;
}

struct exchange_case exchange_case_at_random(const struct random_plan *random_plan)
{
    const ekman_type type = random_chance(0.5) ? EKMAN_FLOAT : EKMAN_DOUBLE;
    const ekman_layout layout = random_chance(0.5) ? EKMAN_LEVELS_FASTEST : EKMAN_LEVELS_SLOWEST;
    return exchange_case_create(random_plan, type, 1 + random_below(19), layout);
}

void exchange_case_draw(const struct exchange_case *test_case)
{
    const struct local_cells *source = &test_case->random_plan->source;
    for (int i = 0; i < source->size * test_case->levels; i++) {
        double value = test_case->rule == EKMAN_RULE_VOTE ? random_below(4) : random_between(-9, 9);
        if (random_chance(0.2)) {
            value = random_chance(0.7) ? test_case->missing : NAN;
        }
        test_case->global[i] = rounded(test_case, value);
    }
    for (int i = 0; i < test_case->random_plan->target.count * test_case->levels; i++) {
        put(test_case, test_case->target, i, UNUSED_VALUE);
    }
    for (int cell = 0; cell < source->count; cell++) {
        for (int level = 0; level < test_case->levels; level++) {
            const double value =
                test_case->global[source->indices[cell] * test_case->levels + level];
            put(test_case, test_case->source, place_of(test_case, source, cell, level),
                source->flags[cell] == 0 ? value : UNUSED_VALUE);
        }
    }
}

void exchange_case_ask_for_coverage(struct exchange_case *test_case)
{
    test_case->coverage = new_array(test_case, &test_case->random_plan->target);
    MUST(ekman_exchange_set_coverage(test_case->exchange, test_case->coverage));
}

struct outcome {
    double value;
    double coverage;
};

/* NaN if the source is masked, absent or missing. */
static double source_value(const struct exchange_case *test_case, int64_t index, int level)
{
    const double value = test_case->global[index * test_case->levels + level];
    const bool valid = test_case->random_plan->source.readable[index] &&
                       value != rounded(test_case, test_case->missing);
    return valid ? value : NAN;
}

static double serial_vote(const struct exchange_case *test_case, int64_t row, int level)
{
    const struct random_plan *random_plan = test_case->random_plan;
    double winner = NAN;
    float most = -INFINITY;
    for (int i = random_plan->row_starts[row]; i < random_plan->row_starts[row + 1]; i++) {
        const double candidate = source_value(test_case, random_plan->links[i].source, level);
        double votes = 0;
        for (int k = random_plan->row_starts[row]; k < random_plan->row_starts[row + 1]; k++) {
            if (source_value(test_case, random_plan->links[k].source, level) == candidate) {
                votes += random_plan->links[k].weight;
            }
        }
        if (!isnan(candidate) &&
            ((float)votes > most || ((float)votes == most && candidate < winner))) {
            winner = candidate;
            most = (float)votes;
        }
    }
    return winner;
}

static struct outcome serial_row(const struct exchange_case *test_case, int64_t row, int level)
{
    const struct random_plan *random_plan = test_case->random_plan;
    double sum = 0;
    double coverage = 0;
    double total = 0;
    bool any = false;
    for (int i = random_plan->row_starts[row]; i < random_plan->row_starts[row + 1]; i++) {
        const double value = source_value(test_case, random_plan->links[i].source, level);
        total += random_plan->links[i].weight;
        if (!isnan(value)) {
            sum += random_plan->links[i].weight * value;
            coverage += random_plan->links[i].weight;
            any = true;
        }
    }

    double least = test_case->min_coverage;
    if (test_case->rule == EKMAN_RULE_HALF_MEAN) {
        least = (least >= 0 ? least : 0.5) * total;
    }
    if (!any || (least > 0 && coverage < least)) {
        return (struct outcome){test_case->missing, 0};
    }
    if (test_case->rule == EKMAN_RULE_VOTE) {
        return (struct outcome){serial_vote(test_case, row, level), coverage};
    }
    return (struct outcome){test_case->rule == EKMAN_RULE_SUM ? sum : sum / coverage, coverage};
}

static struct outcome serial_outcome(const struct exchange_case *test_case, int cell, int level)
{
    const struct random_plan *random_plan = test_case->random_plan;
    const int64_t index = random_plan->target.indices[cell];
    if (random_plan->target.flags[cell] & EKMAN_CELL_MASKED) {
        return (struct outcome){test_case->missing, 0};
    }
    if (random_plan->links != NULL) {
        return serial_row(test_case, index, level);
    }
    const double copied = test_case->global[index * test_case->levels + level];
    return (struct outcome){random_plan->source.readable[index] ? copied : test_case->missing, 0};
}

void exchange_case_check(const struct exchange_case *test_case)
{
    const struct local_cells *target = &test_case->random_plan->target;
    for (int cell = 0; cell < target->count; cell++) {
        for (int level = 0; level < test_case->levels; level++) {
            const struct outcome expected = serial_outcome(test_case, cell, level);
            const int place = place_of(test_case, target, cell, level);
            ASSERT_SAME_BITS(get(test_case, test_case->target, place),
                             rounded(test_case, expected.value));
            if (test_case->coverage != NULL) {
                ASSERT_SAME_BITS(get(test_case, test_case->coverage, place),
                                 rounded(test_case, expected.coverage));
            }
        }
    }
}

void exchange_case_run_and_check(const struct exchange_case *test_case)
{
    MUST(ekman_exchange_run(test_case->exchange, test_case->source, test_case->target));
    exchange_case_check(test_case);
}
