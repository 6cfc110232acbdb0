/* Reads places and names from debug information. */
#include "front/llvm/bitcode.h"

#include "front/syntax/token.h"

#include <ctype.h>
#include <dlfcn.h>
#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>

enum { SUBPROGRAM_NAME = 2 }; /* among the operands of a DISubprogram */

static const char *file_of(Bitcode *code, LLVMMetadataRef scope)
{
    LLVMMetadataRef file = LLVMDIScopeGetFile(scope);
    if (!file) return code->input->path;
    char *name = map_get(&code->files, file);
    if (name) return name;
    unsigned length;
    const char *bytes = LLVMDIFileGetFilename(file, &length);
    name = arena_strndup(code->arena, bytes, length);
    map_put(code->arena, &code->files, file, name);
    return name;
}

static bool is_system_file(const Bitcode *code, const char *file)
{
    return ir_name_find(&code->system_files, file);
}

static Place place_of(Bitcode *code, LLVMMetadataRef location)
{
    return (Place){file_of(code, LLVMDILocationGetScope(location)),
                   (int)LLVMDILocationGetLine(location), (int)LLVMDILocationGetColumn(location)};
}

Place bitcode_place(Bitcode *code, LLVMValueRef value)
{
    if (LLVMIsAFunction(value)) {
        LLVMMetadataRef subprogram = LLVMGetSubprogram(value);
        if (!subprogram) return (Place){0};
        return (Place){file_of(code, subprogram), (int)LLVMDISubprogramGetLine(subprogram), 1};
    }
    Place place = {0};
    LLVMMetadataRef at = LLVMIsAInstruction(value) ? LLVMInstructionGetDebugLoc(value) : NULL;
    for (; at; at = LLVMDILocationGetInlinedAt(at)) {
        if (!LLVMDILocationGetLine(at)) continue;
        place = place_of(code, at);
        if (!is_system_file(code, place.file)) break;
    }
    return place;
}

bool bitcode_is_in_system_header(Bitcode *code, LLVMValueRef function)
{
    LLVMMetadataRef subprogram = LLVMGetSubprogram(function);
    return !subprogram || is_system_file(code, file_of(code, subprogram));
}

/* The demangler is in the C++ library that libLLVM has brought in, which troika does not link. */
static const char *demangled(Arena *arena, const char *mangled)
{
    char *(*demangle)(const char *, char *, size_t *, int *) =
        dlsym(RTLD_DEFAULT, "__cxa_demangle");
    char *text = demangle ? demangle(mangled, NULL, NULL, &(int){0}) : NULL;
    const char *name = text ? arena_strdup(arena, text) : mangled;
    free(text);
    return name;
}

/* The last identifier of a mangled name's scopes: `size` in _ZNK3std6vectorIiE4sizeEv. It is only
 * for messages, so template arguments are skipped by a plain count of brackets. */
static const char *last_identifier(Arena *arena, const char *mangled)
{
    const char *last = mangled, *at = mangled + strlen("_Z");

    /* A thunk has one or two offsets, each ended by an underscore, before its function's name. */
    for (int offsets = starts_with(at, "Th")   ? 1
                       : starts_with(at, "Tv") ? 2
                                               : 0;
         offsets; offsets--)
        at = strchr(at, '_') ? strchr(at, '_') + 1 : at;
    if (starts_with(at, "GV")) at += strlen("GV"); /* the guard of a static variable */
    bool is_local = *at == 'Z', is_nested = is_local || *at == 'N';
    char before = 0; /* the last letter, unless that ended an identifier */
    for (int depth = 0; *at;) {
        /* Other numbers belong to substitutions, parameters, constructors and destructors. */
        if (isdigit((unsigned char)*at) && !(before && strchr("STCD_", before))) {
            bool is_tag = before == 'B';
            before = 0;
            char *end;
            size_t length = strtoul(at, &end, 10);
            length = strnlen(end, length);
            if ((!depth || is_local) && !is_tag) last = arena_strndup(arena, end, length);
            if (!is_nested) break;
            at = end + length;
            continue;
        }
        if (*at == 'E' && !depth-- && !is_local) break;
        depth += *at == 'I' || (depth && strchr("NLJXF", *at));
        before = *at++;
    }
    return last == mangled ? demangled(arena, mangled) : last;
}

const char *bitcode_source_name(const Bitcode *code, LLVMValueRef global)
{
    LLVMMetadataRef subprogram = LLVMIsAFunction(global) ? LLVMGetSubprogram(global) : NULL;
    LLVMValueRef written =
        subprogram
            ? llvm_node_operand(LLVMMetadataAsValue(code->context, subprogram), SUBPROGRAM_NAME)
            : NULL;
    unsigned length = 0;
    const char *name = written ? LLVMGetMDString(written, &length) : NULL;
    if (length) {
        name = arena_strndup(code->arena, name, length);
        return starts_with(name, "operator") ? name
                                             : arena_strndup(code->arena, name, strcspn(name, "<"));
    }
    name = llvm_name(global);
    if (starts_with(name, "_Z")) return last_identifier(code->arena, name);

    /* C's local statics are called function.name, perhaps with a number or `__const.` added. */
    if (starts_with(name, "__const.")) name += strlen("__const.");
    const char *dot = strchr(name, '.');
    if (dot && dot > name && !isdigit((unsigned char)dot[1])) name = dot + 1;
    return *name == '.' ? "string" : arena_strndup(code->arena, name, strcspn(name, "."));
}

Place bitcode_loop_place(Bitcode *code, LLVMValueRef branch)
{
    LLVMValueRef start = llvm_node_operand(llvm_metadata(branch, "llvm.loop"), 1);
    LLVMMetadataRef location = start ? LLVMValueAsMetadata(start) : NULL;
    return location && LLVMGetMetadataKind(location) == LLVMDILocationMetadataKind
               ? place_of(code, location)
               : (Place){0};
}

IrLoopHints bitcode_hints_at(const Bitcode *code, Place keyword)
{
    LIST_FOR (hint, code->hints)
        if (hint->place.line == keyword.line && hint->place.column == keyword.column &&
            !strcmp(hint->place.file, keyword.file))
            return hint->says;
    return (IrLoopHints){0};
}
