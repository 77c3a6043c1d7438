//! Variables in team-shared memory.

/// A `*mut T` to a variable in team-shared memory.
///
/// Like a `static`, each use of the macro in the source is one variable, of which every team has
/// its own. It starts uninitialised. In a generic function, types of one size and alignment share it.
///
/// ```no_run
/// # fn example(mut team: gridrt::Team) {
/// let tile = gridrt::shared!([u32; 1024]).cast::<u32>();
/// // SAFETY: each thread writes its own element, and all read after the barrier.
/// let first = unsafe {
///     tile.add(team.rank() as usize).write(7);
///     team.barrier();
///     tile.read()
/// };
/// # }
/// ```
#[macro_export]
macro_rules! shared {
    ($ty:ty $(, $name:ident)?) => {{
        let name = concat!(module_path!(), "::", $(stringify!($name),)? "_", line!(), "_", column!(), "\0");
        // SAFETY: all three arguments are constants.
        #[allow(unused_unsafe, clippy::macro_metavars_in_unsafe)]
        unsafe { $crate::arch::markers::shared(name.as_ptr().cast(), size_of::<$ty>(), align_of::<$ty>()) }.cast::<$ty>()
    }};
}
