/* One file as libclang has parsed it, and the basic queries on its cursors. */
#ifndef TROIKA_FRONT_SYNTAX_UNIT_H
#define TROIKA_FRONT_SYNTAX_UNIT_H

#include "front/front.h"
#include "front/syntax/edits.h"
#include "front/syntax/map.h"
#include "front/syntax/token.h"

#include <clang-c/Index.h>

/* Makes clang outline the next statement, which is how a region becomes a function. */
#define UNIT_REGION_MARK "#pragma clang __debug captured"

typedef struct UnitError {
    int offset;
    Place place;
    const char *message;
    bool is_in_system_header;
} UnitError;

typedef struct Unit {
    Arena *arena;
    const char *text;
    bool is_cxx, is_cuda;
    CXIndex index;
    CXTranslationUnit parsed;

    /* Text that was meant for another compiler may have errors. They are reported only if they are
     * in device code. */
    LIST(UnitError) errors;

    Map types, decls; /* by libclang's own pointers */
    struct CType *scalars[IR_SCALAR_COUNT];
    const char *last_file;
    struct CType *self; /* the type of `this` in the function that is being converted, or NULL */
} Unit;

typedef LIST(CXCursor) Cursors;

/* The flags under which clang reads the text as the host compiler does. */
Strings unit_flags(Arena *arena, const FrontInput *in);

/* Parses `text`, which stands in for in->text. Close the unit even if this fails. */
bool unit_open(Unit *unit, Arena *arena, const FrontInput *in, const char *text, Error *err);
void unit_close(Unit *unit);

/* Replaces gcc's __integer_pack, on which libstdc++'s tuples and other libraries rest. Without
 * these edits clang would drop their instances. */
void unit_mend_library(Edits *shadow);

/* The first error between two offsets, or NULL. */
const UnitError *unit_error_within(const Unit *unit, int begin, int end);

const char *unit_string(Unit *unit, CXString taken);
Place unit_place(Unit *unit, CXSourceLocation location);
Place unit_place_at(Unit *unit, int offset);
Cursors unit_children(Unit *unit, CXCursor parent);
Cursors unit_fields(Unit *unit, CXType record); /* of a template's instance too */

/* What follows the prefix in the declaration's `annotate` attribute that has it, or NULL. */
const char *unit_annotation(Unit *unit, CXCursor declaration, const char *prefix);

/* The functions, and the instances of templates, that refer to something of this name. The indexer
 * does not enter the instances of generic lambdas, so each one that is called is listed too. */
Cursors unit_functions_naming(Unit *unit, const char *name);

int location_offset(CXSourceLocation location);
int cursor_offset(CXCursor cursor); /* of its name, if it has one */
int cursor_begin(CXCursor cursor);
int cursor_end(CXCursor cursor);
bool cursor_is_function(CXCursor cursor);
bool cursor_is_variable(CXCursor cursor); /* or a structured binding */
bool cursor_is_pack(const Unit *unit, CXCursor variable);

#endif
