//! The steps that let a long sort end after two sweeps. `buckets.wesl` describes the method.

use std::hash::{BuildHasher, RandomState};

use upsweep_gpu::plan::{Length, Player, Scratch, Shape, Span, Steps};

use super::kernels::{is_unchecked, tile_program, tile_shape};
use crate::Result;
use crate::runtime::kernels::{Keys, payload, program};
use crate::shaders::sort::{buckets, choose_buckets, sort_buckets, split_buckets};

#[derive(Debug)]
pub(super) struct BucketKernels {
    shape: Shape,
    min_len: usize,
    is_forced: bool,
    choose: choose_buckets::Kernel,
    split: split_buckets::Kernel,
    sort: sort_buckets::Kernel,
    state: Scratch,
}

impl BucketKernels {
    /// It is `None` for a sort that gains nothing from buckets.
    pub fn new(
        gpu: &dyn Player,
        keys: Keys,
        payload_words: usize,
        capacity: usize,
    ) -> Result<Option<Self>> {
        let tuning = gpu.tuning();
        if gpu.tuned_for(capacity) <= tuning.bucket_len as usize
            || keys.order.bits < tuning.bucket_bits
        {
            return Ok(None);
        }
        let (shape, uses_buckets) =
            (tile_shape(tuning.tile_sort, keys), buckets::Constants { buckets: true });
        let sample = tile_shape(tuning.single_tile, keys);
        let choose = tile_program(gpu, sample, keys).with(uses_buckets.clone());
        let sort =
            tile_program(gpu, shape, keys).with(uses_buckets.clone()).with(payload(payload_words));
        // SAFETY: its indices are slots of a tile, which come from counting that tile's own keys, or lie within a share
        // of the clamped length.
        let sort = if is_unchecked(gpu) { unsafe { sort.without_bounds_checks() } } else { sort };
        let split = program(gpu, tuning.utility).with(keys.constants()).with(uses_buckets);

        // Whoever knew which keys are sampled could hide one huge bucket from the sample.
        let mut state = [0; buckets::SHARES as usize];
        state[buckets::SEED as usize] = RandomState::new().hash_one(()) as u32;
        let state = [&state[..], &vec![0; shape.groups as usize + 1]].concat();
        Ok(Some(Self {
            shape,
            min_len: sample.tile().max(tuning.bucket_len as usize),
            is_forced: tuning.forces_buckets,
            choose: choose.compile()?,
            split: split.compile()?,
            sort: sort.compile()?,
            state: Scratch::with_words(gpu, "buckets", &state)?,
        }))
    }

    /// What the sweeps bind as `bucket_state`.
    pub fn state(&self) -> Span<'_> {
        self.state.span()
    }

    /// Decides whether these keys are sorted by buckets. It returns a length that is 0 if they are.
    pub fn add_choice<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        keys: Span<'a>,
        length: Length<'a>,
    ) -> Length<'a> {
        let args = choose_buckets::Args {
            keys,
            bucket_state: self.state(),
            length,
            max_bucket: self.shape.tile() as u32,
            min_len: self.min_len as u32,
            is_forced: self.is_forced.into(),
        };
        steps.dispatch(&self.choose, 1, args);
        Length {
            on_gpu: Some(self.state().skip(buckets::UNBUCKETED_LEN as usize).take(1)),
            ..length
        }
    }

    /// Sorts within the buckets, if the sweeps went by those.
    pub fn add_finish<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        [sorted_keys, sorted_values]: [Span<'a>; 2],
        [spare_keys, spare_values]: [Span<'a>; 2],
        bound: usize,
    ) {
        if bound < self.min_len {
            return;
        }
        let (bucket_state, tile) = (self.state(), self.shape.tile());
        let shares = bound.div_ceil(tile).min(self.shape.groups as usize);
        let args = split_buckets::Args { keys: sorted_keys, bucket_state, min_share: tile as u32 };
        steps.dispatch(&self.split, shares, args);
        let args = sort_buckets::Args {
            sorted_keys,
            sorted_values,
            spare_keys,
            spare_values,
            bucket_state,
        };
        steps.dispatch(&self.sort, shares, args);
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.state.bytes()
    }
}
