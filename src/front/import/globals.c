/* The data that outlives a launch: tables, static variables and globals. */
#include "front/import/body.h"

#include "front/llvm/vtables.h"
#include "front/syntax/token.h"
#include "ir/heap.h"

#include <inttypes.h>
#include <string.h>

static bool is_local_to_function(LLVMValueRef global)
{
    const char *name = llvm_name(global);
    return starts_with(name, "_ZZ") || strchr(name, '.');
}

static bool is_local_to_file(const Lower *l, LLVMValueRef global)
{
    LLVMLinkage linkage = bitcode_linkage(l->code, global);
    return linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage;
}

/* A static variable of an inline function or a template, of which the program has one. */
static bool is_in_every_user(const Lower *l, LLVMValueRef global)
{
    return is_local_to_function(global) && !is_local_to_file(l, global) && !l->is_whole_program;
}

const char *import_symbol_name(Lower *l, LLVMValueRef global)
{
    const char *name = arena_strdup(l->arena, llvm_name(global));
    bool is_shared = is_local_to_function(global) || vtable_is(global)
                         ? is_in_every_user(l, global)
                         : !is_local_to_file(l, global);
    if (is_shared) return name;
    return arena_printf(l->arena, "%s@%s.%s", bitcode_source_name(l->code, global), l->file_tag,
                        name);
}

static int64_t size_of(const Lower *l, LLVMValueRef global)
{
    return (int64_t)LLVMABISizeOfType(l->code->layout, LLVMGlobalGetValueType(global));
}

static IrType element_of(Lower *l, LLVMValueRef global)
{
    return import_storage_element(l, LLVMGlobalGetValueType(global));
}

static IrVar *add_static(Lower *l, DeviceStatic variable)
{
    LIST_PUSH(l->arena, l->statics, variable);
    return ir_global_new(l->b, variable.symbol);
}

/* A table of virtual functions is one too. An object that one kernel makes may be used by the next,
 * so the table needs an address that lasts. */
static IrVar *device_static(Lower *l, LLVMValueRef global)
{
    const char *name = bitcode_source_name(l->code, global);
    LLVMValueRef first = LLVMGetInitializer(global);
    if (!first)
        lower_fail(l, l->b->place,
                   "the virtual functions of '%s' are defined in another file; define them in the "
                   "class",
                   name);
    Relocations relocations = {0};
    const unsigned char *image = LLVMIsNull(first) ? NULL : constants_image(l, first, &relocations);
    if (relocations.count)
        lower_fail(l, l->b->place,
                   "the static variable '%s' must start from plain numbers to be used on the "
                   "device; set it in the code instead",
                   name);
    IrType element = element_of(l, global);
    int64_t size_bytes = size_of(l, global), count = size_bytes / ir_size_bytes(element);
    const char *scalar = vtable_is(global) ? "u64" : ir_scalars[element.scalar].name;
    return add_static(
        l, (DeviceStatic){import_symbol_name(l, global), name,
                          count == 1 ? scalar
                                     : arena_printf(l->arena, "[%" PRId64 "]%s", count, scalar),
                          size_bytes, image, .has_host_copy = !vtable_is(global),
                          .is_in_every_user = is_in_every_user(l, global),
                          .is_hidden = LLVMGetVisibility(global) == LLVMHiddenVisibility});
}

/* A constant with addresses in it, such as a table of strings, is built by each function that uses
 * it. */
static IrNode *built_constant(Lower *l, LLVMValueRef global, IrVar *table, Relocations relocations)
{
    Body *body = l->body;
    IrNode *outer = lower_enter(l, body->preamble);
    IrNode *copy = memory_temporary(l, table->name, LLVMGlobalGetValueType(global));
    map_put(l->arena, &body->built, global, copy);
    int step = ir_size_bytes(table->element);
    IrVar *index = lower_open_loop(l, "word", ir_i64(l->b, table->size_bytes / step));
    lower_emit(l,
               ir_store(l->b, lower_index(l, lower_again(l, copy), ir_use(l->b, index), step),
                        ir_load(l->b, table->element,
                                lower_index(l, ir_use(l->b, table), ir_use(l->b, index), step))));
    lower_enter(l, body->preamble);
    LIST_FOR (relocation, relocations)
        memory_write(
            l, lower_index(l, lower_again(l, copy), ir_i64(l->b, relocation->offset_bytes), 1),
            LLVMTypeOf(relocation->address), 0, constants_parts(l, relocation->address));
    lower_enter(l, outer);
    return lower_again(l, copy);
}

