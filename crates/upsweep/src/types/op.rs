use crate::types::element::{Kind, Ordered, Scalar};

/// How a reduction or a scan combines elements.
///
/// For `Min` and `Max`, the first NaN wins over every number, and the first of equal elements (such
/// as −0 and +0) wins over the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Op {
    /// Addition. Integers wrap.
    #[default]
    Sum,
    /// The smallest.
    Min,
    /// The largest.
    Max,
}

impl Op {
    /// The result for no elements.
    #[inline(always)]
    pub(crate) fn identity<T: Ordered>(self) -> T {
        match self {
            Self::Sum => T::zeroed(),
            Self::Min => T::HIGHEST,
            Self::Max => T::LOWEST,
        }
    }

    #[inline(always)]
    pub(crate) fn combine<T: Scalar>(self, earlier: T, later: T) -> T {
        match self {
            Self::Sum => earlier.plus(later),
            _ if self.rank(later) < self.rank(earlier) => later,
            _ => earlier,
        }
    }

    /// For `Min` and `Max`: the lower the rank, the better the element. NaN's is 0.
    #[inline(always)]
    pub(crate) fn rank<T: Scalar>(self, element: T) -> T::Bits {
        let key = element.order_key();
        match self {
            Self::Max => !key,
            _ => key.plus(T::Bits::from_raw((T::KIND == Kind::Float).into())),
        }
    }
}
