/* A fault outside a kernel is the program's, and goes to the handler that was there before. A
 * program that sets its own later keeps it. */
#include "base/faults.h"

#include "base/arena.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

enum { SPARE_STACK_BYTES = 1 << 16 };

static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE};
static struct sigaction earlier[COUNT_OF(faults)];
static pthread_key_t spare_stacks;

static _Thread_local jmp_buf *way_out;
static _Thread_local Trap caught;

void faults_raise_trap(const char *message)
{
    caught = (Trap){message};
    longjmp(*way_out, 1);
}

static void handle(int number, siginfo_t *info, void *context)
{
    bool was_sent = info->si_code <= 0;
    if (way_out && !was_sent) {
        caught = (Trap){NULL, number, info->si_addr};
        longjmp(*way_out, 1);
    }
    const struct sigaction *other = earlier;
    for (int i = 0; i < COUNT_OF(faults); i++)
        if (faults[i] == number) other = &earlier[i];
    if (other->sa_handler == SIG_DFL || other->sa_handler == SIG_IGN ||
        other->sa_flags & SA_RESETHAND) {
        sigaction(number, other, NULL); /* the instruction runs again, and meets that */
        if (was_sent) raise(number);
    } else if (other->sa_flags & SA_SIGINFO) {
        other->sa_sigaction(number, info, context);
    } else {
        other->sa_handler(number);
    }
}

static void free_spare_stack(void *stack)
{
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    free(stack);
}

static void catch_faults(void)
{
    pthread_key_create(&spare_stacks, free_spare_stack);
    struct sigaction action = {.sa_sigaction = handle,
                               .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK};
    for (int i = 0; i < COUNT_OF(faults); i++) sigaction(faults[i], &action, &earlier[i]);
}

/* A kernel that has run out of stack leaves none for the handler. */
static void prepare_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, catch_faults);
    stack_t stack;
    if (sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_DISABLE)) return;
    stack = (stack_t){.ss_sp = malloc(SPARE_STACK_BYTES), .ss_size = SPARE_STACK_BYTES};
    if (stack.ss_sp) sigaltstack(&stack, NULL);
    pthread_setspecific(spare_stacks, stack.ss_sp);
}

Trap faults_run(PoolWork *work, void *context, int64_t first, int64_t end)
{
    static _Thread_local bool is_prepared;
    if (!is_prepared) prepare_thread();
    is_prepared = true;
    jmp_buf here;
    caught = (Trap){0};
    way_out = &here;
    if (setjmp(here) == 0) work(context, first, end);
    way_out = NULL;
    return caught;
}
