/* What the parts of the translator share.
 *
 * The output is the user's own text in which some spans are replaced, so that names, comments,
 * macros and layout survive. Each replacement is a "cut", and libclang's tree says where the cuts
 * are. If a macro hides such a place, it is expanded in the text, and the file is parsed again. */
#ifndef TROIKA_TRANSLATE_TRANSLATION_H
#define TROIKA_TRANSLATE_TRANSLATION_H

#include "base/text.h"
#include "front/syntax/edits.h"
#include "front/syntax/unit.h"
#include "opt/choices.h"
#include "translate/translate.h"

/* Marks a line break that the translator adds. It becomes a newline only in the output, so that
 * line numbers still match the user's file. */
#define ADDED_LINE "\f"

/* ---- The user's files ---- */

typedef struct Macro {
    const char *name, *translated;
    /* `whole` starts at the name; `parameters` has its brackets, or is empty. */
    Span whole, parameters, body;
    int order; /* its position among all that the preprocessor met */
} Macro;

typedef struct MacroUse {
    Span span;
    const Macro *macro; /* NULL for a system macro */
    int order;
    bool must_expand;
} MacroUse;

typedef struct Include {
    Span span;
    const char *path;
    struct Source *source; /* NULL for a system header */
} Include;

typedef struct Source {
    const char *path, *identity;
    const char *name; /* its file name in the output */
    const char *text;

    /* A copy of the text with each # and line continuation blanked, so that directives are scanned
     * as ordinary tokens. Every Span in the translator points into some file's `code`. */
    Span code;

    /* What the latest parse found. */
    CXFile file; /* NULL if it was not included */
    LIST(MacroUse) uses;
    LIST(Include) includes;
    Spans skipped;

    /* The translated text, and what is appended if the file is compiled by itself. */
    const char *host_text, *host_end;
    Edits host_edits; /* the edits that made `host_text` */
    const char *host_errors;
    bool is_compiled, is_included;
    const struct Source *host_owner;
    /* A header is translated once for each file that includes it. The translation that covers most
     * of its device code has the highest rank and is kept. */
    int host_rank;
} Source;

typedef enum Severity { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE } Severity;

typedef struct Finding {
    Place place;
    Severity severity;
    const char *message;
} Finding;

typedef LIST(Finding) Findings;

/* OpenCL's address spaces. */
typedef enum Memory { IN_UNKNOWN, IN_PRIVATE, IN_GLOBAL, IN_LOCAL, IN_CONSTANT } Memory;

typedef struct FieldMemory {
    const char *field;
    Memory memory;
} FieldMemory;

typedef struct Output {
    const char *name, *text;
} Output;

typedef struct Project {
    Arena *arena;
    const TranslateRequest *request;
    Strings parser_flags;
    LIST(Source *) sources, compiled;
    LIST(Include) forced; /* the headers named by -include */
    Source *definitions;  /* the command line's -D and -U, as a header */
    LIST(FieldMemory)
    fields;              /* the pointer fields that do not point to global memory */
    const char *helpers; /* the text of helpers.cl */
    Strings cuda_names;  /* the runtime's names that the support files implement */
    Strings defined;     /* the device variables and kernel templates of earlier files */
    LIST(Output) outputs;
    Findings findings;
} Project;

/* ---- One file that is compiled, with what it includes ---- */

/* A variable that OpenCL cannot declare where CUDA does. It is "carried": passed as an extra
 * parameter to each function that needs it. */
typedef struct Carried {
    enum {
        CARRIED_SYMBOL,
        CARRIED_TEXTURE,
        CARRIED_SHARED,
        CARRIED_EXTERN_SHARED,
        CARRIED_ASSERTIONS
    } kind;
    CXCursor variable;
    const char *name;
} Carried;

typedef LIST(Memory) Memories;

/* A function, for one choice of template arguments and of the address spaces that its pointers
 * point to. */
typedef struct Function {
    struct Translation *t;
    Arena *arena;
    CXCursor cursor;
    Memories given; /* for each parameter, and last for `this` */
    Memory returned;
    Map memories; /* the address space that each variable points to */

    const char *name, *body;
    LIST(const Carried *) carried;
    const char *first_return, *last_barrier;
    bool uses_shared;
    Strings temporaries; /* declarations for the values that need an address */
    RaceReport race;     /* for a kernel */

    /* For a kernel in which work-items that have returned must still reach the barriers; see
     * returns.c. */
    Map skipped;            /* the statements that such work-items skip */
    const char *skip_label; /* the label after the skipped statements being written, or NULL */
    int skip_count;
} Function;

typedef LIST(Function *) Functions;

/* A declaration of the .cl file. */
typedef struct Piece {
    const char *comment, *text;
    const char *origin; /* where its first line is in the user's code */
    const char *check;  /* assertions for the trial compilation, not for the output */
} Piece;

