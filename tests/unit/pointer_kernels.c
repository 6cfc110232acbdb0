/* The kernel logs the address at each site. Objects lie far apart in the interpreter's memory, so
 * an address tells its object. It also tells the way that it came: the kernel adds one large offset
 * to each pointer that comes out of memory or an integer, and another to each call's result. */
#include "pointer_kernels.h"

#include "base/text.h"
#include "ir/text.h"
#include "ir/tree.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { VARIABLES = 4, STATEMENTS = 12, MOST_STEPS = 40, LEAST_RUNS = 20, MOST_RUNS = 50000 };
enum { HIDDEN_BIT = 12, RETURNED_BIT = 24, OFFSET_BITS = 36 };
enum { LOG_WORDS = 1024, ARG_SCRIPT = 3, ARG_STEPS, ARG_LOG };

/* The constant is 1 << OFFSET_BITS. */
const char *const target_texts[TARGET_COUNT] = {"a", "b",   "c",     "s",
                                                "t", "tab", "0:ptr", "68719476736:ptr"};

/* ---- Writing a kernel ---- */

typedef struct Writer {
    PointerKernel *k;
    bool accesses, hides;
    bool is_in_kernel;
    int next_bit; /* of the variable `bits`, which decides the selections of one statement */
    Text functions;
    int function_count;
} Writer;

static int below(PointerKernel *k, int bound)
{
    return (int)(unit_random(&k->seed) % (uint64_t)bound);
}

static const char *coin(Writer *w)
{
    return arena_printf(arena, "(bits & %d) != 0", 1 << w->next_bit++);
}

static const char *offset_by(const char *pointer, int bit)
{
    return arena_printf(arena, "index(%s, %d, 1)", pointer, 1 << bit);
}

static const char *target(Writer *w)
{
    return target_texts[below(w->k, w->accesses ? TARGET_TABLE : TARGET_COUNT)];
}

static const char *leaf(Writer *w)
{
    if (!w->is_in_kernel) return below(w->k, 2) ? "x" : "y";
    return below(w->k, 3) ? arena_printf(arena, "p%d", below(w->k, VARIABLES)) : target(w);
}

static const char *pointer(Writer *w, int depth)
{
    int form = depth ? below(w->k, w->hides ? 13 : 10) : 0;
    if (form < 5) return leaf(w);
    if (form == 10) return offset_by("cell[]:ptr", HIDDEN_BIT);
    const char *inner = pointer(w, depth - 1);
    if (form == 5) return offset_by(inner, 0);
    if (form == 6) return arena_printf(arena, "ptr(ptr.global(%s))", inner);
    if (form < 10) {
        const char *other = pointer(w, depth - 1);
        return arena_printf(arena, "select(%s, %s, %s)", coin(w), inner, other);
    }
    const char *number = arena_printf(arena, form == 11 ? "u64(%s)" : "bitcast(u64, %s)", inner);
    return offset_by(arena_printf(arena, "ptr(%s + 1)", number), HIDDEN_BIT);
}

static const char *site(Writer *w)
{
    int number = w->k->sites.count, access = w->accesses ? below(w->k, 7) : -1;
    const char *start = arena_printf(arena, "index(site%d, -i64(u64(site%d) & %" PRId64 "), 1)",
                                     number, number, (INT64_C(1) << OFFSET_BITS) - 1);
    Site made = {.is_in_kernel = w->is_in_kernel};
    const char *use = "";
    if (access >= 0 && access < 3) {
        made.reads = true;
        use = arena_printf(arena, "let read%d = %s[]:i64", number, start);
    } else if (access >= 3 && access < 6) {
        made.writes = true;
        use = arena_printf(arena, "%s[]:i64 = 1", start);
    } else if (access == 6) {
        made.reads = made.writes = true;
        use = arena_printf(arena, "atomic was%d = %s[]:i64 -> was%d + 1", number, start, number);
    }
    LIST_PUSH(arena, w->k->sites, made);
    return arena_printf(arena, "let site%d: ptr = %s\ncall record(log, %d, site%d)\n%s", number,
                        pointer(w, w->is_in_kernel ? 2 : 1), TARGET_NULL + number, number, use);
}

