//! The block functions of SHA-1 and SHA-256, in place of their bytecode: processors have instructions for them.

use vm::bindings::{self, sha};
use vm::{Env, Handle, Natives, Result, natives};

pub(super) const SHA1: Natives = natives!("sun/security/provider/SHA", [("implCompress0", "([BI)V", sha1_block)]);
pub(super) const SHA2: Natives = natives!("sun/security/provider/SHA2", [("implCompress0", "([BI)V", sha256_block)]);

const BLOCK_SIZE: usize = 64;

fn sha1_block(env: &mut Env, digest: Handle, bytes: Handle, offset: i32) -> Result<()> {
    update(env, sha::STATE.get(env, digest), bytes, offset, |state, block| sha1::compress(state, &[block.into()]))
}

fn sha256_block(env: &mut Env, digest: Handle, bytes: Handle, offset: i32) -> Result<()> {
    update(env, bindings::sha2::STATE.get(env, digest), bytes, offset, |state, block| {
        sha2::compress256(state, &[block.into()])
    })
}

fn update<const WORDS: usize>(
    env: &mut Env,
    state: Option<Handle>,
    bytes: Handle,
    offset: i32,
    compress: impl FnOnce(&mut [u32; WORDS], [u8; BLOCK_SIZE]),
) -> Result<()> {
    let block = env.elements::<i8>(bytes).get(offset as usize..).and_then(<[_]>::first_chunk::<BLOCK_SIZE>).copied();
    let state = state.and_then(|state| env.elements_mut::<i32>(state).first_chunk_mut::<WORDS>());
    let (Some(block), Some(state)) = (block, state) else {
        return Err(env.throw_bare("java/lang/ArrayIndexOutOfBoundsException"));
    };
    let mut words = state.map(i32::cast_unsigned);
    compress(&mut words, block.map(i8::cast_unsigned));
    *state = words.map(u32::cast_signed);
    Ok(())
}
