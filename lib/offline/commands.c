/* The table of commands. */
#include <string.h>

#include "comm/collective.h"
#include "offline/common/job.h"

static const struct command COMMANDS[] = {
    {"regrid", regrid_run, OPTION_BIT(INPUT) | OPTION_BIT(OUTPUT) | OPTION_BIT(TO),
     OPTION_BIT(FROM) | OPTION_BIT(CRS) | OPTION_BIT(METHOD) | OPTION_BIT(WEIGHTS) |
         OPTION_BIT(VARS) | OPTION_BIT(NORMALIZE) | OPTION_BIT(MIN_COVERAGE) |
         OPTION_BIT(WRITE_COVERAGE) | OPTION_BIT(FILL) | OPTION_BIT(NO_LIMIT) | OPTION_BIT(VECTOR) |
         OPTION_BIT(DEFLATE),
     NULL},
    {"weights", weights_run, OPTION_BIT(FROM) | OPTION_BIT(TO) | OPTION_BIT(OUTPUT),
     OPTION_BIT(CRS) | OPTION_BIT(METHOD) | OPTION_BIT(LAYOUT), "esmf scrip"},
    {"grid", grid_run, OPTION_BIT(INPUT), OPTION_BIT(OUTPUT) | OPTION_BIT(CRS) | OPTION_BIT(LAYOUT),
     "cf scrip"},
    {"check", check_run, OPTION_BIT(INPUT), 0, NULL},
    {"plot", plot_run, OPTION_BIT(INPUT) | OPTION_BIT(VARIABLE) | OPTION_BIT(OUTPUT),
     OPTION_BIT(FROM) | OPTION_BIT(CRS) | OPTION_BIT(AT) | OPTION_BIT(RANGE) | OPTION_BIT(WIDTH),
     NULL},
};

static ekman_status create(ekman_runtime *runtime, const char *command, ekman_job **job)
{
    TRY(REQUIRE(&runtime->fault, command));
    struct guess guess = {.word = command};
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        if (strcmp(command, COMMANDS[i].name) == 0) {
            struct arena *memory;
            TRY(arena_create(runtime->scratch, &memory));
            TRY(ALLOCATE(memory, *job, 1));
            **job = (ekman_job){.memory = memory, .runtime = runtime, .command = &COMMANDS[i]};
            return collective_check_same(runtime, (int64_t)i, "the command");
        }
        text_offer(&guess, COMMANDS[i].name);
    }
    return FAIL(&runtime->fault, EKMAN_ERROR_ARGUMENT, "unknown command '%s'%s", command,
                text_hint(&guess));
}

ekman_status ekman_job_create(ekman_runtime *runtime, const char *command, ekman_job **job)
{
    RETURN_NEW_HANDLE(runtime, job, create(runtime, command, job));
}
