/* Loading XML as people save it, with its includes and its mistakes. */
#include <stdio.h>
#include <stdlib.h>
#include <uchar.h>
#include <unistd.h>

#include "files.h"

#define OPENING "<simulation><context id='m'><field_definition>"
#define CLOSING "</field_definition></context></simulation>"
#define FIELD "<field id='t' unit='\xC2\xB0K'/>"

static struct config_node *field_in(const char *text, size_t size)
{
    struct config *config = NULL;
    MUST(load_files((struct file[]){{"a.xml", text, size}, {0}}, &config));
    return found(config_contexts(config)->items[0], "field", "t");
}

static void harmless_faults_change_neither_values_nor_lines(void)
{
    const char *const cases[] = {
        "<?xml version='1.0'?>\n" OPENING "\n" FIELD CLOSING,
        "\n <?xml version='1.0'?>" OPENING "\n" FIELD CLOSING,
        "<!-- a\nb --><?xml version='1.0'?>\n" OPENING FIELD CLOSING,
        "\xEF\xBB\xBF<?xml version='1.0'?>\r\n" OPENING "\r\n" FIELD CLOSING "\r\n",
        "\xEF\xBB\xBF<?xml version='1.0' encoding='ISO-8859-1'?>\n<!-- \xE9 -->" OPENING
        "\n" FIELD CLOSING,
        OPENING "\r\r" FIELD CLOSING,
        OPENING "<!------ a -- <b> & it's\n--->\n" FIELD CLOSING,
        OPENING "<!-- \xE9t\xE9 -->\n\n" FIELD CLOSING,
        OPENING "\n--> R&D\n" FIELD CLOSING,
        "<!DOCTYPE simulation SYSTEM 'absent.dtd'>\n\n" OPENING FIELD CLOSING,
        "\n<?xml version='1.0' encoding='ISO-8859-1'?>\n" OPENING
        "<field id='t' unit='\xB0K'/>" CLOSING,
        OPENING "\n\n<field id=' t ' unit = \"&#176;K \"></field>" CLOSING,
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        harness_case("%s", cases[i]);
        const struct config_node *field = field_in(cases[i], 0);
        ASSERT_TEXT(field, "unit", "\xC2\xB0K");
        ASSERT_NEAR(field->place.line, 3, 0);
    }
}

static void utf16_is_read_in_either_byte_order(void)
{
    char16_t text[] = u"\uFEFF<?xml version='1.0' encoding='UTF-16'?>" OPENING
                      "<!-- -- --><field id='t' unit='\u00B0\u2030\U0001D70B'/>" CLOSING;
    for (int order = 0; order < 2; order++) {
        const struct config_node *field = field_in((const char *)text, sizeof text - 2);
        ASSERT_TEXT(field, "unit", "\xC2\xB0\xE2\x80\xB0\xF0\x9D\x9C\x8B");
        for (size_t i = 0; i < COUNT_OF(text); i++) {
            text[i] = (char16_t)(text[i] << 8 | text[i] >> 8);
        }
    }
}

static void broken_utf16_is_rejected_but_an_appended_newline_is_not(void)
{
    char16_t text[] = u"\uFEFF" OPENING "<field id='t' unit='K'/>" CLOSING;
    ((char *)text)[sizeof text - 2] = '\n';
    ASSERT_TEXT(field_in((const char *)text, sizeof text - 1), "unit", "K");

    struct config *config;
    text[5] = 0xD800;
    ASSERT_REFUSED(
        load_files((struct file[]){{"a.xml", (const char *)text, sizeof text - 2}, {0}}, &config),
        "a.xml: it is not valid UTF-16");
}

static void text_and_attributes_keep_their_signs(void)
{
    const struct config_node *field =
        field_in(OPENING "<field id='t' long_name='T<0 & S>1 &amp; <!-- %s -->' expr='x'>\n"
                         "a &lt; <!-- why --><![CDATA[b < c]]> <variable id='v'> 7 </variable>\n"
                         "</field>" CLOSING,
                 0);
    ASSERT_TEXT(field, "long_name", "T<0 & S>1 & <!-- %s -->");
    ASSERT_TEXT(field, "expr", "a < b < c");
    CU_ASSERT_EQUAL(config_place_of(field, "expr").line, 2);
    ASSERT_TEXT(found(field->context, "variable", "v"), "value", "7");
}

