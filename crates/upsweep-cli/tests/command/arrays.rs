use crate::sandbox::{DEVICES, Sandbox, elements_of};

#[test]
fn reduce_prints_the_value_alone() {
    let folder = Sandbox::new();
    folder.save("a.npy", "<u4", &[7, u32::MAX, 2, u32::MAX, 2]);
    folder.save("f.npy", "<f4", &[1.5, f32::NAN, -3.0]);
    for device in DEVICES {
        for (op, answer) in [
            ("sum", "8589934601"),
            ("min", "2"),
            ("max", "4294967295"),
            ("argmin", "2"),
            ("argmax", "1"),
        ] {
            assert_eq!(folder.run(&format!("--device {device} reduce a.npy --op {op}")), answer);
        }
        assert_eq!(folder.run(&format!("reduce f.npy --op min --device {device}")), "NaN");
    }
}

#[test]
fn scans_keep_their_type_and_wrap() {
    let folder = Sandbox::new();
    folder.save("a.npy", "|i1", &[100_i8, 100, -5]);
    for device in DEVICES {
        for (flags, expected) in [
            ("", [100_i8, -56, -61]),
            (" --exclusive", [0, 100, -56]),
            (" --op min", [100, 100, -5]),
        ] {
            folder.run(&format!("--device {device} scan a.npy -o out.npy{flags}"));
            assert_eq!(folder.load::<i8>("out.npy", "|i1"), expected);
        }
    }
}

#[test]
fn histograms_default_as_numpys_do() {
    let folder = Sandbox::new();
    folder.save("a.npy", "<u4", &[0_u32, 1, 3, 5, 5, 8, 10, 11, 400]);
    let cases: [(&str, &[u64]); 3] = [
        ("", &[8, 0, 0, 0, 0, 0, 0, 0, 0, 1]),
        (" --bins 7 --range 0 11", &[2, 1, 0, 2, 0, 1, 2]),
        (" --bins 2 --range -10 10 --cdf", &[0, 7]),
    ];
    for device in DEVICES {
        for (flags, expected) in cases {
            folder.run(&format!("--device {device} histogram a.npy -o out.npy{flags}"));
            assert_eq!(folder.load::<u64>("out.npy", "<u8"), expected);
        }
    }
    let summary = folder.run("histogram a.npy --bins 7 --range 0 11");
    assert!(summary.starts_with("7 bins, 8 elements counted, 1 dropped"), "{summary}");
}

#[test]
fn select_gives_values_or_indices() {
    let folder = Sandbox::new();
    folder.save("a.npy", "<u2", &[5_u16, 6, 7, 8]);
    folder.save("mask.npy", "|b1", &[0_u8, 1, 0, 1]);
    for device in DEVICES {
        folder.run(&format!("--device {device} select a.npy --mask mask.npy -o out.npy"));
        assert_eq!(folder.load::<u16>("out.npy", "<u2"), [6, 8]);
        folder.run(&format!("--device {device} select a.npy --mask mask.npy -o out.npy --indices"));
        assert_eq!(folder.load::<i64>("out.npy", "<i8"), [1, 3]);
    }
}

#[test]
fn sort_is_stable_both_ways() {
    let folder = Sandbox::new();
    folder.save("a.npy", "<f4", &[0.0, f32::NAN, -0.0, f32::NEG_INFINITY, 0.0, -1.0, -f32::NAN]);
    for device in DEVICES {
        for (flags, order) in
            [("", [3, 5, 0, 2, 4, 1, 6]), (" --descending", [1, 6, 0, 2, 4, 5, 3])]
        {
            folder.run(&format!("--device {device} sort a.npy --indices -o out.npy{flags}"));
            assert_eq!(folder.load::<i64>("out.npy", "<i8"), order);
        }
    }
    assert_eq!(folder.run("sort a.npy"), "7 × f32: [-inf, -1.0, 0.0, -0.0, 0.0, NaN, NaN]");
}

