//! Every way in which NumPy saves an array.

use crate::sandbox::{DEVICES, Sandbox, npy};

#[test]
fn every_header_version_byte_order_and_axis_order() {
    let folder = Sandbox::new();
    for version in 1..=3 {
        for (descr, encode) in
            [("<i4", i32::to_le_bytes as fn(i32) -> [u8; 4]), (">i4", i32::to_be_bytes)]
        {
            for (fortran, stored) in [(false, [1, 2, 3, 4, 5, -6]), (true, [1, 4, 2, 5, 3, -6])] {
                folder.write(
                    "a.npy",
                    npy(version, descr, fortran, "(2, 1, 3)", stored.map(encode).as_flattened()),
                );
                folder.run("scan a.npy -o out.npy");
                assert_eq!(folder.load::<i32>("out.npy", "<i4"), [1, 3, 6, 10, 15, 9]);
            }
        }
    }
}

#[test]
fn numpys_default_types_run_on_every_device() {
    let folder = Sandbox::new();
    folder.save("i.npy", "<i8", &[i64::MAX, 1 << 40, -1]);
    folder.save("f.npy", "<f8", &[0.1, 1e300, -2.0]);
    assert_eq!(folder.run("reduce i.npy"), (i128::from(i64::MAX) + (1 << 40) - 1).to_string());
    folder.run("sort f.npy -o out.npy");
    assert_eq!(folder.load::<f64>("out.npy", "<f8"), [-2.0, 0.1, 1e300]);
    folder.run("--device gpu sort i.npy -o out.npy");
    assert_eq!(folder.load::<i64>("out.npy", "<i8"), [-1, 1 << 40, i64::MAX]);
}

#[test]
fn bools_are_counted() {
    let folder = Sandbox::new();
    folder.save("a.npy", "|b1", &[1_u8; 300]);
    for device in DEVICES {
        assert_eq!(folder.run(&format!("--device {device} reduce a.npy")), "300");
        folder.run(&format!("--device {device} scan a.npy -o out.npy"));
        assert_eq!(folder.load::<i64>("out.npy", "<i8"), (1..=300).collect::<Vec<_>>());
    }
}

#[test]
fn no_axes_and_no_elements() {
    let folder = Sandbox::new();
    folder.write("scalar.npy", npy(1, "<u4", false, "()", &[9, 0, 0, 0]));
    folder.write("empty.npy", npy(1, "<u4", true, "(3, 0)", &[]));
    for device in DEVICES {
        assert_eq!(folder.run(&format!("--device {device} reduce scalar.npy")), "9");
        assert_eq!(folder.run(&format!("--device {device} reduce empty.npy")), "0");
        folder.fails(
            &format!("--device {device} reduce empty.npy --op max"),
            &["empty.npy", "is empty"],
        );
        for command in ["scan -o", "sort -o", "select --mask empty.npy -o", "rle --values"] {
            folder.run(&format!("--device {device} {command} out.npy empty.npy"));
            assert_eq!(folder.load::<u32>("out.npy", "<u4"), [0; 0]);
        }
    }
}
