/* Asks each source for the names that the modules so far use but do not define, until none of those
 * is on offer. */
#include "runtime/programs/opencl_link.h"

#include "ir/grid.h"
#include "ir/names.h"
#include "ir/text.h"

static const char *const lists[] = {"ir", "kernels", "channels", "variables", "sources"};

typedef struct Link {
    Arena *arena;
    OpenclBuild *build;
    json_t *program;
    IrNames used, defined;
    size_t modules_read;
} Link;

json_t *opencl_link_new(void)
{
    json_t *program = json_pack("{si}", GRID_FORMAT, GRID_FORMAT_VERSION);
    for (int i = 0; i < COUNT_OF(lists); i++) json_object_set_new(program, lists[i], json_array());
    return program;
}

void opencl_link_add(json_t *program, const json_t *other)
{
    for (int i = 0; i < COUNT_OF(lists); i++)
        json_array_extend(json_object_get(program, lists[i]), json_object_get(other, lists[i]));
}

static void note(IrNames *names, const char *name)
{
    if (name) *ir_name_slot(names, name) = names;
}

/* A module that is damaged is skipped, and reported when a kernel is linked. */
static void read_new_modules(Link *k)
{
    json_t *texts = json_object_get(k->program, "ir");
    for (; k->modules_read < json_array_size(texts); k->modules_read++) {
        const char *text = json_string_value(json_array_get(texts, k->modules_read));
        Error ignored;
        IrModule *module = text ? ir_parse(k->arena, "program", text, &ignored) : NULL;
        if (!module) continue;
        LIST_FOR (func, module->funcs)
            if (!(*func)->body || (*func)->is_exported)
                note((*func)->body ? &k->defined : &k->used, (*func)->name);
        LIST_FOR (symbol, module->symbols)
            if ((*symbol)->kind == IR_VAR_GLOBAL) note(&k->used, (*symbol)->name);
    }
    json_t *variables = json_object_get(k->program, "variables");
    for (size_t i = 0; i < json_array_size(variables); i++)
        note(&k->defined, json_string_value(json_object_get(json_array_get(variables, i), "name")));
}

/* The names that the source is the first to offer. They count as defined from now on. */
static Strings take_wanted(Link *k, const json_t *source)
{
    Strings wanted = {0};
    json_t *offers = json_object_get(source, "offers");
    for (size_t i = 0; i < json_array_size(offers); i++) {
        const char *name = json_string_value(json_array_get(offers, i));
        if (!name || !ir_name_find(&k->used, name) || ir_name_find(&k->defined, name)) continue;
        note(&k->defined, name);
        LIST_PUSH(k->arena, wanted, name);
    }
    return wanted;
}

bool opencl_link_resolve(Arena *arena, OpenclBuild *build, json_t *program)
{
    Link k = {arena, build, program, {arena}, {arena}};
    json_t *sources = json_object_get(program, "sources");
    read_new_modules(&k);
    for (size_t i = 0; i < json_array_size(sources);) {
        const json_t *source = json_array_get(sources, i++);
        Strings wanted = take_wanted(&k, source);
        if (!wanted.count) continue;
        json_t *part = opencl_c_export(arena, build, source, wanted);
        if (!part) return false;
        opencl_link_add(program, part);
        json_decref(part);
        read_new_modules(&k);
        i = 0;
    }
    json_object_del(program, "sources");
    return true;
}
