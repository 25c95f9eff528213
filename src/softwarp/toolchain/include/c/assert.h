#undef assert
#define static_assert _Static_assert

#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
_Noreturn void __assertfail(const char *, const char *, unsigned, const char *, __SIZE_TYPE__);
#define assert(condition) ((condition) ? (void)0 : __assertfail(#condition, __FILE__, __LINE__, __func__, 1))
#endif