static const char *call(Writer *w, const char *callee, int depth)
{
    const char *x = pointer(w, depth), *y = pointer(w, depth);
    return arena_printf(arena, "call %s(%s, %s, cell, log, bits >> 8)", callee, x, y);
}

/* The analysis merges the calls of a function, so each that returns a pointer gets one caller. */
static const char *new_function(Writer *w)
{
    const char *name = arena_printf(arena, "f%d", w->function_count++);
    w->is_in_kernel = false;
    text_printf(&w->functions,
                "func %s(x: ptr, y: ptr, cell: ptr, log: ptr<u64>, bits: i64) -> ptr {\n%s\n", name,
                site(w));
    if (below(w->k, 2)) {
        const char *again = call(w, name, 1);
        text_printf(&w->functions, "if %s { let r = %s; return r }\n", coin(w), again);
    }
    text_printf(&w->functions, "return %s\n}\n", pointer(w, 2));
    w->is_in_kernel = true;
    w->next_bit = 0;
    return name;
}

static const char *statement(Writer *w)
{
    int form = below(w->k, w->hides ? 12 : 10), var = below(w->k, VARIABLES);
    w->next_bit = 0;
    if (form < 5) return arena_printf(arena, "p%d = %s", var, pointer(w, 2));
    if (form < 8) return site(w);
    if (form == 8) return call(w, "shared", 1);
    if (form == 9)
        return arena_printf(arena, "let r = %s\np%d = %s", call(w, new_function(w), 2), var,
                            offset_by("r", RETURNED_BIT));
    if (form == 10) return arena_printf(arena, "cell[]:ptr = %s", pointer(w, 2));
    return arena_printf(arena, "atomic old = cell[]:ptr -> %s\np%d = %s", leaf(w), var,
                        offset_by("old", HIDDEN_BIT));
}

static const char *write_kernel(PointerKernel *k, bool accesses)
{
    static const char *const frames[][2] = {{"", ""},
                                            {"block once { loop {\n", "\nexit once } }"},
                                            {"if steps < 0 { } else {\n", "\n}"}};
    Writer w = {k, accesses, below(k, 2), true, .functions = {arena}};
    Text text = {arena};
    text_printf(&text,
                IR_TEXT_HEADER "table tab: i64 = [0]\n"
                               "kernel k(a: ptr, b: ptr, c: ptr, script: ptr<i64>, steps: i64, "
                               "log: ptr<u64>) {\n"
                               "array s: i64[1]; array t: i64[1]; array cell: ptr[1]\n"
                               "s[0] = 0; t[0] = 0; cell[0] = %s\n",
                target(&w));
    for (int i = 0; i < TARGET_NULL; i++)
        text_printf(&text, "call record(log, %d, %s)\n", i, target_texts[i]);
    for (int i = 0; i < VARIABLES; i++) text_printf(&text, "var p%d: ptr = %s\n", i, target(&w));
    text_printf(&text, "for step in 0 .. steps {\nlet bits = script[step] / %d\n", STATEMENTS);
    for (int i = 0; i < STATEMENTS; i++) {
        const char *const *frame = frames[below(k, COUNT_OF(frames))];
        const char *code = i == 0 ? site(&w) : i == 1 ? call(&w, "shared", 0) : statement(&w);
        text_printf(&text, "if script[step] %% %d == %d {\n%s%s%s\n}\n", STATEMENTS, i, frame[0],
                    code, frame[1]);
    }
    w.is_in_kernel = false;
    w.next_bit = 0;
    text_printf(
        &text,
        "}\n}\n%sfunc shared(x: ptr, y: ptr, cell: ptr, log: ptr<u64>, bits: i64) {\n%s\n}\n"
        "func record(log: ptr<u64>, what: i64, p: ptr) {\n"
        "let n = i64(log[0]); log[0] = u64(n + 2); log[n + 1] = u64(what); "
        "log[n + 2] = u64(p)\n}\n",
        text_string(&w.functions), site(&w));
    return text_string(&text);
}

