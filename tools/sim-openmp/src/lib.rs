//! Stands in for libomptarget, and runs OpenMP target regions on gridrt's simulator.
//!
//! The program must embed its linked device code as bitcode, as `cargo gridrt openmp run --sim`
//! arranges. There is one device, number 0; number 1 is the host. Constructs run one at a time.

mod abi;
mod constructs;
mod geometry;
mod mapping;
mod routines;
mod target;
