/* Makes the host compiler confirm what clang saw at a construct: which instance of a template it is
 * in, and how the variables are laid out. If the two disagree, the host compiler stops with an
 * error. include/troika/templates.h has the host's side. */
#include "front/openmp/host/host.h"

#include <inttypes.h>
#include <string.h>

/* ---- Layouts ---- */

/* Compares the offset of each member that the host's code can name. The members of a closure have
 * no names; their order is fixed by its capture list. */
static void compare_members(Host *h, Text *test, const char *object, const char *path,
                            int64_t offset_bytes, CType *record)
{
    Unit *unit = &h->source->unit;
    if (ctype_is_closure(unit, record)) return;
    Fields fields = ctype_fields(unit, record);
    LIST_FOR (field, fields) {
        enum CX_CXXAccessSpecifier access = clang_getCXXAccessSpecifier(field->cursor);
        if (field->width_bits || field->is_reference || access == CX_CXXPrivate ||
            access == CX_CXXProtected)
            continue;
        int64_t at = offset_bytes + field->offset_bits / 8;
        const char *inner = path;
        if (span_is_identifier(span_of(field->name))) {
            inner = arena_printf(h->arena, "%s%s%s", path, *path ? "." : "", field->name);
            if (at != offset_bytes)
                text_printf(test, "&&__builtin_offsetof(__typeof__(%s),%s)==%" PRId64, object,
                            inner, at);
        }
        CType *type = field->type;
        for (; type->kind == CTYPE_ARRAY; type = type->element)
            inner = arena_printf(h->arena, "%s[0]", inner);
        compare_members(h, test, object, inner, at, type);
    }
}

/* libclang parses text that was preprocessed for another compiler, and may silently get a type
 * wrong. `object` is an expression of the item's type; for a pointer, its target is compared. */
static void assert_layout(Host *h, Text *code, const Offload *o, const Item *item,
                          const char *object)
{
    bool is_cxx = h->source->unit.is_cxx;
    CType *type = item->variable.type;
    if (type->kind == CTYPE_POINTER) {
        type = type->element;
        object = arena_printf(h->arena, "(*%s)", object);
    }
    if (type->size_bytes < 0 || type->kind == CTYPE_VOID) return;
    Text test = {.arena = h->arena};
    text_printf(&test, "sizeof(%s)==%" PRId64, object, type->size_bytes);
    for (; type->kind == CTYPE_ARRAY; type = type->element)
        object = arena_printf(h->arena, "%s[0]", object);
    if (!is_cxx && type->kind == CTYPE_RECORD &&
        cursor_offset(clang_getTypeDeclaration(type->source)) > o->probe->begin)
        return; /* it is still incomplete */
    compare_members(h, &test, object, "", 0, type);
    if (is_cxx && host_is_before_cxx11(h))
        text_printf(code, "typedef char __troika_compilers_differ_on_the_layout_%d[%s?1:-1];",
                    (int)(item - o->items.at), text_string(&test));
    else
        text_printf(code,
                    "%s(%s,\"the host compiler and clang, which compiles device code, lay out `%s` "
                    "differently; use a type that both lay out alike, or make clang the host "
                    "compiler with %s\");",
                    is_cxx ? "static_assert" : "_Static_assert", text_string(&test),
                    item->variable.name, is_cxx ? "TROIKA_CXX" : "TROIKA_CC");
}

/* Whether the item is a variable whose type can be compared in every instance. */
static bool is_compared(Offloads instances, int index)
{
    LIST_FOR (o, instances) {
        const Item *item = &(*o)->items.at[index];
        if (!item->is_variable || !item->variable.key ||
            ctype_has_variable_length(item->variable.type))
            return false;
    }
    const Item *items = instances.at[0]->items.at;
    for (int i = 0; i < index; i++)
        if (items[i].variable.key == items[index].variable.key) return false;
    return true;
}

/* ---- Instances ---- */

/* The start of a call that gives an instance's number. The types of variables may follow. */
static const char *instance_query(Host *h, const Directive *d)
{
    Text text = {.arena = h->arena};
    text_printf(&text, "::__troika_instance_of<%d,__troika_parts<0", d->number);
    LIST_FOR (key, d->keys) text_printf(&text, ",__typeof__(*%s)", key->text);
    text_printf(&text, "> ");
    return text_string(&text);
}

/* If clang has rejected some of the user's code, that is the likely cause of a missing instance. */
static void explain_missing_instances(Host *h, const Directive *d)
{
    Unit *unit = &h->source->unit;
    if (!d->keys.count || host_is_before_cxx11(h)) return;
    LIST_FOR (error, unit->errors) {
        if (!error->place.file || error->is_in_system_header) continue;
        const char *message = arena_printf(
            h->arena,
            "this instance of a device construct has no kernel, probably because clang, which "
            "compiles device code, rejects %s:%d: %s",
            error->place.file, error->place.line, error->message);
        text_printf(&h->end,
                    "template<unsigned long long __id,class...__T>struct __troika_instance<%d,__id,"
                    "__T...>{static_assert(__id!=__id,%s);enum{number};};\n",
                    d->number, host_quoted(h, message));
        return;
    }
}

static void define_instance(Host *h, Offloads instances, int number, uint64_t id)
{
    const Offload *o = instances.at[number];
    Text parameters = {.arena = h->arena}, arguments = {.arena = h->arena};
    Text body = {.arena = h->arena};
    for (int i = 0; i < o->items.count; i++) {
        if (!is_compared(instances, i)) continue;
        text_printf(&parameters, "%sclass __T%d", parameters.length ? "," : "", i);
        text_printf(&arguments, ",__T%d", i);
        assert_layout(h, &body, o, &o->items.at[i], arena_printf(h->arena, "(*(__T%d*)0)", i));
    }
    text_printf(&h->end, "# %d %s 3\n", o->directive->place.line,
                host_quoted(h, o->directive->place.file));
    text_printf(&h->end,
                "template<%s>struct __troika_instance<%d,%" PRIu64 "ULL%s>{enum{number=%d};%s};\n",
                text_string(&parameters), o->directive->number, id, text_string(&arguments), number,
                text_string(&body));
    text_printf(&h->end, "# 1 \"<troika>\" 3\n");
}

static bool define_instances(Host *h, Offloads instances)
{
    uint64_t *ids = NEW_ARRAY(h->arena, uint64_t, instances.count);
    for (int i = 0; i < instances.count; i++) {
        ids[i] = host_keys_id(h, instances.at[i]);
        for (int earlier = 0; earlier < i; earlier++)
            if (ids[earlier] == ids[i]) return false;
        define_instance(h, instances, i, ids[i]);
    }
    return true;
}

const char *host_choose_instance(Host *h, Offloads instances, Text *code)
{
    const Offload *o = instances.at[0];
    Text types = {.arena = h->arena};
    for (int i = 0; i < o->items.count; i++) {
        const Item *item = &o->items.at[i];
        if (!is_compared(instances, i)) continue;
        text_printf(&types, ",__typeof__(%s)", item->variable.text);
        if (!h->source->unit.is_cxx) assert_layout(h, code, o, item, item->variable.text);
    }
    if (!h->source->unit.is_cxx) return "0";
    if (!define_instances(h, instances)) return NULL;
    explain_missing_instances(h, o->directive);
    return arena_printf(h->arena, "%s%s>()", instance_query(h, o->directive), text_string(&types));
}

const char *host_forbid_instances(Host *h, const Directive *d)
{
    explain_missing_instances(h, d);
    return arena_printf(h->arena, "if(%s>());else%s", instance_query(h, d),
                        d->stands_alone ? ";" : "");
}
