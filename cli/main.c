#include <signal.h>
#include <string.h>

#include "progress.h"
#include "ranks.h"
#include "run.h"
#include "text.h"

enum {
    EXIT_DONE,
    EXIT_FAILED,
    EXIT_USAGE,
    EXIT_SIGNALLED = 128
};

static int report_failure(handful_status status, const handful_error *err, json_t *json)
{
    const int signal_number = progress_signal();
    const char *message = signal_number ? "interrupted" : err->message;
    /* A reader that has seen enough, such as `head`, is not worth a message. */
    if (signal_number != SIGPIPE)
        say(stderr, "handful: %s", message);
    json_object_set_new(json, "error", json_text(message));
    if (signal_number)
        return EXIT_SIGNALLED + signal_number;
    return status == HANDFUL_ERR_ARGUMENT ? EXIT_USAGE : EXIT_FAILED;
}

static int flushed(int exit_status)
{
    if ((fflush(stdout) == 0 && !ferror(stdout)) || exit_status != EXIT_DONE)
        return exit_status;
    say(stderr, "handful: cannot write standard output");
    return EXIT_FAILED;
}

/* Rank 0 speaks for the job, so a failure to parse is left to it. */
static int serve(int argc, char **argv, handful_ranks *ranks)
{
    const cli_command *command = NULL;
    cli_arguments arguments;
    handful_error err;
    const bool parsed = parse_arguments(argc, argv, &command, &arguments, &err) == HANDFUL_OK;
    /* The launcher signals every rank. Rank 0 removes its unfinished files, and then ends the job.
     */
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    const handful_context context = {parsed ? arguments.context.threads : 0, .ranks = ranks};
    if (handful_serve(&context, &err) == HANDFUL_OK)
        return EXIT_DONE;
    say(stderr, "handful: rank %d: %s", ranks->rank, err.message);
    return EXIT_FAILED;
}

static int lead(int argc, char **argv, handful_ranks *ranks)
{
    if (argc == 2 && strcmp(argv[1], "--version") == 0) {
        printf("handful %s\n", handful_version());
        return flushed(EXIT_DONE);
    }
    const cli_command *command = NULL;
    cli_arguments arguments;
    handful_error err;
    handful_status status = parse_arguments(argc, argv, &command, &arguments, &err);
    if (status == HANDFUL_OK && (arguments.help || !command)) {
        print_help(command);
        return flushed(EXIT_DONE);
    }

    json_t *json = json_start(command, &arguments);
    progress_catch_signals(&arguments.context);
    arguments.context.ranks = ranks;
    if (status == HANDFUL_OK)
        status = ranks_check(ranks, command, &err);
    if (status == HANDFUL_OK)
        status = run_command(command, &arguments, json, &err);
    const int exit_status = status == HANDFUL_OK ? EXIT_DONE : report_failure(status, &err, json);
    if (arguments.json) {
        json_dumpf(json, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9));
        putchar('\n');
    }
    json_decref(json);
    return flushed(exit_status);
}

int main(int argc, char **argv)
{
    handful_ranks *ranks = NULL;
    handful_error err;
    if (ranks_start(argv + 1, &ranks, &err) != HANDFUL_OK) {
        say(stderr, "handful: %s", err.message);
        return EXIT_FAILED;
    }
    return ranks_finish(ranks, (ranks && ranks->rank > 0 ? serve : lead)(argc, argv, ranks));
}
