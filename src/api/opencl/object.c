/* What all OpenCL objects share: locking, reference counts, callbacks, and replies to queries. */
#include "api/opencl/objects.h"

#include <stdlib.h>
#include <string.h>

typedef struct DueCallback {
    void *handle;
    Callback callback;
    cl_int status;
    struct DueCallback *next;
} DueCallback;

OpenclState opencl_state = {{{&opencl_dispatch, OBJECT_PLATFORM}}, .this_round = 1};

static _Thread_local struct {
    int depth; /* of nested calls since the program or a callback entered troika */
    bool is_calling_back;
    DueCallback *first_due, *last_due;
} thread;

bool object_lock(Entry *entry)
{
    session_start();
    entry->outer_depth = thread.depth++;
    if (!entry->outer_depth) entry->outer_escape = session_escape_to(&entry->escape);
    session_lock();
    return !session_is_lost();
}

/* Runs this thread's due callbacks. The lock is released around each, since a callback may wait for
 * another thread that needs it. The escape is switched off too, since a longjmp must not skip the
 * callback's frames. A callback with a status holds a reference to its event. */
void object_call_now(void)
{
    bool was_calling_back = thread.is_calling_back;
    int depth = thread.depth;
    for (DueCallback *due; (due = thread.first_due); free(due)) {
        thread.first_due = due->next;
        session_unlock();
        jmp_buf *escape = session_escape_to(NULL);
        thread.depth = 0;
        thread.is_calling_back = true;
        if (due->status == NO_STATUS)
            ((void (*)(void *, void *))due->callback.function)(due->handle, due->callback.data);
        else
            ((void (*)(void *, cl_int, void *))due->callback.function)(due->handle, due->status,
                                                                       due->callback.data);
        thread.is_calling_back = was_calling_back;
        thread.depth = depth;
        session_escape_to(escape);
        session_lock();
        if (due->status != NO_STATUS) object_drop(due->handle);
    }
}

/* This runs as the entry point returns, when a longjmp to its escape is no longer valid. So the
 * remaining work runs without an escape. */
void object_unlock(const Entry *entry)
{
    if (!entry->outer_depth) session_escape_to(NULL);
    if (!entry->outer_depth && !thread.is_calling_back && !session_is_lost()) object_call_now();
    thread.depth = entry->outer_depth;
    session_unlock();
    if (!entry->outer_depth) session_escape_to(entry->outer_escape);
}

void object_call_later(void *handle, Callback callback, cl_int status)
{
    DueCallback *due = malloc(sizeof *due);
    if (!due) {
        Error err;
        error_coded(&err, ERROR_HOST_MEMORY, "out of host memory for a callback");
        arena_report_exhaustion(&err);
        return;
    }
    *due = (DueCallback){status == NO_STATUS ? handle : object_hold(handle), callback, status};
    *(thread.first_due ? &thread.last_due->next : &thread.first_due) = due;
    thread.last_due = due;
}

void *object_new(size_t size_bytes, ObjectKind kind, cl_context context)
{
    Arena *arena = arena_new();
    Object *object = arena_alloc(arena, size_bytes);
    *object = (Object){&opencl_dispatch, kind, 1, arena, context ? object_hold(context) : NULL};
    return object;
}

bool object_is(const void *handle, ObjectKind kind)
{
    return handle && ((const Object *)handle)->kind == kind;
}

void *object_hold(void *handle)
{
    ((Object *)handle)->references++;
    return handle;
}

void object_drop(void *handle)
{
    Object *object = handle;
    if (!object || --object->references) return;
    if (object->destroy) object->destroy(object);
    for (int i = object->callbacks.count - 1; i >= 0 && object->kind != OBJECT_EVENT; i--)
        object_call_later(object, object->callbacks.at[i], NO_STATUS);
    object_drop(object->context);
    object->kind = 0;
    arena_free(object->arena);
}

#define COUNTED(Name, Handle, kind, invalid)          \
    cl_int clRetain##Name(Handle handle)              \
    {                                                 \
        LOCKED;                                       \
        if (!object_is(handle, kind)) return invalid; \
        object_hold(handle);                          \
        return CL_SUCCESS;                            \
    }                                                 \
    cl_int clRelease##Name(Handle handle)             \
    {                                                 \
        LOCKED;                                       \
        if (!object_is(handle, kind)) return invalid; \
        object_drop(handle);                          \
        return CL_SUCCESS;                            \
    }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
COUNTED(Context, cl_context, OBJECT_CONTEXT, CL_INVALID_CONTEXT)
COUNTED(CommandQueue, cl_command_queue, OBJECT_QUEUE, CL_INVALID_COMMAND_QUEUE)
COUNTED(MemObject, cl_mem, OBJECT_MEMORY, CL_INVALID_MEM_OBJECT)
COUNTED(Sampler, cl_sampler, OBJECT_SAMPLER, CL_INVALID_SAMPLER)
COUNTED(Program, cl_program, OBJECT_PROGRAM, CL_INVALID_PROGRAM)
COUNTED(Kernel, cl_kernel, OBJECT_KERNEL, CL_INVALID_KERNEL)
COUNTED(Event, cl_event, OBJECT_EVENT, CL_INVALID_EVENT)
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

Properties object_properties(Arena *arena, const void *list_or_null)
{
    const cl_properties *list = list_or_null;
    int count = 0;
    while (list && list[count]) count += 2;
    count += list != NULL;
    return (Properties){list ? arena_copy(arena, list, (size_t)count * sizeof *list) : NULL, count,
                        count};
}

void *object_result(void *handle, cl_int status, cl_int *out_or_null)
{
    if (out_or_null) *out_or_null = status;
    return handle;
}

cl_int reply_bytes(Reply reply, const void *bytes, size_t size_bytes)
{
    if (reply.value && reply.room_bytes < size_bytes) return CL_INVALID_VALUE;
    if (reply.value && size_bytes) memcpy(reply.value, bytes, size_bytes);
    if (reply.size_bytes) *reply.size_bytes = size_bytes;
    return CL_SUCCESS;
}

cl_int reply_text(Reply reply, const char *text)
{
    return reply_bytes(reply, text, strlen(text) + 1);
}
