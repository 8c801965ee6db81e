/* Reserves disk space for a file, and discards the writes to one that has failed. */
#include "io/write/disk_space.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/numbers.h"

bool disk_space_reserve(int descriptor, int64_t first, int64_t end)
{
#ifdef __linux__
    /* Where this is not supported, posix_fallocate would write to every block instead. */
    int result;
    do {
        result = fallocate(descriptor, 0, first, end - first);
    } while (result != 0 && errno == EINTR);
    if (result == 0 || (errno != EOPNOTSUPP && errno != ENOSYS)) {
        return result == 0;
    }
#endif
    struct stat file;
    return fstat(descriptor, &file) == 0 &&
           (file.st_size >= MAX(first, end) || ftruncate(descriptor, end) == 0);
}

void disk_space_divert(int descriptor)
{
/* HDF5 sets a file's length as it closes it, which fails on the null device. */
#ifdef __linux__
    const int nowhere = memfd_create("ekman", MFD_CLOEXEC);
#else
    const int nowhere = open("/dev/null", O_RDWR);
#endif
    if (nowhere >= 0) {
        (void)dup2(nowhere, descriptor);
        (void)close(nowhere);
    }
}
