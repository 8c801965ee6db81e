/* Couplings that are refused, and models that would hang. Only a silent model makes
 * another wait for the time limit. */
#include <string.h>

#include "base/text.h"
#include "support/model.h"
#include "support/stage.h"
#include "support/troupe.h"

#define FIELDS "<field id='out'/><field id='in'/><field id='deep' axis_ref='depth'/>"

static const struct role PAIR[] = {
    {"sea", "r6x4", .fields = FIELDS}, {"air", "r8x4", .fields = FIELDS}, {0}};

/* Notes a failure where the troupe's other messages are. Returns whether there was none. */
static bool note(struct troupe *troupe, const struct player *player, ekman_status status)
{
    CU_ASSERT_NOT_EQUAL(status, EKMAN_ERROR_TIMEOUT);
    MUST(status != EKMAN_OK ? text_append(test_arena, &troupe->told, "%s\n",
                                          ekman_context_message(player->context))
                            : EKMAN_OK);
    return status == EKMAN_OK;
}

static bool step(struct troupe *troupe, int who, int64_t number)
{
    const struct player *player = &troupe->players[who];
    return player->context == NULL ||
           note(troupe, player, ekman_context_step(player->context, number));
}

static bool receive(struct troupe *troupe, int who)
{
    double *values;
    return note(troupe, &troupe->players[who], player_try(&troupe->players[who], "in", 1, &values));
}

static void send(const struct troupe *troupe, int who)
{
    const struct player *player = &troupe->players[who];
    player_send(player, "out", 1, ground_field(player->grounds, 0, 1));
}

static void assert_refused(const struct role *roles, const char *couplings, const char *reason)
{
    struct troupe *troupe;
    harness_case("%s", couplings);
    if (troupe_start(LAYOUT_TURNS, roles, couplings, &troupe) == EKMAN_OK) {
        CU_ASSERT_EQUAL(ekman_world_connect(troupe->world), EKMAN_ERROR_INPUT);
        ASSERT_CONTAINS(ekman_world_message(troupe->world), reason);
    } else {
        ASSERT_CONTAINS(troupe->told, reason);
    }
    (void)troupe_abandon(troupe);
}

static void ends_that_do_not_fit_are_refused(void)
{
    assert_refused(PAIR, "<coupling from='sea:deep' to='air:in'/>",
                   "iodef.xml:2: the coupling of 'sea:deep' to 'air:in': the one has 5 levels, and "
                   "the other 1");
    assert_refused(PAIR, "<coupling from='sea:co2' to='air:in'/>", "only 'air:in' is on a domain");
    assert_refused(PAIR, "<coupling from='sea:out' to='air:in' method='copy'/>",
                   "a copy needs the same cells, but the one has 24 and the other 32");
    assert_refused(PAIR, "<coupling from='sea:co2' to='air:co2' budget='log'/>",
                   "budget needs a domain");
    assert_refused(PAIR, "<coupling from='sea:out' to='air:in' coverage='air:deep'/>",
                   "must be on the domain of 'air:in' and have no levels");
    assert_refused(PAIR, "<coupling from='sea:outt' to='air:in'/>", "did you mean 'out'?");
    assert_refused(PAIR, "<coupling from='sea:out' to='air:in' period='90mi'/>",
                   "is not a whole number of the steps of context 'sea'");
    assert_refused(PAIR,
                   "<coupling from='sea:out' to='air:in'/>"
                   "<coupling from='sea:deep' to='air:in'/>",
                   "gets its values from two files or couplings");

    struct role roles[] = {PAIR[0], PAIR[1], PAIR[2]};
    roles[1].calendar = "D360";
    assert_refused(roles, "<coupling from='sea:out' to='air:in'/>", "the calendars differ");
    roles[1] = PAIR[1];
    roles[1].start = "2000-01-02";
    assert_refused(roles, "<coupling from='sea:out' to='air:in'/>", "the start dates differ");

    roles[1] = PAIR[1];
    roles[0].fields = roles[1].fields =
        "</field_group><field id='x' grid_ref='x'/><field id='y' grid_ref='y'/><field_group>";
    roles[0].more = roles[1].more =
        "<axis_definition><axis id='kind' n_glo='2'/></axis_definition><grid_definition>"
        "<grid id='x'><domain domain_ref='map'/><axis axis_ref='depth'/><axis "
        "axis_ref='kind'/></grid>"
        "<grid id='y'><domain domain_ref='map'/><axis axis_ref='kind'/><axis "
        "axis_ref='depth'/></grid>"
        "</grid_definition>";
    assert_refused(roles, "<coupling from='sea:x' to='air:y'/>", "their axes are in another order");
}

