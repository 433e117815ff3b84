//! The grids that a GPU writes for a length that only it knows.

use upsweep_gpu::plan::{Cover, Indirect, Length, Player, Span, Steps, Tuning};

use crate::harness::on_gpu::gpus;

#[test]
fn a_grid_has_the_workgroups_that_the_length_needs() {
    let covers =
        [Cover::tiles(100), Cover::tiles(700).times(5).plus(3), Cover::tiles(1).at_most(40)];
    for (path, gpu) in gpus() {
        let gpu = &Tuning { direct_groups: 0, ..Tuning::of(gpu).clone() }.apply(gpu);
        let (indirect, bound) = (Indirect::new(gpu).unwrap(), 20_000);
        for len in [0_u32, 1, 100, 101, 1_700, 1_701, 19_999, u32::MAX] {
            let (word, mut steps) = (gpu.upload(&[len]).unwrap(), Steps::default());
            let length = Length { bound, on_gpu: Some(Span::new::<u32>("len", &word).unwrap()) };
            let sizes = indirect.cover(&mut steps, length, covers);
            steps.submit(gpu).unwrap();
            let len = len.min(bound as u32);
            let needed = [len.div_ceil(100), (5 * len + 3).div_ceil(700), len.min(40)];
            for (groups, needed) in sizes.into_iter().zip(needed) {
                let (limit, width) =
                    (gpu.profile().max_groups_per_dimension, gpu.profile().grid_width());
                let expected = match needed <= limit {
                    true => [needed.max(1), 1, 1],
                    false => [width, needed.div_ceil(width), 1],
                };
                let grid = gpu.download::<u32>(groups.indirect.unwrap().as_slice()).unwrap();
                path.assert_same(&grid, &expected, len);
            }
        }
    }
}

#[test]
fn a_small_bound_or_a_known_length_takes_no_further_dispatch() {
    let (_, gpu) = gpus().next().unwrap();
    let gpu = &Tuning { direct_groups: 10, ..Tuning::of(gpu).clone() }.apply(gpu);
    let (indirect, word) = (Indirect::new(gpu).unwrap(), gpu.upload(&[1_u32]).unwrap());
    let on_gpu = Some(Span::new::<u32>("len", &word).unwrap());
    for (length, most) in
        [(Length { bound: 1000, on_gpu }, 10), (Length::exactly(1_000_000), 10_000)]
    {
        let mut steps = Steps::default();
        let [groups] = indirect.cover(&mut steps, length, [Cover::tiles(100)]);
        assert!(groups.most == most && groups.indirect.is_none() && steps.dispatches.is_empty());
    }
}
