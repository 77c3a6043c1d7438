//! What `omp.h` declares.

mod regions;
