/* A stack machine whose values are tiles. A missing value is NaN, and behaves as NaN does. */
#include "flow/graph/evaluate.h"

#include <math.h>
#include <string.h>

#include "ekman/distribution.h"

enum {
    TILE = 256 /* so many values that a usual stack fits the L1 cache */
};

#define EACH(value)                                                                                \
    for (int32_t i = 0; i < count; i++) {                                                          \
        result[i] = (value);                                                                       \
    }                                                                                              \
    break

ALSO_FOR_AVX2 static void apply_function(enum term_kind kind, const double *x, int32_t count,
                                         double *result)
{
    switch (kind) {
    case TERM_NEGATE:
        EACH(-x[i]);
    case TERM_SQRT:
        EACH(sqrt(x[i]));
    case TERM_EXP:
        EACH(exp(x[i]));
    case TERM_LOG:
        EACH(log(x[i]));
    case TERM_LOG10:
        EACH(log10(x[i]));
    case TERM_SIN:
        EACH(sin(x[i]));
    case TERM_COS:
        EACH(cos(x[i]));
    case TERM_TAN:
        EACH(tan(x[i]));
    default:
        EACH(fabs(x[i]));
    }
}

/* pow() gives 1 for NaN^0 and 1^NaN, but a missing operand must give a missing result. */
static double power(double base, double exponent)
{
    return isunordered(base, exponent) ? (double)NAN : pow(base, exponent);
}

ALSO_FOR_AVX2 static void apply_operator(enum term_kind kind, const double *x, const double *y,
                                         int32_t count, double *result)
{
    switch (kind) {
    case TERM_ADD:
        EACH(x[i] + y[i]);
    case TERM_SUBTRACT:
        EACH(x[i] - y[i]);
    case TERM_MULTIPLY:
        EACH(x[i] * y[i]);
    case TERM_DIVIDE:
        EACH(x[i] / y[i]);
    case TERM_POWER:
        EACH(y[i] == 2 ? x[i] * x[i] : power(x[i], y[i])); /* nearly all powers are squares */
    case TERM_EQUAL:
        EACH(x[i] == y[i] ? 1.0 : 0.0);
    case TERM_UNEQUAL:
        EACH(x[i] != y[i] ? 1.0 : 0.0);
    case TERM_LESS:
        EACH(x[i] < y[i] ? 1.0 : 0.0);
    case TERM_AT_MOST:
        EACH(x[i] <= y[i] ? 1.0 : 0.0);
    case TERM_GREATER:
        EACH(x[i] > y[i] ? 1.0 : 0.0);
    default:
        EACH(x[i] >= y[i] ? 1.0 : 0.0);
    }
}

static void choose(const double *const *operands, int32_t count, double *result)
{
    for (int32_t i = 0; i < count; i++) {
        const double condition = operands[0][i];
        const double chosen = condition != 0 ? operands[1][i] : operands[2][i];
        result[i] = isnan(condition) ? condition : chosen;
    }
}

/* A masked cell holds whatever the model left there. */
static const double *read_operand(const struct operand *operand, int level, int32_t first,
                                  int32_t count, double *tile)
{
    const double *values = array_view_read(&operand->values, level, first, count, tile);
    if (operand->flags == NULL) {
        return values;
    }
    for (int32_t i = 0; i < count; i++) {
        tile[i] = operand->flags[first + i] & EKMAN_CELL_MASKED ? (double)NAN : values[i];
    }
    return tile;
}

static void evaluate_tile(const formula *instructions, const struct operand *operands, int level,
                          int32_t first, int32_t count, double *result)
{
    double tiles[EXPRESSION_MAX_DEPTH][TILE];
    const double *stack[EXPRESSION_MAX_DEPTH] = {tiles[0], tiles[1], tiles[2]};
    int depth = 0;
    for (size_t k = 0; k < instructions->count; k++) {
        const struct instruction *instruction = &instructions->items[k];
        const int taken = term_operands(instruction->kind);
        if (depth < taken) {
            __builtin_unreachable(); /* the parser puts operands before their operator */
        }
        depth -= taken;
        double *tile = k + 1 == instructions->count ? result : tiles[depth];
        const double *value = tile;
        if (instruction->kind == TERM_FIELD) {
            value = read_operand(&operands[instruction->operand], level, first, count, tile);
        } else if (taken == 0) {
            for (int32_t i = 0; i < count; i++) {
                tile[i] = instruction->number;
            }
        } else if (taken == 1) {
            apply_function(instruction->kind, stack[depth], count, tile);
        } else if (taken == 2) {
            apply_operator(instruction->kind, stack[depth], stack[depth + 1], count, tile);
        } else {
            choose(&stack[depth], count, tile);
        }
        stack[depth++] = value;
    }
    if (stack[0] != result) {
        memcpy(result, stack[0], (size_t)count * sizeof *result);
    }
}

void formula_evaluate(const ekman_runtime *runtime, const formula *instructions,
                      const struct operand *operands, int32_t cells, int levels, double *result)
{
    const int64_t work = (int64_t)cells * levels * (int64_t)instructions->count;
#pragma omp parallel for collapse(2) num_threads(runtime_threads_for(runtime, work))
    for (int level = 0; level < levels; level++) {
        for (int64_t first = 0; first < cells; first += TILE) {
            evaluate_tile(instructions, operands, level, (int32_t)first,
                          (int32_t)MIN(TILE, cells - first),
                          result + (int64_t)level * cells + first);
        }
    }
}
