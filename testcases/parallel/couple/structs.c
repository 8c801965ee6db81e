/* Couplings that a program adds to its world as structs. */
#include "model/world.h"
#include "support/coupled_models.h"
#include "support/files.h"

#define FIELDS "<field id='t'/><field id='u'/><field id='v'/><field id='sea_fraction'/>"

static const struct model_spec PAIR[] = {
    {"sea", "r12x8", .fields = FIELDS, .has_land = true}, {"air", "c2", .fields = FIELDS}, {0}};

static struct duration duration_of(const char *text)
{
    struct duration duration;
    MUST(duration_parse(&test_runtime->fault, text, &duration));
    return duration;
}

static struct coupling plain_coupling(void)
{
    return (struct coupling){
        .ends = {{.context = "sea", .fields = {"t"}}, {.context = "air", .fields = {"t"}}},
        .period = duration_of("2h"),
        .lag = duration_of("2h"),
        .operation = OPERATION_AVERAGE,
        .remap.weights.method = method_named("conservative")};
}

static const char XML[] =
    "<coupling_group period='2h' lag='2h'>"
    "<coupling from='sea:t' to='air:t' fill='nearest' budget='log' coverage='air:sea_fraction'/>"
    "<coupling from='sea:u,v' to='air:u,v' method='bilinear' operation='instant'/>"
    "</coupling_group>";

/* Adds the couplings of XML, and then spoils its own texts. */
static void add_couplings(ekman_world *world)
{
    char field[] = "t";
    struct coupling scalar = plain_coupling();
    scalar.ends[SENDER].fields[0] = field;
    scalar.ends[RECEIVER].coverage = "sea_fraction";
    scalar.remap.fills = true;
    scalar.budget = BUDGET_LOG;
    MUST(world_add_coupling(world, &scalar));
    field[0] = '?';

    struct coupling current = plain_coupling();
    for (int side = SENDER; side < SIDES; side++) {
        current.ends[side].fields[0] = "u";
        current.ends[side].fields[1] = "v";
    }
    current.operation = OPERATION_INSTANT;
    current.remap.weights.method = method_named("bilinear");
    MUST(world_add_coupling(world, &current));
}

struct outcome {
    double *fields[4];
    const char *log;
};

/* Runs from step `first` to `last`, saves, and gives what the air has in the last step. */
static struct outcome run(bool uses_structs, int64_t first, int64_t last)
{
    static const char *const NAMES[] = {"t", "u", "v", "sea_fraction"};
    struct model_spec specs[] = {PAIR[0], PAIR[1], PAIR[2]};
    specs[0].restart = first > 0 ? "sea.nc" : NULL;
    specs[1].restart = first > 0 ? "air.nc" : NULL;
    coupled_models_add = uses_structs ? add_couplings : NULL;
    struct coupled_models *coupled =
        coupled_models_open(LAYOUT_APART, specs, uses_structs ? "" : XML);
    const struct test_model *sea = &coupled->models[0];
    const struct test_model *air = &coupled->models[1];
    for (int64_t step = first + (first > 0); step <= last; step++) {
        test_model_step(sea, step);
        for (int i = 0; i < 3; i++) {
            test_model_send(sea, NAMES[i], 1, test_grid_field(sea->grids, 3 * step + i, 1));
        }
    }

    struct outcome outcome;
    test_model_step(air, last);
    for (int i = 0; i < 4; i++) {
        outcome.fields[i] = test_model_receive(air, NAMES[i], 1);
    }
    test_model_save(sea, "sea.nc");
    test_model_save(air, "air.nc");
    coupled_models_close(coupled);
    outcome.log = coupled->budgets;
    return outcome;
}

static void assert_same(struct outcome outcome, struct outcome expected)
{
    CU_ASSERT_TRUE(any_rank_has_text(outcome.log, "budget of 'sea:t' to 'air:t' for the period"));
    CU_ASSERT_STRING_EQUAL(outcome.log, expected.log);
    for (int k = 0; k < 4 * 24; k++) {
        ASSERT_SAME_BITS(outcome.fields[k / 24][k % 24], expected.fields[k / 24][k % 24]);
    }
}

static void structs_give_the_bits_of_the_xml_and_continue_its_restart(void)
{
    const struct outcome from_xml = run(false, 0, 4);
    assert_same(run(true, 0, 4), from_xml);
    (void)run(false, 0, 3);
    assert_same(run(true, 3, 4), from_xml);
}

