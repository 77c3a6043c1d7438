//! Checks the code that rustc and clang make with gridrt, for both vendors.

mod costs;
mod kernels;
mod openmp;
mod support;
mod symbols;