static void give_one_area_too_many(const struct player *player)
{
    const int64_t count = player->grounds->count + 1;
    MUST(ekman_context_set_areas(player->context, "map", count, NEW(double, count)));
}

static void give_square_kilometres(const struct player *player)
{
    const struct ground *ground = player->grounds;
    double *areas = NEW(double, ground->count);
    for (int64_t k = 0; k < ground->count; k++) {
        areas[k] = ground->areas[ground->indices[k]] / 1e6;
    }
    MUST(ekman_context_set_areas(player->context, "map", ground->count, areas));
}

static void areas_of_the_wrong_size_or_unit_are_refused(void)
{
    struct role roles[] = {PAIR[0], PAIR[1], PAIR[2]};
    roles[1].prepare = give_one_area_too_many;
    assert_refused(roles, "<coupling from='sea:out' to='air:in' budget='log'/>", "areas on rank 0");
    roles[1].prepare = give_square_kilometres;
    assert_refused(roles, "<coupling from='sea:out' to='air:in' budget='correct'/>",
                   "'sea' are 1 times its cells' on the Earth, and those of 'air' 1e-06 times");
}

static void models_with_different_couplings_are_refused(void)
{
    if (test_runtime->size == 1) {
        return;
    }
    const char *name = test_runtime->rank == 0 ? "sea" : "air";
    ekman_world *world;
    stage_enter_folder();
    model_write_file("sea", "<simulation><coupling_definition><coupling from='sea:t' to='air:t' "
                            "period='1h'/></coupling_definition></simulation>");
    model_write_file("air", "<simulation><coupling_definition><coupling from='sea:t' to='air:t' "
                            "period='2h'/></coupling_definition></simulation>");
    CU_ASSERT_EQUAL(ekman_world_create(MPI_COMM_WORLD, name, name, &world, &(MPI_Comm){0}),
                    EKMAN_ERROR_INPUT);
    ASSERT_CONTAINS(ekman_world_message(world), "'sea' and 'air' have different couplings");
    ekman_world_destroy(&world);
}

static void a_model_that_was_never_launched_is_named(void)
{
    const struct role roles[] = {PAIR[0], PAIR[2]};
    struct troupe *troupe;
    MUST(troupe_start(LAYOUT_APART, roles, "<coupling from='air:out' to='sea:in'/>", &troupe));
    CU_ASSERT_EQUAL(ekman_world_connect(troupe->world), EKMAN_ERROR_INPUT);
    ASSERT_CONTAINS(ekman_world_message(troupe->world),
                    "'air:out' to 'sea:in': no model has started context 'air' before connecting; "
                    "was its model launched? The job has only 'sea'");
    (void)troupe_abandon(troupe);
}

static void a_context_that_nobody_starts_is_named(void)
{
    struct role roles[] = {PAIR[0], PAIR[1], PAIR[2]};
    roles[1].is_missing = true;
    assert_refused(roles, "<coupling from='sea:out' to='air:in'/>",
                   "the coupling of 'sea:out' to 'air:in': no model has started context 'air'");
}

static void a_model_that_does_not_connect_is_named(void)
{
    struct troupe *troupe;
    MUST(troupe_start(LAYOUT_APART, PAIR, "<coupling from='sea:out' to='air:in'/>", &troupe));
    if (troupe->players[1].context != NULL) {
        CU_ASSERT_FALSE(step(troupe, 1, 1));
        ASSERT_CONTAINS(troupe->told, "ekman_world_connect must succeed");
    } else {
        CU_ASSERT_EQUAL(ekman_world_connect(troupe->world), EKMAN_ERROR_TIMEOUT);
        ASSERT_CONTAINS(ekman_world_message(troupe->world),
                        "'sea:out' to 'air:in': model 'air' ended without calling "
                        "ekman_world_connect, where model 'sea' waited for it");
    }
    (void)troupe_abandon(troupe);
}

static void a_fraction_in_percent_fails_on_both_sides(void)
{
    const struct role roles[] = {
        {"sea", "r6x4", .fields = "<field id='out'/><field id='ice'>0 * out + 80</field>"},
        PAIR[1],
        {0}};
    struct troupe *troupe =
        troupe_open(LAYOUT_APART, roles, "<coupling from='sea:out' to='air:in' fraction='ice'/>");
    const struct player *sea = &troupe->players[0];
    if (step(troupe, 0, 1) && sea->context != NULL) {
        const int64_t count = sea->grounds->count;
        (void)ekman_send(sea->context, "out", EKMAN_DOUBLE, 1, &count, NEW(double, count));
        (void)step(troupe, 0, 2);
    }
    (void)(step(troupe, 1, 1) && receive(troupe, 1));
    const char *told = troupe_abandon(troupe);
    CU_ASSERT_TRUE(troupe_has_heard(told, "its fraction 'ice' is 80 in a cell"));
    CU_ASSERT_TRUE(troupe_has_heard(told, "context 'air' needs the period from"));
}

