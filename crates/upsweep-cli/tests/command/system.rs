//! What the system does to a command: caps on memory and disk, a closed pipe, and signals.

use std::fs::File;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::time::{Duration, Instant};

use crate::sandbox::{Sandbox, npy};

fn under_ulimit(folder: &Sandbox, limit: &str, line: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args([
        "-c",
        &format!("ulimit {limit}; exec \"$0\" {line}"),
        env!("CARGO_BIN_EXE_upsweep"),
    ]);
    shell.current_dir(folder.path(".")).env("RAYON_NUM_THREADS", "2");
    shell
}

#[test]
fn past_a_limit_nothing_is_allocated() {
    let folder = Sandbox::new();
    let samples = 40_000 * 40_000;
    folder.write("big.pgm", "P5 40000 40000 255\n");
    folder.write("big.npy", npy(1, "|u1", false, "(40000, 40000)", &[]));
    for name in ["big.pgm", "big.npy"] {
        let sparse = File::options().write(true).open(folder.path(name)).unwrap();
        sparse.set_len(sparse.metadata().unwrap().len() + samples).unwrap();
    }
    folder.write("huge.pgm", "P5 100000 100000 255\n.");
    folder.write("big.y4m", "YUV4MPEG2 W16385 H16385\nFRAME\n");
    folder.write("line.y4m", format!("YUV4MPEG2 {}", "X".repeat(5000)));
    folder.write("header.npy", b"\x93NUMPY\x02\0\xff\xff\xff\xff{");
    folder.save("a.npy", "|u1", &[1_u8, 2]);
    for (line, cause) in [
        ("reduce huge.pgm", "limit of 4294967296"),
        ("reduce big.pgm", "out of memory"),
        ("reduce big.npy", "out of memory"),
        ("reduce header.npy", "limit of 10000"),
        ("histogram a.npy --bins 1048577", "1048576"),
        ("match big.pgm a.npy", "limit of 1073741824"),
        ("register a.npy big.npy", "limit of 1073741824"),
        ("match a.npy big.npy", "limit of 4096"),
        ("correlate a.npy a.npy --offsets 99999 99999 -o out.npy", "limit of 1073741824"),
        ("encode big.pgm -o out.ups", "16384"),
        ("encode big.npy -o out.ups", "16384"),
        ("encode - -o out.ups < big.pgm", "16384"),
        ("encode - -o out.ups < big.npy", "16384"),
        ("equalize big.pgm -o out.png", "16384"),
        ("resize big.pgm --size 9x9 -o out.png", "16384"),
        ("match - a.npy < big.npy", "limit of 1073741824"),
        ("encode big.y4m -o out.ups", "16384"),
        ("encode line.y4m -o out.ups", "4096 bytes"),
        ("resize a.npy --size 16385x16385 -o out.npy", "16384"),
    ] {
        folder.expect_failure(&mut under_ulimit(&folder, "-v 1048576", line), &[cause]);
    }
}

fn with_inputs() -> Sandbox {
    let folder = Sandbox::new();
    let samples: Vec<_> = (0..400_000_u64).map(|at| (at * at / 7) as u8).collect();
    folder.write("a.npy", npy(1, "|u1", false, "(500, 800)", &samples));
    folder.run("compress a.npy -o a.upz");
    folder.run("encode a.npy -o a.ups");
    folder
}

const WRITERS: [&str; 6] = [
    "sort a.npy",
    "compress a.npy",
    "decompress a.upz",
    "encode a.npy",
    "decode a.ups",
    "equalize a.npy",
];

#[test]
fn a_full_disk_leaves_files_as_they_were() {
    let folder = with_inputs();
    folder.write("old.npy", "precious");
    for (line, name) in WRITERS.iter().flat_map(|line| [(line, "old.npy"), (line, "new.npy")]) {
        let mut command = under_ulimit(&folder, "-f 8", &format!("{line} -o {name}"));
        folder.expect_failure(&mut command, &[name, "too large"]);
    }
    assert_eq!(folder.read("old.npy"), b"precious");
    let full = File::create("/dev/full").unwrap();
    folder.expect_failure(folder.command("sort a.npy -o -").stdout(full), &["No space"]);
}

