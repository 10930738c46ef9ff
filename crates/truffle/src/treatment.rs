//! What partial evaluation does with a call: Truffle's directives and annotations, in the compiler's terms.

use compiler::ir::{Binary, Constant, Reason, Storage};
use compiler::specialization::Directive::{self, *};
use compiler::specialization::{Explosion, Treatment};
use vm::{Link, Method};

use crate::annotations;

const NOTHING: Directive = Constant(Constant::Int(0));
const FALSE: Directive = Constant(Constant::Int(0));
const TRUE: Directive = Constant(Constant::Int(1));
const FORBIDDEN: Directive = Deoptimize(Reason::Forbidden);

/// Stands for the `GobletCode` that is being compiled.
const CODE: Directive = Constant(Constant::Virtual(0));
pub(crate) const THE_CODE: Treatment = Treatment::Directive(CODE);

pub(crate) fn of(method: Link<Method>) -> Treatment {
    if let Some(directive) = directive(method) {
        return Treatment::Directive(directive);
    }
    let is_library = matches!(method.holder.loader.kind, vm::meta::LoaderKind::Boot | vm::meta::LoaderKind::Platform);
    let mut treatment = if is_library { Treatment::Library } else { Treatment::Inline(None) };
    for annotation in annotations::of(method.constants, method.info.annotations) {
        match annotation.truffle_name() {
            Some(b"CompilerDirectives$TruffleBoundary") => return Treatment::Boundary,
            Some(b"impl/GobletVm$AtCompileTime") => return Treatment::Directive(Evaluate),
            Some(b"nodes/ExplodeLoop") => treatment = Treatment::Inline(Some(explosion(annotation.enum_name("kind")))),
            Some(b"CompilerDirectives$EarlyInline") if treatment == Treatment::Inline(None) => {
                treatment = Treatment::Inline(Some(Explosion::InCaller));
            }
            _ => {}
        }
    }
    treatment
}

fn explosion(kind: Option<&[u8]>) -> Explosion {
    match kind {
        Some(b"FULL_UNROLL") => Explosion::Unroll { until_return: false },
        Some(b"FULL_EXPLODE") => Explosion::Explode { until_return: false },
        Some(b"FULL_EXPLODE_UNTIL_RETURN") => Explosion::Explode { until_return: true },
        Some(b"MERGE_EXPLODE") => Explosion::Merge,
        _ => Explosion::Unroll { until_return: true },
    }
}

fn directive(method: Link<Method>) -> Option<Directive> {
    let (class, name, descriptor) = (method.holder.name.bytes(), method.name.bytes(), method.descriptor.bytes());
    let Some(class) = class.strip_prefix(b"com/oracle/truffle/api/") else {
        return in_library(class, name, descriptor);
    };
    Some(match (class, name) {
        (b"CompilerDirectives", b"transferToInterpreter") => Deoptimize(Reason::Transfer),
        (b"CompilerDirectives", b"transferToInterpreterAndInvalidate") => Deoptimize(Reason::Invalidation),
        (b"CompilerDirectives", b"inInterpreter" | b"hasNextTier") => FALSE,
        (b"CompilerDirectives", b"inCompiledCode") => TRUE,
        (b"CompilerDirectives", b"inCompilationRoot") => IsRoot,
        (b"CompilerDirectives", b"isCompilationConstant" | b"isPartialEvaluationConstant") => IsConstant,
        (b"CompilerDirectives", b"interpreterOnly") if descriptor.ends_with(b"V") => NOTHING,
        (b"CompilerDirectives", b"interpreterOnly") => Constant(Constant::Null),
        (b"CompilerDirectives", b"injectBranchProbability") => Probability,
        (b"CompilerDirectives", b"castExact") => CastExact,
        (b"CompilerDirectives", b"blackhole" | b"materialize") => Consume,
        (b"CompilerDirectives", b"bailout") | (b"CompilerAsserts", b"neverPartOfCompilation") => FORBIDDEN,
        (b"CompilerAsserts", b"partialEvaluationConstant") => RequireConstant,
        // It allows for constants that only later passes find.
        (b"CompilerAsserts", b"compilationConstant") => NOTHING,
        (b"ExactMath", b"multiplyHigh") if descriptor == b"(JJ)J" => Arithmetic(Binary::MulHigh),
        (b"ExactMath", b"multiplyHighUnsigned") if descriptor == b"(JJ)J" => Arithmetic(Binary::UMulHigh),
        (b"HostCompilerDirectives", b"inInterpreterFastPath") => FALSE,
        // A pending safepoint has the frame deoptimized.
        (b"TruffleSafepoint", b"poll") => NOTHING,
        (b"impl/FrameWithoutBoxing" | b"object/UnsafeAccess" | b"impl/GobletSupport", b"unsafeCast")
            if descriptor.ends_with(b"ZZZ)Ljava/lang/Object;") =>
        {
            Cast
        }
        (b"impl/GobletVm", b"cast") => Cast,
        (b"impl/GobletVm", b"call" | b"callTyped" | b"callForBits") => CallCell,
        (b"impl/GobletVm", b"code") => CODE,
        (b"impl/GobletVm", b"depth") => Depth,
        (b"impl/GobletVm", b"graphSize") => Size,
        (b"impl/GobletVm", b"reference") => Load(Storage::Ref),
        (b"impl/GobletVm", b"borrow") => Borrow,
        (b"impl/GobletVm", b"declare") => Declare,
        _ => return None,
    })
}

fn in_library(class: &[u8], name: &[u8], descriptor: &[u8]) -> Option<Directive> {
    Some(match (class, name, descriptor) {
        (b"java/lang/Boolean" | b"java/lang/Integer" | b"java/lang/Long", b"valueOf", [b'(', _, b')', ..]) => Box,
        (b"java/lang/Float" | b"java/lang/Double", b"valueOf", [b'(', _, b')', ..]) => Box,
        (b"java/lang/Math", b"addExact", _) => Exact(Binary::Add),
        (b"java/lang/Math", b"subtractExact", _) => Exact(Binary::Sub),
        (b"java/lang/Math", b"multiplyExact", _) => Exact(Binary::Mul),
        (b"java/lang/ref/Reference", b"get", _) => Referent,
        (b"java/lang/System", b"arraycopy", _) => Copy,
        (b"java/util/Arrays", b"fill", _) if classfile::descriptor::parameters(descriptor).count() == 2 => Fill,
        (b"java/util/Arrays", b"copyOf", _) if classfile::descriptor::parameters(descriptor).count() == 2 => CopyOf,
        (b"sun/misc/Unsafe", ..) if descriptor.starts_with(b"(Ljava/lang/Object;J") => {
            let storage = match name.get(3..)? {
                b"Byte" => Storage::I8,
                b"Short" => Storage::I16,
                b"Char" => Storage::U16,
                b"Int" => Storage::I32,
                b"Long" => Storage::I64,
                b"Float" => Storage::F32,
                b"Double" => Storage::F64,
                b"Object" => Storage::Ref,
                _ => return None,
            };
            if name.starts_with(b"get") { Load(storage) } else { Store(storage) }
        }
        _ => return None,
    })
}
