/* Writes a file under a temporary name and then renames it, so it appears whole or not at all. */
#ifndef BASE_ATOMIC_FILE_H
#define BASE_ATOMIC_FILE_H

#include "base/arena.h"

struct atomic_file {
    struct fault *fault;
    const char *path; /* as the user wrote it */
    char *final;      /* with links resolved */
    char *folder;
    char *temporary; /* in `folder`; removed with the arena unless it has been committed */
};

/* Checks that the file can be written, and names the temporary one without creating it. */
ekman_status atomic_file_begin(struct arena *arena, const char *path, struct atomic_file **file);

/* Fails if the file is `input`, under any name. `input` may be null, or not a file. */
ekman_status atomic_file_protect(const struct atomic_file *file, const char *input);

/* Fails if the disk has fewer than `bytes` free. */
ekman_status atomic_file_check_space(const struct atomic_file *file, double bytes);

ekman_status atomic_file_commit(const struct atomic_file *file);

#endif
