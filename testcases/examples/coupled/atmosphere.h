/* An energy-balance atmosphere. It receives sst, ice_fraction and sea_fraction, and sends
 * heat_flux. The calls are collective over its ranks, and a failure ends the job with a message. */
#ifndef COUPLED_ATMOSPHERE_H
#define COUPLED_ATMOSPHERE_H

#include <stdbool.h>

#include <ekman/ekman.h>

struct atmosphere;

/* Sets it up as its context in the XML says. The caller then connects the world. `comm` is the
 * handle from MPI_Comm_c2f, so that Fortran can make this call too. */
struct atmosphere *atmosphere_start(ekman_world *world, MPI_Fint comm);

/* Once the world is connected: learns the coasts, and sends the flux with which the ocean begins.
 */
void atmosphere_begin(struct atmosphere *air);

void atmosphere_step(struct atmosphere *air);
bool atmosphere_is_done(const struct atmosphere *air);

/* In seconds since the start of the first run. */
double atmosphere_time(const struct atmosphere *air);

/* Saves the restart, and frees `air`. */
void atmosphere_finish(struct atmosphere *air);

#endif
