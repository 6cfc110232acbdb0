/* Variables in the global address space, and constants that other files use. The runtime makes each
 * from its description in the program; see docs/platform.md. */
#include "front/opencl/dialect.h"

#include "base/text.h"
#include "front/import/body.h"

/* How far a constant address lies beyond llvm_base_of() it. */
static int64_t offset_of(Lower *l, LLVMValueRef address)
{
    if (llvm_base_of(address) == address) return 0;
    int64_t offset = offset_of(l, LLVMGetOperand(address, 0));
    if (llvm_opcode(address) != LLVMGetElementPtr) return offset;
    LLVMTypeRef type = LLVMGetGEPSourceElementType(address);
    for (int i = 1; i < LLVMGetNumOperands(address); i++) {
        int64_t index = LLVMConstIntGetSExtValue(LLVMGetOperand(address, (unsigned)i));
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            offset += (int64_t)LLVMOffsetOfElement(l->code->layout, type, (unsigned)index);
            type = LLVMStructGetTypeAtIndex(type, (unsigned)index);
        } else {
            if (i > 1) type = LLVMGetElementType(type);
            offset += index * (int64_t)LLVMABISizeOfType(l->code->layout, type);
        }
    }
    return offset;
}

static void add_address(Lower *l, json_t *addresses, LLVMValueRef holder, Relocation relocation)
{
    LLVMValueRef target = llvm_base_of(relocation.address);
    if (!LLVMIsAGlobalVariable(target))
        lower_fail(l, debug_variable(l, holder).place,
                   "'%s' must start from numbers and plain addresses; set it in a kernel",
                   bitcode_source_name(l->code, holder));
    opencl_define_variable(l, target);
    json_array_append_new(addresses, json_pack("[IsI]", (json_int_t)relocation.offset_bytes,
                                               import_symbol_name(l, target),
                                               (json_int_t)offset_of(l, relocation.address)));
}

void opencl_define_variable(Lower *l, LLVMValueRef global)
{
    if (map_get(&opencl_of(l)->globals, global)) return;
    const char *name = import_symbol_name(l, global);
    map_put(l->arena, &opencl_of(l)->globals, global, ir_global_new(l->b, name));
    LLVMValueRef first = LLVMGetInitializer(global);
    if (!first && l->is_whole_program)
        lower_fail(l, l->b->place, "'%s' is used, but never defined", llvm_name(global));
    if (!first) return;

    Relocations relocations = {0};
    const unsigned char *bytes = constants_image(l, first, &relocations);
    size_t size_bytes = LLVMABISizeOfType(l->code->layout, LLVMTypeOf(first));
    json_t *addresses = json_array();
    json_t *description = json_pack("{sssIso}", "name", name, "size_bytes", (json_int_t)size_bytes,
                                    "addresses", addresses);
    json_array_append_new(opencl_of(l)->variables, description);
    if (!LLVMIsNull(first))
        json_object_set_new(description, "bytes",
                            json_string(text_to_hex(l->arena, bytes, size_bytes)));
    LIST_FOR (relocation, relocations) add_address(l, addresses, global, *relocation);
}

IrNode *opencl_program_variable(Lower *l, LLVMValueRef global)
{
    if (import_is_table(l, global)) return NULL;
    opencl_define_variable(l, global);
    return ir_use(l->b, map_get(&opencl_of(l)->globals, global));
}
