//! Checks the code that rustc and clang make with gridrt, for both vendors.

mod kernels;
mod openmp;
mod support;
mod symbols;
