//! `correlate`, `match`, `register`, `resize` and `equalize`.

use image::{DynamicImage, GrayImage, Luma, Rgb, RgbImage, Rgba, RgbaImage};
use serde_json::Value;

use crate::sandbox::{DEVICES, Sandbox, npy};
use crate::tiff_files::{Page, SAMPLE_FORMAT, tiff};

fn speckle(x: u32, y: u32) -> u8 {
    ((x.wrapping_mul(0x9e37_79b9) ^ y.wrapping_mul(0x85eb_ca6b)).wrapping_mul(0xc2b2_ae35) >> 24)
        as u8
}

fn save_floats(sandbox: &Sandbox, name: &str, shape: &str, values: &[f64]) {
    sandbox.write(name, npy(1, "<f8", false, shape, bytemuck::cast_slice(values)));
}

fn json(sandbox: &Sandbox, line: &str) -> Vec<Value> {
    serde_json::from_str(&sandbox.run(line)).unwrap()
}

#[test]
fn correlate_takes_offsets_and_scipys_extents() {
    let sandbox = Sandbox::new();
    save_floats(&sandbox, "base.npy", "(2, 3)", &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    save_floats(&sandbox, "mask.npy", "(1, 2, 1)", &[1.0, 10.0]);
    let cases: [(&str, &str, &[f32]); 4] = [
        ("", "(2, 3", &[21.0, 32.0, 3.0, 54.0, 65.0, 6.0]),
        (" --offsets 1 2", "(1, 2", &[21.0, 32.0]),
        (" --extent same", "(2, 3", &[10.0, 21.0, 32.0, 40.0, 54.0, 65.0]),
        (" --extent valid", "(2, 2", &[21.0, 32.0, 54.0, 65.0]),
    ];
    for (device, (flags, shape, expected)) in
        DEVICES.into_iter().flat_map(|device| cases.map(|case| (device, case)))
    {
        sandbox.run(&format!("--device {device} correlate base.npy mask.npy -o out.npy{flags}"));
        assert_eq!(sandbox.load::<f32>("out.npy", "<f4"), expected);
        assert!(String::from_utf8_lossy(&sandbox.read("out.npy")).contains(shape));
    }
}

/// A white screen with a round icon in two places, and the icon with alpha.
fn screen(sandbox: &Sandbox) {
    let icon = |x: u32, y: u32| {
        (x.abs_diff(7).pow(2) + y.abs_diff(7).pow(2) < 50)
            .then(|| [speckle(x, y), speckle(y, x), 9])
    };
    let shown = |x: u32, y: u32| {
        [(40, 30), (5, 2)]
            .iter()
            .find_map(|&(left, top)| icon(x.checked_sub(left)?, y.checked_sub(top)?))
    };
    let screen = RgbImage::from_fn(90, 60, |x, y| Rgb(shown(x, y).unwrap_or([255; 3])));
    DynamicImage::from(screen).to_rgba8().save(sandbox.path("screen.PNG")).unwrap();
    let with_alpha = RgbaImage::from_fn(15, 15, |x, y| {
        Rgba(icon(x, y).map_or([0; 4], |[r, g, b]| [r, g, b, 255]))
    });
    with_alpha.save(sandbox.path("icon.png")).unwrap();
    DynamicImage::from(with_alpha).to_rgb16().save(sandbox.path("deep.png")).unwrap();
    GrayImage::from_fn(15, 15, |x, y| Luma([u8::from(icon(x, y).is_some())]))
        .save(sandbox.path("mask.png"))
        .unwrap();
}

#[test]
fn match_finds_an_icon_by_its_alpha_or_a_mask_at_any_depth() {
    let sandbox = Sandbox::new();
    screen(&sandbox);
    for device in DEVICES {
        for rest in
            ["icon.png --threshold 0.99", "deep.png --mask mask.png --method ssd-normed --top 2"]
        {
            let found =
                json(&sandbox, &format!("--device {device} match screen.PNG {rest} --json"));
            let mut places: Vec<_> =
                found.iter().map(|place| (place["x"].as_u64(), place["y"].as_u64())).collect();
            places.sort();
            assert_eq!(places, [(Some(5), Some(2)), (Some(40), Some(30))], "{rest}");
        }
    }
    let printed =
        sandbox.run("match screen.PNG icon.png --top 2 --scores scores.npy --draw drawn.png");
    let scores = sandbox.load::<f32>("scores.npy", "<f4");
    assert!(
        printed.lines().count() == 3
            && scores.len() == 76 * 46
            && scores[30 * 76 + 40] > 0.9999
            && scores[75] == 0.0
    );
    let drawn = image::open(sandbox.path("drawn.png")).unwrap().to_rgb8();
    assert_eq!([drawn[(40, 30)].0, drawn[(39, 29)].0], [[255, 0, 255], [255; 3]]);

    let output =
        sandbox.command("match screen.PNG deep.png --threshold 0.99 --json").output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &b"[]\n"[..]));
}

