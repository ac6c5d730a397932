//! Ridge regression, support vector machines and bandwidth tuning on any kernel.
