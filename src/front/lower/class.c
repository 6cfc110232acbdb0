/* C++ objects: how they are constructed and copied.
 *
 * libclang hides the constructors that the compiler writes, so those are done here, member by
 * member. It hides the calls of destructors too, so objects that need one are refused. */
#include "front/lower/lower.h"

#include <string.h>

void class_check_local(Lower *l, CType *type)
{
    type = ctype_innermost(type);
    ctype_fields(l->unit, type);
    if (type->has_destructor)
        lower_fail(l, l->b->place,
                   "'%s' has a destructor, so device code cannot create or copy one; make it on "
                   "the host and use it through a pointer or a reference",
                   ctype_name(l->unit, type));
}

void class_check_base(Lower *l, CType *from, CType *to)
{
    if (from == to || from->kind != CTYPE_RECORD || to->kind != CTYPE_RECORD) return;
    ctype_fields(l->unit, from);
    ctype_fields(l->unit, to);
    if (from->has_shifted_base || to->has_shifted_base)
        lower_fail(l, l->b->place,
                   "device code cannot convert '%s' to '%s': only single inheritance without "
                   "virtual functions is supported",
                   ctype_name(l->unit, from), ctype_name(l->unit, to));
}

/* The user's own default constructor, or a null cursor. */
static CXCursor written_default_constructor(Lower *l, const CType *record)
{
    Cursors members = ctype_members(l->unit, record);
    LIST_FOR (member, members)
        if (member->kind == CXCursor_Constructor && !clang_CXXMethod_isDefaulted(*member) &&
            clang_CXXConstructor_isDefaultConstructor(*member))
            return *member;
    return clang_getNullCursor();
}

bool class_is_plain(const Lower *l, CType *type)
{
    type = ctype_innermost(type);
    return !l->unit->is_cxx || type->kind != CTYPE_RECORD || clang_isPODType(type->source);
}

static bool is_written(const Decl *constructor, const Field *field)
{
    if (!constructor) return false;
    LIST_FOR (init, constructor->member_inits)
        if ((*init)->field && (*init)->field->offset_bits == field->offset_bits) return true;
    return false;
}

void class_initialise_field(Lower *l, Value object, const Field *field, Node *value)
{
    if (!field->is_reference) {
        lower_initialise(l, lower_field(l, object, field), value);
        return;
    }
    CType *pointer = ctype_pointer(l->unit, field->type);
    lower_assign(l, lower_part(l, object, pointer, field->offset_bits / 8),
                 value_scalar(pointer, lower_reference(l, value)));
}

static bool is_inert_base(Lower *l, CXCursor base);

static bool has_plain_members(Lower *l, CXCursor pattern)
{
    Cursors members = unit_children(l->unit, pattern);
    LIST_FOR (member, members) {
        CXType type = clang_getCanonicalType(clang_getCursorType(*member));
        Span text = {l->unit->text + cursor_begin(*member), l->unit->text + cursor_end(*member)};
        if (member->kind == CXCursor_Constructor) return false;
        if (member->kind == CXCursor_CXXBaseSpecifier && !clang_isPODType(type) &&
            !is_inert_base(l, *member))
            return false;
        if (member->kind == CXCursor_FieldDecl &&
            (!(type.kind == CXType_Pointer || clang_isPODType(type)) || token_find(text, '=') ||
             token_find(text, '{')))
            return false;
    }
    return true;
}

/* Of a base that depends on a template's arguments only its template can be seen. That is enough if
 * no form of it has anything to construct. */
static bool is_inert_base(Lower *l, CXCursor base)
{
    Cursors parts = unit_children(l->unit, base);
    if (!parts.count || parts.at[0].kind != CXCursor_TemplateRef) return false;
    CXCursor pattern = clang_getCursorReferenced(parts.at[0]);
    const char *name = unit_string(l->unit, clang_getCursorSpelling(pattern));
    Cursors forms = unit_children(l->unit, clang_getCursorLexicalParent(pattern));
    LIST_FOR (form, forms)
        if (!strcmp(unit_string(l->unit, clang_getCursorSpelling(*form)), name) &&
            !has_plain_members(l, *form))
            return false;
    return pattern.kind == CXCursor_ClassTemplate;
}

