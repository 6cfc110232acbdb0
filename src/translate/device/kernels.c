/* Translates kernels, and through them all device code that they use, and writes the host functions
 * that launch them. All instances of a template share one launcher, so they must take the same
 * arguments. */
#include "translate/translation.h"

#include <string.h>

static Function *kernel_for(Translation *t, CXCursor definition)
{
    Memories given = {0};
    for (int i = 0; i <= clang_Cursor_getNumArguments(definition); i++) {
        CXType type = type_of(clang_Cursor_getArgument(definition, (unsigned)i));
        LIST_PUSH(t->arena, given,
                  type.kind == CXType_Pointer || is_array(type) ? IN_GLOBAL : IN_PRIVATE);
    }
    Function *f = function_for(t, definition, given);
    function_render(f);
    if (f->uses_shared && !f->last_barrier)
        finding_add(
            t, SEVERITY_WARNING, location_of(t, definition),
            "'%s' uses shared memory and has no barrier; if it counts on a warp running in step, "
            "which OpenCL's work-items need not, add barriers",
            name_of(t, definition));
    return f;
}

static CXType parameter_type(const Function *f, int index)
{
    return type_of(clang_Cursor_getArgument(f->cursor, (unsigned)index));
}

/* OpenCL guarantees only 1,024 bytes of arguments. Some are kept for pointers and scalars, so
 * structs beyond the first 768 bytes are passed by address. */
static bool exceeds_argument_space(const Function *f, int index)
{
    enum { ROOM_BYTES = 768 };
    long long size_bytes = 0;
    for (int i = 0; i <= index; i++) size_bytes += clang_Type_getSizeOf(parameter_type(f, i));
    return parameter_type(f, index).kind == CXType_Record && size_bytes > ROOM_BYTES;
}

/* OpenCL 1.2 allows no struct with pointers or bools as a kernel's argument. */
static bool goes_by_address(Functions instances, int index)
{
    LIST_FOR (f, instances)
        if (!record_can_be_argument((*f)->t, parameter_type(*f, index)) ||
            exceeds_argument_space(*f, index))
            return true;
    return false;
}

static bool holds_pointers(CXType type)
{
    return is_array(type) ? is_address(type)
                          : type.kind == CXType_Pointer && is_address(clang_getPointeeType(type));
}

/* OpenCL 1.2 allows no pointer to pointers as a kernel's argument, so it is passed as a void
 * pointer and converted at the top of the kernel. */
static const char *pass_as_void_pointer(Function *f, const char *declared, const char *name,
                                        Memory memory, Text *prologue)
{
    f->t->stores_pointers = true;
    text_printf(prologue, ADDED_LINE "    %s = %s_address;", declared, name);
    return arena_printf(f->arena, "__%s void *%s_address", memory_word(memory), name);
}

static const char *kernel_parameter(Function *f, int index, bool by_address, bool keeps_restrict,
                                    Text *prologue)
{
    CXCursor parameter = clang_Cursor_getArgument(f->cursor, (unsigned)index);
    CXType type = type_of(parameter);
    const char *name = parameter_name(f, index), *text = parameter_text(f, index);
    if (is_reference(type))
        return untranslatable(f->t, parameter, "a kernel cannot take a reference; pass a pointer");
    if (by_address) {
        text_printf(prologue, ADDED_LINE "    %s = *%s_address;", text, name);
        return type_declare(f, type, arena_printf(f->arena, "*%s_address", name), IN_GLOBAL,
                            IN_GLOBAL);
    }
    if (holds_pointers(type)) {
        CXType held = is_array(type) ? clang_getArrayElementType(type) : clang_getPointeeType(type);
        const char *declared =
            type_declare(f, held, arena_printf(f->arena, "*%s", name), IN_GLOBAL, IN_GLOBAL);
        return pass_as_void_pointer(f, declared, name, IN_GLOBAL, prologue);
    }
    if (clang_isRestrictQualifiedType(type) && !keeps_restrict)
        return type_declare(f, clang_getUnqualifiedType(type), name, IN_PRIVATE, IN_GLOBAL);
    if (type.kind == CXType_Bool) return arena_printf(f->arena, "uchar %s", name);
    bool is_wide = type.kind == CXType_Long || type.kind == CXType_ULong;
    return is_wide ? type_declare(f, type, name, IN_PRIVATE, IN_GLOBAL)
                   : text; /* it may be written as size_t, which kernels cannot take */
}

