//! Runs `cargo gridrt` as a user does, on the project in `tests/fixture`.

mod device_tests;
mod driver;
mod errors;
mod gcc;
mod openmp;
mod pack;
mod programs;
mod support;
