/* What the fuzz targets share. A target defines fuzz_target, which gives its input to a parser and
 * checks what must hold of anything that the parser accepts. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include "base/numbers.h"
#include "comm/runtime.h"

struct input {
    ekman_runtime *runtime; /* serial */
    struct arena *arena;
    struct fault *fault;
    char *text; /* the bytes, and a zero after them */
    size_t size;
};

/* Returns the parser's status. */
ekman_status fuzz_target(const struct input *input);

/* Runs the target, and checks that a refusal comes with a message of one line. */
ekman_status fuzz_run(const void *bytes, size_t size);

/* Aborts, which makes libFuzzer keep the input. */
#define EXPECT(condition) ((condition) ? (void)0 : fuzz_abort(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_abort(const char *condition, const char *file, int line);

#endif
