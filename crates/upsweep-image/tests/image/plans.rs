//! The plans, recorded on slices that start anywhere.

use bytemuck::Pod;
use upsweep_image::wgpu::{Buffer, CommandEncoder};
use upsweep_image::*;

use crate::devices::GPUS;
use crate::pictures::{Owned, frame, noise, noisy_bytes};
use crate::refusals::refused;
use crate::register::scene;

const GUARD: u8 = 0xa5;

/// Elements in a buffer, between bytes that must stay as they are.
struct Guarded<T> {
    buffer: Buffer,
    range: std::ops::Range<usize>,
    element: std::marker::PhantomData<T>,
}

impl<T: Pod> Guarded<T> {
    fn new(gpu: &Gpu, before: usize, elements: &[T]) -> Self {
        let bytes =
            [&vec![GUARD; before * size_of::<T>()], bytemuck::cast_slice(elements), &[GUARD; 8]]
                .concat();
        Self {
            buffer: gpu.upload(&bytes).unwrap(),
            range: before..before + elements.len(),
            element: Default::default(),
        }
    }

    fn empty(gpu: &Gpu, before: usize, len: usize) -> Self {
        Self::new(gpu, before, &vec![T::zeroed(); len])
    }

    fn slice(&self) -> Slice<'_, T> {
        Slice::new(&self.buffer).range(self.range.clone())
    }

    #[track_caller]
    fn read(&self, gpu: &Gpu) -> Vec<T> {
        let (bytes, size) = (gpu.download::<u8>(&self.buffer).unwrap(), size_of::<T>());
        assert!(
            bytes[..self.range.start * size]
                .iter()
                .chain(&bytes[self.range.end * size..][..8])
                .all(|&byte| byte == GUARD)
        );
        gpu.download(self.slice()).unwrap()
    }
}

fn run(gpu: &Gpu, record: impl FnOnce(&mut CommandEncoder) -> Result<()>) -> Result<()> {
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    record(&mut encoder)?;
    gpu.queue().submit([encoder.finish()]);
    Ok(())
}

#[track_caller]
fn assert_close(found: &[f32], expected: &[f32]) {
    let largest = expected.iter().fold(0.0_f32, |largest, value| largest.max(value.abs()));
    assert_eq!(found.len(), expected.len());
    assert!(
        found
            .iter()
            .zip(expected)
            .all(|(found, expected)| (found - expected).abs() <= 1e-5 * largest)
    );
}

#[test]
fn correlations_and_matches_recorded_twice_give_what_the_cpu_does() {
    let (cpu, size) = (Device::cpu(), Size::new(71, 45, 3));
    let pictures = [1, 2].map(|seed| noisy_bytes(seed, size));
    for (gpu, side) in GPUS.iter().flat_map(|gpu| [(gpu, 5), (gpu, 30)]) {
        let cut = pictures[1].cut([9, 6], [side, side]);
        let (template, mask) = (
            Template::new(cut.view()).unwrap(),
            Owned::new(cut.size, |x, y, channel| cut.at(x, y, channel) as f32),
        );
        let correlation =
            Correlate::<u8>::builder(size, mask.size).extent(Extent::Valid).build(gpu).unwrap();
        let matching = Match::<u8>::builder(&template, size).build(gpu).unwrap();
        let (weights, options) =
            (Guarded::new(gpu, 3, &mask.samples), FindOptions::new().top(2).threshold(0.9));
        let buffers = [(1, &pictures[0]), (7, &pictures[1])].map(|(before, picture)| {
            let maps = [0; 2]
                .map(|_| Guarded::<f32>::empty(gpu, before, matching.output_size().samples()));
            (
                Guarded::new(gpu, before, &picture.samples),
                maps,
                Guarded::<Place>::empty(gpu, before, 2),
                Guarded::new(gpu, before, &[9_u32]),
            )
        });
        run(gpu, |encoder| {
            buffers.iter().try_for_each(|(picture, [sums, scores], places, count)| {
                correlation.record(encoder, picture.slice(), weights.slice(), sums.slice())?;
                matching.record(encoder, picture.slice(), scores.slice())?;
                matching.record_find(
                    encoder,
                    scores.slice(),
                    options,
                    places.slice(),
                    count.slice(),
                )
            })
        })
        .unwrap();
        for ((_, [sums, scores], places, count), (picture, found)) in
            buffers.iter().zip(pictures.iter().zip([0, 1]))
        {
            assert_close(
                &sums.read(gpu),
                &correlate(&cpu, picture.view(), mask.view(), Extent::Valid).unwrap().values,
            );
            assert_close(
                &scores.read(gpu),
                &Matcher::new(&cpu, &template, MatchMethod::Zncc)
                    .scores(picture.view())
                    .unwrap()
                    .values,
            );
            assert_eq!((count.read(gpu)[0], places.read(gpu)[0].column), (found, 9 * found));
        }
    }
}

