/* Couplings that are rejected, and models that would hang. Only a silent model makes
 * another wait for the time limit. */
#include <string.h>

#include "base/text.h"
#include "support/coupled_models.h"
#include "support/fake_clock.h"
#include "support/model.h"

#define FIELDS "<field id='out'/><field id='in'/><field id='deep' axis_ref='depth'/>"

static const struct model_spec PAIR[] = {
    {"sea", "r6x4", .fields = FIELDS}, {"air", "r8x4", .fields = FIELDS}, {0}};

/* Notes a failure with the job's other messages. Returns whether there was none. */
static bool note(struct coupled_models *coupled, const struct test_model *model,
                 ekman_status status)
{
    CU_ASSERT_NOT_EQUAL(status, EKMAN_ERROR_TIMEOUT);
    MUST(status != EKMAN_OK ? text_append(test_arena, &coupled->messages, "%s\n",
                                          ekman_context_message(model->context))
                            : EKMAN_OK);
    return status == EKMAN_OK;
}

static bool step(struct coupled_models *coupled, int who, int64_t number)
{
    const struct test_model *model = &coupled->models[who];
    return model->context == NULL ||
           note(coupled, model, ekman_context_step(model->context, number));
}

static bool receive(struct coupled_models *coupled, int who)
{
    double *values;
    return note(coupled, &coupled->models[who],
                test_model_try(&coupled->models[who], "in", 1, &values));
}

static void send(const struct coupled_models *coupled, int who)
{
    const struct test_model *model = &coupled->models[who];
    test_model_send(model, "out", 1, test_grid_field(model->grids, 0, 1));
}

static void endpoints_that_do_not_match_are_rejected(void)
{
    coupled_models_assert_rejected(
        PAIR, "<coupling from='sea:deep' to='air:in'/>",
        "iodef.xml:2: the coupling of 'sea:deep' to 'air:in': the one has 5 levels, and "
        "the other 1");
    coupled_models_assert_rejected(PAIR, "<coupling from='sea:co2' to='air:in'/>",
                                   "only 'air:in' is on a domain");
    coupled_models_assert_rejected(
        PAIR, "<coupling from='sea:out' to='air:in' method='copy'/>",
        "a copy needs the same cells, but the one has 24 and the other 32");
    coupled_models_assert_rejected(PAIR, "<coupling from='sea:co2' to='air:co2' budget='log'/>",
                                   "budget needs a domain");
    coupled_models_assert_rejected(PAIR,
                                   "<coupling from='sea:out' to='air:in' coverage='air:deep'/>",
                                   "must be on the domain of 'air:in' and have no levels");
    coupled_models_assert_rejected(PAIR, "<coupling from='sea:outt' to='air:in'/>",
                                   "did you mean 'out'?");
    coupled_models_assert_rejected(PAIR, "<coupling from='sea:out' to='air:in' period='90mi'/>",
                                   "is not a whole number of the steps of context 'sea'");
    coupled_models_assert_rejected(PAIR,
                                   "<coupling from='sea:out' to='air:in'/>"
                                   "<coupling from='sea:deep' to='air:in'/>",
                                   "gets its values from two files or couplings");

    struct model_spec specs[] = {PAIR[0], PAIR[1], PAIR[2]};
    specs[1].calendar = "D360";
    coupled_models_assert_rejected(specs, "<coupling from='sea:out' to='air:in'/>",
                                   "the calendars differ");
    specs[1] = PAIR[1];
    specs[1].start = "2000-01-02";
    coupled_models_assert_rejected(specs, "<coupling from='sea:out' to='air:in'/>",
                                   "the start dates differ");

    specs[1] = PAIR[1];
    specs[0].fields = specs[1].fields =
        "</field_group><field id='x' grid_ref='x'/><field id='y' grid_ref='y'/><field_group>";
    specs[0].more = specs[1].more =
        "<axis_definition><axis id='kind' n_glo='2'/></axis_definition><grid_definition>"
        "<grid id='x'><domain domain_ref='map'/><axis axis_ref='depth'/><axis "
        "axis_ref='kind'/></grid>"
        "<grid id='y'><domain domain_ref='map'/><axis axis_ref='kind'/><axis "
        "axis_ref='depth'/></grid>"
        "</grid_definition>";
    coupled_models_assert_rejected(specs, "<coupling from='sea:x' to='air:y'/>",
                                   "their axes are in another order");
}

static void give_one_area_too_many(const struct test_model *model)
{
    const int64_t count = model->grids->count + 1;
    MUST(ekman_context_set_areas(model->context, "map", count, NEW(double, count)));
}

