//! Runs `cargo gridrt` as a user does, on the project in `tests/fixture`.

mod cmake;
mod damage;
mod device_tests;
mod docs;
mod driver;
mod errors;
mod gcc;
mod hip;
mod launches;
mod new;
mod openmp;
mod outputs;
mod pack;
mod programs;
mod support;
mod types;
