/* A function with constructs is first imported as a *pattern*, in which the pieces of mark/mark.h
 * are ifs and the markers are calls. The real IR is then written by copying the pattern. Where that
 * meets a construct, the construct's lowering opens loops, and has each piece copied to wherever it
 * must run. A region may be copied several times, in different forms. */
#ifndef TROIKA_FRONT_OPENMP_TEAM_PIECES_H
#define TROIKA_FRONT_OPENMP_TEAM_PIECES_H

#include "front/import/import.h"
#include "front/openmp/mark/mark.h"

/* The calls that a pattern may hold, with their kids. A *place* is what import_place() gives. */
typedef enum MarkerKind {
    MARKER_GIVEN,         /* which */
    MARKER_NUMBER,        /* the value of the piece that it ends */
    MARKER_ROUTINE,       /* the row in routines.c */
    MARKER_LOCK,          /* nothing; the code around it waits for a lock */
    MARKER_ATOMIC,        /* the places of the location, and of the variable that stands for it */
    MARKER_REDUCTION,     /* see REDUCED_KIND and on */
    MARKER_REDUCED_ARRAY, /* the first reduction into it, its address */
    MARKER_COUNT
} MarkerKind;

/* The kids of MARKER_REDUCTION. The two places have the type of a number that the IR can hold. */
enum { REDUCED_KIND, REDUCED_BYTES, REDUCED_ORIGINAL, REDUCED_COPY, REDUCED_OFFSET, REDUCED_COUNT };
typedef enum ReducedKind {
    REDUCES_NUMBER,
    REDUCES_LARGE_NUMBER,
    REDUCES_AS_DECLARED,
    REDUCES_OTHER
} ReducedKind;

typedef struct CodePiece {
    const Directive *directive;
    PieceKind kind;
    int index;
    IrNode *test; /* the `if` */
} CodePiece;

/* One construct in a pattern. */
typedef struct Construct {
    const Directive *directive;
    const Marking *marking;
    LIST(CodePiece) pieces;
} Construct;

/* ---- markers.c ---- */

#define MARKER_PIECE_NAME "__troika_piece"
#define MARKER_REGION_NAME "__troika_region"
#define MARKER_LOCK_NAME "__troika_lock"
#define MARKER_ATOMIC_NAME IMPORT_TAKES_PLACES "_atomic"
#define MARKER_REDUCTION_NAME IMPORT_TAKES_PLACES "_reduction"

/* The type that a marker's first three arguments describe; void if the IR has none. */
IrType markers_number_type(LLVMValueRef marker);

bool markers_have(const char *name);
bool markers_import(Lower *l, Call *call); /* false if it is no marker */

/* These return MARKER_COUNT and NULL for any other statement. */
MarkerKind marker_kind(const Lower *l, const IrNode *statement);
const CodePiece *marker_piece(const Lower *l, const IrNode *statement);

/* Emits a marker, and returns its result unless that is void. */
IrNode *marker_emit(Lower *l, MarkerKind kind, IrType result, IrNodes kids);

/* ---- pieces.c ---- */

/* Copies a pattern's statements into the current block. */
void pieces_copy(Lower *l, const IrNode *block);

/* From now on, the copies have `value` in place of the pattern's variable. */
void pieces_bind(Lower *l, const IrVar *var, IrNode *value);

/* Sets what __troika_given or __troika_given_address gives to the next pieces. */
void pieces_give(Lower *l, int which, IrNode *value);

/* The piece's statements in the pattern, or NULL if the construct has no such piece. */
IrNode *piece_code(const Construct *c, PieceKind kind, int index);

/* These do nothing, and return NULL, if there is no such piece. */
void piece_copy(Lower *l, const Construct *c, PieceKind kind, int index);
IrNode *piece_value(Lower *l, const Construct *c, PieceKind kind, int index);

/* Copies a scope, and makes the place of the next scope in it the current one. In the body, that is
 * the place of PIECE_LAST_VALUES. The caller goes back to its own block when it is done. */
void piece_open(Lower *l, const Construct *c, PieceKind kind);

/* Whether the piece's value is a constant, and then that. */
bool piece_is_constant(const Lower *l, const Construct *c, int index, int64_t *value);

/* The statement that declared a variable or an array of the copy. */
IrNode *pieces_declaration(const Lower *l, const IrVar *var);

#endif
