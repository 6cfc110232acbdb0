/* The base library's promises that others lean on. */
#include "base/cache.h"
#include "base/file.h"
#include "base/process.h"
#include "base/settings.h"
#include "base/text.h"
#include "unit.h"

#include <pthread.h>
#include <stdlib.h>

static void lists_keep_their_elements_as_they_grow(void **state)
{
    LIST(int) squares = {0};
    for (int i = 0; i < 10000; i++) LIST_PUSH(arena, squares, i * i);
    int i = 0;
    LIST_FOR (square, squares) {
        assert_int_equal(*square, i * i);
        i++;
    }
    assert_int_equal(i, 10000);
}

static void quoted_text_stays_text(void **state)
{
    Text text = {.arena = arena};
    text_quote(&text, "a\"\\\n\0001\xe9?\?/", 10);
    assert_string_equal(text_string(&text), "\"a\\\"\\\\\\n\\0001\\351\\077?/\"");
}

static void errors_have_a_place_and_notes(void **state)
{
    assert_false(error_at(&err, (Place){"blur.c", 14, 9}, "no %s", "size"));
    error_note(&err, "add one");
    assert_string_equal(err.message, "blur.c:14:9: error: no size\n  add one");
    error_set(&err, "because of %s", error_cause(&err));
    assert_string_equal(err.message, "troika: error: because of no size\n  add one");
}

static void a_bad_setting_is_an_error(void **state)
{
    int64_t number = 7;
    setenv("TROIKA_TEST_SETTING", "", 1);
    assert_ok(setting_integer("TROIKA_TEST_SETTING", 1, 9, &number, &err));
    assert_int_equal(number, 7);
    setenv("TROIKA_TEST_SETTING", "3x", 1);
    assert_false(setting_integer("TROIKA_TEST_SETTING", 1, 9, &number, &err));
    assert_contains(err.message,
                    "TROIKA_TEST_SETTING is '3x'; set it to a whole number from 1 to 9");
}

static void no_shell_sees_the_arguments(void **state)
{
    Process echo = {0}, missing = {0};
    PROCESS_ADD(arena, &echo, "echo", "$HOME; 'a  b'");
    assert_ok(process_check(arena, &echo, &err));
    assert_string_equal(echo.output, "$HOME; 'a  b'\n");
    PROCESS_ADD(arena, &missing, "no-such-program-anywhere");
    assert_false(process_run(arena, &missing, &err));
    assert_contains(err.message, "cannot run 'no-such-program-anywhere'");
}

/* Leaves half a product behind unless the context says that it may finish. */
static bool build_word(void *may_finish, const char *folder, const char *product, Error *error)
{
    return file_write(product, "word", 4, error) &&
           (may_finish || error_set(error, "it broke off"));
}

static bool fetch(const char *first, const char *second, bool may_finish, CacheEntry *entry)
{
    *entry =
        (CacheEntry){.suffix = ".txt", .build = build_word, .context = may_finish ? entry : NULL};
    LIST_PUSH(arena, entry->key, first);
    LIST_PUSH(arena, entry->key, second);
    return cache_fetch(arena, entry, &err);
}

static void the_cache_keeps_only_whole_products(void **state)
{
    const char *folder = file_scratch_folder(arena, NULL, &err);
    assert_ok(folder);
    setenv("TROIKA_CACHE_DIR", arena_printf(arena, "%s/a b/cache", folder), 1);
    CacheEntry entry;
    assert_false(fetch("ab", "c", false, &entry));
    assert_true(fetch("ab", "c", true, &entry) && entry.built);
    assert_true(fetch("ab", "c", true, &entry) && !entry.built);
    assert_string_equal(entry.bytes, "word");
    assert_true(fetch("a", "bc", true, &entry) && entry.built);
    file_remove_tree(folder);
    assert_true(fetch("ab", "c", true, &entry) && entry.built);

    setenv("TROIKA_CACHE_DIR", "/dev/null/below-a-file", 1);
    for (int i = 0; i < 2; i++) assert_true(fetch("ab", "c", true, &entry) && entry.built);
    assert_string_equal(entry.bytes, "word");
    file_remove_tree(folder);
}

enum { APPENDS = 300, LINE_BYTES = 10000 };

typedef struct Appender {
    const char *path;
    char line[LINE_BYTES + 1];
    pthread_t thread;
} Appender;

static void *append_often(void *context)
{
    const Appender *a = context;
    Error ignored; /* the file's length shows a failure */
    for (int i = 0; i < APPENDS; i++) file_append(a->path, a->line, &ignored);
    return NULL;
}

static void appended_texts_are_not_mixed(void **state)
{
    const char *folder = file_scratch_folder(arena, NULL, &err);
    assert_ok(folder);
    Appender both[2] = {0};
    for (int i = 0; i < 2; i++) {
        both[i].path = arena_printf(arena, "%s/report", folder);
        memset(both[i].line, 'a' + i, LINE_BYTES);
        assert_int_equal(pthread_create(&both[i].thread, NULL, append_often, &both[i]), 0);
    }
    for (int i = 0; i < 2; i++) pthread_join(both[i].thread, NULL);
    size_t size_bytes;
    const char *text = file_read(arena, both[0].path, &size_bytes, &err);
    file_remove_tree(folder);
    assert_ok(text);
    assert_int_equal(size_bytes, 2 * APPENDS * LINE_BYTES);
    for (; *text; text += LINE_BYTES)
        assert_true(!memcmp(text, both[*text - 'a'].line, LINE_BYTES));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(lists_keep_their_elements_as_they_grow), UNIT(quoted_text_stays_text),
        UNIT(errors_have_a_place_and_notes),          UNIT(a_bad_setting_is_an_error),
        UNIT(appended_texts_are_not_mixed),           UNIT(no_shell_sees_the_arguments),
        UNIT(the_cache_keeps_only_whole_products),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
