/* Expressions, parsed into the order in which a stack machine runs them. */
#ifndef CONFIG_EXPRESSION_H
#define CONFIG_EXPRESSION_H

#include "base/arena.h"

enum {
    EXPRESSION_MAX_DEPTH = 64,  /* of nesting, and of the stack */
    EXPRESSION_MAX_TERMS = 4096 /* operands and operators */
};

/* The kinds are grouped by their number of operands: none, one, two and three. */
enum term_kind {
    TERM_NUMBER,    /* NaN for $missing_value */
    TERM_VARIABLE,  /* $name */
    TERM_FIELD,     /* name; null for `this` */
    TERM_OVER_TIME, /* @name; null for `@this` */

    TERM_NEGATE,
    TERM_SQRT,
    TERM_EXP,
    TERM_LOG,
    TERM_LOG10,
    TERM_SIN,
    TERM_COS,
    TERM_TAN,
    TERM_ABS,

    TERM_ADD,
    TERM_SUBTRACT,
    TERM_MULTIPLY,
    TERM_DIVIDE,
    TERM_POWER,
    TERM_EQUAL,
    TERM_UNEQUAL,
    TERM_LESS,
    TERM_AT_MOST,
    TERM_GREATER,
    TERM_AT_LEAST,

    TERM_CHOOSE, /* condition, then the value if it is not 0, then the other */
};

static inline int term_operands(enum term_kind kind)
{
    return kind < TERM_NEGATE ? 0 : kind < TERM_ADD ? 1 : kind < TERM_CHOOSE ? 2 : 3;
}

struct term {
    enum term_kind kind;
    double number;
    const char *name;
};

typedef LIST(struct term) term_list;

/* The message quotes the expression and says where it goes wrong; the caller adds its place. */
ekman_status expression_parse(struct arena *arena, const char *text, term_list *terms);

#endif
