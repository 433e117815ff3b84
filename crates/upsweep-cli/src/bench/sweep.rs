use anyhow::{Context, Result, ensure};
use upsweep::Gpu;
use upsweep_gpu::plan::Tuning;

/// `gpu` under every combination of the values in each sweep, with a description of each.
pub fn variants(gpu: &Gpu, sweeps: &[String]) -> Result<Vec<(String, Gpu)>> {
    let mut variants = Vec::new();
    for sweep in sweeps {
        let mut rows = vec![(String::new(), Tuning::of(gpu).clone())];
        for setting in sweep.split_whitespace() {
            let (name, values) =
                setting.split_once('=').with_context(|| format!("{setting} is not NAME=VALUES"))?;
            let mut crossed = Vec::new();
            for (description, row) in &rows {
                for value in values.split(',') {
                    let mut row = row.clone();
                    let number = value.parse().with_context(|| format!("{name}={value}"))?;
                    ensure!(row.set(name, number), "the tuning table has no entry {name}");
                    crossed.push((format!("{description} {name}={value}").trim().to_owned(), row));
                }
            }
            rows = crossed;
        }
        variants.extend(rows.into_iter().map(|(description, row)| (description, row.apply(gpu))));
    }
    Ok(variants)
}
