//! Team-shared memory.

mod shared;
