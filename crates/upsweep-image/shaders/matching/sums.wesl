// Picks the entries of the summed-area tables, from which any window's mean and variance come in four reads.
// Lewis, "Fast Normalized Cross-Correlation" (1995).

@if(NARROW_SUMS) @publish import package::matching::narrow_sums::{
    Value, combine, entry_of, has_breaks, identity, level_step, recentred, subtract,
};
@if(!NARROW_SUMS) @publish import package::matching::wide_sums::{
    Value, combine, entry_of, has_breaks, identity, level_step, recentred, subtract,
};

// Whether samples are bytes, and a window's sum of squares fits a word.
const NARROW_SUMS: bool = constants::NARROW_SUMS;
