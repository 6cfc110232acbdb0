/* Carries the source's variables through LLVM's passes.
 *
 * A variable that is assigned once becomes a value that has its name. One that is assigned again,
 * or may be read before it is set, stays an `alloca` and becomes a variable of the IR. So the IR
 * keeps the shape of the source, and the interpreter still finds uninitialised reads.
 *
 * Names and signs come from the list of variables in the function's debug information, which every
 * version of LLVM shows in the same way. They travel in the value's name, as in `sum.$s.`, since
 * the passes only ever append to that. */
#include "front/llvm/bitcode.h"

#include "front/syntax/token.h"

#include <ctype.h>
#include <llvm-c/DebugInfo.h>
#include <string.h>

/* Among the operands of a DISubprogram and of a DILocalVariable. */
enum { RETAINED_NODES = 7, VARIABLE_NAME = 1, VARIABLE_TYPE = 3 };

enum { MOST_UNDEFINED_MEMBERS = 64 };

static const char sign_letters[] = {
    [SIGN_EITHER] = 'e', [SIGN_SIGNED] = 's', [SIGN_UNSIGNED] = 'u', [SIGN_BOOL] = 'b', '\0'};

void variables_name(Bitcode *code, LLVMValueRef value, const char *name, Sign sign)
{
    /* Generated text adds dollars to keep its names apart from the user's. */
    int length = (int)strlen(name);
    while (length > 1 && name[length - 1] == '$') length--;
    const char *marked = arena_printf(code->arena, "%.*s.$%c.", length, name, sign_letters[sign]);
    LLVMSetValueName2(value, marked, strlen(marked));
}

ValueName variables_name_of(const Bitcode *code, LLVMValueRef value)
{
    const char *text = llvm_name(value);
    size_t length = strcspn(text, ".");
    const char *letter = starts_with(text + length, ".$") && text[length + 2]
                             ? strchr(sign_letters, text[length + 2])
                             : NULL;
    while (!letter && length && isdigit((unsigned char)text[length - 1])) length--;
    return (ValueName){length ? arena_strndup(code->arena, text, length) : "value", letter != NULL,
                       letter ? (Sign)(letter - sign_letters) : SIGN_EITHER};
}

void variables_keep(Bitcode *code, LLVMValueRef alloca, const char *keeper)
{
    LLVMValueRef after = alloca;
    while (LLVMIsAAllocaInst(after)) after = LLVMGetNextInstruction(after);
    llvm_call_before(code, after, keeper, LLVMVoidTypeInContext(code->context), &alloca, 1, false);
}

/* ---- What the source declares ---- */

typedef struct Declared {
    const char *name; /* NULL once an `alloca` has been found for it */
    Sign sign;
} Declared;

typedef struct Declarations {
    LIST(Declared) all;
    int first_open, last_found;
} Declarations;

static LLVMMetadataKind kind_of(LLVMValueRef node)
{
    return LLVMGetMetadataKind(LLVMValueAsMetadata(node));
}

static Sign sign_of_type(Arena *arena, LLVMValueRef type)
{
    while (type && (kind_of(type) == LLVMDIDerivedTypeMetadataKind ||
                    kind_of(type) == LLVMDICompositeTypeMetadataKind))
        type = llvm_node_operand(type, DEBUG_BASE_TYPE);
    if (!type || kind_of(type) != LLVMDIBasicTypeMetadataKind) return SIGN_EITHER;
    size_t length;
    const char *name = LLVMDITypeGetName(LLVMValueAsMetadata(type), &length);
    name = arena_strndup(arena, length ? name : "", length);
    if (!strcmp(name, "bool") || !strcmp(name, "_Bool")) return SIGN_BOOL;
    if (strstr(name, "float") || strstr(name, "double")) return SIGN_EITHER;
    bool is_unicode = starts_with(name, "char") && strchr(name, '_');
    return strstr(name, "unsigned") || is_unicode ? SIGN_UNSIGNED : SIGN_SIGNED;
}

static Declarations declarations_of(Bitcode *code, LLVMValueRef function)
{
    Declarations found = {0};
    LLVMMetadataRef subprogram = LLVMGetSubprogram(function);
    if (!subprogram) return found;
    LLVMValueRef list =
        llvm_node_operand(LLVMMetadataAsValue(code->context, subprogram), RETAINED_NODES);
    for (int i = 0; list && i < (int)LLVMGetMDNodeNumOperands(list); i++) {
        LLVMValueRef variable = llvm_node_operand(list, i);
        if (!variable || kind_of(variable) != LLVMDILocalVariableMetadataKind) continue;
        LLVMValueRef string = llvm_node_operand(variable, VARIABLE_NAME);
        unsigned length = 0;
        const char *name = string ? LLVMGetMDString(string, &length) : NULL;
        if (!length || starts_with(name, "__vla_expr")) continue;
        LIST_PUSH(code->arena, found.all,
                  {arena_strndup(code->arena, name, length),
                   sign_of_type(code->arena, llvm_node_operand(variable, VARIABLE_TYPE))});
    }
    return found;
}

