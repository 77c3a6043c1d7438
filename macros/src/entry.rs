//! What kernels and tests have in common: an exported function and its description.

use crate::extent::Extent;
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{
    Error, FnArg, GenericParam, ItemFn, Result, ReturnType, Type, ext::IdentExt, spanned::Spanned,
};

/// Holds the place of a number in a description, until `gridrt::entry::describe` fills it in.
pub const NUMBER: &str = "\0\0\0\0\0\0\0\0\0\0";

/// The `cfg` predicate that holds in a GPU build.
pub fn on_gpu() -> TokenStream {
    quote!(any(target_os = "cuda", target_os = "amdhsa"))
}

/// A function that the GPU can start.
pub struct Entry {
    pub function: ItemFn,
    takes_team: bool,
    /// The types that the host passes.
    pub parameters: Vec<Type>,
}

impl Entry {
    /// Checks that `function` can be an entry point.
    pub fn new(function: ItemFn) -> Result<Self> {
        let signature = &function.sig;
        let refuse = |span: Span, what| Err(Error::new(span, format!("a kernel cannot {what}")));
        let mut generics = signature.generics.params.iter();
        if let Some(generic) = generics.find(|g| !matches!(g, GenericParam::Lifetime(_))) {
            return refuse(generic.span(), "be generic");
        }
        if let Some(token) = signature.asyncness {
            return refuse(token.span, "be async");
        }
        if let ReturnType::Type(_, returned) = &signature.output {
            return refuse(returned.span(), "return a value");
        }
        let mut parameters = Vec::new();
        for input in &signature.inputs {
            match input {
                FnArg::Typed(typed) => parameters.push((*typed.ty).clone()),
                FnArg::Receiver(receiver) => return refuse(receiver.span(), "be a method"),
            }
        }
        let takes_team = parameters.first().is_some_and(is_team);
        parameters.drain(..usize::from(takes_team));
        Ok(Self {
            function,
            takes_team,
            parameters,
        })
    }

    /// An expression for the Rust path, under which the function is exported.
    pub fn path(&self) -> TokenStream {
        let name = self.function.sig.ident.unraw().to_string();
        quote!(::core::concat!(::core::module_path!(), "::", #name))
    }

    /// The exported function and the JSON that describes it to the link step.
    ///
    /// `members` is more JSON, with a [`NUMBER`] for each dimension of each of `extents`.
    pub fn export(&self, team_sizes: &[Extent], members: &str, extents: &[&Extent]) -> TokenStream {
        let (name, path, on_gpu) = (&self.function.sig.ident, self.path(), on_gpu());
        let team = self.takes_team.then(|| quote!(::gridrt::Team::new(),));
        let (mut inputs, mut arguments) = (Vec::new(), Vec::new());
        for (index, parameter) in self.parameters.iter().enumerate() {
            let pointer = format_ident!("__pointer{index}");
            let word = format_ident!("__word{index}");
            inputs.push(quote!(#pointer: *mut u8, #word: u64));
            arguments.push(quote_spanned! {parameter.span()=>
                ::gridrt::entry::Parameter::from_raw(#pointer, #word)
            });
        }
        let rest = format!(r#"","max_team_size":{NUMBER}{members}}}"#);
        quote! {
            // The host type-checks all this too, but exports and keeps none of it.
            #[allow(dead_code, unused_parens, unused_unsafe, clippy::unnecessary_cast)]
            const _: () = {
                #[cfg_attr(#on_gpu, unsafe(export_name = #path))]
                unsafe extern "C" fn __entry(#(#inputs),*) {
                    // SAFETY: each thread starts here once, with the arguments of the launch.
                    unsafe { #name(#team #(#arguments),*) }
                }

                const __TEMPLATE: &str = ::core::concat!("{\"path\":\"", #path, #rest);
                // `used` would keep it too, but for AMD rustc then writes invalid bitcode.
                #[cfg_attr(#on_gpu, unsafe(export_name = ::core::concat!(#path, ".json")))]
                #[cfg_attr(#on_gpu, unsafe(link_section = ".gridrt.kernel"))]
                static __DESCRIPTION: [u8; __TEMPLATE.len()] = ::gridrt::entry::describe(
                    __TEMPLATE,
                    &[#(#team_sizes),*],
                    &[#(#extents),*],
                );
            };
        }
    }
}

fn is_team(parameter: &Type) -> bool {
    match parameter {
        Type::Path(named) => (named.path.segments.last()).is_some_and(|last| last.ident == "Team"),
        // What a `macro_rules` fragment expands to.
        Type::Group(group) => is_team(&group.elem),
        _ => false,
    }
}
