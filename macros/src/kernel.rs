//! `#[kernel]`.

use crate::{
    entry::{Entry, on_gpu},
    extent::Extent,
};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    Lifetime, Result, TypeReference,
    parse::Parser,
    parse_quote,
    visit_mut::{self, VisitMut},
};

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
    let mut parameters = entry.parameters.clone();
    for parameter in &mut parameters {
        MakeStatic.visit_type_mut(parameter);
    }
    Ok(quote! {
        #[cfg(#on_gpu)]
        #function
        #[cfg(#on_gpu)]
        #export

        #[cfg(not(#on_gpu))]
        #(#docs)*
        #[allow(dead_code, clippy::type_complexity)]
        #visibility fn #name() -> ::gridrt_host::Kernel<(#(#parameters,)*)> {
            #function
            #export
            ::gridrt_host::Kernel::new(#path)
        }
    })
}

/// Rewrites a parameter's type so that it can be named outside its function.
struct MakeStatic;

impl VisitMut for MakeStatic {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        *lifetime = parse_quote!('static);
    }

    fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
        reference.lifetime = Some(parse_quote!('static));
        visit_mut::visit_type_reference_mut(self, reference);
    }
}
