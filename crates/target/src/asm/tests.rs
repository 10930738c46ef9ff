//! Runs each operation on every pair of registers, and checks that it changes nothing but its destination.
#![expect(unsafe_code, reason = "runs generated code")]

use super::*;
use crate::Target;

const COUNT: usize = 12;
type State = [u64; COUNT];

fn registers() -> Vec<Reg> {
    [&[Reg::RESULT][..], &Reg::ARG, &[Reg::TEMP], &Reg::KEPT].concat()
}

/// Makes a function of `body` that takes the registers' values and returns them as `body` leaves them.
fn function(body: impl FnOnce(&mut Assembler)) -> impl Fn(State) -> State {
    let cells = || registers().into_iter().zip((0..).map(|index| Mem::at(Reg::THREAD, 8 * index)));
    let mut asm = Target::HOST.assembler();
    asm.enter_from_c();
    asm.mov(Reg::THREAD, Reg::ARG[0]);
    cells().for_each(|(register, cell)| asm.load(Access::U64, register, cell));
    body(&mut *asm);
    cells().for_each(|(register, cell)| asm.store(Access::U64, cell, register));
    asm.return_to_c();
    let memory = crate::Pages::of_code(&asm.finish()).unwrap();
    move |mut state| {
        // SAFETY: the code follows the C convention and touches only `state` and what the test points it to.
        unsafe { std::mem::transmute::<*const u8, extern "C" fn(&mut State)>(memory.start())(&mut state) };
        state
    }
}

fn pattern() -> State {
    std::array::from_fn(|index| 0x0101_0101_0101_0101 * (index as u64 + 1))
}

fn pairs() -> impl Iterator<Item = (usize, usize)> {
    (0..COUNT).flat_map(|first| (0..COUNT).map(move |second| (first, second)))
}

macro_rules! evaluate {
    ($op:expr, $left:expr, $right:expr, $signed:ty, $unsigned:ty) => {{
        let (left, right) = ($left as $signed, $right as $signed);
        (match $op {
            IntOp::Add => left.wrapping_add(right),
            IntOp::Sub => left.wrapping_sub(right),
            IntOp::Mul => left.wrapping_mul(right),
            IntOp::And => left & right,
            IntOp::Or => left | right,
            IntOp::Xor => left ^ right,
            IntOp::Shl => left.wrapping_shl(right as u32),
            IntOp::Shr => (left as $unsigned).wrapping_shr(right as u32) as $signed,
            IntOp::Sar => left.wrapping_shr(right as u32),
            IntOp::Div => left.wrapping_div(right),
            IntOp::Rem => left.wrapping_rem(right),
        }) as $unsigned as u64
    }};
}

#[test]
fn integer_operations_change_only_their_destination() {
    use IntOp::*;
    let samples = [(i64::MIN, -1), (i32::MIN.into(), -1), (-1234567890123, 77), (99, -64)];
    for op in [Add, Sub, Mul, And, Or, Xor, Shl, Shr, Sar, Div, Rem] {
        for (size, (dst, src)) in pairs().flat_map(|pair| [(Size::S32, pair), (Size::S64, pair)]) {
            let run = function(|asm| asm.int(op, size, registers()[dst], registers()[src]));
            for (left, right) in samples {
                let mut state = pattern();
                (state[dst], state[src]) = (left as u64, right as u64);
                let actual = run(state);
                state[dst] = match size {
                    Size::S32 => evaluate!(op, state[dst], state[src], i32, u32),
                    Size::S64 => evaluate!(op, state[dst], state[src], i64, u64),
                };
                assert_eq!(actual, state, "{op:?} {size:?} on registers {dst} and {src}");
            }
        }
    }
}

#[test]
fn conversions_saturate() {
    use Number::*;
    let convert = |from, to, bits| function(|asm| asm.convert(from, to, Reg::RESULT))([bits; COUNT])[0];
    for value in [f64::NAN, f64::INFINITY, -1e30, 3e9, -3e9, -2147483648.0, -7.9, 0.0, 1e19] {
        let (double, float) = (value.to_bits(), u64::from((value as f32).to_bits()));
        assert_eq!(convert(Double, Int, double), u64::from(value as i32 as u32), "{value}");
        assert_eq!(convert(Double, Long, double), value as i64 as u64, "{value}");
        assert_eq!(convert(Float, Int, float), u64::from(value as f32 as i32 as u32), "{value}");
        assert_eq!(convert(Float, Long, float), value as f32 as i64 as u64, "{value}");
        assert_eq!(convert(Double, Float, double), float, "{value}");
    }
    assert_eq!(convert(Int, Double, u64::from(-3i32 as u32)), (-3f64).to_bits());
    assert_eq!(convert(Long, Float, -3i64 as u64), u64::from((-3f32).to_bits()));
}

