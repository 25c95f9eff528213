// What the table of types is made of. It needs no other header.
#pragma once
#pragma clang system_header

#define __SOFTWARP_METHOD __attribute__((host, device, always_inline, nodebug))

namespace __softwarp_cluda {

template <bool, class T> struct Only {};
template <class T> struct Only<true, T> { typedef T Type; };

// A float of `Exponent` bits and a sign, which is computed with as a float.
template <class Bits, int Exponent, bool HasInfinity> struct Narrow {
    static constexpr int fraction = 8 * sizeof(Bits) - 1 - Exponent, bias = (1 << Exponent - 1) - 1;
    static constexpr unsigned sign = 1u << fraction + Exponent, beyond = HasInfinity ? sign - (1 << fraction) : sign - 1;
    Bits data;

    Narrow() = default;
    template <class T, class = decltype(float(T()))> __SOFTWARP_METHOD Narrow(T value) : data(rounded(float(value))) {}

    __SOFTWARP_METHOD operator float() const {
        unsigned size = data & sign - 1, moved = size << 23 - fraction;
        float value = __builtin_bit_cast(float, moved) * power(127 - bias);
        if (size >= beyond)
            value = HasInfinity && size == beyond ? __builtin_inff() : __builtin_nanf("");
        return data & sign ? -value : value;
    }
    __SOFTWARP_METHOD Narrow &operator+=(float other) { return *this = *this + other; }
    __SOFTWARP_METHOD Narrow &operator-=(float other) { return *this = *this - other; }
    __SOFTWARP_METHOD Narrow &operator*=(float other) { return *this = *this * other; }
    __SOFTWARP_METHOD Narrow &operator/=(float other) { return *this = *this / other; }

    __SOFTWARP_METHOD static float power(int exponent) { return __builtin_bit_cast(float, 127 + exponent << 23); }
    __SOFTWARP_METHOD static Bits rounded(float value) {
        unsigned whole = __builtin_bit_cast(unsigned, value), size = whole & ~0u >> 1;
        unsigned exponent = size >> 23 ?: 1, smallest = 128 - bias, kept = exponent < smallest ? exponent : smallest;
        unsigned scaled = size - (kept - 1 << 23), dropped = 23 - fraction + smallest - kept;
        unsigned found = dropped > 25 ? 0 : scaled + (1 << dropped - 1) - 1 + (scaled >> dropped & 1) >> dropped;
        found = value != value ? beyond | 1 << fraction - 1 : found < beyond ? found : beyond;
        return found | (whole >> 31) * sign;
    }
};

template <class T> struct Complex {
    T r, i;

    Complex() = default;
    __SOFTWARP_METHOD Complex(T real, T imaginary = 0) : r(real), i(imaginary) {}
    template <class U> __SOFTWARP_METHOD Complex(Complex<U> other) : r(other.r), i(other.i) {}

    __SOFTWARP_METHOD friend Complex operator-(Complex a) { return {-a.r, -a.i}; }
    __SOFTWARP_METHOD friend Complex operator+(Complex a, Complex b) { return {a.r + b.r, a.i + b.i}; }
    __SOFTWARP_METHOD friend Complex operator-(Complex a, Complex b) { return {a.r - b.r, a.i - b.i}; }
    __SOFTWARP_METHOD friend Complex operator*(Complex a, Complex b) { return {a.r * b.r - a.i * b.i, a.r * b.i + a.i * b.r}; }
    // By Smith's method, which does not overflow in between.
    __SOFTWARP_METHOD friend Complex operator/(Complex a, Complex b) {
        if (b.r == 0 && b.i == 0)
            return {a.r / T(0), a.i / T(0)};
        if ((b.r < 0 ? -b.r : b.r) < (b.i < 0 ? -b.i : b.i))
            a = {a.i, -a.r}, b = {b.i, -b.r};
        T ratio = b.i / b.r, scale = b.r + b.i * ratio;
        return {(a.r + a.i * ratio) / scale, (a.i - a.r * ratio) / scale};
    }
    __SOFTWARP_METHOD friend bool operator==(Complex a, Complex b) { return a.r == b.r && a.i == b.i; }
    __SOFTWARP_METHOD friend bool operator!=(Complex a, Complex b) { return !(a == b); }
    __SOFTWARP_METHOD Complex &operator+=(Complex other) { return *this = *this + other; }
    __SOFTWARP_METHOD Complex &operator-=(Complex other) { return *this = *this - other; }
    __SOFTWARP_METHOD Complex &operator*=(Complex other) { return *this = *this * other; }
    __SOFTWARP_METHOD Complex &operator/=(Complex other) { return *this = *this / other; }
};

#define __SOFTWARP_NO_ARITHMETIC __attribute__((host, device, unavailable("no GPU has arithmetic for quads: they can only be stored and copied")))
#define __SOFTWARP_NO_OPERATOR(operation) template <class T> __SOFTWARP_NO_ARITHMETIC bool operator operation(T) const;
struct NoArithmetic {
    template <class T, class = typename Only<__is_arithmetic(T), T>::Type> __SOFTWARP_NO_ARITHMETIC operator T() const;
    __SOFTWARP_NO_ARITHMETIC bool operator-() const;
    __SOFTWARP_NO_OPERATOR(+) __SOFTWARP_NO_OPERATOR(-) __SOFTWARP_NO_OPERATOR(*) __SOFTWARP_NO_OPERATOR(/)
    __SOFTWARP_NO_OPERATOR(+=) __SOFTWARP_NO_OPERATOR(-=) __SOFTWARP_NO_OPERATOR(*=) __SOFTWARP_NO_OPERATOR(/=)
    __SOFTWARP_NO_OPERATOR(==) __SOFTWARP_NO_OPERATOR(!=) __SOFTWARP_NO_OPERATOR(<) __SOFTWARP_NO_OPERATOR(>)
    __SOFTWARP_NO_OPERATOR(<=) __SOFTWARP_NO_OPERATOR(>=)
};
struct Quad : NoArithmetic { unsigned long long low_bits, high_bits; };
struct ComplexQuad : NoArithmetic { struct { unsigned long long low_bits, high_bits; } r, i; };

// Vectors have `Element`, `length` and the array `s`, and compute element by element.
#define __SOFTWARP_ELEMENTWISE(operation)                                                          \
    template <class V, int N = V::length> __SOFTWARP_METHOD V &operator operation##=(V &a, V b) {  \
        _Pragma("unroll") for (int i = 0; i < N; i++) a.s[i] operation##= b.s[i];                  \
        return a;                                                                                  \
    }                                                                                              \
    template <class V> __SOFTWARP_METHOD V &operator operation##=(V &a, typename V::Element b) { return a operation##= repeated<V>(b); } \
    template <class V, int = V::length> __SOFTWARP_METHOD V operator operation(V a, V b) { return a operation##= b; } \
    template <class V> __SOFTWARP_METHOD V operator operation(V a, typename V::Element b) { return a operation##= b; } \
    template <class V> __SOFTWARP_METHOD V operator operation(typename V::Element a, V b) { return repeated<V>(a) operation b; }

template <class V> __SOFTWARP_METHOD V repeated(typename V::Element value) {
    V made;
#pragma unroll
    for (int i = 0; i < V::length; i++)
        made.s[i] = value;
    return made;
}
__SOFTWARP_ELEMENTWISE(+) __SOFTWARP_ELEMENTWISE(-) __SOFTWARP_ELEMENTWISE(*) __SOFTWARP_ELEMENTWISE(/)
template <class V, int = V::length> __SOFTWARP_METHOD V operator-(V a) { return a * typename V::Element(-1); }

} // namespace __softwarp_cluda
