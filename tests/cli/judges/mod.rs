//! Risk judges, routers and comparisons.
