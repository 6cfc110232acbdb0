// Points, directions and colours, for the host and the device alike.
#ifndef BASICS_VEC_H
#define BASICS_VEC_H

#define ANYWHERE __host__ __device__

struct Vec {
    float x, y, z;

    ANYWHERE Vec operator+(Vec v) const
    {
        return {x + v.x, y + v.y, z + v.z};
    }
    ANYWHERE Vec operator-(Vec v) const
    {
        return {x - v.x, y - v.y, z - v.z};
    }
    ANYWHERE Vec operator*(float s) const
    {
        return {x * s, y * s, z * s};
    }
    ANYWHERE float dot(Vec v) const
    {
        return x * v.x + y * v.y + z * v.z;
    }
    ANYWHERE Vec unit() const
    {
        return *this * (1 / sqrtf(dot(*this)));
    }
};

#endif
