/* Parses expressions by recursive descent. From the lowest precedence to the highest: `?:`,
 * comparisons, sums, products, signs, and powers, which alone group from the right. */
#include "config/expression.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "base/text.h"

enum precedence {
    COMPARISON,
    SUM,
    PRODUCT,
    SIGN,
};

/* A longer symbol comes before a shorter one that it begins with. */
static const struct infix {
    const char *symbol;
    enum term_kind kind;
    enum precedence precedence;
} INFIXES[] = {
    {"==", TERM_EQUAL, COMPARISON},    {"/=", TERM_UNEQUAL, COMPARISON},
    {"!=", TERM_UNEQUAL, COMPARISON},  {"<=", TERM_AT_MOST, COMPARISON},
    {">=", TERM_AT_LEAST, COMPARISON}, {"<", TERM_LESS, COMPARISON},
    {">", TERM_GREATER, COMPARISON},   {"+", TERM_ADD, SUM},
    {"-", TERM_SUBTRACT, SUM},         {"*", TERM_MULTIPLY, PRODUCT},
    {"/", TERM_DIVIDE, PRODUCT},
};

static const struct {
    const char *name;
    enum term_kind kind;
} FUNCTIONS[] = {
    {"sqrt", TERM_SQRT}, {"exp", TERM_EXP}, {"log", TERM_LOG}, {"log10", TERM_LOG10},
    {"sin", TERM_SIN},   {"cos", TERM_COS}, {"tan", TERM_TAN}, {"abs", TERM_ABS},
};

static const char NAME_LETTERS[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

struct parser {
    struct arena *arena;
    const char *text;
    const char *next; /* never a blank */
    term_list *terms;
    int count;
    int nesting;
    int stack; /* how many values the terms so far leave */
};

static void advance(struct parser *parser, size_t length)
{
    parser->next += length;
    parser->next += strspn(parser->next, " \t\r\n");
}

static bool take(struct parser *parser, char symbol)
{
    const bool is_next = *parser->next == symbol;
    if (is_next) {
        advance(parser, 1);
    }
    return is_next;
}

static ekman_status reject_expecting(const struct parser *parser, const char *wanted)
{
    struct fault *fault = arena_fault(parser->arena);
    if (*parser->next == '\0') {
        return FAIL(fault, EKMAN_ERROR_INPUT, "the expression '%.200s' needs %s at its end",
                    parser->text, wanted);
    }

    /* A pasted dash or no-break space looks just like the plain one. */
    const bool is_non_ascii = (unsigned char)*parser->next > SCHAR_MAX;
    return FAIL(fault, EKMAN_ERROR_INPUT, "the expression '%.200s' needs %s before '%.200s'%s",
                parser->text, wanted, parser->next,
                is_non_ascii ? ", whose first character is not ASCII" : "");
}

static ekman_status reject_too_deep(const struct parser *parser)
{
    return FAIL(arena_fault(parser->arena), EKMAN_ERROR_LIMIT,
                "the expression '%.200s' is nested more than %d deep", parser->text,
                EXPRESSION_MAX_DEPTH);
}

static ekman_status emit(struct parser *parser, struct term term)
{
    if (++parser->count > EXPRESSION_MAX_TERMS) {
        return FAIL(arena_fault(parser->arena), EKMAN_ERROR_LIMIT,
                    "the expression '%.200s' has more than %d operands and operators", parser->text,
                    EXPRESSION_MAX_TERMS);
    }
    parser->stack += 1 - term_operands(term.kind);
    if (parser->stack > EXPRESSION_MAX_DEPTH) {
        return reject_too_deep(parser);
    }
    return LIST_ADD(parser->arena, *parser->terms, term);
}

/* All recursion passes through here, and is counted. */
static ekman_status parse_nested(struct parser *parser, ekman_status (*parse)(struct parser *))
{
    if (++parser->nesting > EXPRESSION_MAX_DEPTH) {
        return reject_too_deep(parser);
    }
    TRY(parse(parser));
    parser->nesting--;
    return EKMAN_OK;
}

static ekman_status parse_choice(struct parser *parser);

/* Parses what follows an opening parenthesis. */
static ekman_status parse_enclosed(struct parser *parser)
{
    TRY(parse_nested(parser, parse_choice));
    return take(parser, ')') ? EKMAN_OK : reject_expecting(parser, "')'");
}

static ekman_status parse_call(struct parser *parser, const char *name)
{
    struct guess guess = {.word = name};
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++) {
        if (strcmp(name, FUNCTIONS[i].name) == 0) {
            TRY(parse_enclosed(parser));
            return emit(parser, (struct term){.kind = FUNCTIONS[i].kind});
        }
        text_offer(&guess, FUNCTIONS[i].name);
    }
    return FAIL(arena_fault(parser->arena), EKMAN_ERROR_INPUT,
                "the expression '%.200s' calls '%.80s', which is not a function%s", parser->text,
                name, text_hint(&guess));
}