/* What takes the place of a kernel's body on the host. */
typedef struct Launcher {
    const char *place;
    const char *kernel, *arguments; /* the arguments of oclLaunch before and after the grid */
    Functions instances;
} Launcher;

typedef struct Translation {
    Project *project;
    Arena *arena;
    Source *main;
    Unit unit;
    Map sources; /* by CXFile */
    LIST(Macro *) macros;
    Cursors declared;  /* the user's functions and templates, as they are written */
    Cursors instances; /* the instances of those templates */
    Cursors variables; /* those outside functions, and those in device code */

    Map names, carried; /* by declaration: its name in the .cl file, and its Carried */
    Map lacks_typedef;  /* the records that have a name, but no typedef in the .cl file yet */
    Strings taken;
    Functions functions;
    Function outside; /* stands for the function of expressions at file scope */
    Carried extern_shared;
    LIST(Piece) pieces;
    LIST(Launcher) launchers;
    Text registry; /* the host code that registers each instance of a kernel template */
    Strings passed_macros;
    Strings kernel_pointers; /* where the parameter list of each such pointer's type opens */
    bool stores_pointers;

    const char *anchor; /* a token of the construct that is being rewritten */
    bool must_repeat;
    Findings findings;
} Translation;

/* ---- sources.c ---- */

Source *source_add(Project *project, const char *path, const char *text);
Source *source_load(Project *project, const char *path, Error *err);
void source_set_text(Project *project, Source *source, const char *text);
Source *source_at(const Project *project, const char *at);
Place source_place(const Project *project, const char *at);
const char *source_text(const Project *project, Span span);

/* The comments between the declaration at `at` and the token before it, or an empty span. */
Span source_comment_before(const Project *project, const char *at);

/* A location or a cursor's extent in the user's `code`. Both give NULL outside the user's files. */
const char *written_at(Translation *t, CXSourceLocation location);
Span written(Translation *t, CXCursor cursor);

static inline bool span_holds(Span span, const char *at)
{
    return span.begin <= at && at < span.end;
}

bool word_is_among(const char *word, const char *words_between_spaces);
bool strings_have(Strings strings, const char *wanted);
bool mentions(Span span, const char *token);

/* ---- findings.c ---- */

#define FORMAT(n) __attribute__((format(printf, n, n + 1)))
void finding_add(Translation *t, Severity severity, const char *at, const char *format, ...)
    FORMAT(4);

/* Records an error, and returns placeholder text for the construct. */
const char *untranslatable(Translation *t, CXCursor where, const char *format, ...) FORMAT(3);
const char *findings_report(Arena *arena, Findings findings, Severity mildest, const char *prefix);

bool findings_have_errors(Findings findings);

/* ---- parse.c ---- */

bool is_cuda_path(const char *path);

bool parse_unit(Translation *t, Error *err);

/* ---- cursors.c ---- */

const char *name_of(Translation *t, CXCursor cursor);
/* The position of its name, if it has one. */
const char *location_of(Translation *t, CXCursor cursor);
bool is_marked(Translation *t, CXCursor declaration, const char *keyword);
bool is_in_user_code(Translation *t, CXCursor declaration);
bool is_null(CXCursor cursor);
bool is_inside_function(CXCursor declaration);
bool is_record(CXCursor declaration);
bool has_object(CXCursor function);
const void *key_of(CXCursor declaration);
Cursors operands_of(Translation *t, CXCursor node);
CXCursor last_operand(Translation *t, CXCursor node);
CXCursor unwrapped(Translation *t, CXCursor expression); /* without brackets and conversions */
CXCursor body_of(Translation *t, CXCursor function);
CXCursor initializer_of(Translation *t, CXCursor declaration);
Cursors fields_of(Translation *t, CXType record);
const char *constant_of(Translation *t, CXCursor node); /* its value as a literal, or NULL */

CXType canonical(CXType type);
CXType type_of(CXCursor cursor); /* the canonical type */
CXType element_of(CXType type);  /* through all of an array's dimensions */
bool is_array(CXType type);
bool is_reference(CXType type);
bool is_real(CXType type);
bool is_integer(CXType type);

typedef struct Call {
    CXCursor callee, object; /* either may be null */
    Cursors arguments;
} Call;

Call call_of(Translation *t, CXCursor node);
bool is_pointer_value(CXCursor object); /* for the operand before a dot or an arrow */

/* ---- macros.c ---- */

MacroUse *macro_use_at(Translation *t, const char *at);
MacroUse *macro_use_around(Translation *t, const char *at);

/* Whether a use of a macro starts at `at` that reaches a ## through another macro, and so pastes
 * its arguments after they are expanded. */
bool macro_pastes_indirectly(Translation *t, const char *at);

