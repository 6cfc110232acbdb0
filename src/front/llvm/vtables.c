#include "front/llvm/vtables.h"

#include "front/syntax/token.h"

bool vtable_is(LLVMValueRef global)
{
    return starts_with(llvm_name(global), "_ZTV") || starts_with(llvm_name(global), "_ZTC");
}

static unsigned length_of(LLVMValueRef entries)
{
    return (unsigned)LLVMGetArrayLength2(LLVMTypeOf(entries));
}

/* Offsets come first, and then the description of the type, which -fno-rtti leaves null. */
static unsigned address_point_in(LLVMValueRef entries)
{
    for (unsigned i = 0; i < length_of(entries); i++) {
        LLVMValueRef entry = LLVMGetAggregateElement(entries, i);
        if (LLVMIsAGlobalValue(entry)) return LLVMIsAFunction(entry) ? i : i + 1;
    }
    return length_of(entries);
}

Vtables vtables_of(Bitcode *code)
{
    Vtables tables = {0};
    for (LLVMValueRef global = LLVMGetFirstGlobal(code->module); global;
         global = LLVMGetNextGlobal(global)) {
        LLVMValueRef all = vtable_is(global) ? LLVMGetInitializer(global) : NULL;
        for (unsigned i = 0; all && i < LLVMCountStructElementTypes(LLVMTypeOf(all)); i++) {
            LLVMValueRef entries = LLVMGetAggregateElement(all, i);
            LIST_PUSH(code->arena, tables, {global, entries, i, address_point_in(entries)});
        }
    }
    return tables;
}

LLVMValueRef vtable_entry(const Vtable *table, int64_t slot)
{
    int64_t index = table->address_point + slot;
    if (index < 0 || index >= length_of(table->entries)) return NULL;
    return LLVMGetAggregateElement(table->entries, (unsigned)index);
}

LLVMValueRef vtable_address(const Bitcode *code, const Vtable *table)
{
    LLVMTypeRef i32 = LLVMInt32TypeInContext(code->context);
    LLVMValueRef path[] = {LLVMConstNull(i32), LLVMConstInt(i32, table->index, false),
                           LLVMConstInt(i32, table->address_point, false)};
    return LLVMConstGEP2(LLVMGlobalGetValueType(table->global), table->global, path,
                         COUNT_OF(path));
}
