/* A context: one <context> of the XML, on some of a model's ranks. The model describes its grids,
 * starts it, and then hands over its fields step by step. docs/model.md is the guide.
 *
 * Shapes list the fastest dimension first, in the order of the XML's grids: a C array
 * `double t[levels][nj][ni]` has the shape {ni, nj, levels}. */
#ifndef EKMAN_CONTEXT_H
#define EKMAN_CONTEXT_H

#include <stdbool.h>
#include <stdint.h>

#include "exchange.h"
#include "grid.h"
#include "world.h"

typedef struct ekman_context ekman_context;

/* Collective over `comm`: the model's communicator, or a part of it. The world has the message. */
EKMAN_API ekman_status ekman_context_create(ekman_world *world, const char *id, MPI_Comm comm,
                                            ekman_context **context);

EKMAN_API void ekman_context_destroy(ekman_context **context);

/* Local. The runtime on which to make the context's grids. It belongs to the world, and contexts on
 * the same ranks share it. */
EKMAN_API ekman_runtime *ekman_context_runtime(const ekman_context *context);

/* Local. Why the last call on the context or its runtime failed. */
EKMAN_API const char *ekman_context_message(const ekman_context *context);

/* The configuration. These calls are local, and those that change it come before the start. All
 * ranks make the same changes, except to what describes their own cells.
 *
 * `element` is the name in the XML, such as "field" or "file_group". The "calendar", the "context"
 * and a definition such as "file_definition" have a null id. The text of a field is its attribute
 * "expr", and that of a variable its attribute "value". */

EKMAN_API bool ekman_context_has(const ekman_context *context, const char *element, const char *id);

/* Adds an element to another. Its own `id` may be null, but then nothing can be set on it. */
EKMAN_API ekman_status ekman_context_add(ekman_context *context, const char *parent_element,
                                         const char *parent_id, const char *element,
                                         const char *id);

/* Sets an attribute to `text`, written as in the XML. Null unsets it. */
EKMAN_API ekman_status ekman_context_set_attribute(ekman_context *context, const char *element,
                                                   const char *id, const char *name,
                                                   const char *text);

/* Sets a number, with a `rank` of 0, or an array. False is 0, and a duration is in seconds. */
EKMAN_API ekman_status ekman_context_set_numbers(ekman_context *context, const char *element,
                                                 const char *id, const char *name, int rank,
                                                 const int64_t *shape, const double *numbers);

/* These give an attribute, inherited or not: a null text or no numbers if it is not set. What they
 * give is borrowed, and lasts as long as the context. */
EKMAN_API ekman_status ekman_context_get_attribute(const ekman_context *context,
                                                   const char *element, const char *id,
                                                   const char *name, const char **text);
EKMAN_API ekman_status ekman_context_get_numbers(const ekman_context *context, const char *element,
                                                 const char *id, const char *name, int64_t *count,
                                                 const double **numbers);

/* Gives a domain its cells, coordinates and mask. The grid is made on the context's runtime, and
 * may be destroyed afterwards. Arrays then hold this rank's cells in the grid's order. */
EKMAN_API ekman_status ekman_context_set_domain(ekman_context *context, const char *id,
                                                const ekman_grid *grid);

/* Says that arrays on a domain have a margin round this rank's block of cells, which Ekman neither
 * reads nor writes: so many cells before and after it along i, and before and after it along j. */
EKMAN_API ekman_status ekman_context_set_halo(ekman_context *context, const char *id, int i_before,
                                              int i_after, int j_before, int j_after);

/* Says that arrays on a domain hold `count` points, such as the land points only. Point k is this
 * rank's cell `positions[k]`, or none if that is negative. The other cells are masked. */
EKMAN_API ekman_status ekman_context_set_points(ekman_context *context, const char *id,
                                                int64_t count, const int64_t *positions);

/* Gives the model's own areas, in square metres, of this rank's `count` cells of a domain: in the
 * order of its cells, without a halo, and whatever points the arrays hold. They are copied. The
 * budgets of couplings use them in place of Ekman's. */
EKMAN_API ekman_status ekman_context_set_areas(ekman_context *context, const char *id,
                                               int64_t count, const double *areas);

/* Gives an axis its `count` values, and two bounds for each. Either array may be null. */
EKMAN_API ekman_status ekman_context_set_axis(ekman_context *context, const char *id, int64_t count,
                                              const double *values, const double *bounds);

/* Makes the start continue the run that ekman_context_save wrote to `path`, on any ranks. */
EKMAN_API ekman_status ekman_context_set_restart(ekman_context *context, const char *path);

/* Running. */

/* Collective. Closes the configuration, and makes the weights and plans. The step is then 0, or the
 * one at which the restart was saved. */
EKMAN_API ekman_status ekman_context_start(ekman_context *context);

/* Collective. Ends the current step, writing what is due, and begins a later one. Step n is n time
 * steps after the start date. A send that was missing fails here, with the new step begun and all
 * else written. */
EKMAN_API ekman_status ekman_context_step(ekman_context *context, int64_t step);

/* Local. The current step; and its year, month, day, hour, minute and second. */
EKMAN_API int64_t ekman_context_current_step(const ekman_context *context);
EKMAN_API ekman_status ekman_context_date(const ekman_context *context, int date[6]);

/* Local. Whether a field is needed in this step, and whether in any. */
EKMAN_API ekman_status ekman_context_wants(const ekman_context *context, const char *field,
                                           bool *wanted);
EKMAN_API ekman_status ekman_context_uses(const ekman_context *context, const char *field,
                                          bool *used);

/* Local: it waits only for servers that are behind, and ranks may send in any order. Hands over
 * this rank's part of a field, once in a step, on every rank, those without cells too. The shape
 * may have the domain, or the whole field, as one dimension. A single number has a `rank` of 0. */
EKMAN_API ekman_status ekman_send(ekman_context *context, const char *field, ekman_type type,
                                  int rank, const int64_t *shape, const void *values);

/* Local. Whether a field can be received in this step, and whether its value is new in it. */
EKMAN_API ekman_status ekman_context_offers(const ekman_context *context, const char *field,
                                            bool *offered);
EKMAN_API ekman_status ekman_context_renews(const ekman_context *context, const char *field,
                                            bool *renewed);

/* Local, though it may wait for another model. Gives this rank's part of the value in force of a
 * field that a file or a coupling supplies, or that has read_access; in any step, and as often as
 * it is asked. Missing values and the domain's masked cells come as the field's default_value, or
 * else as NaN. Halos, and what the mask of a grid or an axis hides, are not touched.
 *
 * One case is collective: a transformation across ranks of a field that is sent or coupled. */
EKMAN_API ekman_status ekman_recv(ekman_context *context, const char *field, ekman_type type,
                                  int rank, const int64_t *shape, void *values);

/* Collective. Ends the current step, syncs the files, and saves the unfinished periods. The restart
 * file appears whole or not at all. The run may go on. */
EKMAN_API ekman_status ekman_context_save(ekman_context *context, const char *path);

/* Collective. Ends the last step and closes the files, also after a failure. Periods that are
 * unfinished and were not saved are reported to the listener. */
EKMAN_API ekman_status ekman_context_finish(ekman_context *context);

#endif