/* Marks for expansion the macros that keep `span` from being exactly the text of the construct at
 * `anchor`. The next parse then sees that text directly. */
void macros_expose(Translation *t, const char *anchor, Span span);
void macros_expose_operand(Translation *t, Span operand);
void macros_expose_use(Translation *t, const char *at); /* if a use starts there */
bool macros_expand(Translation *t);

/* ---- words.c: what needs no tree, and so works in macros too ---- */

const char *words_translate(Translation *t, Span span);
const char *word_translate(Arena *arena, const char *word);
bool word_is_reserved(const char *word);
bool word_is_math(const char *word);

/* A name that nothing else in the .cl file has. */
const char *name_claim(Translation *t, const char *wanted);

/* ---- aliasing.c ---- */

/* Marks a macro here for expansion if it gives only a part of a type's name, or might paste one. */
void aliasing_expose(Translation *t, Span token, const char *end);

/* If a scalar type starts at `token`, returns its one-word name and extends `token` over it;
 * otherwise NULL. */
const char *aliasing_type_word(Translation *t, Span *token, const char *end);

/* The typedefs and macros that go before the code. */
const char *aliasing_definitions(Translation *t, const char *code);

/* ---- helpers.c ---- */

bool helper_exists(Project *project, const char *name);

/* The helpers that the text needs, and those that they need. */
const char *helpers_for(Project *project, const char *text);

/* ---- types.c ---- */

const char *memory_word(Memory memory);

/* Declares `name` in the address space `own`. If it is a pointer, it points to `pointee`. */
const char *type_declare(Function *f, CXType type, const char *name, Memory own, Memory pointee);
const char *type_text(Function *f, CXType type);
const char *type_word(Function *f, CXType type); /* fit to be part of an identifier */
const char *type_name(Function *f, CXCursor declaration);
bool is_vector(Translation *t, CXType type); /* a vector type that OpenCL has too */
bool is_address(CXType type);                /* a pointer, a reference, or an array of pointers */

/* Whether the type's text can be kept, with at most an address space in front. */
bool type_stays(Function *f, CXType type, Span text);

/* ---- records.c ---- */

const char *record_name(Function *f, CXCursor declaration);
const char *enum_name(Function *f, CXCursor declaration);
const char *enumerator_name(Function *f, CXCursor constant);
const char *name_in_record(Function *f, CXCursor declaration);
/* Whether the function is a copy or move assignment, or without `by_assignment` such a
 * constructor. */
bool is_copier(CXCursor function, bool by_assignment);
/* Checks an implicit copy. */
void record_review_copy(Function *f, CXCursor copy, CXCursor function);
bool record_can_be_argument(Translation *t, CXType type);

/* ---- address_spaces.c ---- */

void memories_infer(Function *f);
Memory lives_in(Function *f, CXCursor object);
Memory points_to(Function *f, CXCursor pointer);
Memory pointee_memory(Function *f, CXCursor variable_or_field);
Memories memories_given(Function *f, Call call);
bool is_lvalue(Function *f, CXCursor expression);
bool is_cast(CXCursor node);
bool casts_to_reference(Function *f, CXCursor node);
bool binds_directly(Function *f, CXType reference, CXCursor value); /* with no temporary */
bool becomes_pointer(CXCursor variable); /* for a reference: false if it becomes a copy */

/* ---- variables.c ---- */

Memory variable_memory(Function *f, CXCursor variable);
const Carried *variable_carried(Function *f, CXCursor variable); /* NULL if it is not carried */
/* The text for a use, or NULL to keep it. */
const char *variable_use(Function *f, CXCursor use, CXCursor variable);
const char *carried_parameter(Function *f, const Carried *carried);
const char *carried_argument(Function *f, const Carried *carried);
void carry(Function *f, const Carried *carried);
const char *extern_shared_pointer(Function *f, CXCursor variable);
bool is_symbol(Translation *t, CXCursor variable); /* a variable that the host can copy to */

/* ---- render.c ---- */

typedef struct Cut {
    Span span;
    const char *text;
} Cut;

typedef LIST(Cut) Cuts;

const char *render(Function *f, CXCursor node);
void render_cuts(Function *f, CXCursor node, Cuts *cuts);
void render_cuts_inside(Function *f, CXCursor node, Cuts *cuts);
const char *render_splice(Function *f, Span span, Cuts cuts);

const char *as_operand(Function *f,
                       const char *expression); /* bracketed, if an operand needs that */
const char *joined(Arena *arena, Strings parts, const char *separator);

/* The separator before a list's element, with the line break that it has in the user's code. */
const char *comma_before(Function *f, Span before, Span element);

/* ---- expressions.c, calls.c, builtins.c, arithmetic.c ----
 *
 * Each *_rewritten function returns the node's new text, or NULL if at most its children change. */