static void construct_bases(Lower *l, Value object)
{
    if (!object.type->is_opaque) return; /* then they are empty */
    Cursors members = ctype_members(l->unit, object.type);
    LIST_FOR (member, members) {
        if (member->kind != CXCursor_CXXBaseSpecifier) continue;
        Value base = object;
        base.type = ctype_of(l->unit, clang_getCursorType(*member));
        if (base.type->kind != CTYPE_RECORD && is_inert_base(l, *member)) continue;
        if (base.type->kind != CTYPE_RECORD || object.type->has_shifted_base)
            lower_fail(l, l->b->place,
                       "device code cannot construct the base classes of '%s'; "
                       "make the object on the host",
                       ctype_name(l->unit, object.type));
        class_construct_default(l, base);
    }
}

void class_construct_field(Lower *l, Value object, const Field *field)
{
    IrNode *outer_self = l->frame->self;
    Node *value = ast_field_default(l->unit, field);
    l->frame->self = lower_pin(l, "this", lower_address(l, object));
    if (value)
        class_initialise_field(l, object, field, value);
    else if (!field->is_reference && !class_is_plain(l, field->type))
        class_construct_default(l, lower_field(l, object, field));
    l->frame->self = outer_self;
}

/* In the order of declaration: what the constructor says, or else what the class does. */
static void construct_members(Lower *l, Value object, const Decl *constructor)
{
    Fields fields = ctype_fields(l->unit, object.type);
    Nodes inits = constructor ? constructor->member_inits : (Nodes){0};
    LIST_FOR (field, fields) {
        int64_t end = field + 1 < fields.at + fields.count ? field[1].offset_bits : INT64_MAX;
        LIST_FOR (init, inits) {
            const Field *named = (*init)->field;
            if (named && named->offset_bits >= field->offset_bits && named->offset_bits < end)
                class_initialise_field(l, object, named, ast_kid(*init, 0));
        }
        if (!is_written(constructor, field)) class_construct_field(l, object, field);
    }
}

/* Opens a loop over each dimension, and gives the element. */
static Value each_element(Lower *l, Value place)
{
    while (place.type->kind == CTYPE_ARRAY) {
        IrNode *count = lower_binary(l, IR_DIV, lower_size_bytes(l, place.type),
                                     lower_size_bytes(l, place.type->element));
        place = lower_element(l, place, ir_use(l->b, lower_open_loop(l, "element", count)));
    }
    return place;
}

static void construct_implicitly(Lower *l, Value object)
{
    if (class_is_plain(l, object.type)) return;
    ctype_fields(l->unit, object.type);
    construct_bases(l, object);
    construct_members(l, object, NULL);
}

static bool is_in_template(CXCursor method)
{
    CXCursor owner = clang_getCursorSemanticParent(method);
    return owner.kind == CXCursor_ClassTemplate ||
           owner.kind == CXCursor_ClassTemplatePartialSpecialization;
}

static _Noreturn void refuse_hidden(Lower *l, const CType *type, const char *what)
{
    lower_fail(l, l->b->place,
               "device code cannot see the %s of '%s' that is called implicitly here; give the "
               "class that holds it one of its own that names the member",
               what, ctype_name(l->unit, type));
}

/* The number in `member(0)` or `member{0}`, a zero for `member()`, or else NULL. */
static Node *constant_argument(Lower *l, CXCursor arguments)
{
    Cursors given = unit_children(l->unit, arguments);
    Node *value = given.count == 1 ? ast_node(l->unit, given.at[0]) : NEW(l->arena, Node);
    if (!given.count) *value = (Node){.kind = NODE_ZERO, .type = ctype_scalar(l->unit, IR_I32)};
    return value->kind != NODE_LIST && ast_is_plain_data(l->unit, value) ? value : NULL;
}

