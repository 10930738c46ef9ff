//! When a value of one type may be used as another (JVMS 4.10.1.2).

use super::types::{Named, Type};
use super::{Driver, Error, Hierarchy, Outcome, Verifier};
use crate::Kind;

impl<'a, H: Hierarchy> Verifier<'a, H> {
    pub(super) fn is_assignable(&mut self, from: Type<'a>, to: Type<'a>) -> Outcome<bool, H> {
        Ok(match (from, to) {
            (_, Type::Top) | (Type::Null, Type::Reference(_)) => true,
            (Type::Reference(from), Type::Reference(to)) => self.is_subtype(from, to)?,
            (Type::OneOf(set), Type::Reference(to)) => {
                for member in self.sets[set as usize].clone() {
                    if !self.is_subtype(member, to)? {
                        return Ok(false);
                    }
                }
                true
            }
            _ => from == to,
        })
    }

    fn is_subtype(&mut self, from: Named<'a>, to: Named<'a>) -> Outcome<bool, H> {
        if from == to || to == Named::OBJECT {
            return Ok(true);
        }
        if to.is_array() {
            return from.component().zip(to.component()).map_or(Ok(false), |(from, to)| self.is_subtype(from, to));
        }
        // Any object passes for an interface. Calls through one are checked when they run.
        if self.hierarchy.is_interface(to.class).map_err(Error::Hierarchy)? {
            let suits_arrays = matches!(to.class, b"java/lang/Cloneable" | b"java/io/Serializable");
            // HotSpot lets the primitive arrays of old classes pass too.
            let is_tolerated = self.driver == Driver::Infer && from.kind != Kind::Reference;
            return Ok(!from.is_array() || suits_arrays || is_tolerated);
        }
        Ok(!from.is_array() && self.hierarchy.is_subclass(from.class, to.class).map_err(Error::Hierarchy)?)
    }

    /// The classes that a value may be an instance of. There are none for null, or for what is no object.
    pub(super) fn classes<'s>(&'s self, value: &'s Type<'a>) -> &'s [Named<'a>] {
        match value {
            Type::Reference(class) => std::slice::from_ref(class),
            Type::OneOf(set) => &self.sets[*set as usize],
            _ => &[],
        }
    }

    /// The type of a value that is null or an instance of one of `classes`.
    ///
    /// Keeping the set spares loading its members to find their common superclass. Each use checks them all.
    pub(super) fn one_of(&mut self, mut classes: Vec<Named<'a>>) -> Type<'a> {
        classes.sort_unstable();
        classes.dedup();
        match classes[..] {
            [] => Type::Null,
            [class] => Type::Reference(class),
            _ if classes.contains(&Named::OBJECT) => Type::Reference(Named::OBJECT),
            _ => {
                let known = self.sets.iter().position(|set| *set == classes);
                Type::OneOf(known.unwrap_or_else(|| {
                    self.sets.push(classes);
                    self.sets.len() - 1
                }) as u32)
            }
        }
    }
}
