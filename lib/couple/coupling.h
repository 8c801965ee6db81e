/* The description of a coupling. docs/coupling.md explains the options under their XML names. */
#ifndef COUPLE_COUPLING_H
#define COUPLE_COUPLING_H

#include "ekman/basis.h"
#include "flow/time/schedule.h"
#include "remap/options.h"

enum coupling_side {
    SENDER,
    RECEIVER,
    SIDES
};

enum {
    COUPLING_MAX_COMPONENTS = 2
};

enum budget {
    BUDGET_NONE,
    BUDGET_LOG,
    BUDGET_CORRECT,
};

struct coupling_end {
    const char *name; /* for messages and restarts; null means "context:field" */
    const char *context;
    const char *fields[COUPLING_MAX_COMPONENTS]; /* the second is null unless it is a vector */
    const char *coverage;                        /* a field of this context, or null */
    ekman_directions directions;
};

struct coupling {
    struct config_place place; /* where messages say that it is defined; its file may be null */
    struct coupling_end ends[SIDES];
    struct duration period;
    struct duration lag;
    enum operation operation;
    struct remap_options remap; /* without a method, cells are copied by their index */
    const char *fraction;       /* a field of the sender, or null */
    enum budget budget;
    bool budget_over_all; /* whole cells count, and not only the overlap of the grids */

    /* coupling_add sets the rest. */
    int number;        /* in its list */
    int components;    /* 2 for a vector */
    const char *label; /* "the coupling of 'ocean:sst' to 'atmosphere:sst'" */
};

typedef LIST(const struct coupling *) coupling_list;

/* Local. Appends a copy of the coupling and of its texts, unless its options contradict each other
 * or are not supported. Every coupling goes through this, whether or not it comes from XML. */
ekman_status coupling_add(struct arena *arena, coupling_list *couplings,
                          const struct coupling *coupling);

/* A hash of all their options, but not of their places. */
uint64_t coupling_digest(const coupling_list *couplings);

static inline enum coupling_side coupling_other_side(enum coupling_side side)
{
    return side == SENDER ? RECEIVER : SENDER;
}

/* Whether values are divided by the whole target cell, as with normalize="cell". */
static inline bool coupling_is_by_cell(const struct coupling *coupling)
{
    return coupling->remap.normalization == NORMALIZE_SUM;
}

/* The values that are sent for one level of a cell. A vector has three Cartesian components. */
static inline int coupling_parts(const struct coupling *coupling)
{
    return coupling->components > 1 ? 3 : 1;
}

/* All the values that are sent for a cell: those of each level, and then any fractions. */
static inline int coupling_width(const struct coupling *coupling, int levels)
{
    return levels * (coupling_parts(coupling) + (coupling->fraction != NULL));
}

bool coupling_is_lagged(const struct coupling *coupling);

/* The name of the first option that is set and does not apply to a copy, or null. */
const char *coupling_remap_only_option(const struct coupling *coupling);

/* If `status` is a failure, begins the recorded message with the coupling's place and label.
 * Returns `status`. */
ekman_status coupling_add_context(struct fault *fault, const struct coupling *coupling,
                                  ekman_status status);

/* Records a failure with such a message. */
void coupling_record(struct fault *fault, const struct coupling *coupling, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define COUPLING_FAIL(fault, coupling, ...)                                                        \
    (coupling_record(fault, coupling, __VA_ARGS__), EKMAN_ERROR_INPUT)

#endif
