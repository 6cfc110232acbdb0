/* The constant data that the host's text carries: constructs, globals and the module's IR.
 *
 * It all goes after the user's code, which reaches it through functions. Unlike data, functions can
 * be declared ahead in both C and C++, and need no clause under a `default(none)`. */
#include "front/openmp/host/host.h"

#include "front/lower/linkage.h"
#include "front/openmp/device/device.h"
#include "ir/text.h"

#include <inttypes.h>
#include <string.h>

static void describe_items(Host *h, Items items)
{
    LIST_FOR (item, items)
        text_printf(&h->end, "{%s,%s,(TroikaKind)%d,%u,%u},", host_quoted(h, item->fixed.name),
                    host_quoted(h, item->fixed.layout), item->fixed.kind, item->fixed.flags,
                    item->fixed.align_bytes);
}

static void describe_instance(Host *h, const Offload *o)
{
    Place place = o->directive->place;
    text_printf(&h->end, "{static const TroikaItem items[]={");
    describe_items(h, o->items);
    describe_items(h, o->repeated);
    text_printf(&h->end, "{0}};static TroikaRegion region={{&__troika_module,%s,%d,%d,%d,items},",
                host_quoted(h, place.file), place.line, place.column, o->items.count);
    text_printf(&h->end, "%u,%s,%s,%s,%s,%s};return &region;}\n", o->flags,
                host_quoted(h, o->holder->name), host_quoted(h, o->kernel),
                host_quoted(h, o->exact_kernel), host_quoted(h, o->hardware),
                host_quoted(h, o->refusal));
}

const char *host_describe(Host *h, Offloads instances)
{
    const Directive *d = instances.at[0]->directive;
    const char *name = arena_printf(h->arena, "__troika_construct%d", d->number);
    text_printf(&h->ahead, "static TroikaRegion*%s(int);", name);
    text_printf(&h->end, "static TroikaRegion*%s(int instance){", name);
    for (int i = instances.count - 1; i >= 0; i--) {
        if (i) text_printf(&h->end, "if(instance==%d)", i);
        describe_instance(h, instances.at[i]);
    }
    text_printf(&h->end, "}\n");
    return arena_printf(h->arena, "%s(__troika_instance%d)", name, d->number);
}

/* ---- Globals ---- */

typedef struct GlobalTable {
    Text rows;
    Strings symbols;
} GlobalTable;

static void describe_global(Host *h, GlobalTable *table, const char *symbol, const char *name,
                            const char *layout, const char *storage, unsigned flags)
{
    text_printf(&table->rows, "{%s,%s,%s,(void*)&%s,sizeof %s,%u},\n", host_quoted(h, symbol),
                host_quoted(h, name), host_quoted(h, layout), storage, storage, flags);
    LIST_PUSH(h->arena, table->symbols, symbol);
}

/* A static member is reached by its linker name, since C++ may have no way to name it here: it may
 * be private, or belong to a template's instance. */
static const char *storage_of(Host *h, const Decl *variable, int number, Text *code)
{
    Unit *unit = &h->source->unit;
    if (!ast_is_member(variable)) return ast_qualified_name(unit, variable);
    const char *name = arena_printf(h->arena, "__troika_member%d", number);
    linkage_refer(code, arena_printf(h->arena, "%s[%" PRId64 "]", name, variable->type->size_bytes),
                  ast_link_name(unit, variable));
    return name;
}

static void describe_declared(Host *h, GlobalTable *table, Text *code)
{
    LIST_FOR (each, h->source->declared) {
        Decl *decl = *each;
        if (decl->is_function || !decl->is_defined || decl->is_in_system_header) continue;
        if (!decl->is_external && ast_is_constant(&h->source->unit, decl)) continue;
        unsigned flags = source_residence(h->source, decl) == ON_DEVICE_WHEN_MAPPED
                             ? TROIKA_GLOBAL_LINK
                         : decl->is_const ? TROIKA_GLOBAL_CONSTANT
                                          : 0;
        describe_global(h, table, symbols_name_of(h->lower, decl), decl->name,
                        layout_of(&h->source->unit, decl->type),
                        storage_of(h, decl, table->symbols.count, code),
                        flags | (decl->is_weak ? TROIKA_GLOBAL_WEAK : 0));
    }
}

/* A variable that only the device has still needs an initial value, and a host address that
 * identifies it. */
