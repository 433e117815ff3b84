use crate::sandbox::{Sandbox, npy};

#[test]
fn bad_arguments() {
    let folder = Sandbox::new();
    folder.save("a.npy", "<u4", &[1, 2, 3]);
    folder.save("short.npy", "|b1", &[1_u8, 0]);
    let cases: [(&str, &[&str]); 9] = [
        ("histogram a.npy --bins 0 -o out.npy", &["bins", "not 0"]),
        ("histogram a.npy --bins 99999999999 -o out.npy", &["bins", "1048576"]),
        ("histogram a.npy --range 5 1 -o out.npy", &["range", "inverted"]),
        ("select a.npy --mask short.npy -o out.npy", &["a.npy", "short.npy", "3", "2"]),
        ("sort missing.npy -o out.npy", &["missing.npy"]),
        ("sort a.npy -o nowhere/out.npy", &["nowhere", "folder"]),
        ("rle a.npy --values out.npy --lengths ./out.npy", &["out.npy", "two outputs"]),
        ("scan a.npy --op product", &["product"]),
        ("--device abacus sort a.npy -o out.npy", &["abacus"]),
    ];
    for (line, words) in cases {
        folder.fails(line, words);
    }
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let (folder, whole) = (Sandbox::new(), npy(2, "<u4", false, "(2,)", &[0; 8]));
    for len in [3, 6, 9, 50, 128, whole.len() - 1] {
        folder.write("cut.npy", &whole[..len]);
        folder.fails("sort cut.npy -o out.npy", &["cut.npy", "truncated"]);
    }
    folder.write("raw", [0; 7]);
    folder.fails("sort raw --dtype u32 -o out.npy", &["raw", "7 bytes"]);
}

#[test]
fn what_is_not_an_array_of_numbers_is_named() {
    let folder = Sandbox::new();
    let cases = [
        (npy(1, "<c8", false, "(1,)", &[0; 8]), "c8"),
        (npy(1, "<u4", false, "(4294967296, 4294967296)", &[]), "truncated"),
        (npy(9, "<u4", false, "(0,)", &[]), "version 9"),
        (b"\x01\x02\x03".to_vec(), "--dtype"),
        (Vec::new(), "empty"),
    ];
    for (file, cause) in cases {
        folder.write("a.npy", file);
        folder.fails("reduce a.npy", &["a.npy", cause]);
    }
}

#[test]
fn a_failure_leaves_existing_files_as_they_were() {
    let folder = Sandbox::new();
    folder.save("a.npy", "<u4", &[1, 2, 3]);
    folder.write("old.npy", "precious");
    folder.fails("rle a.npy --values old.npy --lengths nowhere/l.npy", &["nowhere"]);
    assert_eq!(folder.read("old.npy"), b"precious");
}

/// Elsewhere the system's own back end cannot be hidden.
#[cfg(target_os = "linux")]
#[test]
fn without_an_adapter_only_auto_and_the_cpu_work() {
    let folder = Sandbox::new();
    folder.save("a.npy", "<u4", &[1, 2, 3]);
    let no_driver = [("VK_DRIVER_FILES", "none.json"), ("VK_ICD_FILENAMES", "none.json")];
    folder.expect_failure(
        folder.command("--device gpu sort a.npy -o out.npy").envs(no_driver),
        &["no GPU adapter"],
    );
    assert_eq!(folder.command("reduce a.npy").envs(no_driver).output().unwrap().stdout, b"6\n");
}

#[test]
fn an_output_that_is_an_input_is_refused() {
    let folder = Sandbox::new();
    folder.save("a.npy", "|u1", &[3_u8, 1, 2]);
    std::fs::hard_link(folder.path("a.npy"), folder.path("link.npy")).unwrap();
    let (before, words) = (folder.read("a.npy"), ["also an input"]);
    for line in [
        "sort a.npy -o a.npy",
        "histogram ./a.npy --plot link.npy",
        "unique a.npy --counts a.npy",
        "rle a.npy --values a.npy",
        "rle a.npy --lengths a.npy",
        "select link.npy --mask a.npy -o a.npy",
        "compress - -o a.npy < a.npy",
        "encode a.npy -o a.npy",
        "resize a.npy -o a.npy --size 1x1",
        "correlate a.npy a.npy -o a.npy",
        "match a.npy a.npy --scores a.npy",
        "match a.npy a.npy --draw a.npy",
    ] {
        folder.fails(line, &words);
    }
    let appended = std::fs::File::options().append(true).open(folder.path("a.npy")).unwrap();
    folder.expect_failure(folder.command("compress a.npy -o -").stdout(appended), &words);
    assert_eq!(folder.read("a.npy"), before);
}
