/* Replaces each device construct by calls to the runtime; see abi.h. */
#include "front/openmp/host/host.h"

#include <inttypes.h>
#include <string.h>

/* ---- use_device_ptr and use_device_addr ---- */

/* C has no references, so a variable that use_device_addr redirects is spelled as a dereferenced
 * pointer. */
static const char *device_spelling(Host *h, const Directive *d, Variable variable)
{
    return arena_printf(h->arena, "(*__troika_at%d_%s)", d->number, variable.name);
}

static bool uses_device_address(const Clause *clause)
{
    return clause->kind == CLAUSE_USE_DEVICE_PTR || clause->kind == CLAUSE_USE_DEVICE_ADDR;
}

static bool moves_pointer(const Clause *clause, const ListItem *item, Variable variable)
{
    return variable.type->kind == CTYPE_POINTER &&
           (clause->kind == CLAUSE_USE_DEVICE_PTR || item->sections.count);
}

static bool is_respelled(Host *h, const Clause *clause, const ListItem *item, Variable variable)
{
    if (h->source->unit.is_cxx) return !variable.decl || !variable.decl->is_local;
    return !moves_pointer(clause, item, variable);
}

/* Replaces the variable's uses. A region's own text is handled by region_copy.c, and clauses by
 * as_seen_from(). */
static void respell(Host *h, Node *tree, Variable variable, const char *text)
{
    if (!tree) return;
    if (tree->kind == NODE_PROBE) {
        if (!(source_directive(h->source, tree)->leaves & LEAF_TARGET))
            respell(h, ast_kid(tree, 0), variable, text);
    } else if (variable_of(&h->source->unit, tree).key == variable.key) {
        host_replace_node(h, tree, text);
    } else {
        LIST_FOR (kid, tree->kids) respell(h, *kid, variable, text);
    }
}

/* The text of an expression in a construct's clause, with variables respelled as the enclosing
 * constructs require. */
static const char *as_seen_from(Host *h, const Offload *o, const char *text)
{
    for (int i = o->directive->number - 1; i >= 0; i--) {
        const Directive *d = h->source->directives.at[i];
        if (!(d->leaves & LEAF_DATA) || !d->instances.count) continue;
        Node *probe = d->instances.at[0];
        LIST_FOR (clause, d->clauses)
            LIST_FOR (item, clause->items) {
                if (!uses_device_address(clause) || probe->end < o->probe->end) continue;
                Variable variable = variable_of(&h->source->unit, ast_kid(probe, item->base.kid));
                if (is_respelled(h, clause, item, variable))
                    text = token_replace_name(h->arena, text, variable.text,
                                              device_spelling(h, d, variable));
            }
    }
    return text;
}

static void use_device_address(Host *h, const Offload *o, const Clause *clause,
                               const ListItem *item, Text *before, Text *after)
{
    const Directive *d = o->directive;
    Variable variable = variable_of(&h->source->unit, ast_kid(o->probe, item->base.kid));
    const char *type = arena_printf(h->arena, "__typeof__(%s)", variable.text);
    const char *spelling = device_spelling(h, d, variable);
    const char *original = as_seen_from(h, o, variable.text);
    bool is_pointer = moves_pointer(clause, item, variable);
    const char *base = arena_printf(h->arena, "(char*)%s(%s)", is_pointer ? "" : "&", original);

    /* A section is looked up by its own first element, since it may have been mapped through
     * another base. */
    const char *lower = item->sections.count ? item->sections.at[0].lower.text : NULL;
    const char *offset = lower ? arena_printf(h->arena, "(long)(%s)*(long)sizeof*(%s)",
                                              as_seen_from(h, o, lower), original)
                               : "0";
    const char *found =
        arena_printf(h->arena, "(void*)((char*)troika_device_address(__troika_device%d,%s+%s)-%s)",
                     d->number, base, offset, offset);
    if (is_pointer)
        text_printf(before, "{%s __troika_own=(%s)%s,%s=&__troika_own;", type, type, found,
                    spelling);
    else
        text_printf(before, "{%s%s=(%s*)%s;", type, spelling, type, found);
    if (is_respelled(h, clause, item, variable))
        respell(h, ast_kid(o->probe, 0), variable, spelling);
    else
        text_printf(before, "%s%s %s=%s;", type, is_pointer ? "" : "&", variable.name, spelling);
    text_printf(after, "}");
}

/* ---- The arguments of the calls ---- */

static const char *device_of(Host *h, const Directive *d)
{
    const Clause *device = directive_clause(d, CLAUSE_DEVICE),
                 *condition = directive_condition(d, "target");
    const char *number = device ? device->value.text : "TROIKA_DEFAULT_DEVICE";
    if (!condition) return arena_printf(h->arena, "(int)(%s)", number);
    return arena_printf(h->arena, "(%s)?(int)(%s):(int)TROIKA_HOST", condition->value.text, number);
}

