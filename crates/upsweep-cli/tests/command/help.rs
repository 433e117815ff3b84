//! Help and completions.

use image::{Rgb, RgbImage};

use crate::sandbox::Sandbox;

fn indented_after<'a>(help: &'a str, heading: &str) -> impl Iterator<Item = &'a str> {
    let (_, rest) = help.split_once(heading).unwrap_or_else(|| panic!("no {heading} in {help}"));
    rest.lines().skip(1).map_while(|line| line.strip_prefix("  "))
}

fn commands(sandbox: &Sandbox) -> Vec<String> {
    let help = sandbox.run("--help");
    let names = indented_after(&help, "Commands:").filter_map(|line| line.split(' ').next());
    names.filter(|&name| !["help", ""].contains(&name)).map(str::to_owned).collect()
}

fn with_the_examples_files() -> Sandbox {
    let sandbox = Sandbox::new();
    let scene = |x: u32, y: u32| Rgb([((x * x + 3 * y * y + x * y) % 251) as u8; 3]);
    for (name, side, offset) in [("photo.jpg", 64, 0), ("moved.png", 64, 3), ("icon.png", 16, 20)] {
        let picture = RgbImage::from_fn(side, side, |x, y| scene(x + offset, y + offset));
        picture.save(sandbox.path(name)).unwrap();
    }
    sandbox.save("depths.npy", "<f4", &[0.5f32, 0.25, 0.75]);
    sandbox.save("sizes.npy", "<u4", &[3u32, 1, 3]);
    sandbox.save("visible.npy", "|b1", &[1u8, 0, 1]);
    sandbox.write("samples.raw", [7; 100]);
    sandbox.write("clip.y4m", [&b"YUV4MPEG2 W64 H64 F25:1\nFRAME\n"[..], &[90; 6144]].concat());
    sandbox
}

#[test]
fn every_command_has_examples_that_run() {
    let sandbox = with_the_examples_files();
    let names = commands(&sandbox);
    assert!(names.len() > 20, "{names:?}");
    for name in names {
        let help = sandbox.run(&format!("{name} --help"));
        let examples: Vec<_> = indented_after(&help, "Examples:").collect();
        assert!(!examples.is_empty(), "{name}");
        for example in examples {
            let line = example.strip_prefix("upsweep ").unwrap().split(" > ").next().unwrap();
            assert!(line.split(' ').any(|word| word == name), "{example} under {name}");
            // These take long, and have tests of their own, so only their flags are parsed.
            let only_parsed = if ["demo", "bench", "check", "kernels"].contains(&name.as_str()) {
                " -h"
            } else {
                ""
            };
            sandbox.bytes(&format!("{line}{only_parsed}"));
        }
    }
}

#[test]
fn completions_name_every_command() {
    let sandbox = Sandbox::new();
    let names = commands(&sandbox);
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = sandbox.run(&format!("completions {shell}"));
        assert!(names.iter().all(|name| script.contains(name)), "{shell}");
        assert!(script.contains("per-channel"), "{shell}");
    }
}
