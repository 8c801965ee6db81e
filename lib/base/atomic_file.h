/* Files that appear whole or not at all: written under another name, and then renamed. */
#ifndef BASE_ATOMIC_FILE_H
#define BASE_ATOMIC_FILE_H

#include "base/arena.h"

struct atomic_file {
    struct fault *fault;
    const char *path; /* as the user wrote it */
    char *final;      /* with links resolved */
    char *folder;
    char *temporary; /* beside it; removed with the arena unless it has been committed */
};

/* Checks that the file can be written, and names the temporary one without creating it. */
ekman_status atomic_file_begin(struct arena *arena, const char *path,
                               struct atomic_file **atomic_file);

/* Refuses to go on if the file is `input`, under any name. `input` may be null, or not a file. */
ekman_status atomic_file_protect(const struct atomic_file *atomic_file, const char *input);

/* Refuses a file for which the disk has no room. */
ekman_status atomic_file_check_space(const struct atomic_file *atomic_file, double bytes);

ekman_status atomic_file_commit(const struct atomic_file *atomic_file);

#endif
