//! Calling a model endpoint.
