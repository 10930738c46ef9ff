//! Measures each class of an image, and puts into words why it is there and when it is initialized.

use classfile::Instruction;
use classfile::bytecode::instructions;
use image_format::inventory::{self, Initialization, Inventory, Step, StepId};
use rustc_hash::FxHashMap;
use vm::meta::{Array, Block, Constant, List, Metadata};
use vm::{Class, Link, Method};

use super::History;
use crate::java::is_jdk;
use crate::reach::{Cause, How};
use crate::write::Written;

/// Adds the classes, once the compiled code is placed. `origins` has the library of each class file, by internal name.
pub(crate) fn record_classes(
    inventory: &mut Inventory,
    history: &History,
    Written { classes, objects, .. }: &Written,
    origins: &FxHashMap<String, usize>,
) {
    let mut instances = FxHashMap::<Link<Class>, (u32, u32)>::default();
    for &object in objects {
        let (count, size) = instances.entry(Class::of(object)).or_default();
        (*count, *size) = (*count + 1, *size + object.size() as u32);
    }
    let mut first_subtypes = FxHashMap::default();
    for &class in classes {
        class.direct_supertypes().for_each(|supertype| _ = first_subtypes.entry(supertype).or_insert(class));
    }
    let mut story = Story { history, first_subtypes, steps: Vec::new(), methods: FxHashMap::default() };
    let entry = |&class: &Link<Class>| {
        let compiled = class.methods.iter().filter_map(|method| method.compiled.get());
        let (instances, instances_size) = instances.get(&class).copied().unwrap_or_default();
        let name = class.element().name.to_string();
        // A lambda's class is named after the one that has the lambda.
        let library = origins.get(name.split("$$Lambda").next().unwrap_or(&name)).filter(|_| !is_jdk(class));
        let origin = match (library, class.module().name) {
            (Some(&position), _) => inventory.libraries[position].name().to_owned(),
            (None, Some(module)) => module.to_string(),
            (None, None) => "made during the build".to_owned(),
        };
        inventory::Class {
            name: source_name(class),
            origin,
            is_jdk: is_jdk(class),
            methods: class.methods.len() as u16,
            compiled_methods: compiled.clone().count() as u16,
            code_size: compiled.map(|code| code.size).sum(),
            metadata_size: metadata_size(class),
            instances,
            instances_size,
            loaded_by: story.loading(class),
            initialization: story.initialization(class),
        }
    };
    inventory.classes = classes.iter().map(entry).collect();
    inventory.classes.sort_by(|left, right| left.name.cmp(&right.name));
    inventory.steps = story.steps;
}

fn source_name(class: Link<Class>) -> String {
    class.component.map_or_else(|| class.java_name(), |component| source_name(component) + "[]")
}

fn metadata_size(class: Link<Class>) -> u32 {
    fn one<T: Metadata>(link: Link<T>) -> u32 {
        Block::of(link).size.next_multiple_of(abi::object::ALIGNMENT)
    }
    fn list<T>(list: List<T>) -> u32
    where
        Array<T>: Metadata,
    {
        list.0.map_or(0, one)
    }
    let method = |&method: &Link<Method>| {
        let info = method.info;
        let tables = list(info.handlers) + list(info.lines) + list(info.local_variables) + list(info.stack_map);
        let compiled = method.compiled.get().map_or(0, |it| one(it) + list(it.stack_maps) + list(it.scopes));
        one(method) + one(info) + list(method.code) + tables + compiled
    };
    let members = class.methods.iter().map(method).chain(class.fields.iter().map(|&field| one(field)));
    let lists =
        list(class.pool) + list(class.info.texts) + list(class.resolved) + list(class.methods) + list(class.fields);
    one(class) + one(class.info) + list(class.supertypes) + lists + members.sum::<u32>()
}

/// Makes the steps, and only those that lead to a class.
struct Story<'a> {
    history: &'a History<'a>,
    first_subtypes: FxHashMap<Link<Class>, Link<Class>>,
    steps: Vec<Step>,
    methods: FxHashMap<Link<Method>, StepId>,
}