/* NVIDIA's driver treats all of a kernel's pointers as restrict if any one is. So restrict is kept
 * only if all have it. */
static bool may_keep_restrict(const Function *f, Functions instances, const Function *all)
{
    for (int i = 0; i + 1 < f->given.count; i++) {
        bool is_pointer = f->given.at[i] == IN_GLOBAL;
        if (goes_by_address(instances, i) || holds_pointers(parameter_type(f, i)) ||
            (is_pointer && !clang_isRestrictQualifiedType(parameter_type(f, i))))
            return false;
    }
    LIST_FOR (carried, all->carried)
        if ((*carried)->kind != CARRIED_EXTERN_SHARED) return false;
    return true;
}

static void emit_kernel(Function *f, Functions instances, const Function *all)
{
    Text prologue = {.arena = f->arena};
    Strings parameters = {0};
    bool keeps_restrict = may_keep_restrict(f, instances, all);
    for (int i = 0; i + 1 < f->given.count; i++)
        LIST_PUSH(f->arena, parameters,
                  kernel_parameter(f, i, goes_by_address(instances, i), keeps_restrict, &prologue));
    LIST_FOR (each, all->carried) {
        const Carried *carried = *each;
        const char *text = carried_parameter(f, carried);
        if (carried->kind == CARRIED_SYMBOL && is_address(type_of(carried->variable)))
            text = pass_as_void_pointer(f, text, carried->name,
                                        variable_memory(f, carried->variable), &prologue);
        LIST_PUSH(f->arena, parameters, text);
    }
    LIST_FOR (carried, f->carried)
        if ((*carried)->kind == CARRIED_SHARED)
            text_printf(&prologue, ADDED_LINE "    %s;", carried_parameter(f, *carried));
    function_emit(f, parameters, text_string(&prologue));
}

/* ---- The host's side ---- */

const char *host_name_of(Translation *t, CXCursor declaration)
{
    const char *name = "";
    for (; clang_isDeclaration(declaration.kind);
         declaration = clang_getCursorSemanticParent(declaration))
        if (span_is_identifier(span_of(name_of(t, declaration))))
            name = arena_printf(t->arena, "::%s%s", name_of(t, declaration), name);
    return name;
}

static const char *host_argument(Translation *t, const Carried *carried)
{
    if (carried->kind == CARRIED_EXTERN_SHARED) return "oclSharedMemory(ocl_grid)";
    if (carried->kind == CARRIED_ASSERTIONS) return "OCL_ASSERTIONS";
    return arena_printf(t->arena, carried->kind == CARRIED_TEXTURE ? "%s.object" : "oclSymbol(&%s)",
                        host_name_of(t, carried->variable));
}

Cursors parameters_written(Translation *t, CXCursor pattern)
{
    Cursors children = unit_children(&t->unit, pattern), parameters = {0};
    LIST_FOR (child, children)
        if (child->kind == CXCursor_ParmDecl) LIST_PUSH(t->arena, parameters, *child);
    return parameters;
}

static const char *launcher_arguments(Translation *t, CXCursor pattern, Functions instances,
                                      const Function *all)
{
    Text text = {.arena = t->arena};
    Cursors parameters = parameters_written(t, pattern);
    for (int i = 0; i < parameters.count; i++) {
        const char *name = name_of(t, parameters.at[i]);
        if (!*name) name = arena_printf(t->arena, "unused_%d", i);
        text_printf(&text, goes_by_address(instances, i) ? ", oclByAddress(%s)" : ", %s", name);
    }
    LIST_FOR (carried, all->carried) text_printf(&text, ", %s", host_argument(t, *carried));
    return text_string(&text);
}

