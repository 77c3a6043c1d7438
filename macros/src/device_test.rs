//! `#[device_test]`.

use crate::{
    entry::{Entry, NUMBER},
    extent::Extent,
};
use proc_macro2::TokenStream;
use quote::quote;
use serde_json::json;
use syn::{Attribute, Error, ItemFn, LitStr, Meta, Result, parse::Parser, parse_quote};

pub fn expand(settings: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let one = || vec![Extent::linear(parse_quote!(1))];
    let (mut team_sizes, mut grids, mut timeout_ms) = (one(), one(), None);
    let parser = syn::meta::parser(|setting| {
        if setting.path.is_ident("team_size") {
            team_sizes = Extent::parse_list(setting.value()?.parse()?)?;
        } else if setting.path.is_ident("teams") {
            grids = Extent::parse_list(setting.value()?.parse()?)?;
        } else if setting.path.is_ident("timeout") {
            timeout_ms = Some(milliseconds(&setting.value()?.parse()?)?);
        } else {
            return Err(setting.error("expected `team_size`, `teams` or `timeout`"));
        }
        Ok(())
    });
    parser.parse2(settings)?;

    let mut function: ItemFn = syn::parse2(item)?;
    let ignore = take_marker(&mut function, "ignore")?;
    let should_panic = take_marker(&mut function, "should_panic")?;
    let entry = Entry::new(function)?;
    if let Some(extra) = entry.host_parameters().next() {
        let message =
            "a device test takes only a `Team` or a `Grid`, and `Shared` arrays with a length";
        return Err(Error::new_spanned(extra, message));
    }

    let members = format!(
        r#","test":{{"team_sizes":[{}],"grids":[{}],"timeout_ms":{},"ignore":{},"should_panic":{}}}"#,
        placeholders(&team_sizes),
        placeholders(&grids),
        json!(timeout_ms),
        json!(ignore),
        json!(should_panic),
    );
    let extents: Vec<_> = team_sizes.iter().chain(&grids).collect();
    let export = entry.export(&team_sizes, &members, &extents);
    let function = entry.function;
    Ok(quote!(#function #export))
}

fn placeholders(extents: &[Extent]) -> String {
    vec![format!("[{NUMBER},{NUMBER},{NUMBER}]"); extents.len()].join(",")
}

fn milliseconds(text: &LitStr) -> Result<u64> {
    let duration = humantime::parse_duration(&text.value()).ok();
    duration
        .and_then(|duration| u64::try_from(duration.as_millis()).ok())
        .filter(|&milliseconds| milliseconds > 0)
        .ok_or_else(|| Error::new(text.span(), r#"expected a time such as "5s" or "200ms""#))
}

/// Removes one of libtest's attributes and gives its text, which is empty for the bare form.
fn take_marker(function: &mut ItemFn, name: &str) -> Result<Option<String>> {
    let position = function.attrs.iter().position(|a| a.path().is_ident(name));
    position
        .map(|position| marker_text(&function.attrs.remove(position)))
        .transpose()
}

fn marker_text(attribute: &Attribute) -> Result<String> {
    let mut text = String::new();
    match &attribute.meta {
        Meta::Path(_) => {}
        Meta::NameValue(pair) => {
            let value = &pair.value;
            text = syn::parse2::<LitStr>(quote!(#value))?.value();
        }
        Meta::List(list) => list.parse_nested_meta(|setting| {
            if !setting.path.is_ident("expected") {
                return Err(setting.error("expected `expected = \"text\"`"));
            }
            text = setting.value()?.parse::<LitStr>()?.value();
            Ok(())
        })?,
    }
    Ok(text)
}