/* clang calls an `alloca` after its variable, and LLVM adds a number if that name is taken. */
static bool is_called_after(const char *alloca, const char *variable)
{
    if (!variable || !starts_with(alloca, variable)) return false;
    const char *rest = alloca + strlen(variable);
    rest += strspn(rest, "0123456789");
    if (starts_with(rest, ".addr")) rest += strlen(".addr");
    return !rest[strspn(rest, "0123456789")];
}

/* Both lists are in the order of the source, so the first variable that fits is the one. */
static Declared take_declared(Declarations *d, LLVMValueRef alloca)
{
    const char *name = llvm_name(alloca);
    bool has_variable_length = !LLVMIsAConstantInt(LLVMGetOperand(alloca, 0));
    if (has_variable_length && !starts_with(name, "vla")) return (Declared){0};
    while (d->first_open < d->all.count && !d->all.at[d->first_open].name) d->first_open++;
    for (int i = has_variable_length ? d->last_found : d->first_open; i < d->all.count; i++) {
        Declared found = d->all.at[i];
        if (has_variable_length ? !found.name : !is_called_after(name, found.name)) continue;
        d->all.at[i].name = NULL;
        if (!has_variable_length) d->last_found = i;
        return found;
    }
    return (Declared){0};
}

/* ---- What becomes of each ---- */

typedef struct Uses {
    LLVMValueRef start, store; /* of its life; the last that was found */
    int stores;
    bool is_read, escapes;
} Uses;

static Uses uses_of(LLVMValueRef alloca)
{
    Uses uses = {0};
    FOR_USES (use, alloca) {
        LLVMValueRef user = LLVMGetUser(use);
        bool starts;
        if (llvm_lifetime_of(user, &starts)) {
            if (starts) uses.start = user;
        } else if (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != alloca) {
            uses.store = user;
            uses.stores++;
        } else if (LLVMIsALoadInst(user)) {
            uses.is_read = true;
        } else if (!llvm_is_remark(user)) {
            uses.escapes = true;
        }
    }
    return uses;
}

static bool is_number(LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind != LLVMPointerTypeKind && kind != LLVMStructTypeKind && kind != LLVMArrayTypeKind &&
           kind != LLVMVectorTypeKind && kind != LLVMTargetExtTypeKind;
}

static void mark_scalar(Bitcode *code, LLVMValueRef alloca, Declared declared, Uses uses)
{
    LLVMValueRef first = uses.store ? LLVMGetOperand(uses.store, 0) : NULL;
    LLVMValueRef start = uses.start ? uses.start : alloca;
    bool is_set_once =
        uses.stores == 1 && LLVMGetInstructionParent(uses.store) == LLVMGetInstructionParent(start);
    bool is_pointer = !is_number(LLVMGetAllocatedType(alloca));

    /* A load that only initialises an unused variable may still be a stray one. */
    bool is_unused = !uses.is_read && !uses.escapes && first && LLVMIsAInstruction(first);
    if (is_set_once && !is_unused) {
        if (!LLVMIsAConstant(first) && !LLVMIsAAllocaInst(first) &&
            !variables_name_of(code, first).is_from_source)
            variables_name(code, first, declared.name, declared.sign);
    } else if (!is_pointer || !uses.escapes) {
        variables_keep(code, alloca, BITCODE_KEEP);
    }
}

/* The lane whose address an instruction takes only to load or store it, or -1. */
static int64_t lane_accessed(LLVMValueRef address, LLVMTypeRef vector)
{
    LLVMTypeRef element = LLVMGetElementType(vector);
    if (!LLVMIsAGetElementPtrInst(address) || LLVMGetNumOperands(address) != 2 ||
        LLVMGetGEPSourceElementType(address) != element ||
        !LLVMIsAConstantInt(LLVMGetOperand(address, 1)) || uses_of(address).escapes)
        return -1;
    uint64_t lane = LLVMConstIntGetZExtValue(LLVMGetOperand(address, 1));
    return lane < LLVMGetVectorSize(vector) ? (int64_t)lane : -1;
}

/* A vector that is only accessed lane by lane becomes a variable for each lane. */
static bool mark_lanes(Bitcode *code, LLVMValueRef alloca, Declared declared)
{
    LLVMTypeRef type = LLVMGetAllocatedType(alloca);
    if (LLVMGetTypeKind(type) != LLVMVectorTypeKind) return false;
    LlvmValues users = llvm_users(code->arena, alloca);
    LIST_FOR (user, users)
        if (lane_accessed(*user, type) < 0 &&
            !(llvm_lifetime_of(*user, NULL) || llvm_is_remark(*user)))
            return false;
    for (int64_t i = 0; i < LLVMGetVectorSize(type); i++) {
        LLVMPositionBuilderBefore(code->builder, alloca);
        LLVMValueRef lane = LLVMBuildAlloca(code->builder, LLVMGetElementType(type), "");
        LIST_FOR (user, users) {
            if (lane_accessed(*user, type) == i) LLVMReplaceAllUsesWith(*user, lane);
            if (!llvm_lifetime_of(*user, NULL)) continue;
            LLVMValueRef marker = LLVMInstructionClone(*user);
            LLVMSetOperand(marker, LLVMGetNumArgOperands(marker) - 1, lane);
            LLVMPositionBuilderBefore(code->builder, *user);
            LLVMInsertIntoBuilder(code->builder, marker);
        }
        variables_name(code, lane, declared.name, declared.sign);
        mark_scalar(code, lane, declared, uses_of(lane));
    }
    return true;
}

