//! Predictions. Each gives every value a code, which is small for the likely ones.

pub(super) trait Model {
    fn encode(&self, value: u32) -> u32;
    fn decode(&self, code: u32) -> Option<u32>;
}

/// Small values are likely.
pub(super) struct Plain;

impl Model for Plain {
    #[inline]
    fn encode(&self, value: u32) -> u32 {
        value
    }

    #[inline]
    fn decode(&self, code: u32) -> Option<u32> {
        Some(code)
    }
}

/// Values near this one are likely, on either side.
pub(super) struct Near(pub(super) u32);

impl Model for Near {
    #[inline]
    fn encode(&self, value: u32) -> u32 {
        let distance = value.wrapping_sub(self.0).cast_signed();
        (distance << 1 ^ distance >> 31).cast_unsigned()
    }

    #[inline]
    fn decode(&self, code: u32) -> Option<u32> {
        Some(self.0.wrapping_add(code >> 1 ^ (code & 1).wrapping_neg()))
    }
}

/// The codes from here on stand for a 16-bit value that the prediction has no place for.
const UNFORESEEN: u32 = 1 << 18;

/// Distinct 16-bit values in their order, such as the constants of one kind, or the starts of instructions.
#[derive(Default)]
pub(super) struct Ranking {
    values: Vec<u16>,
    /// By value. It is right only for those that are listed.
    ranks: Vec<u16>,
}

impl Ranking {
    /// `value` is greater than those before.
    #[inline]
    pub(super) fn push(&mut self, value: u32) {
        if self.ranks.len() <= value as usize {
            self.ranks.resize(2 * value as usize + 64, 0);
        }
        self.ranks[value as usize] = self.values.len() as u16;
        self.values.push(value as u16);
    }

    pub(super) fn clear(&mut self) {
        self.values.clear();
    }

    pub(super) fn len(&self) -> u32 {
        self.values.len() as u32
    }

    #[inline]
    pub(super) fn rank(&self, value: u32) -> Option<u32> {
        let rank = *self.ranks.get(value as usize)?;
        (self.values.get(usize::from(rank)) == Some(&(value as u16))).then_some(rank.into())
    }
}

/// A 16-bit value is likely to be `favourite`, or else to have a rank near `rank`.
pub(super) struct Ranked<'a> {
    pub(super) favourite: u32,
    pub(super) ranking: &'a Ranking,
    pub(super) rank: u32,
}

impl Model for Ranked<'_> {
    #[inline]
    fn encode(&self, value: u32) -> u32 {
        match self.ranking.rank(value) {
            _ if value == self.favourite => 0,
            Some(rank) => 1 + Near(self.rank).encode(rank),
            None => UNFORESEEN + value,
        }
    }

    #[inline]
    fn decode(&self, code: u32) -> Option<u32> {
        match code {
            0 => Some(self.favourite),
            UNFORESEEN.. => Some(code - UNFORESEEN),
            _ => self.ranking.values.get(Near(self.rank).decode(code - 1)? as usize).map(|&value| value.into()),
        }
    }
}
