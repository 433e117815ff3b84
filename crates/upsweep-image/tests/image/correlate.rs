use proptest::prelude::*;
use upsweep_image::{Extent, Intensity, Size, correlate};

use crate::devices::{DEVICES, property};
use crate::pictures::{Owned, noise, noisy_bytes, places};

/// The first offset, and how many there are.
fn offsets(base: Size, mask: Size, extent: Extent) -> [(isize, usize); 2] {
    let axis = |base: usize, mask: usize, asked| match extent {
        Extent::Full => (1 - mask as isize, base + mask - 1),
        Extent::Same => (1 - mask as isize + (mask as isize - 1) / 2, base),
        Extent::Valid => (0, base - mask + 1),
        _ => (0, asked),
    };
    let (columns, rows) = if let Extent::Offsets { rows, columns } = extent {
        (columns, rows)
    } else {
        (base.width, base.height)
    };
    [axis(base.width, mask.width, columns), axis(base.height, mask.height, rows)]
}

fn plain<T: Intensity, M: Intensity>(
    base: &Owned<T>,
    mask: &Owned<M>,
    left: isize,
    top: isize,
) -> f64 {
    let mut sum = 0.0;
    for (column, row) in places(mask.size.width, mask.size.height) {
        let (x, y) = (column.wrapping_add_signed(left), row.wrapping_add_signed(top));
        if x < base.size.width && y < base.size.height {
            sum += (0..base.size.channels)
                .map(|channel| base.at(x, y, channel) * mask.at(column, row, channel))
                .sum::<f64>();
        }
    }
    sum
}

/// Checks as many outputs as a plain loop can afford.
#[track_caller]
fn check<T: Intensity, M: Intensity>(base: &Owned<T>, mask: &Owned<M>, extent: Extent) {
    let [(left, width), (top, height)] = offsets(base.size, mask.size, extent);
    let step = (width * height * mask.size.samples() / 20_000_000) | 1;
    let at = |index: usize| {
        plain(base, mask, left + (index % width) as isize, top + (index / width) as isize)
    };
    let expected: Vec<_> =
        (0..width * height).rev().step_by(step).map(|index| (index, at(index))).collect();
    let largest = expected.iter().fold(0.0_f64, |largest, (_, value)| largest.max(value.abs()));
    for device in DEVICES.iter() {
        let found = correlate(device, base.view(), mask.view(), extent).unwrap();
        let case = format!("{:?} and {:?}, {extent:?}, on {device}", base.size, mask.size);
        assert_eq!((found.width, found.height), (width, height), "{case}");
        for &(index, value) in &expected {
            let own = f64::from(found.values[index]);
            assert!(
                (own - value).abs() <= 1e-5 * largest,
                "output {index} is {own}, not {value}: {case}"
            );
        }
    }
}

fn signed_noise(seed: usize, size: Size) -> Owned<f32> {
    Owned::new(size, |x, y, channel| noise(4 * seed + channel, x, y) as f32 - 0.4)
}

#[test]
fn any_sizes_and_extents_give_the_plain_sums() {
    let sizes = (1_usize..150, 1_usize..90, 1_usize..40, 1_usize..30, 1_usize..=4);
    property(
        30,
        (sizes, 0_usize..5, 1_usize..170, any::<bool>()),
        |((width, height, wide, high, channels), kind, count, is_whole)| {
            let extents = [
                Extent::Valid,
                Extent::Forward,
                Extent::Full,
                Extent::Same,
                Extent::Offsets { rows: count / 2 + 1, columns: count },
            ];
            let (wide, high) =
                if kind == 0 { (wide.min(width), high.min(height)) } else { (wide, high) };
            let (size, mask) = (
                Size::new(width, height, channels),
                signed_noise(1, Size::new(wide, high, channels)),
            );
            if is_whole {
                check(&noisy_bytes(2, size), &mask, extents[kind])
            } else {
                check(&signed_noise(2, size), &mask, extents[kind])
            }
        },
    );
}

#[test]
fn transforms_of_every_length_give_the_plain_sums() {
    for length in [8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048] {
        let other = 400_usize.div_ceil(length - 1);
        for [base, mask] in
            [[[length, other], [length - 1, other]], [[other, length], [other, length - 1]]]
        {
            let [base, mask] = [(1, base), (2, mask)]
                .map(|(seed, [width, height])| signed_noise(seed, Size::new(width, height, 2)));
            check(&base, &mask, Extent::Valid);
        }
    }
}

#[test]
fn masks_longer_than_a_transform_and_pictures_larger_than_a_binding_go_in_pieces() {
    check(
        &signed_noise(1, Size::new(5000, 2, 1)),
        &signed_noise(2, Size::new(2500, 2, 1)),
        Extent::Full,
    );
    check(
        &signed_noise(1, Size::new(3, 3100, 3)),
        &signed_noise(2, Size::new(2, 2100, 3)),
        Extent::Same,
    );
    check(
        &noisy_bytes(1, Size::new(700, 600, 1)),
        &noisy_bytes(2, Size::new(3, 5, 1)),
        Extent::Same,
    );
}

#[test]
fn a_mask_that_cancels_a_large_offset_keeps_its_digits() {
    let base = Owned::new(Size::new(90, 70, 1), |x, y, _| 30_000 + (16.0 * noise(1, x, y)) as u16);
    for side in [2, 24] {
        let mask = Owned::new(Size::new(side, side, 1), |x, y, _| [0.3_f32, -0.3][(x + y) % 2]);
        check(&base, &mask, Extent::Valid);
    }
}

#[test]
fn the_ramp_against_its_reverse_has_the_known_values() {
    let (size, ramp) =
        (Size::new(500, 500, 4), |at: usize| 0.00625 * (at / 2000 + at % 2000) as f32);
    let base = Owned { samples: (0..size.samples()).map(ramp).collect(), size };
    let mask = Owned { samples: base.samples.iter().rev().copied().collect(), size };
    for device in DEVICES.iter() {
        let found = correlate(
            device,
            base.view(),
            mask.view(),
            Extent::Offsets { rows: 250, columns: 250 },
        )
        .unwrap()
        .values;
        let peak = (0..found.len()).max_by(|&a, &b| found[a].total_cmp(&found[b])).unwrap();
        // Its neighbours are within a few roundings of it.
        assert!(peak.abs_diff(172) <= 1, "{peak} on {device}");
        assert!((f64::from(found[0]) - 47_102_910.16).abs() < 50.0, "{} on {device}", found[0]);
        assert!((f64::from(found[250 * 250 - 1]) - 33_599_821.29).abs() < 50.0, "on {device}");
    }
}

#[cfg(feature = "gpu")]
#[test]
fn lengths_that_are_compiled_in_give_the_same_sums() {
    use upsweep_gpu::plan::Tuning;

    // Rows of 96 and columns of 64.
    let (base, mask) = (noisy_bytes(1, Size::new(90, 60, 3)), noisy_bytes(2, Size::new(40, 30, 3)));
    let gpu = &crate::devices::GPUS[0];
    let fixed = Tuning { fixed_fft: true, ..Tuning::of(gpu).clone() }.apply(gpu);
    let found = correlate(&fixed.into(), base.view(), mask.view(), Extent::Valid).unwrap();
    for ((x, y), &value) in places(found.width, found.height).zip(&found.values) {
        let expected = plain(&base, &mask, x as isize, y as isize);
        assert!((f64::from(value) / expected - 1.0).abs() < 1e-5, "{value} at {x},{y}");
    }
}