#[test]
fn match_reports_the_scale_that_it_found() {
    let sandbox = Sandbox::new();
    GrayImage::from_fn(20, 16, |x, y| Luma([speckle(x / 2 + 9, y / 2 + 5)]))
        .save(sandbox.path("small.png"))
        .unwrap();
    GrayImage::from_fn(150, 90, |x, y| Luma([speckle(x / 3, y / 3)]))
        .save(sandbox.path("screen.png"))
        .unwrap();
    let found =
        &json(&sandbox, "match screen.png small.png --scales 0.5..2 --json --draw out.png")[0];
    assert!(found["column"] == 27 && found["row"] == 15 && found["scale"] == 1.5, "{found}");
    assert_eq!(json(&sandbox, "match screen.png small.png --json")[0]["scale"], 1.0);
}

#[test]
fn register_writes_the_stack_moved_back_in_its_own_type() {
    let sandbox = Sandbox::new();
    let level = |x: u32, y: u32| 7 * i16::from(speckle(x, y)) - 900;
    let pages = [[0, 0], [3, 7], [12, 1]].map(|[dx, dy]| {
        let levels =
            Vec::from_iter((0..61 * 80).map(|at| level(at % 80 + 20 - dx, at / 80 + 20 - dy)));
        Page::new([61, 80, 1], 16, bytemuck::cast_slice(&levels)).with(SAMPLE_FORMAT, &[2])
    });
    sandbox.write("stack.tif", tiff(&pages));
    for flags in ["--max-shift 20", "--against mean", "--model rigid"] {
        let found = json(&sandbox, &format!("register stack.tif -o steady.tif --json {flags}"));
        assert!(found[2]["angle"].as_f64().unwrap().abs() < 0.05 && found[2]["scale"] == 1.0);
        let steady = sandbox.samples::<i16>("steady.tif --pages all", "<i2");
        for (at, &sample) in (0..).zip(&steady) {
            let (x, y) = (at % 80, at / 80 % 61);
            assert!(
                x > 60 || y > 50 || (sample - level(x + 20, y + 20)).abs() < 40,
                "{flags}: {at}"
            );
        }
        // The last page has nothing for the right edge.
        assert_eq!((steady.len(), steady.last()), (3 * 61 * 80, Some(&0)));
    }
    sandbox.run("register stack.tif -o steady.npy");
    assert!(String::from_utf8_lossy(&sandbox.read("steady.npy")).contains("(3, 61, 80"));
    sandbox.fails("register stack.tif -o stack.tif", &["also an input"]);
}

#[test]
fn register_takes_files_and_the_pages_of_a_float_tiff() {
    let sandbox = Sandbox::new();
    let view = |[dx, dy]: [u32; 2]| {
        GrayImage::from_fn(80, 61, |x, y| Luma([speckle(x + 20 - dx, y + 20 - dy)]))
    };
    let shifts = [[0, 0], [3, 7], [12, 1]];
    let pages = shifts.map(|shift| {
        let floats: Vec<_> = view(shift).iter().map(|&level| f32::from(level) - 0.5).collect();
        Page::new([61, 80, 1], 32, bytemuck::cast_slice(&floats)).with(SAMPLE_FORMAT, &[3])
    });
    sandbox.write("stack.tif", tiff(&pages));
    view([0, 0]).save(sandbox.path("first.png")).unwrap();
    for (line, skipped) in [
        ("register stack.tif --json", 0),
        ("--device gpu register first.png first.png stack.tif --json", 1),
    ] {
        let found = json(&sandbox, line);
        assert_eq!(found.len(), skipped + 3);
        for (page, (entry, [dx, dy])) in found[skipped..].iter().zip(shifts).enumerate() {
            let off = |name: &str, expected: u32| {
                (entry[name].as_f64().unwrap() - f64::from(expected)).abs()
            };
            assert!(
                off("dx", dx) + off("dy", dy) + off("score", 1) < 0.02 && entry["page"] == page,
                "{entry}"
            );
        }
    }
    assert!(
        sandbox.run("register first.png first.png").contains(" 0.000     0.000   1.00  first.png")
    );
    sandbox.fails("register first.png", &["first.png", "no other picture"]);
}

