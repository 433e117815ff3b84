use crate::sandbox::{DEVICES, Sandbox, npy};

fn with_text() -> Sandbox {
    let folder = Sandbox::new();
    folder.write("a.txt", ["so it goes\n".repeat(14_000), " ".repeat(150_000)].concat());
    folder
}

#[test]
fn each_device_reads_what_the_other_wrote() {
    let folder = with_text();
    for method in ["ans", "rle", "rle32"] {
        for (writer, reader) in [("cpu", "gpu"), ("gpu", "cpu")] {
            folder.run(&format!(
                "--device {writer} compress a.txt -o {writer}.upz --method {method}"
            ));
            folder.run(&format!("--device {reader} decompress {writer}.upz -o back"));
            assert!(folder.read("back") == folder.read("a.txt"));
        }
        assert!(
            folder.read("cpu.upz") == folder.read("gpu.upz")
                && folder.read("cpu.upz").len() < 230_000
        );
    }
}

#[test]
fn pipes_and_empty_files() {
    let folder = with_text();
    folder.write("empty", "");
    for name in ["a.txt", "empty"] {
        folder.write("piped", folder.bytes(&format!("compress - -o - < {name}")));
        assert!(folder.bytes("decompress - -o - < piped") == folder.read(name));
    }
}

#[test]
fn info_describes_the_file() {
    let folder = with_text();
    folder.run("compress a.txt -o a.upz --method rle --no-checksums");
    let info: serde_json::Value =
        serde_json::from_str(&folder.run("info - --json < a.upz")).unwrap();
    assert!(
        info["method"] == "rle" && info["checksums"] == false && info["original_bytes"] == 304_000,
        "{info}"
    );
    assert!(
        info["compressed_bytes"] == folder.read("a.upz").len()
            && info["blocks"] == 3
            && info["stored_blocks"] == 1,
        "{info}"
    );
    assert!(folder.run("info a.upz").contains("original bytes      304000"));
}

#[test]
fn damage_names_the_file_and_leaves_no_output() {
    let folder = with_text();
    folder.run("compress a.txt -o a.upz");
    let mut file = folder.read("a.upz");
    folder.write("cut.upz", &file[..file.len() - 1]);
    file[5000] ^= 4;
    folder.write("bad.upz", file);
    for (name, cause) in [
        ("cut.upz", "truncated"),
        ("bad.upz", "block 0: the checksum"),
        ("a.txt", "not a file compressed"),
    ] {
        for device in DEVICES {
            folder.fails(&format!("--device {device} decompress {name} -o out"), &[name, cause]);
        }
        folder.fails(&format!("info {name}"), &[name, cause]);
    }
    folder.fails("compress missing -o out", &["missing"]);
    folder.fails("compress . -o out", &["cannot read"]);
    #[cfg(target_os = "linux")]
    folder.fails("decompress a.upz -o /dev/full", &["/dev/full", "No space"]);
}

/// Columns that differ widely, each of which rises slowly down 90 rows.
fn columns() -> Vec<u16> {
    (0..90 * 70_u32).map(|at| ((at % 70).pow(3) * 977 % 50_000 + at / 70) as u16).collect()
}

/// Compresses a file, checks that it comes back, and describes what was written.
fn round_trip(folder: &Sandbox, name: &str, flags: &str) -> serde_json::Value {
    folder.run(format!("--device cpu compress {name} -o out.upz {flags}").trim_end());
    assert!(folder.bytes("--device cpu decompress out.upz -o -") == folder.read(name), "{name}");
    serde_json::from_str(&folder.run("info out.upz --json")).unwrap()
}

#[test]
fn a_npy_file_brings_its_type_and_shape() {
    let (folder, little) = (Sandbox::new(), columns());
    let big = Vec::from_iter(little.iter().map(|number| number.swap_bytes()));
    for (descr, fortran, shape, numbers, dtype) in [
        ("<u2", false, "(90, 70)", &little, "u16"),
        (">u2", false, "(90, 70, 1)", &big, "u16"),
        ("<i2", true, "(70, 90)", &little, "i16"),
        ("<M8[ns]", false, "(45, 35)", &little, "i64"),
        ("<c8", false, "(45, 35)", &little, "f32"),
    ] {
        folder.write("a.npy", npy(1, descr, fortran, shape, bytemuck::cast_slice(numbers)));
        let info = round_trip(&folder, "a.npy", "");
        assert!(info["dtype"] == dtype && info["version"] == 2, "{descr}: {info}");
        assert!(info["ratio"].as_f64() > Some(6.0), "{descr}: {info}");
    }
    assert!(folder.bytes("--device cpu compress - -o - < a.npy") == folder.read("out.upz"));
    for (flags, version) in [("--format 1", 1), ("--method ans", 2)] {
        let info = round_trip(&folder, "a.npy", flags);
        assert!(info["method"] == "ans" && info["dtype"].is_null() && info["version"] == version);
    }
}

#[test]
fn raw_bytes_take_their_type_and_rows_from_flags() {
    let folder = Sandbox::new();
    folder.write("a.raw", bytemuck::cast_slice(&columns()));
    for flags in
        ["--dtype u16 --row 70", "--dtype u16 --row 35 --channels 2", "--dtype bf16 --channels 70"]
    {
        let info = round_trip(&folder, "a.raw", flags);
        assert!(
            info["method"] == "numbers" && info["ratio"].as_f64() > Some(10.0),
            "{flags}: {info}"
        );
    }
    folder.fails("compress a.raw -o b.upz --dtype u16 --format 1", &["--dtype", "--format 2"]);
    folder.fails("compress a.raw -o b.upz --row 70 --method rle", &["--row", "no other method"]);
}

#[test]
fn bytes_that_shrink_little_get_advice() {
    let folder = Sandbox::new();
    let names = npy(1, "|S2", false, "(6300,)", bytemuck::cast_slice(&columns()));
    for content in [&names[128..], &names, &names[1..]] {
        folder.write("a", content);
        let output = folder.command("--device cpu compress a -o a.upz").output().unwrap();
        let advice = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.success() && advice.contains("--dtype") && advice.contains("zstd"),
            "{advice}"
        );
    }
}
