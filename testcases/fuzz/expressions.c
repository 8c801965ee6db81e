/* An expression leaves one value on a bounded stack, and means the same in parentheses. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "config/expression.h"
#include "fuzz/fuzz.h"

static bool are_same(struct term a, struct term b)
{
    return a.kind == b.kind && (a.number == b.number || (isnan(a.number) && isnan(b.number))) &&
           (a.name == NULL || b.name == NULL ? a.name == b.name : strcmp(a.name, b.name) == 0);
}

static void check_stack(const term_list *terms)
{
    int depth = 0;
    for (size_t i = 0; i < terms->count; i++) {
        EXPECT(depth >= term_operands(terms->items[i].kind));
        depth += 1 - term_operands(terms->items[i].kind);
        EXPECT(depth <= EXPRESSION_MAX_DEPTH && !isinf(terms->items[i].number));
    }
    EXPECT(depth == 1 && terms->count <= EXPRESSION_MAX_TERMS);
}

ekman_status fuzz_target(const struct input *input)
{
    term_list terms = {0};
    TRY(expression_parse(input->arena, input->text, &terms));
    check_stack(&terms);

    char *enclosed = NULL;
    term_list again = {0};
    TRY(text_append(input->arena, &enclosed, "(%s)", input->text));
    const ekman_status status = expression_parse(input->arena, enclosed, &again);
    EXPECT(status == EKMAN_ERROR_LIMIT || (status == EKMAN_OK && again.count == terms.count));
    for (size_t i = 0; i < again.count; i++) {
        EXPECT(are_same(again.items[i], terms.items[i]));
    }
    return status;
}
