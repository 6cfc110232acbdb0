/* Lays out a sandbox's memory, and runs the child process.
 *
 * The buffers lie in one shared mapping, between guard pages. Pointers that lead into no buffer are
 * moved into the operating system's half of the address space. Following one then faults, and the
 * address shows which pointer it was. */
#include "runtime/check/sandbox.h"

#include "runtime/check/host_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

/* Each guard splits the mapping, and Linux allows a process only some 65,000 mappings. */
enum { LEAST_GUARD_BYTES = 1 << 20, MOST_GUARDED_BUFFERS = 4096 };

static const uint64_t stray_tag = 0xffff800000000000U;

static Sandbox *child_sandbox; /* set only in the child */

static size_t whole_pages(size_t size_bytes)
{
    size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    return (size_bytes + page_bytes - 1) / page_bytes * page_bytes;
}

static size_t room_bytes(const TypedBuffer *typed)
{
    return whole_pages(typed->size_bytes + DEV_ALIGN_BYTES);
}

/* The size of the guard on each side of a buffer. */
static size_t guard_bytes(const Snapshot *s, int index)
{
    const TypedBuffer *typed = &s->buffers.at[index];
    return index < MOST_GUARDED_BUFFERS ? LEAST_GUARD_BYTES + room_bytes(typed) : 0;
}

/* Where a buffer starts within its pages. To end right at its guard, an array may start at any
 * address. Other objects keep their alignment, as does everything if the kernel can observe
 * addresses. */
static size_t offset_in_room(const Snapshot *s, const TypedBuffer *typed, bool guard_start)
{
    size_t skew_bytes = typed->buffer->span.start % DEV_ALIGN_BYTES;
    size_t last = room_bytes(typed) - typed->size_bytes;
    if (guard_start) return skew_bytes;
    if (typed->layout->element && !s->call.kernel->summary.observes_addresses) return last;
    return last - (last - skew_bytes) % DEV_ALIGN_BYTES;
}

static bool set_up(Sandbox *box, const Snapshot *s, Image input, bool guard_start, void **homes,
                   Error *err)
{
    int count = s->buffers.count;
    size_t header_bytes = whole_pages(sizeof(SandboxEnd));
    *box = (Sandbox){.snapshot = s,
                     .size_bytes = header_bytes,
                     .image = NEW_ARRAY(s->arena, uint8_t *, count + 1),
                     .placement = {NEW_ARRAY(s->arena, uint64_t, count + 1), homes ? 0 : stray_tag},
                     .homes = homes};
    for (int i = 0; i < count; i++)
        box->size_bytes += room_bytes(&s->buffers.at[i]) + 2 * guard_bytes(s, i);
    box->memory = mmap(NULL, box->size_bytes, PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (box->memory == MAP_FAILED)
        return error_set(err, "no host memory for the check's reference: %s", strerror(errno));

    uint8_t *next = box->memory + header_bytes;
    for (int i = 0; i < count; i++) {
        const TypedBuffer *typed = &s->buffers.at[i];
        size_t guard = guard_bytes(s, i);
        uint8_t *room = next + guard;
        next = room + room_bytes(typed) + guard;
        mprotect(room - guard, guard, PROT_NONE);
        mprotect(next - guard, guard, PROT_NONE);
        box->image[i] =
            memcpy(room + offset_in_room(s, typed, guard_start), input[i], typed->size_bytes);
        void *home = homes ? homes[i] : typed->buffer->label.home;
        box->placement.addresses[i] = (uintptr_t)(home ? home : box->image[i]);
    }
    snapshot_relocate(s, box->image, box->placement);

    IrArg *args = snapshot_arguments(s, box->placement);
    box->parameters = NEW_ARRAY(s->arena, void *, s->call.kernel->param_count + 1);
    for (int i = 0; i < s->call.kernel->param_count; i++) box->parameters[i] = &args[i].value;
    return true;
}

static void swap_with_homes(const Sandbox *box)
{
    for (int i = 0; box->homes && i < box->snapshot->buffers.count; i++)
        if (box->homes[i])
            host_swap(box->homes[i], box->image[i], box->snapshot->buffers.at[i].size_bytes);
}

bool sandbox_open(Sandbox *box, const Snapshot *s, Image input, void **homes, Error *err)
{
    if (!set_up(box, s, input, false, homes, err)) return false;
    swap_with_homes(box);
    return true;
}

Image sandbox_close(Sandbox *box)
{
    swap_with_homes(box);
    Image result = snapshot_copy(box->snapshot, box->image);
    snapshot_restore(box->snapshot, result, box->placement);
    munmap(box->memory, box->size_bytes);
    return result;
}

/* ---- The child ---- */

bool sandbox_is_inside(void)
{
    return child_sandbox;
}

static void record_signal(int number, siginfo_t *info, void *context)
{
    *(SandboxEnd *)child_sandbox->memory = (SandboxEnd){false, number, (uintptr_t)info->si_addr};
    _exit(1);
}

static bool is_writable(void *address)
{
    struct iovec byte = {address, 1};
    return process_vm_writev(getpid(), &byte, 1, &byte, 1, 0) == 1 || errno != EFAULT;
}

/* Copies the buffers of globals to their host addresses, or back. A constant global cannot be
 * written, and is skipped. Its copy differs only in pointers that lead into no buffer, such as
 * those to strings, and for those the host's values are right. */
static void exchange_globals(const Sandbox *box, bool to_host)
{
    for (int i = 0; i < box->snapshot->buffers.count; i++) {
        const TypedBuffer *typed = &box->snapshot->buffers.at[i];
        uint8_t *home = typed->buffer->label.home, *copy = box->image[i];
        if (home && memcmp(home, copy, typed->size_bytes) != 0 && is_writable(home))
            memcpy(to_host ? home : copy, to_host ? copy : home, typed->size_bytes);
    }
}

static _Noreturn void run_child(Sandbox *box, const Reference *reference, SandboxRules rules)
{
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGALRM};
    static Sandbox kept; /* the reference will overwrite the stack */
    kept = *box;
    child_sandbox = &kept;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    struct sigaction action = {.sa_sigaction = record_signal, .sa_flags = SA_SIGINFO};
    for (int i = 0; i < COUNT_OF(fatal); i++) sigaction(fatal[i], &action, NULL);
    int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);

    exchange_globals(box, true);
    alarm(rules.most_seconds);
    fesetround(rules.rounding);
    reference->enter(reference->context, box->parameters);
    _exit(1);
}

void sandbox_leave(void)
{
    exchange_globals(child_sandbox, false);
    ((SandboxEnd *)child_sandbox->memory)->finished = true;
    _exit(0);
}

bool sandbox_run(Sandbox *box, const Snapshot *s, Image input, const Reference *reference,
                 SandboxRules rules, Image *result, Error *err)
{
    if (!set_up(box, s, input, rules.guard_start, NULL, err)) return false;
    pid_t child = fork();
    if (child == 0) run_child(box, reference, rules);
    if (child < 0) error_set(err, "cannot start the check's reference: %s", strerror(errno));

    /* The program may ignore SIGCHLD or reap children itself, so the outcome is read from the
     * shared memory. */
    int status = 0;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    box->end = *(SandboxEnd *)box->memory;
    if (WIFSIGNALED(status)) box->end.signal = WTERMSIG(status);
    Image left = sandbox_close(box);
    *result = box->end.finished ? left : NULL;
    return child > 0;
}
