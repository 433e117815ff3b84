//! A folder to run the command in, and `.npy` files made and read without the command's own code.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, Output};

use bytemuck::Pod;
use tempfile::TempDir;

pub const DEVICES: [&str; 2] = ["cpu", "gpu"];

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Saves a flat little-endian array. `descr` is NumPy's, such as `<u4`.
    pub fn save<T: Pod>(&self, name: &str, descr: &str, elements: &[T]) {
        self.write(
            name,
            npy(1, descr, false, &format!("({},)", elements.len()), bytemuck::cast_slice(elements)),
        );
    }

    #[track_caller]
    pub fn load<T: Pod>(&self, name: &str, descr: &str) -> Vec<T> {
        elements_of(&self.read(name), descr)
    }

    /// The elements of an input, which may be followed by flags, as the command reads them.
    #[track_caller]
    pub fn samples<T: Pod>(&self, input: &str, descr: &str) -> Vec<T> {
        self.run(&format!("rle {input} --values values.npy --lengths lengths.npy"));
        let runs = self
            .load::<T>("values.npy", descr)
            .into_iter()
            .zip(self.load::<i64>("lengths.npy", "<i8"));
        runs.flat_map(|(value, len)| vec![value; len as usize]).collect()
    }

    /// `line` is split at spaces. It may end in `< FILE`.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_upsweep"));
        let (line, input) =
            line.split_once(" < ").map_or((line, None), |(line, input)| (line, Some(input)));
        command.current_dir(self.0.path()).args(line.split(' '));
        if let Some(name) = input {
            command.stdin(File::open(self.path(name)).unwrap());
        }
        command
    }

    /// What a command that succeeds prints.
    #[track_caller]
    pub fn bytes(&self, line: &str) -> Vec<u8> {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        assert!(
            status.success() && stderr.is_empty(),
            "{line}: {status}: {}",
            String::from_utf8_lossy(&stderr)
        );
        stdout
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        String::from_utf8(self.bytes(line)).unwrap().trim_end().to_owned()
    }

    /// Checks that a command fails with one line that holds all of `words`, and leaves no file.
    #[track_caller]
    pub fn fails(&self, line: &str, words: &[&str]) {
        self.expect_failure(&mut self.command(line), words);
    }

    #[track_caller]
    pub fn expect_failure(&self, command: &mut Command, words: &[&str]) {
        let before = self.names();
        let output = command.output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(
            (output.status.code(), message.lines().count()),
            (Some(2), 1),
            "{command:?}: {message}"
        );
        assert!(
            words.iter().all(|word| message.contains(word)),
            "{command:?}: {message} lacks one of {words:?}"
        );
        assert_eq!(self.names(), before, "{command:?}");
    }
}

pub fn npy(version: u8, descr: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': {shape}, }}");
    let len_bytes = if version == 1 { 2 } else { 4 };
    let header = format!("{header:width$}\n", width = 128 - 9 - len_bytes);
    let len = (header.len() as u32).to_le_bytes();
    [b"\x93NUMPY", &[version, 0][..], &len[..len_bytes], header.as_bytes(), data].concat()
}

#[track_caller]
pub fn elements_of<T: Pod>(file: &[u8], descr: &str) -> Vec<T> {
    assert_eq!(file[..8], *b"\x93NUMPY\x01\x00");
    let (header, data) = file[10..].split_at(u16::from_le_bytes([file[8], file[9]]).into());
    let header = std::str::from_utf8(header).unwrap();
    assert!(header.contains(&format!("'{descr}'")), "{header} is not {descr}");
    bytemuck::pod_collect_to_vec(data)
}
