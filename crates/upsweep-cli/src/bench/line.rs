//! What is printed of a case.

use std::time::Duration;

pub struct Line {
    pub name: String,
    pub n: usize,
    pub input_bytes: usize,
    pub times: Vec<Duration>,
    pub scratch_bytes: Option<u64>,
    pub compressed_bytes: Option<usize>,
    pub variant: String,
}

impl Line {
    pub fn heading() -> String {
        format!("{:<27}{:>11}{:>11}{:>9}", "case", "n", "ms", "GB/s in")
    }

    pub fn text(mut self, json: bool, device: &str) -> String {
        self.times.sort();
        let Self { name, n, variant, .. } = self;
        let ms = self.times[self.times.len() / 2].as_nanos() as f64 / 1e6;
        if !json {
            let rate = self.input_bytes as f64 / ms / 1e6;
            return format!("{name:<27}{n:>11}{ms:>11.4}{rate:>9.1}  {variant}")
                .trim_end()
                .to_owned();
        }
        let mut line =
            serde_json::json!({"who": "upsweep", "case": name, "n": n, "ms": ms, "device": device});
        if let Some(bytes) = self.scratch_bytes {
            line["scratch_bytes"] = bytes.into();
        }
        if let Some(bytes) = self.compressed_bytes {
            line["compressed_bytes"] = bytes.into();
        }
        if !variant.is_empty() {
            line["tuning"] = variant.into();
        }
        line.to_string()
    }
}
