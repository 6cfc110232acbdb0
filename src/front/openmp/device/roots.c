/* Finds the function that clang has outlined for each instance of a region.
 *
 * libclang and clang read the same templates, so they agree on the linker's name of the function
 * that holds an instance. The outlined function takes the addresses of the variables around it that
 * it uses. Those can only be constants, since the marked text declares all others anew. */
#include "front/openmp/device/device.h"

#include "front/openmp/team/team.h"

#include <string.h>

static LLVMValueRef call_of(LLVMValueRef root)
{
    return LLVMGetFirstUse(root) ? LLVMGetUser(LLVMGetFirstUse(root)) : NULL;
}

/* ---- The variables around a region ---- */

static LLVMValueRef only_store_to(LLVMValueRef address)
{
    LLVMValueRef store = NULL;
    FOR_USES (use, address) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsAStoreInst(user) || LLVMGetOperand(user, 1) != address) continue;
        if (store) return NULL;
        store = user;
    }
    return store;
}

static LLVMValueRef constant_global(Bitcode *code, LLVMValueRef value, const char *name)
{
    LLVMValueRef global = LLVMAddGlobal(code->module, LLVMTypeOf(value), name);
    LLVMSetInitializer(global, value);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    return global;
}

static bool is_constant_of(const Offload *o, const char *name)
{
    LIST_FOR (constant, o->constants)
        if (starts_with(name, (*constant)->name) &&
            !name[strlen((*constant)->name) +
                  strspn(name + strlen((*constant)->name), "0123456789")])
            return true;
    return false;
}

/* What stands for something that the caller passes: the address of a constant, or else that of a
 * global which is refused if the region uses it. */
static LLVMValueRef stand_in(Bitcode *code, const Offload *o, LLVMValueRef passed)
{
    if (LLVMIsAConstant(passed)) return passed;
    LLVMValueRef store = LLVMIsAAllocaInst(passed) ? only_store_to(passed) : NULL;
    if (store && LLVMIsAConstant(LLVMGetOperand(store, 0)) && is_constant_of(o, llvm_name(passed)))
        return constant_global(code, LLVMGetOperand(store, 0), ".constant");
    LLVMValueRef unknown = LLVMAddGlobal(
        code->module, LLVMInt8TypeInContext(code->context),
        arena_printf(code->arena, ROOTS_UNCAPTURED "%s", variables_name_of(code, passed).name));
    return LLVMGetTypeKind(LLVMTypeOf(passed)) == LLVMPointerTypeKind
               ? unknown
               : LLVMConstPtrToInt(unknown, LLVMTypeOf(passed));
}

static void free_from_caller(Bitcode *code, const Offload *o)
{
    LLVMValueRef param = LLVMGetParam(o->root, 0), context = LLVMGetOperand(call_of(o->root), 0);
    if (!LLVMGetFirstUse(param) || !LLVMIsAAllocaInst(context)) return;
    LLVMTypeRef type = LLVMGetAllocatedType(context);
    unsigned count = LLVMCountStructElementTypes(type);
    LLVMValueRef fields[count + 1];
    for (unsigned i = 0; i < count; i++)
        fields[i] = LLVMConstNull(LLVMStructGetTypeAtIndex(type, i));
    FOR_USES (use, context) {
        LLVMValueRef field = LLVMGetUser(use);
        LLVMValueRef store = LLVMIsAGetElementPtrInst(field) ? only_store_to(field) : NULL;
        if (store)
            fields[LLVMConstIntGetZExtValue(LLVMGetOperand(field, 2))] =
                stand_in(code, o, LLVMGetOperand(store, 0));
    }
    LLVMReplaceAllUsesWith(
        param, constant_global(code, LLVMConstNamedStruct(type, fields, count), ".context"));
}

/* ---- Instances ---- */

/* A constructor has several names. */
static Strings names_of_holder(Lower *l, const Decl *holder)
{
    Strings names = {0};
    CXStringSet *all = holder->has_object ? clang_Cursor_getCXXManglings(holder->cursor) : NULL;
    for (unsigned i = 0; all && i < all->Count; i++)
        LIST_PUSH(l->arena, names, arena_strdup(l->arena, clang_getCString(all->Strings[i])));
    if (all) clang_disposeStringSet(all);
    LIST_PUSH(l->arena, names, ast_link_name(l->unit, holder));
    return names;
}

/* The name of a lambda's operator starts with that of the function around it. */
static bool is_inside(Arena *arena, const char *name, const char *holder)
{
    if (!starts_with(name, "_ZZ")) return false;
    const char *own = starts_with(holder, "_Z")
                          ? holder + 1 + strspn(holder + 1, "Z")
                          : arena_printf(arena, "%zu%s", strlen(holder), holder);
    return starts_with(name + 1 + strspn(name + 1, "Z"), arena_printf(arena, "%sE", own));
}

static LLVMValueRef root_of(Lower *l, const Offload *o, LlvmValues candidates)
{
    Strings names = names_of_holder(l, o->holder);
    LLVMValueRef inside = NULL;
    int inside_count = 0;
    LIST_FOR (root, candidates) {
        const char *caller = llvm_name(llvm_function_of(call_of(*root)));
        bool is_within = false;
        LIST_FOR (name, names) {
            if (!strcmp(caller, *name)) return *root;
            is_within |= is_inside(l->arena, caller, *name);
        }
        if (is_within) inside = *root, inside_count++;
    }
    return inside_count == 1 ? inside : NULL;
}

static LlvmValues outlined_for(Lower *l, const Directive *d)
{
    LlvmValues found = {0};
    LLVMValueRef marker = LLVMGetNamedFunction(l->code->module, MARKER_REGION_NAME);
    for (LLVMUseRef use = marker ? LLVMGetFirstUse(marker) : NULL; use; use = LLVMGetNextUse(use)) {
        LLVMValueRef call = LLVMGetUser(use), root = llvm_function_of(call);
        if ((int)LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0)) == d->number && call_of(root))
            LIST_PUSH(l->arena, found, root);
    }
    return found;
}

/* An instance has no function if clang sees that it never runs. */
static bool find_instances(Lower *l, Offloads instances, LlvmValues *roots, Error *err)
{
    const Directive *d = instances.at[0]->directive;
    LlvmValues candidates = outlined_for(l, d);
    Map taken = {0};
    bool lacks_some = false;
    LIST_FOR (each, instances) {
        Offload *o = *each;
        o->root = instances.count == 1 && candidates.count == 1 ? candidates.at[0]
                                                                : root_of(l, o, candidates);
        lacks_some |= !o->root || map_get(&taken, o->root);
        if (!o->root || map_get(&taken, o->root)) continue;
        map_put(l->arena, &taken, o->root, o);
        free_from_caller(l->code, o);
        LIST_PUSH(l->arena, *roots, o->root);
    }
    if (lacks_some && (int)taken.used < candidates.count)
        return error_at(err, d->place,
                        "troika cannot tell the instances of this region apart; move it to a "
                        "function template, and give the template's arguments names");
    return true;
}

bool roots_find(Lower *l, Constructs regions, LlvmValues *roots, Error *err)
{
    LIST_FOR (instances, regions)
        if (!find_instances(l, *instances, roots, err)) return false;
    return true;
}
