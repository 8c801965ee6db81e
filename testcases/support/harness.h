/* What every test program shares. A program defines TESTS; the harness runs them through CUnit,
 * each with a fresh runtime, a fresh arena and the same random numbers.
 *
 * With --mpi the runtime spans all ranks. Otherwise it is serial, and MPI is never started. If
 * --both-peer-searches follows, each test runs twice on several ranks: once for each way in which
 * ranks find their peers.
 */
#ifndef SUPPORT_HARNESS_H
#define SUPPORT_HARNESS_H

#include <CUnit/CUnit.h>

#include "base/numbers.h"
#include "comm/runtime.h"
#include "ekman/ekman.h"
#include "support/random.h"

struct test {
    const char *name;
    void (*run)(void);
};

/* clang-format off */
#define TEST(function) {#function, function}
/* clang-format on */

/* Ends with an entry of zeros. */
extern const struct test TESTS[];

extern ekman_runtime *test_runtime;
extern struct arena *test_arena;

/* Zeroed items that last until the test ends. */
#define NEW(type, count) ((type *)harness_allocate((size_t)(count), sizeof(type)))

/* Ends the program unless the call succeeds, so that no other rank is left waiting. */
#define MUST(call) harness_must(call, #call, __FILE__, __LINE__)

/* These print both values when they fail. NaN is near nothing, and the same as itself. */
#define ASSERT_NEAR(actual, expected, tolerance)                                                   \
    harness_near((double)(actual), (double)(expected), tolerance, #actual, __FILE__, __LINE__)
#define ASSERT_SAME_BITS(actual, expected)                                                         \
    harness_same_bits(actual, expected, #actual, __FILE__, __LINE__)
#define ASSERT_CONTAINS(text, part) harness_contains(text, part, __FILE__, __LINE__)

void *harness_allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void harness_must(ekman_status status, const char *call, const char *file, int line);
void harness_near(double actual, double expected, double tolerance, const char *what,
                  const char *file, int line);
void harness_same_bits(double actual, double expected, const char *what, const char *file,
                       int line);
void harness_contains(const char *text, const char *part, const char *file, int line);

/* Names the case that a loop has reached, for the messages of failed assertions. */
void harness_case(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
