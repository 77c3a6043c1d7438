//! `print!` and `println!` for kernels.

/// Prints to the host's standard output, once the launch has ended or panicked.
///
/// The text of one call stays together, and a thread's calls stay in order. A call that finds the
/// host's buffer full is dropped whole, and the host says how much was. In host code this is
/// `std::print!`.
#[macro_export]
macro_rules! print {
    ($($format:tt)*) => {
        $crate::entry::print::write(::core::format_args!($($format)*))
    };
}

/// [`print!`] with a newline.
#[macro_export]
macro_rules! println {
    () => {
        $crate::print!("\n")
    };
    ($($format:tt)*) => {
        $crate::print!("{}\n", ::core::format_args!($($format)*))
    };
}

#[cold]
#[inline(never)]
pub fn write(text: core::fmt::Arguments<'_>) {
    #[cfg(gpu)]
    super::mailbox::print(text);
    // A file that imports the macros for its kernels also gets them in its `main`.
    #[cfg(not(gpu))]
    {
        extern crate std;
        std::print!("{text}");
    }
}
