// What second_file.c defines for two_files.c.
#pragma once

#pragma omp begin declare target
int thread_and_size(void);
int max_threads(void);
int *boxed(int value);
void add_up(int *sum, int trips);
void enter_critical(int *entries);
int open_region(int threads);
void set_to_five(int *number);
void set_to_six(int *number);
#pragma omp end declare target

int own_kernel(void);
