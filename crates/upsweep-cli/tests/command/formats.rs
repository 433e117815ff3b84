//! Netpbm, text, half floats and raw YUV, and outputs that are what their names say.

use bytemuck::cast_slice;
use serde_json::Value;

use crate::codec::warns;
use crate::sandbox::{Sandbox, npy};
use crate::tiff_files::{EXTRA, Page, tiff};

#[test]
fn a_pgm_keeps_its_samples_and_its_maximum() {
    let (sandbox, values) = (Sandbox::new(), [0, 1, 2048, 4095_u16]);
    let file = [b"P5\n4 1\n4095\n", values.map(u16::to_be_bytes).as_flattened()].concat();
    sandbox.write("a.pgm", &file);
    sandbox.write("plain.pgm", "P2\n# plain\n4 1\n4095\n0 1\n2048 4095");
    sandbox.run("encode a.pgm --lossless -o a.ups");
    for name in ["back.pgm", "back.npy", "back.tif"] {
        sandbox.run(&format!("decode a.ups -o {name}"));
    }
    for name in ["a.pgm", "plain.pgm", "back.npy", "back.tif"] {
        assert_eq!(sandbox.samples::<u16>(name, "<u2"), values);
    }
    assert_eq!(sandbox.read("back.pgm"), file);

    // A PNG has no maximum of its own, so there white must be the largest sample.
    sandbox.write("dim.pgm", b"P5 2 1 15\n\x05\x0f");
    sandbox.run("resize dim.pgm --size 2x1 -o shown.png");
    assert_eq!(sandbox.samples::<u8>("shown.png", "|u1"), [85, 255]);
    warns(&sandbox, "resize dim.pgm --size 2x1 -o kept.npy", "white is 15");
    assert_eq!(sandbox.load::<u8>("kept.npy", "|u1"), [5, 15]);
}

#[test]
fn numbers_as_people_and_spreadsheets_save_them() {
    let sandbox = Sandbox::new();
    let utf16 = "\u{feff}a\tb\r\n1.5\t-2\r\n30\t4e2\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect::<Vec<_>>();
    for file in [
        &b"1.5,-2\n30,4e2\n"[..],
        b"\xef\xbb\xbf1.5, -2\r\n30, 4e2",
        b"# made by NumPy\n 1.5   -2\n30 400\n\n",
        b"Results,\n,\nBMI,\"size, \xb5m\"\n\"1.5\",\"-2\",\n,,\n30,400,\n",
        b"P1;P2\r1,5;-2\r30;400\r",
        b"depth\n1,5\n-2\n30\n400\n",
        &utf16,
    ] {
        sandbox.write("a.csv", file);
        assert_eq!(
            sandbox.samples::<f64>("a.csv", "<f8"),
            [1.5, -2.0, 30.0, 400.0],
            "{}",
            file.escape_ascii()
        );
    }
    sandbox.write("whole.txt", "9007199254740993\n-1\n");
    assert_eq!(sandbox.run("reduce - < whole.txt"), "9007199254740992");
    for (file, words) in [
        ("1,2\n3\n", &["line 2", "1 numbers"][..]),
        ("1,2,3\n4,,6\n", &["line 2, column 2", "empty"]),
        ("a,b\n#DIV/0!,2\n3,4\n", &["line 2", "#DIV/0!"]),
        ("NA\n2\n", &["line 1", "NA"]),
        ("1O\n2\n", &["line 1", "1O is not a number"]),
        ("1,234;5\n", &["1,234 is ambiguous"]),
        ("some\nwords\n", &["neither", "--dtype"]),
    ] {
        sandbox.write("bad.csv", file);
        sandbox.fails("reduce bad.csv", words);
    }
}

#[test]
fn half_floats_and_the_headers_of_python_2() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", "<f2", &[0x7bff_u16, 0x0001, 0xbc00]);
    sandbox.run("sort a.npy -o out.npy");
    assert_eq!(sandbox.load::<u16>("out.npy", "<f2"), [0xbc00, 0x0001, 0x7bff]);
    assert_eq!(sandbox.run("reduce a.npy --op max"), "65504.0");
    sandbox.write("old.npy", npy(1, "|u1", false, "(3L, 2L)", &[1, 2, 3, 4, 5, 6]));
    assert_eq!(sandbox.run("reduce old.npy"), "21");
    sandbox.save("flags.npy", "|b1", &[255_u8, 0, 2]);
    assert_eq!(sandbox.run("reduce flags.npy"), "2");
}

#[test]
fn an_output_is_what_its_name_says() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", "<f4", &[0.1_f32, -2.0]);
    sandbox.write("a.ppm", b"P6 2 1 255\n\x00\x00\x00\xff\xff\xff");
    for (name, expected) in
        [("out.csv", &b"-2.0\n0.1\n"[..]), ("out.raw", cast_slice(&[-2.0_f32, 0.1]))]
    {
        sandbox.run(&format!("sort a.npy -o {name}"));
        assert_eq!(sandbox.read(name), expected);
    }
    sandbox.run("sort a.npy -o out.tif");
    assert_eq!(sandbox.samples::<f32>("out.tif", "<f4"), [-2.0, 0.1]);
    sandbox.run("histogram a.ppm --per-channel --bins 2 -o out.tsv");
    assert_eq!(sandbox.read("out.tsv"), b"1\t1\n".repeat(3));

    sandbox.run("resize a.ppm --size 2x1 -o out.ppm");
    assert_eq!(sandbox.read("out.ppm"), b"P6\n2 1\n255\n\x00\x00\x00\xff\xff\xff");
    warns(&sandbox, "resize a.ppm --size 2x1 -o out.pgm", "colour");
    assert_eq!(sandbox.read("out.pgm"), b"P5\n2 1\n255\n\x00\xff");

    sandbox.write("<b>&.npy", sandbox.read("a.npy"));
    sandbox.run("histogram <b>&.npy --plot plot.svg");
    let svg = String::from_utf8(sandbox.read("plot.svg")).unwrap();
    assert!(svg.starts_with("<svg") && svg.contains("&lt;b&gt;&amp;.npy"), "{svg}");
    sandbox.run("histogram a.npy --plot plot.jpg");
    sandbox.run("match a.ppm a.ppm --draw drawn.bmp");
    assert!(
        sandbox.read("plot.jpg").starts_with(b"\xff\xd8")
            && sandbox.read("drawn.bmp").starts_with(b"BM")
    );

    for line in [
        "sort a.npy -o out.png",
        "sort a.npy -o out.npz",
        "histogram a.npy --plot plot.pdf",
        "match a.ppm a.ppm --draw drawn.svg",
        "resize a.ppm --size 2x1 -o out.pbm",
        "compress a.npy -o out.gz",
        "encode a.ppm -o out.mp4",
    ] {
        sandbox.fails(line, &["the name must end in"]);
    }
}

