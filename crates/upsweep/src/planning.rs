//! The planning of the primitives, for a player other than wgpu's. None of it is stable.

pub use crate::compress::container::kernels::{Codings, FileDecoding, Report};
pub use crate::primitives::generic_scan::kernels::{
    Arguments as ScanArguments, Bounds, ByWidth, GenericScan, Heads,
};
pub use crate::primitives::generic_scan::word_operator::WordOperator;
pub use crate::primitives::histogram::stages::{
    Kernels as HistogramKernels, Outputs as HistogramOutputs, Settings as HistogramSettings,
};
pub use crate::primitives::reduce::kernels::{Goal, ReduceKernels};
pub use crate::primitives::scan::kernels::ScanKernels;
pub use crate::primitives::segments::kernels::Segments;
pub use crate::primitives::select::indirect_kernel::{Indirect, IndirectKernel};
pub use crate::primitives::select::kernels::{
    Arguments as SelectArguments, Partition, SelectKernels,
};
pub use crate::primitives::select::predicate::Test;
pub use crate::primitives::sort::by_key_kernels::SortByKernels;
pub use crate::primitives::sort::kernels::{Arguments as SortArguments, SortKernels};
pub use crate::primitives::sort::segmented::kernels::SegmentedSortKernels;
pub use crate::primitives::top::check_rows;
pub use crate::primitives::top::kernels::TopKernels;
pub use crate::runtime::checks::{Count, check_disjoint, checked_capacity_of, cut, resolve_spans};
pub use crate::runtime::kernels::Keys;
pub use crate::types::custom::{Code, Source};
pub use crate::types::element::Kind;
pub use crate::types::halves::Half;
