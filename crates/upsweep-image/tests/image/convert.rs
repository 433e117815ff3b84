//! Conversions, against the standards' formulas.

use upsweep_image::{Format, Frame, Layout, Matrix, Range, Siting};

fn frame(format: Format, samples: &[u16]) -> Frame {
    let bytes = samples
        .iter()
        .flat_map(|sample| sample.to_le_bytes().into_iter().take(format.sample_len()));
    Frame::new(format, bytes.collect()).unwrap()
}

fn samples(frame: &Frame) -> Vec<u16> {
    (0..frame.bytes().len() / frame.format().sample_len()).map(|at| frame.sample(at)).collect()
}

#[test]
fn each_matrix_and_range_follows_its_formula_both_ways() {
    let colours: Vec<u16> =
        (0..216).flat_map(|at| [at % 6, at / 6 % 6, at / 36].map(|level| 51 * level)).collect();
    let rgb = frame(Format::new(216, 1, Layout::Rgb), &colours);
    for (matrix, red, blue) in [
        (Matrix::UNSPECIFIED, 0.299, 0.114),
        (Matrix::BT709, 0.2126, 0.0722),
        (Matrix::BT2020, 0.2627, 0.0593),
    ] {
        for (range, black, luma_span, chroma_span) in
            [(Range::Limited, 64.0, 876.0, 896.0), (Range::Full, 0.0, 1023.0, 1023.0)]
        {
            let mut format = rgb.format().with_layout(Layout::Yuv444).with_depth(10);
            (format.colour.matrix, format.colour.range) = (matrix, range);
            let yuv = rgb.convert(format).unwrap();
            for (at, colour) in colours.chunks(3).enumerate() {
                let [r, g, b] = [0, 1, 2].map(|channel| f64::from(colour[channel]) / 255.0);
                let y = red * r + (1.0 - red - blue) * g + blue * b;
                let expected = [
                    black + y * luma_span,
                    512.0 + (b - y) / (2.0 - 2.0 * blue) * chroma_span,
                    512.0 + (r - y) / (2.0 - 2.0 * red) * chroma_span,
                ];
                for (plane, expected) in expected.into_iter().enumerate() {
                    assert!(
                        (f64::from(yuv.sample(216 * plane + at)) - expected).abs() < 0.6,
                        "{matrix:?} {range:?} {colour:?}"
                    );
                }
            }
            assert_eq!(yuv.convert(rgb.format()).unwrap(), rgb);
        }
    }
}

#[test]
fn chroma_is_resampled_where_its_siting_says() {
    let whole = frame(
        Format::new(6, 1, Layout::Yuv444),
        &[[50; 6], [40, 48, 56, 64, 72, 80], [9; 6]].concat(),
    );
    for (siting, halved, restored) in [
        (Siting::Left, [42, 56, 72], [42, 49, 56, 64, 72, 72]),
        (Siting::Centre, [44, 60, 76], [44, 48, 56, 64, 72, 76]),
    ] {
        let mut format = whole.format().with_layout(Layout::Yuv420);
        format.colour.siting = siting;
        let small = whole.convert(format).unwrap();
        assert_eq!(samples(&small), [&[50; 6][..], &halved, &[9; 3]].concat());
        assert_eq!(samples(&small.convert(whole.format()).unwrap())[6..12], restored);
    }
}

#[test]
fn samples_that_only_move_or_widen_are_exact() {
    let planar = frame(Format::new(3, 1, Layout::Yuv420), &[0, 255, 3, 4, 250, 6, 7]);
    assert_eq!(
        samples(&planar.convert(planar.format().with_layout(Layout::Nv12)).unwrap()),
        [0, 255, 3, 4, 6, 250, 7]
    );
    let grey = frame(Format::new(2, 1, Layout::Grey), &[1, 255]);
    let wide = grey.convert(grey.format().with_layout(Layout::Rgba).with_depth(16)).unwrap();
    assert_eq!(samples(&wide), [257, 257, 257, 65535, 65535, 65535, 65535, 65535]);
    let deep = frame(Format::new(1, 1, Layout::Rgba).with_depth(16), &[1, 65534, 32767, 12345]);
    assert_eq!(
        samples(&deep.convert(deep.format().with_layout(Layout::Rgb)).unwrap()),
        [1, 65534, 32767]
    );
}

#[test]
fn what_cannot_be_a_frame_is_refused_by_its_cause() {
    let format = Format::new(3, 3, Layout::Yuv420).with_depth(10);
    let refusal = |outcome: upsweep::Result<Frame>| outcome.unwrap_err().to_string();
    assert!(
        refusal(Frame::new(format, vec![0; 33]))
            .contains("33 bytes, but 3x3 Yuv420 at 10 bits has 34")
    );
    assert!(refusal(Frame::new(format, vec![4; 34])).contains("1028 does not fit 10 bits"));
    assert!(refusal(Frame::zeroed(format.with_depth(17))).contains("8 to 16"));
    let mut unknown = format;
    unknown.colour.matrix = Matrix(14);
    assert!(
        refusal(Frame::zeroed(unknown).unwrap().convert(format.with_layout(Layout::Rgb)))
            .contains("code 14")
    );
    assert!(
        refusal(Frame::zeroed(format).unwrap().convert(Format::new(3, 4, Layout::Rgb)))
            .contains("size")
    );
}
