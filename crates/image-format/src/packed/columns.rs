//! Rearranges a piece of metadata so that it compresses a quarter better.
//!
//! Its records and array elements are gathered in one *table* for each size. Where that helps, a table is stored column
//! by column, each value as its difference from the one above. The piece itself becomes a list of the tables to take
//! from.

use classfile::streams::{put_number, take_number};

/// Blocks are aligned to this, and an array's header is as long: its length, and a word more.
const UNIT: usize = 8;
/// The table of headers, and the one for whatever has no form: the ends of blocks that two pieces share.
const HEADERS: Form = Form { stride: UNIT as u8, is_array: false, has_columns: false };
const REST: Form = Form { stride: 0, is_array: false, has_columns: false };

/// What a block of metadata consists of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Form {
    /// The size of the block or, in an array, of an element.
    pub stride: u8,
    pub is_array: bool,
    /// Whether its values are likely to be near those of the record or element before.
    pub has_columns: bool,
}

impl Form {
    fn code(self) -> u32 {
        u32::from(self.stride) << 2 | u32::from(self.is_array) << 1 | u32::from(self.has_columns)
    }

    fn from_code(code: u32) -> Option<Self> {
        Some(Self { stride: (code >> 2).try_into().ok()?, is_array: code & 2 != 0, has_columns: code & 1 != 0 })
    }

    /// The form of the table that holds such blocks. Those with no columns share two: bytes, and words.
    fn table(self) -> Self {
        match self {
            Self { has_columns: true, stride: 4.., .. } if self.stride.is_multiple_of(4) => self,
            Self { stride: 0..4, .. } => Self { stride: 1, ..REST },
            _ => Self { stride: 4, ..REST },
        }
    }
}

/// A block, by its place in a piece.
pub(super) struct Block {
    pub(super) start: usize,
    pub(super) size: usize,
    pub(super) form: Form,
}

fn position<T: Default>(tables: &mut Vec<(Form, T)>, form: Form) -> &mut T {
    let index = tables.iter().position(|table| table.0 == form).unwrap_or(tables.len());
    if index == tables.len() {
        tables.push((form, T::default()));
    }
    &mut tables[index].1
}

/// The parts to compress, each with tables of its own. `blocks` lie wholly in `piece`, in order.
pub(super) fn split(piece: &[u8], blocks: impl Iterator<Item = Block>) -> Vec<Vec<u8>> {
    let (mut tables, mut order, mut done) = (Vec::<(Form, Vec<u8>)>::new(), Vec::new(), 0);
    let last = Block { start: piece.len(), size: 0, form: REST };
    let is_regular = |block: &Block| block.form.is_array || block.size == block.form.stride.into();
    for Block { start, size, form } in blocks.filter(|block| block.form.stride > 0 && is_regular(block)).chain([last]) {
        if start > done {
            [REST.code(), ((start - done) / UNIT) as u32].into_iter().for_each(|it| put_number(&mut order, it));
            position(&mut tables, REST.table()).extend_from_slice(&piece[done..start]);
        }
        if size > 0 {
            let (header, body) = piece[start..start + size].split_at(if form.is_array { UNIT } else { 0 });
            put_number(&mut order, form.code());
            position(&mut tables, HEADERS).extend_from_slice(header);
            position(&mut tables, form.table()).extend_from_slice(body);
        }
        done = start + size.next_multiple_of(UNIT);
    }
    let (mut head, mut parts) = (vec![tables.len() as u8], Vec::new());
    for (form, rows) in tables {
        let part = match form {
            Form { has_columns: false, .. } => rows.clone(),
            Form { is_array: true, .. } => split_halves(&rows, form.stride.into()),
            Form { is_array: false, .. } => split_words(&rows, form.stride.into()),
        };
        [form.code(), rows.len() as u32, part.len() as u32].into_iter().for_each(|it| put_number(&mut head, it));
        parts.push(part);
    }
    head.append(&mut order);
    parts.insert(0, [&(head.len() as u32).to_le_bytes()[..], &head].concat());
    parts
}