/* Only the template of this constructor can be seen. That is enough if all it does is to give
 * members constant numbers. */
static void construct_from_template(Lower *l, Value object, CXCursor constructor)
{
    Cursors parts = unit_children(l->unit, clang_getCursorDefinition(constructor));
    parts.count--; /* the last is the body */
    if (parts.count < 0 || unit_children(l->unit, parts.at[parts.count]).count)
        refuse_hidden(l, object.type, "constructor");
    Decl known = {0};
    Fields fields = ctype_fields(l->unit, object.type);
    for (int i = 0; i < parts.count; i += 2) {
        const char *name = unit_string(l->unit, clang_getCursorSpelling(parts.at[i]));
        Node *init = NEW(l->arena, Node);
        LIST_FOR (field, fields)
            if (!strcmp(field->name, name) && ctype_is_scalar(field->type)) init->field = field;
        Node *value = parts.at[i].kind == CXCursor_MemberRef && init->field
                          ? constant_argument(l, parts.at[i + 1])
                          : NULL;
        if (!value) refuse_hidden(l, object.type, "constructor");
        LIST_PUSH(l->arena, init->kids, value);
        LIST_PUSH(l->arena, known.member_inits, init);
    }
    construct_bases(l, object);
    construct_members(l, object, &known);
}

static void call_default_constructor(Lower *l, Value object, CXCursor constructor)
{
    Node call = {.kind = NODE_CONSTRUCT, .place = l->b->place};
    for (int i = 0; i < clang_Cursor_getNumArguments(constructor); i++) {
        CXCursor parameter = clang_Cursor_getArgument(constructor, (unsigned)i);
        LIST_PUSH(l->arena, call.kids,
                  ast_node(l->unit, clang_Cursor_getVarDeclInitializer(parameter)));
    }
    lower_invoke(l, ast_decl(l->unit, constructor), lower_address(l, object), &call, 0);
}

void class_construct_default(Lower *l, Value place)
{
    if (class_is_plain(l, place.type)) return;
    IrNode *outer = l->block;
    Value object = each_element(l, place);
    CXCursor constructor = written_default_constructor(l, object.type);
    if (clang_Cursor_isNull(constructor))
        construct_implicitly(l, object);
    else if (is_in_template(constructor))
        construct_from_template(l, object, constructor);
    else
        call_default_constructor(l, object, constructor);
    lower_enter(l, outer);
}

/* ---- Copies that the compiler writes, which call those that the user wrote for the parts ---- */

/* The user's own copy constructor or assignment, or a null cursor. The library's copy each member.
 */
static CXCursor written_copier(Lower *l, const CType *type, bool assigns)
{
    Cursors members = type->kind == CTYPE_RECORD ? ctype_members(l->unit, type) : (Cursors){0};
    LIST_FOR (member, members)
        if ((assigns ? clang_CXXMethod_isCopyAssignmentOperator(*member)
                     : clang_CXXConstructor_isCopyConstructor(*member)) &&
            !clang_CXXMethod_isDefaulted(*member) && !clang_CXXMethod_isDeleted(*member) &&
            !clang_Location_isInSystemHeader(clang_getCursorLocation(*member)))
            return *member;
    return clang_getNullCursor();
}

static bool holds_written_copier(Lower *l, CType *type, bool assigns)
{
    type = ctype_innermost(type);
    if (class_is_plain(l, type)) return false;
    Fields fields = ctype_fields(l->unit, type);
    LIST_FOR (field, fields)
        if (!field->is_reference && holds_written_copier(l, field->type, assigns)) return true;
    Cursors members = ctype_members(l->unit, type);
    LIST_FOR (member, members)
        if (member->kind == CXCursor_CXXBaseSpecifier &&
            holds_written_copier(l, ctype_of(l->unit, clang_getCursorType(*member)), assigns))
            return true;
    return !clang_Cursor_isNull(written_copier(l, type, assigns));
}

