/* Outlets write the same values, attached and on any number of servers, within their budget. */
#include <netcdf.h>
#include <stdio.h>
#include <string.h>

#include "server/outlet_state.h"
#include "support/stage.h"

static void write_series(struct stage *stage, struct script *script, int series_count, int steps)
{
    struct outlet *outlet = stage_outlet(stage, script, series_count);
    char paths[4][32];
    int files[4] = {0};
    for (int s = 0; s < series_count; s++) {
        (void)snprintf(paths[s], sizeof paths[s], "model%d-%d.nc", stage->model, s);
        PLAY(stage, outlet_open(outlet, s, paths[s], false, NULL, &files[s]));
    }
    for (int step = 1; step <= steps; step++) {
        for (int s = 0; s < series_count; s++) {
            PLAY(stage, stage_write(outlet, script, files[s], step - 1, step, -1));
        }
        PLAY(stage, step == 2 ? outlet_sync(outlet, files[0]) : EKMAN_OK);
        PLAY(stage, outlet_settle(outlet, step == 2));
    }
    PLAY(stage, outlet_finish(outlet, 1, 10));
    for (int s = 0; s < series_count && stage_leads(stage); s++) {
        CU_ASSERT_EQUAL(stage_check(script, paths[s], 1, steps), steps);
    }
}

static void any_distribution_is_written_by_any_writers(void)
{
    stage_enter_folder();
    for (int servers = 0; servers >= 0; servers = stage_next_servers(servers)) {
        for (int kind = 0; kind < 3; kind++) {
            struct stage *stage =
                stage_open((struct cast){servers, .memory = kind > 0 ? STAGE_MEMORY : 0});
            if (stage->runtime != NULL) {
                const struct deal deal = kind > 0 ? deal_at_random() : (struct deal){0};
                write_series(stage, stage_script(stage, 37, 23, kind % 2, deal), 3, 3);
            }
            MUST(stage_close(stage));
            random_restart();
        }
    }
}

static void a_field_larger_than_the_budget_is_written_within_it(void)
{
    stage_enter_folder();
    for (int servers = 0; servers >= 0; servers = stage_next_servers(servers)) {
        struct stage *stage = stage_open((struct cast){servers, .memory = STAGE_MEMORY});
        if (stage->runtime != NULL) {
            write_series(stage, stage_script(stage, 1201, 7, 0, (struct deal){0}), 4, 1);
            const struct channel *channel = stage->site->channel;
            CU_ASSERT(channel->pool.peak <= STAGE_MEMORY + 2 * (int64_t)channel->largest);
        }
        MUST(stage_close(stage));
    }
}

static void servers_that_outnumber_the_files_share_them(void)
{
    stage_enter_folder();
    const int servers = test_runtime->size > 3 ? 4 : test_runtime->size - 1;
    for (int deflate = 0; deflate <= 1; deflate++) {
        struct stage *stage = stage_open((struct cast){servers, .memory = STAGE_MEMORY});
        if (stage->runtime != NULL) {
            const struct deal deal = {.scattered = true, .masked = 0.1};
            write_series(stage, stage_script(stage, 41, 29, deflate, deal), 1, 3);
            if (stage_leads(stage) && servers > 1 && output_can_be_shared()) {
                ASSERT_CONTAINS(stage->told, servers == 2 ? "(2 servers)" : "(4 servers)");
            }
        }
        MUST(stage_close(stage));
        random_restart();
    }
}

static void models_share_the_servers(void)
{
    stage_enter_folder();
    for (int servers = 0; servers >= 0; servers = stage_next_servers(servers)) {
        struct stage *stage = stage_open((struct cast){servers, 2, .memory = STAGE_MEMORY});
        if (stage->runtime != NULL) {
            struct script *script = stage_script(stage, 30 + stage->model, 20, 0, (struct deal){0});
            write_series(stage, script, 1 + stage->model, 2);
            write_series(stage, script, 1, 1);
        }
        MUST(stage_close(stage));
        random_restart();
    }
}

