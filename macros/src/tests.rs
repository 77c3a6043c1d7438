//! A misused attribute gets a precise error.

use proc_macro2::TokenStream;

type Expand = fn(TokenStream, TokenStream) -> syn::Result<TokenStream>;

#[track_caller]
fn refuses(expand: Expand, settings: &str, item: &str, expected: &str) {
    let error = expand(settings.parse().unwrap(), item.parse().unwrap()).unwrap_err();
    assert!(error.to_string().contains(expected), "{error}");
}

#[test]
fn functions_that_cannot_be_kernels() {
    for (item, expected) in [
        ("fn f<T>(x: T) {}", "cannot be generic"),
        ("async fn f() {}", "cannot be async"),
        ("fn f() -> u32 { 1 }", "cannot return a value"),
        ("unsafe fn f() {}", "cannot be unsafe"),
        ("fn f(a: Team, b: Team) {}", "as its first parameter"),
        ("fn f(a: Team, b: Grid) {}", "a `Grid` has `team()`"),
        ("fn f(&self) {}", "cannot be a method"),
    ] {
        refuses(crate::kernel::expand, "", item, expected);
        refuses(crate::device_test::expand, "", item, expected);
    }
}

#[test]
fn bad_settings() {
    for (settings, expected) in [
        ("threads = 1", "expected `team_size`, `teams` or `timeout`"),
        ("team_size = []", "at least one size"),
        ("teams = (1, 2, 3, 4)", "one to three dimensions"),
        (r#"timeout = "soon""#, "expected a time"),
        (r#"timeout = "0s""#, "expected a time"),
    ] {
        refuses(crate::device_test::expand, settings, "fn f() {}", expected);
    }
    refuses(
        crate::kernel::expand,
        "teams = 2",
        "fn f() {}",
        "expected `team_size`",
    );
}

#[test]
fn bad_tests() {
    for (item, expected) in [
        ("fn f(team: Team, n: u32) {}", "takes only a `Team`"),
        ("fn f(tile: Shared<'_, u32>) {}", "arrays with a length"),
        (r#"#[should_panic(text = "a")] fn f() {}"#, "`expected = "),
    ] {
        refuses(crate::device_test::expand, "", item, expected);
    }
}
