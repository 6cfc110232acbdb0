/* What the functions and variables that device code names are: the C library's, another file's, or
 * only the host's. LLVM's module has lost where each was declared, so libclang is asked. */
#include "front/openmp/device/device.h"

#include "base/loader/library.h"
#include "front/openmp/team/team.h"

#include <string.h>

#define STAND_IN_SUFFIX ".stand_in"

/* ---- Functions ---- */

static bool opens_no_scope(CXCursor cursor)
{
    return cursor.kind == CXCursor_LinkageSpec || cursor.kind == CXCursor_UnexposedDecl ||
           cursor.kind == CXCursor_Namespace;
}

/* Notes the functions with plain names that the module calls, by where the text declares them. */
static void find_declarations(Lower *l, CXCursor scope, IrNames *by_hand)
{
    Cursors children = unit_children(l->unit, scope);
    LIST_FOR (child, children) {
        if (opens_no_scope(*child)) find_declarations(l, *child, by_hand);
        if (child->kind != CXCursor_FunctionDecl) continue;
        const char *name = unit_string(l->unit, clang_getCursorSpelling(*child));
        if (!LLVMGetNamedFunction(l->code->module, name)) continue;
        bool is_system = clang_Location_isInSystemHeader(clang_getCursorLocation(*child));
        *ir_name_slot(is_system ? &openmp_of(l)->in_system_headers : by_hand, name) = l;
    }
}

/* Calls go to a new function, whose body calls the C library's. */
static void add_stand_in(Lower *l, LLVMValueRef function)
{
    Bitcode *code = l->code;
    LLVMTypeRef type = LLVMGlobalGetValueType(function);
    LLVMValueRef stand_in = LLVMAddFunction(
        code->module, arena_printf(l->arena, "%s" STAND_IN_SUFFIX, llvm_name(function)), type);
    LLVMReplaceAllUsesWith(function, stand_in);
    llvm_define_as_call(code, stand_in, function);
}

static bool is_reserved(const char *name)
{
    static const char *const prefixes[] = {"__", "llvm.", "troika.", "troika_omp_", "omp_"};
    for (int i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(name, prefixes[i])) return true;
    return false;
}

static bool is_from_standard_cxx(const char *name)
{
    static const char *const prefixes[] = {"St",  "NSt", "NKSt", "NSa",     "NSo",
                                           "NSi", "NSs", "NKSs", "N9__gnu", "NK9__gnu",
                                           "nw",  "na",  "dl",   "da"};
    for (int i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(name + strlen("_Z"), prefixes[i])) return true;
    return false;
}

/* If the program declares a function of the C library by hand, only the linker knows whose it is.
 */
void symbols_classify_functions(Lower *l)
{
    Openmp *openmp = openmp_of(l);
    IrNames by_hand = {.arena = l->arena};
    find_declarations(l, clang_getTranslationUnitCursor(l->unit->parsed), &by_hand);
    LIST_FOR (decl, openmp->source->declared)
        *ir_name_slot(&openmp->declared, ast_link_name(l->unit, *decl)) = *decl;
    FOR_FUNCTIONS (function, l->code->module) {
        const char *name = llvm_name(function);
        bool is_from_compiler =
            is_reserved(name) && (!starts_with(name, "__") || starts_with(name, "__troika") ||
                                  !ir_name_find(&by_hand, name));
        if (!LLVMIsDeclaration(function) || !LLVMGetFirstUse(function) || is_from_compiler)
            continue;
        if (starts_with(name, "_Z") ? !is_from_standard_cxx(name) : !library_c_function(name))
            bitcode_mark_programs_own(function);
        else if (ir_name_find(&by_hand, name) &&
                 !LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)) &&
                 !llvm_attribute(function, LLVMAttributeFunctionIndex, "noreturn"))
            add_stand_in(l, function);
        if (ir_name_find(&by_hand, name))
            *ir_name_slot(&openmp->in_system_headers, arena_strdup(l->arena, name)) = NULL;
    }
}

