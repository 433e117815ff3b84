//! For tests: subgroups of sizes, and with faults, that no driver at hand has.

use crate::shaders::testing::subgroups::Constants;

/// Subgroups made of workgroup memory and barriers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Emulation {
    /// 32, 64 or 128.
    pub lanes: u32,
    /// What they get wrong.
    pub fault: Option<Fault>,
}

/// What emulated subgroups get wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// A ballot has only its first 32 bits, as on Metal. The kernels must give right results all the same.
    ShortBallots,
    /// One lane's vote is inverted.
    WrongBallots,
    /// One lane gets zeros from a shuffle.
    WrongShuffles,
}

impl Emulation {
    /// What `UPSWEEP_EMULATE_SUBGROUPS` asks of every device: `128`, or `64,short-ballots`, for example.
    pub fn from_environment() -> Option<Self> {
        let setting = std::env::var("UPSWEEP_EMULATE_SUBGROUPS").ok()?;
        let mut parts = setting.split(',');
        let lanes = parts.next()?.parse().expect("a subgroup size comes first");
        let fault = parts.next().map(|name| match name {
            "short-ballots" => Fault::ShortBallots,
            "wrong-ballots" => Fault::WrongBallots,
            "wrong-shuffles" => Fault::WrongShuffles,
            _ => panic!("no fault is called {name}"),
        });
        Some(Self { lanes, fault })
    }

    pub(super) fn constants(self) -> Constants {
        Constants {
            emulated: true,
            emulated_lanes: self.lanes,
            short_ballots: self.fault == Some(Fault::ShortBallots),
            wrong_ballots: self.fault == Some(Fault::WrongBallots),
            wrong_shuffles: self.fault == Some(Fault::WrongShuffles),
        }
    }
}
