//! The three kernels that encode blocks of numbers.

use upsweep_gpu::plan::{Groups, Player, Shape, Span, Steps};
use upsweep_gpu::same_constants;
use upsweep_gpu::shaders::util::input_bytes;

use super::{BLOCK_LEN, SHAPE};
use crate::Result;
use crate::compress::numbers::dictionary::DICTIONARY_LEN;
use crate::compress::numbers::predictor::MOST_ORDERS;
use crate::compress::numbers::{Layout, NumberType, choose, section};
use crate::runtime::kernels::program;
use crate::shaders::numbers::{
    areas, choose_model, encode_sections, estimate, keys, mapping, model, number, residuals,
    sample, section as tokens,
};

same_constants!(keys: TYPES = NumberType::ALL.len(), SIGNED_TYPES = NumberType::I8, FLOATS = NumberType::Bf16);
same_constants!(mapping: DICTIONARY_LEN = DICTIONARY_LEN);
same_constants!(model: MOST_ALONG = MOST_ORDERS[0], MOST_ACROSS = MOST_ORDERS[1]);
same_constants!(estimate: ESCAPE_COST = choose::ESCAPE_COST);
same_constants!(sample: SAMPLES = choose::SAMPLES, PROBES = choose::PROBES);
same_constants!(tokens: ESCAPE = section::ESCAPE, COMMON = section::COMMON, CHUNK_BITS = section::CHUNK_BITS);
same_constants!(tokens: MOST_STREAMS = section::MOST_STREAMS, MOST_WEIGHT = section::MOST_WEIGHT);

/// The words of the staging area of a block of `len` bytes, as `areas.wesl` lays it out.
pub(super) fn staging_words(number_type: NumberType, len: usize) -> usize {
    let spans = len.div_ceil(256);
    let section =
        spans * if number_type.size() >= 4 { 96 } else { 128 } + areas::STREAM_SLACK as usize;
    let dictionary = (256 * spans).min(2 * DICTIONARY_LEN);
    areas::DICTIONARY_START as usize + dictionary + 2 * section + 64 * spans
}

#[derive(Debug)]
pub(super) struct NumberEncoding {
    layout: Layout,
    choose: choose_model::Kernel,
    residuals: residuals::Kernel,
    sections: encode_sections::Kernel,
}

impl NumberEncoding {
    pub fn new(gpu: &dyn Player, layout: Layout) -> Result<Self> {
        let width = 8 * layout.number_type.size() as u32;
        let has_scales = layout.number_type.is_float() && width >= 32;
        let program = |shape| {
            program(gpu, shape)
                .with(input_bytes::Constants { item_bytes: 1 })
                .with(number::Constants { cell_words: width.div_ceil(32) })
                .with(areas::Constants { width })
        };
        let mapping = |shape| program(shape).with(mapping::Constants { has_scales });
        // Each term of a residual has a fixed cost for each tile, so tiles are twice as long where their sums fit in registers.
        let items = if matches!(width, 16 | 32) { 2 * SHAPE.items } else { SHAPE.items };
        Ok(Self {
            layout,
            choose: mapping(SHAPE).compile()?,
            residuals: mapping(Shape { items, ..SHAPE }).rolled_for_fxc().compile()?,
            sections: program(SHAPE).compile()?,
        })
    }

    /// A job that is better coded as bytes is left as it was.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        groups: Groups<'a>,
        [jobs, input, sizes, coded]: [Span<'a>; 4],
    ) {
        let number_type = self.layout.code().into();
        let [left, above] = self.layout.strides(BLOCK_LEN).map(|stride| stride as u32);
        steps.dispatch(
            &self.choose,
            groups,
            choose_model::Args { jobs, input, coded, number_type, left, above },
        );
        steps.dispatch(
            &self.residuals,
            groups,
            residuals::Args { jobs, input, coded, number_type },
        );
        steps.dispatch(&self.sections, groups, encode_sections::Args { jobs, sizes, coded });
    }
}
