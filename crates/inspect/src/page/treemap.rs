//! Draws a tree of sizes as nested boxes, whose areas are the sizes.
//!
//! Rows are squarified, as Bruls, Huizing and van Wijk describe. Each box is placed in percent of the one around it, so
//! the picture follows the width of the window.

use super::{Text, put};
use crate::sizes::Node;
use crate::units::{count, percent, size};

/// The picture's size in pixels in a wide window, which decides the shapes and what is too small to draw.
const WIDTH: f64 = 1120.0;
const HEIGHT: f64 = 560.0;
const TITLE_HEIGHT: f64 = 20.0;
/// A smaller box shows its name and size instead of its contents.
const LEAST_GROUP: (f64, f64) = (160.0, 100.0);
const CHARACTER_WIDTH: f64 = 6.5;
/// Smaller boxes are drawn as one.
const LEAST_AREA: f64 = 500.0;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Rectangle {
    left: f64,
    top: f64,
    width: f64,
    height: f64,
}

/// Draws the children of `root`, and theirs down to `depth` levels. `colour` gives each child's number in the palette.
pub(super) fn draw(html: &mut String, root: &Node, depth: usize, colour: &dyn Fn(usize, &Node) -> usize) {
    put!(html, "<div class=treemap>");
    children(html, root, (WIDTH, HEIGHT), depth, Some(colour));
    put!(html, "</div>\n");
}

type Colour<'a> = Option<&'a dyn Fn(usize, &Node) -> usize>;

fn children(html: &mut String, parent: &Node, (width, height): (f64, f64), depth: usize, colour: Colour<'_>) {
    let area = |node: &Node| width * height * node.size as f64 / parent.size as f64;
    let (large, small) = parent.children.split_at(parent.children.partition_point(|child| area(child) >= LEAST_AREA));
    let others = Node::leaf(format!("{} more", count(small.len())), small.iter().map(|child| child.size).sum());
    let nodes: Vec<_> =
        large.iter().chain(if small.len() > 1 { std::slice::from_ref(&others) } else { small }).collect();
    let areas: Vec<_> = nodes.iter().map(|node| area(node)).collect();
    let places = squarify(&areas, Rectangle { left: 0.0, top: 0.0, width, height });
    for (position, (node, place)) in nodes.into_iter().zip(places).enumerate() {
        let [left, wide] = [place.left, place.width].map(|it| percent(it, width));
        let [top, high] = [place.top, place.height].map(|it| percent(it, height));
        let is_open =
            depth > 1 && !node.children.is_empty() && place.width > LEAST_GROUP.0 && place.height > LEAST_GROUP.1;
        let colour = colour.map(|colour| format!(" c{}", colour(position, node))).unwrap_or_default();
        let (name, bytes, kind) = (Text(&node.name), size(node.size), if is_open { "group" } else { "leaf" });
        put!(html, "<div class=\"{kind}{colour}\" title=\"{name}: {bytes}\"");
        put!(html, " style=\"left:{left:.3}%;top:{top:.3}%;width:{wide:.3}%;height:{high:.3}%\">");
        put!(html, "<p><span>{}</span> <small>{bytes}</small></p>", Text(&label(&node.name, place.width)));
        if is_open {
            put!(html, "<div class=inside>\n");
            children(html, node, (place.width, place.height - TITLE_HEIGHT), depth - 1, None);
            put!(html, "</div>");
        }
        put!(html, "</div>\n");
    }
}

/// `name` without as many of its first packages as it takes to fit. Its end tells more than its start.
fn label(name: &str, width: f64) -> String {
    let fits = |text: &&str| (text.chars().count() + 2) as f64 * CHARACTER_WIDTH < width;
    let mut ends = name.match_indices('.').map(|(dot, _)| &name[dot + 1..]);
    let last = ends.clone().next_back().filter(|_| !fits(&name) && !name.ends_with(".jar"));
    last.map_or_else(|| name.to_owned(), |last| format!("…{}", ends.find(fits).unwrap_or(last)))
}

/// Tiles `free` with rectangles of these areas, which add up to its own. They come out best if the largest is first.
fn squarify(mut areas: &[f64], mut free: Rectangle) -> Vec<Rectangle> {
    let mut places = Vec::with_capacity(areas.len());
    while !areas.is_empty() {
        // A row lies along the shorter side, and grows while that makes its worst shape better.
        let side = free.width.min(free.height);
        let thickness = |row: &[f64]| row.iter().sum::<f64>() / side;
        let worst_shape = |row: &[f64]| {
            let square = thickness(row).powi(2);
            row.iter().map(|area| (area / square).max(square / area)).fold(1.0, f64::max)
        };
        let length = (1..areas.len()).find(|&it| worst_shape(&areas[..it + 1]) > worst_shape(&areas[..it]));
        let row = areas.split_off(..length.unwrap_or(areas.len())).expect("the length is in range");
        let (thickness, is_column, mut along) = (thickness(row), free.width >= free.height, 0.0);
        for extent in row.iter().map(|area| area / thickness) {
            places.push(match is_column {
                true => Rectangle { top: free.top + along, width: thickness, height: extent, ..free },
                false => Rectangle { left: free.left + along, width: extent, height: thickness, ..free },
            });
            along += extent;
        }
        free = match is_column {
            true => Rectangle { left: free.left + thickness, width: free.width - thickness, ..free },
            false => Rectangle { top: free.top + thickness, height: free.height - thickness, ..free },
        };
    }
    places
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rectangles_have_their_areas_and_tile_the_whole() {
        const ERROR: f64 = 1e-6;
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let mut areas: Vec<_> = (0..random.usize(1..40)).map(|_| f64::from(random.u16(1..))).collect();
            areas.sort_by(|left, right| right.total_cmp(left));
            let (width, height) = (300.0, areas.iter().sum::<f64>() / 300.0);
            let places = squarify(&areas, Rectangle { left: 0.0, top: 0.0, width, height });
            assert_eq!(places.len(), areas.len());
            for (position, (it, area)) in places.iter().zip(areas).enumerate() {
                assert!((it.width * it.height - area).abs() < ERROR);
                assert!(it.left + it.width < width + ERROR && it.top + it.height < height + ERROR);
                let is_after = |other: &Rectangle| {
                    it.left + ERROR > other.left + other.width || it.top + ERROR > other.top + other.height
                };
                assert!(places[..position].iter().all(is_after));
            }
        }
    }
}
