/* What the parts of the translator share.
 *
 * The output is the user's own text with cuts in it, so that names, comments, macros and layout
 * survive. libclang's tree says where to cut. A macro that hides such a place is expanded in the
 * text, and the file is parsed again. */
#ifndef TROIKA_TRANSLATE_TRANSLATION_H
#define TROIKA_TRANSLATE_TRANSLATION_H

#include "base/text.h"
#include "front/syntax/edits.h"
#include "front/syntax/unit.h"
#include "opt/choices.h"
#include "translate/translate.h"

/* A line break of the output that the user's file lacks, and that line numbers do not count. */
#define ADDED_LINE "\f"

/* ---- The user's files ---- */

typedef struct Macro {
    const char *name, *translated;
    Span whole, parameters, body; /* from the name on; a group, or empty; the rest */
    int clock;                    /* the order in which the preprocessor met it */
} Macro;

typedef struct MacroUse {
    Span span;
    const Macro *macro; /* NULL for one of the system's */
    int clock;
    bool must_expand;
} MacroUse;

typedef struct Include {
    Span span;
    const char *path;
    struct Source *source; /* NULL for one of the system's */
} Include;

typedef struct Source {
    const char *path, *identity;
    const char *name; /* in the output */
    const char *text;

    /* The text with # and the ends of continued lines blanked, so that directives are tokens too.
     * Every Span of the translator lies in some file's code. */
    Span code;

    /* What the latest parse found. */
    CXFile file; /* NULL if it was not included */
    LIST(MacroUse) uses;
    LIST(Include) includes;
    Spans skipped;

    const char *host_text, *host_end; /* the second is for when it is compiled by itself */
    Edits host_edits;                 /* that made the first */
    const char *host_errors;
    bool is_compiled, is_included;
    const struct Source *host_owner;
    int host_rank; /* of the files that include it, the one that launches most of it decides */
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
    LIST(Include) forced; /* by -include */
    Source *definitions;  /* the command line's, as a header */
    LIST(FieldMemory)
    fields;              /* the pointers among them that lead elsewhere than to global memory */
    const char *helpers; /* the text of helpers.cl */
    Strings cuda_names;  /* the runtime's, that the support files have too */
    Strings defined;     /* the variables and kernels' templates of the files so far */
    LIST(Output) outputs;
    Findings findings;
} Project;

/* ---- One file that is compiled, with what it includes ---- */

/* A variable that OpenCL has nowhere to declare, so that parameters carry it to its users. */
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

/* A function for one choice of template arguments and of the memories that its pointers lead to. */
typedef struct Function {
    struct Translation *t;
    Arena *arena;
    CXCursor cursor;
    Memories given; /* for each parameter, and last for the object */
    Memory returned;
    Map memories; /* of its variables */

    const char *name, *body;
    LIST(const Carried *) carried;
    const char *first_return, *last_barrier;
    bool uses_shared;
    Strings temporaries; /* declarations for the values that need an address */
    RaceReport race;     /* of a kernel */

    /* Of a kernel in which work-items that have returned go on to the barriers. */
    Map skipped;            /* the statements that they leave out */
    const char *skip_label; /* after those that are being written, or NULL */
    int skip_count;
} Function;

typedef LIST(Function *) Functions;

/* A declaration of the .cl file. */
typedef struct Piece {
    const char *comment, *text;
    const char *origin; /* where its first line is in the user's code */
    const char *check;  /* assertions that only the translator compiles */
} Piece;

