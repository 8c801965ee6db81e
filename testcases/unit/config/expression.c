/* Parsing expressions. */
#include "config/expression.h"

#include "files.h"

/* The terms between spaces, with a symbol for each operator. */
static const char *postfix(const char *expression)
{
    static const char *const SYMBOLS[] = {
        "",  "$", "",  "@", "neg", "sqrt", "exp", "log", "log10", "sin", "cos", "tan", "abs",
        "+", "-", "*", "/", "^",   "==",   "/=",  "<",   "<=",    ">",   ">=",  "?"};
    term_list terms = {0};
    MUST(expression_parse(test_arena, expression, &terms));

    char *text = NULL;
    for (size_t i = 0; i < terms.count; i++) {
        const struct term term = terms.items[i];
        const struct number_text number = text_of_number(term.number);
        const char *name = term.name != NULL ? term.name : "(this)";
        const char *operand = term.kind == TERM_NUMBER ? number.text : name;
        MUST(text_append(test_arena, &text, "%s%s%s", i > 0 ? " " : "", SYMBOLS[term.kind],
                         term_operands(term.kind) == 0 ? operand : ""));
    }
    return text;
}

static void operators_bind_as_in_xios(void)
{
    const char *const cases[][2] = {
        {"a - b - c", "a b - c -"},
        {"a / b * c + d", "a b / c * d +"},
        {"a + b * c", "a b c * +"},
        {"-a^2", "a 2 ^ neg"},
        {"-a*b", "a neg b *"},
        {"2^3^0.5", "2 3 0.5 ^ ^"},
        {"a^-b*c", "a b neg ^ c *"},
        {"a - -1 + +2", "a 1 neg - 2 +"},
        {"a < b == c + 1", "a b < c 1 + =="},
        {"a/=b != c/d", "a b /= c d / /="},
        {"a <= b >= c > d", "a b <= c >= d >"},
        {"a > 1 ? b + 1 : c ? d : e", "a 1 > b 1 + c d e ? ?"},
        {"log10 (abs(a))*\n(b+c)", "a abs log10 b c + *"},
        {"sqrt(exp(log(sin(cos(tan(a))))))", "a tan cos sin log exp sqrt"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CU_ASSERT_STRING_EQUAL(postfix(cases[i][0]), cases[i][1]);
    }
}

static void operands_are_numbers_names_and_this(void)
{
    const char *const cases[][2] = {
        {"1.e+20 * 1. + .5 - 2d3", "1e+20 1 * 0.5 + 2000 -"},
        {"10u * 2t + 2d + 1e5x", "10u 2t * 2d + 1e5x +"},
        {"this + @this + @a_1 + $this + thistle", "(this) @(this) + @a_1 + $this + thistle +"},
        {"sin * __x__", "sin __x__ *"},
        {"$missing_value", "nan"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CU_ASSERT_STRING_EQUAL(postfix(cases[i][0]), cases[i][1]);
    }
}

static void a_mistake_is_located(void)
{
    const char *const cases[][2] = {
        {"", "needs a number, a name or '(' at its end"},
        {"a ** 2", "'a ** 2' needs a number, a name or '(' before '* 2'"},
        {"(a + b", "needs ')' at its end"},
        {"a b", "needs an operator before 'b'"},
        {"a = b", "needs an operator before '= b'"},
        {"1,5 * a", "needs an operator before ',5 * a'"},
        {"a ? b", "needs ':'"},
        {"@(a)", "needs a name before '(a)'"},
        {"sqr(a)", "calls 'sqr', which is not a function (did you mean 'sqrt'?)"},
        {"a \xE2\x80\x93 1", "whose first character is not ASCII"},
        {"a %s%n", "before '%s%n'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        term_list terms = {0};
        ASSERT_REFUSED(expression_parse(test_arena, cases[i][0], &terms), cases[i][1]);
    }
}

static void depth_and_length_have_limits(void)
{
    const int most = EXPRESSION_MAX_DEPTH;
    term_list terms = {0};
    CU_ASSERT_STRING_EQUAL(postfix(joined(repeated("(", most), "a", repeated(")", most))), "a");
    MUST(expression_parse(test_arena, joined("-", repeated("a+", 2047), "a"), &terms));
    CU_ASSERT_EQUAL(terms.count, EXPRESSION_MAX_TERMS);

    const char *const deep[] = {"(", "-", "sin(", "a?b:", "a<b+c*("};
    for (size_t i = 0; i < COUNT_OF(deep); i++) {
        ASSERT_REFUSED(expression_parse(test_arena, repeated(deep[i], 100000), &terms),
                       "nested more than 64 deep");
    }
    ASSERT_REFUSED(expression_parse(test_arena, repeated("a+", 100000), &terms), "more than 4096");
}

static void whatever_is_accepted_leaves_one_value(void)
{
    const char *const pieces[] = {"a", "1", "1e", ".", "(", ")",  "-", "^",   "*",
                                  "?", ":", "@",  "$", "<", "/=", " ", "sin("};
    int accepted = 0;
    for (int random_plan = 0; random_plan < 30000; random_plan++) {
        char text[64];
        char *end = text;
        for (int count = 1 + random_below(9); count > 0; count--) {
            end = stpcpy(end, pieces[random_below(COUNT_OF(pieces))]);
        }

        term_list terms = {0};
        if (expression_parse(test_arena, text, &terms) == EKMAN_OK) {
            int stack = 0;
            for (size_t i = 0; i < terms.count; i++) {
                CU_ASSERT(stack >= term_operands(terms.items[i].kind));
                stack += 1 - term_operands(terms.items[i].kind);
            }
            CU_ASSERT_EQUAL(stack, 1);
            accepted++;
        }
        *arena_fault(test_arena) = (struct fault){0};
    }
    CU_ASSERT(accepted > 500);
}

const struct test TESTS[] = {
    TEST(operators_bind_as_in_xios),
    TEST(operands_are_numbers_names_and_this),
    TEST(a_mistake_is_located),
    TEST(depth_and_length_have_limits),
    TEST(whatever_is_accepted_leaves_one_value),
    {0},
};