bool symbols_is_from_library(void *lower, LLVMValueRef function)
{
    return !bitcode_is_programs_own(function);
}

const char *symbols_stands_in_for(Lower *l, LLVMValueRef function)
{
    const char *name = llvm_name(function), *suffix = strstr(name, STAND_IN_SUFFIX);
    return suffix ? arena_strndup(l->arena, name, (size_t)(suffix - name)) : NULL;
}

/* Other libraries' headers count as the system's too, if they are found through -isystem. */
void symbols_check_undefined(Lower *l, LLVMValueRef function)
{
    const Openmp *openmp = openmp_of(l);
    const char *name = llvm_name(function);
    if (ir_name_find(&openmp->unlinkable, name))
        lower_fail(l, l->b->place,
                   "troika cannot tell how '%s' takes its structs from another file; pass them by "
                   "pointer or reference, or define the function in this file",
                   bitcode_source_name(l->code, function));
    bool is_in_system_header = ir_name_find(&openmp->in_system_headers, name);
    bool is_declared_for_device = ir_name_find(&openmp->declared, name);
    if (bitcode_is_programs_own(function)
            ? !is_in_system_header || is_declared_for_device
            : is_declared_for_device && !is_in_system_header && is_reserved(name))
        return;
    lower_fail(l, l->b->place,
               "'%s' is not available on the device; call it before or after the region",
               bitcode_source_name(l->code, function));
}

/* ---- Variables ---- */

const char *symbols_name_of(Lower *l, const Decl *variable)
{
    if (variable->is_external) return ast_link_name(l->unit, variable);
    return arena_printf(l->arena, "%s@%s.%d", variable->name, l->file_tag, variable->begin);
}

static bool holds_address(LLVMTypeRef type)
{
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind) return holds_address(LLVMGetElementType(type));
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
        return LLVMGetTypeKind(type) == LLVMPointerTypeKind;
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
        if (holds_address(LLVMStructGetTypeAtIndex(type, i))) return true;
    return false;
}

/* A constant that the program computes as it starts, such as `const double pi = 4 * atan(1)`. A
 * copy serves the device as well as the original, so it needs no `declare target`. */
static bool is_computed_constant(Lower *l, Decl *variable)
{
    if (!variable->is_const || variable->is_reference || variable->is_local ||
        !variable->is_defined)
        return false;
    LLVMValueRef global = LLVMGetNamedGlobal(l->code->module, ast_link_name(l->unit, variable));
    return global && !import_is_table(l, global) && !LLVMIsThreadLocal(global) &&
           !holds_address(LLVMGlobalGetValueType(global)) &&
           !ctype_has_mutable(l->unit, variable->type);
}

static void find_variables(Lower *l, Node *tree, Map *seen)
{
    Source *source = openmp_of(l)->source;
    Decl *decl = tree ? tree->decl : NULL;
    if (!tree) return;
    LIST_FOR (kid, tree->kids) find_variables(l, *kid, seen);
    if (!decl || decl->is_in_system_header || map_get(seen, decl)) return;
    map_put(l->arena, seen, decl, decl);
    if (decl->is_function) find_variables(l, ast_definition(l->unit, decl), seen);
    if (decl->is_function || !decl->is_static) return;
    if (is_computed_constant(l, decl)) source_declare(source, decl);
    if (source_residence(source, decl) != ON_HOST)
        *ir_name_slot(&openmp_of(l)->declared, ast_link_name(l->unit, decl)) = decl;
}

/* No directive leads to computed constants, and no cursor to the static members of a template's
 * instances, but the code that uses them does. */
