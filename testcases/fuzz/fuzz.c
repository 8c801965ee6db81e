/* Runs a target on one input, with a fresh runtime. */
#include "fuzz/fuzz.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void fuzz_abort(const char *condition, const char *file, int line)
{
    (void)fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
    abort();
}

ekman_status fuzz_run(const void *bytes, size_t size)
{
    struct input input = {.size = size};
    EXPECT(ekman_runtime_create_serial(&input.runtime) == EKMAN_OK);
    input.runtime->threads = 1;
    input.arena = input.runtime->scratch;
    input.fault = &input.runtime->fault;
    EXPECT(ALLOCATE_ZEROED(input.arena, input.text, size + 1) == EKMAN_OK);
    memcpy(input.text, bytes, size);

    const ekman_status status = fuzz_target(&input);
    EXPECT(input.fault->status == status);
    EXPECT(status == EKMAN_OK || input.fault->message[0] != '\0');
    for (const char *next = input.fault->message; *next != '\0'; next++) {
        EXPECT(!iscntrl((unsigned char)*next));
    }
    ekman_runtime_destroy(&input.runtime);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    (void)fuzz_run(bytes, size);
    return 0;
}
