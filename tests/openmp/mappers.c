/* Where mappers apply. A region that writes to what was mapped `to` shows that it has a copy. */
#include "expect.h"

#include <omp.h>

typedef struct Vector {
    int length, *data;
} Vector;
#pragma omp declare mapper(Vector v) map(v, v.data[0 : v.length])

/* Its `local` stays where it is. */
typedef struct Partial {
    int length, local, *data;
} Partial;
#pragma omp declare mapper(Partial p) map(p.length, p.data[0 : p.length])

typedef struct Box {
    char tag;
    struct {
        Vector first;
    };
    struct {
        short mark : 5;
        Vector grid[2][2];
    } inner;
} Box;

static int values[5][3];

static Box filled_box(void)
{
    for (int i = 0; i < 15; i++) values[i / 3][i % 3] = i;
    return (Box){'a',
                 {{3, values[4]}},
                 {7, {{{3, values[0]}, {3, values[1]}}, {{0, NULL}, {3, values[3]}}}}};
}

static void members_at_any_depth(void)
{
    Box box = filled_box();
    int sum = 0;
#pragma omp target map(to : box) map(tofrom : sum)
    sum = (box.first.data[2] *= 2) + (box.inner.grid[1][1].data[0] += box.inner.mark);
    EXPECT(sum, 28 + 16);
    EXPECT(values[4][2] + values[3][0], 14 + 9);
#pragma omp target
    box.inner.grid[0][1].data[1] = ++box.tag;
    EXPECT(values[1][1] + box.tag, 2 * 'b');
    EXPECT(box.first.data == values[4], 1);
}

static void sections_and_updates(void)
{
    int own[2] = {1, 2};
    Box boxes[3] = {{0}, filled_box(), {'c', {{2, own}}}}, *p = boxes;
#pragma omp target enter data map(to : p[1 : 2])
    EXPECT(omp_target_is_present(own, 0) && omp_target_is_present(values[3], 0), 1);
    own[1] = 20;
#pragma omp target update to(p[2])
#pragma omp target
    p[1].first.data[0] = p[2].first.data[1] + p[2].tag;
    EXPECT(values[4][0], 12);
#pragma omp target update from(p[1 : 1 : 2])
    EXPECT(values[4][0], 20 + 'c');
#pragma omp target exit data map(delete : p[1 : 2])
    EXPECT(omp_target_is_present(own, 0) + omp_target_is_present(values[3], 0), 0);
}

static void members_that_a_mapper_leaves_out(void)
{
    int data[2] = {1, 2};
    struct {
        int before;
        Partial parts[2];
        int after;
    } s = {1, {{1, 5, data}, {1, 6, data + 1}}, 2};
#pragma omp target map(s)
    {
        s.parts[1].data[0] += s.before++ + s.after++ + s.parts[1].length;
        s.parts[0].local = s.parts[1].local = 0;
    }
    EXPECT(s.before * 100 + s.after * 10 + data[1], 236);
    EXPECT(s.parts[0].local * 10 + s.parts[1].local, 56);
}

/* Only the last two overlap, and those must share their copy. */
static void many_elements(void)
{
    enum { COUNT = 100 };
    int data[COUNT] = {0}, seen = 0;
    Vector all[COUNT];
    for (int i = 0; i < COUNT; i++) all[i] = (Vector){1 + (i == COUNT - 2), data + i};
#pragma omp target map(all, seen)
    {
        for (int i = 0; i < COUNT; i++) all[i].data[0] = i;
        seen = all[COUNT - 2].data[1];
    }
    EXPECT(seen + data[50], COUNT - 1 + 50);
}

typedef struct Rows {
    int count;
    Vector head, *others;
    int **plain;
} Rows;
#pragma omp declare mapper(Rows r) map(r, r.others[0 : r.count], r.plain[0 : r.count]) \
    map(iterator(i = 0 : r.count), tofrom : r.plain[i][0 : i + 1])

static void mappers_within_mappers(void)
{
    int a[1] = {1}, b[1] = {2}, c[1] = {3}, d[1] = {4}, e[2] = {5, 6}, *plain[] = {d, e}, sum = 0;
    Vector others[] = {{1, b}, {1, c}};
    Rows rows = {2, {1, a}, others, plain};
#pragma omp target map(to : rows) map(from : sum)
    sum = ++rows.head.data[0] * 100 + ++rows.others[1].data[0] * 10 + ++rows.plain[1][1];
    EXPECT(sum, 247);
    EXPECT(a[0] + c[0] + e[1], 10);
}

typedef struct Bare {
    int *data;
} Bare;

static void scopes(void)
{
    int data[4] = {0}, count = 2;
    Bare bare = {data};
    {
#pragma omp declare mapper(Bare b) map(b, b.data[0 : count])
        {
#pragma omp declare mapper(Bare b) map(b, b.data[3 : 1])
#pragma omp target data map(to : bare)
            EXPECT(omp_target_is_present(data, 0) * 10 + omp_target_is_present(data + 3, 0), 1);
        }
        for (int count = 4; count == 4; count++) {
#pragma omp target data map(to : bare)
            EXPECT(omp_target_is_present(data + 1, 0) * 10 + omp_target_is_present(data + 2, 0),
                   10);
        }
    }
#pragma omp target data map(to : bare)
    EXPECT(omp_target_is_present(data, 0) + omp_target_is_present(data + 3, 0), 0);
}

static int width = 1;
enum { HEIGHT = 2 };
#pragma omp declare mapper(sized : Bare b) map(b, b.data[0 : width * HEIGHT])

static void names_keep_their_meaning(int width)
{
    int data[8] = {0}, HEIGHT = width;
    Bare bare = {data};
#pragma omp target data map(mapper(sized), to : bare)
    EXPECT(omp_target_is_present(data + 1, 0) * 10 + omp_target_is_present(data + HEIGHT, 0), 10);
}

int main(void)
{
    members_at_any_depth();
    sections_and_updates();
    members_that_a_mapper_leaves_out();
    many_elements();
    mappers_within_mappers();
    scopes();
    names_keep_their_meaning(2);
    return failures;
}
