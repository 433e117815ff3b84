//! Arrays whose element type is known only at run time.

use std::io::{self, Write};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use half::{bf16, f16};
use upsweep::Element;
use upsweep::runtime::memory::{allocate, collect, reserve};

macro_rules! dtypes {
    ($($variant:ident, $type:ident, $name:literal, $alias:literal, $code:literal;)*) => {
        /// An element type.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
        pub enum Dtype {
            Bool,
            $(#[value(alias = $alias)] $variant,)*
            #[value(alias = "float16")]
            F16,
            // NumPy has no such type, so it is widened to `F32` as it is read.
            #[value(alias = "bfloat16")]
            Bf16,
        }

        /// Elements in C order. Those of `Bool` are 0 or 1, and those of `F16` are widened, which is exact.
        #[derive(Debug)]
        pub enum Data {
            Bool(Vec<u8>),
            F16(Vec<f32>),
            $($variant(Vec<$type>),)*
        }

        impl Dtype {
            /// NumPy's kind and size, such as `u4`.
            pub fn code(self) -> &'static str {
                match self {
                    Self::Bool => "b1",
                    Self::F16 => "f2",
                    Self::Bf16 => "f4",
                    $(Self::$variant => $code,)*
                }
            }

            pub fn name(self) -> &'static str {
                match self {
                    Self::Bool => "bool",
                    Self::F16 => "f16",
                    Self::Bf16 => "bf16",
                    $(Self::$variant => $name,)*
                }
            }

            /// The bytes of an element in a file.
            pub fn size(self) -> usize {
                match self {
                    Self::Bool => 1,
                    Self::F16 | Self::Bf16 => 2,
                    $(Self::$variant => size_of::<$type>(),)*
                }
            }
        }

        impl Data {
            /// `len` elements, whose bytes `fill` gives as a file of this machine's byte order has them.
            pub fn filled(dtype: Dtype, len: usize, fill: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<Self> {
                let zeros = match dtype {
                    Dtype::Bool => allocate(len).map(Self::U8),
                    Dtype::F16 | Dtype::Bf16 => allocate(len).map(Self::U16),
                    $(Dtype::$variant => allocate(len).map(Self::$variant),)*
                };
                let mut data =
                    zeros.ok().with_context(|| format!("out of memory for {len} elements of {}", dtype.name()))?;
                fill(data.bytes_mut())?;
                Ok(match data {
                    Self::U16(bits) if dtype == Dtype::F16 => {
                        Self::F16(mapped(&bits, |bits| f16::from_bits(bits).to_f32())?)
                    }
                    Self::U16(bits) if dtype == Dtype::Bf16 => {
                        Self::F32(mapped(&bits, |bits| bf16::from_bits(bits).to_f32())?)
                    }
                    other => other.like(dtype),
                })
            }

            /// The nearest elements to these floats, up to `highest`. NaN becomes 0 in an integer.
            #[allow(clippy::unnecessary_cast, reason = "only for one of the types")]
            pub fn rounded(dtype: Dtype, floats: &[f32], highest: f32) -> Result<Self> {
                let is_float = dtype.code().starts_with('f');
                // Adding and taking off 1.5 × 2^52 rounds, in a form that every CPU's vectors have.
                let rounder = if is_float { 0.0 } else { (3_u64 << 51) as f64 };
                let nearest = |float: f32| f64::from(if float > highest { highest } else { float }) + rounder - rounder;
                Ok(match dtype {
                    Dtype::Bool => Self::Bool(mapped(floats, |float| u8::from(float > 0.5))?),
                    Dtype::F16 => Self::F16(mapped(floats, |float| float)?),
                    Dtype::Bf16 => Self::F32(mapped(floats, |float| float)?),
                    $(Dtype::$variant => Self::$variant(mapped(floats, |float| nearest(float) as $type)?),)*
                })
            }

            pub fn dtype(&self) -> Dtype {
                match self {
                    Self::Bool(_) => Dtype::Bool,
                    Self::F16(_) => Dtype::F16,
                    $(Self::$variant(_) => Dtype::$variant,)*
                }
            }
        }

        $(impl From<Vec<$type>> for Data {
            fn from(elements: Vec<$type>) -> Self {
                Self::$variant(elements)
            }
        })*
    };
}

