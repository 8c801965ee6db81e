/* What a context learns from its input files as it starts: their variables and grids, and the
 * domains and axes that the configuration leaves to them. */
#ifndef MODEL_SURVEY_H
#define MODEL_SURVEY_H

#include "model/fitting.h"

/* A grid of a file. It is read when it is first needed. */
struct surveyed_grid {
    const struct file_grid *described;
    const char *crs;
    ekman_grid *grid; /* null if it is faulty */
    struct fault fault;
    const struct dimension *time; /* along which it moves from this, its first place; or null */
};

struct surveyed_file {
    const struct dataset *dataset;
    file_grid_list grids;
};

/* All of it lasts only as its arena, but for grids that others keep. */
struct input_survey {
    struct graph *graph;
    struct shelf *shelf;
    struct arena *memory;
    struct arena *lasting; /* keeps files on the shelf until the context finishes */
    LIST(struct surveyed_file) files;
    LIST(struct surveyed_grid *) grids;
    word_list warnings;
};

/* Collective. Finds an input's variable and its grid in the file of a split period. */
ekman_status survey_variable(struct input_survey *survey, const struct input *input, int64_t split,
                             struct fitting *fitting);

/* Collective. A fault in the grid is no failure here, unless it was given a crs: the field may not
 * need it. */
ekman_status survey_grid(struct input_survey *survey, const struct fitting *fitting,
                         const struct surveyed_grid **grid);

/* Collective, before the graph is made. Gives the field's domain and axes the sizes and coordinates
 * that they lack. `*domain` is the one that took any, or null. */
ekman_status survey_complete(struct input_survey *survey, const struct input *input,
                             struct fitting *fitting, struct config_node **domain);

/* Local, once it is bound. Lets the model see such a domain, and this rank's part of it, in its
 * attributes. */
ekman_status survey_publish(struct config_node *node, const struct element *domain,
                            struct arena *scratch);

/* Local, in place of all that if there is no model: the file may yet give what they lack. */
ekman_status survey_promise(struct graph *graph, const struct input *input);

#endif