impl Story<'_> {
    fn add(&mut self, after: Option<StepId>, text: String) -> StepId {
        self.steps.push(Step { after, text });
        StepId(self.steps.len() as u32 - 1)
    }

    fn reaching(&mut self, method: Link<Method>) -> StepId {
        let cause = |method: &Link<Method>| self.history.causes.methods.get(method).copied().unwrap_or_default();
        let (mut untold, mut last) = (Vec::new(), None);
        for method in std::iter::successors(Some(method), |method| cause(method).by) {
            last = self.methods.get(&method).copied();
            if last.is_some() {
                break;
            }
            untold.push((method, phrase(cause(&method), method)));
        }
        for (method, text) in untold.into_iter().rev() {
            last = Some(self.add(last, text));
            self.methods.extend(last.map(|step| (method, step)));
        }
        last.expect("the method was told of before, or just now")
    }

    fn loading(&mut self, class: Link<Class>) -> StepId {
        let (name, causes) = (source_name(class), &self.history.causes);
        let Some(method) = causes.loader_of(class) else {
            if class.number < self.history.boot.end {
                return self.add(None, "the JDK loads it while it boots".to_owned());
            }
            let is_root = |method: &&Link<Method>| causes.methods.get(method).is_some_and(|cause| cause.by.is_none());
            let root = class.methods.iter().find(is_root).map(|&method| self.reaching(method));
            let text = match (root, self.first_subtypes.get(&class).filter(|_| !is_jdk(class))) {
                (Some(_), _) => "is one of its methods".to_owned(),
                (None, Some(subtype)) => format!("it is a supertype of {subtype}"),
                (None, None) => {
                    "the build loads it before its analysis: for the launcher, for a feature, or as training did"
                        .to_owned()
                }
            };
            return self.add(root, text);
        };
        let subtype = self.first_subtypes.get(&class).filter(|&&it| causes.loader_of(it) == Some(method));
        let text = match subtype {
            _ if names(method, class) => format!("names {name}"),
            _ if class.is_array() => format!("needs the array type {name}"),
            _ if class.is_hidden() => format!("needs a call site or an initializer that generates {name}"),
            Some(subtype) => format!("needs {subtype}, a subtype of {name}"),
            None => format!("needs {name} to be verified, to link a call site or to run an initializer"),
        };
        let after = self.reaching(method);
        self.add(Some(after), text)
    }

    fn initialization(&mut self, class: Link<Class>) -> Option<Initialization> {
        let (history, at_build_time) = (self.history, class.is_initialized());
        let verdict = history.verdicts.get(&class);
        if class.initializer.is_none() && (at_build_time || verdict.is_none()) {
            return None;
        }
        let reason = match verdict {
            _ if !at_build_time && jdk::resume::initializes_at_run_time(class) => "its state belongs to a process",
            Some(verdict) => &verdict.reason,
            None if !at_build_time => "the build saw no code that initializes it",
            None if history.boot.initialized.contains(&class) => "the JDK initializes it while it boots",
            None => {
                "code that the build ran unchecked needs it: loading, linking, a feature or a class named in the options"
            }
        };
        let asked_by = history.causes.initializations.get(&class).map(|&method| self.reaching(method));
        let needs = verdict.and_then(|verdict| verdict.needs).map(source_name);
        Some(Initialization { at_build_time, reason: reason.to_owned(), needs, asked_by })
    }
}

fn phrase(cause: Cause, method: Link<Method>) -> String {
    let simple_name = |it| classfile::descriptor::source_name(it).rsplit('.').next().unwrap_or_default().to_owned();
    let parameters: Vec<_> = classfile::descriptor::parameters(&method.descriptor).map(simple_name).collect();
    let name = format!("{}.{}({})", method.holder, method.name, parameters.join(", "));
    let words = match (cause.how, cause.by) {
        (How::Entry, _) => "the program starts with",
        (How::Startup, _) => "every start runs",
        (How::Training, _) => "training ran",
        (How::Service, _) => "a file in META-INF/services leads to",
        (How::Declared, _) => "an index, an annotation or reachability metadata leads to",
        (How::Request, _) => "the build was asked for",
        (_, Some(_)) if method.name == "<clinit>" => "needs the initializer",
        (How::Call, _) => "calls",
        (How::Instance, Some(_)) => "makes or reads an object that has",
        (How::Instance, None) => "an instance that is made by reflection has",
        (How::Literal, _) => "names a class, in which reflection can call",
    };
    format!("{words} {name}")
}

/// Whether an instruction or a handler of `method` names `class`, or a member of it.
fn names(method: Link<Method>, class: Link<Class>) -> bool {
    use Instruction::*;
    let in_code = instructions(&method.code).flatten().filter_map(|(_, instruction)| match instruction {
        Ldc(index) | New(index) | NewReferenceArray(index) | CheckCast(index) | InstanceOf(index) => Some(index),
        GetStatic(index) | PutStatic(index) | GetField(index) | PutField(index) | Invoke(_, index) => Some(index),
        _ => None,
    });
    in_code.chain(method.info.handlers.iter().map(|handler| handler.catch_type)).any(|index| {
        let index = match method.holder.constant(index) {
            Constant::Field(member) | Constant::Method(member) | Constant::InterfaceMethod(member) => member.class,
            _ => index,
        };
        matches!(method.holder.constant(index), Constant::Class(name) if name == class.name)
    })
}
