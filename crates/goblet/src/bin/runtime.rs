//! The runtime that `goblet build --closed-world` puts around an image, since it is smaller than goblet.
#![no_main]

mod entry;