#[test]
fn a_recording_outlives_a_full_disk() {
    let folder = Sandbox::new();
    let frame: Vec<_> = (0..900_u32).map(|at| (at * at / 7) as u8).collect();
    let frames = [&b"FRAME\n"[..], &frame].concat().repeat(100);
    folder.write("in.y4m", [&b"YUV4MPEG2 W30 H30 Cmono\n"[..], &frames].concat());
    let line = "encode - -o new.ups --lossless < in.y4m";
    let output = under_ulimit(&folder, "-f 8", line).output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2));

    assert!(folder.command("decode new.ups -o out.yuv").output().unwrap().status.success());
    let kept = folder.read("out.yuv").len() / frame.len();
    assert!(kept > 1 && folder.read("out.yuv") == frame.repeat(kept));
    let is_told = message.contains("too large") && message.contains(&format!("keeps the {kept} "));
    assert!(is_told, "{message}");
}

#[test]
fn a_closed_pipe_is_a_clean_stop() {
    let folder = with_inputs();
    let printers = ["histogram a.npy", "info a.ups", "info a.upz --json", "register a.npy a.npy"];
    for line in
        WRITERS.map(|line| format!("{line} -o -")).into_iter().chain(printers.map(Into::into))
    {
        let (_, closed) = std::io::pipe().unwrap();
        let output = folder.command(&line).stdout(closed).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{line}: {output:?}");
    }
}

/// Sends the signal once the command has begun a file, while it waits for more input. `handling` is a flag of
/// `env`, since the command would otherwise ignore whichever signals the tests were started with ignored.
fn signalled(
    folder: &Sandbox,
    handling: &str,
    line: &str,
    input: &[u8],
    signal: i32,
) -> (Child, ChildStdin) {
    let (before, start, mut env) = (folder.names(), Instant::now(), Command::new("env"));
    env.args([handling, env!("CARGO_BIN_EXE_upsweep")]).args(line.split(' '));
    let mut child = env.current_dir(folder.path(".")).stdin(Stdio::piped()).spawn().unwrap();
    let mut pipe = child.stdin.take().unwrap();
    pipe.write_all(input).unwrap();
    while folder.names() == before {
        assert!(start.elapsed() < Duration::from_secs(60), "{line} made no file");
        std::thread::sleep(Duration::from_millis(10));
    }
    let kill = format!("kill -{signal} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    (child, pipe)
}

fn interrupt(folder: &Sandbox, line: &str, input: &[u8], signal: i32) {
    let (mut child, _pipe) = signalled(folder, "--default-signal", line, input, signal);
    assert_eq!(child.wait().unwrap().signal(), Some(signal));
}

#[test]
fn under_nohup_a_hang_up_changes_nothing() {
    let folder = Sandbox::new();
    let (mut child, pipe) =
        signalled(&folder, "--ignore-signal=HUP", "compress - -o new", b"all", 1);
    drop(pipe);
    assert!(child.wait().unwrap().success());
    assert_eq!(folder.run("decompress new -o -"), "all");
}

#[test]
fn ctrl_c_leaves_only_a_recording_from_a_pipe() {
    let folder = Sandbox::new();
    let clip = [&b"YUV4MPEG2 W10 H10 Cmono\nFRAME\n"[..], &[9; 100]].concat();
    folder.write("old", "precious");
    for (line, signal) in [
        ("compress - -o new", 2),
        ("compress - -o new", 1),
        ("compress - -o old", 15),
        ("encode - -o old", 2),
    ] {
        interrupt(&folder, line, &clip, signal);
        assert_eq!((folder.names(), folder.read("old")), (vec!["old".into()], b"precious".into()));
    }
    interrupt(&folder, "encode - -o recording.ups", &clip, 2);
    assert_eq!(folder.names(), ["old", "recording.ups"]);
}