static const char *grid_without_repeats(Translation *t, Functions instances)
{
    RaceReport race = {.repeats = ~0U};
    LIST_FOR (f, instances) {
        race.repeats &= (*f)->race.repeats;
        if (!race.note) race.note = (*f)->race.note;
    }
    if (!race.note || !race.repeats) return "ocl_grid";
    Text text = {.arena = t->arena};
    text_printf(&text, "oclWithoutRepeats(ocl_grid, \"%s%s%s\",\n        ",
                race.repeats & 1 ? "x" : "", race.repeats & 2 ? "y" : "",
                race.repeats & 4 ? "z" : "");
    text_quote(&text, race.note, strlen(race.note));
    text_printf(&text, ")");
    return text.bytes;
}

const char *launcher_body(Translation *t, const Launcher *launcher)
{
    return arena_printf(t->arena, "{\n    oclLaunch(oclProgram(), %s, %s%s);\n}", launcher->kernel,
                        grid_without_repeats(t, launcher->instances), launcher->arguments);
}

static const char *register_instances(Translation *t, CXCursor pattern, Functions instances)
{
    const char *label = arena_printf(t->arena, "\"%s, line %d\"", name_of(t, pattern),
                                     source_place(t->project, location_of(t, pattern)).line);
    LIST_FOR (f, instances)
        text_printf(&t->registry, "\n        .instance(oclInstance<%s>(%s), \"%s\")",
                    template_host_arguments(t, (*f)->cursor), label, (*f)->name);
    return arena_printf(t->arena, "oclInstance<%s>(%s)", template_host_parameters(t, pattern),
                        label);
}

static void translate_kernel(Translation *t, CXCursor pattern)
{
    bool is_template = pattern.kind == CXCursor_FunctionTemplate;
    Functions instances = {0};
    if (!is_template) LIST_PUSH(t->arena, instances, kernel_for(t, pattern));
    LIST_FOR (instance, t->instances)
        if (is_template && key_of(template_pattern(t, *instance)) == key_of(pattern))
            LIST_PUSH(t->arena, instances, kernel_for(t, *instance));

    Function all = {t, t->arena};
    LIST_FOR (f, instances)
        LIST_FOR (carried, (*f)->carried)
            if ((*carried)->kind != CARRIED_SHARED) carry(&all, *carried);
    LIST_FOR (f, instances) emit_kernel(*f, instances, &all);
    const char *which = is_template ? register_instances(t, pattern, instances)
                                    : arena_printf(t->arena, "\"%s\"", instances.at[0]->name);
    LIST_PUSH(t->arena, t->launchers,
              {location_of(t, pattern), which, launcher_arguments(t, pattern, instances, &all),
               instances});
}

static bool is_translated(Translation *t, CXCursor pattern)
{
    LIST_FOR (f, t->functions)
        if ((*f)->name && span_holds(written(t, pattern), location_of(t, (*f)->cursor)))
            return true;
    return false;
}

void kernels_translate(Translation *t)
{
    t->outside = (Function){t, t->arena, clang_getNullCursor()};
    LIST_FOR (function, t->declared)
        if (is_marked(t, *function, "global") && !is_null(body_of(t, *function)))
            translate_kernel(t, *function);
    LIST_FOR (function, t->declared)
        if ((is_device_only(t, *function) || is_marked(t, *function, "global")) &&
            !is_null(body_of(t, *function)) && !is_translated(t, *function))
            finding_add(t, SEVERITY_NOTE, location_of(t, *function),
                        "'%s' is left out, since nothing calls it", name_of(t, *function));
}
