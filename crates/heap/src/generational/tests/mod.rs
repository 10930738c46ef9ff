//! Tests of the whole heap, against a small stand-in for the VM.

mod barriers;
mod cycles;
mod graphs;
mod limits;
mod references;
mod world;
