//! Mistakes in the caller's WGSL, and its arguments.

use upsweep::{Condition, Device, Error, GpuError, Operator, Prefix};

use crate::harness::on_gpu::gpus;
use crate::refusals::says;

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
            "8 bytes, where the caller's type has 4",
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

#[test]
fn arguments_in_the_place_of_the_index_are_named() {
    let (path, gpu) = gpus().next().unwrap();
    let buffer = gpu.upload(&[0_u32; 100]).unwrap();
    for (parameters, cause) in [
        ("low: f32", "arguments come third"),
        ("band: vec2u", "arguments come third"),
        ("index: u32, table: array<u32, 100>", "invalid arguments: a snippet takes at most 256"),
    ] {
        let keep = Condition::from_wgsl(format!(
            "fn keep(x: u32, {parameters}) -> bool {{ return true; }}"
        ));
        says(path.device.select_with(&[1_u32], keep.arguments(&buffer)), cause);
    }
}

#[test]
fn core_functions_and_any_names_are_accepted() {
    let (path, _) = gpus().next().unwrap();
    let wgsl = "
        alias Pair = array<f32, 2>;
        const one = 1.0;
        fn combine_words(a: f32, b: f32) -> f32 { let user_one = 0.0; return (a + b) * one + user_one; }
        fn result_(x: u32) -> vec2f { return unpack2x16float(pack2x16float(unpack2x16float(x))); }
        fn transform(x: u32) -> Pair { return Pair(result_(x).x, result_(x).y); }
        fn combine(a: Pair, b: Pair) -> Pair { return Pair(combine_words(a[0], b[0]), a[1] + b[1]); }";
    // The halves 1 and 2, and then 0.5 and −1.
    let sums = path
        .device
        .reduce_with(&[0x4000_3c00_u32, 0xbc00_3800], Operator::from_wgsl(wgsl, [0.0_f32; 2]));
    assert_eq!(sums, Ok([1.5, 1.0]));

    let wgsl = "fn keep_words(x: u32) -> bool { return x > 1u; } fn keep(x: u32) -> bool { return keep_words(x); }";
    assert_eq!(path.device.select_with(&[1_u32, 2], Condition::from_wgsl(wgsl)), Ok(vec![2]));
}

/// A 0 would keep either loop going for good.
#[test]
fn user_code_sees_only_real_elements() {
    let wgsl = "
        fn halvings(start: u32) -> u32 {
            var count = 0u;
            for (var x = start; x != 1u; x /= 2u) { count++; }
            return count;
        }
        fn transform(x: u32) -> u32 { return 1u << halvings(x); }
        fn combine(a: u32, b: u32) -> u32 { return 1u << max(halvings(a), halvings(b)); }";
    let input: Vec<u32> = (1..=1000).collect();
    let expected: Vec<_> = input.iter().map(|x| 1 << x.ilog2()).collect();
    for (path, _) in gpus().filter(|(path, _)| !path.is_spared() || path.name.contains("withhold"))
    {
        let found =
            path.device.scan_with(&input, Operator::from_wgsl(wgsl, 1_u32), Prefix::Inclusive);
        path.assert_same(&found.unwrap(), &expected, "halvings");
    }
}
