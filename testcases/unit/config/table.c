/* The table agrees with itself, with the calendars and with the XML reference. */
#include "files.h"

static word_list words_of(const char *text)
{
    word_list words = {0};
    MUST(text_split(test_arena, text, " ", &words));
    return words;
}

static void every_element_has_a_parent_and_every_child_exists(void)
{
    char *children = NULL;
    for (const struct config_kind *kind = CONFIG_KINDS; kind->name != NULL; kind++) {
        MUST(text_append(test_arena, &children, "%s ", kind->children ? kind->children : ""));
    }
    const word_list words = words_of(children);
    for (size_t i = 0; i < words.count; i++) {
        harness_case("%s", words.items[i]);
        CU_ASSERT_PTR_NOT_NULL(config_element_named(words.items[i]).kind);
    }
    for (const struct config_kind *kind = CONFIG_KINDS + 1; kind->name != NULL; kind++) {
        harness_case("%s", kind->name);
        CU_ASSERT(text_is_one_of(kind->name, children) ||
                  text_is_one_of(joined(kind->name, "_definition", ""), children));
    }
}

static void no_row_hides_another(void)
{
    for (const struct config_kind *kind = CONFIG_KINDS; kind->name != NULL; kind++) {
        for (const struct config_attribute *row = kind->attributes; row->name != NULL; row++) {
            harness_case("%s %s", kind->name, row->name);
            CU_ASSERT_PTR_EQUAL(config_attribute_named(kind, row->name), row);
        }
    }
}

static void every_built_calendar_is_known(void)
{
    const struct config_attribute *row =
        config_attribute_named(config_element_named("calendar").kind, "type");
    const word_list names = words_of(row->choices);
    for (size_t i = 0; i < names.count; i++) {
        enum calendar calendar;
        CU_ASSERT_EQUAL(calendar_named(names.items[i], &calendar),
                        !text_is_one_of(names.items[i], row->unsupported_choices));
    }
}

static void the_reference_names_all_that_is_built(void)
{
    const char *bytes;
    size_t size;
    char *page = NULL;
    MUST(config_read_file(NULL, test_arena, XML_REFERENCE, &bytes, &size));
    MUST(text_append(test_arena, &page, "%.*s", (int)size, bytes));

    for (const struct config_kind *kind = CONFIG_KINDS; kind->name != NULL; kind++) {
        harness_case("%s", kind->name);
        CU_ASSERT_PTR_NOT_NULL(strstr(page, joined("`", kind->name, "`")));
        for (const struct config_attribute *row = kind->attributes; row->name != NULL; row++) {
            harness_case("%s %s", kind->name, row->name);
            CU_ASSERT(row->support != CONFIG_SUPPORTED ||
                      strstr(page, joined("`", row->name, "`")));
        }
    }
}

const struct test TESTS[] = {
    TEST(every_element_has_a_parent_and_every_child_exists),
    TEST(no_row_hides_another),
    TEST(every_built_calendar_is_known),
    TEST(the_reference_names_all_that_is_built),
    {0},
};