static void each_attribute_has_its_own_line_however_far_down(void)
{
    const struct config_node *field = field_in(
        joined(OPENING, repeated("\n", 70000),
               "<field id='t' long_name='a\n unit=\"'\nunit='K'\n\n  name='n'\n/>" CLOSING),
        0);
    CU_ASSERT_EQUAL(field->place.line, 70001);
    CU_ASSERT_EQUAL(config_place_of(field, "long_name").line, 70001);
    CU_ASSERT_EQUAL(config_place_of(field, "unit").line, 70003);
    CU_ASSERT_EQUAL(config_place_of(field, "name").line, 70005);
}

static void a_mistake_is_named_with_its_line(void)
{
    const char *const cases[][2] = {
        {"<feild/>", "there is no element <feild> (did you mean 'field'?)"},
        {"<field_grup/>", "there is no element <field_grup> (did you mean 'field_group'?)"},
        {"<field units='K'/>", "<field> has no attribute 'units' (did you mean 'unit'?)"},
        {"<field ID='t'/>", "<field> has no attribute 'ID' (did you mean 'id'?)"},
        {"<field operation='averge'/>", "operation cannot be 'averge' (did you mean 'average'?)"},
        {"<field freq_op='1'/>", "freq_op: '1' is not a duration"},
        {"<field group_ref='g'/>", "group_ref belongs on a <field_group>"},
        {"<file/>", "<file> is not allowed in <field_definition>; it belongs in <file_group> or"},
        {"<field><zoom_axis/></field>",
         "<zoom_axis> is not allowed in <field>; it belongs in <axis>"},
        {"<field_group id='g'><field_group id='g'/></field_group>",
         "field_group 'g' would contain itself"},
        {"field id='t' unit=\"K\"/>", "the text 'field id='t' unit=\"K\"/>' looks like an element"},
        {"<field>a < b</field>", "malformed XML"},
        {"<field id='a' id='b'/>", "malformed XML"},
        {"<field id='a/><field id='b'/>", "malformed XML"},
        {"<field></file>", "malformed XML"},
        {"<field unit='&deg;'/>", "malformed XML"},
        {"<field unit='\xB0K'/>", "malformed XML"},
        {"<!-- <field/>\n", "this comment never ends"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct file files[] = {{"a.xml", .text = joined(OPENING "\n", cases[i][0], CLOSING)}, {0}};
        struct config *config;
        ASSERT_REFUSED(load_files(files, &config), joined("a.xml:2: ", cases[i][1], ""));
    }
}

static void a_file_must_be_one_plain_simulation(void)
{
    const char *const cases[][2] = {
        {"", "a.xml:1: the file holds no element"},
        {"\n<context id='m'/>", "a.xml:2: the file must hold a <simulation>, not a <context>"},
        {"<simulation><context/></simulation>", "a.xml:1: a context needs an id"},
        {"<simulation/>\n<simulation/>", "a.xml:2: malformed XML"},
        {"<simulation>\n<context id='m'>", "a.xml:2: malformed XML"},
        {"<!DOCTYPE s [<!ENTITY e SYSTEM 'b.xml'>]><simulation>&e;</simulation>", "no entities"},
        {"<!DOCTYPE s SYSTEM 'b.xml'><simulation>&e;</simulation>", "a.xml:1: malformed XML"},
        {"<?xml version='1.0' encoding='EUC-JP'?><simulation id='\xFF\xFF'/>", "malformed XML"},
    };

    FILE *printed = tmpfile();
    CU_ASSERT_FATAL(printed != NULL);
    const int standard_error = dup(STDERR_FILENO);
    dup2(fileno(printed), STDERR_FILENO);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct config *config;
        ASSERT_REFUSED(load_files((struct file[]){{"a.xml", .text = cases[i][0]}, {0}}, &config),
                       cases[i][1]);
    }
    dup2(standard_error, STDERR_FILENO);
    close(standard_error);
    CU_ASSERT_EQUAL(lseek(fileno(printed), 0, SEEK_END), 0);
    (void)fclose(printed);
}

