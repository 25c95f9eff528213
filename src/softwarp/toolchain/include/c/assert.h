#undef assert
#define static_assert _Static_assert

#ifdef NDEBUG
#define assert(condition) ((void)0)
#elif defined(__SOFTWARP_GCN3)
#define assert(condition) ((condition) ? (void)0 : __builtin_trap())
#else
_Noreturn void __assertfail(const char *, const char *, unsigned, const char *, __SIZE_TYPE__);
#define assert(condition) ((condition) ? (void)0 : __assertfail(#condition, __FILE__, __LINE__, __func__, 1))
#endif
