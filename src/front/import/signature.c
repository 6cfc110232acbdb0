/* Matches the source's parameters with LLVM's, and builds the thunks between them.
 *
 * The ABIs of x86-64, AArch64 and SPIR all pass an aggregate either by address, or as its bytes in
 * order, in pieces that start at multiples of 8. So the match needs no table for each ABI. */
#include "front/import/signature.h"

#include <llvm-c/Comdat.h>
#include <llvm-c/DebugInfo.h>
#include <string.h>

enum { WORD_BYTES = 8, MOST_IN_PIECES_BYTES = 16, COPY_ALIGN_BYTES = 16 };

static int64_t size_of(Lower *l, LLVMTypeRef type)
{
    return (int64_t)LLVMABISizeOfType(l->code->layout, type);
}

static LLVMTypeRef pointer_type(Lower *l)
{
    return LLVMPointerTypeInContext(l->code->context, 0);
}

static bool has_attribute(LLVMValueRef function, int param, const char *name)
{
    return llvm_attribute(function, (LLVMAttributeIndex)(param + 1), name);
}

/* ---- Matching ---- */

/* Whether any byte of the type from `begin` up to `end` is more than padding. */
static bool has_data(const CType *type, int64_t begin, int64_t end)
{
    if (end <= 0 || begin >= type->size_bytes || type->size_bytes <= 0) return false;
    if (type->kind == CTYPE_ARRAY) {
        for (int64_t at = 0; at < type->size_bytes && at < end; at += type->element->size_bytes)
            if (has_data(type->element, begin - at, end - at)) return true;
        return false;
    }
    LIST_FOR (field, type->fields) {
        int64_t first = field->offset_bits / 8,
                last = (field->offset_bits + field->width_bits - 1) / 8;
        if (field->width_bits ? first < end && last >= begin
                              : has_data(field->type, begin - first, end - first))
            return true;
    }
    return type->kind != CTYPE_RECORD;
}

/* The offset of the first word from `offset` on that holds data, or else one beyond the type. */
static int64_t next_word(const CType *type, int64_t offset)
{
    offset = (offset + WORD_BYTES - 1) / WORD_BYTES * WORD_BYTES;
    while (offset < type->size_bytes && !has_data(type, offset, offset + WORD_BYTES))
        offset += WORD_BYTES;
    return offset;
}

static void add_piece(Lower *l, Parameter *param, LLVMTypeRef type, int64_t offset)
{
    bool is_whole = size_of(l, type) >= param->type->size_bytes;
    LIST_PUSH(l->arena, param->pieces, {type, is_whole ? 0 : offset});
}

/* Takes LLVM's parameters from param->first on. Returns how many, or -1. */
static int match_parameter(Lower *l, LLVMValueRef function, Parameter *param, bool passes_empty)
{
    const CType *type = param->type;
    int left = (int)LLVMCountParams(function) - param->first;
    LLVMTypeRef first = left ? LLVMTypeOf(LLVMGetParam(function, (unsigned)param->first)) : NULL;
    bool is_pointer = first && LLVMGetTypeKind(first) == LLVMPointerTypeKind;
    if (ctype_is_scalar(type)) {
        param->passing = is_pointer && type->kind != CTYPE_POINTER ? PASS_ADDRESS : PASS_AS_IS;
        return first ? 1 : -1;
    }
    int64_t offset = next_word(type, 0);
    bool is_empty = offset >= type->size_bytes;
    bool is_by_address = debug_is_passed_by_reference(param->debug) || type->size_bytes < 0 ||
                         ((!is_empty || passes_empty) && is_pointer &&
                          (type->size_bytes > MOST_IN_PIECES_BYTES ||
                           has_attribute(function, param->first, "byval")));
    param->passing = is_by_address ? PASS_ADDRESS : PASS_IN_PIECES;
    if (is_by_address) return is_pointer ? 1 : -1;
    if (is_empty && passes_empty) offset = 0;
    while (offset < type->size_bytes) {
        if (param->pieces.count == left) return -1;
        LLVMValueRef piece = LLVMGetParam(function, (unsigned)(param->first + param->pieces.count));
        add_piece(l, param, LLVMTypeOf(piece), offset);
        offset = next_word(type, offset + size_of(l, LLVMTypeOf(piece)));
    }
    return param->pieces.count;
}

