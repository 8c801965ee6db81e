/* Feeding a context's graph from files.
 *
 * All that needs other ranks is done as a step begins: a record is read, or taken from a server,
 * and brought to the field's cells. So receiving it is local. */
#ifndef MODEL_INPUT_FORCING_H
#define MODEL_INPUT_FORCING_H

#include "model/input/input_list.h"
#include "server/client/write_client.h"

struct supply_line;

/* Collective, when the clock and the step are known and before the graph is made. Opens the files,
 * and adds their fields to the graph. `*line` is null if there are none. */
ekman_status supply_open(struct site *site, struct graph *graph, const input_list *inputs,
                         struct supply_line **line);

/* Local, in place of that if there is no model. */
ekman_status supply_outline(struct graph *graph, const input_list *inputs);

/* These accept null. */

/* Collective, in the same public call, once the graph is bound. */
ekman_status supply_bind(struct supply_line *line);

/* Collective, before the graph begins a step. */
ekman_status supply_advance(struct supply_line *line, int64_t step);

/* Local, before the outlet finishes and reports. */
void supply_finish(struct supply_line *line, struct outlet *outlet);

#endif
