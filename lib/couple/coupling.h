/* What each <coupling> of the configuration asks for. docs/coupling.md explains the attributes. */
#ifndef COUPLE_COUPLING_H
#define COUPLE_COUPLING_H

#include "ekman/basis.h"
#include "flow/time/schedule.h"
#include "weights/method.h"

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
    const char *name; /* for messages: "ocean:sst" */
    const char *context;
    const char *fields[COUPLING_MAX_COMPONENTS];
    const char *coverage; /* a field of this context, or null */
    ekman_directions directions;
};

struct coupling {
    const struct config_node *node;
    int number; /* among those that are enabled */
    struct coupling_end ends[SIDES];
    int components; /* 2 for a vector */
    struct duration period;
    struct duration lag;
    enum operation operation;
    const struct method *method; /* null for a copy */
    const char *fraction;        /* a field of the sender, or null */
    bool by_cell;                /* values are divided by the whole of the target cell */
    bool fills;
    enum budget budget;
    bool counts_all; /* in its budget, and not only the overlap */
};

typedef LIST(struct coupling) coupling_list;

/* Local. Reads those that are enabled, and refuses attributes that do not go together. */
ekman_status coupling_read_all(struct arena *arena, const struct config *config,
                               coupling_list *couplings);

/* Of all that they ask for, wherever it was written. It is 0 only if there are none. */
uint64_t coupling_digest(const coupling_list *couplings);

bool coupling_is_lagged(const struct coupling *coupling);

/* The first attribute that is set and means nothing to a copy, or null. */
const char *coupling_need_of_cells(const struct coupling *coupling);

/* Records "file:line: the coupling of 'ocean:sst' to 'atmosphere:sst': message". */
void coupling_record(struct fault *fault, const struct coupling *coupling, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define COUPLING_FAIL(fault, coupling, ...)                                                        \
    (coupling_record(fault, coupling, __VA_ARGS__), EKMAN_ERROR_INPUT)

/* Puts the same before the message that is recorded, if `status` is a failure. Returns `status`. */
ekman_status coupling_add_context(struct fault *fault, const struct coupling *coupling,
                                  ekman_status status);

#endif