static const char *data_of(Host *h, const Offload *o, const Item *item)
{
    const char *data =
        arena_printf(h->arena, "(void*)%s,(void*)%s,(unsigned long)(%s),(void*)%s", item->base,
                     item->begin, item->size_bytes, item->pointer ? item->pointer : "0");
    return as_seen_from(h, o, data);
}

/* Scalars are copied, so that the host compiler need not keep the user's variables in memory. */
static void declare_data(Host *h, const Offload *o, Text *code)
{
    int number = o->directive->number;
    LIST_FOR (item, o->items) {
        const char *text = item->variable.text;
        if (item->fixed.kind == TROIKA_VALUE)
            text_printf(code, "__typeof__(%s) __troika_value%d=%s;", text,
                        (int)(item - o->items.at), as_seen_from(h, o, text));
    }
    text_printf(code, "TroikaData __troika_data%d[]={", number);
    LIST_FOR (item, o->items) {
        if (item->fixed.kind == TROIKA_VALUE)
            text_printf(code, "{(void*)&__troika_value%d,0,0,0},", (int)(item - o->items.at));
        else
            text_printf(code, "{%s},", data_of(h, o, item));
    }
    text_printf(code, "%s};", o->items.count ? "" : "{0,0,0,0}");
}

/* For the check: compares each mapped length with the object's size. The host compiler drops the
 * comparison where it does not know the object. */
static void compare_lengths(Host *h, const Offload *o, const char *description, Text *code)
{
    LIST_FOR (item, o->items) {
        if (item->fixed.kind != TROIKA_MAP || !(item->fixed.flags & (TROIKA_TO | TROIKA_FROM)) ||
            starts_with(item->size_bytes, "sizeof"))
            continue;
        int index = (int)(item - o->items.at);
        const char *data =
            arena_printf(h->arena, "__troika_data%d[%d]", o->directive->number, index);
        text_printf(code, "__troika_compare_length(&%s->construct,%d,%s.begin,%s.size_bytes);",
                    description, index, data, data);
    }
}

static void declare_aliases(Host *h, const Offload *o)
{
    LIST_FOR (alias, o->aliases) {
        const char *variable = alias->variable->name;
        bool is_declared = false;
        LIST_FOR (name, h->aliases) is_declared |= !strcmp(*name, alias->name);
        if (is_declared) continue;
        LIST_PUSH(h->arena, h->aliases, alias->name);
        host_follow_directive(h, alias->mapper,
                              arena_printf(h->arena, "%s__typeof__(%s)*const %s=&%s;",
                                           alias->variable->is_static ? "static " : "", variable,
                                           alias->name, variable));
    }
}

/* Mapping takes a variable's address, which C forbids for a `register` variable. The keyword has no
 * other effect, so it is removed. */
static void drop_register(Host *h, const Decl *variable)
{
    if (!variable || clang_Cursor_getStorageClass(variable->cursor) != CX_SC_Register) return;
    const char *text = h->source->unit.text, *end = text + cursor_end(variable->cursor);
    Span t = token_next(text + cursor_begin(variable->cursor));
    while (t.begin < end && !span_is(t, "register")) t = token_next(t.end);
    if (t.begin < end)
        host_replace_node(h, &(Node){.begin = (int)(t.begin - text), .end = (int)(t.end - text)},
                          "");
}

static void add_repeated(Host *h, const Offload *o, const char *list, Text *code)
{
    LIST_FOR (item, o->repeated) {
        text_printf(code, "%stroika_list_add(%s,%d,%s);", as_seen_from(h, o, item->loops), list,
                    o->items.count + (int)(item - o->repeated.at), data_of(h, o, item));
        for (const char *loop = item->loops; (loop = strstr(loop, "{long __troika_i")); loop++)
            text_printf(code, "}");
    }
}

/* Returns the arguments of a call that moves data. Repeated items follow the others in the
 * description, and are expanded into a list when the construct runs. `cleanup` frees that list, and
 * stays empty if there is none. */
