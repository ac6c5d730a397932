//! SVG figures and notebook display for qkernel.
