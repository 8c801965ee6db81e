/* Names the temporary file for an output, checks that it can be written, and renames it. */
#include "base/atomic_file.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"

static ekman_status cannot_write(const struct atomic_file *file, const char *reason)
{
    return FAIL(file->fault, EKMAN_ERROR_FILE, "%s: cannot write it: %s", file->path, reason);
}

/* An existing file is replaced where it really is, so that a link to it stays a link. */
static ekman_status resolve(struct arena *arena, struct atomic_file *file)
{
    char real[PATH_MAX];
    struct stat existing;
    if (stat(file->path, &existing) == 0) {
        if (!S_ISREG(existing.st_mode)) {
            return cannot_write(file, "it is not a regular file");
        }
        if (realpath(file->path, real) == NULL || access(real, W_OK) != 0) {
            return cannot_write(file, strerror(errno));
        }
        return text_append(arena, &file->final, "%s", real);
    }

    const char *slash = strrchr(file->path, '/');
    const char *name = slash != NULL ? slash + 1 : file->path;
    char *folder = NULL;
    TRY(text_append(arena, &folder, "%.*s.", (int)(name - file->path), file->path));
    if (name[0] == '\0' || realpath(folder, real) == NULL) {
        return cannot_write(file, name[0] == '\0' ? "it has no name" : strerror(errno));
    }
    return text_append(arena, &file->final, "%s/%s", real, name);
}

static void remove_temporary(void *file)
{
    (void)unlink(((struct atomic_file *)file)->temporary);
}

ekman_status atomic_file_begin(struct arena *arena, const char *path, struct atomic_file **file)
{
    struct atomic_file *made;
    TRY(ALLOCATE_ZEROED(arena, made, 1));
    made->fault = arena_fault(arena);
    TRY(DUPLICATE(arena, made->path, path, strlen(path) + 1));
    TRY(resolve(arena, made));

    const char *name = strrchr(made->final, '/') + 1;
    TRY(text_append(arena, &made->folder, "%.*s", (int)(name - made->final), made->final));
    if (access(made->folder, W_OK | X_OK) != 0) {
        return cannot_write(made, strerror(errno));
    }

    /* Processes on other nodes may have the same id, so the name has the nanosecond too. */
    struct timespec now = {0};
    (void)timespec_get(&now, TIME_UTC);
    TRY(text_append(arena, &made->temporary, "%s.ekman-%ld-%ld.part", made->folder, (long)getpid(),
                    now.tv_nsec));
    *file = made;
    return arena_defer(arena, remove_temporary, made);
}

ekman_status atomic_file_protect(const struct atomic_file *file, const char *input)
{
    struct stat output_file;
    struct stat input_file;
    if (input != NULL && stat(file->final, &output_file) == 0 && stat(input, &input_file) == 0 &&
        output_file.st_dev == input_file.st_dev && output_file.st_ino == input_file.st_ino) {
        return FAIL(file->fault, EKMAN_ERROR_FILE, "%s: the output would replace the input %s",
                    file->path, input);
    }
    return EKMAN_OK;
}

ekman_status atomic_file_check_space(const struct atomic_file *file, double bytes)
{
    struct statvfs disk;
    if (statvfs(file->folder, &disk) != 0 || disk.f_blocks == 0) {
        return EKMAN_OK;
    }
    const double free_bytes = (double)disk.f_bfree * (double)disk.f_frsize;
    if (bytes > free_bytes) {
        return FAIL(file->fault, EKMAN_ERROR_FILE,
                    "%s: no space on the disk: it would take %.3g GB, and %.3g GB are free",
                    file->path, bytes / 1e9, free_bytes / 1e9);
    }
    return EKMAN_OK;
}

ekman_status atomic_file_commit(const struct atomic_file *file)
{
    return rename(file->temporary, file->final) == 0 ? EKMAN_OK
                                                     : cannot_write(file, strerror(errno));
}
