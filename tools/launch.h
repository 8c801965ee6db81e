/* How the program was launched, and whether its ranks can run one command together. */
#ifndef TOOLS_LAUNCH_H
#define TOOLS_LAUNCH_H

#include <stdbool.h>

/* Whether a launcher such as mpirun started this process, or a script that it belongs to. */
bool launch_is_present(void);

/* Whether there may be other ranks. If there are none, a job needs no MPI. */
bool launch_has_other_ranks(void);

/* Starts MPI. Returns the exit status, after a message if this launch has started MPI before. */
int launch_start(void);

/* Collective. Returns the exit status, after one message if the ranks were given different words,
 * or if a word is the path of different files. */
int launch_compare_arguments(int count, char *const *words);

#endif
