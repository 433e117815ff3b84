//! The options of a plan and the arguments of a recording, as JavaScript gives them. Each error names its field.

use std::cell::Cell;
use std::str::FromStr;

use serde_json::Value;
use upsweep::planning::{Count, cut};
use upsweep::{Error, Result};
use upsweep_gpu::plan::Span;

use crate::player::BufferNumber;

/// The fields of one object.
pub struct Fields(Vec<Field>);

struct Field {
    name: String,
    value: Content,
    is_used: Cell<bool>,
}

enum Content {
    /// Some bytes of a buffer. JavaScript has checked that the buffer has them.
    Binding(BufferNumber, std::ops::Range<u64>),
    Object(Fields),
    Plain(Value),
}

impl Content {
    fn of(value: Value) -> Self {
        let binding = || {
            let [number, start, end] = [0, 1, 2].map(|at| value.get("$binding")?.get(at)?.as_u64());
            Some(Self::Binding(BufferNumber::Caller(number?), start?..end?))
        };
        binding().unwrap_or_else(|| match value {
            Value::Object(fields) => {
                Self::Object(Fields(Vec::from_iter(fields.into_iter().map(|(name, value)| {
                    Field { name, value: Self::of(value), is_used: Cell::new(false) }
                }))))
            }
            value => Self::Plain(value),
        })
    }
}

pub(crate) fn missing(name: &'static str) -> Error {
    Error::invalid(name, "it is missing")
}

/// JSON has no infinities and no 64-bit integers, so those come as strings.
fn number_of<T: FromStr>(name: &'static str, kind: &str, value: &Value) -> Result<T> {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    text.parse().map_err(|_| Error::invalid(name, format!("it must be {kind}, not {text}")))
}

impl Fields {
    pub(crate) fn parse(json: &str) -> Result<Self> {
        match serde_json::from_str(json).map(Content::of) {
            Ok(Content::Object(fields)) => Ok(fields),
            _ => Err(Error::invalid("arguments", "they must be one object, with a field for each")),
        }
    }

    /// A field that nothing asked for is a mistake, such as a misspelt name.
    pub(crate) fn check_all_used(&self) -> Result<()> {
        self.0.iter().try_for_each(|Field { name, value, is_used }| match value {
            _ if !is_used.get() => {
                Err(Error::invalid("field", format!("`{name}` has no use here")))
            }
            Content::Object(inner) => inner.check_all_used(),
            _ => Ok(()),
        })
    }

    fn get(&self, name: &str) -> Option<&Content> {
        let field = self.0.iter().find(|field| field.name == name)?;
        field.is_used.set(true);
        Some(&field.value).filter(|value| !matches!(value, Content::Plain(Value::Null)))
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.iter().any(|field| field.name == name)
    }

    /// The field, if there is one, through `read`, which gives `None` for anything that is not `kind`.
    fn read<'a, T>(
        &'a self,
        name: &'static str,
        kind: &str,
        read: impl Fn(&'a Content) -> Option<T>,
    ) -> Result<Option<T>> {
        let fault = || Error::invalid(name, format!("it must be {kind}"));
        self.get(name).map(|content| read(content).ok_or_else(fault)).transpose()
    }

    fn plain<'a, T>(
        &'a self,
        name: &'static str,
        kind: &str,
        read: fn(&'a Value) -> Option<T>,
    ) -> Result<Option<T>> {
        self.read(
            name,
            kind,
            |content| if let Content::Plain(value) = content { read(value) } else { None },
        )
    }

    pub(crate) fn object(&self, name: &'static str) -> Result<Option<&Self>> {
        self.read(name, "an object", |content| {
            if let Content::Object(inner) = content { Some(inner) } else { None }
        })
    }

    pub(crate) fn flag(&self, name: &'static str) -> Result<bool> {
        Ok(self.plain(name, "true or false", Value::as_bool)?.unwrap_or(false))
    }

    pub(crate) fn text(&self, name: &'static str) -> Result<Option<&str>> {
        self.plain(name, "a string", Value::as_str)
    }

    /// The choice that a string names.
    pub(crate) fn choice<T: Copy>(
        &self,
        name: &'static str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>> {
        let Some(text) = self.text(name)? else { return Ok(None) };
        let found = choices.iter().find(|(own, _)| *own == text).map(|(_, choice)| Some(*choice));
        found.ok_or_else(|| {
            let known = Vec::from_iter(choices.iter().map(|(own, _)| *own)).join(", ");
            Error::invalid(name, format!("\"{text}\" is none of {known}"))
        })
    }

    /// `kind` says what a `T` is, for an error.
    pub(crate) fn number<T: FromStr>(&self, name: &'static str, kind: &str) -> Result<Option<T>> {
        self.plain(name, kind, Some)?.map(|value| number_of(name, kind, value)).transpose()
    }

    pub(crate) fn numbers<T: FromStr>(
        &self,
        name: &'static str,
        kind: &str,
    ) -> Result<Option<Vec<T>>> {
        let values = self.plain(name, "an array", Value::as_array)?;
        values
            .map(|values| values.iter().map(|value| number_of(name, kind, value)).collect())
            .transpose()
    }

    pub(crate) fn count(&self, name: &'static str) -> Result<Option<usize>> {
        self.number(name, "a whole number from 0 to 2^32 - 1")
    }

    pub(crate) fn needed_count(&self, name: &'static str) -> Result<usize> {
        self.count(name)?.ok_or_else(|| missing(name))
    }

    /// A binding as elements of so many bytes.
    pub(crate) fn optional_span(
        &self,
        name: &'static str,
        element: usize,
    ) -> Result<Option<Span<'_>>> {
        let binding =
            self.read(name, "a GPUBuffer or a GPUBufferBinding", |content| match content {
                Content::Binding(buffer, bytes) => Some((buffer, bytes)),
                _ => None,
            })?;
        let Some((buffer, bytes)) = binding else { return Ok(None) };
        // Kernels index a slice by its elements, or by words if those are larger, or by pairs of words for 64 bits.
        let (element, unit) =
            (element as u64, if element == 8 { 8 } else { element.min(4) as u64 });
        if !bytes.start.is_multiple_of(unit) {
            return Err(Error::invalid(
                name,
                format!("its offset of {} is not a multiple of {unit}", bytes.start),
            ));
        }
        let end = bytes.end - (bytes.end - bytes.start) % element;
        Ok(Some(Span::of(name, buffer, bytes.start..end, element)))
    }

    pub(crate) fn span(&self, name: &'static str, element: usize) -> Result<Span<'_>> {
        self.optional_span(name, element)?.ok_or_else(|| missing(name))
    }

    /// The first `needed` elements of a binding, which must have that many.
    pub(crate) fn sized(
        &self,
        name: &'static str,
        element: usize,
        needed: usize,
    ) -> Result<Span<'_>> {
        cut(self.span(name, element)?, needed)
    }

    /// The same for a binding that may be left out.
    pub(crate) fn optional_sized(
        &self,
        name: &'static str,
        element: usize,
        needed: usize,
    ) -> Result<Option<Span<'_>>> {
        self.optional_span(name, element)?.map(|span| cut(span, needed)).transpose()
    }

    /// A length, which is a number or a binding that holds one.
    pub(crate) fn length(&self, name: &'static str) -> Result<Count<'_>> {
        Ok(match self.get(name) {
            None => Count::All,
            Some(Content::Binding(..)) => Count::OnGpu(self.span(name, 4)?),
            Some(_) => Count::Exactly(self.needed_count(name)?),
        })
    }
}
