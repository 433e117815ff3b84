//! `upsweep check`: known answers on the chosen device.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};
use upsweep::CheckReport;

use super::devices::DeviceName;
use crate::progress;

pub fn run(device: &DeviceName, as_json: bool) -> Result<()> {
    let progress = progress::spinner("checking");
    let report = upsweep_codec::check(&device.open()?)?;
    drop(progress);
    let text = if as_json { to_json(&report).to_string() } else { report.to_string() };
    let printed = writeln!(io::stdout(), "{text}");
    // The status must tell of a wrong answer even if the reader has gone.
    ensure!(
        report.passed(),
        "this device gives wrong answers: please report it, with the output above"
    );
    Ok(printed?)
}

fn to_json(report: &CheckReport) -> Value {
    let mut fields: Map<_, _> =
        report.facts().map(|(name, value)| (name.to_owned(), value.into())).collect();
    let cases = report.cases().iter().map(
        |case| json!({ "name": case.name, "passed": case.fault.is_none(), "fault": case.fault }),
    );
    fields.insert("passed".to_owned(), report.passed().into());
    fields.insert("cases".to_owned(), cases.collect());
    fields.into()
}