#[test]
fn floats_compare_three_ways() {
    for unordered in [-1, 1] {
        let run = function(|asm| asm.compare_floats(Size::S64, Reg::RESULT, Reg::RESULT, Reg::ARG[0], unordered));
        for (left, expected) in [(1.0, -1), (2.0, 0), (3.0, 1), (f64::NAN, unordered)] {
            let mut state = [2f64.to_bits(); COUNT];
            state[0] = f64::to_bits(left);
            assert_eq!(run(state)[0], u64::from(expected as u32));
        }
    }
}

#[test]
fn compare_and_swap_takes_any_registers() {
    for (expected, new) in pairs().filter(|(expected, new)| expected != new) {
        let base = (0..COUNT).find(|index| ![expected, new].contains(index)).unwrap();
        let run = function(|asm| {
            let (all, failed) = (registers(), asm.label());
            asm.compare_and_swap(Order::Volatile, Size::S64, Mem::at(all[base], 0), all[expected], all[new], failed);
            asm.constant(all[base], 0);
            asm.bind(failed);
            asm.constant(all[expected], 0);
        });
        for matches in [false, true] {
            let mut state = pattern();
            let mut cell = if matches { state[expected] } else { 0 };
            state[base] = &raw mut cell as u64;
            let actual = run(state);
            assert_eq!(cell, if matches { state[new] } else { 0 });
            (state[expected], state[base]) = (0, if matches { 0 } else { state[base] });
            assert_eq!(actual, state);
        }
    }
}

#[test]
fn saved_registers_are_found_by_number() {
    let run = function(|asm| {
        let (callee, done) = (asm.label(), asm.label());
        asm.call(callee);
        asm.jump(done);
        asm.bind(callee);
        asm.save_registers();
        registers().into_iter().for_each(|register| asm.constant(register, 0));
        asm.store_constant(
            Access::U64,
            Mem::at(Reg::SP, 8 * i32::from(Target::HOST.registers().number(Reg::ARG[0]))),
            42,
        );
        asm.restore_registers();
        asm.ret();
        asm.bind(done);
    });
    let mut expected = pattern();
    expected[1] = 42;
    assert_eq!(run(pattern()), expected);
}

#[test]
fn big_endian_loads_extend() {
    let bytes = [0xfe_u8, 0xdc, 0xba, 0x98];
    for (access, expected) in [(Access::I16, 0xffff_fedc), (Access::U16, 0xfedc), (Access::U32, 0xfedc_ba98)] {
        let run = function(|asm| asm.load_big_endian(access, Reg::RESULT, Mem::at(Reg::RESULT, 0)));
        assert_eq!(run([bytes.as_ptr() as u64; COUNT])[0], expected);
    }
}

#[test]
fn a_frame_has_its_return_address_on_top() {
    let size = abi::frame::aligned(20) as i32;
    let run = function(|asm| {
        let (callee, done) = (asm.label(), asm.label());
        asm.mov(Reg::ARG[0], Reg::SP);
        asm.call(callee);
        asm.jump(done);
        asm.bind(callee);
        asm.enter_frame(size.into());
        asm.mov(Reg::ARG[1], Reg::SP);
        // A call loses a link register, and the frame must bring it back.
        let (leaf, after) = (asm.label(), asm.label());
        asm.call(leaf);
        asm.jump(after);
        asm.bind(leaf);
        asm.ret();
        asm.bind(after);
        asm.leave_frame(size.into());
        asm.ret();
        asm.bind(done);
    });
    let [_, caller, callee, ..] = run(pattern()).map(|word| word as usize);
    assert_eq!(callee + size as usize, abi::frame::return_slot_into(caller));
    assert_eq!(callee % abi::frame::STACK_ALIGNMENT as usize, 0);
}