static Decl *declared_variable(Lower *l, LLVMValueRef global)
{
    Openmp *openmp = openmp_of(l);
    Source *source = openmp->source;
    const char *name = llvm_name(global);
    if (!ir_name_find(&openmp->declared, name) && l->unit->is_cxx &&
        !openmp->has_sought_variables) {
        Map seen = {0};
        openmp->has_sought_variables = true;
        LIST_FOR (d, source->directives)
            LIST_FOR (probe, (*d)->instances) find_variables(l, *probe, &seen);
        for (int i = 0; i < source->declared.count; i++)
            find_variables(l, &(Node){.decl = source->declared.at[i]}, &seen);
    }
    return ir_name_find(&openmp->declared, name);
}

bool symbols_is_host_variable(Lower *l, LLVMValueRef global)
{
    return LLVMIsAGlobalVariable(global) && !import_is_table(l, global) &&
           !import_is_device_static(l, global) && !starts_with(llvm_name(global), "__troika_") &&
           !declared_variable(l, global);
}

static bool is_only_read(LLVMValueRef global, LLVMValueRef function)
{
    FOR_USES (use, global) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsALoadInst(user) &&
            (!LLVMIsAInstruction(user) || llvm_function_of(user) == function))
            return false;
    }
    return true;
}

/* The software twin of a core may call functions that use static variables which its region maps.
 * Those are inlined, and see the mapped copies. One that the kernel gets by value must not change,
 * since as host code the twin would keep that change. */
static IrNode *mapped_copy(Lower *l, LLVMValueRef global)
{
    const Offload *region = openmp_of(l)->region;
    if (!l->func->is_kernel || !(region->flags & TROIKA_CORE)) return NULL;
    IrVar **param = l->func->params.at;
    LIST_FOR (item, region->items) {
        if (!(item->fixed.flags & TROIKA_PARAMETER)) continue;
        IrNode *value = ir_use(l->b, *param++);
        const Decl *decl = item->variable.decl;
        if (!decl || !decl->is_static ||
            strcmp(ast_link_name(l->unit, decl), llvm_name(global)) != 0)
            continue;
        if (item->passing == BY_ADDRESS) return value;
        if (!is_only_read(global, region->root)) return NULL;
        IrVar *copy = ir_array_var_new(l->b, decl->name, value->type, ir_size_bytes(value->type));
        lower_emit(l, ir_statement(l->b, IR_ARRAY, copy, ir_i64(l->b, 1)));
        lower_emit(l, ir_store(l->b, ir_use(l->b, copy), value));
        return ir_use(l->b, copy);
    }
    return NULL;
}

IrNode *symbols_variable(Lower *l, LLVMValueRef global)
{
    if (starts_with(llvm_name(global), ROOTS_UNCAPTURED))
        lower_fail(l, l->b->place,
                   "troika cannot see how the region uses '%s'; name it in a `map` or a "
                   "`firstprivate` clause",
                   variables_name_of(l->code, global).name + strlen(ROOTS_UNCAPTURED));
    const char *name = bitcode_source_name(l->code, global);
    if (import_is_table(l, global)) return NULL;
    if (LLVMIsThreadLocal(global))
        lower_fail(l, l->b->place,
                   "'%s' is thread-local, which device code does not support; use a variable that "
                   "is declared inside `parallel`",
                   name);
    const Decl *decl = declared_variable(l, global);
    unsupported_check_threadprivate(l, name, decl, l->b->place);
    IrNode *mapped = mapped_copy(l, global);
    if (mapped) return mapped;
    if (symbols_is_host_variable(l, global))
        lower_fail(
            l, l->b->place,
            "'%s' is used on the device but exists only on the host; pass it as an argument, "
            "or add `#pragma omp declare target to(%s)`",
            name, name);
    if (!decl) return NULL;
    IrVar *symbol = map_get(&l->symbols, decl);
    if (!symbol)
        map_put(l->arena, &l->symbols, decl,
                symbol = ir_global_new(l->b, symbols_name_of(l, decl)));
    return ir_use(l->b, symbol);
}