/* ---- Running it ---- */

PointerKernel *pointer_kernel_open(uint64_t seed, bool accesses)
{
    PointerKernel *k = NEW(arena, PointerKernel);
    k->seed = seed;
    k->text = write_kernel(k, accesses);
    k->module = ir_parse(arena, "pointers", k->text, &err);
    if (!k->module) fail_msg("%s in:\n%s", err.message, k->text);
    IrNodes lets = {0};
    LIST_FOR (func, k->module->funcs) ir_collect(arena, (*func)->body, IR_LET, &lets);
    LIST_FOR (let, lets)
        if (strncmp((*let)->var->name, "site", 4) == 0)
            k->sites.at[strtol((*let)->var->name + 4, NULL, 10)].let = *let;

    k->memory = ir_memory_new();
    assert_ok(k->code = ir_code_new(k->module, k->memory, &err));
    for (int i = 0; i < COUNT_OF(k->args); i++) {
        if (i == ARG_STEPS) continue;
        uint64_t zeroes[LOG_WORDS] = {0}, *address = &k->args[i].value.u;
        assert_ok(ir_memory_alloc(k->memory, sizeof zeroes, address, &err));
        assert_ok(ir_memory_write(k->memory, *address, zeroes, sizeof zeroes, &err));
    }
    return k;
}

void pointer_kernel_close(PointerKernel *k)
{
    ir_code_free(k->code);
    ir_memory_free(k->memory);
}

static void note_address(Site *at, const uint64_t *starts, uint64_t address)
{
    Target found = 0;
    while (found < TARGET_COUNT && (address - starts[found]) >> OFFSET_BITS) found++;
    assert_true(found < TARGET_COUNT);
    uint64_t offset = address - starts[found];
    bool was_returned = offset >> RETURNED_BIT;
    bool was_hidden = offset % (1 << RETURNED_BIT) >> HIDDEN_BIT;
    *(was_hidden ? &at->hidden : was_returned ? &at->returned : &at->direct) |= 1U << found;
}

static void run_once(PointerKernel *k)
{
    uint64_t script[MOST_STEPS], log[LOG_WORDS] = {0}, log_address = k->args[ARG_LOG].value.u;
    for (int i = 0; i < MOST_STEPS; i++) script[i] = unit_random(&k->seed) >> 1;
    k->args[ARG_STEPS].value.i = 1 + below(k, MOST_STEPS);
    assert_ok(ir_memory_write(k->memory, k->args[ARG_SCRIPT].value.u, script, sizeof script, &err));
    assert_ok(ir_memory_write(k->memory, log_address, log, sizeof *log, &err));
    if (!ir_interpret(k->code, k->module->funcs.at[0], k->args, &err))
        fail_msg("%s in:\n%s", err.message, k->text);
    assert_ok(ir_memory_read(k->memory, log, log_address, sizeof *log, &err));
    assert_ok(ir_memory_read(k->memory, log, log_address, (log[0] + 1) * sizeof *log, &err));

    /* The log starts with the objects' own addresses. The sites are numbered after those. */
    uint64_t starts[TARGET_COUNT] = {[TARGET_CONSTANT] = UINT64_C(1) << OFFSET_BITS};
    for (uint64_t i = 1; i < log[0]; i += 2) {
        if (log[i] < TARGET_NULL)
            starts[log[i]] = log[i + 1];
        else
            note_address(&k->sites.at[log[i] - TARGET_NULL], starts, log[i + 1]);
    }
}

void pointer_kernel_run_until(PointerKernel *k, bool (*matches)(const PointerKernel *, void *),
                              void *context)
{
    for (int runs = 1; runs <= MOST_RUNS; runs++) {
        run_once(k);
        if (runs >= LEAST_RUNS && matches(k, context)) return;
    }
    fputs(k->text, stderr);
    fail_msg("no run of this kernel does all that the analysis claims");
}
