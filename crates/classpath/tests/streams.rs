//! Splitting a class file into streams and joining them gives back its very bytes.

use classfile::streams::{COUNT, join, split};
use goblet_classpath::Jdk;

/// Returns whether the file could be split.
fn comes_back(file: &[u8]) -> bool {
    let (mut streams, mut joined) = (<[Vec<u8>; COUNT]>::default(), Vec::new());
    let is_split = split(file, &mut streams);
    if is_split {
        assert_eq!(join(streams.each_ref().map(Vec::as_slice), &mut joined), Some(()));
        assert!(joined == file);
    } else {
        assert!(streams.iter().all(Vec::is_empty));
    }
    is_split
}

#[test]
fn every_class_of_the_base_module_is_split() {
    let image = Jdk::find(None).unwrap().open_image().unwrap();
    for resource in image.resources("java.base") {
        assert_eq!(comes_back(&resource.bytes().unwrap()), resource.path().ends_with(".class"), "{}", resource.path());
    }
}

#[test]
fn a_damaged_class_comes_back_or_is_refused_and_damaged_streams_do_no_harm() {
    let image = Jdk::find(None).unwrap().open_image().unwrap();
    let (original, mut random) = (image.class_bytes(b"java/time/Period").unwrap().1, fastrand::Rng::with_seed(18));
    let mut damage = |bytes: &mut [u8]| {
        let place = random.usize(..bytes.len());
        bytes[place] = random.u8(..);
    };
    let mut streams = <[Vec<u8>; COUNT]>::default();
    assert!(split(&original, &mut streams));
    let mut accepted = 0;
    for round in 0..2000 {
        let (mut file, mut streams, mut joined) = (original.to_vec(), streams.clone(), Vec::new());
        damage(&mut file);
        accepted += usize::from(comes_back(&file));
        damage(&mut streams[round % COUNT]);
        _ = join(streams.each_ref().map(Vec::as_slice), &mut joined);
    }
    assert!((1000..2000).contains(&accepted), "{accepted}");
}
