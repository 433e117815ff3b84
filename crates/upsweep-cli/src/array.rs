//! Arrays whose element type is known only at run time.

use clap::ValueEnum;
use upsweep::Element;

macro_rules! dtypes {
    ($($variant:ident, $type:ident, $name:literal, $alias:literal, $code:literal;)*) => {
        /// An element type.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
        pub enum Dtype {
            Bool,
            $(#[value(alias = $alias)] $variant,)*
        }

        /// Elements in C order. Those of `Bool` are 0 or 1.
        #[derive(Debug)]
        pub enum Data {
            Bool(Vec<u8>),
            $($variant(Vec<$type>),)*
        }

        impl Dtype {
            /// NumPy's kind and size, such as `u4`.
            pub fn code(self) -> &'static str {
                match self {
                    Self::Bool => "b1",
                    $(Self::$variant => $code,)*
                }
            }

            pub fn name(self) -> &'static str {
                match self {
                    Self::Bool => "bool",
                    $(Self::$variant => $name,)*
                }
            }

            pub fn size(self) -> usize {
                match self {
                    Self::Bool => 1,
                    $(Self::$variant => size_of::<$type>(),)*
                }
            }

            pub fn zeros(self, len: usize) -> Option<Data> {
                match self {
                    Self::Bool => bytemuck::try_zeroed_vec(len).map(Data::Bool).ok(),
                    $(Self::$variant => bytemuck::try_zeroed_vec(len).map(Data::$variant).ok(),)*
                }
            }
        }

        impl Data {
            pub fn dtype(&self) -> Dtype {
                match self {
                    Self::Bool(_) => Dtype::Bool,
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
            Data::F32($elements) => $body,
            Data::F64($elements) => $body,
        }
    }};
}
pub(crate) use typed;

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

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        typed!(self, elements => bytemuck::cast_slice_mut(elements))
    }

    /// Labels bytes as `Bool`, in which anything but 0 is 1, if that is what `dtype` is.
    pub fn like(self, dtype: Dtype) -> Self {
        match self {
            Self::Bool(bytes) | Self::U8(bytes) if dtype == Dtype::Bool => {
                Self::Bool(bytes.into_iter().map(|byte| byte.min(1)).collect())
            }
            other => other,
        }
    }

    pub fn nonzero(&self) -> Vec<bool> {
        fn of<T: Element + Default>(elements: &[T]) -> Vec<bool> {
            elements.iter().map(|&element| element != T::default()).collect()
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
