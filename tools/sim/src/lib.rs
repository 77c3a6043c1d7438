//! A GPU simulator that finds hangs and races.
