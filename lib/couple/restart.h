/* The couplings' part of a context's restart file. Both calls are collective over the context. */
#ifndef COUPLE_RESTART_H
#define COUPLE_RESTART_H

#include "couple/endpoint.h"
#include "io/write/restart_file.h"

/* After a step has ended, saves the coupling fields that receivers have yet to use. */
ekman_status couple_restart_save(const struct endpoints *endpoints, struct restart_file *file);

/* Reads them from `restart`, which may be null. Fails if a receiver's grid or mask has changed. */
ekman_status couple_restart_resume(struct endpoints *endpoints, const struct dataset *restart,
                                   word_list *warnings);

#endif