static void a_send_that_is_missing_fails_on_both_sides(void)
{
    struct troupe *troupe =
        troupe_open(LAYOUT_APART, PAIR, "<coupling from='sea:out' to='air:in'/>");
    (void)(step(troupe, 0, 1) && step(troupe, 0, 2));
    (void)(step(troupe, 1, 1) && receive(troupe, 1));
    const char *told = troupe_abandon(troupe);
    CU_ASSERT_TRUE(troupe_has_heard(told, "and the coupling of 'sea:out' to 'air:in' needs it"));
    CU_ASSERT_TRUE(troupe_has_heard(told,
                                    "context 'air' needs the period from 2000-01-01 00:00:00 to "
                                    "2000-01-01 01:00:00 in step 1, but 'sea' did not send"));
}

static void an_initial_send_that_is_missing_fails_on_both_sides(void)
{
    struct troupe *troupe =
        troupe_open(LAYOUT_APART, PAIR, "<coupling from='sea:out' to='air:in' lag='1h'/>");
    (void)step(troupe, 0, 1);
    (void)(step(troupe, 1, 1) && receive(troupe, 1));
    const char *told = troupe_abandon(troupe);
    CU_ASSERT_TRUE(troupe_has_heard(told, "context 'sea' must send its first values in step 0"));
    CU_ASSERT_TRUE(troupe_has_heard(told, "context 'air' needs the initial send in step 1"));
}

static const char *run_to(int64_t sea_steps, int64_t air_steps)
{
    struct troupe *troupe =
        troupe_open(LAYOUT_APART, PAIR, "<coupling from='sea:out' to='air:in'/>");
    for (int64_t number = 1; number <= sea_steps && step(troupe, 0, number); number++) {
        send(troupe, 0);
    }
    if (troupe->players[0].context != NULL) {
        (void)note(troupe, &troupe->players[0], ekman_context_finish(troupe->players[0].context));
    }
    for (int64_t number = 1; number <= air_steps && step(troupe, 1, number); number++) {
        (void)receive(troupe, 1);
    }
    return troupe_abandon(troupe);
}

static void models_that_end_at_different_dates_are_named(void)
{
    CU_ASSERT_TRUE(troupe_has_heard(run_to(2, 3),
                                    "'sea:out' to 'air:in': the models end at different dates: "
                                    "context 'sea' ended at 2000-01-01 02:00:00, but 'air' needs"));
    ASSERT_CONTAINS(run_to(9, 2), "'sea:out' to 'air:in': the models end at different dates");
}

static void a_sender_that_stops_within_the_period_is_told_why_it_may_not(void)
{
    struct troupe *troupe =
        troupe_open(LAYOUT_APART, PAIR, "<coupling from='sea:out' to='air:in' period='2h'/>");
    player_step(&troupe->players[0], 1);
    send(troupe, 0);
    if (troupe->players[0].context != NULL) {
        MUST(ekman_context_finish(troupe->players[0].context));
    }
    (void)(step(troupe, 1, 1) && receive(troupe, 1));
    CU_ASSERT_TRUE(troupe_has_heard(troupe_abandon(troupe), "the sender has to finish that"));
}

static void a_field_that_is_never_received_gets_a_warning(void)
{
    struct troupe *troupe = troupe_open(LAYOUT_APART, PAIR,
                                        "<coupling from='sea:out' to='air:in'/>"
                                        "<coupling from='sea:out' to='air:out'/>");
    for (int64_t number = 1; number <= 2; number++) {
        player_step(&troupe->players[0], number);
        send(troupe, 0);
        CU_ASSERT_TRUE(step(troupe, 1, number) && receive(troupe, 1));
    }
    troupe_close(troupe);
    CU_ASSERT_TRUE(
        troupe_has_heard(troupe->told, "sent to 'air:out', but that was never received"));
    CU_ASSERT_PTR_NULL(strstr(troupe->told, "'air:in'"));
}

