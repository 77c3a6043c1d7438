//! What kernels and tests have in common: an exported function and its description.

use crate::extent::Extent;
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{
    Error, FnArg, GenericArgument, GenericParam, ItemFn, PathArguments, Result, ReturnType, Safety,
    Type, ext::IdentExt, spanned::Spanned,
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
    parameters: Vec<(Source, Type)>,
}

/// Where an argument comes from.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Team,
    Grid,
    StaticShared,
    Host,
}

impl Source {
    /// Goes by the type's name. If that is another type's, the expansion does not compile.
    fn of(parameter: &Type) -> Self {
        let last = match parameter {
            Type::Path(named) => named.path.segments.last(),
            // What a `macro_rules` fragment expands to.
            Type::Group(group) => return Self::of(&group.elem),
            _ => None,
        };
        match last {
            Some(last) if last.ident == "Team" => Self::Team,
            Some(last) if last.ident == "Grid" => Self::Grid,
            Some(last) if last.ident == "Shared" && has_length(&last.arguments) => {
                Self::StaticShared
            }
            _ => Self::Host,
        }
    }
}

fn has_length(arguments: &PathArguments) -> bool {
    let PathArguments::AngleBracketed(list) = arguments else {
        return false;
    };
    let is_lifetime = |argument: &&_| matches!(argument, GenericArgument::Lifetime(_));
    list.args.iter().skip_while(is_lifetime).count() == 2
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
        if let Safety::Unsafe(token) = signature.safety {
            return refuse(token.span, "be unsafe, since its launch is safe");
        }
        if let ReturnType::Type(_, returned) = &signature.output {
            return refuse(returned.span(), "return a value");
        }
        let mut parameters = Vec::new();
        for input in &signature.inputs {
            let FnArg::Typed(typed) = input else {
                return refuse(input.span(), "be a method");
            };
            let source = Source::of(&typed.ty);
            if matches!(source, Source::Team | Source::Grid) && !parameters.is_empty() {
                let what =
                    "take a `Team` or a `Grid` but as its first parameter; a `Grid` has `team()`";
                return refuse(typed.ty.span(), what);
            }
            parameters.push((source, (*typed.ty).clone()));
        }
        Ok(Self {
            function,
            parameters,
        })
    }

    /// The types that the host passes.
    pub fn host_parameters(&self) -> impl Iterator<Item = &Type> {
        let parameters = self.parameters.iter();
        parameters.filter_map(|(source, parameter)| (*source == Source::Host).then_some(parameter))
    }

    /// Those types as text, by which the host tells an image of other source code.
    pub fn signature(&self) -> String {
        let parameters = self.host_parameters();
        quote!(#(#parameters),*).to_string()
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
        let (mut inputs, mut arguments) = (Vec::new(), Vec::new());
        for (index, (source, parameter)) in self.parameters.iter().enumerate() {
            let launch = format_ident!("__launch");
            let pointer = format_ident!("__pointer{index}");
            let word = format_ident!("__word{index}");
            let span = parameter.span();
            arguments.push(match source {
                Source::Team => quote!(::gridrt::Team::new()),
                Source::Grid => quote!(::gridrt::Grid::new(::gridrt::Team::new(), __workspace)),
                Source::StaticShared => quote_spanned! {span=>
                    #launch.shared(::core::concat!(#path, "::", #index, "\0"))
                },
                Source::Host => {
                    inputs.push(quote!(#pointer: *mut u8, #word: u64));
                    quote_spanned! {span=>
                        ::gridrt::entry::Parameter::from_raw(&#launch, #pointer, #word)
                    }
                }
            });
        }
        let cooperative = matches!(self.parameters.first(), Some((Source::Grid, _)));
        inputs.extend(cooperative.then(|| quote!(__workspace: *mut u8)));
        let signature = serde_json::json!(self.signature());
        let rest = format!(
            r#"","signature":{signature},"cooperative":{cooperative},"max_team_size":{NUMBER}{members}}}"#
        );
        quote! {
            // The host type-checks all this too, but exports and keeps none of it.
            #[allow(dead_code, unused_parens, unused_unsafe, clippy::unnecessary_cast)]
            const _: () = {
                #[cfg_attr(#on_gpu, unsafe(export_name = #path))]
                unsafe extern "C" fn __entry(#(#inputs),*) {
                    let __launch = ::gridrt::entry::Launch;
                    // SAFETY: each thread starts here once, with the arguments of the launch.
                    unsafe { #name(#(#arguments),*) }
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
