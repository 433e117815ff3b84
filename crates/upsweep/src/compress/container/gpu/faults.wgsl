// What the decoding kernels share. A file's report is its length and then its first fault, as
// `report.rs` reads them.

var<private> in_doubt: bool;

fn doubt(wrong: bool) {
    in_doubt = in_doubt || wrong;
}

// `detail` is a block's number or a version. The lowest one is kept.
fn report(file: u32, fault: u32, detail: u32) {
    atomicStore(&reports[params.reports_at + 2u * file], 0u);
    atomicMax(&reports[params.reports_at + 2u * file + 1u], (~detail << 4u) | fault);
}

fn report_doubt(job: Job, fault: u32) {
    if in_doubt {
        report(job.file, fault, job.number);
    }
}

fn payload_of(job: Job) -> u32 {
    return params.coded_at + job.coded + 2u;
}
