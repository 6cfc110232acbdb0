/* Variables in the global address space, and constants that other files use. The runtime makes each
 * from its description in the program; see ir/grid.h. */
#include "front/opencl/dialect.h"

#include "base/text.h"
#include "front/import/body.h"

void opencl_define_variable(Lower *l, LLVMValueRef global)
{
    Relocations relocations = {0};
    LLVMValueRef first = LLVMGetInitializer(global);
    const unsigned char *bytes = constants_image(l, first, &relocations);
    if (relocations.count)
        lower_fail(
            l, debug_variable(l, global).place,
            "'%s' must start from plain numbers, and not from an address; set it in a kernel",
            bitcode_source_name(l->code, global));
    size_t size_bytes = LLVMABISizeOfType(l->code->layout, LLVMTypeOf(first));
    json_t *description = json_pack("{sssI}", "name", import_symbol_name(l, global), "size_bytes",
                                    (json_int_t)size_bytes);
    if (!LLVMIsNull(first))
        json_object_set_new(description, "bytes",
                            json_string(text_to_hex(l->arena, bytes, size_bytes)));
    json_array_append_new(opencl_of(l)->variables, description);
}

IrNode *opencl_program_variable(Lower *l, LLVMValueRef global)
{
    if (import_is_table(l, global)) return NULL;
    IrVar *symbol = map_get(&l->symbols, global);
    if (symbol) return ir_use(l->b, symbol);
    if (!LLVMIsDeclaration(global))
        opencl_define_variable(l, global);
    else if (l->is_whole_program)
        lower_fail(l, l->b->place, "'%s' is used, but never defined", llvm_name(global));
    symbol = ir_global_new(l->b, import_symbol_name(l, global));
    map_put(l->arena, &l->symbols, global, symbol);
    return ir_use(l->b, symbol);
}
