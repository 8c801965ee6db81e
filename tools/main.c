/* The ekman program: turns its arguments into a job, and runs that alone or under mpirun. */
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <ekman/ekman.h>

#include "command.h"
#include "console.h"
#include "heap.h"
#include "launch.h"
#include "offline/common/options.h"

static const struct command *const COMMANDS[] = {
    &REGRID_COMMAND, &WEIGHTS_COMMAND, &GRID_COMMAND, &CHECK_COMMAND,
    &PLOT_COMMAND,   &SERVER_COMMAND,  NULL};

struct invocation {
    int count;
    char **words;
    bool prints; /* only the first rank does */
    ekman_runtime *runtime;
    const struct command *command;
    ekman_job *job;
    int operand_count;
    bool quiet;
};

static bool is_one_of(const char *word, const char *first, const char *second)
{
    return strcmp(word, first) == 0 || strcmp(word, second) == 0;
}

static void print_overview(FILE *stream)
{
    (void)fputs("usage: ekman COMMAND [arguments]\n\n", stream);
    for (const struct command *const *command = COMMANDS; *command != NULL; command++) {
        (void)fprintf(stream, "  %-9s %s\n", (*command)->name, (*command)->purpose);
    }
    (void)fputs(
        "\n`ekman COMMAND --help` says more. Exit status: 0 done, 1 failed, 2 wrong usage.\n",
        stream);
}

/* Prints one message, and returns the exit status. */
__attribute__((format(printf, 3, 4))) static int print_error(const struct invocation *invocation,
                                                             int status, const char *format, ...)
{
    if (invocation->prints) {
        va_list arguments;
        va_start(arguments, format);
        (void)fputs("ekman: ", stderr);
        (void)vfprintf(stderr, format, arguments);
        va_end(arguments);
        const struct command *command = invocation->command;
        if (status == EXIT_USAGE) {
            (void)fprintf(stderr, "; see `ekman %s%s--help`", command != NULL ? command->name : "",
                          command != NULL ? " " : "");
        }
        (void)fputs("\n", stderr);
    }
    return status;
}

static int exit_status(const struct invocation *invocation, ekman_status status)
{
    return status == EKMAN_OK
               ? EXIT_SUCCESS
               : print_error(invocation, status == EKMAN_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_FAILURE,
                             "%s", ekman_runtime_message(invocation->runtime));
}

static int set_threads(const struct invocation *invocation, const char *text)
{
    char *end = NULL;
    const long threads = text != NULL ? strtol(text, &end, 10) : 0;
    if (text == NULL || end == text || *end != '\0' || threads != (int)threads) {
        return print_error(invocation, EXIT_USAGE, "--threads needs a whole number");
    }
    return exit_status(invocation, ekman_runtime_set_threads(invocation->runtime, (int)threads));
}

/* Applies the flag in `word`, with the `argument` that getopt_long found for it, or null. */
static int apply_flag(struct invocation *invocation, const char *word, const char *argument)
{
    const bool is_long = word[1] == '-';
    if (!is_long && !is_one_of(word, "-o", "-q")) {
        return print_error(invocation, EXIT_USAGE, "unknown option %s", word);
    }

    /* The name is taken as typed, because getopt_long accepts abbreviations, which a later option
     * could make ambiguous. The job rejects them as unknown, and suggests the nearest name. */
    char name[64] = "output";
    if (is_long) {
        (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(word + 2, "="), word + 2);
    }

    /* If the next word is itself a flag, the value was forgotten. */
    const char *equals = strchr(word, '=');
    const bool is_flag =
        argument != NULL && (strncmp(argument, "--", 2) == 0 || strcmp(argument, "-o") == 0);
    const char *value = equals != NULL ? equals + 1 : is_flag ? NULL : argument;
    if (is_one_of(word, "-q", "--quiet")) {
        invocation->quiet = true;
        return EXIT_SUCCESS;
    }
    return strcmp(name, "threads") == 0
               ? set_threads(invocation, value)
               : exit_status(invocation, ekman_job_set(invocation->job, name, value));
}

static int apply_operand(struct invocation *invocation, const char *word)
{
    const char *option = invocation->command->operands[invocation->operand_count++];
    return option != NULL
               ? exit_status(invocation, ekman_job_set(invocation->job, option, word))
               : print_error(invocation, EXIT_USAGE, "'%s' is one argument too many", word);
}

