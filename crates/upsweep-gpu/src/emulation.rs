//! For tests: subgroups of sizes, and with faults, that no driver at hand has.

use crate::program::Program;

pub(crate) const SHUFFLE_UP: &str = include_str!("wgsl/shuffle_emulated.wgsl");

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
    pub(crate) fn from_environment() -> Option<Self> {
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

    /// Adds the entry point and the ballot.
    pub(crate) fn add_to(self, program: Program) -> Program {
        program
            .constant("EMULATED_LANES", self.lanes)
            .flag("SHORT_BALLOTS", self.fault == Some(Fault::ShortBallots))
            .flag("WRONG_BALLOTS", self.fault == Some(Fault::WrongBallots))
            .flag("WRONG_SHUFFLES", self.fault == Some(Fault::WrongShuffles))
            .include(include_str!("wgsl/entry_emulated.wgsl"))
    }
}