static void give_square_kilometres(const struct test_model *model)
{
    const struct test_grid *grid = model->grids;
    double *areas = NEW(double, grid->count);
    for (int64_t k = 0; k < grid->count; k++) {
        areas[k] = grid->areas[grid->indices[k]] / 1e6;
    }
    MUST(ekman_context_set_areas(model->context, "map", grid->count, areas));
}

static void areas_of_the_wrong_size_or_unit_are_rejected(void)
{
    struct model_spec specs[] = {PAIR[0], PAIR[1], PAIR[2]};
    specs[1].prepare = give_one_area_too_many;
    coupled_models_assert_rejected(specs, "<coupling from='sea:out' to='air:in' budget='log'/>",
                                   "areas on rank 0");
    specs[1].prepare = give_square_kilometres;
    coupled_models_assert_rejected(
        specs, "<coupling from='sea:out' to='air:in' budget='correct'/>",
        "'sea' are 1 times its cells' on the Earth, and those of 'air' 1e-06 times");
}

static void models_with_different_couplings_are_rejected(void)
{
    if (test_runtime->size == 1) {
        return;
    }
    const char *name = test_runtime->rank == 0 ? "sea" : "air";
    ekman_world *world;
    files_enter_folder();
    files_write_text("sea", "<simulation><coupling_definition><coupling from='sea:t' to='air:t' "
                            "period='1h'/></coupling_definition></simulation>");
    files_write_text("air", "<simulation><coupling_definition><coupling from='sea:t' to='air:t' "
                            "period='2h'/></coupling_definition></simulation>");
    MUST(ekman_world_create(MPI_COMM_WORLD, name, name, &world, &(MPI_Comm){0}));
    CU_ASSERT_EQUAL(ekman_world_connect(world), EKMAN_ERROR_INPUT);
    ASSERT_CONTAINS(ekman_world_message(world), "'sea' and 'air' have different couplings");
    ekman_world_destroy(&world);
}

static void a_model_that_was_never_launched_is_named(void)
{
    const struct model_spec specs[] = {PAIR[0], PAIR[2]};
    struct coupled_models *coupled;
    MUST(coupled_models_start(LAYOUT_APART, specs, "<coupling from='air:out' to='sea:in'/>",
                              &coupled));
    CU_ASSERT_EQUAL(ekman_world_connect(coupled->world), EKMAN_ERROR_INPUT);
    ASSERT_CONTAINS(ekman_world_message(coupled->world),
                    "'air:out' to 'sea:in': no model has started context 'air' before connecting; "
                    "was its model launched? The job has only 'sea'");
    if (coupled->models[0].context != NULL) {
        ASSERT_CONTAINS(ekman_context_message(coupled->models[0].context),
                        "was its model launched");
    }
    (void)coupled_models_abandon(coupled);
}

static void a_context_that_nobody_starts_is_named(void)
{
    struct model_spec specs[] = {PAIR[0], PAIR[1], PAIR[2]};
    specs[1].is_missing = true;
    coupled_models_assert_rejected(
        specs, "<coupling from='sea:out' to='air:in'/>",
        "the coupling of 'sea:out' to 'air:in': no model has started context 'air'");
}

static void a_model_that_does_not_connect_is_named(void)
{
    struct coupled_models *coupled;
    MUST(coupled_models_start(LAYOUT_APART, PAIR, "<coupling from='sea:out' to='air:in'/>",
                              &coupled));
    if (coupled->models[1].context != NULL) {
        CU_ASSERT_FALSE(step(coupled, 1, 1));
        ASSERT_CONTAINS(coupled->messages, "ekman_world_connect must succeed");
    } else {
        CU_ASSERT_EQUAL(ekman_world_connect(coupled->world), EKMAN_ERROR_TIMEOUT);
        ASSERT_CONTAINS(ekman_world_message(coupled->world),
                        "'sea:out' to 'air:in': model 'air' ended without calling "
                        "ekman_world_connect, where model 'sea' waited for it");
    }
    (void)coupled_models_abandon(coupled);
}

static void a_fraction_in_percent_fails_on_both_sides(void)
{
    const struct model_spec specs[] = {
        {"sea", "r6x4", .fields = "<field id='out'/><field id='ice'>0 * out + 80</field>"},
        PAIR[1],
        {0}};
    struct coupled_models *coupled = coupled_models_open(
        LAYOUT_APART, specs, "<coupling from='sea:out' to='air:in' fraction='ice'/>");
    const struct test_model *sea = &coupled->models[0];
    if (step(coupled, 0, 1) && sea->context != NULL) {
        const int64_t count = sea->grids->count;
        (void)ekman_send(sea->context, "out", EKMAN_DOUBLE, 1, &count, NEW(double, count));
        (void)step(coupled, 0, 2);
    }
    (void)(step(coupled, 1, 1) && receive(coupled, 1));
    const char *messages = coupled_models_abandon(coupled);
    CU_ASSERT_TRUE(any_rank_has_text(messages, "its fraction 'ice' is 80 in a cell"));
    CU_ASSERT_TRUE(any_rank_has_text(messages, "context 'air' needs the period from"));
}

