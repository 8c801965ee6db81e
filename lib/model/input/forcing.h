/* Feeding a context's graph from files.
 *
 * All that needs other ranks is done as a step begins: a record is read, or taken from a server,
 * and brought to the field's cells. So receiving it is local. */
#ifndef MODEL_INPUT_FORCING_H
#define MODEL_INPUT_FORCING_H

#include "model/input/input_list.h"
#include "server/client/write_client.h"

struct forcing;

/* Collective, when the clock and the step are known and before the graph is made. Opens the files,
 * and adds their fields to the graph. `*line` is null if there are none. */
ekman_status forcing_open(struct cluster *cluster, struct graph *graph, const input_list *inputs,
                          struct forcing **line);

/* Local, in place of that if there is no model. */
ekman_status forcing_resolve(struct graph *graph, const input_list *inputs);

/* These accept null. */

/* Collective, in the same public call, once the graph is bound. */
ekman_status forcing_setup(struct forcing *line);

/* Collective, before the graph begins a step. */
ekman_status forcing_advance(struct forcing *line, int64_t step);

/* Local, before the outlet finishes and reports. */
void forcing_finish(struct forcing *line, struct write_client *write_client);

#endif