dtypes! {
    U8, u8, "u8", "uint8", "u1";
    I8, i8, "i8", "int8", "i1";
    U16, u16, "u16", "uint16", "u2";
    I16, i16, "i16", "int16", "i2";
    U32, u32, "u32", "uint32", "u4";
    I32, i32, "i32", "int32", "i4";
    U64, u64, "u64", "uint64", "u8";
    I64, i64, "i64", "int64", "i8";
    F32, f32, "f32", "float32", "f4";
    F64, f64, "f64", "float64", "f8";
}

/// Evaluates `$body` with `$elements` bound to the typed vector in a [`Data`].
macro_rules! typed {
    ($data:expr, $elements:ident => $body:expr) => {{
        use $crate::array::Data;
        match $data {
            Data::Bool($elements) | Data::U8($elements) => $body,
            Data::I8($elements) => $body,
            Data::U16($elements) => $body,
            Data::I16($elements) => $body,
            Data::U32($elements) => $body,
            Data::I32($elements) => $body,
            Data::U64($elements) => $body,
            Data::I64($elements) => $body,
            Data::F16($elements) | Data::F32($elements) => $body,
            Data::F64($elements) => $body,
        }
    }};
}
pub(crate) use typed;

/// Each element through `change`. Unlike `collect`, it does not abort when memory runs out.
pub fn mapped<T: Copy, R>(elements: &[T], change: impl Fn(T) -> R) -> Result<Vec<R>> {
    Ok(collect(elements.iter().map(|&element| change(element)))?)
}

impl Data {
    /// Indices or lengths, as the `int64` that NumPy gives and takes.
    pub fn from_indices(indices: Vec<usize>) -> Self {
        Self::I64(indices.into_iter().map(|index| index as i64).collect())
    }

    pub fn len(&self) -> usize {
        typed!(self, elements => elements.len())
    }

    pub fn bytes(&self) -> &[u8] {
        typed!(self, elements => bytemuck::cast_slice(elements))
    }

    /// Writes the elements in this machine's byte order.
    pub fn write(&self, file: &mut impl Write) -> io::Result<()> {
        let Self::F16(wide) = self else { return file.write_all(self.bytes()) };
        wide.chunks(1 << 16).try_for_each(|part| {
            let narrow: Vec<_> =
                part.iter().map(|&wide| f16::from_f32(wide).to_ne_bytes()).collect();
            file.write_all(narrow.as_flattened())
        })
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        typed!(self, elements => bytemuck::cast_slice_mut(elements))
    }

    /// Labels bytes as `Bool`, in which anything but 0 is 1, or floats as `F16`, if that is what `dtype` is.
    pub fn like(self, dtype: Dtype) -> Self {
        match self {
            Self::Bool(bytes) | Self::U8(bytes) if dtype == Dtype::Bool => {
                Self::Bool(bytes.into_iter().map(|byte| byte.min(1)).collect())
            }
            Self::F32(floats) if dtype == Dtype::F16 => Self::F16(floats),
            other => other,
        }
    }

    pub fn nonzero(&self) -> Result<Vec<bool>> {
        fn of<T: Element + Default>(elements: &[T]) -> Result<Vec<bool>> {
            mapped(elements, |element| element != T::default())
        }
        typed!(self, elements => of(elements))
    }

