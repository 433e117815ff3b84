//! Slices: one call, on whichever device is faster.

use upsweep::{Device, Op, Predicate, Result, SortOptions};

fn main() -> Result<()> {
    let device = Device::auto();
    let players = [2_u32, 0, 2, 1, 0, 2];
    let points = [30_i64, 10, -5, 70, 25, 40];

    // A sort brings equal keys together, and a reduction by key adds up each group.
    let (mut by_player, mut moved) = (players, points);
    device.sort_pairs(&mut by_player, &mut moved)?;
    let (names, totals) = device.reduce_by_key(&by_player, &moved, Op::Sum)?;
    assert_eq!((&names[..], &totals[..]), (&[0, 1, 2][..], &[35, 70, 65][..]));

    let (best, places) = device.top_k(&totals, 2, SortOptions::new().descending())?;
    println!("players {:?} lead, with {best:?}", device.gather(&names, &places)?);

    let (gains, losses) = device.partition(&points, Predicate::greater(0))?;
    println!("{} gains, and losses of {losses:?}", gains.len());
    Ok(())
}

#[test]
fn runs() -> Result<()> {
    main()
}
