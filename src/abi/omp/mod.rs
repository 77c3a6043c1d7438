//! What `omp.h` declares.

mod devices;
mod locks;
mod memory;
mod places;
mod regions;
mod settings;
