/* A context is one <context> of the XML, on some of a model's ranks. The model describes its grids,
 * starts the context, and then sends and receives fields in each step. docs/model.md is the guide.
 *
 * Shapes list the fastest dimension first, in the order of the XML's grids: a C array `double
 * t[levels][nj][ni]` has the shape {ni, nj, levels}. */
#ifndef EKMAN_CONTEXT_H
#define EKMAN_CONTEXT_H

#include <stdbool.h>
#include <stdint.h>

#include "exchange.h"
#include "grid.h"
#include "world.h"

typedef struct ekman_context ekman_context;

/* Collective over `comm`, which is the model's communicator or a part of it. After a failure,
 * ekman_world_message gives the reason. */
EKMAN_API ekman_status ekman_context_create(ekman_world *world, const char *id, MPI_Comm comm,
                                            ekman_context **context);

EKMAN_API void ekman_context_destroy(ekman_context **context);

/* Local. Returns the runtime on which to create the context's grids. It belongs to the world, and
 * contexts on the same ranks share it. */
EKMAN_API ekman_runtime *ekman_context_runtime(const ekman_context *context);

/* Local. Returns the message of the last failed call on the context or its runtime. */
EKMAN_API const char *ekman_context_message(const ekman_context *context);

/* The calls on the configuration are local, and those that change it come before
 * ekman_context_start. All ranks make the same changes, except to what describes their own cells.
 *
 * `element` is the name in the XML, such as "field" or "file_group". The "calendar", the "context"
 * and a definition such as "file_definition" have a null id. The text of a field is its attribute
 * "expr", and that of a variable is its attribute "value". */

EKMAN_API bool ekman_context_has(const ekman_context *context, const char *element, const char *id);

/* Adds a child to an element. The child's `id` may be null, but then nothing can be set on it. */
EKMAN_API ekman_status ekman_context_add(ekman_context *context, const char *parent_element,
                                         const char *parent_id, const char *element,
                                         const char *id);

/* Sets an attribute to `text`, written as in the XML. A null text unsets it. */
EKMAN_API ekman_status ekman_context_set_attribute(ekman_context *context, const char *element,
                                                   const char *id, const char *name,
                                                   const char *text);

/* Sets an attribute to an array, or to one number if `rank` is 0. False is 0, and a duration is in
 * seconds. */
EKMAN_API ekman_status ekman_context_set_numbers(ekman_context *context, const char *element,
                                                 const char *id, const char *name, int rank,
                                                 const int64_t *shape, const double *numbers);

/* These get an attribute, which may be inherited. If it is not set, the text is null or the count
 * is 0. The result belongs to the context, and lasts as long as it does. */
EKMAN_API ekman_status ekman_context_get_attribute(const ekman_context *context,
                                                   const char *element, const char *id,
                                                   const char *name, const char **text);
EKMAN_API ekman_status ekman_context_get_numbers(const ekman_context *context, const char *element,
                                                 const char *id, const char *name, int64_t *count,
                                                 const double **numbers);

/* Gives a domain its cells, coordinates and mask. The grid is created on the context's runtime, and
 * may be destroyed afterwards. Fields then hold this rank's cells in the grid's order. */
EKMAN_API ekman_status ekman_context_set_domain(ekman_context *context, const char *id,
                                                const ekman_grid *grid);

/* Declares that arrays on a domain have a halo around this rank's block of cells, which Ekman
 * neither reads nor writes. The numbers are its widths in cells, on each side along i and j. */
EKMAN_API ekman_status ekman_context_set_halo(ekman_context *context, const char *id, int i_before,
                                              int i_after, int j_before, int j_after);

/* Declares that arrays on a domain hold `count` points, such as the land points only. Point k is
 * this rank's cell `positions[k]`, or no cell if that is negative. The other cells are masked. */
EKMAN_API ekman_status ekman_context_set_points(ekman_context *context, const char *id,
                                                int64_t count, const int64_t *positions);

/* Gives the model's own areas, in square metres, for the budgets of couplings to use in place of
 * Ekman's. There is one for each of this rank's `count` cells of the domain, in their order, even
 * if the model's fields have a halo or hold only some points. */
EKMAN_API ekman_status ekman_context_set_areas(ekman_context *context, const char *id,
                                               int64_t count, const double *areas);

/* Gives an axis its `count` values, and two bounds for each. Either array may be null. */
EKMAN_API ekman_status ekman_context_set_axis(ekman_context *context, const char *id, int64_t count,
                                              const double *values, const double *bounds);

/* Makes the context continue from the restart file that ekman_context_save wrote to `path`. The
 * number of ranks may differ. */
EKMAN_API ekman_status ekman_context_set_restart(ekman_context *context, const char *path);

/* Collective. Ends the configuration, and computes the weights and plans. The current step is then
 * 0, or the one at which the restart file was saved. */
EKMAN_API ekman_status ekman_context_start(ekman_context *context);

/* Collective. Ends the current step, writing what is due, and begins a later one. Step n is n time
 * steps after the start date. If a needed field was not sent, the call fails, but it still writes
 * the other fields and begins the new step. */
EKMAN_API ekman_status ekman_context_step(ekman_context *context, int64_t step);

/* Local. These give the current step, and its year, month, day, hour, minute and second. */
EKMAN_API int64_t ekman_context_current_step(const ekman_context *context);
EKMAN_API ekman_status ekman_context_date(const ekman_context *context, int date[6]);

/* Local. The first says whether a field is needed in this step, and the second whether in any. */
EKMAN_API ekman_status ekman_context_wants(const ekman_context *context, const char *field,
                                           bool *wanted);
EKMAN_API ekman_status ekman_context_uses(const ekman_context *context, const char *field,
                                          bool *used);

/* Local, but it may wait for servers that are behind. Sends this rank's part of a field. Every
 * rank, even one without cells, sends a field once in a step, and ranks may send fields in any
 * order. The shape may have the domain, or the whole field, as one dimension. A single number has a
 * `rank` of 0. */
EKMAN_API ekman_status ekman_send(ekman_context *context, const char *field, ekman_type type,
                                  int rank, const int64_t *shape, const void *values);

/* Local. The first says whether a field can be received in this step, and the second whether its
 * value is new in this step. */
EKMAN_API ekman_status ekman_context_offers(const ekman_context *context, const char *field,
                                            bool *offered);
EKMAN_API ekman_status ekman_context_renews(const ekman_context *context, const char *field,
                                            bool *renewed);

/* Local, but it may wait for another model. Gets this rank's part of the current value of a field
 * that comes from a file or a coupling, or that has read_access. It may be called in any step, and
 * more than once. Missing values and the domain's masked cells get the field's default_value, or
 * else NaN. Halos, and points that a grid or an axis masks, are not written.
 *
 * The call is collective if the field is a transformation across ranks of a sent or coupled one. */
EKMAN_API ekman_status ekman_recv(ekman_context *context, const char *field, ekman_type type,
                                  int rank, const int64_t *shape, void *values);

/* Collective. Ends the current step, syncs the files, and saves the unfinished periods in a restart
 * file, which appears whole or not at all. The run may continue. */
EKMAN_API ekman_status ekman_context_save(ekman_context *context, const char *path);

/* Collective. Ends the last step and closes the files. Call it after a failure too. Unfinished
 * periods that were not saved are reported to the listener. */
EKMAN_API ekman_status ekman_context_finish(ekman_context *context);

#endif
