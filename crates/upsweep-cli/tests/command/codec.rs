//! `encode`, `decode` and `info`.

use std::io::Write;
use std::process::Stdio;
use std::time::{Duration, Instant};

use image::{DynamicImage, ImageBuffer, Rgb, RgbImage, Rgba};
use serde_json::Value;

use crate::sandbox::{DEVICES, Sandbox};

/// Samples that fit 10 bits, if they are taken in pairs.
fn planes(len: usize, frame: usize) -> Vec<u8> {
    (0..len)
        .map(|at| if at % 2 == 0 { (at * at / 7 + 31 * frame) as u8 } else { (at / 50 % 4) as u8 })
        .collect()
}

fn clip(tags: &str, frame_len: usize, frames: usize) -> Vec<u8> {
    let each =
        (0..frames).flat_map(|frame| [b"FRAME\n".to_vec(), planes(frame_len, frame)].concat());
    format!("YUV4MPEG2 {tags}\n").bytes().chain(each).collect()
}

fn photograph() -> RgbImage {
    ImageBuffer::from_fn(150, 100, |x, y| {
        Rgb([x + y, 20 + 2 * y, 100 + x * y % 37].map(|level| level as u8))
    })
}

fn info(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_str(&sandbox.run(&format!("info {name} --json"))).unwrap()
}

/// Checks that a command succeeds with a warning that holds `words`.
#[track_caller]
pub fn warns(sandbox: &Sandbox, line: &str, words: &str) {
    let output = sandbox.command(line).output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.success() && message.contains("warning") && message.contains(words),
        "{line}: {message}"
    );
}

#[test]
fn every_kind_of_y4m_comes_back_as_it_went_in() {
    let sandbox = Sandbox::new();
    let kinds = [
        ("420jpeg", 59),
        ("420mpeg2", 59),
        ("420paldv", 59),
        ("422", 75),
        ("444", 105),
        ("444alpha", 140),
        ("mono", 35),
    ];
    let deep = [("420p", 118), ("422p", 150), ("444p", 210), ("mono", 70)]
        .into_iter()
        .flat_map(|(name, len)| [10, 12, 16].map(|depth| (format!("{name}{depth}"), len)));
    let others = [
        "F30000:1001 It A40:33 C? XCOLORRANGE=LIMITED",
        "F0:0 Ip A0:0 C?",
        "F25:1 I? A1:1 C? XCOLORRANGE=FULL",
    ];
    for ((sampling, len), tags) in kinds
        .map(|(name, len)| (name.to_owned(), len))
        .into_iter()
        .chain(deep)
        .zip(others.iter().cycle())
    {
        let given = clip(&format!("W7 H5 {}", tags.replace("C?", &format!("C{sampling}"))), len, 2);
        sandbox.write("in.y4m", &given);
        sandbox.write("clip.ups", sandbox.bytes("encode - -o - --lossless < in.y4m"));
        assert!(sandbox.bytes("decode - -o - < clip.ups") == given, "C{sampling}");
    }
}

#[test]
fn y4m_as_other_programs_write_it() {
    let sandbox = Sandbox::new();
    let frames = [&b"FRAME Ip XTIME=1\n"[..], &planes(59, 0), b"FRAME\n", &planes(59, 1)].concat();
    let expected = clip("W7 H5 F0:0 Ip A0:0 C420jpeg", 59, 2);
    for (tail, is_cut) in
        [(&b""[..], false), (b"FRA", true), (b"FRAME\n", true), (b"FRAME\nabc", true)]
    {
        sandbox.write("in.y4m", [b"YUV4MPEG2 H5  W7 XFOO=bar\n", &frames[..], tail].concat());
        let line = "encode in.y4m -o clip.ups --lossless";
        if is_cut {
            warns(&sandbox, line, "last frame is cut short; the 2 before")
        } else {
            drop(sandbox.run(line))
        }
        sandbox.run("decode clip.ups -o OUT.Y4M");
        assert_eq!(sandbox.read("OUT.Y4M"), expected);
    }
}

