//! The checker proves the allocation of random functions, under each policy, with few registers and with many.

mod generator;

use goblet_regalloc::{Allocator, Block, Edit, Location, Options, Policy, RegisterSet, Strategy, check, validate};
use proptest::prelude::{ProptestConfig, any};
use proptest::test_runner::RngSeed;
use proptest::{prop_assert, prop_assert_eq, proptest};

use crate::generator::{FEW_REGISTERS, generate};

const MANY_REGISTERS: RegisterSet = RegisterSet::from_masks(0x3fff_ffef, u32::MAX);

const POLICIES: [Policy; 5] = [
    Policy::ByFrequency,
    Policy::LoopsOnly,
    Policy::Force(Strategy::Trivial),
    Policy::Force(Strategy::BottomUp),
    Policy::Force(Strategy::LinearScan),
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn allocations_are_correct(blocks in 1..24_usize, seed in any::<u64>()) {
        let function = generate(seed, blocks);
        prop_assert_eq!(validate(&function), Ok(()));
        let mut allocator = Allocator::default();
        for allocatable in [FEW_REGISTERS, MANY_REGISTERS] {
            for policy in POLICIES {
                let allocation = allocator.allocate(&function, &Options { policy, ..Options::new(allocatable) });
                let verdict = check(&function, allocation);
                prop_assert!(verdict.is_ok(), "{verdict:?} under {policy:?}\n{function:?}\n{}", allocation.display(&function));
            }
        }
    }

    #[test]
    fn reserved_registers_are_left_alone(blocks in 1..12_usize, seed in any::<u64>()) {
        let function = generate(seed, blocks);
        let usable = FEW_REGISTERS | RegisterSet::from_masks(1, 1);
        let mut allocator = Allocator::default();
        let allocation = allocator.allocate(&function, &Options::new(FEW_REGISTERS));
        for inst in (0..function.block_count()).flat_map(|block| function.insts(Block::new(block))) {
            let written = allocation.edits_before(inst).iter().flat_map(|edit| match *edit {
                Edit::Move { to, .. } | Edit::Materialize { to, .. } => [to, to],
                Edit::Swap(a, b) => [a, b].map(Location::Register),
            });
            let operands = allocation.locations(&function, inst).iter().copied();
            prop_assert!(written.chain(operands).filter_map(Location::register).all(|it| usable.contains(it)));
        }
    }

    #[test]
    fn no_edit_overwrites_an_incoming_register(blocks in 1..12_usize, seed in any::<u64>()) {
        let function = generate(seed, blocks);
        let landings = (0..function.block_count()).filter_map(|block| function.landing(Block::new(block)));
        let firsts: Vec<_> = landings.chain([Block::ENTRY]).filter_map(|block| function.insts(block).next()).collect();
        let mut allocator = Allocator::default();
        for policy in POLICIES {
            let allocation = allocator.allocate(&function, &Options { policy, ..Options::new(FEW_REGISTERS) });
            prop_assert!(firsts.iter().all(|&inst| allocation.edits_before(inst).is_empty()));
        }
    }

    #[test]
    fn earlier_functions_leave_no_trace(blocks in 1..12_usize, seed in any::<u64>()) {
        let function = generate(seed, blocks);
        let options = Options::new(FEW_REGISTERS);
        let fresh = Allocator::default().allocate(&function, &options).display(&function).to_string();
        let mut used = Allocator::default();
        used.allocate(&generate(!seed, 12), &options);
        prop_assert_eq!(used.allocate(&function, &options).display(&function).to_string(), fresh);
    }
}
