//! Writes the index and the trees of a jimage, for resources whose contents are stored by the caller.

use std::collections::BTreeMap;

use classfile::mutf8;
use rustc_hash::FxHashMap;

use super::index::{HASH_MULTIPLIER, Location, MAGIC, VERSION, hash};
use super::{MODULES_TREE, PACKAGES_TREE};

/// Builds an uncompressed image: the index, the contents of the resources in the order they were added, then the trees.
pub(crate) struct ImageWriter<'a> {
    strings: Vec<u8>,
    string_offsets: FxHashMap<Vec<u8>, u64>,
    locations: Vec<u8>,
    /// The full name of each entry, and the offset of its location.
    names: Vec<(Vec<u8>, u32)>,
    /// For each module and folder, the locations of its children by name. A module's top folder is named "".
    folders: BTreeMap<(&'a str, &'a str), BTreeMap<&'a str, u32>>,
    content_size: u64,
    trees: Vec<u8>,
}

impl<'a> ImageWriter<'a> {
    pub(crate) fn new() -> Self {
        // Offset 0 stands for the empty string and for no location.
        ImageWriter {
            strings: vec![0],
            string_offsets: FxHashMap::from_iter([(Vec::new(), 0)]),
            locations: vec![0],
            names: Vec::new(),
            folders: BTreeMap::new(),
            content_size: 0,
            trees: Vec::new(),
        }
    }

    pub(crate) fn add(&mut self, module: &'a str, path: &'a str, size: u64) {
        let (parent, name) = split_parent(path);
        let (base, extension) =
            name.rsplit_once('.').filter(|(_, extension)| !extension.is_empty()).unwrap_or((name, ""));
        let location = self.add_location(&format!("/{module}/{path}"), [module, parent, base, extension], size);
        self.folders.entry((module, parent)).or_default().insert(name, location);
    }

    /// The bytes that go before the contents, and those that go after.
    pub(crate) fn finish(mut self) -> (Vec<u8>, Vec<u8>) {
        let packages = self.add_modules_tree();
        self.add_packages_tree(packages);

        let (redirects, offsets) = perfect_hash(&self.names);
        for section in [&mut self.locations, &mut self.strings] {
            section.resize(section.len().next_multiple_of(4), 0);
        }
        let sizes = [self.names.len(), offsets.len(), self.locations.len(), self.strings.len()].map(|size| size as u32);
        let words = [MAGIC, VERSION, 0].into_iter().chain(sizes).chain(redirects).chain(offsets);
        let words: Vec<u8> = words.flat_map(u32::to_ne_bytes).collect();
        ([words, self.locations, self.strings].concat(), self.trees)
    }

    /// Returns each package's modules, and for each whether it has files right in the package.
    fn add_modules_tree(&mut self) -> BTreeMap<String, BTreeMap<&'a str, bool>> {
        let with_files: Vec<(&str, &str)> = self.folders.keys().copied().collect();
        let (mut packages, mut modules) = (BTreeMap::<_, BTreeMap<_, _>>::new(), Vec::new());
        // A folder sorts after its parent, so going backwards writes every child before the list that names it.
        while let Some(((module, folder), children)) = self.folders.pop_last() {
            if folder.is_empty() {
                modules.push(self.add_tree_entry(MODULES_TREE, module, children.into_values()));
                continue;
            }
            let location = self.add_tree_entry(MODULES_TREE, &format!("{module}/{folder}"), children.into_values());
            let (parent, name) = split_parent(folder);
            self.folders.entry((module, parent)).or_default().insert(name, location);
            if !folder.starts_with("META-INF") {
                let has_files = with_files.binary_search(&(module, folder)).is_ok();
                packages.entry(folder.replace('/', ".")).or_default().insert(module, has_files);
            }
        }
        self.add_tree_entry(MODULES_TREE, "", modules.into_iter().rev());
        packages
    }

    fn add_packages_tree(&mut self, packages: BTreeMap<String, BTreeMap<&str, bool>>) {
        let mut locations = Vec::new();
        for (package, modules) in packages {
            let pairs =
                modules.into_iter().flat_map(|(module, has_files)| [u32::from(!has_files), self.string(module) as u32]);
            let words: Vec<u32> = pairs.collect();
            locations.push(self.add_tree_entry(PACKAGES_TREE, &package, words));
        }
        self.add_tree_entry(PACKAGES_TREE, "", locations);
    }

    fn add_tree_entry(&mut self, tree: &str, name: &str, words: impl IntoIterator<Item = u32>) -> u32 {
        let start = self.trees.len();
        self.trees.extend(words.into_iter().flat_map(u32::to_ne_bytes));
        let size = (self.trees.len() - start) as u64;
        if name.is_empty() {
            let top = format!("/{tree}");
            self.add_location(&top, ["", "", &top, ""], size)
        } else {
            self.add_location(&format!("/{tree}/{name}"), [tree, "", name, ""], size)
        }
    }

    fn add_location(&mut self, full_name: &str, parts: [&str; 4], size: u64) -> u32 {
        let [module, parent, base, extension] = parts.map(|part| self.string(part));
        let at = self.locations.len() as u32;
        Location { module, parent, base, extension, offset: self.content_size, compressed_size: 0, size }
            .encode(&mut self.locations);
        self.content_size += size;
        self.names.push((mutf8::from_str(full_name).into_owned(), at));
        at
    }

    fn string(&mut self, text: &str) -> u64 {
        let text = mutf8::from_str(text);
        if let Some(&offset) = self.string_offsets.get(&*text) {
            return offset;
        }
        let offset = self.strings.len() as u64;
        self.strings.extend(text.iter().chain(&[0]));
        self.string_offsets.insert(text.into_owned(), offset);
        offset
    }
}

fn split_parent(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The redirects and the offsets.
fn perfect_hash(names: &[(Vec<u8>, u32)]) -> (Vec<u32>, Vec<u32>) {
    // The hash's low bits depend only on the low bits of the seed, so an even length may leave no seed that works.
    let mut lengths = (names.len() | 1..).step_by(2);
    lengths.find_map(|length| try_perfect_hash(names, length)).expect("the lengths never end")
}

/// Finds a seed for each crowded bucket while there is still room, then drops the lone names into the gaps.
fn try_perfect_hash(names: &[(Vec<u8>, u32)], length: usize) -> Option<(Vec<u32>, Vec<u32>)> {
    const MAX_SEED: u32 = 10_000;
    let mut buckets: Vec<_> = (0..length).map(|bucket| (bucket, Vec::new())).collect();
    for name in names {
        buckets[hash(HASH_MULTIPLIER, &[&name.0]) % length].1.push(name);
    }
    buckets.sort_by_key(|(_, members)| std::cmp::Reverse(members.len()));

    let (mut redirects, mut offsets) = (vec![0; length], vec![0; length]);
    let (mut slots, mut gaps) = (Vec::new(), 0..length);
    for (bucket, members) in buckets.iter().take_while(|(_, members)| !members.is_empty()) {
        slots.clear();
        redirects[*bucket] = if members.len() == 1 {
            slots.push(gaps.find(|&slot| offsets[slot] == 0)?);
            !(slots[0] as u32)
        } else {
            (1..MAX_SEED).find(|&seed| {
                slots.clear();
                members.iter().map(|member| hash(seed, &[&member.0]) % length).all(|slot| {
                    let free = offsets[slot] == 0 && !slots.contains(&slot);
                    slots.push(slot);
                    free
                })
            })?
        };
        slots.iter().zip(members).for_each(|(&slot, member)| offsets[slot] = member.1);
    }
    Some((redirects, offsets))
}