static void describe_statics(Host *h, GlobalTable *table, Text *code)
{
    LIST_FOR (each, h->lower->statics) {
        describe_global(h, table, each->symbol, each->name, each->layout,
                        lower_define_static(h->lower, each, code),
                        each->has_host_copy ? TROIKA_GLOBAL_STATIC : 0);
    }
}

/* Defines the table of symbols, and returns the arguments that register it. */
static const char *describe_symbols(Host *h, Strings defined_variables, Text *code)
{
    Lower *l = h->lower;
    SymbolTable table = {"__troika_bindings", {.arena = h->arena}, {.arena = h->arena}};
    LIST_FOR (each, l->functions)
        if (linkage_decides(*each)) symbols_add_function(&table, *each, (*each)->link_name);
    Strings imported = linkage_imported_variables(l, defined_variables);
    LIST_FOR (name, imported) symbols_add_variable(&table, *name);
    return symbols_define(&table, code);
}

/* ---- The module ---- */

static void describe_module(Host *h, const IrModule *module, Text *code)
{
    GlobalTable table = {.rows.arena = h->arena};
    describe_declared(h, &table, code);
    describe_statics(h, &table, code);
    int flags = (source_requires(h->source, CLAUSE_UNIFIED_MEMORY) ? TROIKA_UNIFIED_MEMORY : 0) |
                (h->source->expansion->has_variants ? TROIKA_HAS_VARIANTS : 0);
    text_printf(code, "static const TroikaGlobal __troika_globals[]={%s{0}};\n",
                text_string(&table.rows));
    text_printf(code,
                "static TroikaModule "
                "__troika_module={TROIKA_ABI_VERSION,%d,%s,\n%s,\n%d,__troika_globals};\n",
                flags, host_quoted(h, h->source->input->path),
                host_quoted(h, module->funcs.count ? ir_print(h->arena, module, true) : NULL),
                table.symbols.count);

    /* The program's own constructors and destructors may run regions that call into this file. */
    const char *symbols = describe_symbols(h, table.symbols, code);
    text_printf(code,
                "__attribute__((constructor(101)))static void __troika_offer(void)"
                "{troika_register_symbols(&__troika_module,%s);}\n",
                symbols);

    /* In C++ the module is registered after the file's own globals have been constructed. */
    text_printf(code, "%s\n",
                h->source->unit.is_cxx
                    ? "static int __troika_registered=(troika_register(&__troika_module),0);"
                    : "__attribute__((constructor))static void __troika_load(void)"
                      "{troika_register(&__troika_module);}");
    text_printf(code, "__attribute__((destructor(101)))static void __troika_unload(void)"
                      "{troika_unregister(&__troika_module);}\n");
}

bool host_may_contract(const Host *h)
{
#ifdef __x86_64__ /* x86-64 has fused multiply-add only with a -m flag */
    LIST_FOR (flag, h->source->input->flags)
        if (starts_with(*flag, "-m")) return true;
    return false;
#else
    return true;
#endif
}

bool host_is_before_cxx11(const Host *h)
{
    LIST_FOR (flag, h->source->input->flags)
        if (strstr(*flag, "++98") || strstr(*flag, "++03") || !strcmp(*flag, "-ansi")) return true;
    return false;
}

static void define_rounding(Host *h)
{
    static const char *const types[][2] = {
        {"f32", "float"}, {"f64", "double"}, {"long_double", "long double"}};
    for (int i = 0; i < COUNT_OF(types); i++)
        text_printf(
            &h->ahead,
            "static __inline__ %s __troika_rounded_%s(%s x){__asm__(\"\":\"+m\"(x));return x;}",
            types[i][1], types[i][0], types[i][1]);
}

const char *host_finish(Host *h, const IrModule *module)
{
    const char *text = h->edits.source;
    if (host_may_contract(h)) define_rounding(h);
    source_add_shared_edits(h->source, &h->edits);
    edits_insert(&h->edits, h->source->abi_end, text_string(&h->ahead));
    Text code = {.arena = h->arena};
    text_printf(&code, "\n# 1 \"<troika>\" 3\n");
    describe_module(h, module, &code);
    text_printf(&code, "%s", text_string(&h->end));
    edits_insert(&h->edits, (int)strlen(text), text_string(&code));
    return expand_for_host(h->source->expansion, &h->edits);
}
