/* A classic NetCDF file that is long enough for its header stays so when it grows. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz/fuzz.h"
#include "io/read/classic_size.h"

ekman_status fuzz_target(const struct input *input)
{
    const int file = memfd_create("classic", 0);
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    EXPECT(write(file, input->text, input->size) == (ssize_t)input->size);

    const ekman_status status = classic_check_size(input->arena, path, (int64_t)input->size);
    if (status == EKMAN_OK && input->size >= 4) {
        EXPECT(write(file, "more", 4) == 4);
        EXPECT(classic_check_size(input->arena, path, (int64_t)input->size + 4) == EKMAN_OK);
    }
    close(file);
    return status;
}
