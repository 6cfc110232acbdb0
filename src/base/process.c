/* Runs child processes with posix_spawn, which unlike fork is safe in a program that has threads, a
 * GPU context or gigabytes mapped. */
#include "base/process.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

Process process_of(Arena *arena, const char *command)
{
    const char *separators = access(command, X_OK) == 0 ? "" : " \t";
    Process process = {0};
    char *rest = arena_strdup(arena, command);
    for (char *word; (word = strtok_r(rest, separators, &rest));)
        LIST_PUSH(arena, process.args, word);
    if (!process.args.count) LIST_PUSH(arena, process.args, command);
    return process;
}

void process_add(Arena *arena, Process *process, const char *const *args_until_null)
{
    for (; *args_until_null; args_until_null++) LIST_PUSH(arena, process->args, *args_until_null);
}

/* A child inherits this limit. Returns the one to restore. */
static struct rlimit enlarge_stack(void)
{
    const rlim_t wanted = 256 << 20;
    struct rlimit old = {0};
    getrlimit(RLIMIT_STACK, &old);
    struct rlimit larger = {old.rlim_max < wanted ? old.rlim_max : wanted, old.rlim_max};
    if (old.rlim_cur < wanted) setrlimit(RLIMIT_STACK, &larger);
    return old;
}

/* Returns 0 or an errno value. */
static int spawn(Arena *arena, const Process *process, int output_fd, pid_t *child)
{
    char **argv = NEW_ARRAY(arena, char *, process->args.count + 1);
    for (int i = 0; i < process->args.count; i++)
        argv[i] = arena_strdup(arena, process->args.at[i]);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (process->capture) {
        posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
        posix_spawn_file_actions_adddup2(&actions, output_fd, STDERR_FILENO);
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    }
    if (process->folder) posix_spawn_file_actions_addchdir_np(&actions, process->folder);

    /* troika's own threads block signals. A compiler that one of them starts must not inherit that
     * mask, or it would ignore Ctrl-C. */
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    struct rlimit stack = process->recurses_deeply ? enlarge_stack() : (struct rlimit){0};
    int failure = posix_spawnp(child, argv[0], &actions, &attributes, argv, environ);
    if (process->recurses_deeply) setrlimit(RLIMIT_STACK, &stack);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static const char *read_to_end(Arena *arena, int fd)
{
    Text output = {.arena = arena};
    char piece[4096];
    for (ssize_t got; (got = read(fd, piece, sizeof piece)) != 0;) {
        if (got > 0) text_append(&output, piece, (size_t)got);
        if (got < 0 && errno != EINTR) break;
    }
    return text_string(&output);
}

/* In a program that ignores SIGCHLD the status is lost. It then reads as success, and the caller
 * finds out when it looks for what the child should have made. */
static void wait_for(pid_t child, Process *process)
{
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    process->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    process->status = process->signal ? 128 + process->signal : WEXITSTATUS(status);
}

bool process_run(Arena *arena, Process *process, Error *err)
{
    const char *program = process->args.at[0];
    int ends[2] = {-1, -1};
    if (process->capture && pipe2(ends, O_CLOEXEC) != 0)
        return error_set(err, "cannot run '%s': %s", program, strerror(errno));

    pid_t child;
    int failure = spawn(arena, process, ends[1], &child);
    process->output = "";
    if (process->capture) {
        close(ends[1]);
        if (!failure) process->output = read_to_end(arena, ends[0]);
        close(ends[0]);
    }
    if (failure) return error_set(err, "cannot run '%s': %s", program, strerror(failure));
    wait_for(child, process);
    return true;
}

bool process_survived(const Process *process, Error *err)
{
    return !process->signal || error_set(err, "'%s' was ended by a signal: %s", process->args.at[0],
                                         strsignal(process->signal));
}

static volatile sig_atomic_t was_interrupted;

static void note_interruption(int number)
{
    was_interrupted = true;
    signal(number, SIG_DFL);
}

void process_outlive_interruption(void)
{
    if (signal(SIGINT, note_interruption) == SIG_IGN) signal(SIGINT, SIG_IGN);
}

bool process_was_interrupted(void)
{
    return was_interrupted;
}

bool process_check(Arena *arena, Process *process, Error *err)
{
    process->capture = true;
    if (!process_run(arena, process, err) || !process_survived(process, err)) return false;
    if (process->status == 0) return true;
    return error_set(err, "'%s' failed with status %d:\n%.3000s", process->args.at[0],
                     process->status, process->output);
}
