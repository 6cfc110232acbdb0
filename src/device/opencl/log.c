/* The log is u64 words: a header, and then for each print its position among the messages and a
 * word for each argument. */
#include "device/opencl/log.h"

#include "ir/format.h"
#include "opt/edit.h"

#include <stdio.h>

enum {
    WORD_USED,     /* a u32 */
    WORD_TRAP,     /* 1 + a position among the messages */
    WORD_CAPACITY, /* a u32 */
    HEADER_WORDS,
    LEAST_CAPACITY_WORDS = 1 << 20,
    LONGEST_STRING_BYTES = 1 << 16
};

static IrNode *word_at(IrBuilder *b, const IrNode *log, IrNode *index)
{
    return ir_index(b, ir_clone(b, log), index, sizeof(uint64_t));
}

static IrNode *as_word(IrBuilder *b, IrNode *value)
{
    if (value->type.scalar == IR_F64) return IR_NODE(b, IR_BITCAST, ir_type(IR_U64), value);
    return ir_cast(b, ir_type(IR_U64), value);
}

static IrNode *print_record(IrBuilder *b, const IrNode *log, const IrNode *print, int position)
{
    int words = 1 + print->kids.count;
    IrVar *used = ir_var_new(b, "logged", IR_VAR_FIXED, ir_type(IR_U32));
    IrNode *claim = IR_NODE(b, IR_ATOMIC, ir_type(IR_VOID), word_at(b, log, ir_i64(b, WORD_USED)),
                            ir_binary(b, IR_ADD, ir_use(b, used), ir_number(b, used->type, words)));
    claim->var = used;
    IrNode *stores = ir_block(b, NULL);
    for (int i = 0; i < words; i++) {
        IrNode *index =
            edit_with(b, IR_ADD, ir_cast(b, ir_type(IR_I64), ir_use(b, used)), HEADER_WORDS + i);
        IrNode *value = i ? ir_clone(b, ir_kid(print, i - 1)) : ir_i64(b, position);
        ir_append(b, stores, ir_store(b, word_at(b, log, index), as_word(b, value)));
    }
    IrNode *capacity = ir_load(b, used->type, word_at(b, log, ir_i64(b, WORD_CAPACITY)));
    IrNode *fits = ir_binary(b, IR_LE, ir_use(b, used), edit_with(b, IR_SUB, capacity, words));
    return EDIT_BLOCK(b, claim, ir_if(b, fits, stores, NULL));
}

static IrNode *trap_record(IrBuilder *b, const IrNode *log, int position)
{
    IrNode *mark =
        ir_store(b, word_at(b, log, ir_i64(b, WORD_TRAP)), as_word(b, ir_i64(b, position + 1)));
    return EDIT_BLOCK(b, mark, ir_statement(b, IR_RETURN, NULL, NULL));
}

void log_rewrite(IrBuilder *b, IrNode *body, const IrNode *log, IrNodes *messages)
{
    IrNodes found = {0};
    ir_collect(b->module->arena, body, IR_PRINT, &found);
    ir_collect(b->module->arena, body, IR_TRAP, &found);
    LIST_FOR (s, found) {
        IrNode *message = edit_take(b, *s);
        b->place = message->place;
        **s = message->op == IR_TRAP ? *trap_record(b, log, messages->count)
                                     : *print_record(b, log, message, messages->count);
        LIST_PUSH(b->module->arena, *messages, message);
    }
}

static bool empty(Heap *heap, Log log, Error *err)
{
    uint64_t header[HEADER_WORDS] = {[WORD_CAPACITY] = log.capacity_words};
    return heap_copy(heap, &(Copy){COPY_IN, log.address, .host = header, sizeof header}, err);
}

bool log_open(Heap *heap, Log *log, size_t size_bytes, Error *err)
{
    size_t words = size_bytes / sizeof(uint64_t);
    if (words > INT32_MAX) return error_set(err, "the opencl device cannot hold that much output");
    Log larger = {.capacity_words =
                      words > LEAST_CAPACITY_WORDS ? (uint32_t)words : LEAST_CAPACITY_WORDS};
    if (larger.capacity_words <= log->capacity_words) return true;
    if (!heap_alloc(heap, (HEADER_WORDS + (size_t)larger.capacity_words) * sizeof(uint64_t),
                    &larger.address, err))
        return false;
    heap_release(heap, log->address);
    *log = larger;
    return empty(heap, larger, err);
}

typedef struct Reader {
    Heap *heap;
    char *string; /* room for the longest */
} Reader;

static const char *string_at(void *context, uint64_t address, size_t *size_bytes)
{
    Reader *reader = context;
    uint64_t room = heap_bytes_from(reader->heap, address);
    *size_bytes = room < LONGEST_STRING_BYTES ? room : LONGEST_STRING_BYTES;
    Copy copy = {COPY_OUT, address, .host = reader->string, *size_bytes};
    Error ignored;
    return room && heap_copy(reader->heap, &copy, &ignored) ? reader->string : NULL;
}

static bool print_records(Heap *heap, DevPtr log, uint64_t count, IrNodes messages, Error *err)
{
    Arena *arena = arena_new();
    Reader reader = {heap, arena_alloc(arena, LONGEST_STRING_BYTES)};
    Text out = {.arena = arena};
    uint64_t *words = NEW_ARRAY(arena, uint64_t, count);
    Copy copy = {COPY_OUT, log + HEADER_WORDS * sizeof *words, .host = words,
                 count * sizeof *words};
    bool ok = heap_copy(heap, &copy, err) &&
              ir_format_log(&out, words, count, messages, string_at, &reader, err);
    fwrite(text_string(&out), 1, out.length, stdout);
    arena_free(arena);
    return ok;
}

bool log_drain(Heap *heap, Log log, IrNodes messages, Error *err)
{
    uint64_t header[HEADER_WORDS];
    if (!heap_copy(heap, &(Copy){COPY_OUT, log.address, .host = header, sizeof header}, err))
        return false;
    uint64_t used = header[WORD_USED], trap = header[WORD_TRAP];
    if ((used || trap) && !empty(heap, log, err)) return false;
    if (used > log.capacity_words)
        return error_set(err,
                         "one launch printed more than the %u values that the opencl device "
                         "can hold; print less, or in CUDA raise cudaLimitPrintfFifoSize",
                         log.capacity_words);
    if (used && !print_records(heap, log.address, used, messages, err)) return false;
    if (!trap || trap > (uint64_t)messages.count) return true;
    return error_at(err, messages.at[trap - 1]->place, "%s", messages.at[trap - 1]->text);
}
