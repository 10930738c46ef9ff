//! Reads the text form. Names of values (`v…`) and blocks (`b…`) are free, and `//` starts a comment.

use std::str::FromStr;

use abi::RuntimeCall;
use rustc_hash::FxHashMap;

use super::print::{ACCESS_OPS, PLAIN_OPS, PLAIN_VECTOR_OPS};
use super::{
    Access, Base, Binary, Block, Condition, Constant, Exit, Fence, FrameState, FrameValues, Graph, Lanewise, Location,
    Node, Op, Order, Reference, Stamp, State, Storage, Switch, Type, Unary, Value, Values, VectorOp,
};
use crate::cfg::Cfg;
use crate::vm::{ClassId, Dispatch, MethodId, ObjectId};

/// Reads a graph, laid out as written, and estimates its frequencies.
pub fn parse(text: &str) -> Result<Graph, String> {
    let mut reader = Reader::default();
    for (number, line) in text.lines().enumerate() {
        reader.tokens = tokenize(line.split("//").next().unwrap_or_default());
        if !reader.tokens.is_empty() {
            let error = || format!("line {}: cannot read `{}`", number + 1, line.trim());
            reader.line().filter(|()| reader.tokens.is_empty()).ok_or_else(error)?;
        }
    }
    let mut graph = reader.graph;
    if graph.layout.is_empty() || graph.layout.len() != graph.blocks.len() {
        return Err("each block must be defined once".to_owned());
    }
    Cfg::new(&graph).estimate_frequencies(&mut graph);
    Ok(graph)
}

/// The tokens of a line, last first. Commas only separate.
fn tokenize(mut line: &str) -> Vec<&str> {
    let is_space = |c: char| c.is_whitespace() || c == ',';
    let mut tokens = Vec::new();
    loop {
        line = line.trim_start_matches(is_space);
        if line.is_empty() {
            tokens.reverse();
            return tokens;
        }
        let end = line.find(|c| is_space(c) || "():=@{};[]+*#".contains(c)).unwrap_or(line.len());
        let (token, rest) = line.split_at(end.max(1));
        tokens.push(token);
        line = rest;
    }
}

#[derive(Default)]
struct Reader<'a> {
    graph: Graph,
    tokens: Vec<&'a str>,
    values: FxHashMap<&'a str, Value>,
    blocks: FxHashMap<&'a str, Block>,
}