static const char *list_items(Host *h, Offloads instances, const char *description, Text *code,
                              Text *cleanup)
{
    int number = instances.at[0]->directive->number;
    const char *list = arena_printf(h->arena, "__troika_list%d", number);
    Text added = {.arena = h->arena};
    for (int i = 0; i < instances.count; i++) {
        if (!instances.at[i]->repeated.count) continue;
        text_printf(&added, "if(__troika_instance%d==%d){", number, i);
        add_repeated(h, instances.at[i], list, &added);
        text_printf(&added, "}");
    }
    if (!added.length)
        return arena_printf(h->arena, "&%s->construct,__troika_device%d,__troika_data%d",
                            description, number, number);
    text_printf(code, "TroikaList*%s=troika_list_new(&%s->construct,__troika_data%d);%s", list,
                description, number, text_string(&added));
    text_printf(cleanup, "troika_list_free(%s);", list);
    return arena_printf(h->arena, "&%s->construct,__troika_device%d,%s->data", list, number, list);
}

/* A construct finishes before its thread continues, which `nowait` allows. So it only has to wait
 * for the tasks that it depends on, as an undeferred task does. */
static void join_tasks(const Directive *d, Text *code)
{
    bool reduces = directive_clause(d, CLAUSE_TASK_REDUCTION);
    if (!reduces && !directive_clause(d, CLAUSE_DEPEND)) return;
    text_printf(code, "\n#pragma omp task if(0) default(shared)");
    LIST_FOR (clause, d->clauses)
        if (clause->kind == CLAUSE_DEPEND || clause->kind == CLAUSE_TASK_REDUCTION)
            text_printf(code, " %s", clause->text);
    text_printf(code, "\n%s", reduces ? "" : "{}");
}

/* ---- Constructs ---- */

static void call_target(Host *h, const Offload *o, const char *region, bool is_template,
                        Text *before, Text *after)
{
    int number = o->directive->number;
    if (o->compare) text_printf(before, "%s->compare=%s;", region, o->compare);
    text_printf(before,
                "{void**__troika_parameters=troika_target(%s,__troika_device%d,__troika_data%d);"
                "for(;__troika_parameters;__troika_parameters=troika_next(__troika_parameters)){",
                region, number, number);
    host_copy_region(h, o, is_template, before, after);
    text_printf(after, "}}");
}

bool host_can_share_text(const Offload *a, const Offload *b)
{
    if (a->items.count != b->items.count || a->needs_threads != b->needs_threads) return false;
    for (const Item *x = a->items.at, *y = b->items.at; x < a->items.at + a->items.count; x++, y++)
        if (strcmp(x->fixed.name, y->fixed.name) != 0 || x->passing != y->passing ||
            (x->fixed.kind == TROIKA_VALUE) != (y->fixed.kind == TROIKA_VALUE) ||
            (x->fixed.flags ^ y->fixed.flags) & TROIKA_PARAMETER)
            return false;
    return true;
}

bool host_rewrite_construct(Host *h, Offloads instances, Error *err)
{
    const Offload *o = instances.at[0];
    const Directive *d = o->directive;
    bool is_template = instances.count > 1;
    Text layouts = {.arena = h->arena};
    const char *instance = host_choose_instance(h, instances, &layouts);
    if (!instance)
        return error_at(err, d->place,
                        "the instances of this template differ only in parameters or local types "
                        "that have no name, so their kernels cannot be told apart; name them");
    LIST_FOR (each, instances) declare_aliases(h, *each);
    LIST_FOR (item, o->items) drop_register(h, item->variable.decl);
    const char *description = host_describe(h, instances);
    Text before = {.arena = h->arena}, after = {.arena = h->arena}, cleanup = {.arena = h->arena};
    text_printf(&before, "{");
    join_tasks(d, &before);
    text_printf(&before, "{%sint __troika_device%d=%s,__troika_instance%d=%s;",
                text_string(&layouts), d->number, device_of(h, d), d->number, instance);
    declare_data(h, o, &before);
    const char *arguments = list_items(h, instances, description, &before, &cleanup);
    compare_lengths(h, o, description, &before);

    bool encloses = d->leaves & LEAF_DATA || (d->leaves & LEAF_TARGET && cleanup.length);
    if (encloses || d->leaves & LEAF_ENTER)
        text_printf(&before, "__troika_device%d=troika_enter_data(%s);", d->number, arguments);
    if (d->leaves & LEAF_UPDATE) text_printf(&before, "troika_update(%s);", arguments);
    if (d->leaves & LEAF_TARGET) call_target(h, o, description, is_template, &before, &after);
    LIST_FOR (clause, d->clauses)
        LIST_FOR (item, clause->items)
            if (uses_device_address(clause))
                use_device_address(h, o, clause, item, &before, &after);
    if (encloses || d->leaves & LEAF_EXIT) text_printf(&after, "troika_exit_data(%s);", arguments);
    text_printf(&after, "%s}}", text_string(&cleanup));

    if (d->stands_alone)
        text_printf(&before, "%s", text_string(&after));
    else
        host_append(h, o->probe, text_string(&after));
    host_replace_directive(h, d, text_string(&before));
    return true;
}