static void xml_that_has_no_effect_gets_a_remark(void)
{
    const struct config_node *context = context_of(
        "\n! a note\n<domain_definition><generate_rectilinear_domain/></domain_definition>\n"
        "<file_definition><file><variable id='v'>1</variable></file>\n"
        "<file><variable id='v'>2</variable></file></file_definition>");
    const word_list *remarks = config_warnings(context->config);
    CU_ASSERT_FATAL(remarks->count == 3);
    ASSERT_CONTAINS(remarks->items[0], "a.xml:2: the text '! a note' in <context> is ignored");
    ASSERT_CONTAINS(remarks->items[1], "a.xml:3: <generate_rectilinear_domain> is ignored");
    ASSERT_CONTAINS(remarks->items[2], "a.xml:5: this also changes the value that variable 'v'");
}

static void an_include_is_beside_its_includer_and_merges_into_it(void)
{
    struct file files[] = {
        {"run/a.xml", .text = "<simulation><context id='m' src='./sub/b.xml'/></simulation>"},
        {"run/sub/b.xml", .text = "<context id='other'><field_definition src='c.xml' prec='8'>"
                                  "<field id='t' unit='K'/><field_group src='/d.xml'/>"
                                  "</field_definition></context>"},
        {"run/sub/c.xml", .text = "<field_definition prec='4' level='3'>\n"
                                  "<field id='t' unit='C' name='n'/></field_definition>"},
        {"/d.xml", .text = "<field_definition level='5'><field id='u'/></field_definition>"},
        {0},
    };
    struct config *config = NULL;
    MUST(load_files(files, &config));
    const struct config_node *context = config_contexts(config)->items[0];
    CU_ASSERT_STRING_EQUAL(context->id, "m");

    const struct config_node *field = found(context, "field", "t");
    ASSERT_TEXT(field, "prec", "8");
    ASSERT_TEXT(field, "level", "3");
    ASSERT_TEXT(field, "unit", "K");
    ASSERT_TEXT(found(context, "field", "u"), "level", "5");
    CU_ASSERT_STRING_EQUAL(config_place_of(field, "name").file, "run/sub/c.xml");
    CU_ASSERT_EQUAL(config_place_of(field, "name").line, 2);
}

static void a_bad_include_is_named(void)
{
    struct config *config;
    struct file files[] = {
        {"a.xml", .text = OPENING "\n<field_group src='b.xml'/>" CLOSING},
        {"b.xml", .text = "<field_group src='c.xml'/>"},
        {"c.xml", .text = "<field_group>\n<field_group src='x/../b.xml'/></field_group>"},
        {"x/../b.xml", .text = "<field_group src='c.xml'/>"},
        {0},
    };
    ASSERT_REFUSED(load_files(files, &config),
                   "c.xml:2: the includes form a cycle: b.xml -> c.xml -> x/../b.xml");
    files[1].text = "<field/>";
    ASSERT_REFUSED(load_files(files, &config), "b.xml:1: the file must hold a <field_group>");
    files[1].path = NULL;
    ASSERT_REFUSED(load_files(files, &config), "a.xml:2: cannot read b.xml");
}

/* File i includes file i + 1 `times` times. */
static ekman_status load_chain(int length, int times)
{
    struct file *files = NEW(struct file, length + 2);
    files[0] = (struct file){"0", .text = OPENING "<field_group src='1'/>" CLOSING};
    for (int i = 1; i <= length; i++) {
        const char *next = joined("<field_group src='", text_of_number(i + 1).text, "'/>");
        files[i].path = joined(text_of_number(i).text, "", "");
        files[i].text =
            joined("<field_group>", repeated(next, i < length ? times : 0), "</field_group>");
    }
    struct config *config;
    return load_files(files, &config);
}

