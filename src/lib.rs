//! A GPU device runtime.
#![no_std]