/* What takes the place of a kernel's body on the host. */
typedef struct Launcher {
    const char *place;
    const char *kernel, *arguments; /* those of oclLaunch before and after the grid */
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
    Cursors instances; /* of those templates */
    Cursors variables; /* those outside functions, and those in device code */

    Map names, carried, forwards; /* by declaration */
    Strings taken;
    Functions functions;
    Function outside; /* for expressions in no function */
    Carried extern_shared;
    LIST(Piece) pieces;
    LIST(Launcher) launchers;
    Text registry; /* the host's table of the instances of kernels */
    Strings passed_macros;
    Strings kernel_pointers; /* where the parameters of their types start in the code */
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

/* The comments between a declaration and whatever comes before it; or the empty span. */
Span source_comment_before(const Project *project, const char *at);

/* Both give NULL for what is not in the user's files. */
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

/* Lists an error, and returns text to stand for the construct. */
const char *untranslatable(Translation *t, CXCursor where, const char *format, ...) FORMAT(3);
const char *findings_report(Arena *arena, Findings findings, Severity mildest, const char *prefix);

bool findings_have_errors(Findings findings);

/* ---- parse.c ---- */

bool is_cuda_path(const char *path);

bool parse_unit(Translation *t, Error *err);

/* ---- cursors.c ---- */

const char *name_of(Translation *t, CXCursor cursor);
const char *location_of(Translation *t, CXCursor cursor); /* of its name, if it has one */
bool is_marked(Translation *t, CXCursor declaration, const char *keyword);
bool is_users(Translation *t, CXCursor declaration);
bool is_null(CXCursor cursor);
bool is_inside_function(CXCursor declaration);
bool is_record(CXCursor declaration);
bool has_object(CXCursor function);
const void *key_of(CXCursor declaration);
Cursors operands_of(Translation *t, CXCursor node);
CXCursor last_operand(Translation *t, CXCursor node);
CXCursor bare(Translation *t, CXCursor expression); /* without brackets and conversions */
CXCursor body_of(Translation *t, CXCursor function);
CXCursor initializer_of(Translation *t, CXCursor declaration);
Cursors fields_of(Translation *t, CXType record);
const char *constant_of(Translation *t, CXCursor node); /* as a literal, or NULL */

CXType canonical(CXType type);
CXType type_of(CXCursor cursor); /* canonical */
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
bool is_pointer_value(CXCursor object); /* of what stands before a dot or an arrow */

/* ---- macros.c ---- */

MacroUse *macro_use_at(Translation *t, const char *at);
MacroUse *macro_use_around(Translation *t, const char *at);

/* Whether a use starts there that reaches a ## through another macro, and so pastes what its words
 * expand to. */
bool macro_pastes_indirectly(Translation *t, const char *at);

/* Sees to it that, by the next parse, the span is just the text of what has the anchor. */
void macros_expose(Translation *t, const char *anchor, Span span);
void macros_expose_operand(Translation *t, Span operand);
void macros_expose_use(Translation *t, const char *at); /* if one starts there */
bool macros_expand(Translation *t);

/* ---- words.c: what needs no tree, and so works in macros too ---- */

const char *words_translate(Translation *t, Span span);
const char *word_translate(Arena *arena, const char *word);
bool word_is_reserved(const char *word);
bool word_is_math(const char *word);

/* A name that nothing else in the .cl file has. */
const char *name_claim(Translation *t, const char *wanted);

/* ---- aliasing.c ---- */

/* Has a macro here expanded if it gives only a part of a type's name, or might paste one. */
void aliasing_expose(Translation *t, Span token, const char *end);

/* The one word for the type that starts at `token`, which is extended; or NULL. */
const char *aliasing_type_word(Translation *t, Span *token, const char *end);

/* What goes before the code. */
const char *aliasing_definitions(Translation *t, const char *code);

/* ---- helpers.c ---- */

bool helper_exists(Project *project, const char *name);

/* The helpers that the text needs, and those that they need. */
const char *helpers_for(Project *project, const char *text);

/* ---- types.c ---- */

const char *memory_word(Memory memory);

/* Declares `name` to be in `own` memory and, if it is a pointer, to lead to `pointee`. */
const char *type_declare(Function *f, CXType type, const char *name, Memory own, Memory pointee);
const char *type_text(Function *f, CXType type);
const char *type_word(Function *f, CXType type); /* as part of a name */
const char *type_name(Function *f, CXCursor declaration);
bool is_vector(Translation *t, CXType type); /* one that OpenCL has too */
bool is_address(CXType type);                /* a pointer, a reference, or an array of pointers */

/* Whether the type, as it is written there, needs no more than an address space before it. */
bool type_stays(Function *f, CXType type, Span text);

/* ---- records.c ---- */

const char *record_name(Function *f, CXCursor declaration);
const char *enum_name(Function *f, CXCursor declaration);
const char *enumerator_name(Function *f, CXCursor constant);
const char *name_in_record(Function *f, CXCursor declaration);
bool is_copier(CXCursor function, bool by_assignment); /* or by construction; moves count too */
void record_review_copy(Function *f, CXCursor copy, CXCursor function); /* that nobody wrote */
bool record_can_be_argument(Translation *t, CXType type);

/* ---- memories.c ---- */

void memories_infer(Function *f);
Memory lives_in(Function *f, CXCursor object);
Memory points_to(Function *f, CXCursor pointer);
Memory memory_led_to(Function *f, CXCursor variable_or_field);
Memories memories_given(Function *f, Call call);
bool is_lvalue(Function *f, CXCursor expression);
bool is_cast(CXCursor node);
bool casts_to_reference(Function *f, CXCursor node);
bool binds_directly(Function *f, CXType reference, CXCursor value); /* with no temporary */
bool becomes_pointer(CXCursor variable); /* a reference that cannot become a copy */

/* ---- variables.c ---- */

Memory variable_memory(Function *f, CXCursor variable);
const Carried *variable_carried(Function *f, CXCursor variable); /* NULL for an ordinary one */
const char *variable_use(Function *f, CXCursor use, CXCursor variable); /* NULL to leave it */
const char *carried_parameter(Function *f, const Carried *carried);
const char *carried_argument(Function *f, const Carried *carried);
void carry(Function *f, const Carried *carried);
const char *extern_shared_pointer(Function *f, CXCursor variable);
bool is_symbol(Translation *t, CXCursor variable); /* one that the host can copy to */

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

const char *tight(Function *f, const char *expression); /* fit for an operator's operand */
const char *joined(Arena *arena, Strings parts, const char *separator);

/* The separator before a list's element, with the line break that it has in the user's code. */
const char *comma_before(Function *f, Span before, Span element);

/* ---- expressions.c, calls.c, builtins.c, arithmetic.c: the new text, or NULL to cut inside ----
 */

const char *expression_rewritten(Function *f, CXCursor node);
const char *call_rewritten(Function *f, CXCursor node);
const char *builtin_rewritten(Function *f, CXCursor node, Call call);
const char *conversion_rewritten(Function *f, CXCursor node); /* an implicit one */
const char *operator_rewritten(Function *f, CXCursor node);

const char *address_of(Function *f, CXCursor object);
const char *temporary(Function *f, CXType type, CXCursor value); /* its address */
const char *temporary_pointer(Function *f, CXCursor object);     /* the name of one that fits it */
const char *bound_to(Function *f, CXType reference, CXCursor value);
const char *pointed_at(Function *f, CXCursor use, const char *pointer);
const char *zero_of(Function *f, CXType type);
const char *render_initializer(Function *f, CXCursor value);
const char *render_argument(Function *f, Call call, int index);
const char *call_text(Function *f, CXCursor node, Call call); /* of one of the user's functions */

/* ---- declarations.c ---- */

void declarations_cut(Function *f, CXCursor statement, Cuts *cuts);
void variable_review(Function *f, CXCursor variable);

/* Variables or fields that share a type, without the final semicolon; NULL if the text won't do. */
const char *declarators_kept(Function *f, Cursors group, Span span);

/* ---- templates.c ---- */

const char *template_argument_word(Function *f, CXCursor instance, int index);
int template_argument_count(CXCursor instance);

/* In a partial specialisation the arguments are not the parameters', so nothing is bound. */
bool template_is_partial(Function *f);

/* Declarations that give the template's parameters the function's arguments. */
const char *template_bindings(Function *f, const char *body);

/* For the host: the parameters of a template, and the arguments of an instance. */
const char *template_host_parameters(Translation *t, CXCursor pattern);
const char *template_host_arguments(Translation *t, CXCursor instance);

/* What the user wrote, of which this function may be an instance. */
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

/* Puts the callee into the .cl file, and has the caller carry what it does. */
Function *function_called(Function *caller, CXCursor where, CXCursor callee, Memories given);

/* ---- kernels.c ---- */

void kernels_translate(Translation *t);
const char *launcher_body(Translation *t, const Launcher *launcher);
Cursors parameters_written(Translation *t, CXCursor pattern);
const char *host_name_of(Translation *t, CXCursor declaration);

/* ---- returns.c ---- */

/* Of a function that has been rendered once. Whether it is to be rendered again, with `skipped`. */
bool returns_plan(Function *f);
const char *returns_block_rewritten(Function *f, CXCursor block);

/* ---- pointers.c ---- */

void pointers_find(Translation *t);

/* ---- program.c ---- */

void piece_add(Translation *t, CXCursor declaration, const char *text, const char *check);
const char *program_text(Translation *t); /* which it has compiled; NULL without kernels */

/* ---- linkage.c ---- */

void linkage_note_definitions(Translation *t);      /* once its file is done */
Spans linkage_private_declarations(Translation *t); /* each from where `static` belongs */

/* ---- host.c ---- */

bool is_device_only(Translation *t, CXCursor function);
Span declaration_span(Translation *t, CXCursor declaration);
void host_translate(Translation *t, const char *program_name);
const char *host_support_text(Project *project, const char *text);

/* ---- output.c ---- */

void output_add(Project *project, const char *name, const char *text);
const char *output_stem(Arena *arena, const char *name);
const char *output_name_for(Project *project, const char *path);
const char *output_objects(Project *project); /* of the user's files, each after a space */
const char *output_makefile(Project *project, const char *program);
bool output_write(Project *project, Error *err);

/* ---- trial.c ---- */

/* Builds the outputs in a folder of its own, and adds a finding for each error. */
bool trial_build(Project *project, Error *err);

#endif
