// One workgroup decodes one block that is stored, or coded as runs.

var<private> payload: u32;

fn run_at(run: u32) -> vec2<u32> {
    if width == 4u {
        return vec2(coded[payload + 2u * run], min(coded[payload + 2u * run + 1u], TOO_LONG) + 1u);
    }
    return vec2(coded[payload + run], (coded[payload + run] >> (8u * width)) + 1u);
}

fn copy_stored(job: Job) {
    for (var first = 4u * thread; first < job.len; first += 4u * TILE) {
        var words: array<u32, ITEMS>;
        for (var item = 0u; item < ITEMS; item++) { // unroll
            words[item] = coded[payload + min(first + 4u * item * WORKGROUP, job.len - 1u) / 4u];
        }
        for (var item = 0u; item < ITEMS; item++) { // unroll
            let at = first + 4u * item * WORKGROUP;
            if at < job.len {
                put_bytes(params.output_at + job.content + at, words[item], min(job.len - at, 4u));
            }
        }
    }
}

fn main(group: u32) {
    let job = load_job(group);
    payload = payload_of(job);
    if job.coding == STORED {
        copy_stored(job);
    } else if job.coding >= RUNS_8 {
        let element_bytes = 1u << (job.coding - RUNS_8);
        let run_words = 1u + element_bytes / 4u;
        let words = job.words - FRAME_WORDS;
        open_output(element_bytes, job.content, job.len);
        let exact = fill_from_runs(0u, words / run_words, (job.len + element_bytes - 1u) / element_bytes);
        doubt(!exact || words % run_words != 0u);
        report_doubt(job, BAD_PAYLOAD);
    }
}