static ekman_status parse_name(struct parser *parser, enum term_kind kind)
{
    const size_t length = strspn(parser->next, NAME_LETTERS);
    if (length == 0) {
        return reject_expecting(parser, kind == TERM_FIELD ? "a number, a name or '('" : "a name");
    }
    char *name;
    TRY(DUPLICATE(parser->arena, name, parser->next, length + 1));
    name[length] = '\0';
    advance(parser, length);

    if (kind == TERM_FIELD && take(parser, '(')) {
        return parse_call(parser, name);
    }
    if (kind == TERM_VARIABLE && strcmp(name, "missing_value") == 0) {
        return emit(parser, (struct term){.kind = TERM_NUMBER, .number = (double)NAN});
    }
    const bool is_this = kind != TERM_VARIABLE && strcmp(name, "this") == 0;
    return emit(parser, (struct term){.kind = kind, .name = is_this ? NULL : name});
}

static ekman_status parse_operand(struct parser *parser)
{
    if (take(parser, '(')) {
        return parse_enclosed(parser);
    }
    if (take(parser, '$')) {
        return parse_name(parser, TERM_VARIABLE);
    }
    if (take(parser, '@')) {
        return parse_name(parser, TERM_OVER_TIME);
    }

    /* The longer reading wins, so 10u is a name and 1e5 a number. */
    double number;
    const size_t length = text_scan_number(parser->next, "eEdD", &number);
    if (length == 0 || length < strspn(parser->next, NAME_LETTERS)) {
        return parse_name(parser, TERM_FIELD);
    }
    advance(parser, length);
    return emit(parser, (struct term){.kind = TERM_NUMBER, .number = number});
}

static ekman_status parse_signed(struct parser *parser)
{
    if (take(parser, '+')) {
        return parse_nested(parser, parse_signed);
    }
    if (take(parser, '-')) {
        TRY(parse_nested(parser, parse_signed));
        return emit(parser, (struct term){.kind = TERM_NEGATE});
    }

    TRY(parse_operand(parser));
    if (take(parser, '^')) {
        TRY(parse_nested(parser, parse_signed));
        return emit(parser, (struct term){.kind = TERM_POWER});
    }
    return EKMAN_OK;
}

static const struct infix *next_infix(const struct parser *parser)
{
    for (size_t i = 0; i < COUNT_OF(INFIXES); i++) {
        if (strncmp(parser->next, INFIXES[i].symbol, strlen(INFIXES[i].symbol)) == 0) {
            return &INFIXES[i];
        }
    }
    return NULL;
}

/* Parses operands that are joined by operators of at least this precedence. */
static ekman_status parse_chain(struct parser *parser, enum precedence precedence)
{
    TRY(parse_signed(parser));
    for (const struct infix *infix;
         (infix = next_infix(parser)) && infix->precedence >= precedence;) {
        advance(parser, strlen(infix->symbol));
        TRY(parse_chain(parser, infix->precedence + 1));
        TRY(emit(parser, (struct term){.kind = infix->kind}));
    }
    return EKMAN_OK;
}

static ekman_status parse_choice(struct parser *parser)
{
    TRY(parse_chain(parser, COMPARISON));
    if (!take(parser, '?')) {
        return EKMAN_OK;
    }
    TRY(parse_nested(parser, parse_choice));
    if (!take(parser, ':')) {
        return reject_expecting(parser, "':'");
    }
    TRY(parse_nested(parser, parse_choice));
    return emit(parser, (struct term){.kind = TERM_CHOOSE});
}

ekman_status expression_parse(struct arena *arena, const char *text, term_list *terms)
{
    struct parser parser = {.arena = arena, .text = text, .next = text, .terms = terms};
    advance(&parser, 0);
    TRY(parse_choice(&parser));
    return *parser.next == '\0' ? EKMAN_OK : reject_expecting(&parser, "an operator");
}
