/* The simulator's transport, driven from outside. */
#include "card.h"

#include "base/file.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const TransportOps *const simulator = &transport_simulator;
static const Board board = {.address_bits = 64, .latency_cycles = 20};
static Error err;

void card_require(bool ok, const char *rule)
{
    if (ok) return;
    fprintf(stderr, "the double found: %s\n", rule);
    _exit(9);
}

static Transport *transport(void)
{
    static Transport *opened;
    if (!opened) card_require(simulator->open(&board, &opened, &err), err.message);
    return opened;
}

static const char *text_of(Arena *arena, const json_t *string)
{
    card_require(json_is_string(string), "design.json lacks a name");
    return arena_strdup(arena, json_string_value(string));
}

Card card_load(const char *folder)
{
    static Arena *arena;
    if (!arena) arena = arena_new();
    json_t *json = json_load_file(arena_printf(arena, "%s/" HLS_EXPORT_FILE, folder), 0, NULL);
    HlsDesign *design = NEW(arena, HlsDesign);
    design->top = text_of(arena, json_object_get(json, "mounted"));
    design->beat_bytes = (int)json_integer_value(json_object_get(json, "port_bits")) / 8;
    design->system_verilog = json_is_true(json_object_get(json, "system_verilog"));
    const json_t *names = json_object_get(json, "sources");
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = text_of(arena, json_array_get(names, i));
        const char *text = file_read(arena, arena_printf(arena, "%s/%s", folder, name), NULL, &err);
        card_require(text, err.message);
        LIST_PUSH(arena, design->sources, (HlsSource){name, text});
    }
    json_decref(json);

    Card card = {design->top};
    LoadOptions hostile = {.seed = 5, .stall_memory = true};
    const void *compiled;
    card_require(simulator->compile(design, &compiled, &(bool){0}, &err) &&
                     simulator->load(transport(), design, compiled, hostile, &card.loaded, &err) &&
                     simulator->begin(card.loaded, (BufferNames){0}, &err),
                 err.message);
    return card;
}

uint32_t card_read(const Card *card, uint32_t offset)
{
    uint32_t value = 0;
    card_require(simulator->pause(card->loaded, &err) &&
                     simulator->read_register(card->loaded, (int)offset, &value, &err),
                 err.message);
    return value;
}

void card_write(const Card *card, uint32_t offset, uint32_t value)
{
    card_require(simulator->write_register(card->loaded, (int)offset, value, &err), err.message);
}

DevPtr card_alloc(size_t size_bytes)
{
    DevPtr address = 0;
    void *rubbish = malloc(size_bytes);
    card_require(rubbish && simulator->alloc(transport(), size_bytes, &address, &err), err.message);
    card_copy(COPY_IN, address, memset(rubbish, 0xa5, size_bytes), size_bytes);
    free(rubbish);
    return address;
}

void card_release(DevPtr address)
{
    simulator->release(transport(), address);
}

void card_copy(CopyKind kind, DevPtr address, void *host, size_t size_bytes)
{
    card_require(simulator->copy(transport(), &(Copy){kind, address, 0, host, size_bytes}, &err),
                 err.message);
}
