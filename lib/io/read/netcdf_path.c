/* Opens the part of a path that has backslashes, and names it by its file descriptor. */
#include "io/read/netcdf_path.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

static void close_descriptor(void *descriptor)
{
    (void)close(*(const int *)descriptor);
}

ekman_status netcdf_path(struct arena *arena, const char *path, const char **name)
{
    const char *backslash = strrchr(path, '\\');
    *name = path;
    if (backslash == NULL) {
        return EKMAN_OK;
    }

    const char *rest = backslash + strcspn(backslash, "/");
    char *start = NULL;
    int *descriptor;
    TRY(text_append(arena, &start, "%.*s", (int)(rest - path), path));
    TRY(ALLOCATE(arena, descriptor, 1));
    *descriptor = open(start, O_PATH | O_CLOEXEC);
    if (*descriptor < 0) {
        return FAIL(arena_fault(arena), EKMAN_ERROR_FILE, "%s: %s", start, strerror(errno));
    }
    TRY(arena_defer(arena, close_descriptor, descriptor));

    char *made = NULL;
    TRY(text_append(arena, &made, "/proc/self/fd/%d%s", *descriptor, rest));
    *name = made;
    return EKMAN_OK;
}