#[test]
fn each_row_is_sorted_by_itself_and_the_shape_is_kept() {
    let folder = Sandbox::new();
    folder.write("a.csv", "5,1,5\n2,9,-4\n");
    for device in DEVICES {
        for (flags, expected) in [
            ("", "1,5,5\n-4,2,9\n"),
            (" --indices --descending", "0,2,1\n1,0,2\n"),
            (" --top 2", "1,5\n-4,2\n"),
            (" --top 7 --indices", "1,0,2\n2,0,1\n"),
        ] {
            let command = format!("--device {device} sort a.csv --per-row -o out.csv{flags}");
            folder.run(&command);
            assert_eq!(folder.read("out.csv"), expected.as_bytes(), "{command}");
        }
    }
}

#[test]
fn raw_bf16_is_widened_exactly() {
    let folder = Sandbox::new();
    folder.write("raw", [0xc0, 0x3f, 0x80, 0xff, 0x20, 0xc1]);
    assert_eq!(folder.run("sort raw --dtype bf16"), "3 × f32: [-inf, -10.0, 1.5]");
}

#[test]
fn rle_writes_both_files() {
    let folder = Sandbox::new();
    folder.save("a.npy", "|b1", &[1_u8, 1, 0, 1, 1, 1]);
    for device in DEVICES {
        folder.run(&format!("--device {device} rle a.npy --values v.npy --lengths l.npy"));
        assert_eq!(folder.load::<u8>("v.npy", "|b1"), [1, 0, 1]);
        assert_eq!(folder.load::<i64>("l.npy", "<i8"), [2, 1, 3]);
    }
}

#[test]
fn raw_bytes_go_through_pipes() {
    let folder = Sandbox::new();
    folder.write("raw", [3, 0, 0, 1, 2, 0]);
    assert_eq!(
        elements_of::<u16>(&folder.bytes("sort - --dtype u16 -o - < raw"), "<u2"),
        [2, 3, 256]
    );
}

#[test]
fn devices_lists_the_cpu_and_an_adapter_that_can_be_named() {
    let folder = Sandbox::new();
    let list = folder.run("devices");
    let lines: Vec<_> = list.lines().collect();
    assert!(lines[0].starts_with("CPU") && lines.len() > 1, "{list}");
    folder.save("a.npy", "<u4", &[2, 3]);
    let name = lines[1].split(' ').next().unwrap().to_uppercase();
    assert_eq!(folder.run(&format!("--device {name} reduce a.npy")), "5");
}

#[test]
fn bench_prints_a_checked_line_for_each_case() {
    for device in DEVICES {
        let text = Sandbox::new().run(&format!("--device {device} bench --json --size 12"));
        let lines: Vec<serde_json::Value> =
            text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert!(lines.iter().any(|line| line["case"] == "sort-pairs-u32"));
        for line in lines {
            assert!(
                line["who"] == "upsweep"
                    && (1024..=4096).contains(&line["n"].as_u64().unwrap())
                    && line["ms"].as_f64().unwrap() > 0.0,
                "{line}"
            );
        }
    }
}

#[test]
fn bench_times_small_calls_within_one_pass() {
    let folder = Sandbox::new();
    let text = folder.run("--device gpu bench --in-pass --json --size 10");
    assert!(text.lines().count() == 6 && text.contains(r#""case":"rle-u32""#), "{text}");
    let refusal = folder.command("--device gpu bench --in-pass sort-u32").output().unwrap();
    assert!(String::from_utf8(refusal.stderr).unwrap().contains("takes only reduce-u32"));
}

#[test]
fn unique_and_the_top_of_a_sort_take_numpys_default_types() {
    let sandbox = Sandbox::new();
    sandbox.save("in.npy", "<i8", &[7_i64 << 40, -2, 7 << 40, 5]);
    for device in DEVICES {
        sandbox.run(&format!("--device {device} unique in.npy -o values.npy --counts counts.npy"));
        assert_eq!(sandbox.load::<i64>("values.npy", "<i8"), [-2, 5, 7 << 40]);
        assert_eq!(sandbox.load::<i64>("counts.npy", "<i8"), [1, 1, 2]);
        sandbox.run(&format!(
            "--device {device} sort in.npy --top 3 --descending --indices -o top.npy"
        ));
        assert_eq!(sandbox.load::<i64>("top.npy", "<i8"), [0, 2, 3]);
        assert_eq!(
            sandbox.run(&format!("--device {device} sort in.npy --top 2")),
            "2 × i64: [-2, 5]"
        );
    }
}
