use crate::sandbox::{DEVICES, Sandbox};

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
