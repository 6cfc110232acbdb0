/* Catches SIGSEGV, SIGBUS and SIGFPE, and jumps back to faults_run. A fault outside faults_run
 * belongs to the program, and is passed to the handler that was installed before ours. If the
 * program installs its own handler later, that one stays. */
#include "base/faults.h"

#include "base/arena.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

enum { SIGNAL_STACK_BYTES = 1 << 16 };

static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE};
static struct sigaction previous_actions[COUNT_OF(faults)];
static pthread_key_t signal_stacks;

static _Thread_local jmp_buf *on_fault;
static _Thread_local Trap caught;

void faults_raise_trap(const char *message)
{
    caught = (Trap){message};
    longjmp(*on_fault, 1);
}

static void handle(int number, siginfo_t *info, void *context)
{
    bool was_sent = info->si_code <= 0;
    if (on_fault && !was_sent) {
        caught = (Trap){NULL, number, info->si_addr};
        longjmp(*on_fault, 1);
    }
    const struct sigaction *other = previous_actions;
    for (int i = 0; i < COUNT_OF(faults); i++)
        if (faults[i] == number) other = &previous_actions[i];
    if (other->sa_handler == SIG_DFL || other->sa_handler == SIG_IGN ||
        other->sa_flags & SA_RESETHAND) {
        /* The faulting instruction runs again, and then reaches the restored handler. */
        sigaction(number, other, NULL);
        if (was_sent) raise(number);
    } else if (other->sa_flags & SA_SIGINFO) {
        other->sa_sigaction(number, info, context);
    } else {
        other->sa_handler(number);
    }
}

static void free_signal_stack(void *stack)
{
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    free(stack);
}

static void catch_faults(void)
{
    pthread_key_create(&signal_stacks, free_signal_stack);
    struct sigaction action = {.sa_sigaction = handle,
                               .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK};
    for (int i = 0; i < COUNT_OF(faults); i++) sigaction(faults[i], &action, &previous_actions[i]);
}

/* Installs the handlers, and gives the thread an alternate signal stack, since a kernel that has
 * overflowed its stack leaves no room there for the handler. */
static void prepare_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, catch_faults);
    stack_t stack;
    if (sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_DISABLE)) return;
    stack = (stack_t){.ss_sp = malloc(SIGNAL_STACK_BYTES), .ss_size = SIGNAL_STACK_BYTES};
    if (stack.ss_sp) sigaltstack(&stack, NULL);
    pthread_setspecific(signal_stacks, stack.ss_sp);
}

Trap faults_run(PoolWork *work, void *context, int64_t first, int64_t end)
{
    static _Thread_local bool is_prepared;
    if (!is_prepared) prepare_thread();
    is_prepared = true;
    jmp_buf here;
    caught = (Trap){0};
    on_fault = &here;
    if (setjmp(here) == 0) work(context, first, end);
    on_fault = NULL;
    return caught;
}
