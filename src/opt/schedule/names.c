/* Loops are named after their counters, and accesses after the arrays that they point into. */
#include "opt/schedule/names.h"

#include <string.h>

IrNode *schedule_find_loop(IrNode *nest, const char *name)
{
    if (nest->op == IR_FOR && strcmp(nest->var->name, name) == 0) return nest;
    LIST_FOR (kid, nest->kids) {
        IrNode *found = ir_is_statement(*kid) ? schedule_find_loop(*kid, name) : NULL;
        if (found) return found;
    }
    return NULL;
}

static IrNodes all_loops(Opt *o, IrNode *nest)
{
    IrNodes loops = {0};
    ir_collect(o->arena, nest, IR_FOR, &loops);
    return loops;
}

Strings schedule_loop_names(Opt *o, IrNode *nest)
{
    IrNodes loops = all_loops(o, nest);
    Strings names = {0};
    LIST_FOR (loop, loops) LIST_PUSH(o->arena, names, (*loop)->var->name);
    return names;
}

/* Replaces the characters that mean something in a schedule: white space and '#' end a word, and
 * the others are kept for derived names such as i.1, i' and B:2. */
static const char *plain_name(Opt *o, const char *name)
{
    char *plain = arena_strdup(o->arena, *name ? name : "loop");
    for (char *c = plain; (c = strpbrk(c, " \t\r\n#.':"));) *c = '_';
    return plain;
}

void schedule_name_loops(Opt *o, IrNode *nest)
{
    IrNodes loops = all_loops(o, nest);
    LIST_FOR (loop, loops) (*loop)->var->name = plain_name(o, (*loop)->var->name);
    LIST_FOR (loop, loops) {
        const char *name = (*loop)->var->name;
        for (int n = 2; schedule_find_loop(nest, (*loop)->var->name) != *loop; n++)
            (*loop)->var->name = arena_printf(o->arena, "%s_%d", name, n);
    }
}

void schedule_name_copies(Opt *o, IrNode *nest)
{
    IrNodes loops = all_loops(o, nest);
    LIST_FOR (loop, loops)
        while (schedule_find_loop(nest, (*loop)->var->name) != *loop)
            (*loop)->var->name = arena_printf(o->arena, "%s'", (*loop)->var->name);
}

bool schedule_is_loop_or_copy(const char *name, const char *original)
{
    size_t length = strlen(original);
    return strncmp(name, original, length) == 0 && !name[length + strspn(name + length, "'")];
}

static const char *array_name(Opt *o, const IrNode *access)
{
    const IrVar *origin = effect_origin(ir_kid(access, 0));
    return plain_name(o, origin ? origin->name : "unknown");
}

const char *schedule_access_name(Opt *o, IrNode *scope, const IrNode *access)
{
    IrNodes accesses = {0};
    opt_accesses(o, scope, &accesses);
    const char *name = array_name(o, access);
    int nth = 1;
    for (IrNode **earlier = accesses.at; *earlier != access; earlier++)
        nth += strcmp(array_name(o, *earlier), name) == 0;
    return nth == 1 ? name : arena_printf(o->arena, "%s:%d", name, nth);
}

IrNode *schedule_find_access(Opt *o, IrNode *scope, const char *name)
{
    IrNodes accesses = {0};
    opt_accesses(o, scope, &accesses);
    LIST_FOR (access, accesses)
        if (strcmp(schedule_access_name(o, scope, *access), name) == 0) return *access;
    return NULL;
}
