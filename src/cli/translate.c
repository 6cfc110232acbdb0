/* `troika translate`: turns CUDA sources into a standalone OpenCL program. */
#include "translate/translate.h"

#include "cli/commands.h"
#include "cli/compile/nvcc.h"
#include "front/syntax/token.h"

#include <stdio.h>
#include <string.h>

static const char help[] =
    "usage: troika translate [OPTION | FILE]... -o DIR\n\n"
    "Writes the program as OpenCL: a .cl file for each .cu file, the host code and a Makefile.\n"
    "The files are all that the program is linked from (.cu, .c, .cpp); the first names it.\n"
    "The options are nvcc's, such as -I, -D, -O and -l.\n"
    "What cannot be translated is listed by line, and the exit status is then 1.\n";

static bool is_source(const char *word)
{
    static const char *const suffixes[] = {".cu", ".c", ".cc", ".cpp", ".cxx"};
    const char *dot = strrchr(word, '.');
    for (int i = 0; dot && i < COUNT_OF(suffixes); i++)
        if (!strcmp(dot, suffixes[i])) return true;
    return false;
}

static bool read_request(Arena *arena, Strings args, TranslateRequest *request, Error *err)
{
    NvccCommand command = {0};
    if (!nvcc_translate(arena, args, &command, err)) return false;
    request->architecture = command.architecture;
    for (int i = 0; i < command.words.count; i++) {
        const char *word = command.words.at[i];
        if (!strcmp(word, "-isystem") || !strcmp(word, "-include") ||
            (strlen(word) == 2 && *word == '-' && strchr("oDULl", word[1]))) {
            if (++i == command.words.count)
                return error_set(err, "'%s' needs a value after it", word);
            word = arena_printf(arena, "%s%s", word, command.words.at[i]);
        }
        if (starts_with(word, "-o"))
            request->folder = word + 2;
        else if (*word == '-')
            LIST_PUSH(arena, request->flags, word);
        else if (is_source(word))
            LIST_PUSH(arena, request->paths, word);
        else
            return error_set(err, "'%s' is no source file; name .cu, .c and .cpp files", word);
    }
    if (!request->paths.count)
        return error_set(err, "no file to translate; run `troika translate app.cu -o DIR`");
    if (!request->folder || !*request->folder)
        return error_set(err, "no folder for the result; name one with -o");
    return true;
}

int command_translate(Arena *arena, Strings args, Error *err)
{
    if (args.count && (!strcmp(args.at[0], "--help") || !strcmp(args.at[0], "-h"))) {
        fputs(help, stdout);
        return 0;
    }
    TranslateRequest request = {.root = command_root(arena, err)};
    TranslateResult result = {0};
    if (!request.root || !read_request(arena, args, &request, err) ||
        !translate(arena, &request, &result, err))
        return COMMAND_FAILED;
    fputs(result.report, stderr);
    if (!result.is_whole) {
        error_set(err,
                  "%s has the rest, and builds once the errors above are mended and its #error "
                  "lines removed",
                  request.folder);
        return COMMAND_FAILED;
    }
    printf("`make -C %s` builds %s/%s\n", request.folder, request.folder, result.program);
    return 0;
}
