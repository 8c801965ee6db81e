/* Trials of the planner, and the serial loop that judges them. */
#include "support/trial.h"

#include <stdlib.h>

/* In cells that must not be read, and in targets before they are written. */
static const double JUNK = 7e7;

static int compare_links(const void *first, const void *second)
{
    const struct trial_link *a = first;
    const struct trial_link *b = second;
    if (a->source != b->source) {
        return a->source < b->source ? -1 : 1;
    }
    return (a->weight > b->weight) - (a->weight < b->weight);
}

static void draw_row(struct trial *trial, int target, int length)
{
    struct trial_link *row = trial->links + trial->row_starts[target];
    const int size = trial->source.size;
    const bool nearby = random_chance(0.5); /* so that some rows need no other rank */
    for (int k = 0; k < length; k++) {
        const int source = nearby ? (target * size / trial->target.size + random_below(4)) % size
                                  : random_below(size);
        /* Coarse weights make ties in a vote. */
        const double weight = trial->rule == EKMAN_RULE_VOTE  ? (1 + random_below(3)) / 16.0
                              : trial->rule == EKMAN_RULE_SUM ? random_between(-0.2, 0.4)
                                                              : random_between(0.01, 0.4);
        row[k] = (struct trial_link){source, target, weight};
    }
    qsort(row, (size_t)length, sizeof *row, compare_links);
    trial->row_starts[target + 1] = trial->row_starts[target] + length;
}

static void give_links(struct trial *trial)
{
    const int total = trial->row_starts[trial->target.size];
    const int *order = random_order(total);
    const int first_giver = random_below(test_runtime->size);
    int64_t *sources = NEW(int64_t, total);
    int64_t *targets = NEW(int64_t, total);
    double *weights = NEW(double, total);
    int count = 0;
    for (int i = 0; i < total; i++) {
        if (first_giver + random_below(test_runtime->size - first_giver) == test_runtime->rank) {
            sources[count] = trial->links[order[i]].source;
            targets[count] = trial->links[order[i]].target;
            weights[count++] = trial->links[order[i]].weight;
        }
    }
    MUST(ekman_weights_create(test_runtime, trial->source.size, trial->target.size, count, sources,
                              targets, weights, trial->rule, &trial->weights));
}

struct trial trial_of_weights(struct hand source, struct hand target, int longest_row,
                              ekman_rule rule)
{
    struct trial trial = {.source = source,
                          .target = target,
                          .row_starts = NEW(int, target.size + 1),
                          .links = NEW(struct trial_link, target.size * longest_row),
                          .rule = rule};
    for (int row = 0; row < target.size; row++) {
        draw_row(&trial, row, source.size > 0 ? random_below(longest_row + 1) : 0);
    }
    give_links(&trial);
    MUST(ekman_plan_create(trial.weights, source.distribution, target.distribution, &trial.plan));
    return trial;
}

struct trial trial_of_copy(struct hand source, struct hand target)
{
    struct trial trial = {.source = source, .target = target};
    MUST(ekman_plan_create_copy(source.distribution, target.distribution, &trial.plan));
    return trial;
}

static double rounded(const struct passage *passage, double value)
{
    return passage->type == EKMAN_FLOAT ? (float)value : value;
}

static int place_of(const struct passage *passage, const struct hand *hand, int cell, int level)
{
    return passage->layout == EKMAN_LEVELS_FASTEST ? cell * passage->levels + level
                                                   : level * hand->count + cell;
}

static void put(const struct passage *passage, void *array, int place, double value)
{
    if (passage->type == EKMAN_FLOAT) {
        ((float *)array)[place] = (float)value;
    } else {
        ((double *)array)[place] = value;
    }
}

static double get(const struct passage *passage, const void *array, int place)
{
    return passage->type == EKMAN_FLOAT ? ((const float *)array)[place]
                                        : ((const double *)array)[place];
}

/* Of the exact size, so that a sanitizer sees any overrun, and null on an empty rank. */
static void *new_array(const struct passage *passage, const struct hand *hand)
{
    const size_t size = passage->type == EKMAN_FLOAT ? sizeof(float) : sizeof(double);
    return hand->count > 0 ? harness_allocate((size_t)hand->count * passage->levels, size) : NULL;
}

struct passage passage_create(const struct trial *trial, ekman_type type, int levels,
                              ekman_layout layout)
{
    struct passage passage = {.trial = trial,
                              .type = type,
                              .levels = levels,
                              .layout = layout,
                              .rule = trial->rule,
                              .missing = NAN,
                              .least_coverage = -1,
                              .global = NEW(double, trial->source.size *levels)};
    passage.source = new_array(&passage, &trial->source);
    passage.target = new_array(&passage, &trial->target);
    MUST(ekman_exchange_create(trial->plan, type, levels, layout, &passage.exchange));
    passage_draw(&passage);
    return passage;
}