static Parameter match_result(Lower *l, LLVMValueRef function, LLVMValueRef debug)
{
    Parameter result = {"result", debug, debug_type(l, debug)};
    LLVMTypeRef returned = LLVMGetReturnType(LLVMGlobalGetValueType(function));
    if (LLVMCountParams(function) && has_attribute(function, 0, "sret")) {
        result.passing = PASS_ADDRESS;
    } else if (result.type->kind != CTYPE_VOID && !ctype_is_scalar(result.type)) {
        result.passing = PASS_IN_PIECES;
        if (LLVMGetTypeKind(returned) != LLVMVoidTypeKind)
            add_piece(l, &result, returned, next_word(result.type, 0));
    }
    return result;
}

static bool match(Lower *l, LLVMValueRef function, LLVMValueRef node, bool passes_empty,
                  Signature *signature)
{
    LlvmValues types = debug_function_types(l, node);
    Strings names = debug_variable_names(l, node);

    /* LLVM shows the list of `void (void)`, which holds only a null, as empty. */
    if (!types.count) LIST_PUSH(l->arena, types, NULL);
    *signature = (Signature){function, match_result(l, function, types.at[0])};
    int next = signature->result.passing == PASS_ADDRESS;
    for (int i = 1; i < types.count; i++) {
        if (!types.at[i]) return false; /* it stands for `...` */
        Parameter param = {i <= names.count ? names.at[i - 1] : "", types.at[i],
                           debug_type(l, types.at[i]), .first = next};
        int taken = match_parameter(l, function, &param, passes_empty);
        if (taken < 0) return false;
        next += taken;
        LIST_PUSH(l->arena, signature->params, param);
    }
    return next == (int)LLVMCountParams(function);
}

/* Some ABIs leave empty structs out, and others pass them. */
static bool match_either_way(Lower *l, LLVMValueRef function, LLVMValueRef node,
                             Signature *signature)
{
    return match(l, function, node, false, signature) || match(l, function, node, true, signature);
}

bool signature_of(Lower *l, LLVMValueRef function, Signature *signature)
{
    LLVMValueRef node = debug_node_of(function);
    return node && match_either_way(l, function, node, signature);
}

/* ---- Copies ---- */

static LLVMTypeRef scalar_type(Lower *l, IrType type)
{
    LLVMContextRef context = l->code->context;
    if (type.scalar == IR_PTR) return pointer_type(l);
    if (type.scalar == IR_F16) return LLVMHalfTypeInContext(context);
    if (type.scalar == IR_BF16) return LLVMBFloatTypeInContext(context);
    if (type.scalar == IR_F32) return LLVMFloatTypeInContext(context);
    if (type.scalar == IR_F64) return LLVMDoubleTypeInContext(context);
    if (type.scalar == IR_LONG_DOUBLE)
        return starts_with(LLVMGetTarget(l->code->module), "x86")
                   ? LLVMX86FP80TypeInContext(context)
                   : LLVMFP128TypeInContext(context);
    return LLVMIntTypeInContext(context, 8 * (unsigned)ir_size_bytes(type));
}

/* The record as LLVM's struct of the same members; NULL if that would have another layout. */
static LLVMTypeRef struct_type(Lower *l, const CType *record)
{
    unsigned count = (unsigned)record->fields.count;
    LLVMTypeRef *members = NEW_ARRAY(l->arena, LLVMTypeRef, count + 1);
    for (unsigned i = 0; i < count; i++)
        members[i] = signature_llvm_type(l, record->fields.at[i].type);
    LLVMTypeRef type = LLVMStructTypeInContext(l->code->context, members, count, false);
    for (unsigned i = 0; i < count; i++)
        if ((int64_t)LLVMOffsetOfElement(l->code->layout, type, i) * 8 !=
            record->fields.at[i].offset_bits)
            return NULL;
    return size_of(l, type) == record->size_bytes ? type : NULL;
}