static void prepared_values_need_not_be_kept(void)
{
    stage_enter_folder();
    for (int servers = 0; servers >= 0; servers = stage_next_servers(servers)) {
        struct stage *stage = stage_open((struct cast){servers, .memory = STAGE_MEMORY});
        if (stage->runtime != NULL) {
            struct script *script =
                stage_script(stage, 50, 30, 0, (struct deal){.group = GROUP_LAST});
            struct outlet *outlet = stage_outlet(stage, script, 1);
            const struct view floats = stage_values(script, STAGE_FLOATS, 1);
            const struct view doubles = stage_values(script, STAGE_DOUBLES, 1);
            bool prepared;
            PLAY(stage, outlet_prepare(outlet, 0, STAGE_DOUBLES, &doubles, &prepared));
            CU_ASSERT_EQUAL(prepared, doubles.cells == 0);
            PLAY(stage, outlet_prepare(outlet, 0, STAGE_FLOATS, &floats, &prepared));
            CU_ASSERT(prepared);
            arena_free((void *)floats.values);

            int file;
            PLAY(stage, outlet_open(outlet, 0, "out.nc", false, NULL, &file));
            PLAY(stage, stage_write(outlet, script, file, 0, 1, STAGE_FLOATS));
            PLAY(stage, outlet_write(outlet, file, STAGE_FLOATS, 0, NULL));
            PLAY(stage, outlet_finish(outlet, 0, 0));
            CU_ASSERT(!stage_leads(stage) || stage_check(script, "out.nc", 1, 1) == 1);
        }
        MUST(stage_close(stage));
    }
}

static void a_record_that_a_variable_never_got_reads_as_fill(void)
{
    stage_enter_folder();
    for (int servers = 0; servers >= 0; servers = stage_next_servers(servers)) {
        struct stage *stage = stage_open((struct cast){servers, .memory = STAGE_MEMORY});
        if (stage->runtime != NULL) {
            struct script *script = stage_script(stage, 40, 20, 0, (struct deal){0});
            struct outlet *outlet = stage_outlet(stage, script, 1);
            const int left_out[] = {STAGE_FLOATS, STAGE_SCALAR, STAGE_SHORTS};
            int file;
            PLAY(stage, outlet_open(outlet, 0, "out.nc", false, NULL, &file));
            for (int record = 0; record < 3; record++) {
                PLAY(stage, stage_write(outlet, script, file, record, record, left_out[record]));
            }
            PLAY(stage, outlet_finish(outlet, 0, 0));

            for (int record = 0; record < 3 && stage_leads(stage); record++) {
                size_t count;
                const char *name = script->schema.variables.items[left_out[record]].name;
                const double *values = stage_read("out.nc", name, record, &count);
                ASSERT_SAME_BITS(values[0], STAGE_FILL);
                ASSERT_SAME_BITS(values[count - 1], STAGE_FILL);
            }
        }
        MUST(stage_close(stage));
    }
}

static ekman_status append_steps(struct stage *stage, struct script *script, int first, int last)
{
    struct outlet *outlet = stage_outlet(stage, script, 1);
    int file;
    PLAY(stage, outlet_open(outlet, 0, "out.nc", first > 1, NULL, &file));
    for (int step = first; step <= last; step++) {
        PLAY(stage, stage_write(outlet, script, file, step - first, step, -1));
    }
    return outlet_finish(outlet, 0, 0);
}

static void appending_continues_from_the_first_record_that_is_not_earlier(void)
{
    stage_enter_folder();
    for (int servers = 0; servers >= 0; servers = stage_next_servers(servers)) {
        /* The second run has other slabs than the file has chunks. */
        for (int run = 0; run < 2; run++) {
            struct stage *stage = stage_open((struct cast){servers, .memory = STAGE_MEMORY << run});
            if (stage->runtime != NULL) {
                struct script *script = stage_script(stage, 40, 20, servers % 2, (struct deal){0});
                PLAY(stage, append_steps(stage, script, 1 + 4 * run, 3 + 3 * run));
                PLAY(stage, run == 0 ? append_steps(stage, script, 2, 4) : EKMAN_OK);
                CU_ASSERT(!stage_leads(stage) ||
                          stage_check(script, "out.nc", 1, 4 + 2 * run) == 4 + 2 * run);
            }
            MUST(stage_close(stage));
        }
    }
}