static void models_that_wait_for_each_other_are_named(void)
{
    const struct role roles[] = {PAIR[0], PAIR[1], {"ice", "c2", .fields = FIELDS}, {0}};
    struct troupe *troupe = troupe_open(LAYOUT_APART, roles,
                                        "<coupling from='sea:out' to='air:in' fill='nearest'/>"
                                        "<coupling from='air:out' to='ice:in'/>"
                                        "<coupling from='ice:out' to='sea:in'/>");
    int own = 0;
    while (troupe->players[own].context == NULL) {
        own++;
    }
    CU_ASSERT_TRUE(step(troupe, own, 1));
    CU_ASSERT_FALSE(receive(troupe, own));
    ASSERT_CONTAINS(troupe->told,
                    test_runtime->size >= 3
                        ? "the models wait for each other: context 'air' waits in step 1 for "
                          "'sea:out', and context 'ice' waits in step 1 for 'air:out', and context "
                          "'sea' waits in step 1 for 'ice:out'"
                        : "context 'sea' waits in step 1 for 'ice:out', which the same rank has "
                          "yet to send");
    (void)troupe_abandon(troupe);
}

static void turns_longer_than_the_budget_are_refused(void)
{
    const struct role roles[] = {
        {"sea", "r60x60", .fields = FIELDS}, {"air", "r60x60", .fields = FIELDS}, {0}};
    troupe_memory = 64000;
    struct troupe *troupe =
        troupe_open(LAYOUT_TURNS, roles, "<coupling from='sea:out' to='air:in' method='copy'/>");
    const struct player *sea = &troupe->players[0];
    const double *values = NEW(double, sea->grounds->count);
    for (int64_t number = 1; number < 100 && step(troupe, 0, number); number++) {
        (void)ekman_send(sea->context, "out", EKMAN_DOUBLE, 1, &sea->grounds->count, values);
    }
    ASSERT_CONTAINS(troupe_abandon(troupe), "take shorter turns, or raise EKMAN_MEMORY");
}

static void a_model_that_vanishes_is_named(void)
{
    struct troupe *troupe =
        troupe_open(LAYOUT_APART, PAIR, "<coupling from='sea:out' to='air:in'/>");
    ekman_context_destroy(&troupe->players[0].context);
    if (troupe->players[1].context != NULL) {
        double *values;
        player_step(&troupe->players[1], 1);
        CU_ASSERT_NOT_EQUAL(player_try(&troupe->players[1], "in", 1, &values), EKMAN_OK);
        ASSERT_CONTAINS(ekman_context_message(troupe->players[1].context), "'sea:out'");
        ASSERT_CONTAINS(ekman_context_message(troupe->players[1].context), " ended ");
    }
    ekman_world_destroy(&troupe->world);
}

static void a_model_that_is_silent_is_named_after_the_time_limit(void)
{
    if (test_runtime->size != 2) {
        return;
    }
    struct troupe *troupe =
        troupe_open(LAYOUT_APART, PAIR, "<coupling from='sea:out' to='air:in'/>");
    const struct player *air = &troupe->players[1];
    if (air->context != NULL) {
        double *values;
        MUST(ekman_world_set_time_limit(troupe->world, 0.1));
        player_step(air, 1);
        CU_ASSERT_EQUAL(player_try(air, "in", 1, &values), EKMAN_ERROR_TIMEOUT);
        ASSERT_CONTAINS(ekman_context_message(air->context),
                        "rank 0 of model 'air' waited 0.1 s for rank 0 of model 'sea' to send "
                        "'sea:out', which context 'air' needs in step 1");
    }
    MPI_Barrier(MPI_COMM_WORLD);
    ekman_world_destroy(&troupe->world);
}

const struct test TESTS[] = {TEST(ends_that_do_not_fit_are_refused),
                             TEST(areas_of_the_wrong_size_or_unit_are_refused),
                             TEST(models_with_different_couplings_are_refused),
                             TEST(a_model_that_was_never_launched_is_named),
                             TEST(a_sender_that_stops_within_the_period_is_told_why_it_may_not),
                             TEST(a_field_that_is_never_received_gets_a_warning),
                             TEST(a_context_that_nobody_starts_is_named),
                             TEST(a_model_that_does_not_connect_is_named),
                             TEST(a_fraction_in_percent_fails_on_both_sides),
                             TEST(a_send_that_is_missing_fails_on_both_sides),
                             TEST(an_initial_send_that_is_missing_fails_on_both_sides),
                             TEST(models_that_end_at_different_dates_are_named),
                             TEST(models_that_wait_for_each_other_are_named),
                             TEST(turns_longer_than_the_budget_are_refused),
                             TEST(a_model_that_vanishes_is_named),
                             TEST(a_model_that_is_silent_is_named_after_the_time_limit),
                             {0}};