#[test]
fn pictures_of_every_kind_are_lossless() {
    let (sandbox, colour) = (Sandbox::new(), DynamicImage::from(photograph()));
    let deep = ImageBuffer::from_fn(9, 7, |x, y| {
        Rgba([x * 7001, y * 9001, x * y, 65535 - x].map(|level| level as u16))
    });
    let deep = DynamicImage::from(deep);
    for picture in [
        colour.to_luma8().into(),
        deep.to_luma_alpha8().into(),
        deep.to_rgba8().into(),
        deep.to_luma16().into(),
        deep,
        colour,
    ] {
        picture.save(sandbox.path("in.png")).unwrap();
        sandbox.run("encode in.png -o picture.ups --lossless --preset best");
        sandbox.run("decode picture.ups -o out.png");
        assert_eq!(image::open(sandbox.path("out.png")).unwrap(), picture);
    }
}

#[test]
fn each_device_writes_the_same_file_within_its_cap() {
    let sandbox = Sandbox::new();
    photograph().save(sandbox.path("in.png")).unwrap();
    let [on_cpu, on_gpu] = DEVICES.map(|device| {
        sandbox.run(&format!(
            "--device {device} encode in.png -o picture.ups --bpp 2 --chroma 420 --preset best"
        ));
        sandbox.run(&format!("--device {device} decode picture.ups -o out.png"));
        (sandbox.read("picture.ups"), image::open(sandbox.path("out.png")).unwrap().into_rgb8())
    });
    assert!(
        on_cpu == on_gpu && (3563..=3750).contains(&on_cpu.0.len()),
        "{} bytes",
        on_cpu.0.len()
    );
    let error: usize = on_cpu
        .1
        .iter()
        .zip(photograph().iter())
        .map(|(found, &given)| usize::from(found.abs_diff(given)))
        .sum();
    assert!(error < 5 * on_cpu.1.len());
    let about = info(&sandbox, "picture.ups");
    assert!(
        about["layout"] == "yuv420"
            && about["range"] == "full"
            && about["preset"] == "best"
            && about["frames"] == 1,
        "{about}"
    );
}

#[test]
fn raw_frames_go_in_and_come_out_from_any_place() {
    let (sandbox, frames) = (Sandbox::new(), [0, 1, 2, 3, 4].map(|frame| planes(12, frame)));
    sandbox.write("in.yuv", frames.concat());
    sandbox.run("encode in.yuv -o clip.ups --size 4x2 --layout nv12 --frame-rate 60 --lossless");
    for input in
        ["clip.ups -o out.yuv --start 2 --frames 2", "- -o out.yuv --start 2 --frames 2 < clip.ups"]
    {
        sandbox.run(&format!("decode {input}"));
        assert_eq!(sandbox.read("out.yuv"), frames[2..4].concat());
    }
    let as_planes = [0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 9, 11].map(|at| frames[4][at]);
    assert_eq!(
        sandbox.bytes("decode clip.ups -o - --start 4"),
        [&b"YUV4MPEG2 W4 H2 F60:1 Ip A0:0 C420mpeg2\nFRAME\n"[..], &as_planes].concat()
    );
    sandbox.fails("decode clip.ups -o out.png", &["clip.ups", "more than one frame"]);
    sandbox.fails("decode clip.ups -o out.png --start 5", &["no frame 5"]);
    sandbox.fails(
        "encode in.yuv -o other.ups --size 4x4",
        &["in.yuv", "whole number of frames of 24 bytes"],
    );
}

