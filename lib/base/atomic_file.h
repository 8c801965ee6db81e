/* Files that appear whole or not at all: written under another name, and then renamed. */
#ifndef BASE_ATOMIC_FILE_H
#define BASE_ATOMIC_FILE_H

#include "base/arena.h"

struct staging {
    struct fault *fault;
    const char *path; /* as the user wrote it */
    char *final;      /* with links resolved */
    char *folder;
    char *temporary; /* beside it; removed with the arena unless it has been committed */
};

/* Checks that the file can be written, and names the temporary one without creating it. */
ekman_status staging_begin(struct arena *arena, const char *path, struct staging **staging);

/* Refuses to go on if the file is `input`, under any name. `input` may be null, or not a file. */
ekman_status staging_protect(const struct staging *staging, const char *input);

/* Refuses a file for which the disk has no room. */
ekman_status staging_check_room(const struct staging *staging, double bytes);

ekman_status staging_commit(const struct staging *staging);

#endif
