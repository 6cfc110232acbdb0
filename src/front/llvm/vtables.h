/* The module's virtual tables, as the Itanium C++ ABI lays them out (section 2.5). */
#ifndef TROIKA_FRONT_LLVM_VTABLES_H
#define TROIKA_FRONT_LLVM_VTABLES_H

#include "front/llvm/bitcode.h"

/* A class's global holds one table for each base that has a vptr of its own. */
typedef struct Vtable {
    LLVMValueRef global, entries;
    unsigned index;         /* within the global */
    unsigned address_point; /* the entry that a vptr leads to: the first function */
} Vtable;

typedef LIST(Vtable) Vtables;

Vtables vtables_of(Bitcode *code);
bool vtable_is(LLVMValueRef global);

/* Counted from the address point. NULL if there is no such entry. */
LLVMValueRef vtable_entry(const Vtable *table, int64_t slot);

/* The value of a vptr that leads to the table. */
LLVMValueRef vtable_address(const Bitcode *code, const Vtable *table);

/* In dynamic_casts.c. Replaces a call of __dynamic_cast by a choice among the tables. */
void dynamic_cast_resolve(Bitcode *code, LLVMValueRef call, Vtables tables);

#endif
