//! Sizes in up to three dimensions, as the attributes spell them.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Error, Expr, Result, parse_quote};

/// Three constant expressions: x, y and z.
pub struct Extent(pub [Expr; 3]);

impl Extent {
    /// A size in x alone.
    pub fn linear(x: Expr) -> Self {
        Self([x, parse_quote!(1), parse_quote!(1)])
    }

    /// Reads `x`, `(x, y)` or `(x, y, z)`.
    pub fn parse(value: Expr) -> Result<Self> {
        let Expr::Tuple(tuple) = value else {
            return Ok(Self::linear(value));
        };
        if !(1..=3).contains(&tuple.elems.len()) {
            return Err(Error::new_spanned(tuple, "give one to three dimensions"));
        }
        let mut sizes = tuple.elems.into_iter();
        Ok(Self(
            [(); 3].map(|()| sizes.next().unwrap_or_else(|| parse_quote!(1))),
        ))
    }

    /// Reads one extent, or several in square brackets.
    pub fn parse_list(value: Expr) -> Result<Vec<Self>> {
        match value {
            Expr::Array(list) if list.elems.is_empty() => {
                Err(Error::new_spanned(list, "give at least one size"))
            }
            Expr::Array(list) => list.elems.into_iter().map(Self::parse).collect(),
            single => Ok(vec![Self::parse(single)?]),
        }
    }
}

impl ToTokens for Extent {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let [x, y, z] = &self.0;
        tokens.extend(quote!([(#x) as u32, (#y) as u32, (#z) as u32]));
    }
}
