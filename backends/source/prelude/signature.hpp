/* Describes each kernel in a constant table, which ../signatures.c reads from the compiled file. */
namespace tonn {

/* The same as tonn_driver_parameter. */
struct parameter {
    uint access, bytes;
};

template <int count> struct signature {
    uint parameter_count, is_alone, required_local[3];
    parameter parameters[count + 1];
};

template <class T> struct target {
    static constexpr uint access = 3, alignment = alignof(T);
};
template <class T> struct target<const T> : target<T> {
    static constexpr uint access = 1;
};
template <> struct target<void> : target<char> {};
template <> struct target<volatile void> : target<char> {};
template <class T> struct target<T *> : target<char> {
    static_assert(!sizeof(T *), "a kernel cannot take a pointer to a pointer");
};

template <class T> struct described {
    static_assert(!is_same<T, bool>::value && !is_same<T, half>::value &&
                      !is_same<T, size_t>::value && !is_same<T, ptrdiff_t>::value,
                  "a kernel cannot take a bool, half, size_t, ptrdiff_t, intptr_t or uintptr_t; "
                  "use int, float or ulong");
    static constexpr uint access = 0, bytes = sizeof(T);
};
template <class T> struct described<T *> {
    static constexpr uint access = target<T>::access, bytes = target<T>::alignment;
};
template <class T> struct described<T *__restrict__> : described<T *> {};

template <class Kernel, int pointer_count> struct tonn_describer;
template <class... P, int pointer_count> struct tonn_describer<void(P...), pointer_count> {
    static_assert((0 + ... + (described<P>::access != 0)) == pointer_count,
                  "write the * of a kernel's pointer parameter itself, not in a typedef or macro");
    static constexpr signature<sizeof...(P)> tonn_table(uint is_alone, uint x, uint y, uint z)
    {
        return {sizeof...(P), is_alone, {x, y, z}, {{described<P>::access, described<P>::bytes}...}};
    }
};

template <class T> struct tonn_holds_pointer {
    static constexpr bool tonn_value = false;
};
template <class T> struct tonn_holds_pointer<T *> {
    static constexpr bool tonn_value = true;
};
template <class T> struct tonn_holds_pointer<T *volatile> : tonn_holds_pointer<T *> {};
template <class T, size_t count> struct tonn_holds_pointer<T[count]> : tonn_holds_pointer<T> {};

} // namespace tonn

#define TONN_NO_POINTER(name)                                                                      \
    static_assert(!tonn_holds_pointer<decltype(name)>::tonn_value,                                 \
                  "write the * of a __local pointer itself, not in a typedef or macro")

#define TONN_TABLE_OF(k, ...)                                                                      \
    tonn_describer<decltype(TONN_JOIN(tonn_declare_, k)), TONN_JOIN(tonn_pointers_, k)>::          \
        tonn_table(__VA_ARGS__)
#define TONN_DESCRIBE(k, ...)                                                                      \
    extern "C" {                                                                                   \
    TONN_EXPORT decltype(TONN_TABLE_OF(k, __VA_ARGS__)) TONN_JOIN(tonn_signature_, k) =            \
        TONN_TABLE_OF(k, __VA_ARGS__);                                                             \
    }
