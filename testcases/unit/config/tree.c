/* Ids, inheritance and references. */
#include "files.h"

static struct config_node *with_fields(const char *fields)
{
    return context_of(joined("<field_definition>", fields, "</field_definition>"));
}

static config_nodes listed(const struct config_node *parent, const char *kind)
{
    config_nodes nodes = {0};
    MUST(config_list(test_arena, parent, kind, &nodes));
    return nodes;
}

static void a_value_comes_from_the_element_its_groups_or_its_reference(void)
{
    const struct config_node *context = context_of(
        "<field_definition level='1'><field_group unit='K' prec='8' name='far'>"
        "<field id='a' long_name='A' freq_offset='1h' operation='once'>b * c</field></field_group>"
        "<field id='b' field_ref='a' name='b' freq_offset='_reset_'/></field_definition>"
        "<file_definition compression_level='5'><file enabled='false'>"
        "<field_group prec='2' operation='average'><field_group unit='C' operation='_reset_'>"
        "<field id='c' field_ref='b' unit='F'/></field_group></field_group></file>"
        "</file_definition>");
    const char *const expected[][2] = {
        {"unit", "F"},
        {"prec", "2"},
        {"name", "b"},
        {"long_name", "A"},
        {"level", "1"},
        {"field_ref", "b"},
        {"expr", "unset"},
        {"operation", "unset"},
        {"freq_offset", "unset"},
        {"enabled", "unset"},
        {"compression_level", "unset"},
    };
    const struct config_node *field = found(context, "field", "c");
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        ASSERT_TEXT(field, expected[i][0], expected[i][1]);
    }
    CU_ASSERT(config_get_near(field, "prec") != NULL && config_get_near(field, "name") == NULL);
    CU_ASSERT_PTR_EQUAL(config_referent(field), found(context, "field", "b"));

    CU_ASSERT_PTR_NULL(config_get(field, "units"));
    ASSERT_REFUSED(arena_fault(test_arena)->status, "no attribute 'units'");
}

static void a_repeated_id_is_one_element_with_several_parents(void)
{
    const struct config_node *context = context_of(
        "<file_definition><file id='f'><field_group prec='2' level='3'><field id='t' name='n'/>"
        "</field_group><field id='t'/></file></file_definition>"
        "<field_definition prec='8'><field_group id='t'><field id='t' unit='K'/></field_group>"
        "</field_definition></context><context id='m'>"
        "<grid_definition><grid id='g'><axis id='z'/></grid></grid_definition>"
        "<axis_definition unit='m'><axis id='z'><zoom_axis id='cut' n='1'/></axis>"
        "<axis id='y'><zoom_axis id='cut' begin='2'/></axis></axis_definition>");
    CU_ASSERT_EQUAL(config_contexts(context->config)->count, 1);

    const struct config_node *field = found(context, "field", "t");
    const config_nodes fields = listed(found(context, "file", "f"), "field");
    CU_ASSERT(fields.count == 1 && fields.items[0] == field);
    CU_ASSERT_PTR_EQUAL(field->parent, found(context, "field_group", "t"));
    ASSERT_TEXT(field, "name", "n");
    ASSERT_TEXT(field, "prec", "8");
    ASSERT_TEXT(field, "level", "3");

    const struct config_node *axis = found(context, "grid", "g")->children.items[0];
    const struct config_node *zoom = found(context, "zoom_axis", "cut");
    ASSERT_TEXT(axis, "unit", "m");
    CU_ASSERT(axis->children.items[0] == zoom && config_integer(zoom, "begin", 0) == 2);
    CU_ASSERT_PTR_EQUAL(found(context, "axis", "y")->children.items[0], zoom);
}

static void ids_belong_to_their_context(void)
{
    const struct config_node *first =
        context_of(joined("<field_definition>", repeated("<field id='field#' level='#'/>", 3000),
                          "</field_definition></context><context id='other'>"
                          "<field_definition><field id='field7' level='-1'/></field_definition>"));
    for (int i = 0; i < 3000; i++) {
        const char *id = joined("field", text_of_number(i).text, "");
        CU_ASSERT_EQUAL(config_integer(found(first, "field", id), "level", -2), i);
    }

    const struct config_node *second = found(first, "context", "other");
    struct config_node *node;
    ASSERT_TEXT(found(second, "field", "field7"), "level", "-1");
    ASSERT_REFUSED(config_require(second, "field", "field8", (struct config_place){"b", 4}, &node),
                   "b:4: there is no field with the id 'field8' (did you mean 'field7'?)");
}

