//! An HTTP server on loopback, for the programs under drill to call.