#[test]
fn a_nan_on_the_gpu_makes_every_score_nan_and_finds_nothing() {
    let mut picture = Owned::new(Size::new(90, 40, 1), |x, y, _| noise(1, x, y) as f32);
    let template = Template::new(picture.cut([0; 2], [4; 2]).view()).unwrap();
    picture.samples[3599] = f32::NAN;
    for gpu in GPUS.iter() {
        let plan = Match::<f32>::builder(&template, picture.size).build(gpu).unwrap();
        let (input, scores) =
            (Guarded::new(gpu, 0, &picture.samples), Guarded::<f32>::empty(gpu, 0, 87 * 37));
        let (places, count) = (Guarded::empty(gpu, 0, 1), Guarded::new(gpu, 0, &[9]));
        run(gpu, |encoder| plan.record(encoder, input.slice(), scores.slice())).unwrap();
        run(gpu, |encoder| {
            plan.record_find(
                encoder,
                scores.slice(),
                FindOptions::new(),
                places.slice(),
                count.slice(),
            )
        })
        .unwrap();
        assert!(scores.read(gpu).iter().all(|score| score.is_nan()) && count.read(gpu) == [0]);
    }
}

#[test]
fn a_stack_is_registered_in_one_encoder_even_if_it_is_longer_than_a_transform() {
    for (gpu, size) in GPUS
        .iter()
        .flat_map(|gpu| [Size::new(75, 66, 3), Size::new(2100, 48, 1)].map(|size| (gpu, size)))
    {
        let (plan, shifts) = (
            Register::<u16>::builder(size).build(gpu).unwrap(),
            [[0.0; 2], [-0.2 * size.width as f64 - 0.4, 3.3]],
        );
        let stack = shifts.map(|shift| Guarded::new(gpu, 3, &scene(1, size, 6.0, shift).samples));
        let found = Guarded::<Shift>::empty(gpu, 1, 2);
        run(gpu, |encoder| {
            plan.record_reference(encoder, stack[0].slice())?;
            (0..2).try_for_each(|index| {
                plan.record(encoder, stack[index].slice(), found.slice().at(index))
            })
        })
        .unwrap();
        for (found, [dx, dy]) in found.read(gpu).into_iter().zip(shifts) {
            assert!(
                (f64::from(found.dx) - dx).hypot(f64::from(found.dy) - dy) < 0.05
                    && found.score > 0.95,
                "{found:?}"
            );
        }
    }
}

#[test]
fn pyramids_and_equalised_frames_are_those_of_host_frames() {
    for (gpu, (layout, depth, before)) in GPUS
        .iter()
        .flat_map(|gpu| [(Layout::Yuva420, 8, 3), (Layout::Nv12, 10, 6)].map(|kind| (gpu, kind)))
    {
        let (format, device) =
            (Format::new(44, 20, layout).with_depth(depth), Device::from(gpu.clone()));
        let (old, pyramid) = (
            frame(format, noise),
            Resize::builder(format).pyramid(3).filter(Filter::Area).build(gpu).unwrap(),
        );
        let (input, equalizer) = (
            Guarded::new(gpu, before, old.bytes()),
            Equalize::builder(format).label("levels").build(gpu).unwrap(),
        );
        let [levels, equalized] = [pyramid.output_len(), format.frame_len()]
            .map(|len| Guarded::<u8>::empty(gpu, before, len));
        run(gpu, |encoder| pyramid.record(encoder, input.slice(), levels.slice())).unwrap();
        let in_own_pass = |encoder: &mut CommandEncoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            equalizer.record(&mut pass, input.slice(), equalized.slice())
        };
        run(gpu, in_own_pass).unwrap();
        let found = pyramid
            .outputs()
            .map(|(format, bytes)| Frame::new(format, levels.read(gpu)[bytes].to_vec()).unwrap());
        assert!(found.eq(Resizer::new(&device, Filter::Area).pyramid(&old, 3).unwrap()));
        assert_eq!(equalized.read(gpu), equalize(&Device::cpu(), &old).unwrap().bytes());

        let whole = Slice::new(&input.buffer);
        refused(run(gpu, |encoder| pyramid.record(encoder, input.slice(), whole)), "overlaps");
        refused(
            run(gpu, |encoder| {
                equalizer.record(encoder, input.slice().range(2..), equalized.slice())
            }),
            "levels: `frame` has",
        );
        if depth > 8 {
            refused(
                run(gpu, |encoder| pyramid.record(encoder, whole.range(1..), levels.slice())),
                "even",
            );
        }
    }
}

#[test]
fn scratch_stays_within_eight_copies_of_the_picture() {
    let (device, queue) = wgpu::Device::noop(&Default::default());
    let gpu = Gpu::from_wgpu(&device, &queue);
    for (size, side) in [16, 64, 256, 512].into_iter().flat_map(|side| {
        [Size::new(1920, 1080, 1), Size::new(1280, 720, 3)].map(|size| (size, side))
    }) {
        let template = noisy_bytes(1, Size::new(side, side, size.channels));
        let matching = Match::<f32>::builder(&Template::new(template.view()).unwrap(), size)
            .build(&gpu)
            .unwrap();
        let correlation = Correlate::<f32>::builder(size, template.size).build(&gpu).unwrap();
        for bytes in [matching.scratch_bytes(), correlation.scratch_bytes()] {
            assert!(bytes <= 8 * 4 * size.samples() as u64, "{bytes} for {side} in {size:?}");
        }
    }
}