static void a_context_always_has_a_calendar_and_definitions(void)
{
    struct config_node *context = context_of("");
    const struct config_node *calendar = found(context, "calendar", NULL);
    ASSERT_TEXT(calendar, "type", "unset");
    CU_ASSERT_PTR_EQUAL(found(context, "file_group", "file_definition"),
                        found(context, "file_definition", NULL));

    MUST(config_set(context, "calendar_type", "d360", NOWHERE));
    MUST(config_set_numbers(context, "timestep", 0, NULL, &(double){60}));
    ASSERT_TEXT(calendar, "type", "D360");
    ASSERT_TEXT(calendar, "timestep", "60s");
    ASSERT_TEXT(context, "timestep", "60s");
}

static void a_group_ref_refers_to_every_field_of_the_group(void)
{
    struct config_node *context = context_of(
        "<field_definition><field_group id='all' operation='average'>"
        "<field id='a' operation='instant'/><field field_ref='a' name='nameless'/>"
        "<field_group group_ref='later'/></field_group>"
        "<field_group id='later' unit='K'><field id='b'/></field_group></field_definition>"
        "<file_definition><file id='f'><field_group group_ref='all' prec='8'/></file>"
        "</file_definition>");
    MUST(config_close(context));
    MUST(config_close(context));

    const config_nodes fields = listed(found(context, "file", "f"), "field");
    CU_ASSERT_FATAL(fields.count == 3);
    for (size_t i = 0; i < fields.count; i++) {
        MUST(config_validate(fields.items[i]));
        ASSERT_TEXT(fields.items[i], "prec", "8");
    }
    ASSERT_TEXT(fields.items[0], "field_ref", "a");
    ASSERT_TEXT(fields.items[0], "operation", "instant");
    ASSERT_TEXT(fields.items[1], "name", "nameless");
    ASSERT_TEXT(fields.items[1], "operation", "average");
    ASSERT_TEXT(fields.items[2], "unit", "K");
    CU_ASSERT_STRING_EQUAL(config_label(fields.items[1]).text, "field 'nameless'");
}

static void a_broken_group_ref_matters_only_to_its_file(void)
{
    struct config_node *context = context_of(
        "<field_definition><field_group id='ring'>\n<field_group group_ref='ring'/></field_group>"
        "</field_definition><file_definition>\n<file id='typo'><field_group "
        "group_ref='rin'/></file>"
        "<file id='ring'><field_group group_ref='ring'/></file>"
        "<file id='off'><field_group group_ref='rin' enabled='false'/></file></file_definition>");
    MUST(config_close(context));
    MUST(config_validate(found(context, "file", "off")));
    ASSERT_REFUSED(config_validate(found(context, "file", "typo")),
                   "a.xml:3: there is no field_group with the id 'rin' (did you mean 'ring'?)");
    ASSERT_REFUSED(config_validate(found(context, "file", "ring")),
                   "a.xml:2: group_ref=\"ring\" leads back to itself");
}

static void a_broken_reference_is_rejected_on_use(void)
{
    const struct config_node *context =
        with_fields("<field id='in' field_ref='a'/><field id='a' field_ref='b'/>\n"
                    "<field id='b' field_ref='a' unit='K'/>\n<field id='lost' field_ref='inn'/>");
    ASSERT_TEXT(found(context, "field", "in"), "unit", "K");
    ASSERT_TEXT(found(context, "field", "in"), "name", "unset");
    ASSERT_REFUSED(config_validate(found(context, "field", "in")),
                   "a.xml:2: field_ref runs in a cycle: a -> b -> a");
    ASSERT_REFUSED(config_validate(found(context, "field", "lost")),
                   "a.xml:3: there is no field with the id 'inn' (did you mean 'in'?)");

    context = with_fields(
        joined(repeated("<field id='#' field_ref='^'/>", 257), "<field id='257' unit='K'/>", ""));
    MUST(config_validate(found(context, "field", "1")));
    ASSERT_TEXT(found(context, "field", "1"), "unit", "K");
    ASSERT_REFUSED(config_validate(found(context, "field", "0")), "more than 256 references");
}