static void input_past_a_limit_is_rejected(void)
{
    MUST(load_chain(CONFIG_MAX_INCLUDE_DEPTH, 1));
    ASSERT_REFUSED(load_chain(CONFIG_MAX_INCLUDE_DEPTH + 1, 1), "nested more than 16 deep");
    ASSERT_REFUSED(load_chain(15, 10), "included more than 4096 times");

    const char *const cases[][2] = {
        {repeated("<field_group>", 100000), "nested more than 64 deep"},
        {joined("<field", repeated(" a#=''", 100000), "/>"), "too many attributes"},
        {repeated("<field_group id='#'><field_group><field_group id='^'/></field_group>"
                  "<field_group id='^'/></field_group>",
                  20),
         "in more than 256 ways"},
    };
    struct config *config;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ASSERT_REFUSED(
            load_contents(joined("<field_definition>", cases[i][0], "</field_definition>"),
                          &config),
            cases[i][1]);
    }

    const size_t size = (size_t)CONFIG_MAX_BYTES + 1;
    ASSERT_REFUSED(load_files((struct file[]){{"a.xml", NEW(char, size), size}, {0}}, &config),
                   "larger than 64 MB");
}

static void the_plain_reader_takes_regular_files_only(void)
{
    char path[] = "load-XXXXXX";
    const int descriptor = mkstemp(path);
    CU_ASSERT(dprintf(descriptor, OPENING FIELD CLOSING) > 0);
    close(descriptor);

    struct config *config = NULL;
    MUST(config_load(test_arena, path, config_read_file, NULL, &config));
    CU_ASSERT_PTR_NOT_NULL(config_find(config_contexts(config)->items[0], "field", "t"));
    unlink(path);
    ASSERT_REFUSED(config_load(test_arena, path, config_read_file, NULL, &config), "No such file");
    ASSERT_REFUSED(config_load(test_arena, ".", config_read_file, NULL, &config), "regular file");
}

static void a_damaged_file_loads_or_is_rejected_by_line(void)
{
    static const char VALID[] =
        "<?xml version='1.0'?><!-- c -->" OPENING "<field_group id='g' group_ref='g'>"
        "<field id='t' field_ref='t' freq_op='1d'>a &lt; b</field></field_group></field_definition>"
        "<axis_definition><axis value='(0,1)[1 2]'><zoom_axis/></axis></axis_definition>"
        "<calendar start_date='2000-01-01 + 1d'/><field_definition>" CLOSING;
    int loaded = 0;
    for (int random_plan = 0; random_plan < 3000; random_plan++) {
        char text[sizeof VALID];
        memcpy(text, VALID, sizeof text);
        for (int count = 1 + random_below(2); count > 0; count--) {
            const int other = (unsigned char)VALID[random_below(sizeof VALID)];
            text[random_below(sizeof VALID)] =
                (char)(random_chance(0.2) ? random_below(256) : other);
        }

        struct fault fault = {0};
        struct arena *arena = arena_create_root(&fault);
        struct config *config;
        struct file files[] = {{"a.xml", text, sizeof text - 1}, {0}};
        if (config_load(arena, "a.xml", read_from_list, files, &config) == EKMAN_OK) {
            loaded++;
        } else {
            ASSERT_CONTAINS(fault.message, "a.xml:");
        }
        arena_destroy(arena);
    }
    CU_ASSERT(loaded > 20);
}

const struct test TESTS[] = {
    TEST(harmless_faults_change_neither_values_nor_lines),
    TEST(utf16_is_read_in_either_byte_order),
    TEST(broken_utf16_is_rejected_but_an_appended_newline_is_not),
    TEST(text_and_attributes_keep_their_signs),
    TEST(each_attribute_has_its_own_line_however_far_down),
    TEST(a_mistake_is_named_with_its_line),
    TEST(a_file_must_be_one_plain_simulation),
    TEST(xml_that_has_no_effect_gets_a_remark),
    TEST(an_include_is_beside_its_includer_and_merges_into_it),
    TEST(a_bad_include_is_named),
    TEST(input_past_a_limit_is_rejected),
    TEST(the_plain_reader_takes_regular_files_only),
    TEST(a_damaged_file_loads_or_is_rejected_by_line),
    {0},
};