struct passage passage_at_random(const struct trial *trial)
{
    const ekman_type type = random_chance(0.5) ? EKMAN_FLOAT : EKMAN_DOUBLE;
    const ekman_layout layout = random_chance(0.5) ? EKMAN_LEVELS_FASTEST : EKMAN_LEVELS_SLOWEST;
    return passage_create(trial, type, 1 + random_below(19), layout);
}

void passage_draw(const struct passage *passage)
{
    const struct hand *source = &passage->trial->source;
    for (int i = 0; i < source->size * passage->levels; i++) {
        double value = passage->rule == EKMAN_RULE_VOTE ? random_below(4) : random_between(-9, 9);
        if (random_chance(0.2)) {
            value = random_chance(0.7) ? passage->missing : NAN;
        }
        passage->global[i] = rounded(passage, value);
    }
    for (int i = 0; i < passage->trial->target.count * passage->levels; i++) {
        put(passage, passage->target, i, JUNK);
    }
    for (int cell = 0; cell < source->count; cell++) {
        for (int level = 0; level < passage->levels; level++) {
            const double value = passage->global[source->indices[cell] * passage->levels + level];
            put(passage, passage->source, place_of(passage, source, cell, level),
                source->flags[cell] == 0 ? value : JUNK);
        }
    }
}

void passage_ask_for_coverage(struct passage *passage)
{
    passage->coverage = new_array(passage, &passage->trial->target);
    MUST(ekman_exchange_set_coverage(passage->exchange, passage->coverage));
}

struct outcome {
    double value;
    double coverage;
};

/* NaN if the source is masked, absent or missing. */
static double source_value(const struct passage *passage, int64_t index, int level)
{
    const double value = passage->global[index * passage->levels + level];
    const bool valid =
        passage->trial->source.readable[index] && value != rounded(passage, passage->missing);
    return valid ? value : NAN;
}

static double serial_vote(const struct passage *passage, int64_t row, int level)
{
    const struct trial *trial = passage->trial;
    double winner = NAN;
    float most = -INFINITY;
    for (int i = trial->row_starts[row]; i < trial->row_starts[row + 1]; i++) {
        const double candidate = source_value(passage, trial->links[i].source, level);
        double votes = 0;
        for (int k = trial->row_starts[row]; k < trial->row_starts[row + 1]; k++) {
            if (source_value(passage, trial->links[k].source, level) == candidate) {
                votes += trial->links[k].weight;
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

static struct outcome serial_row(const struct passage *passage, int64_t row, int level)
{
    const struct trial *trial = passage->trial;
    double sum = 0;
    double coverage = 0;
    double total = 0;
    bool any = false;
    for (int i = trial->row_starts[row]; i < trial->row_starts[row + 1]; i++) {
        const double value = source_value(passage, trial->links[i].source, level);
        total += trial->links[i].weight;
        if (!isnan(value)) {
            sum += trial->links[i].weight * value;
            coverage += trial->links[i].weight;
            any = true;
        }
    }

    double least = passage->least_coverage;
    if (passage->rule == EKMAN_RULE_HALF_MEAN) {
        least = (least >= 0 ? least : 0.5) * total;
    }
    if (!any || (least > 0 && coverage < least)) {
        return (struct outcome){passage->missing, 0};
    }
    if (passage->rule == EKMAN_RULE_VOTE) {
        return (struct outcome){serial_vote(passage, row, level), coverage};
    }
    return (struct outcome){passage->rule == EKMAN_RULE_SUM ? sum : sum / coverage, coverage};
}

static struct outcome serial_outcome(const struct passage *passage, int cell, int level)
{
    const struct trial *trial = passage->trial;
    const int64_t index = trial->target.indices[cell];
    if (trial->target.flags[cell] & EKMAN_CELL_MASKED) {
        return (struct outcome){passage->missing, 0};
    }
    if (trial->links != NULL) {
        return serial_row(passage, index, level);
    }
    const double copied = passage->global[index * passage->levels + level];
    return (struct outcome){trial->source.readable[index] ? copied : passage->missing, 0};
}

void passage_check(const struct passage *passage)
{
    const struct hand *target = &passage->trial->target;
    for (int cell = 0; cell < target->count; cell++) {
        for (int level = 0; level < passage->levels; level++) {
            const struct outcome expected = serial_outcome(passage, cell, level);
            const int place = place_of(passage, target, cell, level);
            ASSERT_SAME_BITS(get(passage, passage->target, place),
                             rounded(passage, expected.value));
            if (passage->coverage != NULL) {
                ASSERT_SAME_BITS(get(passage, passage->coverage, place),
                                 rounded(passage, expected.coverage));
            }
        }
    }
}

void passage_run_and_check(const struct passage *passage)
{
    MUST(ekman_exchange_run(passage->exchange, passage->source, passage->target));
    passage_check(passage);
}
