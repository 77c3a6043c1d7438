/* The C library's assert.h, except that on AMD GPUs a failure seems to return. The back end runs a
 * call that never returns after all else, so the other lanes could wait for that one for ever. */
#pragma GCC system_header
#include_next <assert.h>

#if defined(__AMDGCN__) && defined(_OPENMP) && !defined(__HIP__) && !defined(NDEBUG)
#pragma omp begin declare target
#ifdef __cplusplus
extern "C"
#endif
    void gridrt_assert_fail(const char *, const char *, unsigned, const char *)
        __attribute__((__nothrow__));
#pragma omp end declare target

/* A function may end in `assert(0)`. The compile for the host still gives these warnings. */
#pragma clang diagnostic ignored "-Wimplicit-fallthrough"
#pragma clang diagnostic ignored "-Winvalid-noreturn"
#pragma clang diagnostic ignored "-Wreturn-type"
#pragma clang diagnostic ignored "-Wsometimes-uninitialized"

#undef assert
#define assert(...)                                                                                \
  ((__VA_ARGS__) ? (void)0                                                                         \
                 : gridrt_assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __PRETTY_FUNCTION__))
#endif
