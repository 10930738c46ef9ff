//! Searches, hashes and sums a range of an array that is too long for one leaf.

use abi::RuntimeCall;

use super::text::{find_byte, find_bytes, find_char, find_chars, hash};
use super::view;
use crate::{Direction, Env, Result};

/// `RuntimeCall::ScanInPieces`.
pub(in crate::runtime) fn in_pieces(env: &mut Env) -> Result<u64> {
    use RuntimeCall::*;
    let [leaf, array, from, count, operand, length] = std::array::from_fn(|index| env.thread().argument(index) as u32);
    let (leaf, array) = (RuntimeCall::ALL[leaf as usize], env.nullable(array).expect("the plugin has checked it"));
    let wanted = matches!(leaf, FindBytes | FindChars | FindBytesInChars).then(|| env.nullable(operand)).flatten();
    let shift = match leaf {
        HashInts => 2,
        FindChar | FindChars | FindBytesInChars | HashChars => 1,
        _ => 0,
    };
    let is_search = wanted.is_some() || matches!(leaf, FindByte | FindChar);
    let (mut found, mut sum) = (None, operand.cast_signed());
    env.in_pieces((count as usize) << shift, Direction::Ascending, |_, piece| {
        if found.is_some() {
            return Ok(());
        }
        let (start, size) = ((piece.start >> shift) as u32, (piece.len() >> shift) as u32);
        // What is wanted may reach into the next piece.
        let reach = (size + length.saturating_sub(1)).min(count - start);
        let (data, wanted) =
            (array.data().wrapping_add(((from + start) as usize) << shift), wanted.map(|it| it.data()));
        let mut note = |position: Option<usize>| found = position.map(|it| from + start + it as u32);
        // SAFETY: the plugin has checked the ranges, and no safepoint comes within a piece.
        unsafe {
            match (leaf, wanted) {
                (FindByte, _) => note(find_byte(view(data, size), operand as u8)),
                (FindChar, _) => note(find_char(view(data.cast(), size), operand as u16)),
                (FindBytes, Some(it)) => note(find_bytes(view(data, reach), view(it, length))),
                (FindChars, Some(it)) => note(find_chars::<u16>(view(data.cast(), reach), view(it.cast(), length))),
                (FindBytesInChars, Some(it)) => note(find_chars(view(data.cast(), reach), view(it, length))),
                (HashUnsignedBytes, _) => sum = hash::<u8>(view(data, size), sum),
                (HashBytes, _) => sum = hash::<i8>(view(data.cast(), size), sum),
                (HashChars, _) => sum = hash::<u16>(view(data.cast(), size), sum),
                (HashInts, _) => sum = hash::<i32>(view(data.cast(), size), sum),
                (Crc32c, _) => sum = target::host::bulk::crc32c(sum.cast_unsigned(), view(data, size)).cast_signed(),
                _ => unreachable!("{leaf:?} is no scan"),
            }
        }
        Ok(())
    })?;
    Ok(if is_search { found.unwrap_or(u32::MAX) } else { sum.cast_unsigned() }.into())
}