static int read_arguments(struct invocation *invocation)
{
    /* The program's own two flags come first, and an entry of zeros ends the table. */
    struct option flags[OPTION_COUNT + 3] = {{.name = "quiet", .has_arg = no_argument},
                                             {.name = "threads", .has_arg = required_argument}};
    for (int i = 0; i < OPTION_COUNT; i++) {
        flags[i + 2].name = OPTIONS[i].name;
        flags[i + 2].has_arg = OPTIONS[i].value == VALUE_NONE ? no_argument : required_argument;
    }

    /* The command stands for the program's name. In the short options, "-" keeps operands in their
     * order with the code 1, and ":" stops getopt_long from printing on every rank. */
    const int count = invocation->count - 1;
    char **words = invocation->words + 1;
    int status = EXIT_SUCCESS;
    optind = 0;
    for (int at = 1; status == EXIT_SUCCESS; at = optind) {
        const int code = getopt_long(count, words, "-:o:q", flags, NULL);
        if (code == -1) {
            break;
        }
        status = code == 1
                     ? apply_operand(invocation, optarg)
                     : apply_flag(invocation, words[at], code == 0 || code == 'o' ? optarg : NULL);
    }

    /* All that follows "--" is an operand. */
    for (int at = optind; at < count && status == EXIT_SUCCESS; at++) {
        status = apply_operand(invocation, words[at]);
    }
    return status;
}

/* The command as it was typed, with quotes where a shell would need them. Null if out of memory. */
static char *typed_command(const struct invocation *invocation)
{
    char *line = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&line, &size);
    for (int at = 0; at < invocation->count && stream != NULL; at++) {
        const char *word = at == 0 ? "ekman" : invocation->words[at];
        const char *quote = word[strcspn(word, " \t*?$&|;<>()")] != '\0' ? "'" : "";
        (void)fprintf(stream, "%s%s%s%s", at > 0 ? " " : "", quote, word, quote);
    }
    return stream != NULL && fclose(stream) == 0 ? line : NULL;
}

static int run_job(struct invocation *invocation)
{
    int status = exit_status(
        invocation, ekman_job_create(invocation->runtime, invocation->words[1], &invocation->job));
    status = status == EXIT_SUCCESS ? read_arguments(invocation) : status;
    if (status != EXIT_SUCCESS) {
        return status;
    }

    char *history = typed_command(invocation);
    struct console console = console_open(invocation->quiet, invocation->command->reports);
    ekman_status result = ekman_job_set(invocation->job, "history", history);
    free(history);
    result = result == EKMAN_OK ? ekman_job_set_listener(invocation->job, console_listen, &console)
                                : result;
    result = result == EKMAN_OK ? ekman_job_run(invocation->job) : result;
    console_clear(&console);
    return exit_status(invocation, result);
}

static int run(struct invocation *invocation)
{
    const char *first = invocation->count > 1 ? invocation->words[1] : "";
    const bool helps = is_one_of(first, "-h", "--help") || strcmp(first, "help") == 0;
    const char *name = helps && invocation->count > 2 ? invocation->words[2] : first;
    for (const struct command *const *command = COMMANDS; *command != NULL; command++) {
        invocation->command = strcmp((*command)->name, name) == 0 ? *command : invocation->command;
    }
    bool asks_for_help = helps;
    for (int at = 2; at < invocation->count; at++) {
        asks_for_help |= is_one_of(invocation->words[at], "-h", "--help");
    }

    if (invocation->count > 1 && !asks_for_help && strcmp(first, "--version") != 0) {
        return run_job(invocation);
    }
    if (invocation->prints && strcmp(first, "--version") == 0) {
        (void)printf("ekman %s\n", ekman_version());
    } else if (invocation->prints && invocation->command != NULL) {
        (void)fputs(invocation->command->help, stdout);
    } else if (invocation->prints) {
        print_overview(asks_for_help ? stdout : stderr);
    }
    return invocation->count > 1 ? EXIT_SUCCESS : EXIT_USAGE;
}

static int run_with_runtime(int count, char **words, bool is_parallel)
{
    int rank = 0;
    if (is_parallel) {
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    }
    struct invocation invocation = {.count = count, .words = words, .prints = rank == 0};
    const ekman_status created = is_parallel
                                     ? ekman_runtime_create(MPI_COMM_WORLD, &invocation.runtime)
                                     : ekman_runtime_create_serial(&invocation.runtime);
    const int status = created == EKMAN_OK ? run(&invocation)
                                           : print_error(&invocation, EXIT_FAILURE, "%s",
                                                         ekman_status_text(created));
    ekman_runtime_destroy(&invocation.runtime);
    return status;
}

int main(int count, char **words)
{
    if (count > 1 && strcmp(words[1], SERVER_COMMAND.name) == 0 &&
        (count == 2 || !is_one_of(words[2], "-h", "--help"))) {
        return server_run(launch_is_present(), words[2]);
    }

    /* Starting MPI costs more than a small job, and a script can do it only once in a launch. */
    heap_prepare();
    if (!launch_has_other_ranks()) {
        return run_with_runtime(count, words, false);
    }

    int status = launch_start();
    if (status != EXIT_SUCCESS) {
        return status;
    }
    status = launch_compare_arguments(count, words);
    if (status == EXIT_SUCCESS) {
        status = run_with_runtime(count, words, true);
    }
    MPI_Finalize();
    return status;
}
