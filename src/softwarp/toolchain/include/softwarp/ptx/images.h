// Fetches from texture objects, and accesses to surface objects.
#pragma once

// The type of each channel: of a vector's members, or a scalar's own.
template <class T> __device__ auto __softwarp_channel(T texel, int) -> decltype(texel.x);
template <class T> __device__ T __softwarp_channel(T texel, ...);

template <class T> struct __softwarp_texel {
    typedef decltype(__softwarp_channel(T(), 0)) Channel;
    static constexpr int KIND = Channel(0.5) ? 0 : Channel(-1) < 0 ? 1 : 2;
    unsigned bits[4];

    __device__ __attribute__((always_inline, nodebug)) T value() const {
        struct { Channel channels[sizeof(T) / sizeof(Channel)]; } found;
        for (unsigned i = 0; i < sizeof(T) / sizeof(Channel); i++)
            found.channels[i] = KIND ? Channel(bits[i]) : Channel(__uint_as_float(bits[i]));
        return __builtin_bit_cast(T, found);
    }
};

#define __SOFTWARP_LIST(...) __VA_ARGS__
#define __SOFTWARP_FETCH_AS(kind, type, head, tail, operands)                                      \
    if (t.KIND == kind)                                                                            \
        asm(head type tail ";" : "=r"(t.bits[0]), "=r"(t.bits[1]), "=r"(t.bits[2]), "=r"(t.bits[3]) : "l"(texture), __SOFTWARP_LIST operands);
#define __SOFTWARP_FETCH_ANY(head, tail, operands)                                                 \
    __SOFTWARP_FETCH_AS(0, ".f32", head, tail, operands)                                           \
    __SOFTWARP_FETCH_AS(1, ".s32", head, tail, operands)                                           \
    __SOFTWARP_FETCH_AS(2, ".u32", head, tail, operands)
#define __SOFTWARP_TEXTURE_WITH(name, parameters, names, fetch)                                    \
    template <class T> __SOFTWARP_DEVICE T name(cudaTextureObject_t texture, __SOFTWARP_LIST parameters) { \
        __softwarp_texel<T> t;                                                                     \
        fetch return t.value();                                                                    \
    }                                                                                              \
    template <class T> __SOFTWARP_DEVICE void name(T *out, cudaTextureObject_t texture, __SOFTWARP_LIST parameters) { \
        *out = name<T>(texture, __SOFTWARP_LIST names);                                            \
    }
#define __SOFTWARP_TEXTURE(name, head, type, coordinates, parameters, names, operands)             \
    __SOFTWARP_TEXTURE_WITH(name, parameters, names, __SOFTWARP_FETCH_ANY(head ".v4", type " {%0, %1, %2, %3}, [%4, " coordinates, operands))

// Each geometry with the base level, a given one, and one from gradients.
#define __SOFTWARP_GEOMETRY(name, geometry, coordinates, parameters, names, operands, Gradient, gradients, ...) \
    __SOFTWARP_TEXTURE(name, "tex" geometry, ".f32", coordinates "]", parameters, names, operands) \
    __SOFTWARP_TEXTURE(name##Lod, "tex.level" geometry, ".f32", coordinates "], %[level]", (__SOFTWARP_LIST parameters, float level), \
                       (__SOFTWARP_LIST names, level), (__SOFTWARP_LIST operands, [level] "f"(level))) \
    __SOFTWARP_TEXTURE(name##Grad, "tex.grad" geometry, ".f32", coordinates "], " gradients, (__SOFTWARP_LIST parameters, Gradient dx, Gradient dy), \
                       (__SOFTWARP_LIST names, dx, dy), (__SOFTWARP_LIST operands, __VA_ARGS__))
#define __SOFTWARP_1D(...) __SOFTWARP_GEOMETRY(__VA_ARGS__, float, "{%[a]}, {%[d]}", [a] "f"(dx), [d] "f"(dy))
#define __SOFTWARP_2D(...) __SOFTWARP_GEOMETRY(__VA_ARGS__, float2, "{%[a], %[b]}, {%[d], %[e]}", [a] "f"(dx.x), [b] "f"(dx.y), [d] "f"(dy.x), [e] "f"(dy.y))
#define __SOFTWARP_3D(...)                                                                         \
    __SOFTWARP_GEOMETRY(__VA_ARGS__, float4, "{%[a], %[b], %[c], %[c]}, {%[d], %[e], %[f], %[f]}", \
                        [a] "f"(dx.x), [b] "f"(dx.y), [c] "f"(dx.z), [d] "f"(dy.x), [e] "f"(dy.y), [f] "f"(dy.z))

__SOFTWARP_TEXTURE(tex1Dfetch, "tex.1d", ".s32", "{%5}]", (int x), (x), ("r"(x)))
__SOFTWARP_1D(tex1D, ".1d", "{%5}", (float x), (x), ("f"(x)))
__SOFTWARP_1D(tex1DLayered, ".a1d", "{%6, %5}", (float x, int layer), (x, layer), ("f"(x), "r"(layer)))
__SOFTWARP_2D(tex2D, ".2d", "{%5, %6}", (float x, float y), (x, y), ("f"(x), "f"(y)))
__SOFTWARP_2D(tex2DLayered, ".a2d", "{%7, %5, %6, %6}", (float x, float y, int layer), (x, y, layer), ("f"(x), "f"(y), "r"(layer)))
__SOFTWARP_3D(tex3D, ".3d", "{%5, %6, %7, %7}", (float x, float y, float z), (x, y, z), ("f"(x), "f"(y), "f"(z)))
__SOFTWARP_3D(texCubemap, ".cube", "{%5, %6, %7, %7}", (float x, float y, float z), (x, y, z), ("f"(x), "f"(y), "f"(z)))
__SOFTWARP_3D(texCubemapLayered, ".acube", "{%8, %5, %6, %7}", (float x, float y, float z, int layer), (x, y, z, layer), ("f"(x), "f"(y), "f"(z), "r"(layer)))

