/* The memory that lasts as long as a built program: its channels, and its variables in the global
 * address space. Each device has its own, which is made when a kernel first needs it. */
#include "api/opencl/objects.h"

#include "base/text.h"
#include "ir/channel.h"
#include "runtime/memory/rows.h"

#include <string.h>

Buffer *globals_zeroed_buffer(Queue *queue, size_t size_bytes, Error *err)
{
    Buffer *buffer = buffer_new(queue, size_bytes, 0, err);
    if (!buffer ||
        rows_fill(queue, (Rows){buffer->span.start}, (size_t[]){size_bytes, 1, 1}, "", 1, err))
        return buffer;
    buffer_free(queue, buffer);
    return NULL;
}

static size_t number_in(const json_t *description, const char *key)
{
    json_int_t number = json_integer_value(json_object_get(description, key));
    return number > 0 ? (size_t)number : 0;
}

static json_t *find_description(cl_program program, const char *list, const char *name)
{
    json_t *all = json_object_get(program->built->json, list);
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *each = json_array_get(all, i);
        const char *own = json_string_value(json_object_get(each, "name"));
        if (own && !strcmp(own, name) && number_in(each, "size_bytes")) return each;
    }
    return NULL;
}

static bool is_damaged(Error *err)
{
    return error_set(err, "this program binary is damaged; build it again from its source");
}

static bool fill_in_addresses(cl_program program, Queue *queue, const json_t *addresses,
                              char *bytes, size_t size_bytes, Error *err)
{
    for (size_t i = 0; i < json_array_size(addresses); i++) {
        json_int_t place, offset;
        const char *name;
        if (json_unpack(json_array_get(addresses, i), "[IsI]", &place, &name, &offset) != 0 ||
            place < 0 || (size_t)place + sizeof(DevPtr) > size_bytes)
            return is_damaged(err);
        DevPtr address = globals_address(program, queue, name, err);
        if (!address) return false;
        address += (DevPtr)offset;
        memcpy(bytes + place, &address, sizeof address);
    }
    return true;
}

/* A variable without "bytes" starts as zeroes. */
static bool initialise(cl_program program, const ProgramGlobal *global, const json_t *description,
                       Error *err)
{
    const char *hex = json_string_value(json_object_get(description, "bytes"));
    if (!hex) return true;
    Arena *scratch = arena_new();
    size_t size_bytes;
    char *bytes = text_from_hex(scratch, hex, &size_bytes);
    bool ok = ((bytes && size_bytes == number_in(description, "size_bytes")) || is_damaged(err)) &&
              fill_in_addresses(program, global->queue, json_object_get(description, "addresses"),
                                bytes, size_bytes, err) &&
              queue_write(global->queue, global->buffer->span.start, bytes, size_bytes, NULL, err);
    arena_free(scratch);
    return ok;
}

static void free_from(cl_program program, int first)
{
    while (program->globals.count > first) {
        const ProgramGlobal *global = &program->globals.at[--program->globals.count];
        buffer_free(global->queue, global->buffer);
    }
}

DevPtr globals_address(void *program, Queue *queue, const char *name, Error *err)
{
    cl_program p = program;
    LIST_FOR (global, p->globals)
        if (global->queue == queue && !strcmp(global->name, name))
            return global->buffer->span.start;
    bool is_channel = !strncmp(name, CHANNEL_GLOBAL, strlen(CHANNEL_GLOBAL));
    json_t *description = is_channel
                              ? find_description(p, "channels", name + strlen(CHANNEL_GLOBAL))
                              : find_description(p, "variables", name);
    if (!description) return error_set(err, "no file of the program defines '%s'", name);

    size_t size_bytes = number_in(description, "size_bytes");
    size_t count = is_channel ? number_in(description, "count") : 1;
    ProgramGlobal global = {arena_strdup(p->object.arena, name), queue,
                            globals_zeroed_buffer(queue, count * size_bytes, err), size_bytes};
    if (!global.buffer) return 0;

    /* It is listed first, since variables may point to each other. If it fails, so do those that
     * were made for it. */
    int earlier = p->globals.count;
    LIST_PUSH(p->object.arena, p->globals, global);
    if (initialise(p, &global, description, err)) return global.buffer->span.start;
    free_from(p, earlier);
    return 0;
}

size_t globals_variable_bytes(cl_program program)
{
    json_t *all = program->built ? json_object_get(program->built->json, "variables") : NULL;
    size_t size_bytes = 0;
    for (size_t i = 0; i < json_array_size(all); i++)
        size_bytes += number_in(json_array_get(all, i), "size_bytes");
    return size_bytes;
}

void globals_close(cl_program program)
{
    free_from(program, 0);
}
