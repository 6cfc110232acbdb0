/* The table of nvcc's options, and the lookup of a word in it. Options that have the same spelling
 * and meaning in gcc need no row. */
#include "cli/compile/nvcc_options.h"

#include "base/arena.h"

#include <string.h>

// clang-format off
static const NvccOption options[] = {
    /* These steer NVIDIA's compilers and their reports, and change no result. */
    {NVCC_BECOME,
     "-lineinfo --generate-line-info -src-in-ptx --source-in-ptx -res-usage --resource-usage "
     "-keep --keep -objtemp --objdir-as-tempdir -no-compress --no-compress "
     "-extra-device-vectorization --extra-device-vectorization -restrict --restrict "
     "-gen-opt-lto --gen-opt-lto -keep-device-functions --keep-device-functions "
     "-reloc-ptx --relocatable-ptx -ewp --extensible-whole-program -nodlink --no-device-link "
     "-fdevice-syntax-only --fdevice-syntax-only -noprof --dont-use-profile -jobserver --jobserver "
     "-allow-unsupported-compiler --allow-unsupported-compiler "
     "-err-no --display-error-number -no-err-no --no-display-error-number "
     "-Wno-deprecated-gpu-targets --Wno-deprecated-gpu-targets "
     "-Wext-lambda-captures-this --Wext-lambda-captures-this "
     "-Wdefault-stream-launch --Wdefault-stream-launch "
     "-Wmissing-launch-bounds --Wmissing-launch-bounds ", ""},
    {NVCC_DROP,
     "-code --gpu-code -e --entries -maxrregcount --maxrregcount -dopt --dopt -Ofc --Ofast-compile "
     "-Xptxas --ptxas-options -Xnvlink --nvlink-options -Xcudafe -Xfatbin -Xcicc "
     "-t --threads -split-compile --split-compile -split-compile-extended --split-compile-extended "
     "-opt-info --optimization-info -jtd --jump-table-density -compress-mode --compress-mode "
     "-device-stack-protector --device-stack-protector -keep-dir --keep-dir "
     "-diag-suppress --diag-suppress -diag-warn --diag-warn -diag-error --diag-error "
     "-brief-diag --brief-diagnostics -ldir --libdevice-directory -target-dir --target-directory "
     "-arbin --archiver-binary -Xarchive --archive-options -run-args --run-args "},

    /* troika already behaves as these ask, or allows what they would forbid. */
    {NVCC_BECOME,
     "-link --link -m64 --m64 -extended-lambda --extended-lambda "
     "-expt-extended-lambda --expt-extended-lambda "
     "-nohdinitlist --no-host-device-initializer-list -nohdmoveforward --no-host-device-move-forward "
     "-forward-unknown-to-host-compiler --forward-unknown-to-host-compiler "
     "-forward-unknown-to-host-linker --forward-unknown-to-host-linker "
     "-forward-unknown-opts --forward-unknown-opts ", ""},
    {NVCC_DROP,
     "-m --machine -cudart --cudart -cudadevrt --cudadevrt "
     "-static-global-template-stub --static-global-template-stub "
     "-device-entity-has-hidden-visibility --device-entity-has-hidden-visibility "},

    /* For Windows, and for 32 bits. */
    {NVCC_BECOME,
     "-use-local-env --use-local-env -force-cl-env-setup --force-cl-env-setup --no-align-double ", ""},
    {NVCC_DROP, "-idp --input-drive-prefix -ddp --dependency-drive-prefix -dp --drive-prefix "},

    {NVCC_REFUSE,
     "-ptx --ptx -cubin --cubin -fatbin --fatbin -cuda --cuda -optix-ir --optix-ir -ltoir --ltoir "
     "-astoolspatch --compile-as-tools-patch ",
     "kernels are compiled when they are launched; `troika explain` shows their code"},
    {NVCC_REFUSE, "-lib --lib ", "compile with -c, and make the archive with ar"},
    {NVCC_REFUSE, "-run --run ", "build the program, and then run it"},
    {NVCC_REFUSE, "-clean --clean-targets ", "remove the output with rm"},
    {NVCC_REFUSE, "-sanitize --sanitize ", "run the program with TROIKA_CHECK=1"},
    {NVCC_REFUSE, "-time --time -fdevice-time-trace --fdevice-time-trace ",
     "kernels are compiled when they are launched; TROIKA_TRACE=FILE times that"},
    {NVCC_REFUSE, "-code-ls --list-gpu-code -arch-ls --list-gpu-arch ",
     "a program runs on any of them; `troika devices` lists this machine's"},
    {NVCC_REFUSE, "-hls --host-linker-script -aug-hls --augment-host-linker-script ",
     "troika's objects need no linker script; leave it out"},
    {NVCC_REFUSE, "-qpp-config --qpp-config ", "the host compiler must be gcc or clang"},

    {NVCC_BECOME, "--compile -dw --device-w ",                           "-c"},
    {NVCC_BECOME, "--preprocess ",                                       "-E"},
    {NVCC_BECOME, "--generate-dependencies ",                            "-M"},
    {NVCC_BECOME, "--generate-nonsystem-dependencies ",                  "-MM"},
    {NVCC_BECOME, "--generate-dependencies-with-compile ",               "-MD"},
    {NVCC_BECOME, "--generate-nonsystem-dependencies-with-compile ",     "-MMD"},
    {NVCC_BECOME, "--generate-dependency-targets ",                      "-MP"},
    {NVCC_BECOME, "--shared ",                                           "-shared"},
    {NVCC_BECOME, "--relocatable-link ",                                 "-r"},
    {NVCC_BECOME, "--profile ",                                          "-pg"},
    {NVCC_BECOME, "--debug ",                                            "-g"},
    {NVCC_BECOME, "-G --device-debug ",                                  "-D__CUDACC_DEBUG__"},
    {NVCC_BECOME, "-expt-relaxed-constexpr --expt-relaxed-constexpr ",   "-D__CUDACC_RELAXED_CONSTEXPR__"},
    {NVCC_BECOME, "-noeh --no-exceptions ",                              "-fno-exceptions"},
    {NVCC_BECOME, "--disable-warnings ",                                 "-w"},
    {NVCC_BECOME, "--Wreorder ",                                         "-Wreorder"},
    {NVCC_BECOME, "--Wno-deprecated-declarations ",                      "-Wno-deprecated-declarations"},
    {NVCC_BECOME, "-dryrun --dryrun ",                                   "-###"},
    {NVCC_BECOME, "--verbose ",                                          "-v"},
    {NVCC_BECOME, "-V ",                                                 "--version"},
    {NVCC_BECOME, "-h ",                                                 "--help"},
    {NVCC_JOIN,   "-std --std ",                                         "-std="},
    {NVCC_JOIN,   "-x --x ",                                             "-x"},
    {NVCC_JOIN,   "-O --optimize ",                                      "-O"},
    {NVCC_JOIN,   "-frandom-seed --frandom-seed ",                       "-frandom-seed="},
    {NVCC_JOIN,   "-ftemplate-depth --ftemplate-depth ",                 "-ftemplate-depth="},
    {NVCC_JOIN,   "-ftemplate-backtrace-limit --ftemplate-backtrace-limit ", "-ftemplate-backtrace-limit="},
    {NVCC_AFTER,  "-o --output-file ",                                   "-o"},
    {NVCC_AFTER,  "-MF --dependency-output ",                            "-MF"},
    {NVCC_AFTER,  "-MT --dependency-target-name ",                       "-MT"},
    {NVCC_JOIN_EACH,  "-I --include-path ",                              "-I"},
    {NVCC_JOIN_EACH,  "-L --library-path ",                              "-L"},
    {NVCC_JOIN_EACH,  "-l --library ",                                   "-l"},
    {NVCC_EACH_AFTER, "-isystem --system-include ",                      "-isystem"},
    {NVCC_EACH_AFTER, "-include --pre-include ",                         "-include"},
    {NVCC_MACROS,     "-D --define-macro ",                              "-D"},
    {NVCC_MACROS,     "-U --undefine-macro ",                            "-U"},

    {NVCC_COMPILE_RELOCATABLE,    "-dc --device-c "},
    {NVCC_LINK_TIME_OPTIMISATION, "-dlto --dlink-time-opt -lto --lto "},
    {NVCC_LINK_DEVICE_CODE,       "-dlink --device-link "},
    {NVCC_FAST_MATH,              "-use_fast_math --use_fast_math "},
    {NVCC_FOR_COMPILER,           "-Xcompiler --compiler-options "},
    {NVCC_FOR_LINKER,             "-Xlinker --linker-options "},
    {NVCC_OPTIONS_FILES,          "-optf --options-file "},
    {NVCC_ERRORS,                 "-Werror --Werror "},
    {NVCC_ARCHITECTURE,           "-arch --gpu-architecture -gencode --generate-code "},
    {NVCC_HOST_COMPILER,          "-ccbin --compiler-bindir "},
    {NVCC_OUTPUT_FOLDER,          "-odir --output-directory "},
    {NVCC_DEFAULT_STREAM,         "-default-stream --default-stream "},
    {NVCC_RELOCATABLE,            "-rdc --relocatable-device-code "},
    {NVCC_CONTRACT,               "-fmad --fmad "},
    {NVCC_FLUSH,                  "-ftz --ftz "},
    {NVCC_PRECISE,                "-prec-div --prec-div -prec-sqrt --prec-sqrt "},
};
// clang-format on