static void a_send_that_is_missing_fails_on_both_sides(void)
{
    struct coupled_models *coupled =
        coupled_models_open(LAYOUT_APART, PAIR, "<coupling from='sea:out' to='air:in'/>");
    (void)(step(coupled, 0, 1) && step(coupled, 0, 2));
    (void)(step(coupled, 1, 1) && receive(coupled, 1));
    const char *messages = coupled_models_abandon(coupled);
    CU_ASSERT_TRUE(
        any_rank_has_text(messages, "and the coupling of 'sea:out' to 'air:in' needs it"));
    CU_ASSERT_TRUE(any_rank_has_text(messages,
                                     "context 'air' needs the period from 2000-01-01 00:00:00 to "
                                     "2000-01-01 01:00:00 in step 1, but 'sea' did not send"));
}

static void an_initial_send_that_is_missing_fails_on_both_sides(void)
{
    struct coupled_models *coupled =
        coupled_models_open(LAYOUT_APART, PAIR, "<coupling from='sea:out' to='air:in' lag='1h'/>");
    (void)step(coupled, 0, 1);
    (void)(step(coupled, 1, 1) && receive(coupled, 1));
    const char *messages = coupled_models_abandon(coupled);
    CU_ASSERT_TRUE(
        any_rank_has_text(messages, "context 'sea' must send its first values in step 0"));
    CU_ASSERT_TRUE(any_rank_has_text(messages, "context 'air' needs the initial send in step 1"));
}

static const char *run_to(int64_t sea_steps, int64_t air_steps)
{
    struct coupled_models *coupled =
        coupled_models_open(LAYOUT_APART, PAIR, "<coupling from='sea:out' to='air:in'/>");
    for (int64_t number = 1; number <= sea_steps && step(coupled, 0, number); number++) {
        send(coupled, 0);
    }
    if (coupled->models[0].context != NULL) {
        (void)note(coupled, &coupled->models[0], ekman_context_finish(coupled->models[0].context));
    }
    for (int64_t number = 1; number <= air_steps && step(coupled, 1, number); number++) {
        (void)receive(coupled, 1);
    }
    return coupled_models_abandon(coupled);
}

static void models_that_end_at_different_dates_are_named(void)
{
    CU_ASSERT_TRUE(any_rank_has_text(
        run_to(2, 3), "'sea:out' to 'air:in': the models end at different dates: "
                      "context 'sea' ended at 2000-01-01 02:00:00, but 'air' needs"));
    ASSERT_CONTAINS(run_to(9, 2), "'sea:out' to 'air:in': the models end at different dates");
}

static void a_sender_that_stops_within_a_period_gets_an_error_with_the_reason(void)
{
    struct coupled_models *coupled = coupled_models_open(
        LAYOUT_APART, PAIR, "<coupling from='sea:out' to='air:in' period='2h'/>");
    test_model_step(&coupled->models[0], 1);
    send(coupled, 0);
    if (coupled->models[0].context != NULL) {
        MUST(ekman_context_finish(coupled->models[0].context));
    }
    (void)(step(coupled, 1, 1) && receive(coupled, 1));
    CU_ASSERT_TRUE(
        any_rank_has_text(coupled_models_abandon(coupled), "the sender has to finish that"));
}

static void a_field_that_is_never_received_gets_a_warning(void)
{
    struct coupled_models *coupled = coupled_models_open(LAYOUT_APART, PAIR,
                                                         "<coupling from='sea:out' to='air:in'/>"
                                                         "<coupling from='sea:out' to='air:out'/>");
    for (int64_t number = 1; number <= 2; number++) {
        test_model_step(&coupled->models[0], number);
        send(coupled, 0);
        CU_ASSERT_TRUE(step(coupled, 1, number) && receive(coupled, 1));
    }
    coupled_models_close(coupled);
    CU_ASSERT_TRUE(
        any_rank_has_text(coupled->messages, "sent to 'air:out', but that was never received"));
    CU_ASSERT_PTR_NULL(strstr(coupled->messages, "'air:in'"));
}

