/* What the files behind model/input/forcing.h share. Each input's feed holds the one or two records that
 * the current step needs. */
#ifndef MODEL_INPUT_FORCING_INTERNAL_H
#define MODEL_INPUT_FORCING_INTERNAL_H

#include "model/input/input_vector.h"
#include "model/input/forcing.h"
#include "model/input/record_select.h"
#include "server/client/read_client.h"

struct held {
    struct bookmark mark;
    struct loan *shares[2]; /* as in model/input/input_vector.h; null if none is held */
};

struct feed {
    struct supply_line *line;
    struct catalogue catalogue;
    struct route route;
    int track;
    double scale; /* that the XML gives, and the file does not */
    double offset;

    /* While the context starts: */
    int64_t first_split;
    bool has_floats;
    struct fitting fitting;
    struct config_node *completed; /* the domain, if it took anything from the file */

    struct choice choice;
    enum supply supply;
    struct held held[2];
    struct bookmark hinted; /* its record is -1 if there is none */
    bool has_warned;
};

struct supply_line {
    struct arena *memory;
    struct site *site;
    struct graph *graph;
    const input_list *inputs;
    struct shelf shelf;
    struct inlet *inlet;
    struct input_survey survey; /* while the context starts */
    gangway_list gangways;
};

#endif