static char *contents_of(const char *path, size_t *size)
{
    char *bytes = NEW(char, 1 << 20);
    FILE *file = fopen(path, "rb");
    *size = fread(bytes, 1, 1 << 20, file);
    CU_ASSERT_EQUAL(fclose(file), 0);
    return bytes;
}

static const char *spoil(struct script *script, int way)
{
    static const double OTHER[] = {0, 0.1, 0.3, 0.3};
    struct schema_variable *variables = script->schema.variables.items;
    switch (way) {
    case 0:
        variables[STAGE_LON].values = OTHER;
        return "value 2 of 'x' is 0.2 there, and 0.3 now";
    case 1:
        variables[STAGE_TIME].attributes.items[0].text = "360_day";
        return "calendar of 'time' is 'noleap' there, and '360_day' now";
    case 2:
        variables[STAGE_SHORTS].attributes.items[1].numbers = &OTHER[1];
        return "scale_factor of 'shorts' is 0.25 there, and 0.1 now";
    case 3:
        variables[STAGE_SCALAR].name = "other";
        return "it has no variable 'other'";
    case 4:
        variables[STAGE_SCALAR].type = OUTPUT_FLOAT;
        return "'scalar' has the type double there, and float now";
    case 5:
        script->schema.dimensions.items[5].length = 1;
        return "the dimension 'two' is 2 long there, and 1 now";
    default:
        script->schema.attributes.items[0].text = "b";
        return "ekman_fingerprint differs";
    }
}

static void a_file_that_does_not_fit_is_refused_and_left_as_it_was(void)
{
    stage_enter_folder();
    struct stage *stage = stage_open((struct cast){.servers = test_runtime->size > 2});
    size_t size = 0;
    const char *before = NULL;
    for (int way = -1; way < 7 && stage->runtime != NULL; way++) {
        struct script *script = stage_script(stage, 4, 3, 0, (struct deal){0});
        const struct attribute fingerprint = {"ekman_fingerprint", .text = "a"};
        MUST(LIST_ADD(test_arena, script->schema.attributes, fingerprint));
        if (way < 0) {
            PLAY(stage, append_steps(stage, script, 1, 2));
            before = contents_of("out.nc", &size);
            continue;
        }
        const char *reason = spoil(script, way);
        CU_ASSERT_EQUAL(append_steps(stage, script, 3, 3), EKMAN_ERROR_FILE);
        ASSERT_CONTAINS(ekman_runtime_message(stage->runtime), "out.nc: cannot append to it");
        ASSERT_CONTAINS(ekman_runtime_message(stage->runtime), reason);
        runtime_enter(stage->runtime);
        size_t size_now;
        const char *now = contents_of("out.nc", &size_now);
        CU_ASSERT(size_now == size && memcmp(before, now, size) == 0);
    }
    CU_ASSERT_EQUAL(stage_close(stage), stage->runtime != NULL ? EKMAN_OK : EKMAN_ERROR_FILE);
}

static void expect_attribute(const char *name, const char *expected)
{
    int file;
    char found[16] = "";
    CU_ASSERT_EQUAL(nc_open("out.nc", NC_NOWRITE, &file), NC_NOERR);
    CU_ASSERT_EQUAL(nc_get_att_text(file, NC_GLOBAL, name, found), NC_NOERR);
    CU_ASSERT_STRING_EQUAL(found, expected);
    CU_ASSERT_EQUAL(nc_close(file), NC_NOERR);
}