fn placeholder() -> Node {
    Node { op: Op::Param, ty: Type::Void, args: Values::new(), state: None, stamp: Stamp::Any }
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Option<&'a str> {
        self.tokens.pop()
    }

    fn eat(&mut self, token: &str) -> bool {
        self.tokens.pop_if(|next| *next == token).is_some()
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        self.eat(token).then_some(())
    }

    fn number<T: FromStr>(&mut self) -> Option<T> {
        self.next()?.parse().ok()
    }

    fn id(&mut self, kind: &str) -> Option<u32> {
        self.expect(kind)?;
        self.expect("#")?;
        self.number()
    }

    fn block(&mut self) -> Option<Block> {
        let name = self.next().filter(|name| name.starts_with('b'))?;
        Some(*self.blocks.entry(name).or_insert_with(|| self.graph.add_block()))
    }

    fn value(&mut self) -> Option<Value> {
        let token = self.next()?;
        if token.starts_with('v') {
            return Some(*self.values.entry(token).or_insert_with(|| self.graph.nodes.push(placeholder())));
        }
        let constant = if self.eat("#") {
            match token {
                "object" => Constant::Object(ObjectId(self.number()?)),
                "class" => Constant::Class(ClassId(self.number()?)),
                "method" => Constant::Method(MethodId(self.number()?)),
                "hash" => Constant::ClassHash(ClassId(self.number()?)),
                "float" => Constant::Float(self.number()?),
                "double" => Constant::Double(self.number()?),
                "ones" | "zeros" => Constant::Mask(Type::from_name(&format!("v{}", self.next()?))?, token == "ones"),
                _ => return None,
            }
        } else if token == "null" {
            Constant::Null
        } else if let Some(digits) = token.strip_suffix('L') {
            Constant::Long(digits.parse().ok()?)
        } else if let Some(digits) = token.strip_suffix('F') {
            Constant::Float(digits.parse::<f32>().ok()?.to_bits())
        } else if let Some(digits) = token.strip_suffix('D') {
            Constant::Double(digits.parse::<f64>().ok()?.to_bits())
        } else {
            Constant::Int(token.parse().ok()?)
        };
        Some(self.graph.constant(constant))
    }

    fn values(&mut self) -> Option<Values> {
        let mut values = Values::new();
        while !matches!(self.tokens.last(), None | Some(&("@" | ")" | "}"))) {
            values.push(self.value()?);
        }
        Some(values)
    }

    fn slots(&mut self) -> Option<Vec<Option<Value>>> {
        let mut slots = Vec::new();
        while !self.eat(";") {
            slots.push(if self.eat("_") { None } else { Some(self.value()?) });
        }
        Some(slots)
    }

    fn definition(&mut self) -> Option<Value> {
        let value = self.value()?;
        self.expect(":")?;
        let ty = Type::from_name(self.next()?)?;
        self.graph[value].ty = ty;
        if self.eat("[") {
            self.graph[value].stamp = if ty == Type::Ref {
                let class = self.id("class").map(ClassId);
                let [exact, non_null, always_null] = ["exact", "nonnull", "null"].map(|flag| self.eat(flag));
                Stamp::Reference(Reference { class, exact, non_null, always_null })
            } else {
                Stamp::between(self.number()?, self.number()?)
            };
            self.expect("]")?;
        }
        Some(value)
    }

    fn line(&mut self) -> Option<()> {
        let first = *self.tokens.last()?;
        if first.starts_with('b') && self.tokens.first() == Some(&":") {
            return self.header();
        }
        let block = *self.graph.layout.last()?;
        if matches!(first, "jump" | "branch" | "switch" | "catch" | "return" | "unreachable") {
            self.graph[block].exit = self.exit()?;
            return Some(());
        }
        let value = if first.starts_with('v') {
            self.definition().filter(|_| self.eat("="))?
        } else {
            self.graph.nodes.push(placeholder())
        };
        self.graph[value].op = self.op()?;
        self.graph[value].args = self.values()?;
        self.graph[value].state = self.state()?;
        self.graph[block].nodes.push(value);
        Some(())
    }

    fn header(&mut self) -> Option<()> {
        let block = self.block()?;
        self.graph.layout.push(block);
        if self.eat("(") {
            while !self.eat(")") {
                let param = self.definition()?;
                self.graph[block].params.push(param);
            }
        }
        self.expect(":")
    }

    fn condition(&mut self) -> Option<Condition> {
        Condition::from_name(self.next()?)
    }

    fn op(&mut self) -> Option<Op> {
        let name = self.next()?;
        if let Some(entry) = ACCESS_OPS.iter().find(|entry| entry.1 == name) {
            return self.access().map(entry.0);
        }
        Some(match name {
            "compare" => Op::Compare(self.condition()?),
            "select" => Op::Select(self.condition()?),
            "compare3" => Op::CompareThreeWay(self.number()?),
            "fence" => Op::Fence(Fence::ALL.into_iter().find(|fence| self.eat(fence.name()))?),
            "call" => Op::Call(MethodId(self.id("method")?)),
            "box" => Op::Box(ClassId(self.id("class")?)),
            "lanes" => {
                let lane = Storage::from_name(self.next()?)?;
                Op::Vector(self.vector_op()?, lane)
            }
            "box_vector" => Op::BoxVector(ClassId(self.id("class")?)),
            "unbox_vector" => Op::UnboxVector(ClassId(self.id("class")?)),
            "new" => Op::New(ClassId(self.id("class")?)),
            "select_virtual" => Op::SelectMethod(Dispatch::Virtual { index: self.number()? }),
            "select_interface" => {
                Op::SelectMethod(Dispatch::Interface { interface: ClassId(self.id("class")?), index: self.number()? })
            }
            "runtime" => {
                let name = self.next()?;
                Op::CallRuntime(*RuntimeCall::ALL.iter().find(|call| format!("{call:?}") == name)?)
            }
            _ => (PLAIN_OPS.iter().find(|entry| entry.1 == name).map(|entry| entry.0))
                .or_else(|| Unary::from_name(name).map(Op::Unary))
                .or_else(|| Binary::from_name(name).map(Op::Binary))?,
        })
    }

    fn vector_op(&mut self) -> Option<VectorOp> {
        Some(match self.next()? {
            "compare" => VectorOp::Compare(self.condition()?),
            "from" => VectorOp::Convert(Storage::from_name(self.next()?)?),
            "extract" => VectorOp::Extract(self.number()?),
            "reduce" => VectorOp::Reduce(Lanewise::from_name(self.next()?)?),
            name => (PLAIN_VECTOR_OPS.iter().find(|entry| entry.1 == name).map(|entry| entry.0))
                .or_else(|| Lanewise::from_name(name).map(VectorOp::Lanewise))?,
        })
    }

    fn access(&mut self) -> Option<Access> {
        let order = Order::ALL.into_iter().find(|order| self.eat(order.name())).unwrap_or(Order::Plain);
        let storage = Storage::from_name(self.next()?)?;
        let location = Location::from_name(self.next()?)?;
        let base = Base::from_name(self.next()?)?;
        self.expect("+")?;
        let offset = self.number()?;
        let shift = if self.eat("*") { Some(self.number::<u8>()?.checked_ilog2()? as u8) } else { None };
        Some(Access { storage, base, shift, offset, location, order, owner: None })
    }

    fn state(&mut self) -> Option<Option<State>> {
        if !self.eat("@") {
            return Some(None);
        }
        let method = MethodId(self.number()?);
        self.expect(":")?;
        let bci = self.number()?;
        let mut values = None;
        if self.eat("{") {
            let (locals, stack, locks) = (self.slots()?, self.slots()?, self.values()?.to_vec());
            values = Some(Box::new(FrameValues { locals, stack, locks, ..FrameValues::default() }));
            self.expect("}")?;
        }
        let caller = self.state()?;
        Some(Some(self.graph.states.push(FrameState { method, bci, caller, values })))
    }

    fn exit(&mut self) -> Option<Exit> {
        Some(match self.next()? {
            "jump" => {
                let target = self.block()?;
                Exit::Jump(target, if self.eat("(") { self.values().filter(|_| self.eat(")"))? } else { Values::new() })
            }
            "branch" => Exit::Branch {
                condition: self.condition()?,
                args: [self.value()?, self.value()?],
                targets: [self.block()?, self.block()?],
                probability: if self.tokens.is_empty() { 0.5 } else { self.number()? },
            },
            "switch" => {
                let mut switch = Switch {
                    value: self.value()?,
                    cases: Vec::new(),
                    targets: vec![self.block()?],
                    probabilities: Vec::new(),
                };
                while !self.tokens.is_empty() {
                    let key = self.number()?;
                    self.expect(":")?;
                    let target = self.block()?;
                    if !switch.targets.contains(&target) {
                        switch.targets.push(target);
                    }
                    switch.cases.push((key, switch.targets.iter().position(|&it| it == target)? as u32));
                }
                switch.probabilities = vec![1.0 / switch.targets.len() as f32; switch.targets.len()];
                Exit::Switch(Box::new(switch))
            }
            "catch" => Exit::Catch([self.block()?, self.block()?]),
            "return" => Exit::Return(if self.tokens.is_empty() { None } else { Some(self.value()?) }),
            _ => Exit::Unreachable,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn text_survives_a_round_trip() {
        let text = "\
b0(v0: ref[class#4 exact nonnull], v1: int[0 9]):
  v2: int = load i32 element object+12*4 v0, v1 @1:3{v0, _; 2L, _; v0} @2:17
  v3: double = add -1.5D, double#9221120237041090560
  store release ref internal thread+8 null
  fence store_store
  publish v0
  v4: int = select_interface class#3 2 v0 @1:4
  branch lt v2, 10, b1, b2 0.9
b1:
  v5: ref = runtime NewArray class#7, v2 @1:5
  catch b3, b4
b2:
  switch v1, b5, -1: b6, 4: b6
b3:
  jump b7(v5)
b4:
  v6: ref = caught
  jump b7(v6)
b5:
  unreachable
b6:
  return object#1
b7(v7: ref):
  v8: v128 = unbox_vector class#5 v7
  v9: v128 = lanes i16 compare lt v8, zeros#128
  v10: v256 = lanes i32 from i16 v9
  v11: v256 = lanes i32 blend v10, ones#256, v10
  v12: ref = box_vector class#6 v11 @1:6
  return v12
";
        assert_eq!(parse(text).unwrap().to_string(), text);
    }

    #[test]
    fn an_error_names_its_line() {
        assert_eq!(parse("b0:\n  frobnicate").unwrap_err(), "line 2: cannot read `frobnicate`");
    }
}
