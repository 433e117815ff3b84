//! Element types, which JavaScript names by strings.

use upsweep::planning::{Half, Keys, Kind};
use upsweep::{Error, Result, SortKey, SortOptions};

use crate::fields::{Fields, missing};

/// Runs `$body` with `$T` as the Rust type that a [`Type`] names.
macro_rules! with_type {
    ($type:expr, $T:ident => $body:expr) => {
        $crate::numbers::with_type!($type, $T => $body; u8 i8 u16 i16 f16 bf16 u32 i32 f32 u64 i64 f64)
    };
    ($type:expr, $T:ident => $body:expr; $($name:ident)*) => {{
        use upsweep::{bf16, f16};
        match $type.name {
            $(stringify!($name) => {
                type $T = $name;
                $body
            })*
            _ => unreachable!("a `Type` has one of these names"),
        }
    }};
}
pub(crate) use with_type;

/// A type of number.
#[derive(Clone, Copy)]
pub(crate) struct Type {
    pub name: &'static str,
    pub kind: Kind,
    pub bytes: usize,
    pub half: Option<Half>,
}

impl Type {
    fn of<T: SortKey>() -> Self {
        Self { name: T::NAME, kind: T::KIND, bytes: size_of::<T>(), half: Half::of::<T>() }
    }

    /// The type that a field names, if there is such a field.
    pub fn optional(fields: &Fields, field: &'static str) -> Result<Option<Self>> {
        use upsweep::{bf16, f16};
        let all = [
            Self::of::<u8>,
            Self::of::<i8>,
            Self::of::<u16>,
            Self::of::<i16>,
            Self::of::<f16>,
            Self::of::<bf16>,
            Self::of::<u32>,
            Self::of::<i32>,
            Self::of::<f32>,
            Self::of::<u64>,
            Self::of::<i64>,
            Self::of::<f64>,
        ];
        fields.choice(field, &all.map(|of| (of().name, of())))
    }

    pub fn named(fields: &Fields, field: &'static str) -> Result<Self> {
        Self::optional(fields, field)?.ok_or_else(|| missing(field))
    }

    /// Its words, if it has whole ones.
    pub fn words(self, field: &'static str) -> Result<usize> {
        whole_words(field, self.bytes)
    }
}

pub(crate) fn whole_words(field: &'static str, bytes: usize) -> Result<usize> {
    if bytes == 0 || !bytes.is_multiple_of(4) {
        return Err(Error::invalid(
            field,
            format!("it has {bytes} bytes, and this plan takes 4, 8, 12 and so on"),
        ));
    }
    Ok(bytes / 4)
}

/// The words of an element that need not be a number. The field is a type's name, or a size in bytes.
pub(crate) fn item_words(fields: &Fields, field: &'static str) -> Result<Option<usize>> {
    let bytes = match fields.count(field) {
        Ok(bytes) => bytes,
        Err(_) => Type::optional(fields, field)?.map(|number| number.bytes),
    };
    bytes.map(|bytes| whole_words(field, bytes)).transpose()
}

/// The keys of a sort, from the options `key`, `descending` and `bits`.
pub(crate) fn keys(options: &Fields) -> Result<Keys> {
    let mut order = SortOptions::new();
    if options.flag("descending")? {
        order = order.descending();
    }
    match options.numbers("bits", "a whole number")?.as_deref() {
        None => {}
        Some(&[start, end]) => order = order.bits(start..end),
        Some(_) => return Err(Error::invalid("bits", "it must be a start and an end")),
    }
    with_type!(Type::named(options, "key")?, K => Keys::in_buffer::<K>(order))
}