static ekman_world *create_world(const char *model, bool adds_couplings)
{
    ekman_world *world;
    coupled_models_enter_folder();
    files_write_text("empty.xml", "<simulation/>");
    MUST(world_create(MPI_COMM_WORLD, model, "empty.xml", adds_couplings, &world, &(MPI_Comm){0}));
    return world;
}

static void assert_rejected(struct coupling coupling, const char *reason)
{
    ekman_world *world = create_world("climate", true);
    CU_ASSERT_EQUAL(world_add_coupling(world, &coupling), EKMAN_ERROR_INPUT);
    ASSERT_CONTAINS(ekman_world_message(world), reason);
    ekman_world_destroy(&world);
}

static void structs_are_checked_as_the_xml_is(void)
{
    struct coupling coupling = plain_coupling();
    coupling.place = (struct config_place){"namcouple", 12};
    coupling.ends[RECEIVER].fields[1] = "v";
    assert_rejected(coupling, "namcouple:12: the coupling of 'sea:t' to 'air:t,v': one end is a");

    coupling = plain_coupling();
    coupling.remap.weights.path = "weights.nc";
    assert_rejected(coupling, "weight_filename would not be used");

    coupling = plain_coupling();
    coupling.remap.weights.is_quantity = true;
    assert_rejected(coupling, "does not support");
    assert_rejected((struct coupling){0}, "needs a context and a field");
}

static void a_coupling_that_comes_too_late_is_rejected(void)
{
    const struct coupling coupling = plain_coupling();
    ekman_world *world = create_world("climate", false);
    CU_ASSERT_EQUAL(world_add_coupling(world, &coupling), EKMAN_ERROR_ARGUMENT);
    ASSERT_CONTAINS(ekman_world_message(world), "when it created the world");
    ekman_world_destroy(&world);

    struct coupled_models *coupled;
    MUST(coupled_models_start(LAYOUT_TURNS, PAIR, XML, &coupled));
    CU_ASSERT_EQUAL(world_add_coupling(coupled->world, &coupling), EKMAN_ERROR_ARGUMENT);
    ASSERT_CONTAINS(ekman_world_message(coupled->world), "has started");
    MUST(ekman_world_connect(coupled->world));
    CU_ASSERT_EQUAL(world_add_coupling(coupled->world, &coupling), EKMAN_ERROR_ARGUMENT);
    ASSERT_CONTAINS(ekman_world_message(coupled->world), "only before it connects");
    (void)coupled_models_abandon(coupled);
}

static void ranks_that_add_different_couplings_fail_to_connect(void)
{
    ekman_world *world = create_world("climate", true);
    const struct coupling coupling = plain_coupling();
    if (test_runtime->rank > 0) {
        MUST(world_add_coupling(world, &coupling));
    }
    if (test_runtime->size > 1) {
        CU_ASSERT_EQUAL(ekman_world_connect(world), EKMAN_ERROR_INPUT);
        ASSERT_CONTAINS(ekman_world_message(world), "ranks of model 'climate' have different");
    } else {
        CU_ASSERT_EQUAL(ekman_world_connect(world), EKMAN_OK);
    }
    CU_ASSERT_EQUAL(ekman_world_finish(world), EKMAN_OK);
    ekman_world_destroy(&world);
}

/* Rank 0 is an uncoupled model, and rank 1 is a server. The former makes no further call until the
 * others have connected. */
static void servers_and_uncoupled_models_are_not_waited_for(void)
{
    static const char *const MODELS[] = {"alone", NULL, "sea", "air"};
    const int role = MIN(test_runtime->rank, 3);
    ekman_world *world = create_world(MODELS[role], role >= 2);
    MPI_Comm models;
    MPI_Comm_split(MPI_COMM_WORLD, role == 1, 0, &models);
    if (role >= 2) {
        CU_ASSERT_EQUAL(ekman_world_connect(world), EKMAN_OK);
    }
    MPI_Barrier(models);
    MPI_Comm_free(&models);
    CU_ASSERT_EQUAL(role == 1 ? ekman_world_serve(world) : ekman_world_finish(world), EKMAN_OK);
    ekman_world_destroy(&world);
}

const struct test TESTS[] = {TEST(structs_give_the_bits_of_the_xml_and_continue_its_restart),
                             TEST(structs_are_checked_as_the_xml_is),
                             TEST(a_coupling_that_comes_too_late_is_rejected),
                             TEST(ranks_that_add_different_couplings_fail_to_connect),
                             TEST(servers_and_uncoupled_models_are_not_waited_for),
                             {0}};
