/* Small coupled models that go through the public calls, in any layout.
 *
 * A test works with whole fields, which every rank has. Each call picks a rank's own cells, and
 * does nothing on a rank that does not run that context. */
#ifndef SUPPORT_TROUPE_H
#define SUPPORT_TROUPE_H

#include "support/harness.h"

enum {
    TROUPE_MOST_PLAYERS = 3,
    TROUPE_LEVELS = 5, /* of the axis "depth" */
};

enum layout {
    LAYOUT_APART,       /* a model each, if there are ranks enough; or else in turns */
    LAYOUT_TURNS,       /* one model, with every context on all its ranks */
    LAYOUT_OVERLAPPING, /* one model, with each context on all but another of its ranks */
    LAYOUTS
};

struct player;

/* A context, with the domain "map" and, if it has a second grid, "other". Its fields are on "map"
 * unless they say otherwise. */
struct role {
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
    bool is_missing; /* it is in the XML, and nobody starts it */

    /* Its cells lie here and there, some are copies, and half of the land is left out. Of three
     * ranks or more, the first holds nothing. */
    bool is_scattered;

    void (*prepare)(const struct player *player); /* just before the start, unless it is null */
};

/* A grid as a whole, and this rank's part of it. */
struct ground {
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

struct player {
    ekman_context *context;
    struct ground grounds[2];
};

struct troupe {
    ekman_world *world;
    int count;
    struct player players[TROUPE_MOST_PLAYERS];
    char *told; /* all that the listener heard on this rank */
};

/* The budget of the next world only, if it is not 0. */
extern int64_t troupe_memory;

/* All these are collective over all ranks. The list of roles ends with one without an id. */

/* Creates the world. If that succeeds, it starts the contexts, and gives this rank's first failure
 * in doing so. */
ekman_status troupe_start(enum layout layout, const struct role *roles, const char *couplings,
                          struct troupe **troupe);

/* Starts and connects, which must succeed. */
struct troupe *troupe_open(enum layout layout, const struct role *roles, const char *couplings);

/* Finishes the contexts and the world, which must succeed, and destroys them. */
void troupe_close(struct troupe *troupe);

/* The same whatever the outcome. Returns the messages of all that failed on this rank. */
const char *troupe_abandon(struct troupe *troupe);

/* Whether any rank's `text` has `part`. */
bool troupe_has_heard(const char *text, const char *part);

/* The others are local. */

void player_step(const struct player *player, int64_t step);
void player_save(const struct player *player, const char *path);

/* A field whose id ends in "2" is on the second grid. */
void player_send(const struct player *player, const char *field, int levels, const double *whole);

/* Gives the whole field, with NaN for the cells of other ranks and those that are masked. */
ekman_status player_try(const struct player *player, const char *field, int levels, double **whole);
double *player_receive(const struct player *player, const char *field, int levels);

/* Receives, and compares the unmasked cells. A tolerance of 0 asks for the same bits. */
void player_expect(const struct player *player, const char *field, int levels, const double *whole,
                   double tolerance);

/* A smooth field, unlike that of any other step. */
double *ground_field(const struct ground *ground, int64_t step, int levels);

/* What the calls for remapping make of it, on one rank. */
double *ground_remap(const struct ground *from, const struct ground *to, const char *method,
                     int levels, const double *values, bool fills);

/* Collective over all ranks. The sum of area x value over the cells of one level that this rank
 * owns of a whole field, and that have a value. `factors` may be null. */
double ground_integral(const struct ground *ground, const double *values, const double *factors);

#endif
