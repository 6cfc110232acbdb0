/* Uploads large arguments. Each launch has its own copies, so that a launch which is still delayed
 * keeps its values. */
#include "runtime/programs/large_arguments.h"

static bool is_large(const json_t *argument)
{
    return json_object_get(argument, GRID_IN_MEMORY);
}

static size_t size_of(const json_t *argument)
{
    return (size_t)json_integer_value(json_object_get(argument, "size_bytes"));
}

size_t large_argument_passed_bytes(const GridKernel *kernel, size_t argument)
{
    const json_t *description = json_array_get(kernel->arguments, argument);
    return is_large(description) ? sizeof(DevPtr) : size_of(description);
}

bool large_arguments_send(LargeArguments *large, const GridCall *call, const void **arguments,
                          Error *err)
{
    const GridKernel *k = call->kernel;
    for (int p = 0; p < k->parts.count; p++) {
        int i = k->parts.at[p].argument;
        if (k->params[GRID_PARAMS + p].scalar != IR_PTR) continue;
        const json_t *argument = json_array_get(k->arguments, (size_t)i);
        if (!is_large(argument)) continue;
        Buffer *copy = buffer_new(call->queue, size_of(argument), 0, err);
        if (!copy) return false;
        if (!large->arena) large->arena = arena_new();
        LIST_PUSH(large->arena, large->copies, copy);
        if (!queue_write(call->queue, copy->span.start, arguments[i], size_of(argument), NULL, err))
            return false;
        arguments[i] = &copy->span.start;
    }
    return true;
}

void large_arguments_release(LargeArguments *large, Queue *queue)
{
    LIST_FOR (copy, large->copies) buffer_free(queue, *copy);
    if (large->arena) arena_free(large->arena);
    *large = (LargeArguments){0};
}
