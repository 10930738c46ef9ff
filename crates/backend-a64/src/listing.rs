//! Disassembles a record.

use std::fmt::Write;

use backend::{Namer, annotate};
use compiler::record::Record;
use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Opcode, Operand};

/// With the place that it names counted from the start of the code, and that place if it is data.
pub(super) fn disassemble(word: [u8; 4], at: u32) -> (String, Option<u32>) {
    let Ok(instruction) = InstDecoder::default().decode(&mut U8Reader::new(&word)) else {
        return (format!(".word {:#010x}", u32::from_le_bytes(word)), None);
    };
    let text = instruction.to_string();
    let place = instruction.operands.iter().find_map(|operand| match *operand {
        Operand::PCOffset(distance) => Some(at.wrapping_add_signed(distance as i32)),
        _ => None,
    });
    let text = place.zip(text.split_once('$')).map_or(text.clone(), |(place, (start, _))| format!("{start}{place:#x}"));
    (text, place.filter(|_| matches!(instruction.opcode, Opcode::LDR | Opcode::ADR)))
}

pub(super) fn listing(record: &Record, name: Namer<'_>) -> String {
    let (mut text, mut data_start) = (String::new(), u32::MAX);
    for (&word, at) in record.code.as_chunks().0.iter().zip((0..).step_by(4)) {
        if at >= data_start {
            break;
        }
        let (instruction, data) = disassemble(word, at);
        let mut line = format!("{at:04x}  {instruction}");
        if let Some(data) = data {
            data_start = data_start.min(data);
            annotate(&mut line, record, data..data + 1, name);
        }
        annotate(&mut line, record, at..at + 4, name);
        _ = writeln!(text, "{line}");
    }
    text
}
