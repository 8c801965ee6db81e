/* Small coupled models that go through the public calls, in any layout.
 *
 * A test works with whole fields, which every rank has. Each call picks a rank's own cells, and
 * does nothing on a rank that does not run that context. */
#ifndef SUPPORT_COUPLED_MODELS_H
#define SUPPORT_COUPLED_MODELS_H

#include "support/harness.h"

enum {
    COUPLED_MAX_MODELS = 3,
    COUPLED_LEVELS = 5, /* of the axis "depth" */
};

enum layout {
    LAYOUT_APART,       /* a model each, if there are ranks enough; or else in turns */
    LAYOUT_TURNS,       /* one model, with every context on all its ranks */
    LAYOUT_OVERLAPPING, /* one model, with each context on all but another of its ranks */
    LAYOUTS
};

struct test_model;

/* A context, with the domain "map" and, if it has a second grid, "other". Its fields are on "map"
 * unless they say otherwise. */
struct model_spec {
    const char *id;
    const char *grid;
    const char *other_grid;
    const char *timestep; /* 1h if null */
    const char *calendar; /* NoLeap if null */
    const char *start;    /* 2000-01-01 if null */
    const char *more;     /* definitions of domains, axes and grids */
    const char *fields;
    const char *files;
    const char *restart;
    bool has_land;   /* which is masked */
    bool has_areas;  /* of its own, which are a few percent off */
    bool is_missing; /* it is in the XML, but no model starts it */

    /* Its cells are scattered over the ranks, some are copies, and half of the land is left out. Of
     * three ranks or more, the first holds nothing. */
    bool is_scattered;

    void (*prepare)(const struct test_model *model); /* just before the start, unless it is null */
};

/* A grid as a whole, and this rank's part of it. */
struct test_grid {
    ekman_grid *whole; /* on a serial runtime */
    int64_t size;
    double *lon;
    double *lat;
    double *areas; /* in square metres; the model's own, if it has those */
    bool *is_land;
    int64_t count;
    int64_t *indices;
    uint8_t *flags;
};

struct test_model {
    ekman_context *context;
    struct test_grid grids[2];
};

struct coupled_models {
    ekman_world *world;
    int count;
    struct test_model models[COUPLED_MAX_MODELS];
    char *messages; /* all that the listener received on this rank */
    char *budgets;  /* the lines about budgets among those */
};

/* These two apply only to the next world. The first is its limit on buffers, unless it is 0. The
 * second, unless it is null, adds couplings before the contexts start. */
extern int64_t coupled_models_memory;
extern void (*coupled_models_add)(ekman_world *world);

/* The next calls are collective over all ranks. The list of specs ends with one without an id. */

/* Enters the folder that all the worlds of one test share, unless the test is in it already. */
void coupled_models_enter_folder(void);

/* Creates the world. If that succeeds, it starts the contexts, and gives this rank's first failure
 * in doing so. */
ekman_status coupled_models_start(enum layout layout, const struct model_spec *specs,
                                  const char *couplings, struct coupled_models **coupled);

/* Starts and connects, which must succeed. */
struct coupled_models *coupled_models_open(enum layout layout, const struct model_spec *specs,
                                           const char *couplings);

/* Finishes the contexts and the world, which must succeed, and destroys them. */
void coupled_models_close(struct coupled_models *coupled);

/* Finishes and destroys them even if that fails. Returns this rank's messages of failures. */
const char *coupled_models_abandon(struct coupled_models *coupled);

/* Asserts that starting or connecting fails, with `reason` in the message. */
void coupled_models_assert_rejected(const struct model_spec *specs, const char *couplings,
                                    const char *reason);

/* Whether any rank's `text` has `part`. */
bool any_rank_has_text(const char *text, const char *part);

/* The calls below are local, unless they say otherwise. */

void test_model_step(const struct test_model *model, int64_t step);
void test_model_save(const struct test_model *model, const char *path);

/* A field whose id ends in "2" is on the second grid. */
void test_model_send(const struct test_model *model, const char *field, int levels,
                     const double *whole);

/* Gives the whole field, with NaN for the cells of other ranks and those that are masked. */
ekman_status test_model_try(const struct test_model *model, const char *field, int levels,
                            double **whole);
double *test_model_receive(const struct test_model *model, const char *field, int levels);

/* Receives, and compares the unmasked cells. A tolerance of 0 asks for the same bits. */
void test_model_expect(const struct test_model *model, const char *field, int levels,
                       const double *whole, double tolerance);

/* A smooth field, unlike that of any other step. */
double *test_grid_field(const struct test_grid *grid, int64_t step, int levels);

/* Remaps a whole field on one rank, through the public calls for remapping. */
double *test_grid_remap(const struct test_grid *from, const struct test_grid *to,
                        const char *method, int levels, const double *values, bool fills);

/* Collective over all ranks. The sum of area x value over the cells of one level that this rank
 * owns of a whole field, and that have a value. `factors` may be null. */
double test_grid_integral(const struct test_grid *grid, const double *values,
                          const double *factors);

#endif