LLVMTypeRef signature_llvm_type(Lower *l, CType *type)
{
    if (ctype_is_scalar(type)) return scalar_type(l, type->ir);
    int64_t size_bytes = type->size_bytes > 0 ? type->size_bytes : 0;
    if (type->element && size_bytes)
        return LLVMArrayType2(signature_llvm_type(l, type->element),
                              (uint64_t)(size_bytes / type->element->size_bytes));
    LLVMTypeRef whole =
        type->kind == CTYPE_RECORD && !type->is_opaque ? struct_type(l, type) : NULL;
    IrType word = ctype_storage_element(l->unit, type);
    return whole
               ? whole
               : LLVMArrayType2(scalar_type(l, word), (uint64_t)(size_bytes / ir_size_bytes(word)));
}

LLVMValueRef signature_copy(Lower *l, const char *name, CType *type)
{
    LLVMValueRef copy = LLVMBuildAlloca(l->code->builder, signature_llvm_type(l, type), name);
    LLVMSetAlignment(copy, (unsigned)(type->align_bytes > COPY_ALIGN_BYTES ? type->align_bytes
                                                                           : COPY_ALIGN_BYTES));
    return copy;
}

LLVMValueRef signature_address(Lower *l, LLVMValueRef base, int64_t offset_bytes)
{
    LLVMContextRef context = l->code->context;
    LLVMValueRef offset = LLVMConstInt(LLVMInt64TypeInContext(context), (uint64_t)offset_bytes, 0);
    return offset_bytes ? LLVMBuildInBoundsGEP2(l->code->builder, LLVMInt8TypeInContext(context),
                                                base, &offset, 1, "")
                        : base;
}

/* A piece may be larger than what is left of the value, so it goes through memory of its own. */
static LLVMValueRef move_piece(Lower *l, const Parameter *param, const Piece *piece,
                               LLVMValueRef address, LLVMValueRef stored_or_null)
{
    LLVMBuilderRef builder = l->code->builder;
    LLVMValueRef own = LLVMBuildAlloca(builder, piece->type, "piece"),
                 part = signature_address(l, address, piece->offset_bytes);
    int64_t left = param->type->size_bytes - piece->offset_bytes, size = size_of(l, piece->type);
    LLVMValueRef count = LLVMConstInt(LLVMInt64TypeInContext(l->code->context),
                                      (uint64_t)(size < left ? size : left), 0);
    unsigned align =
        param->type->align_bytes < WORD_BYTES ? (unsigned)param->type->align_bytes : WORD_BYTES;
    if (stored_or_null) {
        LLVMBuildStore(builder, stored_or_null, own);
        return LLVMBuildMemCpy(builder, part, align, own, LLVMGetAlignment(own), count);
    }
    LLVMBuildMemCpy(builder, own, LLVMGetAlignment(own), part, align, count);
    return LLVMBuildLoad2(builder, piece->type, own, "");
}

void signature_pass_from(Lower *l, const Parameter *param, LLVMValueRef address, LlvmValues *args)
{
    if (param->passing == PASS_ADDRESS) LIST_PUSH(l->arena, *args, address);
    LIST_FOR (piece, param->pieces)
        LIST_PUSH(l->arena, *args, move_piece(l, param, piece, address, NULL));
}

/* ---- Thunks ---- */

LLVMValueRef signature_begin_thunk(Lower *l, const char *name, LLVMTypeRef type)
{
    LLVMValueRef thunk = LLVMAddFunction(l->code->module, name, type);
    LLVMPositionBuilderAtEnd(l->code->builder,
                             LLVMAppendBasicBlockInContext(l->code->context, thunk, "entry"));
    LLVMSetCurrentDebugLocation2(l->code->builder, NULL);
    return thunk;
}

