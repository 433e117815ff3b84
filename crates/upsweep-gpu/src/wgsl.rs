//! The WGSL that kernels share. [`crate::program::Program`] picks among these by device.

pub(crate) const ENTRY: &str = include_str!("wgsl/entry.wgsl");
pub(crate) const ENTRY_SUBGROUPS: &str = include_str!("wgsl/entry_subgroups.wgsl");
pub(crate) const NUMBER_THREADS: &str = include_str!("wgsl/number_threads.wgsl");
pub(crate) const PICK: &str = include_str!("wgsl/pick.wgsl");
pub(crate) const SHUFFLE_UP: &str = include_str!("wgsl/shuffle_up.wgsl");
pub(crate) const ROUNDED: &str = include_str!("wgsl/rounded.wgsl");
pub(crate) const LENGTH: &str = include_str!("wgsl/length.wgsl");
pub(crate) const SECOND_LENGTH: &str = include_str!("wgsl/second_length.wgsl");
pub(crate) const SCAN_IN_MEMORY: &str = include_str!("wgsl/scan_in_memory.wgsl");
pub(crate) const SCAN_SUBGROUPS: &str = include_str!("wgsl/scan_subgroups.wgsl");
pub(crate) const SCAN_NO_SUBGROUPS: &str = include_str!("wgsl/scan_no_subgroups.wgsl");
pub(crate) const SYNC_SUBGROUP: &str = include_str!("wgsl/sync_subgroup.wgsl");
pub(crate) const SYNC_WORKGROUP: &str = include_str!("wgsl/sync_workgroup.wgsl");
pub(crate) const CHAIN: &str = include_str!("wgsl/chain.wgsl");
pub(crate) const RESET_CHAIN: &str = include_str!("wgsl/reset_chain.wgsl");
pub(crate) const LOOK_BACK: &str = include_str!("wgsl/look_back.wgsl");
pub(crate) const QUADS: &str = include_str!("wgsl/quads.wgsl");
pub(crate) const QUADS_BY_WORD: &str = include_str!("wgsl/quads_by_word.wgsl");
pub(crate) const VOTES_IN_MEMORY: &str = include_str!("wgsl/votes_in_memory.wgsl");
pub(crate) const VOTES_SUBGROUPS: &str = include_str!("wgsl/votes_subgroups.wgsl");
pub(crate) const VOTES_NO_SUBGROUPS: &str = include_str!("wgsl/votes_no_subgroups.wgsl");
pub(crate) const WORDS_IN: &str = include_str!("wgsl/words_in.wgsl");
pub(crate) const BYTES_IN: &str = include_str!("wgsl/bytes_in.wgsl");
pub(crate) const BYTES_OUT: &str = include_str!("wgsl/bytes_out.wgsl");
pub(crate) const TILE: &str = include_str!("wgsl/tile.wgsl");

/// Gives the chosen items of a tile their slots among the chosen.
pub const COMPACT: &str = include_str!("wgsl/compact.wgsl");
