//! Quantum circuits, feature maps and fast Gram matrices.
