//! Histograms recorded into the caller's encoder.

use upsweep::{Bins, Device, Gpu, Histogram, Len, Sample};

use crate::harness::on_gpu::gpus;
use crate::harness::property;
use crate::histogram::{channel_of, count_between};
use crate::inputs::{Number, Pattern, hash};
use crate::recording::{CAPACITY, Placed, SLICE_LEN, record_many, record_many_once, submit};

#[test]
fn cumulative_histograms_of_packed_channels() {
    // With rows, 1001 pixels and then padding; without, all of the input.
    for layout @ [channels, width, stride] in [[3, 1001, 3010], [1, SLICE_LEN, SLICE_LEN]] {
        let build = |gpu: &Gpu| {
            let builder =
                Histogram::<u8>::builder().channels(channels).cumulative().capacity(CAPACITY);
            if width < SLICE_LEN { builder.rows(width, stride) } else { builder }.build(gpu)
        };
        record_many(build, |histogram, turn| {
            let ((input, data), counts) =
                (turn.input::<u8>(Pattern::AnyBits), turn.output(256 * channels));
            histogram.record(turn.encoder, input.slice(), counts.slice(), turn.len).unwrap();
            Box::new(move |path| {
                let up_to = |channel| {
                    let samples = channel_of(&data, channel, layout);
                    (0..=255).map(move |level| {
                        samples.iter().filter(|&&sample| sample <= level).count() as u32
                    })
                };
                counts.expect(path, &(0..channels).flat_map(up_to).collect::<Vec<_>>());
            })
        });
    }
}

#[test]
fn channels_are_counted_from_the_start_of_the_slice() {
    let data = Pattern::AnyBits.make::<u8>(4 * CAPACITY, 1);
    let edges: Vec<_> = (0..=256).map(f64::from).collect();
    for (path, gpu) in gpus() {
        for (channels, start) in [(4, 1), (4, 3), (2, 7), (3, 2)] {
            let histogram = Histogram::<u8>::builder()
                .channels(channels)
                .capacity(data.len())
                .build(gpu)
                .unwrap();
            let (input, counts) =
                (Placed::new(gpu, start, &data), Placed::blank(gpu, 1, 256 * channels));
            submit(gpu, |encoder| {
                histogram.record(encoder, input.slice(), counts.slice(), Len::All)
            });
            let count = |channel| {
                count_between(data.iter().copied().skip(channel).step_by(channels), &edges)
            };
            counts.expect(
                path,
                &(0..channels).flat_map(count).map(|count| count as u32).collect::<Vec<_>>(),
            );
        }
    }
}

#[test]
fn a_histogram_finds_its_range_anew_each_time() {
    record_many(
        |gpu| Histogram::<i16>::builder().bins(Bins::spanning(9)).capacity(CAPACITY).build(gpu),
        |histogram, turn| {
            let ((input, data), counts, range) =
                (turn.input::<i16>(Pattern::Moderate), turn.output(9), turn.output(2));
            histogram
                .record_with_range(
                    turn.encoder,
                    input.slice(),
                    counts.slice(),
                    range.slice(),
                    turn.len,
                )
                .unwrap();
            let expected = turn.path.device.histogram(&data, Bins::spanning(9)).unwrap();
            Box::new(move |path| {
                let (low, high) =
                    (data.iter().min().unwrap_or(&0), data.iter().max().unwrap_or(&1));
                range.expect(path, &[i32::from(*low), i32::from(*high)]);
                counts.expect(
                    path,
                    &count_between(data, expected.edges())
                        .iter()
                        .map(|&count| count as u32)
                        .collect::<Vec<_>>(),
                );
            })
        },
    );
}

/// Samples sit on each of the host's edges and just beside it, so one differing bit shows.
#[test]
fn edges_made_on_the_gpu_are_the_hosts() {
    fn check<T: Number + Sample>(ends: [T; 2], bins: usize, beside: impl Fn(f64) -> [T; 3]) {
        let edges = Device::cpu().histogram(&ends, Bins::spanning(bins)).unwrap().edges().to_vec();
        let [low, high] = if ends[0] <= ends[1] { ends } else { [ends[1], ends[0]] };
        let inside = edges
            .iter()
            .flat_map(|&edge| beside(edge))
            .filter(|&sample| low <= sample && sample <= high);
        let samples: Vec<_> = inside.chain(ends).collect();
        let expected: Vec<_> = count_between(samples.iter().copied(), &edges)
            .iter()
            .map(|&count| count as u32)
            .collect();
        for (path, gpu) in gpus() {
            let histogram = Histogram::<T>::builder()
                .bins(Bins::spanning(bins))
                .capacity(samples.len())
                .build(gpu)
                .unwrap();
            let (input, counts) = (gpu.upload(&samples).unwrap(), Placed::blank(gpu, 0, bins));
            submit(gpu, |encoder| histogram.record(encoder, &input, counts.slice(), Len::All));
            counts.expect(path, &expected);
        }
    }
    let floats = |edge: f64| [(edge as f32).next_down(), edge as f32, (edge as f32).next_up()];
    let signed = |edge: f64| [-1.0, 0.0, 1.0].map(|step| (edge.round() + step) as i32);
    let unsigned = |edge: f64| [-1.0, 0.0, 1.0].map(|step| (edge.round() + step) as u32);
    let tiny = f32::from_bits;
    for ends in [
        [0.9, 1.1],
        [f32::MIN, f32::MAX],
        [-tiny(700), tiny(9)],
        [0.0, tiny(30)],
        [1e30, 1e30],
        [-0.3, -0.3],
        [-1e-20, 1e20],
    ] {
        check(ends, 49, floats);
    }
    for ends in [[0, u32::MAX], [u32::MAX; 2], [0, 0], [0, 7], [3, 3 + 49 * 1000]] {
        check(ends, 49, unsigned);
    }
    property((33..=64_usize, 0..1000_u64), |(bins, seed)| {
        let ends = Pattern::Moderate.make::<f32>(2, seed);
        check([ends[0], ends[1] * 2_f32.powi(seed as i32 % 60 - 30)], bins, floats);
        // A width that shares a factor with the count puts edges on integers, or a rounding from them.
        let low = (hash(seed, 0) as i32) >> (1 + seed % 31);
        check([low, low + (bins / 2 * (1 + seed as usize)) as i32], bins / 2 * 2, signed);
    });
}

#[test]
fn samples_of_two_words_are_counted_by_a_plan() {
    fn check<T: Number>(edges: &'static [f64]) {
        let builder = Histogram::<T>::builder().bins(Bins::edges(edges)).capacity(CAPACITY);
        record_many_once(
            |gpu| builder.build(gpu),
            |histogram, turn| {
                let ((input, data), counts) =
                    (turn.input::<T>(Pattern::AnyBits), turn.output(edges.len() - 1));
                histogram.record(turn.encoder, input.slice(), counts.slice(), turn.len).unwrap();
                let expected: Vec<_> =
                    count_between(data, edges).into_iter().map(|count| count as u32).collect();
                Box::new(move |path| counts.expect(path, &expected))
            },
        );
    }
    check::<i64>(&[-4e18, 0.0, 1e18, 1e19, 2e19]);
    check::<f64>(&[f64::NEG_INFINITY, -1.0, 0.0, 1e100, f64::INFINITY]);

    let (_, gpu) = gpus().next().unwrap();
    let spanning = Histogram::<f64>::builder().bins(Bins::spanning(3)).capacity(1).build(gpu);
    assert!(spanning.unwrap_err().to_string().contains("cannot span f64"));
}
