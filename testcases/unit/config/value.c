/* The types of attributes, set as text or as numbers. */
#include <math.h>

#include "files.h"

static struct config_node *new_element(const char *element)
{
    struct config_node *node;
    struct config_node *parent = found(context_of(""), joined(element, "_definition", ""), NULL);
    MUST(config_add(parent, element, "x", NOWHERE, &node));
    return node;
}

static void single_values_are_read_as_fortran_writes_them(void)
{
    const struct {
        const char *name;
        const char *text;
        double number;
    } cases[] = {
        {"default_value", "1.d20", 1e20},
        {"default_value", " -1.E+20\n", -1e20},
        {"add_offset", "1.", 1},
        {"add_offset", "+.5", 0.5},
        {"level", "0010", 10},
        {"prec", "8", 8},
        {"enabled", ".TRUE.", 1},
        {"enabled", "False", 0},
    };
    struct config_node *field = new_element("field");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        MUST(config_set(field, cases[i].name, cases[i].text, NOWHERE));
        ASSERT_SAME_BITS(config_number(field, cases[i].name, -1), cases[i].number);
    }

    MUST(config_set(field, "default_value", "NaN", NOWHERE));
    CU_ASSERT(isnan(config_number(field, "default_value", 0)));
    MUST(config_set(field, "operation", "AVERAGE", NOWHERE));
    ASSERT_TEXT(field, "operation", "average");
    CU_ASSERT(config_is(field, "operation", "once average") && !config_is(field, "fill", "none"));
    MUST(config_set(field, "level", NULL, NOWHERE));
    CU_ASSERT_EQUAL(config_integer(field, "level", -7), -7);
}

static void arrays_run_along_their_first_dimension(void)
{
    struct config_node *axis = new_element("axis");
    MUST(config_set(axis, "bounds", " (0,1) x (1,3)\n[0 1  1 2.5\n2.5 4d0 ]", NOWHERE));
    const struct config_value *bounds = config_get(axis, "bounds");
    CU_ASSERT(bounds->rank == 2 && bounds->shape[0] == 2 && bounds->shape[1] == 3);
    CU_ASSERT(bounds->count == 6 && bounds->numbers[3] == 2.5 && bounds->numbers[5] == 4);

    MUST(config_set(axis, "mask", "[true 0 .TRUE.]", NOWHERE));
    const struct config_value *mask = config_get(axis, "mask");
    CU_ASSERT(mask->shape[0] == 3 && mask->numbers[1] == 0 && mask->numbers[2] == 1);

    MUST(config_set(axis, "label", "(0,1)[atlantic pacific]", NOWHERE));
    CU_ASSERT_STRING_EQUAL(config_get(axis, "label")->words.items[1], "pacific");
    MUST(config_set(axis, "index", "(0,-1)[]", NOWHERE));
    CU_ASSERT_EQUAL(config_get(axis, "index")->count, 0);
}

static void a_wrong_value_is_rejected_and_changes_nothing(void)
{
    const char *const cases[][4] = {
        {"field", "compression_level", "10", "compression_level must be from 0 to 9, not 10"},
        {"field", "prec", "3", "prec cannot be 3; the choices are: 2 4 8"},
        {"field", "level", "1.5", "level must be a whole number, not '1.5'"},
        {"field", "level", "1e300", "whole number"},
        {"field", "add_offset", "1,5", "add_offset must be a number, not '1,5'"},
        {"field", "add_offset", "nan", "must be a number"},
        {"field", "add_offset", "1e999", "must be a number"},
        {"field", "add_offset", "", "must be a number"},
        {"field", "enabled", "yes", "enabled must be true or false, not 'yes'"},
        {"file", "split_last_date", "2000-02-31", "not a date in any calendar"},
        {"axis", "value", "(0,2)[1 2]", "value has 2 values, but its bounds require 3"},
        {"axis", "value", "(0,9007199254740000)[1]", "value has 1 value, but"},
        {"axis", "value", "1 2 3", "must be an array such as (0,2)[10 11 12]"},
        {"axis", "value", "[1 2", "must be an array"},
        {"axis", "value", "[", "must be an array"},
        {"axis", "value", "[1,5 2]", "must be a number, not '1,5'"},
        {"axis", "bounds", "[0 1 1 2]", "bounds must have 2 dimensions, not 1"},
        {"axis", "index", "[0.5]", "whole number"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct config_node *node = new_element(cases[i][0]);
        ASSERT_REFUSED(config_set(node, cases[i][1], cases[i][2], NOWHERE), cases[i][3]);
        CU_ASSERT_PTR_NULL(config_get(node, cases[i][1]));
    }
}

static void a_models_single_number_also_has_a_text(void)
{
    const struct {
        const char *name;
        double number;
        const char *text;
    } cases[] = {
        {"add_offset", 0.1, "0.1"}, {"add_offset", 0.1 + 0.2, "0.30000000000000004"},
        {"level", 3, "3"},          {"enabled", 0, "false"},
        {"freq_op", 1800, "1800s"},
    };
    struct config_node *field = new_element("field");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        MUST(config_set_numbers(field, cases[i].name, 0, NULL, &cases[i].number));
        ASSERT_TEXT(field, cases[i].name, cases[i].text);
    }
    ASSERT_SAME_BITS(config_get(field, "freq_op")->duration.parts[DURATION_SECONDS], 1800);

    for (int random_plan = 0; random_plan < 1000; random_plan++) {
        const double number = ldexp(random_between(-1, 1), random_below(2000) - 1000);
        MUST(config_set_numbers(field, "scale_factor", 0, NULL, &number));
        ASSERT_SAME_BITS(config_number(field, "scale_factor", 0), number);
    }
    ASSERT_REFUSED(config_set_numbers(field, "enabled", 0, NULL, &(double){2}), "true or false");
}