static void models_that_wait_for_each_other_are_named(void)
{
    const struct model_spec specs[] = {PAIR[0], PAIR[1], {"ice", "c2", .fields = FIELDS}, {0}};
    struct coupled_models *coupled =
        coupled_models_open(LAYOUT_APART, specs,
                            "<coupling from='sea:out' to='air:in' fill='nearest'/>"
                            "<coupling from='air:out' to='ice:in'/>"
                            "<coupling from='ice:out' to='sea:in'/>");
    int own = 0;
    while (coupled->models[own].context == NULL) {
        own++;
    }
    CU_ASSERT_TRUE(step(coupled, own, 1));
    CU_ASSERT_FALSE(receive(coupled, own));
    ASSERT_CONTAINS(coupled->messages,
                    test_runtime->size >= 3
                        ? "the models wait for each other: context 'air' waits in step 1 for "
                          "'sea:out', and context 'ice' waits in step 1 for 'air:out', and context "
                          "'sea' waits in step 1 for 'ice:out'"
                        : "context 'sea' waits in step 1 for 'ice:out', which the same rank has "
                          "yet to send");
    (void)coupled_models_abandon(coupled);
}

static void a_context_that_runs_ahead_until_the_send_buffer_is_full_fails(void)
{
    const struct model_spec specs[] = {
        {"sea", "r60x60", .fields = FIELDS}, {"air", "r60x60", .fields = FIELDS}, {0}};
    coupled_models_memory = 64000;
    struct coupled_models *coupled = coupled_models_open(
        LAYOUT_TURNS, specs, "<coupling from='sea:out' to='air:in' method='copy'/>");
    const struct test_model *sea = &coupled->models[0];
    const double *values = NEW(double, sea->grids->count);
    for (int64_t number = 1; number < 100 && step(coupled, 0, number); number++) {
        (void)ekman_send(sea->context, "out", EKMAN_DOUBLE, 1, &sea->grids->count, values);
    }
    ASSERT_CONTAINS(coupled_models_abandon(coupled),
                    "step the receiving context sooner, or raise EKMAN_MEMORY");
}

static void a_model_that_ends_without_finishing_is_named(void)
{
    struct coupled_models *coupled =
        coupled_models_open(LAYOUT_APART, PAIR, "<coupling from='sea:out' to='air:in'/>");
    ekman_context_destroy(&coupled->models[0].context);
    if (coupled->models[1].context != NULL) {
        double *values;
        test_model_step(&coupled->models[1], 1);
        CU_ASSERT_NOT_EQUAL(test_model_try(&coupled->models[1], "in", 1, &values), EKMAN_OK);
        ASSERT_CONTAINS(ekman_context_message(coupled->models[1].context), "'sea:out'");
        ASSERT_CONTAINS(ekman_context_message(coupled->models[1].context), " ended ");
    }
    ekman_world_destroy(&coupled->world);
}

static void a_model_that_is_silent_is_named_after_the_time_limit(void)
{
    if (test_runtime->size != 2) {
        return;
    }
    struct coupled_models *coupled =
        coupled_models_open(LAYOUT_APART, PAIR, "<coupling from='sea:out' to='air:in'/>");
    const struct test_model *air = &coupled->models[1];
    fake_clock_start();
    if (air->context != NULL) {
        double *values;
        MUST(ekman_world_set_time_limit(coupled->world, 0.1));
        test_model_step(air, 1);
        CU_ASSERT_EQUAL(test_model_try(air, "in", 1, &values), EKMAN_ERROR_TIMEOUT);
        ASSERT_CONTAINS(ekman_context_message(air->context),
                        "rank 0 of model 'air' waited 0.1 s for rank 0 of model 'sea' to send "
                        "'sea:out', which context 'air' needs in step 1");
    }
    fake_clock_stop();
    ekman_world_destroy(&coupled->world);
}

const struct test TESTS[] = {
    TEST(endpoints_that_do_not_match_are_rejected),
    TEST(areas_of_the_wrong_size_or_unit_are_rejected),
    TEST(models_with_different_couplings_are_rejected),
    TEST(a_model_that_was_never_launched_is_named),
    TEST(a_sender_that_stops_within_a_period_gets_an_error_with_the_reason),
    TEST(a_field_that_is_never_received_gets_a_warning),
    TEST(a_context_that_nobody_starts_is_named),
    TEST(a_model_that_does_not_connect_is_named),
    TEST(a_fraction_in_percent_fails_on_both_sides),
    TEST(a_send_that_is_missing_fails_on_both_sides),
    TEST(an_initial_send_that_is_missing_fails_on_both_sides),
    TEST(models_that_end_at_different_dates_are_named),
    TEST(models_that_wait_for_each_other_are_named),
    TEST(a_context_that_runs_ahead_until_the_send_buffer_is_full_fails),
    TEST(a_model_that_ends_without_finishing_is_named),
    TEST(a_model_that_is_silent_is_named_after_the_time_limit),
    {0}};