/// Undoes [`split`], given all its parts in a row. `piece` is zeroed. `None` if they are damaged.
pub(super) fn join(mut parts: &[u8], scratch: &mut Vec<u8>, mut piece: &mut [u8]) -> Option<()> {
    let head_size = u32::from_le_bytes(*parts.split_off(..4)?.first_chunk()?);
    let mut head = parts.split_off(..head_size as usize)?;
    scratch.resize(piece.len(), 0);
    let (mut tables, mut room) = (Vec::<(Form, &[u8])>::with_capacity(16), &mut scratch[..]);
    for _ in 0..*head.split_off_first()? {
        let (form, size) = (Form::from_code(take_number(&mut head)?)?, take_number(&mut head)? as usize);
        let part = parts.split_off(..take_number(&mut head)? as usize)?;
        if !form.has_columns {
            tables.push((form, part));
            continue;
        }
        let (rows, stride) = (room.split_off_mut(..size)?, usize::from(form.stride).max(4));
        if form.is_array { join_halves(part, stride, rows) } else { join_words(part, stride, rows) }?;
        tables.push((form, rows));
    }
    while !head.is_empty() {
        let form = Form::from_code(take_number(&mut head)?)?;
        let size = match form {
            REST => take_number(&mut head)? as usize * UNIT,
            Form { is_array: false, .. } => form.stride.into(),
            Form { is_array: true, .. } => {
                let header: &[u8; UNIT] = position(&mut tables, HEADERS).split_off(..UNIT)?.first_chunk()?;
                *piece.split_off_mut(..UNIT)?.first_chunk_mut()? = *header;
                u32::from_le_bytes(*header.first_chunk()?) as usize * usize::from(form.stride)
            }
        };
        let body = position(&mut tables, form.table()).split_off(..size)?;
        piece.split_off_mut(..size.next_multiple_of(UNIT))?[..size].copy_from_slice(body);
    }
    piece.is_empty().then_some(())
}

/// An array's elements hold mostly 16-bit values. The low bytes of their differences come first, then the high ones.
fn split_halves(rows: &[u8], stride: usize) -> Vec<u8> {
    let (halves, mut differences) = (rows.as_chunks::<2>().0, Vec::with_capacity(rows.len() / 2));
    for column in 0..stride / 2 {
        let mut above = 0;
        differences.extend(halves.iter().skip(column).step_by(stride / 2).map(|&half| {
            let value = i16::from_le_bytes(half);
            let difference = value.wrapping_sub(std::mem::replace(&mut above, value));
            (difference << 1 ^ difference >> 15).to_le_bytes()
        }));
    }
    differences.iter().map(|it| it[0]).chain(differences.iter().map(|it| it[1])).collect()
}

fn join_halves(part: &[u8], stride: usize, rows: &mut [u8]) -> Option<()> {
    let (low, high) = part.split_at(Some(part.len() / 2).filter(|_| part.len() == rows.len())?);
    let count = Some(rows.len() / stride).filter(|&count| count > 0).unwrap_or(1);
    for (column, (low, high)) in low.chunks_exact(count).zip(high.chunks_exact(count)).enumerate() {
        let mut value = 0_u16;
        for (row, (&low, &high)) in rows.chunks_exact_mut(stride).zip(low.iter().zip(high)) {
            let code = u16::from_le_bytes([low, high]);
            value = value.wrapping_add(code >> 1 ^ (code & 1).wrapping_neg());
            *row.as_chunks_mut().0.get_mut(column)? = value.to_le_bytes();
        }
    }
    Some(())
}

/// A record holds mostly links, whose differences take as many bytes as they need.
fn split_words(rows: &[u8], stride: usize) -> Vec<u8> {
    let mut part = Vec::new();
    for column in 0..stride / 4 {
        let mut above = 0;
        for value in rows.as_chunks().0.iter().skip(column).step_by(stride / 4).copied().map(i32::from_le_bytes) {
            let difference = value.wrapping_sub(std::mem::replace(&mut above, value));
            put_number(&mut part, (difference << 1 ^ difference >> 31).cast_unsigned());
        }
    }
    part
}

fn join_words(mut part: &[u8], stride: usize, rows: &mut [u8]) -> Option<()> {
    for column in 0..stride / 4 {
        let mut value = 0_u32;
        for row in rows.chunks_exact_mut(stride) {
            let code = take_number(&mut part)?;
            value = value.wrapping_add(code >> 1 ^ (code & 1).wrapping_neg());
            row.as_chunks_mut().0[column] = value.to_le_bytes();
        }
    }
    Some(())
}
