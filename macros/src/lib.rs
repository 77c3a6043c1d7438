//! The kernel and test attributes of gridrt. Use them through the `gridrt` crate.

mod device_test;
mod entry;
mod extent;
mod kernel;
#[cfg(test)]
mod tests;

use proc_macro::TokenStream;

/// Makes a function a kernel that a host program can launch.
///
/// `#[kernel(team_size = N)]` allows teams of up to `N` threads; without it the limit is 1024.
/// The function may take a `Team` or a `Grid` first. Its other parameters are `Shared` arrays with a
/// length, or come from the host and implement `entry::Parameter`.
///
/// In a host build the function's name stands for a handle that `gridrt_host::Device::launch`
/// takes, so the crate needs `gridrt-host` there. The body is type-checked and never run.
#[proc_macro_attribute]
pub fn kernel(settings: TokenStream, item: TokenStream) -> TokenStream {
    kernel::expand(settings.into(), item.into())
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Makes a function a test that every thread of a launch runs.
///
/// | Setting | Value | Default |
/// |---|---|---|
/// | `team_size` | `33`, `(8, 4)`, `(8, 4, 3)`, or a list of them | `1` |
/// | `teams` | the same, for the grid | `1` |
/// | `timeout` | `"5s"`, `"200ms"` | 10 s on a GPU, 120 s on the simulator |
///
/// Each pair of a team size and a grid is a test case of its own, with fresh statics. The function
/// may take a `Team` or a `Grid`, and `Shared` arrays with a length. `#[ignore]` and
/// `#[should_panic]` go below this attribute.
#[proc_macro_attribute]
pub fn device_test(settings: TokenStream, item: TokenStream) -> TokenStream {
    device_test::expand(settings.into(), item.into())
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
