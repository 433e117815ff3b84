//! Periodic intra refresh: which tiles may be predicted, and from what. `refresh.wesl` is its twin.
//!
//! A tile's *age* is the number of frames back to the oldest data that it depends on. While every age stays below the
//! period, a loss is gone within one period, and a decoder may start anywhere.
//!
//! A wave goes down the frame once in a period, and codes each packet afresh. A tile may be predicted only if the age
//! that it inherits will last until the wave comes again. Rows below it were refreshed later, so it may always read
//! those, up to the wave. Rows above it are older, and it could never read them. So a second wave follows half a period
//! behind, which leaves half a period to spare. Tiles that have not changed and read nothing above them let that wave
//! pass, which halves the cost of a still screen. They are refreshed as soon as they do read upwards.

/// Where a packet is between its refreshes.
#[derive(Clone, Copy)]
pub(crate) struct Turn {
    period: u32,
    /// The frames since the first wave passed.
    since: u32,
}

/// What the rule needs to know of a tile and a vector.
pub(crate) struct Candidate {
    /// Of the oldest tile that the prediction reads.
    pub age: u32,
    pub reads_upwards: bool,
    /// Whether the picture there is exactly what it was.
    pub is_unchanged: bool,
    /// Whether the tile has let the second wave pass.
    pub is_deferred: bool,
}

impl Turn {
    pub fn new(period: u32, number: u32, packet: usize, packets: usize) -> Self {
        let phase = (packet * period as usize / packets) as u32;
        Self { period, since: (number % period + period - phase) % period }
    }

    pub fn is_second_wave(&self) -> bool {
        self.since == self.period / 2
    }

    pub fn allows(&self, candidate: Candidate) -> bool {
        let Candidate { age, reads_upwards, is_unchanged, is_deferred } = candidate;
        let next = if self.since < self.period / 2 { self.period / 2 } else { self.period };
        let may_pass = is_unchanged && !reads_upwards;
        self.since > 0
            && age < self.period - (next - self.since)
            && (may_pass || !self.is_second_wave())
            && !(is_deferred && reads_upwards)
    }
}
