/* Writes the table that binds device functions to the host's symbols. It uses linker names, since
 * C++ has no way to spell the address of a constructor, and no easy one for an overload. */
#include "front/lower/linkage.h"

#include "ir/heap.h"
#include <inttypes.h>

#include <string.h>

static void put_quoted(Text *text, const char *string)
{
    text_quote(text, string, strlen(string));
}

static void declare_as(Text *host_code, const char *declarator, const char *attribute,
                       const char *host_symbol)
{
    text_printf(host_code, "static char %s __attribute__((%s(", declarator, attribute);
    put_quoted(host_code, host_symbol);
    text_printf(host_code, ")));\n");
}

void linkage_refer(Text *host_code, const char *declarator, const char *host_symbol)
{
    declare_as(host_code, declarator, "weakref", host_symbol);
}

/* Returns the address. An alias keeps to this file's definition when another has displaced it. */
static const char *declare(SymbolTable *table, const char *attribute, const char *host_symbol,
                           bool is_function)
{
    Arena *arena = table->declarations.arena;
    const char *name = arena_printf(arena, "%s_%s%d", table->name, attribute, table->count);
    declare_as(&table->declarations, is_function ? arena_printf(arena, "%s(void)", name) : name,
               attribute, host_symbol);
    return arena_printf(arena, "(const void*)&%s", name);
}

static void add_row(SymbolTable *table, const char *symbol, const char *address,
                    const char *weak_definition, unsigned flags)
{
    text_printf(&table->rows, "{");
    put_quoted(&table->rows, symbol);
    text_printf(&table->rows, ",%s,%s,%u},\n", address, weak_definition, flags);
    table->count++;
}

void symbols_add_function(SymbolTable *table, const Function *function, const char *host_symbol)
{
    add_row(table, function->ir->name, declare(table, "weakref", host_symbol, true),
            function->is_defined && function->is_weak ? declare(table, "alias", host_symbol, true)
                                                      : "0",
            function->is_defined ? TROIKA_SYMBOL_DEFINED
            : function->ir->body ? TROIKA_SYMBOL_LIBRARY
                                 : 0);
}

void symbols_add_variable(SymbolTable *table, const char *symbol)
{
    add_row(table, symbol, declare(table, "weakref", symbol, false), "0", 0);
}

const char *symbols_define(SymbolTable *table, Text *host_code)
{
    text_printf(host_code, "%sstatic TroikaSymbol %s[]={%s{0}};\n",
                text_string(&table->declarations), table->name, text_string(&table->rows));
    return arena_printf(host_code->arena, "%s,%d", table->name, table->count);
}

bool linkage_decides(const Function *function)
{
    return function->is_external && (!function->is_defined || !function->is_in_every_user);
}

Strings linkage_imported_variables(Lower *l, Strings defined)
{
    Strings imported = {0};
    LIST_FOR (symbol, l->b->module->symbols) {
        const char *name = (*symbol)->name;
        bool is_imported =
            (*symbol)->kind == IR_VAR_GLOBAL && !strchr(name, '@') && !heap_is_global(name);
        LIST_FOR (own, defined) is_imported &= strcmp(*own, name) != 0;
        if (is_imported) LIST_PUSH(l->arena, imported, name);
    }
    return imported;
}

/* Defines a member of a template, which the host's linkers merge exactly as they do the host's own
 * copy of the variable. Returns its name, which the first value is to follow. */
static const char *begin_shared_static(Lower *l, const DeviceStatic *variable, const char *extent,
                                       Text *host_code)
{
    const char *holder = arena_printf(l->arena, "__troika_static%s", variable->symbol);
    text_printf(host_code,
                "template<int>struct __attribute__((visibility(\"%s\")))%s"
                "{static unsigned char bytes%s;};template<int i>unsigned char %s<i>::bytes%s",
                variable->is_hidden ? "hidden" : "default", holder, extent, holder, extent);
    return arena_printf(l->arena, "%s<0>::bytes", holder);
}

const char *lower_define_static(Lower *l, const DeviceStatic *variable, Text *host_code)
{
    const char *name = arena_printf(l->arena, "__troika_static%d", (int)(variable - l->statics.at));
    if (variable->host_address) {
        linkage_refer(host_code, arena_printf(l->arena, "%s_weak(void)", name),
                      variable->host_address);
        text_printf(host_code, "static const void*%s=(const void*)&%s_weak;\n", name, name);
        return name;
    }
    const char *extent =
        arena_printf(l->arena, "[%" PRId64 "]__attribute__((aligned(16)))", variable->size_bytes);
    if (variable->is_in_every_user)
        name = begin_shared_static(l, variable, extent, host_code);
    else
        text_printf(host_code, "static unsigned char %s%s", name, extent);
    text_printf(host_code, "={");
    for (int64_t i = 0; variable->image && i < variable->size_bytes; i++)
        text_printf(host_code, "%d,", variable->image[i]);
    text_printf(host_code, "%s};\n", variable->image ? "" : "0");
    return name;
}
