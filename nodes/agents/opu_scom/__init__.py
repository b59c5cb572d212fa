"""OPU-SCOM (Vallade, David and Nakashima, 2014), which plays the rectangle. See docs/opu-scom.md."""
