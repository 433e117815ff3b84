//! `upsweep check`, and the self-test that runs when a GPU is opened.

use serde_json::Value;

use crate::sandbox::Sandbox;

#[test]
fn every_answer_is_right_on_each_device() {
    let folder = Sandbox::new();
    let text = folder.run("--device cpu check");
    assert!(
        text.contains("ok      sort of pairs") && text.ends_with(" passed, 0 failed"),
        "{text}"
    );

    let report: Value = serde_json::from_str(&folder.run("--device gpu check --json")).unwrap();
    let cases = report["cases"].as_array().unwrap();
    assert!(
        report["passed"] == true && cases.iter().all(|case| case["passed"] == true),
        "{report}"
    );
    assert!(cases.iter().any(|case| case["name"] == "codec, from and to a texture"), "{report}");
    assert!(
        ["driver", "subgroups", "tuning"].iter().all(|fact| report[fact].is_string()),
        "{report}"
    );
}

#[test]
fn a_gpu_whose_subgroups_lie_is_used_without_them() {
    let folder = Sandbox::new();
    folder.save("sizes.npy", "<u4", &[1_u32; 5000]);
    let mut command = folder.command("--device gpu scan sizes.npy -o ends.npy");
    let output = command.env("UPSWEEP_EMULATE_SUBGROUPS", "32,wrong-shuffles").output().unwrap();
    let warning = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && warning.contains("is used without subgroups"), "{warning}");
    assert!(folder.load::<u32>("ends.npy", "<u4").into_iter().eq(1..=5000));
}
