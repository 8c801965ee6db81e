/* Prints a job's summary and progress bar, and removes its temporary file on a signal. */
#include "console.h"

#include <limits.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    BAR_WIDTH = 30
};

static char temporary_file[PATH_MAX];

static void remove_and_end(int number)
{
    (void)unlink(temporary_file);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

/* A signal that the caller ignores, as nohup does, stays ignored. */
static void remove_on_interruption(const char *path)
{
    static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU};
    (void)snprintf(temporary_file, sizeof temporary_file, "%s", path);
    for (size_t i = 0; i < sizeof SIGNALS / sizeof *SIGNALS; i++) {
        if (signal(SIGNALS[i], remove_and_end) == SIG_IGN) {
            (void)signal(SIGNALS[i], SIG_IGN);
        }
    }

    /* A file past the size limit is then a failed write, with a message. */
    (void)signal(SIGXFSZ, SIG_IGN);
}

struct console console_open(bool quiet, bool reports)
{
    return (struct console){.summary = quiet     ? NULL
                                       : reports ? stdout
                                                 : stderr,
                            .shows_progress = !quiet && isatty(STDERR_FILENO),
                            .shown_percent = -1};
}

void console_clear(struct console *console)
{
    if (console->shown_percent >= 0) {
        (void)fputs("\r\033[K", stderr);
        console->shown_percent = -1;
    }
}

static void show_progress(struct console *console, const char *step, double fraction)
{
    const int percent = (int)(100 * fraction);
    if (percent == console->shown_percent &&
        strncmp(step, console->shown_step, sizeof console->shown_step - 1) == 0) {
        return;
    }
    console->shown_percent = percent;
    (void)snprintf(console->shown_step, sizeof console->shown_step, "%s", step);

    char bar[BAR_WIDTH + 1] = "";
    for (int i = 0; i < BAR_WIDTH; i++) {
        bar[i] = 100 * i < percent * BAR_WIDTH ? '#' : '.';
    }
    (void)fprintf(stderr, "\r[%s] %3d%%  %s\033[K", bar, percent, console->shown_step);
}

void console_listen(void *context, ekman_event event, const char *text, double fraction)
{
    struct console *console = context;
    if (event == EKMAN_EVENT_TEMPORARY) {
        remove_on_interruption(text);
    } else if (event == EKMAN_EVENT_PROGRESS && console->shows_progress) {
        show_progress(console, text, fraction);
    } else if (event == EKMAN_EVENT_WARNING) {
        console_clear(console);
        (void)fprintf(stderr, "ekman: warning: %s\n", text);
    } else if (event == EKMAN_EVENT_SUMMARY && console->summary != NULL) {
        console_clear(console);
        (void)fprintf(console->summary, "%s\n", text);
        (void)fflush(console->summary);
    }
}
