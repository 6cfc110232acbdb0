/* Describes types in the layout notation of abi.h, which tells the check what memory holds. */
#ifndef TROIKA_FRONT_SYNTAX_LAYOUT_H
#define TROIKA_FRONT_SYNTAX_LAYOUT_H

#include "front/syntax/ctype.h"

const char *layout_of(Unit *unit, CType *type);
const char *layout_behind(Unit *unit, CType *pointer);

#endif