#[test]
fn complete_frames_outlive_a_killed_encoder() {
    let (sandbox, given) = (Sandbox::new(), clip("W7 H5 F25:1 Ip A1:1 C444", 105, 4));
    let mut child =
        sandbox.command("encode - -o clip.ups --lossless").stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(&given[..given.len() - 50]).unwrap();
    let (frames, start) =
        (|| sandbox.command("info clip.ups").output().unwrap().stdout, Instant::now());
    while !String::from_utf8(frames())
        .unwrap()
        .lines()
        .any(|line| line.split_whitespace().eq(["frames", "3"]))
    {
        assert!(start.elapsed() < Duration::from_secs(60), "the frames were not written");
        std::thread::sleep(Duration::from_millis(20));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(info(&sandbox, "clip.ups")["complete"], false);
    warns(&sandbox, "decode clip.ups -o out.y4m", "truncated; its 3 complete frames");
    assert_eq!(sandbox.read("out.y4m"), given[..given.len() - 111]);
}

#[test]
fn a_recording_outlives_a_malformed_frame() {
    let (sandbox, good) = (Sandbox::new(), clip("W7 H5 F25:1 Ip A1:1 C444", 105, 3));
    sandbox.write("in.y4m", [&good[..], b"GARBAGE\n"].concat());
    let output = sandbox.command("encode - -o new.ups --lossless < in.y4m").output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(message.contains("frame 3") && message.contains("new.ups keeps the 3"), "{message}");
    warns(&sandbox, "decode new.ups -o out.y4m", "its 3 complete frames");
    assert_eq!(sandbox.read("out.y4m"), good);

    // Part of a clip is no use where the input can be read again, and must not replace a whole one.
    sandbox.fails("encode in.y4m -o other.ups", &["frame 3"]);
    sandbox.write("old.ups", "precious");
    sandbox.fails("encode - -o old.ups < in.y4m", &["frame 3"]);
    assert_eq!(sandbox.read("old.ups"), b"precious");
}

#[test]
fn zeros_that_a_crash_leaves_are_passed_over() {
    let (sandbox, given) = (Sandbox::new(), clip("W7 H5 F25:1 Ip A1:1 C444", 105, 3));
    sandbox.write("in.y4m", &given);
    let whole = sandbox.bytes("encode in.y4m -o - --lossless");
    let unfinished = &whole[..whole.len() - 16];
    for (start, warning) in [(unfinished, "its 3 complete frames"), (&whole, "20001 zero bytes")] {
        sandbox.write("clip.ups", [start, &[0; 20_001]].concat());
        warns(&sandbox, "decode clip.ups -o out.y4m", warning);
        assert_eq!(sandbox.read("out.y4m"), given);
        warns(&sandbox, "decode clip.ups -o out.yuv --start 2", "warning");
        assert_eq!(sandbox.read("out.yuv"), planes(105, 2));
    }
    warns(&sandbox, "info clip.ups", "20001 zero bytes");
    sandbox.write("clip.ups", [&whole[..], &[0; 20_001], &whole].concat());
    sandbox.fails("decode clip.ups -o other.y4m", &["follows the end"]);
}

#[test]
fn y4m_means_what_it_does_to_ffmpeg() {
    let sandbox = Sandbox::new();
    for (given, len, siting, written) in [
        ("420", 12, "centre", "420jpeg"),
        ("420p10", 24, "unspecified", "420p10"),
        ("420p11", 24, "unspecified", "420p12"),
        ("444p13", 48, "unspecified", "444p14"),
        ("422p15", 32, "unspecified", "422p16"),
        ("mono14", 16, "unspecified", "mono16"),
    ] {
        sandbox.write("in.y4m", clip(&format!("W4 H2 C{given}"), len, 1));
        sandbox.run("encode in.y4m -o clip.ups --lossless");
        assert_eq!(info(&sandbox, "clip.ups")["siting"], siting, "{given}");
        let header = format!("YUV4MPEG2 W4 H2 F0:0 Ip A0:0 C{written}\n");
        assert!(sandbox.bytes("decode clip.ups -o -").starts_with(header.as_bytes()), "{given}");
    }
}

#[test]
fn a_frame_rate_may_have_decimals() {
    let sandbox = Sandbox::new();
    sandbox.write("in.y4m", clip("W4 H2", 12, 1));
    for (given, stored) in [
        ("29.97", "30000:1001"),
        ("23.976", "24000:1001"),
        ("23.98", "24000:1001"),
        ("59.94", "60000:1001"),
        ("30.0", "30:1"),
        ("12.5", "25:2"),
        ("0.2", "1:5"),
    ] {
        sandbox.run(&format!("encode in.y4m -o clip.ups --frame-rate {given}"));
        assert_eq!(info(&sandbox, "clip.ups")["frame_rate"], stored);
    }
    sandbox.fails("encode in.y4m -o other.ups --frame-rate 0.0", &["29.97"]);
}

#[test]
fn a_cut_to_8_bits_is_told() {
    let sandbox = Sandbox::new();
    let deep = ImageBuffer::from_pixel(9, 9, Rgb([0x8080_u16, 0x4040, 0x2020]));
    deep.save(sandbox.path("in.png")).unwrap();
    sandbox.run("encode in.png -o in.ups --lossless");
    for name in ["a.jpg", "a.bmp", "a.webp", "a.gif"] {
        warns(&sandbox, &format!("decode in.ups -o {name}"), "16 bits, which are cut to 8");
        warns(&sandbox, &format!("resize in.png --size 4x4 -o {name}"), "cut to 8");
        let Rgb([red, green, _]) = image::open(sandbox.path(name)).unwrap().to_rgb8()[(1, 1)];
        assert!(red.abs_diff(0x80) < 3 && green.abs_diff(0x40) < 3, "{name}");
    }
    for name in ["a.png", "a.tif", "a.pam", "a.ppm"] {
        sandbox.run(&format!("decode in.ups -o {name}"));
        assert!(sandbox.samples::<u16>(name, "<u2") == *deep, "{name}");
    }
}

#[test]
fn damage_is_concealed_and_reported() {
    let sandbox = Sandbox::new();
    photograph().save(sandbox.path("in.png")).unwrap();
    let mut file = sandbox.bytes("encode in.png -o - --tiles-per-packet 10");
    let near_the_end = file.len() - 30;
    file[near_the_end] ^= 1;
    sandbox.write("picture.ups", &file);
    warns(&sandbox, "decode picture.ups -o out.png", "first 150x4 at 0,96 in frame 0");
    assert_eq!(info(&sandbox, "picture.ups")["damaged_packets"], 1);
    sandbox.write("picture.ups", &file[..200]);
    sandbox.fails("decode picture.ups -o other.png", &["picture.ups", "truncated"]);
}

#[test]
fn bad_input_is_refused_by_its_cause() {
    let sandbox = Sandbox::new();
    let inputs: [(&[u8], &str); 10] = [
        (b"", "empty"),
        (b"some text", "give --size"),
        (b"YUV4MPEG2 W7 H5", "truncated"),
        (b"YUV4MPEG2 W7\n", "no H"),
        (b"YUV4MPEG2 W7 H5 C411\n", "C411 is not supported"),
        (b"YUV4MPEG2 W7 H5 F25\n", "F25 is not a ratio"),
        (b"YUV4MPEG2 W99999 H99999\nFRAME\n", "16384"),
        (b"YUV4MPEG2 W16384 H16384\nFRAME\nabc", "truncated"),
        (b"YUV4MPEG2 W1 H1 Cmono16\nFRAME\nab", "--lossless"),
        (b"YUV4MPEG2 W1 H1 Cmono\nFRAME\nabFRAME\nab", "frame 1: it does not start with FRAME"),
    ];
    for (bytes, cause) in inputs {
        sandbox.write("input", bytes);
        sandbox.fails("encode input -o clip.ups", &["input", cause]);
    }
    photograph().save(sandbox.path("in.png")).unwrap();
    sandbox.write("clip.ups", "what it was");
    sandbox.fails("encode in.png -o clip.ups --bpp 0.01", &["too low", "at least 0.08"]);
    sandbox.fails("encode in.png -o clip.ups --bpp 1 --lossless", &["cannot be used with"]);
    assert_eq!(sandbox.read("clip.ups"), b"what it was");
    sandbox.fails("decode in.png -o out.png", &["in.png", "not a file", "undoes `encode`"]);
    sandbox.fails("decode clip.ups -o out.mp4", &["out.mp4", "must end in"]);
}

#[test]
fn new_files_are_visual_and_version_1_can_still_be_written() {
    let sandbox = Sandbox::new();
    photograph().save(sandbox.path("in.png")).unwrap();
    for (flags, version, tune) in [
        ("", 2, "visual"),
        ("--tune psnr", 2, "psnr"),
        ("--lossless", 2, "psnr"),
        ("--format 1", 1, "psnr"),
    ] {
        sandbox.run(format!("encode in.png -o out.ups {flags}").trim());
        let fields = info(&sandbox, "out.ups");
        assert_eq!((&fields["version"], &fields["tune"]), (&version.into(), &tune.into()));
    }
    sandbox.fails("encode in.png -o no.ups --format 1 --tune visual", &["--format 1 has no"]);
}

#[test]
fn a_clip_with_a_refresh_is_smaller_and_any_frame_of_it_decodes_alone() {
    let (sandbox, picture) = (Sandbox::new(), image::imageops::grayscale(&photograph()));
    let frame = |top: usize| [b"FRAME\n", &picture.as_raw()[150 * top..][..150 * 64]].concat();
    let (head, frames) = (b"YUV4MPEG2 W150 H64 F25:1 Cmono\n", (0..20).flat_map(frame));
    std::fs::write(sandbox.path("in.y4m"), Vec::from_iter(head.iter().copied().chain(frames)))
        .unwrap();
    sandbox.run("encode in.y4m -o alone.ups --quality 90");
    sandbox.run("encode in.y4m -o clip.ups --quality 90 --bpp 4 --refresh 8 --tiles-per-packet 5");
    let fields = info(&sandbox, "clip.ups");
    assert_eq!([&fields["refresh"], &fields["frames"], &fields["damaged_packets"]], [8, 20, 0]);
    assert!(sandbox.read("clip.ups").len() < sandbox.read("alone.ups").len());

    sandbox.run("decode clip.ups -o all.y4m");
    let (all, len) = (sandbox.read("all.y4m"), frame(0).len());
    for start in [1, 7, 8, 13, 19] {
        sandbox.run(&format!("decode clip.ups --start {start} -o rest.y4m"));
        assert!(
            sandbox.read("rest.y4m").ends_with(&all[all.len() - (20 - start) * len..]),
            "{start}"
        );
    }
    sandbox.fails("encode in.y4m -o no.ups --refresh 8 --format 1", &["--format 1 has no"]);
    sandbox.fails("encode in.y4m -o no.ups --refresh 0", &["1..=2000"]);
}

#[test]
fn the_metadata_of_hdr10_is_kept_and_counts_towards_a_cap() {
    let sandbox = Sandbox::new();
    photograph().save(sandbox.path("in.png")).unwrap();
    let display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,1)";
    sandbox.run(&format!(
        "encode in.png -o a.ups --bpp 0.4 --master-display {display} --max-cll 1000,400"
    ));
    let fields = info(&sandbox, "a.ups");
    assert_eq!([&fields["master_display"], &fields["max_cll"]], [display, "1000,400"]);
    assert!(sandbox.read("a.ups").len() <= 150 * 100 / 20);
    sandbox.run("decode a.ups -o back.png");
    sandbox.fails("encode in.png -o no.ups --master-display G(1,2)", &["not like G(13250"]);
}
