//! From R's values to typed arguments.
//!
//! Nothing has a default: an unknown word, an unknown key and a missing key are all refused. The R
//! side checks what users pass, so a refusal here is a bug in the package.

use std::borrow::Cow;
use std::sync::Arc;

use cantons_core::Block;
use faer::MatRef;

use crate::value::{Kept, Value};

/// What was wrong, after the keys that lead to it.
pub type Parsed<T> = Result<T, String>;

pub trait Parse<'a>: Sized {
    fn parse(value: &'a Value<'a>) -> Parsed<Self>;
}

/// The entries of a named list that have not been taken yet.
pub struct Fields<'a>(Vec<&'a (&'a str, Value<'a>)>);

impl<'a> Fields<'a> {
    pub fn of(value: &'a Value<'a>) -> Parsed<Self> {
        let Value::List(items) = value else { return expected("a named list") };
        Ok(Self(items.iter().collect()))
    }

    pub fn take<T: Parse<'a>>(&mut self, key: &str) -> Parsed<T> {
        let place = self.0.iter().position(|item| item.0 == key);
        let place = place.ok_or_else(|| format!("the key {key} is missing"))?;
        T::parse(&self.0.swap_remove(place).1).map_err(|problem| format!("{key}: {problem}"))
    }

    pub fn finish<T>(self, parsed: T) -> Parsed<T> {
        self.0.first().map_or(Ok(parsed), |item| Err(format!("the key {} is unknown", item.0)))
    }
}

pub fn expected<T>(what: &str) -> Parsed<T> {
    Err(format!("expected {what}"))
}

pub fn unknown_word<T>(word: &str) -> Parsed<T> {
    Err(format!("the word {word} is unknown"))
}

/// A struct that is parsed from a list with exactly its fields.
macro_rules! record {
    ($(#[$meta:meta])* $name:ident $(<$life:lifetime>)? {
        $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)?
    }) => {
        $(#[$meta])*
        pub struct $name$(<$life>)? { $($(#[$field_meta])* pub $field: $type),* }

        impl<'a> $crate::parse::Parse<'a> for $name$(<$life>)? {
            fn parse(value: &'a $crate::value::Value<'a>) -> $crate::parse::Parsed<Self> {
                let mut fields = $crate::parse::Fields::of(value)?;
                let parsed = Self { $($field: fields.take(stringify!($field))?),* };
                fields.finish(parsed)
            }
        }
    };
}

/// An enum that is parsed from a list whose `kind` names a variant, beside that variant's fields.
macro_rules! kinds {
    ($(#[$meta:meta])* $name:ident $(<$life:lifetime>)? {
        $($word:literal => $variant:ident { $($field:ident: $type:ty),* $(,)? }),* $(,)?
    }) => {
        $(#[$meta])*
        pub enum $name$(<$life>)? { $($variant { $($field: $type),* }),* }

        impl<'a> $crate::parse::Parse<'a> for $name$(<$life>)? {
            fn parse(value: &'a $crate::value::Value<'a>) -> $crate::parse::Parsed<Self> {
                let mut fields = $crate::parse::Fields::of(value)?;
                let parsed = match fields.take("kind")? {
                    $($word => Self::$variant { $($field: fields.take(stringify!($field))?),* },)*
                    word => return $crate::parse::unknown_word(word),
                };
                fields.finish(parsed)
            }
        }
    };
}

/// An enum that is parsed from one word.
macro_rules! words {
    ($(#[$meta:meta])* $name:ident { $($word:literal => $variant:ident),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy)]
        pub enum $name { $($variant),* }

        impl<'a> $crate::parse::Parse<'a> for $name {
            fn parse(value: &'a $crate::value::Value<'a>) -> $crate::parse::Parsed<Self> {
                match $crate::parse::Parse::parse(value)? {
                    $($word => Ok(Self::$variant),)*
                    word => $crate::parse::unknown_word(word),
                }
            }
        }
    };
}

pub(crate) use {kinds, record, words};

/// R's indices or a factor's codes.
#[derive(Clone, Copy)]
pub struct Indices<'a>(&'a [i32]);

impl<'a> Indices<'a> {
    /// Counted from zero, with `None` for NA.
    pub fn iter(self) -> impl Iterator<Item = Option<usize>> + 'a {
        self.0.iter().map(|&index| (index > 0).then(|| index as usize - 1))
    }

    /// Counted from zero, without the NAs.
    pub fn places(self) -> Vec<usize> {
        self.iter().flatten().collect()
    }

    /// Counted from zero. NA becomes the largest value.
    pub fn labels(self) -> Vec<u32> {
        self.iter().map(|index| index.map_or(u32::MAX, |index| index as u32)).collect()
    }
}

macro_rules! plain {
    ($($type:ty, $what:literal: $($pattern:pat $(if $guard:expr)? => $parsed:expr),*;)*) => {$(
        impl<'a> Parse<'a> for $type {
            fn parse(value: &'a Value<'a>) -> Parsed<Self> {
                match *value {
                    $($pattern $(if $guard)? => Ok($parsed),)*
                    _ => expected($what),
                }
            }
        }
    )*};
}

plain! {
    &'a str, "a string": Value::Text(text) => text;
    &'a [f64], "doubles": Value::Real { values, .. } => values;
    &'a [i32], "integers": Value::Integer(values) => values;
    Indices<'a>, "indices": Value::Integer(values) => Indices(values);
    bool, "TRUE or FALSE": Value::Integer(&[flag @ (0 | 1)]) => flag == 1;
    f64, "a number":
        Value::Real { values: &[number], .. } if !number.is_nan() => number,
        Value::Integer(&[number]) if number != i32::MIN => number.into();
    usize, "a count":
        Value::Real { values: &[count], .. } if count >= 0.0 && count.fract() == 0.0 => count as usize,
        Value::Integer(&[count]) if count >= 0 => count as usize;
    MatRef<'a, f64>, "a matrix of doubles": Value::Real { values, rows } =>
        MatRef::from_column_major_slice(values, rows, values.len() / rows.max(1));
}

impl<'a> Parse<'a> for Block {
    fn parse(value: &'a Value<'a>) -> Parsed<Self> {
        Cow::parse(value).map(Cow::into_owned)
    }
}

impl<'a> Parse<'a> for Cow<'a, Block> {
    fn parse(value: &'a Value<'a>) -> Parsed<Self> {
        match value {
            Value::Kept(Kept::Block(block)) => Ok(Cow::Borrowed(block)),
            value => Parse::parse(value).map(Block::from_mat).map(Cow::Owned),
        }
    }
}

impl<'a> Parse<'a> for Arc<Block> {
    fn parse(value: &'a Value<'a>) -> Parsed<Self> {
        match value {
            Value::Kept(Kept::Block(block)) => Ok(Arc::clone(block)),
            value => Block::parse(value).map(Arc::new),
        }
    }
}

impl<'a, T: Parse<'a>> Parse<'a> for Option<T> {
    fn parse(value: &'a Value<'a>) -> Parsed<Self> {
        match value {
            Value::Null => Ok(None),
            value => T::parse(value).map(Some),
        }
    }
}

impl<'a, T: Parse<'a>> Parse<'a> for Vec<T> {
    fn parse(value: &'a Value<'a>) -> Parsed<Self> {
        let Value::List(items) = value else { return expected("a list") };
        items.iter().map(|item| T::parse(&item.1)).collect()
    }
}
