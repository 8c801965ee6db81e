/* An attribute's value has the shape that it claims, and its numbers pass as numbers too. The input
 * is "element attribute value". */
#include <math.h>
#include <string.h>

#include "config/value.h"
#include "fuzz/fuzz.h"

static void check_numbers(struct arena *arena, const struct config_attribute *row,
                          const struct config_value *value)
{
    struct config_value again;
    EXPECT(config_value_of_numbers(arena, row, value->rank, value->shape, value->numbers, &again) ==
           EKMAN_OK);
    EXPECT(again.count == value->count);
    for (int64_t i = 0; i < value->count; i++) {
        EXPECT(isnan(value->numbers[i]) ? row->may_be_nan && isnan(again.numbers[i])
                                        : again.numbers[i] == value->numbers[i]);
    }
}

ekman_status fuzz_target(const struct input *input)
{
    char *text = input->text;
    const struct config_kind *kind = config_element_named(strsep(&text, " ")).kind;
    const struct config_attribute *row =
        kind != NULL && text != NULL ? config_attribute_named(kind, strsep(&text, " ")) : NULL;
    if (row == NULL || text == NULL) {
        return FAIL(input->fault, EKMAN_ERROR_ARGUMENT, "no such attribute");
    }

    struct config_value value;
    TRY(config_value_parse(input->arena, row, text, &value));
    if (value.is_reset) {
        return EKMAN_OK;
    }
    EXPECT(value.rank == row->rank);
    if (value.numbers != NULL) {
        check_numbers(input->arena, row, &value);
    } else {
        EXPECT((int64_t)value.words.count == value.count);
    }
    return EKMAN_OK;
}