#[test]
fn resize_and_equalize_stream_clips_and_keep_their_tags() {
    let sandbox = Sandbox::new();
    let frames = [[10, 20, 50, 60, 30, 40, 70, 80, 1, 3, 7, 9], [99; 12]];
    let clip = |size: &str, frames: &[&[u8]]| {
        let header = format!("YUV4MPEG2 {size} F30000:1001 Ip A1:1 C420jpeg XCOLORRANGE=FULL\n");
        frames
            .iter()
            .fold(header.into_bytes(), |file, frame| [&file, &b"FRAME\n"[..], frame].concat())
    };
    sandbox.write("in.y4m", clip("W4 H2", &[&frames[0], &frames[1]]));
    sandbox.write("in.yuv", frames.concat());
    for device in DEVICES {
        let resize = format!("--device {device} resize - -o - --size 2x1 --filter area");
        assert_eq!(
            sandbox.bytes(&format!("{resize} < in.y4m")),
            clip("W2 H1", &[&[25, 65, 2, 8], &[99; 4]])
        );
        assert_eq!(
            sandbox.bytes(&format!("{resize} --input-size 4x2 --layout nv12 < in.yuv")),
            [25, 65, 3, 5, 99, 99, 99, 99]
        );
        let equalized = sandbox.bytes(&format!("--device {device} equalize in.y4m -o -"));
        assert_eq!(
            equalized,
            clip("W4 H2", &[&[0, 36, 146, 182, 73, 109, 219, 255, 1, 3, 7, 9], &frames[1]])
        );
    }
    sandbox.fails("resize in.y4m -o out.png --size 2x2", &["in.y4m", "more than one frame"]);
    sandbox.fails("resize in.yuv -o out.yuv --size 2x2", &["in.yuv", "--input-size"]);
    sandbox.fails(
        "equalize in.yuv -o out.yuv --input-size 4x3",
        &["in.yuv", "whole number of frames"],
    );
}

#[test]
fn resize_writes_the_kind_of_file_that_is_named() {
    let sandbox = Sandbox::new();
    sandbox
        .write("in.npy", npy(1, "<u2", false, "(1, 2)", bytemuck::cast_slice(&[1000_u16, 3000])));
    sandbox.run("resize in.npy -o out.npy --size 4x1 --filter bilinear");
    assert_eq!(sandbox.load::<u16>("out.npy", "<u2"), [1000, 1500, 2500, 3000]);
    for (name, first) in [("out.png", 1000), ("out.PGM", 1000), ("out.jpg", 1028)] {
        let line = format!("resize in.npy -o {name} --size 32x8 --filter nearest");
        match name {
            "out.jpg" => crate::codec::warns(&sandbox, &line, "cut to 8"),
            _ => drop(sandbox.run(&line)),
        }
        let picture = image::open(sandbox.path(name)).unwrap().to_luma16();
        assert_eq!((picture.dimensions(), picture[(0, 0)].0), ((32, 8), [first]), "{name}");
    }
}

#[test]
fn bad_input_names_its_file_and_its_cause() {
    let sandbox = Sandbox::new();
    screen(&sandbox);
    save_floats(&sandbox, "nan.npy", "(1, 2)", &[0.0, f64::NAN]);
    save_floats(&sandbox, "empty.npy", "(0, 2)", &[]);
    save_floats(&sandbox, "stack.npy", "(1, 1, 5)", &[0.0; 5]);
    save_floats(&sandbox, "none.npy", "(15, 15)", &[0.0; 225]);
    save_floats(&sandbox, "soft.npy", "(15, 15)", &[[0.5, 1.0, 1.0]; 75].concat());
    let cases: [(&str, &[&str]); 12] = [
        ("match icon.png screen.PNG --scores out.npy", &["screen.PNG", "larger than the picture"]),
        ("match screen.PNG mask.png", &["mask.png", "channels differ"]),
        ("match nan.npy nan.npy", &["nan.npy", "x 1, y 0 is NaN"]),
        ("match screen.PNG icon.png --mask none.npy", &["none.npy", "no pixel counts"]),
        ("match screen.PNG icon.png --mask soft.npy", &["soft.npy", "weigh"]),
        ("match screen.PNG icon.png --mask screen.PNG", &["90x60", "15x15"]),
        ("correlate mask.png empty.npy -o out.npy", &["empty.npy", "empty"]),
        ("correlate stack.npy mask.png", &["stack.npy", "channels last"]),
        ("register screen.PNG screen.PNG --mask icon.png", &["icon.png", "and the reference"]),
        ("match screen.PNG icon.png --scales 2..1", &["scales", "must rise"]),
        ("resize icon.png -o out.png --size 0x4", &["0x4"]),
        ("equalize nan.npy -o out.npy", &["nan.npy", "f64"]),
    ];
    cases.iter().for_each(|(line, words)| sandbox.fails(line, words));
}
