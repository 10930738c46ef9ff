//! The page about an executable.

use std::collections::BTreeMap;
use std::time::Duration;

use image_format::inventory::{Class, Inventory};

use super::{Panel, Text, figures, page, put, tabs, timeline, treemap};
use crate::Executable;
use crate::executable::{Totals, coordinates, jdk_name};
use crate::sizes::{self, Node};
use crate::units::{count, size, time};

/// The parts in the order of the palette, each with what it is. The palette has one more colour, for the rest.
const PARTS: [(&str, &str); 6] = [
    (sizes::JDK, "The class library, compressed. A run loads from it what the build did not prepare."),
    (sizes::METADATA, "The classes that the build loaded and linked, ready to be mapped."),
    (sizes::RUNTIME, "The VM, the collector and the compiler."),
    (sizes::PROGRAM, "The jars as they are, and the folders compressed."),
    (sizes::CODE, "The methods that were compiled ahead of time."),
    (sizes::HEAP, "What the JDK's boot and the initializers left on the heap."),
];

/// `stages` is empty unless the executable has just been built.
pub fn report(name: &str, executable: &Executable, stages: &[(String, Duration)]) -> String {
    let (inventory, totals) = (&executable.inventory, Totals::of(&executable.inventory));
    page(&format!("{name}: build report"), |html| {
        put!(
            html,
            "<header><p class=kind>goblet {} build report</p><h1>{}</h1>",
            Text(&inventory.goblet_version),
            Text(name)
        );
        put!(html, "<p>Starts at <code>{}</code>, on JDK {}", Text(&inventory.main_class), Text(&jdk_name(inventory)));
        if !inventory.vm_options.is_empty() {
            put!(html, ", with <code>{}</code>", Text(&inventory.vm_options.join(" ")));
        }
        put!(html, "</p></header>\n");
        let mut numbers = vec![
            (size(executable.sizes.file), "file"),
            (count(inventory.classes.len()), "classes loaded"),
            (count(totals.compiled_methods), "methods compiled"),
            (count(totals.objects), "objects"),
            (count(totals.initialized), "initializers run"),
        ];
        if !stages.is_empty() {
            numbers.insert(1, (time(stages.iter().map(|(_, spent)| *spent).sum()), "to build"));
        }
        figures(html, &numbers);

        put!(html, "<h2>Size</h2>\n");
        treemaps(html, &sizes::tree(executable));
        if !stages.is_empty() {
            put!(html, "<h2>Stages</h2>\n");
            timeline(html, stages);
        }
        put!(html, "<h2>Static initializers</h2>\n");
        let titles = [("Ran at build time", totals.initialized), ("Wait for run time", totals.waiting)];
        let [ran, waiting] = titles.map(|(title, classes)| format!("{title}: {}", count(classes)));
        tabs(
            html,
            "initializers",
            &[
                (&ran, &|html| initializers(html, inventory, true)),
                (&waiting, &|html| initializers(html, inventory, false)),
            ],
        );
        files(html, inventory);
    })
}

fn treemaps(html: &mut String, tree: &Node) {
    let colour = |_, node: &Node| PARTS.iter().position(|(name, _)| *name == node.name).unwrap_or(PARTS.len());
    let whole = |html: &mut String| {
        treemap::draw(html, tree, 3, &colour);
        put!(html, "<dl class=legend>");
        for part in &tree.children {
            if let Some((name, meaning)) = PARTS.get(colour(0, part)) {
                put!(
                    html,
                    "<div class=c{}><dt>{name} <small>{}</small><dd>{meaning}</div>",
                    colour(0, part),
                    size(part.size)
                );
            }
        }
        put!(html, "</dl>\n");
    };
    let parts = tree.children.iter().filter(|part| part.children.len() > 1);
    let zoomed = |part| move |html: &mut String| treemap::draw(html, part, 3, &|position, _| position % PARTS.len());
    let parts: Vec<_> = parts.map(|part| (part.name.as_str(), zoomed(part))).collect();
    let mut panels = vec![("Whole file", &whole as Panel<'_>)];
    panels.extend(parts.iter().map(|(title, panel)| (*title, panel as Panel<'_>)));
    tabs(html, "size", &panels);
}

/// By origin, the program's first.
fn initializers(html: &mut String, inventory: &Inventory, at_build_time: bool) {
    let mut origins = BTreeMap::<_, Vec<(&Class, &str)>>::new();
    for class in &inventory.classes {
        if let Some(initialization) = class.initialization.as_ref().filter(|it| it.at_build_time == at_build_time) {
            origins.entry((class.is_jdk, &class.origin)).or_default().push((class, &initialization.reason));
        }
    }
    for (position, ((_, origin), classes)) in origins.into_iter().enumerate() {
        let open = if position == 0 { " open" } else { "" };
        put!(html, "<details{open}><summary>{} <small>{}</small></summary>\n", Text(origin), count(classes.len()));
        put!(html, "<div class=long><table><tr><th>Class<th>Since\n");
        classes
            .iter()
            .for_each(|(class, reason)| put!(html, "<tr><td><code>{}</code><td>{}\n", Text(&class.name), Text(reason)));
        put!(html, "</table></div></details>\n");
    }
}

fn files(html: &mut String, inventory: &Inventory) {
    put!(html, "<h2>Program's files</h2>\n<table><tr><th>File<th class=number>Size<th>Version\n");
    for library in &inventory.libraries {
        put!(html, "<tr><td>{}<code>{}</code>", "&emsp;".repeat(library.depth.into()), Text(library.name()));
        put!(html, "<td class=number>{}<td>{}\n", size(library.size), Text(&coordinates(library)));
    }
    put!(html, "</table>\n<h2>JDK modules</h2>\n<table><tr><th>Module<th class=number>Size<th>Because\n");
    for module in &inventory.modules {
        put!(html, "<tr><td><code>{}</code><td class=number>{}", Text(&module.name), size(module.size.into()));
        put!(html, "<td>{}\n", Text(&module.reason));
    }
    put!(html, "</table>\n");
}
