//! Ciphers and digests. A leaf takes the addresses of a short input, and a call that reaches safepoints takes the
//! arrays of a long one.

use abi::RuntimeCall;
use target::host::bulk::{Block, Mode};

use super::view;
use crate::{Direction, Env, Handle, Result};

/// # Safety
/// Each address is that of enough elements. Only a mode of operation reads `state`.
#[inline(always)]
pub(super) unsafe fn aes(leaf: RuntimeCall, keys: &[u32], [to, from, state]: [*const Block; 3], bytes: u32) -> bool {
    // SAFETY: by the contract.
    unsafe {
        let mode = match leaf {
            RuntimeCall::AesEncrypt => Mode::Encrypt,
            RuntimeCall::AesDecrypt => Mode::Decrypt,
            RuntimeCall::AesCount => Mode::Count(&*state),
            RuntimeCall::AesEncryptChained => Mode::EncryptChained(&*state),
            RuntimeCall::AesDecryptChained => Mode::DecryptChained(&*state),
            _ => unreachable!("{leaf:?} is not AES"),
        };
        let [to, from] = [to, from].map(|blocks| view(blocks, bytes / size_of::<Block>() as u32));
        target::host::bulk::aes(mode, keys, to, from)
    }
}

/// # Safety
/// Each address is that of enough elements.
#[inline]
pub(super) unsafe fn ghash(state: *mut [u64; 2], key: *const [u64; 2], data: *const u8, bytes: u32) -> bool {
    // SAFETY: by the contract.
    unsafe {
        let [mut number, key] = [*state, *key].map(|[high, low]| u128::from(high) << 64 | u128::from(low));
        let succeeded = target::host::bulk::ghash(&mut number, key, blocks(data, bytes));
        *state = [(number >> 64) as u64, number as u64];
        succeeded
    }
}

/// # Safety
/// Each address is that of enough elements.
#[inline(always)]
pub(super) unsafe fn digest(leaf: RuntimeCall, state: *mut u8, data: *const u8, bytes: u32) {
    // SAFETY: by the contract.
    unsafe {
        match leaf {
            RuntimeCall::Md5 => super::md5::compress(&mut *state.cast(), blocks(data, bytes)),
            RuntimeCall::Sha1 => sha1::compress(&mut *state.cast(), blocks(data, bytes)),
            RuntimeCall::Sha256 => sha2::compress256(&mut *state.cast(), blocks(data, bytes)),
            RuntimeCall::Sha512 => sha2::compress512(&mut *state.cast(), blocks(data, bytes)),
            _ => unreachable!("{leaf:?} is not a digest"),
        }
    }
}

unsafe fn blocks<'a, T>(data: *const u8, bytes: u32) -> &'a [T] {
    // SAFETY: the caller's address is that of so many bytes, and a block is an array of bytes.
    unsafe { view(data.cast(), bytes / size_of::<T>() as u32) }
}

/// Serves `AesInPieces`, `GhashInPieces` and `DigestInPieces`, whose first arguments are alike.
pub(in crate::runtime) fn in_pieces(env: &mut Env, call: RuntimeCall) -> Result<u64> {
    let arguments: [usize; 8] = std::array::from_fn(|index| env.thread().argument(index) as u32 as usize);
    let array = |index: usize| env.nullable(arguments[index] as u32).expect("the plugin has checked the arrays");
    let (leaf, state, data) = (RuntimeCall::ALL[arguments[0]], array(1), array(2));
    let (start, bytes) = (arguments[3], arguments[4]);
    let others: Vec<Handle> = (5..call.descriptor().arguments.min(7).into()).map(array).collect();
    env.in_pieces(bytes, Direction::Ascending, |_, piece| {
        let (from, length) = (data.data().wrapping_add(start + piece.start), piece.len() as u32);
        // SAFETY: the plugin has checked the ranges, and no safepoint comes within a piece.
        unsafe {
            match others[..] {
                [schedule, output] => {
                    let keys = view(schedule.data().cast(), schedule.length() as u32);
                    let places = [output.data().add(arguments[7] + piece.start), from, state.data()];
                    aes(leaf, keys, places.map(|address| address.cast_const().cast()), length);
                }
                [key] => _ = ghash(state.data().cast(), key.data().cast(), from, length),
                _ => digest(leaf, state.data(), from, length),
            }
        }
        Ok(())
    })?;
    Ok(if call == RuntimeCall::DigestInPieces { start + bytes } else { bytes } as u64)
}
