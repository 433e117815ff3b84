// What the two kernels of the segmented sort share. It is a merge sort.
//
// Each segment is cut into runs of RUN keys from its start. The runs are sorted, and then merged in rounds. Each round
// moves a segment between the caller's buffers and the spare ones, so a segment's sorted runs start in whichever of the
// two makes it end in the caller's. A segment of one run then needs no round at all.
//
// The input as a whole is cut into windows of RUN keys too, and a workgroup takes the runs that start in one. Only the
// first and the last segment in a window can reach outside it, so all the others are single runs.

import upsweep_gpu::block::thread::thread;
import kernel::windows;

// It is at most the tile of `sort_runs.wesl`.
const RUN: u32 = constants::RUN;

// One of the two segments at the ends of a window.
struct Segment {
    number: u32,
    start: u32,
    end: u32,
}

// `find_windows.wesl` writes both to the kernel's binding `windows`.
const WINDOW_WORDS = 6u;

var<workgroup> window_words: array<u32, WINDOW_WORDS>;

// The segments of the window's first key and of its last. Every thread must call this, from uniform control flow. It is
// a workgroup barrier.
fn segments_at_ends(window: u32) -> array<Segment, 2> {
    if thread < WINDOW_WORDS {
        window_words[thread] = windows[window * WINDOW_WORDS + thread];
    }
    let words = workgroupUniformLoad(&window_words);
    return array(Segment(words[0], words[1], words[2]), Segment(words[3], words[4], words[5]));
}

fn rounds_for(segment: Segment) -> u32 {
    return 32u - countLeadingZeros((max(segment.end - segment.start, 1u) - 1u) / RUN);
}

// Where the segment's first run in this window starts, or else where the segment ends.
fn first_run_in(window: u32, segment: Segment) -> u32 {
    let earlier_keys = max(window * RUN, segment.start) - segment.start;
    return min(segment.start + (earlier_keys + RUN - 1u) / RUN * RUN, segment.end);
}
