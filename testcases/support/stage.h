/* Small jobs of models and servers, which write one kind of file and read it back with NetCDF. */
#ifndef SUPPORT_STAGE_H
#define SUPPORT_STAGE_H

#include "server/outlet.h"
#include "support/deal.h"

enum {
    STAGE_MEMORY = 64000, /* the least budget, with slabs of 2 kB */
    STAGE_FILL = -999,
};

/* The variables of a file, in their order. */
enum {
    STAGE_LON,
    STAGE_TIME,
    STAGE_BOUNDS,
    STAGE_COUNTER,
    STAGE_FLOATS,  /* (time, level, y, x) */
    STAGE_SHORTS,  /* (time, y, x), packed */
    STAGE_DOUBLES, /* (time, level, y, x, inner) */
    STAGE_ONCE,    /* (y, x), ints */
    STAGE_SCALAR,  /* (time) */
    STAGE_VARIABLES
};

struct cast {
    int servers; /* the last ranks */
    int models;  /* 0 for one; they take the other ranks in turn */
    int64_t memory;
    double time_limit;
};

struct stage {
    struct site *site;
    ekman_runtime *runtime; /* the model's; null on a server */
    int model;
    char *told; /* all that the listener has heard */
};

struct script {
    int width;
    int height;
    int levels;
    int deflate;
    struct hand cells;
    struct hand point;
    struct schema schema;
};

/* Collective over all ranks. Enters a fresh folder, which goes when the test ends. */
void stage_enter_folder(void);

/* Steps through the numbers of servers worth trying: 0, 1 and many; and then gives -1. */
int stage_next_servers(int servers);

static inline bool stage_leads(const struct stage *stage)
{
    return stage->runtime != NULL && stage->runtime->rank == 0;
}

/* Collective over all ranks. */
struct stage *stage_open(struct cast cast);

/* Collective over all ranks. A server serves and a model finishes; then the site is destroyed, and
 * its message is in `told`. */
ekman_status stage_close(struct stage *stage);

/* Collective over the model. */
struct script *stage_script(const struct stage *stage, int width, int height, int deflate,
                            struct deal deal);
struct outlet *stage_outlet(const struct stage *stage, const struct script *script, int series);

/* This rank's values of a variable at a step. */
struct view stage_values(const struct script *script, int variable, int step);

/* Writes a step's times and all its variables as a record, but for `left_out`. */
ekman_status stage_write(struct outlet *outlet, const struct script *script, int file, int record,
                         int step, int left_out);

/* Local. Checks that a file begins with these steps, and returns how many records it has. */
int stage_check(const struct script *script, const char *path, int first_step, int steps);

/* Local. A record of a variable as it is stored. */
double *stage_read(const char *path, const char *variable, int record, size_t *count);

/* Like MUST, with the message of the model's runtime. */
#define PLAY(stage, call) stage_must(stage, call, #call, __FILE__, __LINE__)
void stage_must(const struct stage *stage, ekman_status status, const char *call, const char *file,
                int line);

void stage_sleep(double seconds);

#endif
