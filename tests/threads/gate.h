/* The programs' side of gated_cc. If a thread is kept out by a compiler that waits at the gate, the
 * gate opens by itself after a long time, and the test fails on the folder that this leaves. */
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Time enough for a thread to do what it should be waiting with. */
enum { PATIENCE_MICROSECONDS = 200000 };

#define EXPECT(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

static inline void gate_close_after(int passes)
{
    if (!getenv("TROIKA_CC")) return; /* no compiler would ever come to the gate */
    FILE *file = fopen("closed", "w");
    EXPECT(file && fprintf(file, "%d\n", passes) > 0 && fclose(file) == 0);
}

static inline void gate_close(void)
{
    gate_close_after(0);
}

static inline void gate_open(void)
{
    unlink("closed");
}

static inline size_t gate_compilers(void)
{
    glob_t found;
    size_t count = glob("waiting.*", 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static inline void gate_await_compilers(size_t count)
{
    enum { MOST_NAPS = 60000 };
    for (int naps = 0; gate_compilers() < count && access("closed", F_OK) == 0; naps++) {
        EXPECT(naps < MOST_NAPS);
        usleep(1000);
    }
}

static inline pthread_t in_thread(void *(*work)(void *))
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, work, NULL) == 0);
    return thread;
}

/* Runs `warm`, whose code is there, while `cold` is held up in the compiler. */
static inline void overtake(void *(*cold)(void *), void *(*warm)(void *))
{
    warm(NULL);
    gate_close();
    pthread_t thread = in_thread(cold);
    gate_await_compilers(1);
    for (int i = 0; i < 10; i++) warm(NULL);
    gate_open();
    pthread_join(thread, NULL);
}

/* Starts `behind` while `cold` is held up in the compiler, for work that must not overtake it. */
static inline void one_behind_another(void *(*cold)(void *), void *(*behind)(void *))
{
    gate_close();
    pthread_t first = in_thread(cold);
    gate_await_compilers(1);
    pthread_t second = in_thread(behind);
    usleep(PATIENCE_MICROSECONDS);
    gate_open();
    pthread_join(first, NULL);
    pthread_join(second, NULL);
}
