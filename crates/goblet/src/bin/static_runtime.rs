//! The runtime that `goblet build --static` puts around an image. It has the C library linked in.
#![no_main]

mod entry;
