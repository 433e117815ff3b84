// Each thread makes one job. A file has `params.jobs_per_file`: its header, as many blocks as the
// capacity needs, and its trailer, which keeps the content's length in `content`.
fn main(group: u32) {
    let index = group * WORKGROUP + thread;
    if index >= params.jobs {
        return;
    }
    let file = index / params.jobs_per_file;
    let place = index % params.jobs_per_file;
    var start = 0u;
    var len = given_length();
    if params.many != 0u {
        start = min(ranges[params.ranges_at + 2u * file], params.input_len);
        len = min(min(ranges[params.ranges_at + 2u * file + 1u], params.input_len - start), len);
    }

    var job = Job(0u, 0u, 0u, 0u, 0u, file, 1u, UNUSED);
    if place == 0u {
        job.coding = HEADER;
        job.words = HEADER_WORDS;
    } else if place == params.jobs_per_file - 1u {
        job.coding = TRAILER;
        job.words = trailer_words(block_count(len));
        job.content = len;
    } else if place - 1u < block_count(len) {
        job.number = place - 1u;
        job.content = start + job.number * BLOCK_LEN;
        job.len = min(len - job.number * BLOCK_LEN, BLOCK_LEN);
        job.coded = (file * (params.jobs_per_file - 2u) + job.number) * params.room;
        job.checksums = params.checksums;
    }
    store_job(index, job);
    sizes[index] = job.words;
}
