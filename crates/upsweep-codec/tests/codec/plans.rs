//! Frames that are on the GPU, in the caller's encoder.

use upsweep::wgpu::CommandEncoder;
use upsweep_codec::{
    Decode, Device, Encode, Encoder, Format, Gpu, Layout, Preset, Rate, Result, Slice, Stream,
};

use crate::harness::{GPUS, decode};
use crate::pictures::{noise, patchwork};

pub fn submit(gpu: &Gpu, record: impl FnOnce(&mut CommandEncoder) -> Result<()>) -> Result<()> {
    upsweep_gpu::submission::submit_whole(gpu, record)
}

#[test]
fn plans_recorded_twice_on_odd_slices_leave_their_neighbours_alone() {
    for format in
        [Format::new(45, 37, Layout::Yuv420), Format::new(45, 37, Layout::Yuv422).with_depth(10)]
    {
        let (stream, len) = (
            Stream::new(format, Preset::Fast).unwrap().with_tiles_per_packet(4).unwrap(),
            format.frame_len(),
        );
        let (frames, rates) =
            ([patchwork(format), noise(format)], [Rate::MaxBytes(400), Rate::Lossless]);
        let mut on_cpu = Encoder::new(&Device::cpu(), &stream);
        let expected = [0, 1].map(|at| on_cpu.encode(&frames[at], rates[at]).unwrap());
        for gpu in GPUS.iter() {
            let (encode, decode_plan) = (
                Encode::builder(&stream).build(gpu).unwrap(),
                Decode::builder(&stream).build(gpu).unwrap(),
            );
            let given =
                gpu.upload(&[&[9; 3], frames[0].bytes(), frames[1].bytes()].concat()).unwrap();
            let coded = gpu.upload(&vec![u32::MAX; 101 + stream.max_coded_len() / 4]).unwrap();
            let (back, words, lost) = (
                gpu.upload(&vec![9_u8; 2 * len + 12]).unwrap(),
                gpu.upload(&[7_u32; 4]).unwrap(),
                gpu.upload(&[7_u32; 8]).unwrap(),
            );
            let rooms = [Slice::new(&coded).range(1..101), Slice::new(&coded).range(101..)];
            submit(gpu, |encoder| {
                for at in 0..2 {
                    encode.record(
                        encoder,
                        Slice::new(&given).range(3 + at * len..),
                        rates[at],
                        at as u32,
                        rooms[at],
                        Slice::new(&words).at(1 + at),
                    )?;
                }
                (0..2).try_for_each(|at| {
                    decode_plan.record(
                        encoder,
                        rooms[at],
                        Slice::new(&back).range(7 + at * len..),
                        Slice::new(&lost).range(1 + 3 * at..),
                    )
                })
            })
            .unwrap();

            let lengths = expected.each_ref().map(|coded| coded.len() as u32 / 4);
            assert_eq!(gpu.download::<u32>(&words).unwrap(), [7, lengths[0], lengths[1], 7]);
            assert_eq!(gpu.download::<u32>(&lost).unwrap(), [7, 0, 0, 0, 0, 0, 0, 7]);
            let coded = gpu.download::<u8>(&coded).unwrap();
            assert!(
                coded.starts_with(
                    &[
                        &[0xff; 4],
                        &expected[0][..],
                        &vec![0xff; 400 - expected[0].len()],
                        &expected[1],
                        &[0xff; 4]
                    ]
                    .concat()
                )
            );
            assert!(
                gpu.download::<u8>(&back).unwrap().starts_with(
                    &[&[9; 7], decode(&stream, &expected[0]).bytes(), frames[1].bytes(), &[9; 5]]
                        .concat()
                )
            );
        }
    }
}

#[test]
fn slices_that_cannot_serve_are_refused_by_name() {
    let (gpu, stream) =
        (&GPUS[0], Stream::new(Format::new(16, 16, Layout::Yuv420), Preset::Fast).unwrap());
    let (encode, decode) = (
        Encode::builder(&stream).build(gpu).unwrap(),
        Decode::builder(&stream).build(gpu).unwrap(),
    );
    let [frame, short, words, empty] =
        [384, 380, 4, 0].map(|len| gpu.upload(&vec![0_u8; len]).unwrap());
    let refusal = |record: &dyn Fn(&mut CommandEncoder) -> Result<()>| {
        submit(gpu, record).unwrap_err().to_string()
    };
    let cap = Rate::MaxBytes(100);
    assert!(
        refusal(&|encoder| encode.record(encoder, &short, cap, 0, &frame, &words))
            .contains("`frame` has 380")
    );
    assert!(
        refusal(&|encoder| encode.record(encoder, &frame, Rate::default(), 0, &short, &words))
            .contains("`output` has 95")
    );
    assert!(
        refusal(&|encoder| encode.record(encoder, &frame, cap, 0, &frame, &words))
            .contains("`output` overlaps `frame`")
    );
    assert!(
        refusal(&|encoder| decode.record(encoder, &short, &frame, &empty)).contains("`lost` has 0")
    );
    submit(gpu, |encoder| decode.record(encoder, &empty, &frame, &words)).unwrap();
    assert_eq!(gpu.download::<u32>(&words).unwrap(), [1]);
}