/* The names above that gcc also accepts, with the same meaning or another. */
static const char shared_with_gcc[] =
    "-e -t -m64 -dp -h -time --compile --preprocess --shared --profile "
    "--debug --verbose --optimize -std --std -x -O -o -MF -MT -I -L -l -ldir -lto -ltoir -D -U "
    "--define-macro --undefine-macro -isystem -include -Xlinker -Werror -frandom-seed "
    "-ftemplate-depth -ftemplate-backtrace-limit ";

static const char warning_kinds[] =
    "all-warnings cross-execution-space-call default-stream-launch deprecated-declarations "
    "ext-lambda-captures-this missing-launch-bounds reorder ";

static bool is_among(const char *names, const char *word, size_t length)
{
    for (; *names; names += strcspn(names, " ") + 1)
        if (strcspn(names, " ") == length && !strncmp(names, word, length)) return true;
    return false;
}

static const NvccOption *row_named(const char *word, size_t length)
{
    for (const NvccOption *row = options; row < options + COUNT_OF(options); row++)
        if (is_among(row->names, word, length)) return row;
    return NULL;
}

static bool is_number(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

/* The length of the name of an option with which the word starts, or 0. */
static size_t name_length(const char *word)
{
    size_t length = strcspn(word, "=");
    if (row_named(word, length)) return length;
    bool has_joined_value = word[0] == '-' && word[1] &&
                            (strchr("DUILl", word[1]) || (word[1] == 't' && is_number(word + 2)));
    return has_joined_value ? 2 : 0;
}

const NvccOption *nvcc_option_of(const char *word, const char *next, const char **value)
{
    size_t length = name_length(word);
    const NvccOption *row = length ? row_named(word, length) : NULL;
    *value = word[length] ? word + length + (word[length] == '=') : NULL;
    if (!row || (*value && row->action < NVCC_DROP && row->action != NVCC_REFUSE)) return NULL;

    /* Tell nvcc's -O and -Werror from gcc's, which may have no value or name other warnings. */
    const char *given = *value ? *value : next;
    if (!strcmp(word, "-O") && !is_number(next)) return NULL;
    if (row->action == NVCC_ERRORS && word[1] != '-' &&
        !is_among(warning_kinds, given, strcspn(given, ",")))
        return NULL;
    return row;
}

bool nvcc_option_is_only_nvccs(const char *word, const char *next)
{
    const char *value;
    return nvcc_option_of(word, next, &value) &&
           !is_among(shared_with_gcc, word, name_length(word));
}