const char *expression_rewritten(Function *f, CXCursor node);
const char *call_rewritten(Function *f, CXCursor node);
const char *builtin_rewritten(Function *f, CXCursor node, Call call);
const char *conversion_rewritten(Function *f, CXCursor node); /* an implicit one */
const char *operator_rewritten(Function *f, CXCursor node);

const char *address_of(Function *f, CXCursor object);
/* Stores the value in a temporary, and gives its address. */
const char *temporary(Function *f, CXType type, CXCursor value);
/* Declares a pointer that can hold the object's address. */
const char *temporary_pointer(Function *f, CXCursor object);
const char *bound_to(Function *f, CXType reference, CXCursor value);
const char *pointed_at(Function *f, CXCursor use, const char *pointer);
const char *zero_of(Function *f, CXType type);
const char *render_initializer(Function *f, CXCursor value);
const char *render_argument(Function *f, Call call, int index);
const char *call_text(Function *f, CXCursor node, Call call); /* for a user's function */

/* ---- declarations.c ---- */

void declarations_cut(Function *f, CXCursor statement, Cuts *cuts);
void variable_review(Function *f, CXCursor variable);

/* The text of variables or fields that share a declaration, without the final semicolon. NULL if
 * the declaration must be regenerated. */
const char *declarators_kept(Function *f, Cursors group, Span span);

/* ---- templates.c ---- */

const char *template_argument_word(Function *f, CXCursor instance, int index);
int template_argument_count(CXCursor instance);

/* Whether the function belongs to a partial specialisation. Its template arguments do not
 * correspond to its parameters, so none are bound. */
bool template_is_partial(Function *f);

/* Declarations that bind the template's parameters to this instance's arguments. */
const char *template_bindings(Function *f, const char *body);

/* For the host: the parameters of a template, and the arguments of an instance. */
const char *template_host_parameters(Translation *t, CXCursor pattern);
const char *template_host_arguments(Translation *t, CXCursor instance);

/* The declaration that the user wrote: the function itself, or the template that it is an instance
 * of. */
CXCursor template_pattern(Translation *t, CXCursor function);

/* ---- constructors.c ---- */

bool needs_constructor(Function *f, CXCursor construction);
const char *construction_rewritten(Function *f, CXCursor node, Call call);
const char *default_value(Function *f, CXType type); /* NULL if it needs none */
const char *member_initializers(Function *f);

/* Statements that give each element of an array the value. */
const char *fill_array(Function *f, CXType type, const char *name, const char *value);

/* ---- functions.c ---- */

Function *function_for(Translation *t, CXCursor definition, Memories given);
void function_render(Function *f);
void function_emit(Function *f, Strings parameters, const char *prologue);
const char *parameter_name(Function *f, int index);
const char *parameter_text(Function *f, int index);

/* Translates the callee into the .cl file if that is not yet done, and makes the caller carry the
 * callee's carried variables. */
Function *function_called(Function *caller, CXCursor where, CXCursor callee, Memories given);

/* ---- kernels.c ---- */

void kernels_translate(Translation *t);
const char *launcher_body(Translation *t, const Launcher *launcher);
Cursors parameters_written(Translation *t, CXCursor pattern);
const char *host_name_of(Translation *t, CXCursor declaration);

/* ---- returns.c ---- */

/* Call this after rendering a function once. Returns whether it must be rendered again, now that
 * `skipped` is filled in. */
bool returns_plan(Function *f);
const char *returns_block_rewritten(Function *f, CXCursor block);

/* ---- kernel_pointers.c ---- */

void pointers_find(Translation *t);

/* ---- program.c ---- */

void piece_add(Translation *t, CXCursor declaration, const char *text, const char *check);
const char *program_text(Translation *t); /* test-compiled; NULL if there are no kernels */

/* ---- linkage.c ---- */

void linkage_note_definitions(Translation *t);      /* call when the file is done */
Spans linkage_private_declarations(Translation *t); /* each span starts where `static` goes */

/* ---- host.c ---- */

bool is_device_only(Translation *t, CXCursor function);
Span declaration_span(Translation *t, CXCursor declaration);
void host_translate(Translation *t, const char *program_name);
const char *host_support_text(Project *project, const char *text);

/* ---- output.c ---- */

void output_add(Project *project, const char *name, const char *text);
const char *output_stem(Arena *arena, const char *name);
const char *output_name_for(Project *project, const char *path);
const char *output_objects(Project *project); /* the user's object files, each after a space */
const char *output_makefile(Project *project, const char *program);
bool output_write(Project *project, Error *err);

/* ---- trial_build.c ---- */

/* Builds the outputs in a temporary folder, and adds a finding for each error. */
bool trial_build(Project *project, Error *err);

#endif
