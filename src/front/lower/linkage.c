/* Writes the table that binds device functions to the host's symbols. It uses linker names, since
 * C++ has no way to spell the address of a constructor, and no easy one for an overload. */
#include "front/lower/linkage.h"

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
    const Decl *decl = function->decl;
    add_row(table, function->ir->name, declare(table, "weakref", host_symbol, true),
            decl->is_defined && decl->is_weak ? declare(table, "alias", host_symbol, true) : "0",
            decl->is_defined     ? TROIKA_SYMBOL_DEFINED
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
    const Decl *decl = function->decl;
    return decl->is_external && (!decl->is_defined || !ast_is_in_every_user(decl->named_by));
}

Strings linkage_imported_variables(Lower *l, Strings defined)
{
    Strings imported = {0};
    LIST_FOR (symbol, l->b->module->symbols) {
        const char *name = (*symbol)->name;
        bool is_imported = (*symbol)->kind == IR_VAR_GLOBAL && !strchr(name, '@');
        LIST_FOR (own, defined) is_imported &= strcmp(*own, name) != 0;
        if (is_imported) LIST_PUSH(l->arena, imported, name);
    }
    return imported;
}
