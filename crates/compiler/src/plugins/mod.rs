//! Invocation plugins: graph builders that stand in for methods of the class library.
//!
//! A plugin builds the common case, and leaves whatever throws to a real call, which keeps messages and stack traces
//! exact.
//!
//! A plugin assumes that the JDK's method does what it does in JDK 25, and applies only to a class of the boot loader.
//! A real call is the last thing that a plugin does on its path, since a frame that is deoptimized there goes on after
//! the `invoke`. Before any other safepoint it has no effect, since the frame then executes the `invoke` again.
//!
//! It may take the address of an element at any point, since the builder takes it again just before the call that uses
//! it.

mod arrays;
mod big_numbers;
mod bulk;
mod crypto;
mod lang;
mod numbers;
mod unsafe_access;
pub(crate) mod vector;

use crate::builder::{Builder, Label};
use crate::ir::{Exit, Op, Stamp, Type, Value};
use crate::vm::{MethodId, MethodInfo, Vm};

/// The result of a call.
#[derive(Clone, Copy)]
pub(crate) struct Returns {
    pub(crate) ty: Type,
    pub(crate) stamp: Stamp,
}

/// A call of a known method. Its receiver, if any, is the first argument and is not null.
pub(crate) struct Call<'a> {
    pub(crate) method: MethodId,
    pub(crate) info: &'a MethodInfo<'a>,
    pub(crate) args: &'a [Value],
    pub(crate) returns: Returns,
}

impl Call<'_> {
    /// Makes the real call.
    pub(crate) fn invoke(&self, b: &mut Builder) -> Value {
        b.emit(Op::Call(self.method), self.returns.ty, self.args, self.returns.stamp)
    }

    /// Yields `result`, or that of the real call for the paths to `slow`.
    fn or_invoke(&self, b: &mut Builder, result: Value, slow: Label) -> Value {
        let mut done = Label::default();
        b.goto(&mut done, &[result]);
        b.bind(slow);
        let invoked = self.invoke(b);
        b.join_with(done, if self.returns.ty == Type::Void { result } else { invoked })
    }

    /// Makes the real call for the paths to `failed`, on which it is certain to throw.
    fn throw_at(&self, b: &mut Builder, failed: Label) {
        let passed = b.suspend();
        b.bind(failed);
        self.invoke(b);
        b.end(Exit::Unreachable);
        b.resume(passed);
    }
}

/// Returns the result, any value if the method is `void`, or `None` to decline without having added a node.
pub(crate) type Plugin = fn(&mut Builder, &Call) -> Option<Value>;

/// A method's name, the start of its descriptor, and its plugin.
type Plugins = &'static [(&'static str, &'static str, Plugin)];

/// A method's name and descriptor.
type Signature<'a> = (&'a [u8], &'a [u8]);

pub(crate) fn find(vm: &dyn Vm, method: &MethodInfo) -> Option<Plugin> {
    if !method.is_boot {
        return None;
    }
    find_named(vm.class(method.holder).name, (method.name, method.descriptor))
}

impl MethodInfo<'_> {
    /// Whether compiled code may do without the bytecode of this method of the boot loader's.
    pub fn has_plugin(holder: &[u8], name: &[u8], descriptor: &[u8]) -> bool {
        find_named(holder, (name, descriptor)).is_some() || holder == vector::SUPPORT
    }
}

fn find_named(holder: &[u8], method: Signature) -> Option<Plugin> {
    let plugins = match holder {
        b"com/sun/crypto/provider/AESCrypt" => crypto::AES,
        b"com/sun/crypto/provider/ChaCha20Cipher" => crypto::CHACHA20,
        b"com/sun/crypto/provider/CipherBlockChaining" => crypto::CHAINING,
        b"com/sun/crypto/provider/CounterMode" => crypto::COUNTER_MODE,
        b"com/sun/crypto/provider/ElectronicCodeBook" => crypto::CODE_BOOK,
        b"com/sun/crypto/provider/GHASH" => crypto::GHASH,
        b"com/sun/crypto/provider/Poly1305" => crypto::POLY1305,
        b"java/lang/Class" => lang::CLASS,
        b"java/lang/Double" | b"java/lang/Float" => numbers::FLOATING,
        b"java/lang/Integer" | b"java/lang/Long" => numbers::INTEGER,
        b"java/lang/Math" => return find_in(numbers::MATH, method).or(find_in(numbers::ROUNDED_MATH, method)),
        b"java/lang/Object" => lang::OBJECT,
        b"java/lang/StrictMath" => numbers::MATH,
        b"java/lang/StringCoding" => bulk::STRING_CODING,
        b"java/lang/StringLatin1" => bulk::STRING_LATIN1,
        b"java/lang/StringUTF16" => {
            return find_in(arrays::STRING_UTF16, method).or(find_in(bulk::STRING_UTF16, method));
        }
        b"java/lang/System" => lang::SYSTEM,
        b"java/lang/Thread" => lang::THREAD,
        b"java/lang/VirtualThread" => lang::VIRTUAL_THREAD,
        b"java/lang/invoke/MethodHandleImpl" => lang::METHOD_HANDLE_IMPL,
        b"java/lang/ref/Reference" | b"java/lang/ref/PhantomReference" => lang::REFERENCE,
        b"java/lang/reflect/Array" => arrays::ARRAY,
        b"java/math/BigInteger" => big_numbers::BIG_INTEGER,
        b"java/util/Arrays" => arrays::ARRAYS,
        b"java/util/Base64$Decoder" => crypto::BASE64_DECODER,
        b"java/util/Base64$Encoder" => crypto::BASE64_ENCODER,
        b"java/util/DualPivotQuicksort" => bulk::QUICKSORT,
        b"java/util/zip/CRC32C" => crypto::CRC32C,
        b"jdk/internal/misc/Unsafe" => return unsafe_access::find(method),
        b"jdk/internal/reflect/Reflection" => lang::REFLECTION,
        b"jdk/internal/util/ArraysSupport" => bulk::ARRAYS_SUPPORT,
        b"jdk/internal/util/Preconditions" => arrays::PRECONDITIONS,
        b"sun/nio/cs/ISO_8859_1$Encoder" => bulk::LATIN1_ENCODER,
        b"sun/security/provider/DigestBase" => crypto::DIGEST,
        _ => return None,
    };
    find_in(plugins, method)
}

fn find_in(plugins: Plugins, (name, descriptor): Signature) -> Option<Plugin> {
    let mut plugins = plugins.iter();
    plugins.find(|it| it.0.as_bytes() == name && descriptor.starts_with(it.1.as_bytes())).map(|it| it.2)
}

/// Adds a node that yields nothing, as a whole plugin.
fn effect(b: &mut Builder, op: Op, args: &[Value]) -> Option<Value> {
    Some(b.emit(op, Type::Void, args, Stamp::Any))
}