static void call_copier(Lower *l, Value to, Value from, CXCursor copier)
{
    Node *source = NEW(l->arena, Node);
    *source = (Node){.kind = NODE_UNSUPPORTED, .type = from.type};
    lower_bind(l, source, from);
    Node call = {.kind = NODE_CALL, .place = l->b->place, .kids = {&source, 1, 1}};
    lower_invoke(l, ast_decl(l->unit, copier), lower_address(l, to), &call, 0);
}

void class_copy(Lower *l, Value to, Value from, bool assigns)
{
    CXCursor copier = written_copier(l, to.type, assigns);
    bool is_written_here = !clang_Cursor_isNull(copier);
    if (!holds_written_copier(l, to.type, assigns)) {
        lower_assign(l, to, from);
    } else if (to.type->kind == CTYPE_ARRAY) {
        IrNode *outer = l->block;
        IrVar *index = lower_open_loop(l, "element", ir_i64(l->b, to.type->count));
        class_copy(l, lower_element(l, to, ir_use(l->b, index)),
                   lower_element(l, from, ir_use(l->b, index)), assigns);
        lower_enter(l, outer);
    } else if (is_written_here ? is_in_template(copier) : to.type->is_opaque) {
        refuse_hidden(l, to.type, assigns ? "assignment" : "copy constructor");
    } else if (is_written_here) {
        call_copier(l, to, from, copier);
    } else {
        LIST_FOR (field, to.type->fields) {
            Field part = *field;
            if (part.is_reference) part.type = ctype_pointer(l->unit, part.type);
            part.is_reference = false;
            class_copy(l, lower_field(l, to, &part), lower_field(l, from, &part), assigns);
        }
    }
}

/* ---- Constructors that the source calls ---- */

void class_construct(Lower *l, Value place, Node *construction)
{
    Decl *constructor = construction->decl;
    bool is_implicit = clang_CXXMethod_isDefaulted(constructor->cursor);
    if (is_implicit && construction->kids.count) {
        Node *source = ast_kid(construction, 0);
        if (holds_written_copier(l, place.type, false))
            class_copy(l, place, lower_expression(l, source), false);
        else
            lower_initialise(l, place, source);
        return;
    }
    if (is_implicit && construction->end && strchr(")}", l->unit->text[construction->end - 1]))
        lower_zero(l, place); /* T() and T{} */
    if (is_implicit && class_is_plain(l, place.type)) return;
    IrNode *outer = l->block;
    Value object = each_element(l, place);
    if (is_implicit)
        construct_implicitly(l, object);
    else
        lower_invoke(l, constructor, lower_address(l, object), construction, 0);
    lower_enter(l, outer);
}

CType *class_of(Lower *l, const Decl *method)
{
    return ctype_of(l->unit, clang_getCursorType(clang_getCursorSemanticParent(method->cursor)));
}

void class_run_member_inits(Lower *l, Decl *constructor)
{
    Value object = value_memory(class_of(l, constructor), l->frame->self);
    ctype_fields(l->unit, object.type);
    bool has_base_init = false;
    LIST_FOR (init, constructor->member_inits) {
        if ((*init)->field) continue;
        Value whole = object;
        whole.type = ast_kid(*init, 0)->type;
        if (object.type->has_shifted_base) break; /* to be refused below */
        lower_initialise(l, whole, ast_kid(*init, 0));
        if (whole.type == object.type) return; /* it delegates */
        has_base_init = true;
    }
    if (!has_base_init) construct_bases(l, object);
    construct_members(l, object, constructor);
}

/* libstdc++ and libc++ agree that std::initializer_list is an address and a length. */
Value class_initialiser_list(Lower *l, CType *type, Value array)
{
    Value list = lower_local(l, "list", type);
    Fields fields = ctype_fields(l->unit, type);
    lower_assign(l, lower_field(l, list, &fields.at[0]), array);
    lower_assign(l, lower_field(l, list, &fields.at[1]),
                 value_scalar(ctype_scalar(l->unit, IR_I64), ir_i64(l->b, array.type->count)));
    return list;
}