static IrNode *constant_address(Lower *l, LLVMValueRef global)
{
    const IrNode *built = map_get(&l->body->built, global);
    if (built) return lower_again(l, built);
    Relocations relocations = {0};
    const unsigned char *image = constants_image(l, LLVMGetInitializer(global), &relocations);
    IrType element = element_of(l, global);
    if (element.scalar == IR_PTR) element = ir_type(IR_U64);
    IrVar *table = ir_table_new(l->b, bitcode_source_name(l->code, global), element, image,
                                size_of(l, global));
    table->align_bytes = (int)LLVMGetAlignment(global);
    if (relocations.count) return built_constant(l, global, table, relocations);
    map_put(l->arena, &l->symbols, global, table);
    return ir_use(l->b, table);
}

IrNode *import_host_address(Lower *l, LLVMValueRef function)
{
    IrType word = lower_integer_type(sizeof(void *), false);
    IrVar *holder = map_get(&l->symbols, function);
    if (!holder) {
        const char *name = arena_strdup(l->arena, llvm_name(function));
        holder = add_static(
            l, (DeviceStatic){arena_printf(l->arena, "%s@%s.weak", name, l->file_tag), name,
                              ir_scalars[word.scalar].name, sizeof(void *), .host_address = name});
        map_put(l->arena, &l->symbols, function, holder);
    }
    return ir_load(l->b, word, ir_use(l->b, holder));
}

/* Code tests a weak function's address to learn whether any file defines it. Only the host's linker
 * knows that. */
static IrNode *function_address(Lower *l, LLVMValueRef function)
{
    IrNode *number =
        ir_const(l->b, ir_type(IR_PTR), (IrValue){.u = import_function_number(l, function)});
    if (LLVMGetLinkage(function) != LLVMExternalWeakLinkage || l->is_whole_program) return number;
    return ir_select(l->b, lower_cast(l, ir_type(IR_BOOL), import_host_address(l, function)),
                     number, ir_number(l->b, ir_type(IR_PTR), 0));
}

bool import_is_table(const Lower *l, LLVMValueRef global)
{
    return LLVMIsGlobalConstant(global) && LLVMGetInitializer(global) &&
           bitcode_linkage(l->code, global) != LLVMWeakAnyLinkage && !vtable_is(global);
}

bool import_is_device_static(const Lower *l, LLVMValueRef global)
{
    return vtable_is(global) || (is_local_to_function(global) && !import_is_table(l, global));
}

/* std::function and std::any keep the address of a type's description, but seldom look at it. */
static bool is_only_stored(LLVMValueRef global)
{
    FOR_USES (use, global)
        if (llvm_opcode(LLVMGetUser(use)) && !LLVMIsAStoreInst(LLVMGetUser(use))) return false;
    return true;
}

IrNode *import_global_address(Lower *l, LLVMValueRef global)
{
    if (LLVMIsAFunction(global)) return function_address(l, global);
    const char *name = llvm_name(global);
    if (starts_with(name, "_ZGV"))
        lower_fail(l, l->b->place,
                   "the static variable '%s' must start from plain numbers to be used on the "
                   "device; set it in the code instead",
                   bitcode_source_name(l->code, global));
    if (starts_with(name, "_ZTI") && is_only_stored(global))
        return ir_const(l->b, ir_type(IR_PTR), (IrValue){.u = import_function_number(l, global)});
    if (!LLVMIsAGlobalVariable(global) || starts_with(name, "_ZTI"))
        lower_fail(l, l->b->place,
                   "device code cannot ask for an object's type; use a virtual function");
    IrNode *special = heap_is_global(name) ? NULL : l->dialect->variable(l, global);
    if (special) return special;
    IrVar *symbol = map_get(&l->symbols, global);
    if (symbol) return ir_use(l->b, symbol);
    if (import_is_table(l, global)) return constant_address(l, global);
    symbol = import_is_device_static(l, global)
                 ? device_static(l, global)
                 : ir_global_new(l->b, import_symbol_name(l, global));
    map_put(l->arena, &l->symbols, global, symbol);
    return ir_use(l->b, symbol);
}