LLVMValueRef signature_call(Lower *l, LLVMValueRef function, LlvmValues args)
{
    unsigned byval = LLVMGetEnumAttributeKindForName("byval", strlen("byval"));
    for (int i = 0; i < args.count; i++)
        LLVMRemoveEnumAttributeAtIndex(function, (LLVMAttributeIndex)(i + 1), byval);
    LLVMValueRef call = LLVMBuildCall2(l->code->builder, LLVMGlobalGetValueType(function), function,
                                       args.at, (unsigned)args.count, "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
    return call;
}

static void build_return(Lower *l, LLVMValueRef value)
{
    if (value && LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMVoidTypeKind)
        LLVMBuildRet(l->code->builder, value);
    else
        LLVMBuildRetVoid(l->code->builder);
}

static void make_private(LLVMValueRef function)
{
    LLVMSetComdat(function, NULL);
    LLVMSetVisibility(function, LLVMDefaultVisibility);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    llvm_remove_attribute(function, "noinline");
    llvm_add_attribute(function, "alwaysinline");
}

static LLVMTypeRef linked_type(Lower *l, const Signature *signature)
{
    LLVMTypeRef *types = NEW_ARRAY(l->arena, LLVMTypeRef, signature->params.count + 1);
    unsigned count = 0;
    if (signature->result.passing != PASS_AS_IS) types[count++] = pointer_type(l);
    LIST_FOR (param, signature->params)
        types[count++] =
            param->passing == PASS_IN_PIECES
                ? pointer_type(l)
                : LLVMTypeOf(LLVMGetParam(signature->function, (unsigned)param->first));
    LLVMTypeRef result = signature->result.passing == PASS_AS_IS
                             ? LLVMGetReturnType(LLVMGlobalGetValueType(signature->function))
                             : LLVMVoidTypeInContext(l->code->context);
    return LLVMFunctionType(result, types, count, false);
}

/* Gives the linked function a body that calls clang's. */
static void define_linked(Lower *l, const Signature *signature, LLVMValueRef linked)
{
    const Parameter *result = &signature->result;
    LLVMPositionBuilderAtEnd(l->code->builder,
                             LLVMAppendBasicBlockInContext(l->code->context, linked, "entry"));
    LlvmValues args = {0};
    unsigned next = result->passing != PASS_AS_IS;
    if (result->passing == PASS_ADDRESS) LIST_PUSH(l->arena, args, LLVMGetParam(linked, 0));
    LIST_FOR (param, signature->params) {
        LLVMValueRef given = LLVMGetParam(linked, next++);
        LLVMSetValueName2(given, param->name, strlen(param->name));
        if (param->passing == PASS_AS_IS) LIST_PUSH(l->arena, args, given);
        signature_pass_from(l, param, given, &args);
    }
    LLVMValueRef call = signature_call(l, signature->function, args);
    LIST_FOR (piece, result->pieces) move_piece(l, result, piece, LLVMGetParam(linked, 0), call);
    build_return(l, result->passing == PASS_AS_IS ? call : NULL);
}

/* Makes this file's calls go through a thunk with clang's parameters to the linked function. */
static void redirect_calls(Lower *l, const Signature *signature, LLVMValueRef linked)
{
    const Parameter *result = &signature->result;
    LLVMValueRef thunk =
        signature_begin_thunk(l, arena_printf(l->arena, "%s.thunk", llvm_name(linked)),
                              LLVMGlobalGetValueType(signature->function));
    LLVMReplaceAllUsesWith(signature->function, thunk);
    LLVMSetFunctionCallConv(thunk, LLVMGetFunctionCallConv(signature->function));
    make_private(thunk);
    LlvmValues args = {0};
    LLVMValueRef storage = result->passing == PASS_ADDRESS ? LLVMGetParam(thunk, 0) : NULL;
    if (result->passing == PASS_IN_PIECES) storage = signature_copy(l, "result", result->type);
    if (storage) LIST_PUSH(l->arena, args, storage);
    LIST_FOR (param, signature->params) {
        unsigned next = (unsigned)param->first;
        LLVMValueRef passed = param->passing == PASS_IN_PIECES
                                  ? signature_copy(l, "argument", param->type)
                                  : LLVMGetParam(thunk, next);
        LIST_FOR (piece, param->pieces)
            move_piece(l, param, piece, passed, LLVMGetParam(thunk, next++));
        LIST_PUSH(l->arena, args, passed);
    }
    LLVMValueRef call = signature_call(l, linked, args);
    build_return(l, result->pieces.count ? move_piece(l, result, result->pieces.at, storage, NULL)
                                         : call);
}

static bool has_pieces(const Signature *signature)
{
    LIST_FOR (param, signature->params)
        if (param->passing == PASS_IN_PIECES) return true;
    return signature->result.passing == PASS_IN_PIECES;
}

static bool is_passed_alike(const Signature *a, const Signature *b)
{
    if (a->params.count != b->params.count) return false;
    for (int i = 0; i < a->params.count; i++) {
        const Parameter *p = &a->params.at[i], *q = &b->params.at[i];
        if (p->passing == PASS_IN_PIECES ? p->type != q->type : q->passing == PASS_IN_PIECES)
            return false;
    }
    return true;
}

/* clang marks each scalar and each address `noundef`, but no piece of a struct. */
static bool has_only_scalars(LLVMValueRef function)
{
    for (int i = 0; i < (int)LLVMCountParams(function); i++)
        if (!has_attribute(function, i, "noundef") && !has_attribute(function, i, "sret"))
            return false;
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
    return LLVMGetTypeKind(result) == LLVMVoidTypeKind ||
           llvm_attribute(function, LLVMAttributeReturnIndex, "noundef");
}

/* Overloaded constructors cannot be told apart by name, so all that fit must be passed alike. */
static bool signature_of_method(Lower *l, LLVMValueRef function, Signature *signature)
{
    LlvmValues nodes = debug_method_declarations(l, function);
    bool is_found = false;
    LIST_FOR (node, nodes) {
        Signature fitting;
        if (!match_either_way(l, function, *node, &fitting)) continue;
        bool has_same_scalars = true;
        LIST_FOR (param, fitting.params)
            if (param->passing == PASS_AS_IS)
                has_same_scalars &= has_attribute(function, param->first, "noundef");
            else if (param->pieces.count && param->type->kind == CTYPE_RECORD)
                has_same_scalars &= !has_attribute(function, param->first, "noundef");
        if (!has_same_scalars) continue;
        if (is_found && !is_passed_alike(signature, &fitting)) return false;
        *signature = fitting;
        is_found = true;
    }
    return is_found;
}

LLVMValueRef signature_for_linking(Lower *l, LLVMValueRef function)
{
    Signature signature;
    LLVMValueRef node = debug_node_of(function);
    if (LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function))) return function;
    if (!(node ? signature_of : signature_of_method)(l, function, &signature))
        return has_only_scalars(function) ? function : NULL;
    if (!has_pieces(&signature)) return function;

    const char *name = arena_strdup(l->arena, llvm_name(function)),
               *body_name = arena_printf(l->arena, "%s.body", name);
    LLVMSetValueName2(function, body_name, strlen(body_name));
    LLVMValueRef linked = LLVMAddFunction(l->code->module, name, linked_type(l, &signature));
    LLVMSetLinkage(linked, LLVMGetLinkage(function));
    LLVMSetVisibility(linked, LLVMGetVisibility(function));
    if (node) LLVMSetSubprogram(linked, LLVMValueAsMetadata(node));
    redirect_calls(l, &signature, linked);
    if (LLVMIsDeclaration(function)) return linked;
    define_linked(l, &signature, linked);
    make_private(function);
    return linked;
}
