//! Where the bytes of an executable go, as a tree.

use std::collections::BTreeMap;

use image_format::inventory::Class;

use crate::Executable;

/// Its children are largest first, and add up to its size unless it has none.
#[derive(Debug)]
pub(crate) struct Node {
    pub(crate) name: String,
    pub(crate) size: u64,
    pub(crate) children: Vec<Node>,
}

impl Node {
    pub(crate) fn leaf(name: impl Into<String>, size: u64) -> Self {
        Self { name: name.into(), size, children: Vec::new() }
    }

    fn sum(name: impl Into<String>, children: impl IntoIterator<Item = Self>) -> Self {
        let mut children: Vec<_> = children.into_iter().filter(|child| child.size > 0).collect();
        children.sort_by_key(|child| std::cmp::Reverse(child.size));
        Self { name: name.into(), size: children.iter().map(|child| child.size).sum(), children }
    }

    /// With a child named `rest` for what the others leave of `size`. Children that are stored compressed, and so add
    /// up to more, each get their share.
    fn filled(name: &str, size: u64, children: impl IntoIterator<Item = Self>, rest: &str) -> Self {
        let mut known = Self::sum(name, children);
        if known.size > size {
            let whole = known.size;
            known = known.scaled(size, whole);
        }
        let rest = Self::leaf(rest, size - known.size);
        Self::sum(name, known.children.into_iter().chain([rest]))
    }

    fn scaled(self, part: u64, whole: u64) -> Self {
        if self.children.is_empty() {
            return Self::leaf(self.name, (u128::from(self.size) * u128::from(part) / u128::from(whole)) as u64);
        }
        Self::sum(self.name, self.children.into_iter().map(|child| child.scaled(part, whole)))
    }
}

pub(crate) const PROGRAM: &str = "Program's files";
pub(crate) const JDK: &str = "JDK modules";
pub(crate) const METADATA: &str = "Class metadata";
pub(crate) const CODE: &str = "Compiled code";
pub(crate) const HEAP: &str = "Objects";
pub(crate) const RUNTIME: &str = "Runtime";

pub(crate) fn tree(executable: &Executable) -> Node {
    let Executable { inventory, sizes, .. } = executable;
    let libraries = inventory.libraries.iter().filter(|library| library.depth == 0);
    let program = Node::sum(PROGRAM, libraries.map(|library| Node::leaf(library.name(), library.size)));
    let modules = inventory.modules.iter().map(|module| Node::leaf(&module.name, module.size.into()));
    let by_origin = |size: fn(&Class) -> u32| by_origin_and_package(&inventory.classes, size);
    let instances = inventory.classes.iter().map(|class| Node::leaf(&class.name, class.instances_size.into()));
    let parts = [
        Node::filled(JDK, sizes.archive.saturating_sub(program.size), modules, "index and data files"),
        program,
        Node::filled(METADATA, sizes.metadata, by_origin(|class| class.metadata_size), "names and shared tables"),
        Node::filled(CODE, sizes.code, by_origin(|class| class.code_size), "interpreter, stubs and padding"),
        Node::filled(HEAP, sizes.heap, instances, "padding"),
        Node::leaf(RUNTIME, sizes.runtime),
        Node::leaf("Inventory and licences", sizes.inventory),
    ];
    Node::filled("", sizes.file, parts, "Padding and symbols")
}

fn by_origin_and_package(classes: &[Class], size: fn(&Class) -> u32) -> Vec<Node> {
    let mut origins = BTreeMap::<&str, BTreeMap<&str, Vec<Node>>>::new();
    for class in classes {
        let (package, name) = class.name.rsplit_once('.').unwrap_or(("no package", &class.name));
        origins
            .entry(&class.origin)
            .or_default()
            .entry(package)
            .or_default()
            .push(Node::leaf(name, size(class).into()));
    }
    let packages = |packages: BTreeMap<&str, Vec<Node>>| -> Vec<_> {
        packages.into_iter().map(|(name, classes)| Node::sum(name, classes)).collect()
    };
    origins.into_iter().map(|(name, inside)| Node::sum(name, packages(inside))).collect()
}

#[cfg(test)]
mod tests {
    use super::Node;

    #[test]
    fn compressed_children_share_the_stored_size() {
        let children = [Node::sum("a", [Node::leaf("b", 200), Node::leaf("c", 100)]), Node::leaf("d", 100)];
        let node = Node::filled("all", 101, children, "rest");
        let sizes: Vec<_> = node.children.iter().map(|child| child.size).collect();
        assert_eq!((node.size, sizes), (101, vec![75, 25, 1]));
    }
}
