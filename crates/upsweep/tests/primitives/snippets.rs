//! Mistakes in the caller's WGSL, and its arguments.

use upsweep::{Condition, Device, Error, GpuError, Operator};

use crate::harness::on_gpu::gpus;

#[test]
fn a_mistake_points_into_the_snippet() {
    let (path, _) = gpus().next().unwrap();
    let cases = [
        ("\n\nfn combine(a: u32, b: u32) -> u32 { return a + c; }", 3, "`c`"),
        ("fn combine(a: u32, b: u32) -> u32 {\n    return a b;\n}", 2, "return a b;"),
        ("fn combine(a: u32, b: u32) -> u32 {\n    return a < b;\n}", 2, "return a < b;"),
        (
            "\nfn combine(a: vec2u, b: vec2u) -> vec2u { return a; }",
            2,
            "8 bytes, where Rust's type has 4",
        ),
        ("\nfn combine(a: u32) -> u32 { return a; }", 2, "must take 2 parameters"),
        ("\nfn combine(a: bool, b: u32) -> u32 { return b; }", 2, "not made of"),
        ("fn add(a: u32, b: u32) -> u32 { return a; }", 1, "does not define `fn combine`"),
        ("\nvar<private> total: u32;", 2, "only types, constants and functions"),
    ];
    for (wgsl, expected, words) in cases {
        let error =
            path.device.reduce_with(&[1_u32], Operator::from_wgsl(wgsl, 0_u32)).unwrap_err();
        let is_placed =
            matches!(error, Error::Gpu(GpuError::Snippet { line, .. }) if line == expected);
        assert!(is_placed && error.to_string().contains(words), "{error}");
    }
    let not_a_test = Condition::from_wgsl("fn keep(a: u32) -> u32 { return a; }");
    assert!(
        path.device
            .select_with(&[1_u32], &not_a_test)
            .unwrap_err()
            .to_string()
            .contains("must return a bool")
    );
    assert!(
        Device::cpu()
            .select_with(&[1_u32], &not_a_test)
            .unwrap_err()
            .to_string()
            .contains("only WGSL")
    );
    assert!(
        path.device
            .select_with(&[1_u16], Condition::from_wgsl(""))
            .unwrap_err()
            .to_string()
            .contains("multiple of 4")
    );
}

#[test]
fn arguments_are_read_each_time_that_the_work_runs() {
    let (path, gpu) = gpus().next().unwrap();
    let wgsl = "struct Band { low: i32, high: i32 }
        fn keep(x: i32, index: u32, band: Band) -> bool { return band.low <= x && x < band.high; }";
    let band = gpu.upload(&[2, 4]).unwrap();
    let within = Condition::from_wgsl(wgsl).arguments(&band);
    assert_eq!(path.device.select_with(&[1, 2, 3, 4], &within), Ok(vec![2, 3]));
    gpu.queue().write_buffer(&band, 4, bytemuck::bytes_of(&9));
    assert_eq!(path.device.select_with(&[1, 2, 3, 4], &within), Ok(vec![2, 3, 4]));
    assert!(
        path.device
            .select_with(&[1], Condition::from_wgsl(wgsl))
            .unwrap_err()
            .to_string()
            .contains("no buffer")
    );

    let scaled = "fn transform(x: i32, index: u32, by: i32) -> i32 { return x * by; }
        fn combine(a: i32, b: i32) -> i32 { return a + b; }";
    assert_eq!(
        path.device.reduce_by_key(
            &[5, 5],
            &[1, 2],
            Operator::from_wgsl(scaled, 0).arguments(&band)
        ),
        Ok((vec![5], vec![6]))
    );
}