#[test]
fn p010_has_its_samples_in_the_top_bits() {
    let (sandbox, samples) = (Sandbox::new(), [1_u16, 2, 3, 1023, 100, 900]);
    sandbox.write("a.yuv", cast_slice(&samples.map(|sample| sample << 6)));
    sandbox.run("encode a.yuv --size 2x2 --layout p010 --lossless -o a.ups");
    assert!(sandbox.bytes("decode a.ups -o -").ends_with(cast_slice(&samples)));
    for line in [
        "decode a.ups -o back.p010",
        "decode a.ups --layout p010 -o back.yuv",
        "resize a.yuv --input-size 2x2 --layout p010 --size 2x2 -o same.yuv",
    ] {
        sandbox.run(line);
        assert_eq!(sandbox.read(line.rsplit(' ').next().unwrap()), sandbox.read("a.yuv"));
    }
    sandbox.write("low.yuv", cast_slice(&samples));
    warns(&sandbox, "encode low.yuv --size 2x2 --layout p010 -o b.ups", "low 6 bits");
}

#[test]
fn untagged_video_has_the_matrix_that_players_take() {
    let sandbox = Sandbox::new();
    let clip = |rows: usize, yuv: [u8; 3]| {
        let planes = yuv.map(|level| vec![level; 2 * rows]).concat();
        sandbox.write(
            "a.y4m",
            [format!("YUV4MPEG2 W2 H{rows} C444\nFRAME\n").as_bytes(), &planes].concat(),
        );
    };
    let shows_red = |line: &str| {
        sandbox.run(&format!("{line} -o shown.npy"));
        sandbox
            .load::<u8>("shown.npy", "|u1")
            .iter()
            .zip([255, 0, 0])
            .all(|(own, red)| own.abs_diff(red) <= 2)
    };
    let (by_709, by_601) = ([63, 102, 240], [81, 90, 240]);
    for (rows, own, other, flag) in [(577, by_709, by_601, "bt601"), (576, by_601, by_709, "bt709")]
    {
        clip(rows, own);
        sandbox.run("encode a.y4m --lossless -o a.ups");
        assert!(shows_red("decode a.ups") && shows_red("resize a.y4m --size 1x1"));
        // RGB becomes the YUV that a player would turn back into it.
        sandbox.run("decode a.ups -o red.png");
        assert!(sandbox.bytes("resize red.png --size 1x1 -o -").starts_with(b"\x89PNG"));
        sandbox.run(&format!("resize red.png --size 2x{rows} -o red.y4m"));
        assert!(shows_red("resize red.y4m --size 1x1"));

        clip(rows, other);
        sandbox.run("encode a.y4m --lossless -o a.ups");
        sandbox.run(&format!("encode a.y4m --lossless --matrix {flag} -o tagged.ups"));
        assert!(!shows_red("decode a.ups") && shows_red("decode tagged.ups"));
        assert!(shows_red(&format!("decode a.ups --matrix {flag}")));
    }
    sandbox.run("encode a.y4m --matrix bt2020 --transfer pq --primaries 9 --range full -o a.ups");
    let info: Value = serde_json::from_str(&sandbox.run("info a.ups --json")).unwrap();
    let tags = ["matrix", "transfer", "primaries", "range"].map(|name| info[name].to_string());
    assert_eq!(tags, ["9", "16", "9", "\"full\""]);
    sandbox.fails("encode a.y4m --transfer gamma -o b.ups", &["--transfer", "hlg"]);
}

#[test]
fn a_last_channel_that_is_data_weighs_nothing() {
    let (sandbox, flow) = (Sandbox::new(), [100, 0, 200, 10]);
    sandbox.write("a.npy", npy(1, "|u1", false, "(1, 2, 2)", &flow));
    sandbox.write("bands.tif", tiff(&[Page::new([1, 2, 2], 8, flow).with(EXTRA, &[0])]));
    sandbox
        .write("premultiplied.tif", tiff(&[Page::new([1, 1, 2], 8, [50, 102]).with(EXTRA, &[1])]));
    for (input, output, expected) in [
        ("a.npy", "out.npy", [200, 5]),
        ("a.npy --no-alpha", "out.npy", [150, 5]),
        ("a.npy --no-alpha --device gpu", "out.npy", [150, 5]),
        ("bands.tif", "out.tif", [150, 5]),
        ("premultiplied.tif", "out.png", [125, 102]),
    ] {
        sandbox.run(&format!("resize {input} --size 1x1 --filter area -o {output}"));
        assert_eq!(sandbox.samples::<u8>(output, "|u1"), expected, "{input}");
    }
}