static void what_is_not_built_loads_and_is_rejected_on_use(void)
{
    struct config_node *context = context_of(
        "<field_definition indexed_output='true' check_if_active='true'>\n<field id='a'/>"
        "<field id='b' indexed_output='false'/></field_definition>"
        "<domain_definition><domain id='d'>\n<expand_domain/></domain></domain_definition>");
    MUST(config_close(context));
    MUST(config_validate(found(context, "field", "b")));
    ASSERT_REFUSED(config_validate(found(context, "field", "a")),
                   "a.xml:1: Ekman does not support the attribute indexed_output on field 'a'");
    ASSERT_REFUSED(config_validate(found(context, "domain", "d")),
                   "a.xml:3: Ekman does not support <expand_domain>");

    ASSERT_REFUSED(config_close(context_of("\n<calendar type='user_defined' day_length='9'/>")),
                   "a.xml:2: Ekman does not support type=\"user_defined\"");
    ASSERT_REFUSED(
        config_close(context_of("<coupler_out_definition><coupler_out/></coupler_out_definition>")),
        "does not support <coupler_out>");
}

static void a_copy_is_complete_and_changes_alone(void)
{
    struct file files[] = {
        {"a.xml", .text = "<simulation><context id='x'/><context id='m'><axis_definition unit='m'>"
                          "<axis id='z' label='[a b]' value='[1 2]'/></axis_definition>"
                          "<grid_definition><grid id='g'><axis id='z'/></grid></grid_definition>"
                          "</context></simulation>"},
        {0}};
    struct fault fault = {0};
    struct arena *arena = arena_create_root(&fault);
    struct config *config = NULL;
    struct config_node *copy;
    MUST(config_load(arena, "a.xml", read_from_list, files, &config));
    const struct config_node *original = config_contexts(config)->items[1];
    MUST(config_copy_context(test_arena, original, &copy));

    struct config_node *axis = found(copy, "axis", "z");
    MUST(config_set(axis, "name", "depth", NOWHERE));
    ASSERT_TEXT(found(original, "axis", "z"), "name", "unset");

    CU_ASSERT_PTR_EQUAL(found(copy, "grid", "g")->children.items[0], axis);
    ASSERT_TEXT(axis, "unit", "m");
    ASSERT_SAME_BITS(config_get(axis, "value")->numbers[1], 2);
    CU_ASSERT_STRING_EQUAL(config_get(axis, "label")->words.items[1], "b");
    ASSERT_REFUSED(CONFIG_FAIL(axis, config_place_of(axis, "unit"), "wrong"), "a.xml:1: wrong");
    arena_destroy(arena);
}

static void couplings_are_siblings_of_the_contexts(void)
{
    struct file files[] = {
        {"a.xml", .text = "<simulation><coupling_definition period='1h'><coupling from='a'/>"
                          "<coupling_group lag='1ts'><coupling from='b'/></coupling_group>"
                          "</coupling_definition></simulation>"},
        {0}};
    struct config *config = NULL;
    MUST(load_files(files, &config));
    const config_nodes *couplings = config_couplings(config);
    CU_ASSERT_FATAL(couplings->count == 2);
    ASSERT_TEXT(couplings->items[0], "lag", "unset");
    ASSERT_TEXT(couplings->items[1], "lag", "1ts");
    ASSERT_TEXT(couplings->items[1], "period", "1h");
    ASSERT_REFUSED(load_contents("<coupling_definition/>", &config), "belongs in <simulation>");
}

const struct test TESTS[] = {
    TEST(a_value_comes_from_the_element_its_groups_or_its_reference),
    TEST(a_repeated_id_is_one_element_with_several_parents),
    TEST(ids_belong_to_their_context),
    TEST(a_context_always_has_a_calendar_and_definitions),
    TEST(a_group_ref_refers_to_every_field_of_the_group),
    TEST(a_broken_group_ref_matters_only_to_its_file),
    TEST(a_broken_reference_is_rejected_on_use),
    TEST(what_is_not_built_loads_and_is_rejected_on_use),
    TEST(a_copy_is_complete_and_changes_alone),
    TEST(couplings_are_siblings_of_the_contexts),
    {0},
};