static int64_t count_members(LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMArrayTypeKind)
        return (int64_t)LLVMGetArrayLength2(type) * count_members(LLVMGetElementType(type));
    int64_t count = kind != LLVMStructTypeKind;
    for (unsigned i = 0; kind == LLVMStructTypeKind && i < LLVMCountStructElementTypes(type); i++)
        count += count_members(LLVMStructGetTypeAtIndex(type, i));
    return count;
}

/* LLVM would replace a member that may not have been set by whichever value suits it. */
static void store_undefined(Bitcode *code, LLVMValueRef before, LLVMValueRef address,
                            LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMVectorTypeKind) {
        type = LLVMArrayType2(LLVMGetElementType(type), LLVMGetVectorSize(type));
    } else if (kind != LLVMStructTypeKind && kind != LLVMArrayTypeKind) {
        const char *name = arena_printf(code->arena, BITCODE_UNDEFINED "%p", (void *)type);
        LLVMValueRef value = llvm_call_before(code, before, name, type, NULL, 0, true);
        variables_name(code, value, variables_name_of(code, llvm_base_of(address)).name,
                       SIGN_EITHER);
        LLVMSetAlignment(LLVMBuildStore(code->builder, value, address), 1);
        return;
    }
    bool is_struct = kind == LLVMStructTypeKind;
    uint64_t count = is_struct ? LLVMCountStructElementTypes(type) : LLVMGetArrayLength2(type);
    LLVMTypeRef i32 = LLVMInt32TypeInContext(code->context);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef path[] = {LLVMConstInt(i32, 0, false), LLVMConstInt(i32, i, false)};
        LLVMPositionBuilderBefore(code->builder, before);
        store_undefined(code, before,
                        LLVMBuildInBoundsGEP2(code->builder, type, address, path, 2, ""),
                        is_struct ? LLVMStructGetTypeAtIndex(type, i) : LLVMGetElementType(type));
    }
}

/* A union's members overlap in ways that its type does not show, and undefined values would only
 * get in the way of splitting it. */
static bool has_union(LLVMTypeRef type)
{
    while (LLVMGetTypeKind(type) == LLVMArrayTypeKind) type = LLVMGetElementType(type);
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind) return false;
    const char *name = LLVMIsLiteralStruct(type) ? NULL : LLVMGetStructName(type);
    bool found = name && starts_with(name, "union.");
    for (unsigned i = 0; !found && i < LLVMCountStructElementTypes(type); i++)
        found = has_union(LLVMStructGetTypeAtIndex(type, i));
    return found;
}

static void mark(Bitcode *code, LLVMValueRef alloca, Declared declared, bool is_users)
{
    LLVMTypeRef type = LLVMGetAllocatedType(alloca), element = type;
    while (LLVMGetTypeKind(element) == LLVMArrayTypeKind) element = LLVMGetElementType(element);
    Uses uses = uses_of(alloca);
    variables_name(code, alloca, declared.name, declared.sign);
    if (!LLVMIsAConstantInt(LLVMGetOperand(alloca, 0)) || mark_lanes(code, alloca, declared))
        return;
    if (is_number(type) || LLVMGetTypeKind(type) == LLVMPointerTypeKind)
        mark_scalar(code, alloca, declared, uses);
    else if (is_users && is_number(element))
        variables_keep(code, alloca, BITCODE_KEEP);
    else if (is_users && uses.start && !has_union(type) &&
             count_members(type) <= MOST_UNDEFINED_MEMBERS)
        store_undefined(code, LLVMGetNextInstruction(uses.start), alloca, type);
}

void variables_mark(Bitcode *code, LLVMValueRef function)
{
    Declarations declarations = declarations_of(code, function);
    bool is_users = !bitcode_is_in_system_header(code, function);
    LlvmValues all = llvm_instructions(code->arena, function);

    /* An array of variable length is allocated where it is declared, and the others on entry. So
     * the order of the source shows in where their lives start. */
    Map is_done = {0};
    LIST_FOR (instruction, all) {
        LLVMValueRef alloca = LLVMIsAAllocaInst(*instruction);
        if (alloca && uses_of(alloca).start) continue;
        if (!alloca) alloca = llvm_lifetime_of(*instruction, NULL);
        if (!alloca || !LLVMIsAAllocaInst(alloca) || map_get(&is_done, alloca)) continue;
        map_put(code->arena, &is_done, alloca, alloca);
        Declared declared = take_declared(&declarations, alloca);
        if (declared.name && !starts_with(declared.name, "__troika_"))
            mark(code, alloca, declared, is_users);
    }
}
