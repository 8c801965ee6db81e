/* How a variable is remapped follows from its metadata. The command and a model's reading both ask
 * here, and remap/treated_run.h does the arithmetic. */
#ifndef IO_CF_TREATMENT_H
#define IO_CF_TREATMENT_H

#include "io/cf/companion.h"
#include "weights/method.h"

enum treatment_kind {
    TREATMENT_MEAN,
    TREATMENT_AMOUNT,    /* an amount per cell, whose total is kept */
    TREATMENT_CELL_SIZE, /* the cells' own areas; summed only if no method is named */
    TREATMENT_FRACTION,  /* a fraction of the whole cell, whose area is kept */
    TREATMENT_DIRECTION,
    TREATMENT_CLASS,
    TREATMENT_KINDS,
};

/* What the user asked for, and what the grids allow. */
struct treatment_request {
    const struct method *method; /* null for weights that name none */
    bool is_default;             /* the user named no method at all */
    bool is_own;                 /* the user named the method for this variable */
    bool has_fixed_weights;      /* they come from a file */
    bool has_cells;              /* both grids have cell corners */
    bool is_component;           /* of a vector that is rotated */
    bool fills;
    bool asks_for_sum;  /* every measurement is an amount */
    bool asks_for_mean; /* no variable is an amount or a fraction */
};

struct treatment {
    enum treatment_kind kind;
    const struct method *method; /* null for weights that name none */
    double period;               /* of a direction, in its own units */
    struct companions companions;
    const char *caveat; /* a warning that follows the variable's name, or null */
};

/* The method for a user who names none. */
const struct method *treatment_default_method(const ekman_grid *target);

/* Whether a variable for which `method` is asked may get weights from the overlaps of cells. */
bool treatment_may_use_cells(const struct variable *variable, const struct method *method);

/* Collective, because it reads the first slice where the metadata alone leave a doubt. */
ekman_status treatment_choose(const struct located_field *field,
                              const struct treatment_request *request, struct arena *arena,
                              struct treatment *treatment);

/* Whether a result is made from several source values, and is not just one of them. */
bool treatment_mixes(const struct treatment *treatment);

/* Appends, in words, what is done to the variable. */
ekman_status treatment_describe(const struct treatment *treatment, struct arena *arena,
                                char **text);

#endif
