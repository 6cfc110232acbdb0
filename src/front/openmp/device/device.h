/* Has clang compile a file's device code, and tells the importer what OpenMP adds to C and C++. */
#ifndef TROIKA_FRONT_OPENMP_DEVICE_DEVICE_H
#define TROIKA_FRONT_OPENMP_DEVICE_DEVICE_H

#include "front/import/import.h"
#include "front/openmp/offload.h"

/* ---- code.c ---- */

extern const Dialect openmp_dialect;

/* Fills in l->code, and the `root` and `features` of each region. A region that cannot be marked
 * gets a `refusal` instead. */
bool device_compile(Lower *l, Constructs regions, Error *err);

/* Imports the functions that have been called so far; the second also those that other files may
 * call. */
void device_import_pending(Lower *l);
void device_import_exported(Lower *l);

/* A set of Feature, for the function and all that it calls in this file. */
unsigned device_features(Lower *l, LLVMValueRef function);

/* ---- symbols.c ---- */

/* Tells the program's functions from the C library's. */
void symbols_classify_functions(Lower *l);
bool symbols_is_from_library(void *lower, LLVMValueRef function);

/* The name of the C library's function that this one stands in for, or NULL. It serves if the
 * linker finds no other definition. */
const char *symbols_stands_in_for(Lower *l, LLVMValueRef function);

/* Fails unless another file may define the function. */
void symbols_check_undefined(Lower *l, LLVMValueRef function);

IrNode *symbols_variable(Lower *l, LLVMValueRef global);
bool symbols_is_host_variable(Lower *l, LLVMValueRef global);

/* The name in the IR of a variable that `declare target` covers. */
const char *symbols_name_of(Lower *l, const Decl *variable);

/* ---- roots.c ---- */

/* A global with this prefix stands for a variable around a region that is none of its items. */
#define ROOTS_UNCAPTURED "uncaptured:"

/* Finds the function that clang has made of each region, and frees it from its caller. */
bool roots_find(Lower *l, Constructs regions, LlvmValues *roots, Error *err);

/* ---- crossing.c ---- */

/* Keeps in memory each variable that a piece may change though it is declared outside that piece,
 * and lets the others go. Returns whether it let any go. */
bool crossing_settle(Bitcode *code, LLVMValueRef function);

#endif
