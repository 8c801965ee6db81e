/* Parses expressions by recursive descent. From the loosest binding to the tightest: `?:`,
 * comparisons, sums, products, signs, and powers, which alone group from the right. */
#include "config/expression.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "base/text.h"

enum binding {
    BINDS_AS_COMPARISON,
    BINDS_AS_SUM,
    BINDS_AS_PRODUCT,
    BINDS_AS_SIGN,
};

/* A symbol comes before any that it begins with. */
static const struct infix {
    const char *symbol;
    enum term_kind kind;
    enum binding binding;
} INFIXES[] = {
    {"==", TERM_EQUAL, BINDS_AS_COMPARISON},    {"/=", TERM_UNEQUAL, BINDS_AS_COMPARISON},
    {"!=", TERM_UNEQUAL, BINDS_AS_COMPARISON},  {"<=", TERM_AT_MOST, BINDS_AS_COMPARISON},
    {">=", TERM_AT_LEAST, BINDS_AS_COMPARISON}, {"<", TERM_LESS, BINDS_AS_COMPARISON},
    {">", TERM_GREATER, BINDS_AS_COMPARISON},   {"+", TERM_ADD, BINDS_AS_SUM},
    {"-", TERM_SUBTRACT, BINDS_AS_SUM},         {"*", TERM_MULTIPLY, BINDS_AS_PRODUCT},
    {"/", TERM_DIVIDE, BINDS_AS_PRODUCT},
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

static ekman_status fail_for_want_of(const struct parser *parser, const char *wanted)
{
    struct fault *fault = arena_fault(parser->arena);
    if (*parser->next == '\0') {
        return FAIL(fault, EKMAN_ERROR_INPUT, "the expression '%.200s' needs %s at its end",
                    parser->text, wanted);
    }

    /* A pasted dash or no-break space looks just like the plain one. */
    const bool is_foreign = (unsigned char)*parser->next > SCHAR_MAX;
    return FAIL(fault, EKMAN_ERROR_INPUT, "the expression '%.200s' needs %s before '%.200s'%s",
                parser->text, wanted, parser->next,
                is_foreign ? ", whose first character is not ASCII" : "");
}

static ekman_status fail_as_too_deep(const struct parser *parser)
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
        return fail_as_too_deep(parser);
    }
    return LIST_ADD(parser->arena, *parser->terms, term);
}

/* All recursion passes through here, and is counted. */
static ekman_status parse_nested(struct parser *parser, ekman_status (*parse)(struct parser *))
{
    if (++parser->nesting > EXPRESSION_MAX_DEPTH) {
        return fail_as_too_deep(parser);
    }
    TRY(parse(parser));
    parser->nesting--;
    return EKMAN_OK;
}

static ekman_status parse_choice(struct parser *parser);

/* What follows an opening parenthesis. */
static ekman_status parse_enclosed(struct parser *parser)
{
    TRY(parse_nested(parser, parse_choice));
    return take(parser, ')') ? EKMAN_OK : fail_for_want_of(parser, "')'");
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
        return fail_for_want_of(parser, kind == TERM_FIELD ? "a number, a name or '('" : "a name");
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

/* Operands joined by operators that bind as `binding`, or more tightly. */
static ekman_status parse_chain(struct parser *parser, enum binding binding)
{
    TRY(parse_signed(parser));
    for (const struct infix *infix; (infix = next_infix(parser)) && infix->binding >= binding;) {
        advance(parser, strlen(infix->symbol));
        TRY(parse_chain(parser, infix->binding + 1));
        TRY(emit(parser, (struct term){.kind = infix->kind}));
    }
    return EKMAN_OK;
}

static ekman_status parse_choice(struct parser *parser)
{
    TRY(parse_chain(parser, BINDS_AS_COMPARISON));
    if (!take(parser, '?')) {
        return EKMAN_OK;
    }
    TRY(parse_nested(parser, parse_choice));
    if (!take(parser, ':')) {
        return fail_for_want_of(parser, "':'");
    }
    TRY(parse_nested(parser, parse_choice));
    return emit(parser, (struct term){.kind = TERM_CHOOSE});
}

ekman_status expression_parse(struct arena *arena, const char *text, term_list *terms)
{
    struct parser parser = {.arena = arena, .text = text, .next = text, .terms = terms};
    advance(&parser, 0);
    TRY(parse_choice(&parser));
    return *parser.next == '\0' ? EKMAN_OK : fail_for_want_of(&parser, "an operator");
}
