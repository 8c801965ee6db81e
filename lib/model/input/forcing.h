/* Forcing and initial data: the fields that a context reads from files.
 *
 * All that needs other ranks is done as a step begins: a record is read, or received from a server,
 * and brought to the field's cells. So ekman_recv is local. */
#ifndef MODEL_INPUT_FORCING_H
#define MODEL_INPUT_FORCING_H

#include "model/input/input_list.h"
#include "server/client/write_client.h"

struct forcing;

/* Collective, when the clock and the step are known and before the graph is built. Opens the files,
 * and adds their fields to the graph. `*forcing` is null if there are none. */
ekman_status forcing_open(struct cluster *cluster, struct graph *graph, const input_list *inputs,
                          struct forcing **forcing);

/* Local. Adds the fields to the graph without opening the files, for when there is no model. */
ekman_status forcing_resolve(struct graph *graph, const input_list *inputs);

/* The calls below do nothing if `forcing` is null. */

/* Collective, once the graph is set up, and in the same public call as forcing_open. */
ekman_status forcing_setup(struct forcing *forcing);

/* Collective, before the graph begins a step. */
ekman_status forcing_advance(struct forcing *forcing, int64_t step);

/* Local, before the write client finishes and reports. */
void forcing_finish(struct forcing *forcing, struct write_client *write_client);

#endif
