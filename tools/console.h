/* Shows what a job reports, and cleans up after it if the process is interrupted. */
#ifndef TOOLS_CONSOLE_H
#define TOOLS_CONSOLE_H

#include <stdbool.h>
#include <stdio.h>

#include <ekman/job.h>

struct console {
    FILE *summary; /* null to be quiet */
    bool shows_progress;
    int shown_percent; /* -1 while no bar is on the screen */
    char shown_step[32];
};

struct console console_open(bool quiet, bool reports);

/* The listener for a job. Its context is a console. */
ekman_listener console_listen;

/* Takes the progress bar away. */
void console_clear(struct console *console);

#endif