static void a_models_array_is_copied_and_checked(void)
{
    struct config_node *domain = new_element("domain");
    double numbers[] = {0, 1, 2, 3, 4, 5.5};
    const int64_t shape[] = {3, 2};
    MUST(config_set_numbers(domain, "lonvalue_2d", 2, shape, numbers));
    numbers[4] = -1;
    const struct config_value *value = config_get(domain, "lonvalue_2d");
    CU_ASSERT(value->text == NULL && value->count == 6 && value->shape[1] == 2);
    ASSERT_SAME_BITS(value->numbers[4], 4);

    MUST(config_set_numbers(domain, "i_index", 1, &(int64_t){0}, NULL));
    CU_ASSERT_EQUAL(config_get(domain, "i_index")->count, 0);
    ASSERT_REFUSED(config_set_numbers(domain, "lonvalue_1d", 2, shape, numbers), "1 dimension,");
    ASSERT_REFUSED(config_set_numbers(domain, "mask_2d", 2, shape, numbers), "0 or 1, not 2");
    ASSERT_REFUSED(config_set_numbers(domain, "i_index", 1, &(int64_t){6}, numbers), "not 5.5");
    ASSERT_REFUSED(config_set_numbers(domain, "i_index", 1, &(int64_t){-1}, numbers), "shape");
    ASSERT_REFUSED(config_set_numbers(domain, "ni", 1, shape, numbers), "takes one value, not 3");
}

static void a_variable_is_read_by_its_type(void)
{
    const struct config_node *context = context_of(
        "<variable_definition><variable id='b' type='bool'>.true.</variable>"
        "<variable id='f' type='float'>\n0.1\n</variable><variable id='n'>1.d3</variable>"
        "<variable id='l' type='int64'>5000000000</variable><variable id='e' type='int'/>"
        "<variable id='s' type='int16'>40000</variable><variable id='t' type='string'>x</variable>"
        "</variable_definition>");
    const struct {
        const char *id;
        double number;
    } cases[] = {{"b", 1}, {"f", 0.1}, {"n", 1000}, {"l", 5e9}};
    double number;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        MUST(config_variable_number(found(context, "variable", cases[i].id), &number));
        ASSERT_SAME_BITS(number, cases[i].number);
    }
    ASSERT_REFUSED(config_variable_number(found(context, "variable", "s"), &number),
                   "a.xml:3: variable 's' must be from -32768 to 32767");
    ASSERT_REFUSED(config_variable_number(found(context, "variable", "t"), &number), "a number");
    ASSERT_REFUSED(config_variable_number(found(context, "variable", "e"), &number), "no value");
}

const struct test TESTS[] = {
    TEST(single_values_are_read_as_fortran_writes_them),
    TEST(arrays_run_along_their_first_dimension),
    TEST(a_wrong_value_is_rejected_and_changes_nothing),
    TEST(a_models_single_number_also_has_a_text),
    TEST(a_models_array_is_copied_and_checked),
    TEST(a_variable_is_read_by_its_type),
    {0},
};