    /// The count, the type, and the first and last few elements.
    pub fn summary(&self) -> String {
        const SHOWN: usize = 8;
        let len = self.len();
        let show = |index: usize| typed!(self, elements => format!("{:?}", elements[index]));
        let shown: Vec<_> = if len <= 2 * SHOWN {
            (0..len).map(show).collect()
        } else {
            let (head, tail) = ((0..SHOWN).map(show), (len - SHOWN..len).map(show));
            head.chain(["…".to_owned()]).chain(tail).collect()
        };
        format!("{len} × {}: [{}]", self.dtype().name(), shown.join(", "))
    }
}

#[derive(Debug)]
pub struct Array {
    pub data: Data,
    pub shape: Vec<usize>,
}

impl Array {
    /// Keeps the result for a page in `all`: by itself, or if it `stacks`, along a new first axis.
    pub fn collect(all: &mut Option<Self>, mut page: Self, stacks: bool) -> Result<()> {
        if let Some(all) = all {
            return all.push(&page);
        }
        if stacks {
            page.shape.insert(0, 1);
        }
        *all = Some(page);
        Ok(())
    }

    /// Adds `page` at the end of the first axis.
    fn push(&mut self, page: &Self) -> Result<()> {
        let (own, other) = (self.data.dtype(), page.data.dtype());
        ensure!(
            self.shape[1..] == page.shape && own == other,
            "page {} is {:?} of {}, and the first {:?} of {}: choose one with --pages N",
            self.shape[0],
            page.shape,
            other.name(),
            &self.shape[1..],
            own.name()
        );
        typed!(&mut self.data, elements => {
            reserve(elements, page.data.len())?;
            elements.extend_from_slice(bytemuck::cast_slice(page.data.bytes()));
        });
        self.shape[0] += 1;
        Ok(())
    }

    /// The array whose first element is `data[start]`, and whose axes have these lengths and strides.
    pub fn gathered(data: &Data, start: usize, axes: &[(usize, isize)]) -> Result<Self> {
        fn gather<T: Copy>(from: &[T], start: usize, axes: &[(usize, isize)]) -> Result<Vec<T>> {
            let mut axes: Vec<_> =
                axes.iter().filter(|axis| axis.0 > 1).map(|&axis| (axis, 0)).collect();
            let (mut to, mut at) = (mapped(from, |element| element)?, start as isize);
            for element in &mut to {
                *element = from[at as usize];
                for ((side, stride), index) in axes.iter_mut().rev() {
                    (*index, at) = (*index + 1, at + *stride);
                    if index < side {
                        break;
                    }
                    (*index, at) = (0, at - *side as isize * *stride);
                }
            }
            Ok(to)
        }
        let gathered = typed!(data, elements => Data::from(gather(elements, start, axes)?));
        Ok(Self {
            data: gathered.like(data.dtype()),
            shape: axes.iter().map(|axis| axis.0).collect(),
        })
    }

    /// A picture of height × width × channels, turned and mirrored as this orientation of TIFF and Exif says.
    pub fn oriented(self, orientation: u16) -> Result<Self> {
        let (&[height, width, channels], 2..=8) = (&self.shape[..], orientation) else {
            return Ok(self);
        };
        let (mut axes, mut start) =
            ([(height, (width * channels) as isize), (width, channels as isize), (channels, 1)], 0);
        let is_reversed =
            [matches!(orientation, 3 | 4 | 6 | 7), matches!(orientation, 2 | 3 | 7 | 8)];
        for ((side, stride), _) in axes.iter_mut().zip(is_reversed).filter(|axis| axis.1) {
            start += side.saturating_sub(1) * *stride as usize;
            *stride = -*stride;
        }
        if orientation >= 5 {
            axes.swap(0, 1);
        }
        Self::gathered(&self.data, start, &axes)
    }
}

impl From<Data> for Array {
    fn from(data: Data) -> Self {
        Self { shape: vec![data.len()], data }
    }
}

impl From<upsweep_image::Surface> for Array {
    fn from(surface: upsweep_image::Surface) -> Self {
        Self { shape: vec![surface.height, surface.width], data: surface.values.into() }
    }
}
