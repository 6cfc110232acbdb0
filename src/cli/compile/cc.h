/* The part of `troika cc` that other commands use. */
#ifndef TROIKA_CLI_COMPILE_CC_H
#define TROIKA_CLI_COMPILE_CC_H

#include "front/front.h"

typedef LIST(FrontOutput) FrontOutputs;

/* Runs the front end on each C or C++ source of a compiler's command line, and builds nothing. */
bool cc_read_sources(Arena *arena, Strings words, FrontOutputs *out, Error *err);

#endif
