/* Runs a target on the files named. Those whose names begin with "bad-" must be refused, and the
 * others accepted. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "config/tree.h"
#include "fuzz/fuzz.h"

int main(int argc, char **argv)
{
    struct fault fault = {0};
    struct arena *arena = arena_create_root(&fault);
    EXPECT(arena != NULL && argc > 1);

    int failures = 0;
    for (int i = 1; i < argc; i++) {
        const char *bytes;
        size_t size;
        EXPECT(config_read_file(NULL, arena, argv[i], &bytes, &size) == EKMAN_OK);
        (void)fprintf(stderr, "%s: ", basename(argv[i]));
        const bool is_bad = strncmp(basename(argv[i]), "bad-", 4) == 0;
        const bool passes = (fuzz_run(bytes, size) != EKMAN_OK) == is_bad;
        (void)fprintf(stderr, "%s\n", passes ? "ok" : "FAILED");
        failures += !passes;
    }
    arena_destroy(arena);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
