/* Writes the text that clang compiles for the device: the shadow, with each directive turned into
 * plain C or C++ around calls of the markers in include/troika/markers.h.
 *
 * A construct becomes *pieces*, each of the form `if (__troika_piece(directive, kind, index))`.
 * They hold all code whose meaning depends on the language: the clauses' expressions, the
 * declarations of private copies with their constructors, and the statement. The lowering in
 * ../team later decides where, and how often, each piece runs.
 *
 *     if (CONSTRUCT) {
 *         if (VALUE) ...  if (FIRST) ...  if (BOUND) ...  if (STEP) ...  if (LAST_COUNTER) ...
 *         if (REDUCTION) { T sum; if (START) ...  if (COMBINE) ...
 *             if (FIRSTPRIVATE) { T x = original;
 *                 if (PRIVATE) { T t;
 *                     if (BODY) { int i = given; statement; if (LAST_VALUES) ... } } } } }
 *
 * A target region is also outlined into a function, which takes its variables from markers. All
 * instances of a template share one text. */
#ifndef TROIKA_FRONT_OPENMP_MARK_MARK_H
#define TROIKA_FRONT_OPENMP_MARK_MARK_H

#include "front/openmp/offload.h"

typedef enum PieceKind {
    PIECE_CONSTRUCT,
    PIECE_REDUCTION, /* these four are *scopes*, of which each holds the next that there is */
    PIECE_FIRSTPRIVATE,
    PIECE_PRIVATE,
    PIECE_BODY,
    PIECE_VALUE, /* the index is that of the clause's operand */
    PIECE_FIRST, /* the index of these four is the loop's level */
    PIECE_BOUND,
    PIECE_STEP,
    PIECE_LAST_COUNTER,
    PIECE_LAST_VALUES,
    PIECE_START, /* the index of these two is the reduction's */
    PIECE_COMBINE,
    PIECE_SIZE, /* the index of these three is the variable's among those of `copyprivate` */
    PIECE_SEND,
    PIECE_RECEIVE
} PieceKind;

/* The arguments of __troika_given, where the counter of level N is GIVEN_COUNTER + N, and of
 * __troika_given_address. */
enum { GIVEN_OUT, GIVEN_IN, GIVEN_ENDS, GIVEN_TRIP, GIVEN_COUNTER };

/* The counter of a loop over pointers or iterators is the distance from its first value. */
typedef struct LoopForm {
    const char *name;
    Place place;
    IrLoopHints hints;
    int comparison; /* as in Header */
    bool subtracts, depends_on_outer;
} LoopForm;

typedef struct ReductionForm {
    const char *name, *operator_name, *type_name;
    IrCombine combine;
    bool is_built_in, is_array, is_scan;
    int align_bytes;
    int first_of_array; /* the first reduction into the same variable */
} ReductionForm;

/* What the lowering needs to know about a construct, beside its pieces. */
typedef struct Marking {
    LIST(LoopForm) loops;
    bool is_rectangular;  /* no bounds depend on an outer counter */
    bool is_perfect;      /* `loops` are all that `collapse` asks for */
    bool has_last_values; /* by lastprivate or linear, or of counters */
    bool has_linear;
    bool needs_order;     /* some such variable has no private copy */
    bool reads_originals; /* a thread may write an original that another has yet to read */
    bool is_exclusive_scan;
    LIST(ReductionForm) reductions;
    int broadcast_count;
    LIST(const Clause *) cheap_counts; /* that can be evaluated from what the kernel has at hand */
} Marking;

typedef struct MarkedText {
    const char *text;
    LIST(Error *) refusals; /* by the argument of __troika_refuse */
} MarkedText;

/* Also gives each directive that it marks its `marking`. `regions` has the instances of the target
 * regions to outline. */
MarkedText mark_text(Lower *l, Constructs regions);

#endif