static void stamps_are_written_once_and_yield_to_the_schema(void)
{
    stage_enter_folder();
    struct stage *stage = stage_open((struct cast){.servers = test_runtime->size > 1});
    for (int run = 0; run < 2 && stage->runtime != NULL; run++) {
        struct script *script = stage_script(stage, 4, 3, 0, (struct deal){0});
        struct attribute items[] = {{"uuid", .text = run == 0 ? "first" : "second"},
                                    {"name", .text = "stamped"}};
        const attribute_list stamps = {.items = items, .count = COUNT_OF(items)};
        const struct attribute name = {"name", .text = "given"};
        MUST(LIST_ADD(test_arena, script->schema.attributes, name));

        struct outlet *outlet = stage_outlet(stage, script, 1);
        PLAY(stage, outlet_open(outlet, 0, "out.nc", true, &stamps, &(int){0}));
        PLAY(stage, outlet_finish(outlet, 0, 0));
        if (stage_leads(stage)) {
            expect_attribute("uuid", "first");
            expect_attribute("name", "given");
        }
    }
    MUST(stage_close(stage));
}

static void the_report_tells_time_files_and_buffers(void)
{
    stage_enter_folder();
    struct stage *stage = stage_open((struct cast){.servers = test_runtime->size > 1});
    if (stage->runtime != NULL) {
        write_series(stage, stage_script(stage, 10, 10, 0, (struct deal){0}), 1, 1);
        CU_ASSERT_EQUAL(stage->told[0] != '\0', stage_leads(stage));
    }
    if (stage->runtime != NULL && stage_leads(stage)) {
        size_t size;
        char line[64];
        (void)contents_of("model0-0.nc", &size);
        (void)snprintf(line, sizeof line, "history: %.3g kB in 1 file\n", (double)size / 1e3);
        ASSERT_CONTAINS(stage->told, line);
        ASSERT_CONTAINS(stage->told, "context 'main' spent ");
        ASSERT_CONTAINS(stage->told, "of 320 MB on a rank");
    }
    MUST(stage_close(stage));
}

/* The times are made up, and so long that the true ones add nothing to them. */
static void the_advice_follows_from_where_the_time_went(void)
{
    static const struct {
        double waited;
        double writing;
        double for_others;
        const char *with_servers;
        const char *without;
    } RUNS[] = {
        {1e3, 1e3, 0, "; more servers would not help\n", "; servers would not help\n"},
        {5e4, 9e4, 0, "; more servers would help\n", "; servers would help\n"},
        {5e4, 1e3, 0, "would not help, as the time went in sending", "; servers would not help\n"},
        {5e4, 1e3, 8e4, "would help, as these were busy with other", "; servers would not help\n"},
    };
    stage_enter_folder();
    const int servers = test_runtime->size > 1;
    for (size_t r = 0; r < COUNT_OF(RUNS); r++) {
        struct stage *stage = stage_open((struct cast){.servers = servers});
        if (stage->runtime != NULL) {
            struct outlet *outlet =
                stage_outlet(stage, stage_script(stage, 4, 3, 0, (struct deal){0}), 1);
            outlet->seconds_waited = RUNS[r].waited;
            outlet->seconds_writing = RUNS[r].writing;
            outlet->seconds_for_others = RUNS[r].for_others;
            PLAY(stage, outlet_finish(outlet, 6e4, 1e5));
        }
        if (stage->runtime != NULL && stage_leads(stage)) {
            ASSERT_CONTAINS(stage->told, servers > 0 ? RUNS[r].with_servers : RUNS[r].without);
        }
        MUST(stage_close(stage));
    }
}

const struct test TESTS[] = {
    TEST(any_distribution_is_written_by_any_writers),
    TEST(a_field_larger_than_the_budget_is_written_within_it),
    TEST(prepared_values_need_not_be_kept),
    TEST(a_record_that_a_variable_never_got_reads_as_fill),
    TEST(appending_continues_from_the_first_record_that_is_not_earlier),
    TEST(a_file_that_does_not_fit_is_refused_and_left_as_it_was),
    TEST(stamps_are_written_once_and_yield_to_the_schema),
    TEST(the_report_tells_time_files_and_buffers),
    TEST(the_advice_follows_from_where_the_time_went),
    TEST(servers_that_outnumber_the_files_share_them),
    TEST(models_share_the_servers),
    {0},
};
