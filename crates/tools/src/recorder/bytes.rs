//! The encodings of numbers, strings and events in a chunk.

/// The first byte of a string.
pub(super) const NULL_STRING: u8 = 0;
const UTF8_STRING: u8 = 3;
const UTF16_STRING: u8 = 4;

pub(super) trait Put {
    /// Seven bits to a byte, lowest first, and eight in the ninth.
    fn number(&mut self, value: u64);

    /// The same in nine bytes whatever the value, for a size that must be known before the value is.
    fn wide_number(&mut self, value: u64);

    fn text(&mut self, text: &str);

    /// Keeps lone surrogates, which UTF-8 cannot.
    fn utf16(&mut self, units: &[u16]);

    /// Puts the size of an event before it. That counts its own bytes.
    fn event(&mut self, body: &[u8]);
}

pub(super) const WIDE_NUMBER_SIZE: usize = 9;

impl Put for Vec<u8> {
    fn number(&mut self, mut value: u64) {
        for _ in 1..WIDE_NUMBER_SIZE {
            if value < 0x80 {
                break;
            }
            self.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.push(value as u8);
    }

    fn wide_number(&mut self, value: u64) {
        self.extend((0..8).map(|index| (value >> (7 * index)) as u8 | 0x80));
        self.push((value >> 56) as u8);
    }

    fn text(&mut self, text: &str) {
        self.push(UTF8_STRING);
        self.number(text.len() as u64);
        self.extend(text.as_bytes());
    }

    fn utf16(&mut self, units: &[u16]) {
        self.push(UTF16_STRING);
        self.number(units.len() as u64);
        units.iter().for_each(|&unit| self.number(unit.into()));
    }

    fn event(&mut self, body: &[u8]) {
        let sizes = (1..WIDE_NUMBER_SIZE).map(|own| (own, (body.len() + own) as u64));
        let size = sizes.filter(|(own, size)| size >> (7 * own) == 0).map(|(_, size)| size).next();
        self.number(size.expect("an event fits in memory"));
        self.extend(body);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn put(write: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
        let mut bytes = Vec::new();
        write(&mut bytes);
        bytes
    }

    #[test]
    fn the_ninth_byte_of_a_number_has_eight_bits() {
        assert_eq!(put(|out| out.number(127)), [127]);
        assert_eq!(put(|out| out.number(128)), [0x80, 1]);
        assert_eq!(put(|out| out.number(u64::MAX)), [0xff; 9]);
        assert_eq!(put(|out| out.wide_number(1 << 63 | 1)), put(|out| out.number(1 << 63 | 1)));
    }

    #[test]
    fn the_size_of_an_event_counts_itself() {
        assert_eq!(put(|out| out.event(&[0; 126]))[0], 127);
        assert_eq!(put(|out| out.event(&[0; 127]))[..2], [0x81, 1]);
    }
}
