/* What the printing of expressions offers to that of statements and modules. */
#ifndef TROIKA_IR_TEXT_PRINTER_H
#define TROIKA_IR_TEXT_PRINTER_H

#include "base/text.h"
#include "ir/ir.h"
#include "ir/names.h"

typedef struct PrintedVar {
    const char *spelling; /* NULL until it is first printed */
    IrType element;       /* what `name[i]` means without a type; void if nothing */
} PrintedVar;

typedef struct Printer {
    Text text;
    bool with_places, with_facts;
    LIST(PrintedVar) vars; /* by id */
    IrNames taken;         /* how often each name has been given out */
} Printer;

void printer_put(Printer *p, const char *text);
void printer_put_type(Printer *p, IrType type);
PrintedVar *printer_var(Printer *p, const IrVar *var);

/* A spelling of `name` that `taken` has not given out before. */
const char *printer_fresh_name(IrNames *taken, const char *name);
void printer_put_name(Printer *p, const IrVar *var);

/* Whether `place` need not be printed, because the parser would inherit it from `outer`. */
bool printer_inherits(const Printer *p, Place place, Place outer);
void printer_put_place(Printer *p, const char *mark, Place place, Place outer);

/* `implied` says that the parser will know the type here, so that a constant needs none. */
void printer_put_expression(Printer *p, const IrNode *expr, const IrNode *parent, bool implied);

/* Prints the memory operand of a load, a store or an atomic, as in `p[i]:f32`. */
void printer_put_access(Printer *p, const IrNode *access, IrType type);

#endif
