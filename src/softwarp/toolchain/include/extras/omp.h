/* The host's OpenMP, as far as libgomp and Clang agree on it. The locks have libgomp's sizes. */
#pragma once

#if __has_include_next(<omp.h>) && !defined(__clang__)
#include_next <omp.h>
#else

typedef struct { int word; } omp_lock_t;
typedef struct { int words[2]; void *owner; } omp_nest_lock_t;
typedef enum omp_sched_t { omp_sched_static = 1, omp_sched_dynamic, omp_sched_guided, omp_sched_auto } omp_sched_t;

#ifdef __cplusplus
extern "C" {
#endif

void omp_set_num_threads(int count);
void omp_set_dynamic(int is_allowed);
void omp_set_nested(int is_allowed);
void omp_set_max_active_levels(int levels);
void omp_set_schedule(omp_sched_t kind, int chunk);
void omp_get_schedule(omp_sched_t *kind, int *chunk);
int omp_get_num_threads(void), omp_get_max_threads(void), omp_get_thread_num(void), omp_get_thread_limit(void);
int omp_get_num_procs(void), omp_get_dynamic(void), omp_get_nested(void), omp_get_max_active_levels(void);
int omp_in_parallel(void), omp_in_final(void), omp_get_level(void), omp_get_active_level(void);
int omp_get_team_size(int level), omp_get_ancestor_thread_num(int level);
double omp_get_wtime(void), omp_get_wtick(void);

void omp_init_lock(omp_lock_t *), omp_destroy_lock(omp_lock_t *), omp_set_lock(omp_lock_t *), omp_unset_lock(omp_lock_t *);
void omp_init_nest_lock(omp_nest_lock_t *), omp_destroy_nest_lock(omp_nest_lock_t *);
void omp_set_nest_lock(omp_nest_lock_t *), omp_unset_nest_lock(omp_nest_lock_t *);
int omp_test_lock(omp_lock_t *), omp_test_nest_lock(omp_nest_lock_t *);

#ifdef __cplusplus
}
#endif
#endif
