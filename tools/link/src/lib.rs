//! The link step of gridrt: from rustc's bitcode to GPU code.
