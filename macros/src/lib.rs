//! The kernel and test attributes of gridrt.