#define __SOFTWARP_GATHER(number, letter)                                                          \
    if (component == number) {                                                                     \
        __SOFTWARP_FETCH_ANY("tld4." letter ".2d.v4", ".f32 {%0, %1, %2, %3}, [%4, {%5, %6}]", ("f"(x), "f"(y))) \
    }
__SOFTWARP_TEXTURE_WITH(tex2Dgather, (float x, float y, int component = 0), (x, y, component),
                        __SOFTWARP_GATHER(0, "r") __SOFTWARP_GATHER(1, "g") __SOFTWARP_GATHER(2, "b") __SOFTWARP_GATHER(3, "a"))

// A surface holds bytes, so only an element's size matters. Up to four are in the first word.
#define __SOFTWARP_SURFACE_SIZES(access, beyond, ...)                                              \
    if (mode == cudaBoundaryMode##beyond) {                                                        \
        access(1, ".b8", "{%0}", __VA_ARGS__) access(2, ".b16", "{%0}", __VA_ARGS__) access(4, ".b32", "{%0}", __VA_ARGS__) \
        access(8, ".v2.b32", "{%0, %1}", __VA_ARGS__) access(16, ".v4.b32", "{%0, %1, %2, %3}", __VA_ARGS__) \
    }
#define __SOFTWARP_SURFACE_MODES(access, ...)                                                      \
    __SOFTWARP_SURFACE_SIZES(access, Trap, ".trap", __VA_ARGS__)                                   \
    __SOFTWARP_SURFACE_SIZES(access, Clamp, ".clamp", __VA_ARGS__)                                 \
    __SOFTWARP_SURFACE_SIZES(access, Zero, ".zero", __VA_ARGS__)
#define __SOFTWARP_SURFACE_READ(size, type, data, beyond, geometry, coordinates, ...)              \
    if (sizeof(T) == size)                                                                         \
        asm volatile("suld.b" geometry type beyond " " data ", [%4, " coordinates "];"             \
                     : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3]) : "l"(surface), __VA_ARGS__ : "memory");
#define __SOFTWARP_SURFACE_WRITE(size, type, data, beyond, geometry, coordinates, ...)             \
    if (sizeof(T) == size)                                                                         \
        asm volatile("sust.b" geometry type beyond " [%4, " coordinates "], " data ";"             \
                     :: "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]), "l"(surface), __VA_ARGS__ : "memory");
#define __SOFTWARP_PLACE(parameters) cudaSurfaceObject_t surface, __SOFTWARP_LIST parameters, cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap
#define __SOFTWARP_SURFACE(name, parameters, names, ...)                                           \
    template <class T> __SOFTWARP_DEVICE void name##read(T *out, __SOFTWARP_PLACE(parameters)) {   \
        static_assert(sizeof(T) <= 16 && !(sizeof(T) & (sizeof(T) - 1)), "an element has 1, 2, 4, 8 or 16 bytes"); \
        unsigned words[4];                                                                         \
        __SOFTWARP_SURFACE_MODES(__SOFTWARP_SURFACE_READ, __VA_ARGS__)                             \
        memcpy(out, words, sizeof(T));                                                             \
    }                                                                                              \
    template <class T> __SOFTWARP_DEVICE T name##read(__SOFTWARP_PLACE(parameters)) {              \
        T found;                                                                                   \
        name##read(&found, surface, __SOFTWARP_LIST names, mode);                                  \
        return found;                                                                              \
    }                                                                                              \
    template <class T> __SOFTWARP_DEVICE void name##write(T value, __SOFTWARP_PLACE(parameters)) { \
        static_assert(sizeof(T) <= 16 && !(sizeof(T) & (sizeof(T) - 1)), "an element has 1, 2, 4, 8 or 16 bytes"); \
        unsigned words[4] = {};                                                                    \
        memcpy(words, &value, sizeof(T));                                                          \
        __SOFTWARP_SURFACE_MODES(__SOFTWARP_SURFACE_WRITE, __VA_ARGS__)                            \
    }
__SOFTWARP_SURFACE(surf1D, (int x), (x), ".1d", "{%5}", "r"(x))
__SOFTWARP_SURFACE(surf2D, (int x, int y), (x, y), ".2d", "{%5, %6}", "r"(x), "r"(y))
__SOFTWARP_SURFACE(surf3D, (int x, int y, int z), (x, y, z), ".3d", "{%5, %6, %7, %7}", "r"(x), "r"(y), "r"(z))
__SOFTWARP_SURFACE(surf1DLayered, (int x, int layer), (x, layer), ".a1d", "{%6, %5}", "r"(x), "r"(layer))
__SOFTWARP_SURFACE(surf2DLayered, (int x, int y, int layer), (x, y, layer), ".a2d", "{%7, %5, %6, %6}", "r"(x), "r"(y), "r"(layer))
__SOFTWARP_SURFACE(surfCubemap, (int x, int y, int face), (x, y, face), ".a2d", "{%7, %5, %6, %6}", "r"(x), "r"(y), "r"(face))
__SOFTWARP_SURFACE(surfCubemapLayered, (int x, int y, int face), (x, y, face), ".a2d", "{%7, %5, %6, %6}", "r"(x), "r"(y), "r"(face))
