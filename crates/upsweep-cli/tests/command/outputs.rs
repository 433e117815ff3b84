//! Outputs through links and open files, and their permissions. Every link is made in the test's own folder.

use std::fs::{self, File, Permissions};
use std::io::{Read, Seek, Write};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::sandbox::Sandbox;

/// A folder with `a.npy`, and what sorting that gives.
fn with_input() -> (Sandbox, Vec<u8>) {
    let folder = Sandbox::new();
    folder.save("a.npy", "|u1", &[3_u8, 1, 2]);
    let sorted = folder.bytes("sort a.npy -o -");
    (folder, sorted)
}

#[test]
fn links_to_nothing_yet_are_written_through() {
    let (folder, sorted) = with_input();
    fs::create_dir(folder.path("inner")).unwrap();
    // The second link counts from its own folder.
    for (link, target) in
        [("first", "inner/second"), ("inner/second", "real"), ("clip", "real.ups")]
    {
        symlink(target, folder.path(link)).unwrap();
    }
    for _new_and_then_existing in 0..2 {
        folder.run("sort a.npy -o first");
        assert_eq!(folder.read("inner/real"), sorted);
    }
    folder.write("a.pgm", "P5 1 1 255\n.");
    folder.run("encode a.pgm -o clip");
    assert_eq!(folder.read("real.ups"), folder.bytes("encode a.pgm -o -"));
    assert!(["first", "inner/second", "clip"].iter().all(|link| folder.path(link).is_symlink()));
}

#[test]
fn links_that_lead_nowhere_are_refused() {
    let (folder, _) = with_input();
    for (link, target) in [("circle", "circle"), ("astray", "missing/file"), ("twin", "file")] {
        symlink(target, folder.path(link)).unwrap();
    }
    folder.fails("sort a.npy -o circle", &["circle: its links"]);
    folder.fails("sort a.npy -o astray", &["astray", "its folder"]);
    folder.fails("rle a.npy --values twin --lengths file", &["two outputs"]);
}

#[test]
fn a_link_to_an_open_file_adds_to_that_file() {
    let (folder, sorted) = with_input();
    for (descriptor, has_a_name) in [(1, false), (1, true), (2, false), (2, true)] {
        let link = format!("link-{descriptor}-{has_a_name}");
        symlink(format!("/proc/self/fd/{descriptor}"), folder.path(&link)).unwrap();
        let name = folder.path(&format!("{link}.open"));
        let mut file = File::create_new(&name).unwrap();
        file.write_all(b"earlier").unwrap();
        if !has_a_name {
            fs::remove_file(name).unwrap();
        }
        let (mut command, open) =
            (folder.command(&format!("sort a.npy -o {link}")), file.try_clone().unwrap());
        let command = if descriptor == 1 { command.stdout(open) } else { command.stderr(open) };
        assert!(command.status().unwrap().success() && folder.path(&link).is_symlink());

        let mut arrived = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut arrived)).unwrap();
        assert_eq!(arrived, [b"earlier", &sorted[..]].concat(), "{link}");
    }
}

#[test]
fn compression_keeps_the_mode_of_its_input() {
    let (folder, _) = with_input();
    let mode = |name| fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o7777;
    for given in [0o600, 0o755, 0o640] {
        fs::set_permissions(folder.path("a.npy"), Permissions::from_mode(given)).unwrap();
        folder.run("compress a.npy -o a.upz");
        folder.run("decompress a.upz -o back");
        assert_eq!([mode("a.upz"), mode("back")], [given; 2]);
    }
    // Any other output keeps the mode of the file that it replaces.
    folder.run("sort - -o back < a.npy");
    assert_eq!(mode("back"), 0o640);
}
