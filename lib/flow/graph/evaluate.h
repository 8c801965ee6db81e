/* Evaluating an expression over whole fields, a tile at a time, with no temporary arrays. */
#ifndef FLOW_GRAPH_EVALUATE_H
#define FLOW_GRAPH_EVALUATE_H

#include "config/expression.h"
#include "plan/array_view.h"

/* A term whose names have been looked up: a TERM_NUMBER, a TERM_FIELD or an operator. */
struct instruction {
    enum term_kind kind;
    double number;
    int operand; /* the field's place among the operands */
};

typedef LIST(struct instruction) formula;

struct operand {
    struct array_view values;
    const uint8_t *flags; /* by cell; null unless it masks cells that the result does not */
};

/* The operands, and the result, have `cells` x `levels` values. */
void formula_evaluate(const ekman_runtime *runtime, const formula *instructions,
                      const struct operand *operands, int32_t cells, int levels, double *result);

#endif
