/* Calls through pointers, and virtual calls. */
#include "../same.h"

#include <functional>
#include <iostream>

static int twice(int x)
{
    return 2 * x;
}

static int negate(int x)
{
    return -x;
}

static int square(int x)
{
    return x * x;
}

static int apply(int (*function)(int), int x)
{
    return function(x);
}

static int pointers(int seed)
{
    static int (*const table[])(int) = {twice, negate, square};
    int (*chosen)(int) = seed & 1 ? twice : negate;
    return apply(square, seed) + apply(chosen, seed) + table[seed % 3](seed) +
           (chosen == table[seed % 3]);
}

struct Shape {
    int size;
    Shape(int first) : size(first)
    {
    }
    virtual ~Shape() = default;
    virtual int area() const = 0;
    virtual int doubled() const
    {
        return 2 * area();
    }
    virtual void show() const
    {
        std::cout << size;
    } /* which no device can do */
    int plain() const
    {
        return size + 1;
    }
};

struct Square : Shape {
    using Shape::Shape;
    int area() const override
    {
        return size * size;
    }
};

struct Named {
    virtual int letter() const
    {
        return 'n';
    }
};

struct Line : Named, Shape {
    using Shape::Shape;
    int area() const override
    {
        return size + letter();
    }
    int letter() const override
    {
        return 'l' + size;
    }
    void show() const override
    {
    }
};

static int virtual_calls(int seed)
{
    Square square(seed);
    Line line(seed + 1);
    const Shape *shapes[] = {&square, &line}, *shape = shapes[seed % 2];
    if (seed % 2) shape->show();
    int (Shape::*member)() const = seed % 3 ? &Shape::area : &Shape::plain;
    return shape->doubled() + (shape->*member)();
}

struct Top {
    int value = 1;
    virtual int get() const
    {
        return value;
    }
};

struct Left : virtual Top {
    int left = 20;
    int get() const override
    {
        return value + left;
    }
};

struct Right : virtual Top {
    int right = get() + 300;
};

struct Bottom : Left, Right {
};

static int virtual_bases(int seed)
{
    Bottom bottom;
    Right right;
    Right *chosen[] = {&bottom, &right};
    chosen[seed % 2]->value += seed;
    return chosen[seed / 2 % 2]->get() + chosen[seed % 2]->right;
}

static int dynamic_casts(int seed)
{
    Bottom bottom;
    Left left;
    Right right;
    Top top, *tops[] = {&bottom, &left, &right, &top, nullptr};
    Left *down = dynamic_cast<Left *>(tops[seed % 5]);
    Right *across = dynamic_cast<Right *>(down);
    return (down ? down->left : 0) + (across ? across->right : 0) +
           (dynamic_cast<Bottom *>(tops[seed % 5]) == &bottom);
}

static int wrapped(int seed)
{
    std::function<int(int)> function = twice;
    if (seed % 2) function = [seed](int x) { return x + seed; };
    return function(10);
}

/* An object that one region has made keeps its class in the next. */
static int across_regions()
{
    alignas(Square) char room[sizeof(Square)];
    int area = 0;
#pragma omp target data map(alloc : room)
    {
#pragma omp target
        new (room) Square(7);
#pragma omp target map(from : area)
        area = reinterpret_cast<Shape *>(room)->doubled();
    }
    return area;
}

int main(int count, char **)
{
    if (count > 1) return across_regions() == 98 ? 0 : 2;
    EXPECT_SAME(pointers);
    EXPECT_SAME(virtual_calls);
    EXPECT_SAME(virtual_bases);
    EXPECT_SAME(dynamic_casts);
    EXPECT_SAME(wrapped);
}
