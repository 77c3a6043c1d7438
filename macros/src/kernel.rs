//! `#[kernel]`.

use crate::{
    entry::{Entry, on_gpu},
    extent::Extent,
};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Lifetime, Result, parse::Parser, parse_quote, spanned::Spanned, visit_mut::VisitMut};

pub fn expand(settings: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let mut team_size = Extent::linear(parse_quote!(1024));
    let parser = syn::meta::parser(|setting| {
        if !setting.path.is_ident("team_size") {
            return Err(setting.error("expected `team_size`"));
        }
        team_size = Extent::parse(setting.value()?.parse()?)?;
        Ok(())
    });
    parser.parse2(settings)?;

    let entry = Entry::new(syn::parse2(item)?)?;
    let export = entry.export(&[team_size], "", &[]);
    let (function, path, on_gpu) = (&entry.function, entry.path(), on_gpu());
    let (visibility, name) = (&function.vis, &function.sig.ident);
    let docs = function.attrs.iter().filter(|a| a.path().is_ident("doc"));
    let signature = entry.signature();
    let parameters = entry.host_parameters().cloned().map(|mut parameter| {
        let span = parameter.span();
        MakeStatic.visit_type_mut(&mut parameter);
        quote_spanned!(span=> <#parameter as ::gridrt::entry::Parameter<'static>>::Host)
    });
    Ok(quote! {
        #[cfg(#on_gpu)]
        #function
        #[cfg(#on_gpu)]
        #export

        #[cfg(not(#on_gpu))]
        #(#docs)*
        #[allow(dead_code, mismatched_lifetime_syntaxes, clippy::type_complexity)]
        // The parameter is what the lifetimes that the types leave out stand for.
        #visibility fn #name(_: &'static ()) -> ::gridrt_host::Kernel<(#(#parameters,)*)> {
            #function
            #export
            // SAFETY: the types are those of the function that is exported under this path.
            unsafe { ::gridrt_host::Kernel::new(#path, #signature) }
        }
    })
}

/// Rewrites a parameter's type so that it can be named outside its function.
struct MakeStatic;

impl VisitMut for MakeStatic {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        *lifetime = parse_quote!('static);
    }
}
