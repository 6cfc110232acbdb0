/* The tables and references that the host's text carries, so that the host's linkers also bind
 * device code. */
#ifndef TROIKA_FRONT_LOWER_LINKAGE_H
#define TROIKA_FRONT_LOWER_LINKAGE_H

#include "front/lower/lower.h"

/* A table of TroikaSymbol under construction. Initialise it with its name and two texts that have
 * an arena. */
typedef struct SymbolTable {
    const char *name;
    Text declarations, rows;
    int count;
} SymbolTable;

/* The first binds a function of the IR to whichever definition the host's linker chooses for
 * `host_symbol`. The second binds a variable that another file defines. */
void symbols_add_function(SymbolTable *table, const Function *function, const char *host_symbol);
void symbols_add_variable(SymbolTable *table, const char *symbol);

/* Defines the table, and returns it and its length as two arguments of a call. */
const char *symbols_define(SymbolTable *table, Text *host_code);

/* Declares an array of chars, or a function, as a weak reference to one of the host's symbols.
 * Being weak, it cannot cause a link error that the host's own code would not. */
void linkage_refer(Text *host_code, const char *declarator, const char *host_symbol);

/* Whether the linker chooses among definitions of the function that may differ. */
bool linkage_decides(const Function *function);

/* The variables of other files that the IR uses. */
Strings linkage_imported_variables(Lower *l, Strings defined);

/* Defines the host's storage for the first value of a static variable, and returns its name. */
const char *lower_define_static(Lower *l, const DeviceStatic *variable, Text *host_code);

#endif
