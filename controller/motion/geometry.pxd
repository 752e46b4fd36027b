# Points, directions and closest approaches in three dimensions.

from libc.math cimport sqrt

from gibbsarm.controller.numerics cimport clamp


cdef struct Vec:
    double x, y, z


cdef struct Box:
    Vec low, high


cdef inline Vec vec(double x, double y, double z) noexcept nogil:
    cdef Vec result
    result.x, result.y, result.z = x, y, z
    return result


cdef inline Vec plus(Vec a, Vec b) noexcept nogil:
    return vec(a.x + b.x, a.y + b.y, a.z + b.z)


cdef inline Vec minus(Vec a, Vec b) noexcept nogil:
    return vec(a.x - b.x, a.y - b.y, a.z - b.z)


cdef inline Vec scaled(Vec a, double factor) noexcept nogil:
    return vec(a.x * factor, a.y * factor, a.z * factor)


cdef inline double dot(Vec a, Vec b) noexcept nogil:
    return a.x * b.x + a.y * b.y + a.z * b.z


cdef inline Vec cross(Vec a, Vec b) noexcept nogil:
    return vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


cdef inline double length(Vec a) noexcept nogil:
    return sqrt(dot(a, a))


cdef inline Vec nearest_on_segment(Vec start, Vec end, Vec point) noexcept nogil:
    cdef Vec along = minus(end, start)
    cdef double length_squared = dot(along, along)
    if length_squared == 0.0:
        return start
    return plus(start, scaled(along, clamp(dot(minus(point, start), along) / length_squared, 0, 1)))


cdef inline Vec nearest_in_box(const Box* box, Vec point) noexcept nogil:
    return vec(
        clamp(point.x, box.low.x, box.high.x),
        clamp(point.y, box.low.y, box.high.y),
        clamp(point.z, box.low.z, box.high.z),
    )


cdef inline Vec nearest_to_segment(Vec start, Vec end, Vec other, Vec other_end) noexcept nogil:
    """The point of start..end that is nearest to other..other_end."""
    cdef Vec along = minus(end, start), other_along = minus(other_end, other)
    cdef Vec normal = cross(along, other_along)
    cdef double normal_squared = dot(normal, normal), fraction = 0.0
    if normal_squared > 1e-20:
        fraction = dot(cross(minus(other, start), other_along), normal) / normal_squared
    # Start where the two lines pass closest; one trip across and back settles the ends.
    cdef Vec guess = plus(start, scaled(along, clamp(fraction, 0, 1)))
    return nearest_on_segment(start, end, nearest_on_segment(other, other_end, guess))


cdef inline Vec nearest_to_box(Vec start, Vec end, const Box* box) noexcept nogil:
    """The point of start..end that is nearest to the box. The distance is convex: bisect."""
    cdef Vec along = minus(end, start), middle
    for _ in range(32):
        middle = scaled(plus(start, end), 0.5)
        if dot(minus(middle, nearest_in_box(box, middle)), along) > 0.0:
            end = middle
        else:
            start = middle
    return middle
