/* The main function of every test program, and assertions that print the values. */
#include "support/harness.h"

#include <CUnit/TestRun.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef CHECKS_LEAKS
#include <sanitizer/lsan_interface.h>
#endif

enum {
    MAX_REPORTS = 8 /* for one test; a loop that fails once tends to fail thousands of times */
};

ekman_runtime *test_runtime;
struct arena *test_arena;

static bool uses_mpi;
static char case_name[200];
static int report_count;

void harness_case(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(case_name, sizeof case_name, format, arguments);
    va_end(arguments);
}

__attribute__((format(printf, 3, 4))) static void report(const char *file, int line,
                                                         const char *format, ...)
{
    if (report_count++ >= MAX_REPORTS) {
        return;
    }
    char message[2 * FAULT_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "%s:%d: rank %d [%s]: %s\n", file, line, test_runtime->rank, case_name,
                  message);
}

void *harness_allocate(size_t count, size_t size)
{
    void *items = arena_allocate_zeroed(test_arena, count, size);
    if (items == NULL) {
        abort();
    }
    return items;
}

void harness_must(ekman_status status, const char *call, const char *file, int line)
{
    if (status != EKMAN_OK) {
        report_count = 0;
        report(file, line, "%s: %s: %s", call, ekman_status_text(status),
               ekman_runtime_message(test_runtime));
        _Exit(EXIT_FAILURE);
    }
}

static void record(bool holds, const char *what, const char *file, int line)
{
    CU_assertImplementation(holds, (unsigned)line, what, file, "", CU_FALSE);
}

void harness_near(double actual, double expected, double tolerance, const char *what,
                  const char *file, int line)
{
    const bool holds = fabs(actual - expected) <= tolerance;
    if (!holds) {
        report(file, line, "%s is %.17g, not %.17g within %g", what, actual, expected, tolerance);
    }
    record(holds, what, file, line);
}

void harness_same_bits(double actual, double expected, const char *what, const char *file, int line)
{
    const bool holds = isnan(expected)
                           ? isnan(actual)
                           : actual == expected && !signbit(actual) == !signbit(expected);
    if (!holds) {
        report(file, line, "%s is %.17g, not %.17g", what, actual, expected);
    }
    record(holds, what, file, line);
}

void harness_contains(const char *text, const char *part, const char *file, int line)
{
    const bool holds = strstr(text, part) != NULL;
    if (!holds) {
        report(file, line, "'%s' lacks '%s'", text, part);
    }
    record(holds, part, file, line);
}

static void set_up(void)
{
    static struct fault fault;
    fault = (struct fault){0};
    test_arena = arena_create_root(&fault);
    const ekman_status status = uses_mpi ? ekman_runtime_create(MPI_COMM_WORLD, &test_runtime)
                                         : ekman_runtime_create_serial(&test_runtime);
    if (test_arena == NULL || status != EKMAN_OK) {
        abort();
    }
    random_restart();
    case_name[0] = '\0';
    report_count = 0;
}

static void set_up_for_consensus(void)
{
    set_up();
    test_runtime->max_gathered_peers = 0;
}

static void tear_down(void)
{
#ifdef CHECKS_LEAKS
    /* A runtime that gave up on an agreement is never freed, since MPI may yet write to it. */
    if (test_runtime != NULL && test_runtime->reduction != MPI_REQUEST_NULL) {
        __lsan_ignore_object(test_runtime);
    }
#endif
    ekman_runtime_destroy(&test_runtime);
    arena_destroy(test_arena);
    test_arena = NULL;
}

static void print_outcome(CU_pTest test, CU_pSuite suite, CU_pFailureRecord failure)
{
    int rank = 0;
    if (uses_mpi) {
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    }
    if (rank == 0 || failure != NULL) {
        printf("%s %s (%s)\n", failure == NULL ? "ok    " : "FAILED", test->pName, suite->pName);
    }
    for (int i = 0; failure != NULL && i < MAX_REPORTS; i++, failure = failure->pNext) {
        printf("    %s:%u: %s\n", failure->strFileName, failure->uiLineNumber,
               failure->strCondition);
    }
    (void)fflush(stdout);
}

static void add_suite(const char *name, CU_SetUpFunc prepare)
{
    CU_pSuite suite = CU_add_suite_with_setup_and_teardown(name, NULL, NULL, prepare, tear_down);
    for (const struct test *test = TESTS; test->name != NULL; test++) {
        CU_add_test(suite, test->name, test->run);
    }
}

/* Some of what MPI leaks as it starts shows only the C library in its stack. */
static void start_mpi(void)
{
    int provided;
#ifdef CHECKS_LEAKS
    __lsan_disable();
#endif
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
#ifdef CHECKS_LEAKS
    __lsan_enable();
#endif
}

/* Finalising unloads Open MPI's plug-ins, after which no suppression could name their leaks. */
static void check_for_leaks_early(void)
{
#ifdef CHECKS_LEAKS
    __lsan_do_leak_check();
#endif
}

int main(int argc, char **argv)
{
    uses_mpi = argc > 1 && strcmp(argv[1], "--mpi") == 0;
    int size = 1;
    if (uses_mpi) {
        start_mpi();
        MPI_Comm_size(MPI_COMM_WORLD, &size);
    }

    CU_set_error_action(CUEA_ABORT);
    CU_initialize_registry();
    add_suite(size > 1 ? "peers by gathering" : "one rank", set_up);
    if (size > 1 && argc > 2 && strcmp(argv[2], "--both-peer-searches") == 0) {
        add_suite("peers by consensus", set_up_for_consensus);
    }
    CU_set_test_complete_handler(print_outcome);
    CU_run_all_tests();
    const bool passed = CU_get_number_of_failures() == 0;
    CU_cleanup_registry();

    if (uses_mpi) {
        check_for_leaks_early();
        MPI_Finalize();
    }
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
