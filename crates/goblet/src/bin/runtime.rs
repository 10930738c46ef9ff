//! The runtime that `goblet build` puts around an image.
#![no_main]

mod entry;
